/* Direct convolution: out[i] = Σ_j kernel[j] data[start + i - j], along every axis at once.
 *
 * The last two axes are rows and columns, and are cut into tiles of outputs. For each block of
 * taps, a back end stages (copies to fast memory) the taps, reversed, and the data that they reach,
 * with zeros beyond its edges. The sums are then a correlation of the two, with no edge to test
 * for. Only a block with a tap that is not finite must skip those zeros, which it would turn into
 * NaN. */
#ifndef GW_CONVOLUTION_H
#define GW_CONVOLUTION_H

#include "lanes.h"

enum { GW_SLIDE = GW_STAGED_ROWS }; /* the most taps in one gw_slide */

typedef struct {
    int64_t first, count;
} gw_span;

/* The taps that contribute to any of these outputs; there is always at least one. */
GW_INLINE gw_span gw_useful_taps(const gw_convolved_axis *axis, gw_span outputs) {
    int64_t lag = axis->start + outputs.first;
    int64_t first = GW_MAX(lag - (axis->data - 1), 0);
    gw_span taps = {first, GW_MIN(lag + outputs.count, axis->taps) - first};
    return taps;
}

/* A mixed-radix number, such as a tile's, that is taken apart into its indices, lowest first. */
typedef struct {
    int64_t rest;
    bool is_largest; /* whether every digit taken so far was the largest possible */
} gw_digits;

GW_INLINE gw_digits gw_digits_of(int64_t number) {
    gw_digits digits = {number, true};
    return digits;
}

GW_INLINE int64_t gw_take_digit(gw_digits *digits, int64_t base) {
    int64_t rest = digits->rest < base ? 0 : digits->rest / base;
    int64_t digit = digits->rest - rest * base;
    digits->rest = rest;
    digits->is_largest &= digit == base - 1;
    return digit;
}

/* The span is cut into pieces of that length. */
GW_INLINE gw_span gw_piece_of(gw_span whole, int piece, int64_t number) {
    gw_span span = {whole.first + number * piece, GW_MIN(whole.count - number * piece, piece)};
    return span;
}

/* Takes a digit to pick a piece. */
GW_INLINE gw_span gw_take_piece(gw_digits *digits, gw_span whole, int piece) {
    if (whole.count <= piece)
        return whole;
    return gw_piece_of(whole, piece, gw_take_digit(digits, GW_CEIL_DIV(whole.count, piece)));
}

/* ---- Tiles ---- */

typedef struct {
    int64_t plane; /* its place along the earlier axes, counted in C order */
    gw_span rows, columns;
} gw_tile;

GW_INLINE gw_tile gw_tile_at(const gw_convolution *job, int64_t number) {
    const gw_convolved_axis *y = &job->y, *x = &job->x;
    gw_digits digits = gw_digits_of(number);
    gw_tile tile = {0, {0, y->length}, {0, x->length}};
    tile.columns =
        gw_piece_of(tile.columns, job->tiling.columns, gw_take_digit(&digits, job->across));
    tile.rows = gw_piece_of(tile.rows, job->tiling.rows, gw_take_digit(&digits, job->down));
    tile.plane = digits.rest;
    return tile;
}

/* The address of the tile's first output. */
GW_INLINE char *gw_tile_corner(const gw_convolution *job, gw_tile tile) {
    const gw_convolved_axis *y = &job->y, *x = &job->x;
    char *out = job->out + tile.rows.first * y->out_stride + tile.columns.first * x->out_stride;
    gw_digits plane = gw_digits_of(tile.plane);
    for (int a = job->axes - 3; a >= 0; a--)
        out += gw_take_digit(&plane, job->axis[a].length) * job->axis[a].out_stride;
    return out;
}

/* ---- Blocks of taps ---- */

typedef struct {
    const char *data, *kernel; /* the two planes that the block pairs up */
    gw_span rows, columns;     /* of the kernel */
    bool is_last;              /* of the blocks that its tile needs */
} gw_tap_block;

