/* gw_doubles is what one float64 instruction works on: a double on the GPU, and a vector of them
 * on the CPU. */
#ifndef GW_DOUBLE_LANES_H
#define GW_DOUBLE_LANES_H

#include <math.h>

#include "gridwave.h"

/* Adding this rounds to a whole number and leaves that number in the low bits. */
#define GW_ROUNDER 0x1.8p52

#ifdef __CUDACC__

#define GW_HAS_ESTIMATES 1
#define GW_CONSTANT static __constant__ /* literals would be reloaded in every iteration */
typedef double gw_doubles;
typedef uint64_t gw_bits;

GW_INLINE gw_bits gw_bits_of(gw_doubles x) {
    return __double_as_longlong(x);
}

/* For lanes numbered from `first`: that bit of each lane's number, as 0.0 or 1.0. */
GW_INLINE gw_doubles gw_lane_bit(int first, int bit) {
    return first >> bit & 1;
}

/* In one instruction, from memory that nothing writes meanwhile. */
GW_INLINE gw_complex gw_load_constant(const gw_complex *at) {
    double2 value = __ldg((const double2 *)at);
    return gw_complex{value.x, value.y};
}

/* Estimates are good to about 20 bits. */
GW_INLINE gw_doubles gw_rsqrt_estimate(gw_doubles x) {
    asm("rsqrt.approx.ftz.f64 %0, %0;" : "+d"(x));
    return x;
}

GW_INLINE gw_doubles gw_reciprocal_estimate(gw_doubles x) {
    asm("rcp.approx.ftz.f64 %0, %0;" : "+d"(x));
    return x;
}

/* x / 2 by lowering the exponent in the integer unit, which is idle while the float64 unit is the
 * limit. */
GW_INLINE gw_doubles gw_half_of_estimate(gw_doubles x) {
    return __hiloint2double(__double2hiint(x) - (1 << 20), 0);
}

GW_INLINE gw_doubles gw_reciprocal(gw_doubles x) {
    gw_doubles estimate = gw_reciprocal_estimate(x);
    gw_doubles error = 1 - x * estimate;
    return estimate + estimate * (error + error * error);
}

GW_INLINE gw_doubles gw_nan_if_small(gw_doubles x, gw_doubles size, double limit) {
    return size > limit ? x : NAN;
}

GW_INLINE gw_doubles gw_exp(gw_doubles x) {
    return exp(x);
}

#else

#if defined(__AVX512F__)
#define GW_DOUBLE_LANES 8
#elif defined(__AVX2__)
#define GW_DOUBLE_LANES 4
#else
#define GW_DOUBLE_LANES 2
#endif

#define GW_CONSTANT static const
typedef double gw_doubles __attribute__((vector_size(8 * GW_DOUBLE_LANES)));
typedef uint64_t gw_bits __attribute__((vector_size(8 * GW_DOUBLE_LANES)));

GW_INLINE gw_bits gw_bits_of(gw_doubles x) {
    return (gw_bits)x;
}

GW_INLINE gw_doubles gw_lane_bit(int first, int bit) {
    gw_doubles bits = {0};
    GW_UNROLL
    for (int lane = 0; lane < GW_DOUBLE_LANES; lane++)
        bits[lane] = (first + lane) >> bit & 1;
    return bits;
}

GW_INLINE gw_complex gw_load_constant(const gw_complex *at) {
    return *at;
}

#ifdef __AVX512F__
#include <immintrin.h>

/* At this width a division or root takes longer than 30 other instructions. */
#define GW_HAS_ESTIMATES 1

/* The instruction gives 14 bits, and one Newton step 27. */
GW_INLINE gw_doubles gw_rsqrt_estimate(gw_doubles x) {
    gw_doubles rough = _mm512_rsqrt14_pd(x);
    return rough * (1.5 - 0.5 * x * rough * rough);
}

GW_INLINE gw_doubles gw_reciprocal_estimate(gw_doubles x) {
    return _mm512_rcp14_pd(x);
}

GW_INLINE gw_doubles gw_half_of_estimate(gw_doubles x) {
    return 0.5 * x;
}
#else
GW_INLINE gw_doubles gw_sqrt(gw_doubles x) {
    for (int lane = 0; lane < GW_DOUBLE_LANES; lane++)
        x[lane] = sqrt(x[lane]);
    return x;
}
#endif

GW_INLINE gw_doubles gw_reciprocal(gw_doubles x) {
    return 1 / x;
}

/* Inverts both. `together` does so with one division where that is quicker, but a NaN in either
 * then spoils both. */
GW_INLINE void gw_reciprocals(gw_doubles *a, gw_doubles *b, bool together) {
    if (together && GW_DOUBLE_LANES == 8) {
        gw_doubles of_both = 1 / (*a * *b), first = *a;
        *a = of_both * *b;
        *b = of_both * first;
    } else {
        *a = 1 / *a;
        *b = 1 / *b;
    }
}

GW_INLINE gw_doubles gw_nan_if_small(gw_doubles x, gw_doubles size, double limit) {
    return (gw_doubles)((gw_bits)x | (gw_bits)(size <= limit)); /* all bits set is a NaN */
}

/* For x under 700, as a power of two times a Taylor series. Below -700 it is 0. */
GW_INLINE gw_doubles gw_exp(gw_doubles x) {
    const double log_2 = 0.6931471805599453;
    gw_doubles rounded = x * (1 / log_2) + GW_ROUNDER, rest = x - (rounded - GW_ROUNDER) * log_2;
    gw_doubles series = 1 + rest * (1.0 / 12);
    GW_UNROLL_LONG
    for (int power = 11; power > 0; power--)
        series = 1 + rest * (1.0 / power) * series;
    return (gw_doubles)(((gw_bits)series + ((gw_bits)rounded << 52)) & (gw_bits)(x > -700));
}

#endif

#endif
