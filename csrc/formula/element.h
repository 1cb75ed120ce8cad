/* Finding, reading and writing one element of a loop. */
#ifndef GW_ELEMENT_H
#define GW_ELEMENT_H

#include "gridwave.h"

/* Passing one of these constants lets the compiler remove the switches in gw_load and gw_store. */
#define GW_REAL (gw_double_type(false))
#define GW_COMPLEX (gw_double_type(true))
#define GW_SINGLE_REAL (gw_single_type(false))
#define GW_SINGLE_COMPLEX (gw_single_type(true))

GW_HOST_DEVICE gw_dtype gw_single_type(bool is_complex) {
    gw_dtype real_type = {'f', 4}, complex_type = {'c', 8};
    return is_complex ? complex_type : real_type;
}

GW_HOST_DEVICE gw_dtype gw_double_type(bool is_complex) {
    gw_dtype real_type = {'f', 8}, complex_type = {'c', 16};
    return is_complex ? complex_type : real_type;
}

/* The address of one element in each operand. */
typedef struct {
    char *at[GW_MAX_OPERANDS];
} gw_element;

/* In integers, because C forbids adding even zero to the NULL of an operand that was left out. */
GW_INLINE char *gw_offset(const char *address, int64_t bytes) {
    return (char *)((intptr_t)address + bytes); // NOLINT(performance-no-int-to-ptr)
}

GW_INLINE gw_element gw_element_at(const gw_loop *loop, int64_t index) {
    gw_element element;
    GW_UNROLL
    for (int k = 0; k < GW_MAX_OPERANDS; k++)
        element.at[k] = loop->operand[k].data;

    for (int axis = loop->ndim - 1; axis >= 0; axis--) {
        int64_t length = loop->shape[axis];
        int64_t outer = axis == 0 ? 0 : index / length;
        int64_t position = index - outer * length;
        GW_UNROLL
        for (int k = 0; k < GW_MAX_OPERANDS; k++)
            element.at[k] = gw_offset(element.at[k], position * loop->operand[k].strides[axis]);
        index = outer;
    }
    return element;
}

GW_INLINE bool gw_is_floating(gw_dtype dtype) {
    return dtype.kind == 'f' || dtype.kind == 'c';
}

/* For bool and integer elements. A uint64 comes back with the same bits. */
GW_INLINE int64_t gw_load_integer(const char *at, gw_dtype dtype) {
    if (dtype.kind == 'b')
        return *at != 0;
    bool is_signed = dtype.kind == 'i';
    switch (dtype.size) {
    case 1:
        return is_signed ? (int64_t)(*(const int8_t *)at) : *(const uint8_t *)at;
    case 2:
        return is_signed ? (int64_t)(*(const int16_t *)at) : *(const uint16_t *)at;
    case 4:
        return is_signed ? (int64_t)(*(const int32_t *)at) : *(const uint32_t *)at;
    default:
        return *(const int64_t *)at;
    }
}

/* For bool and integer elements. Wraps as NumPy's casts do. */
GW_INLINE void gw_store_integer(char *at, gw_dtype dtype, int64_t value) {
    switch (dtype.size) {
    case 1:
        *(uint8_t *)at = dtype.kind == 'b' ? value != 0 : (uint8_t)value;
        break;
    case 2:
        *(uint16_t *)at = (uint16_t)value;
        break;
    case 4:
        *(uint32_t *)at = (uint32_t)value;
        break;
    default:
        *(int64_t *)at = value;
    }
}

GW_INLINE gw_complex gw_load(const char *at, gw_dtype dtype) {
    gw_complex value = {0, 0};
    if (!gw_is_floating(dtype)) {
        int64_t integer = gw_load_integer(at, dtype);
        value.re = dtype.kind == 'u' ? (double)(uint64_t)integer : (double)integer;
    } else if (dtype.kind == 'f') {
        value.re = dtype.size == 8 ? *(const double *)at : *(const float *)at;
    } else if (dtype.size == 16) {
        value = *(const gw_complex *)at;
    } else {
        value.re = ((const float *)at)[0];
        value.im = ((const float *)at)[1];
    }
    return value;
}

/* Truncates. NaN and values beyond 64 bits, for which a cast is undefined, become zero. */
GW_INLINE int64_t gw_truncate(double value) {
    if (value >= 0 && value < 0x1p64)
        return (int64_t)(uint64_t)value;
    return value < 0 && value >= -0x1p63 ? (int64_t)value : 0;
}

/* A real element takes the real part. */
GW_INLINE void gw_store(char *at, gw_dtype dtype, gw_complex value) {
    if (!gw_is_floating(dtype)) {
        gw_store_integer(at, dtype, dtype.kind == 'b' ? value.re != 0 : gw_truncate(value.re));
    } else if (dtype.kind == 'f' && dtype.size == 8) {
        *(double *)at = value.re;
    } else if (dtype.kind == 'f') {
        *(float *)at = (float)value.re;
    } else if (dtype.size == 16) {
        *(gw_complex *)at = value;
    } else {
        ((float *)at)[0] = (float)value.re;
        ((float *)at)[1] = (float)value.im;
    }
}

#endif