GW_INLINE gw_tap_block gw_tap_block_at(const gw_convolution *job, gw_tile tile, int64_t number) {
    const gw_convolved_axis *y = &job->y, *x = &job->x;
    gw_digits digits = gw_digits_of(number), plane = gw_digits_of(tile.plane);
    gw_tap_block block;
    block.columns =
        gw_take_piece(&digits, gw_useful_taps(x, tile.columns), job->tiling.tap_columns);
    block.rows = gw_take_piece(&digits, gw_useful_taps(y, tile.rows), job->tiling.tap_rows);
    block.data = job->data;
    block.kernel = job->kernel;
    for (int a = job->axes - 3; a >= 0; a--) {
        const gw_convolved_axis *axis = &job->axis[a];
        gw_span output = {gw_take_digit(&plane, axis->length), 1};
        gw_span taps = gw_useful_taps(axis, output);
        int64_t tap = taps.first + gw_take_digit(&digits, taps.count);
        block.data += (axis->start + output.first - tap) * axis->data_stride;
        block.kernel += tap * axis->tap_stride;
    }
    block.is_last = digits.is_largest;
    return block;
}

/* What is staged along an axis: `count` elements from data[first] on. Those from `begin` to
 * before `end` exist, and the others are zeros. */
typedef struct {
    int64_t first;
    int count, begin, end;
} gw_reach;

GW_INLINE gw_reach gw_reach_of(const gw_convolved_axis *axis, gw_span outputs, gw_span taps) {
    gw_reach reach;
    reach.first = axis->start + outputs.first - (taps.first + taps.count - 1);
    reach.count = (int)(outputs.count + taps.count - 1);
    reach.begin = (int)GW_MAX(-reach.first, 0);
    reach.end = (int)GW_MIN(axis->data - reach.first, reach.count);
    return reach;
}

GW_INLINE bool gw_exists(gw_reach reach, int index) {
    return index >= reach.begin && index < reach.end;
}

GW_INLINE gw_scalar gw_reversed_tap(const gw_convolution *job, gw_tap_block block, int row,
                                    int column) {
    const gw_convolved_axis *y = &job->y, *x = &job->x;
    int64_t j = block.rows.first + block.rows.count - 1 - row;
    int64_t i = block.columns.first + block.columns.count - 1 - column;
    return *(const gw_scalar *)(block.kernel + j * y->tap_stride + i * x->tap_stride);
}

/* ---- Sums ---- */

/* A run is the neighbouring sums that stay in registers. */
#ifdef __CUDACC__
enum { GW_RUN_LENGTH = 15 };
#else
enum { GW_RUN_LENGTH = 8 };
#endif

/* sums[r] += Σ_j taps[j tap_step] data[(r + j) step]. The data slides through registers, so each
 * tap costs two loads and serves a whole run of sums. */
GW_INLINE void gw_slide(gw_real *sums, const gw_scalar *data, int64_t step, const gw_scalar *taps,
                        int64_t tap_step, int count) {
    gw_real window[GW_RUN_LENGTH + GW_SLIDE - 1];
    GW_UNROLL_LONG
    for (int r = 0; r < GW_RUN_LENGTH - 1; r++)
        window[r] = gw_load_real(data + r * step);
    GW_UNROLL_LONG
    for (int j = 0; j < GW_SLIDE; j++) {
        if (j == count)
            break;
        gw_scalar tap = taps[j * tap_step];
        window[GW_RUN_LENGTH - 1 + j] = gw_load_real(data + (GW_RUN_LENGTH - 1 + j) * step);
        GW_UNROLL_LONG
        for (int r = 0; r < GW_RUN_LENGTH; r++)
            sums[r] += tap * window[r + j];
    }
}

/* The roundings of like terms all go one way, so a plain sum of n floats can be n roundings out.
 * In single precision, a sum therefore takes a chain of at most this many terms, and is then
 * carried into a total. The error of the two together does not grow with the kernel. */
enum { GW_CHAIN = 32 };

/* Counts `count` more terms into the chain, and says whether they have to start a new one. */
GW_INLINE bool gw_starts_chain(int *chained, int count) {
    bool starts = GW_IS_SINGLE && *chained + count > GW_CHAIN;
    *chained = starts ? count : *chained + count;
    return starts;
}

/* Moves the sum into the total, but for what that rounds away, as in Kahan's summation. An infinite
 * total leaves nothing, or it would turn into NaN. */
GW_INLINE void gw_carry(gw_real *total, gw_real *sum) {
    gw_real before = *total, after = before + *sum, rest = *sum - (after - before);
    *total = after;
#ifdef __CUDACC__
    *sum = isfinite(rest) ? rest : 0;
#else
    __auto_type is_finite = rest * 0 == 0;
    *sum = (gw_real)((__typeof__(is_finite))rest & is_finite);
#endif
}

#endif
