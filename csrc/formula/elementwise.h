/* What the elementwise primitives do to one element. gridwave.h lists their operands. */
#ifndef GW_ELEMENTWISE_H
#define GW_ELEMENTWISE_H

#include <math.h>

#include "complex_numbers.h"
#include "element.h"

static inline bool gw_same_type(gw_dtype a, gw_dtype b) {
    return a.kind == b.kind && a.size == b.size;
}

static inline bool gw_has_one_type(const gw_loop *loop) {
    for (int k = 1; k < GW_MAX_OPERANDS; k++)
        if (loop->operand[k].data && !gw_same_type(loop->operand[k].dtype, loop->operand[0].dtype))
            return false;
    return true;
}

GW_INLINE void gw_cast(gw_element element, gw_dtype to, gw_dtype from) {
    if (gw_is_floating(to) || gw_is_floating(from))
        gw_store(element.at[0], to, gw_load(element.at[1], from));
    else /* a double would drop the low bits of large integers */
        gw_store_integer(element.at[0], to, gw_load_integer(element.at[1], from));
}

GW_INLINE void gw_multiply_add(gw_element element, gw_dtype to, gw_dtype from, gw_dtype added,
                               double factor) {
    gw_complex value = gw_load(element.at[1], from);
    value.re *= factor;
    value.im *= factor;
    if (element.at[2]) {
        gw_complex addend = gw_load(element.at[2], added);
        value.re += addend.re;
        value.im += addend.im;
    }
    gw_store(element.at[0], to, value);
}

/* Whether gw_multiply_add_singles will do, and spare a GPU that is slow at doubles. */
static inline bool gw_adds_singles(const gw_loop *loop, double factor) {
    return gw_is_single(loop->operand[0].dtype) && gw_has_one_type(loop) && isnormal((float)factor);
}

GW_INLINE void gw_multiply_add_singles(gw_element element, int parts, float factor) {
    float values[2];
    for (int i = 0; i < parts; i++) {
        values[i] = ((const float *)element.at[1])[i] * factor;
        if (element.at[2])
            values[i] += ((const float *)element.at[2])[i];
    }
    for (int i = 0; i < parts; i++)
        ((float *)element.at[0])[i] = values[i];
}

/* The types of a product's three operands. */
typedef enum { GW_ALL_DOUBLE, GW_ALL_SINGLE, GW_MIXED } gw_factors;

static inline gw_factors gw_factors_of(const gw_loop *loop) {
    return !gw_has_one_type(loop)                 ? GW_MIXED
           : gw_is_single(loop->operand[0].dtype) ? GW_ALL_SINGLE
                                                  : GW_ALL_DOUBLE;
}

GW_INLINE void gw_multiply(const gw_loop *loop, gw_element element, gw_factors types) {
    if (types == GW_ALL_SINGLE) {
        gw_single_complex a = *(const gw_single_complex *)element.at[1];
        gw_single_complex b = *(const gw_single_complex *)element.at[2], product = GW_PRODUCT(a, b);
        *(gw_single_complex *)element.at[0] = product;
        return;
    }
    bool mixed = types == GW_MIXED;
    gw_complex a = gw_load(element.at[1], mixed ? loop->operand[1].dtype : GW_COMPLEX);
    gw_complex b = gw_load(element.at[2], mixed ? loop->operand[2].dtype : GW_COMPLEX);
    gw_store(element.at[0], mixed ? loop->operand[0].dtype : GW_COMPLEX, gw_complex_product(a, b));
}

/* Rounds halves away from zero, and clamps to the type's range. NaN becomes zero. */
GW_INLINE void gw_saturate(gw_element element, gw_dtype to, bool from_single) {
    int bits = to.kind == 'b' ? 1 : 8 * to.size - (to.kind == 'i');
    uint64_t most = UINT64_MAX >> (64 - bits);
    double beyond = (double)most + 1; /* 2^bits, also where `most` rounds up to that */
    double least = to.kind == 'i' ? -beyond : 0;
    double value =
        from_single ? roundf(*(const float *)element.at[1]) : round(*(const double *)element.at[1]);
    int64_t whole = value >= beyond ? (int64_t)most : gw_truncate(value < least ? least : value);
    gw_store_integer(element.at[0], to, whole);
}

enum { GW_MOST_NEIGHBOURS = 32 };

/* Adds `count` partial sums, always in the same order, so that the result does not depend on which
 * threads made them. It does `neighbours` elements together, which lie `step` bytes apart in each
 * operand. */
GW_INLINE void gw_add_parts(gw_element first, const int64_t step[2], int neighbours, gw_dtype dtype,
                            int64_t count, int64_t stride) {
    gw_complex totals[GW_MOST_NEIGHBOURS] = {{0, 0}};
    for (int64_t part = 0; part < count; part++)
        for (int i = 0; i < neighbours; i++) {
            gw_complex value = gw_load(first.at[1] + part * stride + i * step[1], dtype);
            totals[i].re += value.re;
            totals[i].im += value.im;
        }
    for (int i = 0; i < neighbours; i++)
        gw_store(first.at[0] + i * step[0], dtype, totals[i]);
}

#define GW_EMPTY_RANGE                                                                             \
    { INFINITY, -INFINITY }

/* NaN counts as infinite both ways, so a finite range means finite elements. */
GW_INLINE gw_range gw_widen(gw_range range, gw_complex value) {
    bool is_nan = isnan(value.re);
    range.low = is_nan ? -INFINITY : GW_MIN(range.low, value.re);
    range.high = is_nan ? INFINITY : GW_MAX(range.high, value.re);
    return range;
}

GW_HOST_DEVICE gw_range gw_merge(gw_range a, gw_range b) {
    gw_range both = {GW_MIN(a.low, b.low), GW_MAX(a.high, b.high)};
    return both;
}

/* The index has been checked against the length; a negative one counts from the end. */
GW_INLINE void gw_index_offset(const gw_loop *loop, gw_element element, int64_t length,
                               int64_t stride) {
    int64_t index = gw_load_integer(element.at[1], loop->operand[1].dtype);
    int64_t earlier = element.at[2] ? *(const int64_t *)element.at[2] : 0;
    *(int64_t *)element.at[0] = earlier + (index < 0 ? index + length : index) * stride;
}

GW_INLINE void gw_reorder(const gw_loop *loop, gw_element element, int64_t stride, bool back) {
    char *other = element.at[1] + gw_load_integer(element.at[2], loop->operand[2].dtype) * stride;
    gw_dtype dtype = loop->operand[0].dtype;
    gw_store(back ? other : element.at[0], dtype, gw_load(back ? element.at[0] : other, dtype));
}

GW_INLINE void gw_add_sum(const gw_loop *loop, gw_element element) {
    gw_dtype to = loop->operand[0].dtype, from = loop->operand[2].dtype;
    char *cell = element.at[0] + (element.at[1] ? *(const int64_t *)element.at[1] : 0);
    gw_complex sum = gw_load(element.at[2], from);
    if (sum.re == 0 && sum.im == 0)
        return;
    if (gw_is_floating(to)) {
        gw_complex earlier = gw_load(cell, to), total = {earlier.re + sum.re, earlier.im + sum.im};
        gw_store(cell, to, total);
    } else { /* unsigned, so that it wraps */
        uint64_t earlier = (uint64_t)gw_load_integer(cell, to);
        uint64_t added = (uint64_t)gw_load_integer(element.at[2], from);
        gw_store_integer(cell, to, (int64_t)(earlier + added));
    }
}

#endif
