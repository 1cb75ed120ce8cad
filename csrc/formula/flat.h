/* The four-step FFT of a real signal: the steps between its short transforms, in both directions.
 *
 * The signal is an m x n matrix read row by row, so sample n i + col meets bin k1 + m k2 in
 *
 *     exp(-2πi i k1 / m)  exp(-2πi k1 col / mn)  exp(-2πi col k2 / n):
 *
 * a transform down each column, a twiddle, and a transform along each row. The columns are real,
 * so two neighbours go into one complex transform, and rows past m/2 only mirror the others. */
#ifndef GW_FLAT_H
#define GW_FLAT_H

#include "roots.h"

/* Both back ends walk a step in tiles, since consecutive bins lie in different rows. */
enum { GW_TILE_ROWS = 32, GW_TILE_PLACES = 8 };

/* The angle is a ratio of whole numbers, and under half a turn, so even floats hold it well. */
GW_INLINE gw_value gw_twiddle(const gw_flat_step *step, int64_t k1, int64_t column, gw_scalar re,
                              gw_scalar im) {
    gw_scalar turns = (gw_scalar)(k1 * column) / (gw_scalar)(step->m * step->n);
    return gw_times((gw_value){re, im}, gw_turned(step->inverse ? turns : -turns));
}

/* For real columns a and b, the transform of a + ib is A + iB at k1, and A* + iB* at m - k1. */
GW_INLINE void gw_twiddle_pair(const gw_flat_step *step, int64_t signal, int64_t k1, gw_value *row,
                               int64_t pair) {
    int64_t first = 2 * pair, second = first + 1, row_stride = step->batch * step->pairs;
    gw_value *column = (gw_value *)step->other + signal * step->pairs + pair;
    gw_value *bin = column + k1 * row_stride;
    gw_value *mirror = column + (k1 ? step->m - k1 : 0) * row_stride;
    if (step->inverse) {
        gw_value a = gw_twiddle(step, k1, first, row[first].re, row[first].im), b = {0, 0};
        if (second < step->n)
            b = gw_twiddle(step, k1, second, row[second].re, row[second].im);
        gw_value sum = {a.re - b.im, a.im + b.re}, mirrored = {a.re + b.im, b.re - a.im};
        *bin = sum;
        *mirror = mirrored;
        return;
    }
    gw_value z = {bin->re / 2, bin->im / 2}, w = {mirror->re / 2, mirror->im / 2};
    row[first] = gw_twiddle(step, k1, first, z.re + w.re, z.im - w.im);
    if (second < step->n)
        row[second] = gw_twiddle(step, k1, second, z.im + w.im, w.re - z.re);
}

/* Entry [k1, k2] is bin k1 + m k2, or past the half spectrum the conjugate of its mirror image. */
GW_INLINE void gw_move_bin(const gw_flat_step *step, int64_t signal, int64_t k1, gw_value *row,
                           int64_t k2) {
    int64_t length = step->m * step->n, k = k1 + step->m * k2;
    bool mirrored = 2 * k > length, row_mirrors_itself = k1 == 0 || 2 * k1 == step->m;
    gw_value *bin =
        (gw_value *)step->other + signal * (length / 2 + 1) + (mirrored ? length - k : k);
    gw_value value = step->inverse ? *bin : row[k2];
    if (k == 0 || 2 * k == length)
        value.im = 0;
    if (mirrored)
        value = gw_conjugate(value);
    if (step->inverse)
        row[k2] = value;
    else if (!(mirrored && row_mirrors_itself))
        *bin = value;
}

GW_HOST_DEVICE int64_t gw_flat_places(const gw_flat_step *step) {
    return step->stage == GW_FLAT_TWIDDLE ? step->pairs : step->n;
}

/* The rows of all the signals are counted together. */
GW_HOST_DEVICE int64_t gw_flat_rows(const gw_flat_step *step) {
    return step->batch * (step->m / 2 + 1);
}

/* A place is a pair of columns or a bin, by the stage. */
GW_INLINE void gw_flat_place(const gw_flat_step *step, int64_t row, int64_t place) {
    int64_t signal = row / (step->m / 2 + 1), k1 = row % (step->m / 2 + 1);
    gw_value *values = (gw_value *)step->rows + row * step->n;
    if (step->stage == GW_FLAT_TWIDDLE)
        gw_twiddle_pair(step, signal, k1, values, place);
    else
        gw_move_bin(step, signal, k1, values, place);
}

#endif
