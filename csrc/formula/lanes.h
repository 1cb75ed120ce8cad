/* gw_real is what one instruction works on: a gw_scalar on the GPU, a vector of them on the CPU.
 * Formulas are written once over it, with ordinary operators and a few functions. Their literals
 * are whole numbers or floats, since a double one would widen single precision. */
#ifndef GW_LANES_H
#define GW_LANES_H

#include "double_lanes.h"

#ifdef GW_SINGLE
#include "single_lanes.h"
#else
#define GW_LANES GW_DOUBLE_LANES
#define GW_REAL_ROUNDER GW_ROUNDER
typedef gw_doubles gw_real;
typedef gw_bits gw_real_bits;

GW_INLINE void gw_narrow(gw_real *to, int part, gw_doubles x) {
    *to = x;
}
#endif

/* Lengths are doubles in either precision. gw_narrow fills one of the GW_PARTS of a gw_real. */
enum { GW_PARTS = GW_IS_SINGLE ? 2 : 1 };

/* From any alignment. */
GW_INLINE gw_real gw_load_real(const gw_scalar *at) {
#ifdef __CUDACC__
    return *at;
#else
    gw_real value;
    __builtin_memcpy(&value, at, sizeof value);
    return value;
#endif
}

typedef struct {
    gw_real re, im;
} gw_phasor;

/* What a wave needs to know of the way from its source to a target. */
typedef struct {
    gw_real phase;      /* less whole turns, and what the values at its two ends carry */
    gw_real reciprocal; /* of the distance in radians */
} gw_ray;

/* Horner's rule, with the highest power's coefficient first. */
GW_INLINE gw_real gw_polynomial(gw_real x, const gw_scalar *coefficients, int terms) {
    gw_real value = coefficients[0] * x + coefficients[1];
    GW_UNROLL
    for (int term = 2; term < terms; term++)
        value = value * x + coefficients[term];
    return value;
}

#endif
