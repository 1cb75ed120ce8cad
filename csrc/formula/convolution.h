/* Direct convolution: out[i] = Σ_j kernel[j] data[start + i - j], along every axis at once.
 *
 * The last two axes are rows and columns, and are cut into tiles of outputs. For each block of
 * taps, a back end stages the taps, reversed, and the data that they reach, with zeros beyond its
 * edges. The sums are then a correlation of the two, with no edge to test for. */
#ifndef GW_CONVOLUTION_H
#define GW_CONVOLUTION_H

#include "lanes.h"

enum { GW_SLIDE = GW_STAGED_ROWS }; /* the most taps in one gw_slide */

typedef struct {
    int64_t first, count;
} gw_span;

/* The taps that meet data on their way to some of these outputs; there is always one. */
GW_INLINE gw_span gw_useful_taps(const gw_convolved_axis *axis, gw_span outputs) {
    int64_t lag = axis->start + outputs.first;
    int64_t first = GW_MAX(lag - (axis->data - 1), 0);
    gw_span taps = {first, GW_MIN(lag + outputs.count, axis->taps) - first};
    return taps;
}

/* Removes the last digit, in this base, from a number. */
GW_INLINE int64_t gw_take_digit(int64_t *number, int64_t base) {
    int64_t rest = *number < base ? 0 : *number / base, digit = *number - rest * base;
    *number = rest;
    return digit;
}

/* ---- Tiles ---- */

typedef struct {
    int64_t plane; /* its place along the earlier axes, counted in C order */
    gw_span rows, columns;
} gw_tile;

GW_INLINE gw_span gw_take_piece(int64_t *number, int64_t length, int piece) {
    int64_t first = gw_take_digit(number, GW_CEIL_DIV(length, piece)) * piece;
    gw_span span = {first, GW_MIN(length - first, piece)};
    return span;
}

GW_INLINE gw_tile gw_tile_at(const gw_convolution *job, int64_t number) {
    gw_tile tile;
    tile.columns = gw_take_piece(&number, job->axis[job->axes - 1].length, job->tiling.columns);
    tile.rows = gw_take_piece(&number, job->axis[job->axes - 2].length, job->tiling.rows);
    tile.plane = number;
    return tile;
}

/* The address of its first output. */
GW_INLINE char *gw_tile_corner(const gw_convolution *job, gw_tile tile) {
    const gw_convolved_axis *y = &job->axis[job->axes - 2], *x = y + 1;
    char *out = job->out + tile.rows.first * y->out_stride + tile.columns.first * x->out_stride;
    for (int a = job->axes - 3; a >= 0; a--)
        out += gw_take_digit(&tile.plane, job->axis[a].length) * job->axis[a].out_stride;
    return out;
}

/* ---- Blocks of taps ---- */

typedef struct {
    const char *data, *kernel; /* their planes */
    gw_span rows, columns;     /* of the kernel */
} gw_tap_block;

/* False once `number` is past the tile's last block. */
GW_INLINE bool gw_tap_block_at(const gw_convolution *job, gw_tile tile, int64_t number,
                               gw_tap_block *block) {
    gw_span rows = gw_useful_taps(&job->axis[job->axes - 2], tile.rows);
    gw_span columns = gw_useful_taps(&job->axis[job->axes - 1], tile.columns);
    block->columns = gw_take_piece(&number, columns.count, job->tiling.tap_columns);
    block->rows = gw_take_piece(&number, rows.count, job->tiling.tap_rows);
    block->columns.first += columns.first;
    block->rows.first += rows.first;

    block->data = job->data;
    block->kernel = job->kernel;
    for (int a = job->axes - 3; a >= 0; a--) {
        const gw_convolved_axis *axis = &job->axis[a];
        gw_span output = {gw_take_digit(&tile.plane, axis->length), 1};
        gw_span taps = gw_useful_taps(axis, output);
        int64_t tap = taps.first + gw_take_digit(&number, taps.count);
        block->data += (axis->start + output.first - tap) * axis->data_stride;
        block->kernel += tap * axis->tap_stride;
    }
    return number == 0;
}

/* The data that these taps bring to these outputs, which may overhang both of its ends. */
GW_INLINE gw_span gw_reach(const gw_convolved_axis *axis, gw_span outputs, gw_span taps) {
    gw_span data = {axis->start + outputs.first - (taps.first + taps.count - 1),
                    outputs.count + taps.count - 1};
    return data;
}

GW_INLINE double gw_reversed_tap(const gw_convolution *job, gw_tap_block block, int row,
                                 int column) {
    const gw_convolved_axis *y = &job->axis[job->axes - 2], *x = y + 1;
    int64_t j = block.rows.first + block.rows.count - 1 - row;
    int64_t i = block.columns.first + block.columns.count - 1 - column;
    return *(const double *)(block.kernel + j * y->tap_stride + i * x->tap_stride);
}

/* ---- Sums ---- */

/* The sums that stay in registers. */
#ifdef __CUDACC__
enum { GW_RUN_LENGTH = 15 };
#else
enum { GW_RUN_LENGTH = 8 };
#endif

/* sums[r] += Σ_j taps[j] data[r + j], in steps. The data slides through registers, so each tap
 * costs two loads and serves a whole run of sums. */
GW_INLINE void gw_slide(gw_real *sums, const double *data, int64_t step, const double *taps,
                        int64_t tap_step, int count) {
    gw_real window[GW_RUN_LENGTH + GW_SLIDE - 1];
    GW_UNROLL_LONG
    for (int r = 0; r < GW_RUN_LENGTH - 1; r++)
        window[r] = gw_load_real(data + r * step);
    GW_UNROLL_LONG
    for (int j = 0; j < GW_SLIDE; j++) {
        if (j == count)
            break;
        double tap = taps[j * tap_step];
        window[GW_RUN_LENGTH - 1 + j] = gw_load_real(data + (GW_RUN_LENGTH - 1 + j) * step);
        GW_UNROLL_LONG
        for (int r = 0; r < GW_RUN_LENGTH; r++)
            sums[r] += tap * window[r + j];
    }
}

/* One output, without the staged zeros, which a tap that is not finite would turn into NaN. */
GW_INLINE double gw_careful_sum(const gw_convolution *job, gw_tile tile, int row, int column) {
    const gw_convolved_axis *y = &job->axis[job->axes - 2], *x = y + 1;
    gw_tile one = {tile.plane, {tile.rows.first + row, 1}, {tile.columns.first + column, 1}};
    double sum = 0;
    gw_tap_block block;
    for (int64_t number = 0; gw_tap_block_at(job, one, number, &block); number++) {
        const char *data = block.data + gw_reach(y, one.rows, block.rows).first * y->data_stride +
                           gw_reach(x, one.columns, block.columns).first * x->data_stride;
        for (int j = 0; j < block.rows.count; j++)
            for (int i = 0; i < block.columns.count; i++)
                sum += gw_reversed_tap(job, block, j, i) *
                       *(const double *)(data + j * y->data_stride + i * x->data_stride);
    }
    return sum;
}

#endif
