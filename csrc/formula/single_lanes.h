/* gw_real in single precision. The CPU's vectors hold twice as many floats as doubles. */
#ifndef GW_SINGLE_LANES_H
#define GW_SINGLE_LANES_H

#include "double_lanes.h"

/* Adding this rounds to a whole number and leaves that number in the low bits. */
#define GW_REAL_ROUNDER 0x1.8p23F

#ifdef __CUDACC__

typedef float gw_real;

GW_INLINE void gw_narrow(gw_real *to, int part, gw_doubles x) {
    *to = (float)x;
}

/* a b + c, rounded once. */
GW_INLINE gw_real gw_fused(gw_real a, gw_real b, gw_real c) {
    return __fmaf_rn(a, b, c);
}

/* These two are good to a rounding or two. */
GW_INLINE gw_real gw_inverse_root(gw_real x) {
    asm("rsqrt.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
}

GW_INLINE gw_real gw_inverse(gw_real x) {
    asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
}

GW_INLINE gw_real gw_nan_up_to(gw_real x, float limit) {
    return x > limit ? x : NAN;
}

#else

#define GW_LANES (2 * GW_DOUBLE_LANES)
typedef float gw_real __attribute__((vector_size(4 * GW_LANES)));
typedef uint32_t gw_real_bits __attribute__((vector_size(4 * GW_LANES)));

GW_INLINE void gw_narrow(gw_real *to, int part, gw_doubles x) {
    typedef float half __attribute__((vector_size(sizeof(gw_real) / 2), may_alias));
    ((half *)to)[part] = __builtin_convertvector(x, half);
}

#ifdef __AVX2__
#include <immintrin.h>
#endif

GW_INLINE gw_real gw_fused(gw_real a, gw_real b, gw_real c) {
#if defined(__AVX512F__)
    return _mm512_fmadd_ps(a, b, c);
#elif defined(__AVX2__)
    return _mm256_fmadd_ps(a, b, c);
#else
    for (int lane = 0; lane < GW_LANES; lane++)
#ifdef FP_FAST_FMAF
        c[lane] = fmaf(a[lane], b[lane], c[lane]);
#else /* a double holds the product exactly */
        c[lane] = (float)((double)a[lane] * b[lane] + c[lane]);
#endif
    return c;
#endif
}

#ifdef __AVX512F__
/* The instructions give 14 bits, and a Newton step the rest. */
GW_INLINE gw_real gw_inverse_root(gw_real x) {
    gw_real rough = _mm512_rsqrt14_ps(x);
    return rough + 0.5F * rough * (1 - x * rough * rough);
}

GW_INLINE gw_real gw_inverse(gw_real x) {
    gw_real rough = _mm512_rcp14_ps(x);
    return rough + rough * (1 - x * rough);
}
#else
GW_INLINE gw_real gw_inverse_root(gw_real x) {
    for (int lane = 0; lane < GW_LANES; lane++)
        x[lane] = sqrtf(x[lane]);
    return 1 / x;
}

GW_INLINE gw_real gw_inverse(gw_real x) {
    return 1 / x;
}
#endif

GW_INLINE gw_real gw_nan_up_to(gw_real x, float limit) {
    return (gw_real)((gw_real_bits)x | (gw_real_bits)(x <= limit)); /* all bits set is a NaN */
}

#endif

#endif
