/* Fourier sums between grids that are their own mirror images.
 *
 * Along such an axis the samples lie at ±d and the waves at ±t. With e = f(d) + f(-d) and
 * o = f(d) - f(-d), the sum of f exp(itd) at ±t is Σ e cos(td) ± i Σ o sin(td). Those are two real
 * products of half the size, which is a quarter of the work. */
#ifndef GW_FOLDING_H
#define GW_FOLDING_H

#include "complex_numbers.h"
#include "values.h"

/* a, b = a + b, a - b */
GW_INLINE void gw_sum_and_difference(gw_complex *a, gw_complex *b) {
    gw_complex sum = {a->re + b->re, a->im + b->im}, difference = {a->re - b->re, a->im - b->im};
    *a = sum;
    *b = difference;
}

/* Between four mirror images and their four parities, either way. y is the index's high bit. */
GW_INLINE void gw_swap_images_and_parities(gw_complex *values) {
    gw_sum_and_difference(&values[0], &values[1]);
    gw_sum_and_difference(&values[2], &values[3]);
    gw_sum_and_difference(&values[0], &values[2]);
    gw_sum_and_difference(&values[1], &values[3]);
}

GW_HOST_DEVICE int64_t gw_folded_length(int64_t length) {
    return (length + 1) / 2;
}

/* Where one image of a sample is, and its gain; or -1 for the image of a middle one, which is
 * itself. */
GW_INLINE int64_t gw_image_of(const gw_folding *job, int64_t frame, int64_t row, int64_t column,
                              int image, gw_complex *gain) {
    int64_t y = image & 2 ? job->rows - 1 - row : row;
    int64_t x = image & 1 ? job->columns - 1 - column : column;
    if ((image & 2 && y == row) || (image & 1 && x == column))
        return -1;
    *gain = gw_complex_product(job->row_gains[y], job->column_gains[x]);
    return (frame * job->rows + y) * job->columns + x;
}

/* Where the real part is. The imaginary one is two folded rows further. */
GW_INLINE int64_t gw_part_of(const gw_folding *job, int64_t frame, int64_t row, int64_t column,
                             int parity) {
    int64_t line = (parity / 2 * gw_folded_length(job->rows) + row) * job->frames + frame;
    return (4 * line + parity % 2) * gw_folded_length(job->columns) + column;
}

GW_INLINE void gw_fold(const gw_folding *job, int64_t frame, int64_t row, int64_t column) {
    gw_complex values[4], gain, zero = {0, 0};
    GW_UNROLL
    for (int image = 0; image < 4; image++) {
        int64_t sample = gw_image_of(job, frame, row, column, image, &gain);
        values[image] = sample >= 0 ? gw_complex_product(gw_get(job->samples, sample), gain) : zero;
    }
    gw_swap_images_and_parities(values);
    GW_UNROLL
    for (int parity = 0; parity < 4; parity++) { /* with a factor i for each odd axis */
        gw_complex v = values[parity];
        int64_t part = gw_part_of(job, frame, row, column, parity);
        gw_put_real(job->parts, part, parity == 0 ? v.re : parity == 3 ? -v.re : -v.im);
        gw_put_real(job->parts, part + 2 * gw_folded_length(job->columns),
                    parity == 0   ? v.im
                    : parity == 3 ? -v.im
                                  : v.re);
    }
}

GW_INLINE void gw_unfold(const gw_folding *job, int64_t frame, int64_t row, int64_t column) {
    gw_complex values[4], gain;
    GW_UNROLL
    for (int parity = 0; parity < 4; parity++) {
        int64_t part = gw_part_of(job, frame, row, column, parity);
        values[parity].re = gw_get_real(job->parts, part);
        values[parity].im = gw_get_real(job->parts, part + 2 * gw_folded_length(job->columns));
    }
    gw_swap_images_and_parities(values);
    GW_UNROLL
    for (int image = 0; image < 4; image++) {
        int64_t sample = gw_image_of(job, frame, row, column, image, &gain);
        if (sample >= 0)
            gw_put(job->samples, sample, gw_complex_product(values[image], gain));
    }
}

#endif
