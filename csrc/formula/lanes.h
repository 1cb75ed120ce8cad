/* gw_real is what one instruction works on: a double on the GPU, a vector of them on the CPU.
 * Formulas are written once over it, with ordinary operators and the few functions below. */
#ifndef GW_LANES_H
#define GW_LANES_H

#include <math.h>

#include "gridwave.h"

/* Adding this rounds to a whole number and leaves that number in the low bits. */
#define GW_ROUNDER 0x1.8p52

#ifdef __CUDACC__

#define GW_HAS_ESTIMATES 1
#define GW_CONSTANT static __constant__ /* literals would be reloaded in every iteration */
typedef double gw_real;
typedef uint64_t gw_bits;

GW_INLINE gw_bits gw_bits_of(gw_real x) {
    return __double_as_longlong(x);
}

/* For lanes numbered from `first`: that bit of each lane's number, as 0.0 or 1.0. */
GW_INLINE gw_real gw_lane_bit(int first, int bit) {
    return first >> bit & 1;
}

GW_INLINE gw_real gw_load_real(const double *at) {
    return *at;
}

/* In one instruction, from memory that nothing writes meanwhile. */
GW_INLINE gw_complex gw_load_constant(const gw_complex *at) {
    double2 value = __ldg((const double2 *)at);
    return gw_complex{value.x, value.y};
}

/* Estimates are good to about 20 bits. */
GW_INLINE gw_real gw_rsqrt_estimate(gw_real x) {
    asm("rsqrt.approx.ftz.f64 %0, %0;" : "+d"(x));
    return x;
}

GW_INLINE gw_real gw_reciprocal_estimate(gw_real x) {
    asm("rcp.approx.ftz.f64 %0, %0;" : "+d"(x));
    return x;
}

/* x / 2 by lowering the exponent in the integer unit, which is idle while the float64 unit is the
 * limit. */
GW_INLINE gw_real gw_half_of_estimate(gw_real x) {
    return __hiloint2double(__double2hiint(x) - (1 << 20), 0);
}

GW_INLINE gw_real gw_reciprocal(gw_real x) {
    gw_real estimate = gw_reciprocal_estimate(x);
    gw_real error = 1 - x * estimate;
    return estimate + estimate * (error + error * error);
}

GW_INLINE gw_real gw_nan_if_small(gw_real x, gw_real size, double limit) {
    return size > limit ? x : NAN;
}

GW_INLINE gw_real gw_exp(gw_real x) {
    return exp(x);
}

#else

#if defined(__AVX512F__)
#define GW_LANES 8
#elif defined(__AVX2__)
#define GW_LANES 4
#else
#define GW_LANES 2
#endif

#define GW_CONSTANT static const
typedef double gw_real __attribute__((vector_size(8 * GW_LANES)));
typedef uint64_t gw_bits __attribute__((vector_size(8 * GW_LANES)));

GW_INLINE gw_bits gw_bits_of(gw_real x) {
    return (gw_bits)x;
}

GW_INLINE gw_real gw_lane_bit(int first, int bit) {
    gw_real bits = {0};
    GW_UNROLL
    for (int lane = 0; lane < GW_LANES; lane++)
        bits[lane] = (first + lane) >> bit & 1;
    return bits;
}

/* From any alignment. */
GW_INLINE gw_real gw_load_real(const double *at) {
    gw_real value;
    __builtin_memcpy(&value, at, sizeof value);
    return value;
}

GW_INLINE gw_complex gw_load_constant(const gw_complex *at) {
    return *at;
}

#ifdef __AVX512F__
#include <immintrin.h>

/* At this width a division or root takes longer than 30 other instructions. */
#define GW_HAS_ESTIMATES 1

/* The instruction gives 14 bits, and one Newton step 27. */
GW_INLINE gw_real gw_rsqrt_estimate(gw_real x) {
    gw_real rough = _mm512_rsqrt14_pd(x);
    return rough * (1.5 - 0.5 * x * rough * rough);
}

GW_INLINE gw_real gw_reciprocal_estimate(gw_real x) {
    return _mm512_rcp14_pd(x);
}

GW_INLINE gw_real gw_half_of_estimate(gw_real x) {
    return 0.5 * x;
}
#else
GW_INLINE gw_real gw_sqrt(gw_real x) {
    for (int lane = 0; lane < GW_LANES; lane++)
        x[lane] = sqrt(x[lane]);
    return x;
}
#endif

GW_INLINE gw_real gw_reciprocal(gw_real x) {
    return 1 / x;
}

/* Inverts both. `together` does so with one division where that is quicker, but a NaN in either
 * then spoils both. */
GW_INLINE void gw_reciprocals(gw_real *a, gw_real *b, bool together) {
    if (together && GW_LANES == 8) {
        gw_real of_both = 1 / (*a * *b), first = *a;
        *a = of_both * *b;
        *b = of_both * first;
    } else {
        *a = 1 / *a;
        *b = 1 / *b;
    }
}

GW_INLINE gw_real gw_nan_if_small(gw_real x, gw_real size, double limit) {
    return (gw_real)((gw_bits)x | (gw_bits)(size <= limit)); /* all bits set is a NaN */
}

/* For x under 700, as a power of two times a Taylor series. Below -700 it is 0. */
GW_INLINE gw_real gw_exp(gw_real x) {
    const double log_2 = 0.6931471805599453;
    gw_real rounded = x * (1 / log_2) + GW_ROUNDER, rest = x - (rounded - GW_ROUNDER) * log_2;
    gw_real series = 1 + rest * (1.0 / 12);
    GW_UNROLL_LONG
    for (int power = 11; power > 0; power--)
        series = 1 + rest * (1.0 / power) * series;
    return (gw_real)(((gw_bits)series + ((gw_bits)rounded << 52)) & (gw_bits)(x > -700));
}

#endif

typedef struct {
    gw_real re, im;
} gw_phasor;

/* Horner's rule, with the highest power's coefficient first. */
GW_INLINE gw_real gw_polynomial(gw_real x, const double *coefficients, int terms) {
    gw_real value = coefficients[0] * x + coefficients[1];
    GW_UNROLL
    for (int term = 2; term < terms; term++)
        value = value * x + coefficients[term];
    return value;
}

#endif
