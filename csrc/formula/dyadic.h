/* The fields of point currents, by Maxwell's equations. Lengths are multiplied by k, as in
 * spherical.h, and R runs from the source to the target. With G = exp(ir)/r, the currents J and M
 * give
 *
 *     E = D J + C M        D J = i ∇ × ∇ × (G J) = along J + radial (J.R) R
 *     H = C J - D M        C J =     ∇ × (G J)   = curl R × J
 *
 * By reciprocity, the transposed sum is the same one from the other end. */
#ifndef GW_DYADIC_H
#define GW_DYADIC_H

#include "spherical.h"

typedef struct {
    gw_real apart[3]; /* R */
    gw_phasor along, radial, curl;
} gw_dyad;

/* From G and 1/r. */
GW_INLINE gw_dyad gw_dyad_of(const gw_pair_metric *metric, gw_regime regime, gw_phasor wave,
                             gw_real reciprocal, const gw_end *t, const gw_source *s) {
    gw_dyad dyad;
    gw_real to_unit = reciprocal * gw_apart(dyad.apart, metric, regime, t, s);
    gw_real square = reciprocal * reciprocal, twice_to_square = 2 * to_unit * to_unit;
    gw_phasor slope = {-wave.im - reciprocal * wave.re, wave.re - reciprocal * wave.im}; /* dG/dr */
    dyad.curl.re = slope.re * to_unit;
    dyad.curl.im = slope.im * to_unit;
    dyad.along.re = slope.re + square * wave.im; /* i (1 + i/r - 1/r²) G */
    dyad.along.im = slope.im - square * wave.re;
    dyad.radial.re = (-wave.im - 1.5F * dyad.along.re) * twice_to_square; /* (2iG - 3 along)/r² */
    dyad.radial.im = (wave.re - 1.5F * dyad.along.im) * twice_to_square;
    return dyad;
}

/* sums += sign D current, where `sign` is a constant 1 or -1. */
GW_INLINE void gw_add_dyadic(gw_phasor *sums, const gw_dyad *dyad, const gw_value *current,
                             gw_scalar sign) {
    const gw_real *r = dyad->apart;
    gw_phasor part = {r[0] * current[0].re + r[1] * current[1].re + r[2] * current[2].re,
                      r[0] * current[0].im + r[1] * current[1].im + r[2] * current[2].im};
    gw_phasor radial = gw_rotate(part, sign * dyad->radial.re, sign * dyad->radial.im);
    gw_phasor along = {sign * dyad->along.re, sign * dyad->along.im};
    GW_UNROLL
    for (int a = 0; a < 3; a++) {
        gw_accumulate(&sums[a], along, current[a]);
        sums[a].re += radial.re * r[a];
        sums[a].im += radial.im * r[a];
    }
}

/* sums += C current */
GW_INLINE void gw_add_curl(gw_phasor *sums, const gw_dyad *dyad, const gw_value *current) {
    const gw_real *r = dyad->apart;
    GW_UNROLL
    for (int a = 0; a < 3; a++) {
        int b = (a + 1) % 3, c = (a + 2) % 3;
        gw_real re = r[b] * current[c].re - r[c] * current[b].re;
        gw_real im = r[b] * current[c].im - r[c] * current[b].im;
        sums[a].re = sums[a].re + dyad->curl.re * re - dyad->curl.im * im;
        sums[a].im = sums[a].im + dyad->curl.re * im + dyad->curl.im * re;
    }
}

/* `sums` has E, and then H; `currents` has J, and then M; each as far as the kernel does. */
GW_INLINE void gw_radiate(gw_phasor *sums, gw_kernel kernel, const gw_dyad *dyad,
                          const gw_value *currents) {
    gw_add_dyadic(sums, dyad, currents, 1);
    if (GW_TAKES_M(kernel))
        gw_add_curl(sums, dyad, currents + 3);
    if (GW_GIVES_H(kernel))
        gw_add_curl(sums + 3, dyad, currents);
    if (GW_GIVES_H(kernel) && GW_TAKES_M(kernel))
        gw_add_dyadic(sums + 3, dyad, currents + 3, -1);
}

#endif
