/* Forward DFTs of up to 16 values, in each lane. Callers pass a
 * constant length, so that the loops unroll and the values stay in registers. */
#ifndef GW_RADIX_H
#define GW_RADIX_H

#include "lanes.h"
#include "roots.h"

GW_INLINE gw_phasor gw_zero_phasor(void) {
    gw_real zero = {0};
    return (gw_phasor){zero, zero};
}

GW_INLINE gw_phasor gw_lanes_times(gw_phasor a, gw_value b) {
    gw_phasor product = GW_PRODUCT(a, b);
    return product;
}

/* exp(-2πi k / n), for n = 3, 5, 7 or 9. */
GW_INLINE gw_value gw_odd_root(int k, int n) {
    const gw_complex roots[] = {
        {-0.5, 0.86602540378443865},
        {0.30901699437494742, 0.95105651629515357},
        {-0.80901699437494742, 0.58778525229247313},
        {0.62348980185873353, 0.78183148246802981},
        {-0.22252093395631440, 0.97492791218182361},
        {-0.90096886790241913, 0.43388373911755812},
        {0.76604444311897804, 0.64278760968653933},
        {0.17364817766693035, 0.98480775301220806},
        {-0.5, 0.86602540378443865},
        {-0.93969262078590838, 0.34202014332566873},
    };
    /* The table has n / 2 roots for each n in turn. */
    int first = n / 2 * (n / 2 - 1) / 2, rest = k % n;
    gw_complex root = rest ? roots[first + GW_MIN(rest, n - rest) - 1] : (gw_complex){1, 0};
    gw_value value = {(gw_scalar)root.re, (gw_scalar)(2 * rest < n ? -root.im : root.im)};
    return value;
}

/* Values k and n - k meet conjugate roots, so their sum and difference halve the products.
 * A length of 1 is left as it is. */
GW_INLINE void gw_odd_dft(gw_phasor *values, ptrdiff_t step, int n) {
    gw_phasor first = values[0], sums[4], differences[4];
    GW_UNROLL_LONG
    for (int k = 1; k <= n / 2; k++) {
        gw_phasor a = values[k * step], b = values[(n - k) * step];
        sums[k - 1] = (gw_phasor){a.re + b.re, a.im + b.im};
        differences[k - 1] = (gw_phasor){a.re - b.re, a.im - b.im};
        values[0].re += sums[k - 1].re;
        values[0].im += sums[k - 1].im;
    }
    GW_UNROLL_LONG
    for (int m = 1; m <= n / 2; m++) {
        gw_phasor even = first, odd = gw_zero_phasor();
        GW_UNROLL_LONG
        for (int k = 1; k <= n / 2; k++) {
            gw_value root = gw_odd_root(k * m, n);
            even.re += root.re * sums[k - 1].re;
            even.im += root.re * sums[k - 1].im;
            odd.re -= root.im * differences[k - 1].im;
            odd.im += root.im * differences[k - 1].re;
        }
        values[m * step] = (gw_phasor){even.re + odd.re, even.im + odd.im};
        values[(n - m) * step] = (gw_phasor){even.re - odd.re, even.im - odd.im};
    }
}

/* value exp(-2πi k / 16), for k below 8. */
GW_INLINE gw_phasor gw_times_sixteenths(gw_phasor value, int k) {
    const double cosines[] = {1, 0.92387953251128676, 0.70710678118654752, 0.38268343236508977};
    if (k >= 4)
        value = (gw_phasor){value.im, -value.re};
    if (k % 4 == 0)
        return value;
    return gw_lanes_times(value,
                          (gw_value){(gw_scalar)cosines[k % 4], (gw_scalar)-cosines[4 - k % 4]});
}

/* For a power of two. Each round joins pairs of transforms, in Stockham's self-sorting order. */
GW_INLINE void gw_binary_dft(gw_phasor *values, ptrdiff_t step, int n) {
    GW_UNROLL_LONG
    for (int round = 0; round < 4; round++) {
        int half = 1 << round;
        if (half >= n)
            break;
        gw_phasor joined[GW_LARGEST_RADIX];
        GW_UNROLL_LONG
        for (int j = 0; j < n / 2; j++) {
            int k = j % half, place = 2 * j - k;
            gw_phasor a = values[j * step];
            gw_phasor b = gw_times_sixteenths(values[(j + n / 2) * step], 8 / half * k);
            joined[place] = (gw_phasor){a.re + b.re, a.im + b.im};
            joined[place + half] = (gw_phasor){a.re - b.re, a.im - b.im};
        }
        GW_UNROLL_LONG
        for (int j = 0; j < n; j++)
            values[j * step] = joined[j];
    }
}

/* For a radix of GW_RADICES. Its two factors are coprime, so Good and Thomas's order of the values
 * needs no twiddles between them. They are a power of two and an odd number, or else 3 and 5. */
GW_INLINE void gw_radix_dft(gw_phasor *values, int radix) {
    int rows = radix == 15 ? 3 : radix & -radix, columns = radix / rows;
    gw_phasor table[GW_LARGEST_RADIX];
    GW_UNROLL_LONG
    for (int i = 0; i < radix; i++)
        table[i] = values[(i / columns * columns + i % columns * rows) % radix];
    GW_UNROLL_LONG
    for (int column = 0; column < columns; column++) {
        if (rows == 3)
            gw_odd_dft(table + column, columns, rows);
        else
            gw_binary_dft(table + column, columns, rows);
    }
    GW_UNROLL_LONG
    for (int row = 0; row < rows; row++)
        gw_odd_dft(table + (ptrdiff_t)row * columns, 1, columns);
    GW_UNROLL_LONG
    for (int k = 0; k < radix; k++)
        values[k] = table[k % rows * columns + k % columns];
}

/* The powers of a root, as products of two. Those of a single one would multiply its error. */
typedef struct {
    gw_value low[4], high[4]; /* the first three powers of it, and of its fourth power */
} gw_twiddles;

/* Of exp(-2πi turns). */
GW_INLINE gw_twiddles gw_twiddles_of(gw_scalar turns, int radix) {
    gw_twiddles of = {{{1, 0}, gw_turned(-turns)}, {{1, 0}}};
    of.low[2] = gw_times(of.low[1], of.low[1]);
    of.low[3] = gw_times(of.low[2], of.low[1]);
    of.high[1] = radix > 5 ? gw_turned(-4 * turns) : gw_times(of.low[2], of.low[2]);
    of.high[2] = gw_times(of.high[1], of.high[1]);
    of.high[3] = gw_times(of.high[2], of.high[1]);
    return of;
}

GW_INLINE void gw_twiddle_all(gw_phasor *values, int radix, const gw_twiddles *of) {
    GW_UNROLL_LONG
    for (int r = 1; r < radix; r++) {
        gw_value root = r < 4 ? of->low[r] : of->high[r / 4];
        if (r > 4 && r % 4)
            root = gw_times(root, of->low[r % 4]);
        values[r] = gw_lanes_times(values[r], root);
    }
}

#endif
