/* Tables of the screen kernel, from which the fast sums are built. Lengths are multiplied by k.
 *
 * Where r² is a constant plus a y part v and an x part u, a table needs only a line of numbers for
 * its rows and one for its columns:
 *     r² - reference² = (column.position - row.position)² + row.square + column.square
 * Each term is the kernel's wave times a Chebyshev series in that square excess. */
#ifndef GW_WAVE_TABLE_H
#define GW_WAVE_TABLE_H

#include "spherical.h"
#include "values.h"

enum { GW_TERMS_AT_ONCE = 4 }; /* terms summed in one run of the Chebyshev recurrence */

typedef struct {
    gw_phasor wave;
    gw_real argument; /* of the series, from -1 to 1 */
} gw_table_entry;

GW_INLINE gw_table_entry gw_make_entry(const gw_wave_shape *shape, gw_line_point row,
                                       gw_real position, gw_real square) {
    gw_real apart = position - row.position;
    gw_real square_excess = apart * apart + (square + row.square);
    gw_real excess = gw_root_excess(square_excess, shape->reference);
    gw_real reciprocal = gw_reciprocal(excess + shape->reach);
    gw_ray ray = {excess, reciprocal};
    gw_table_entry entry = {gw_wave(shape->kernel, ray), square_excess * shape->series_scale - 1};
    gw_real ratio = (excess - shape->pivot) * reciprocal;
    for (int power = 0; power < shape->order; power++) {
        entry.wave.re *= ratio;
        entry.wave.im *= ratio;
    }
    return entry;
}

/* Makes GW_TERMS_AT_ONCE terms, from `first` on. Past the last term, the last is repeated. */
GW_INLINE void gw_make_terms(gw_phasor terms[GW_TERMS_AT_ONCE], const gw_wave_table *table,
                             gw_table_entry entry, int first) {
    gw_real zero = {0}, twice = 2 * entry.argument;
    gw_real polynomial = zero + 1, previous = entry.argument; /* T[-1] is T[1] */
    const gw_complex *series[GW_TERMS_AT_ONCE];
    gw_phasor sums[GW_TERMS_AT_ONCE];
    GW_UNROLL
    for (int t = 0; t < GW_TERMS_AT_ONCE; t++) {
        series[t] = table->series + (int64_t)GW_MIN(first + t, table->terms - 1) * table->length;
        sums[t].re = sums[t].im = zero;
    }
    for (int degree = 0; degree < table->length; degree++) {
        GW_UNROLL
        for (int t = 0; t < GW_TERMS_AT_ONCE; t++) {
            gw_complex coefficient = gw_load_constant(&series[t][degree]);
            sums[t].re += polynomial * coefficient.re;
            sums[t].im += polynomial * coefficient.im;
        }
        gw_real next = twice * polynomial - previous;
        previous = polynomial;
        polynomial = next;
    }
    GW_UNROLL
    for (int t = 0; t < GW_TERMS_AT_ONCE; t++)
        terms[t] = gw_rotate(entry.wave, sums[t].re, sums[t].im);
}

#endif
