/* amplitude * exp(i phase), by table and polynomial. The phase is reduced by a whole number of
 * equal steps round the circle, which are looked up, and a short polynomial does the rest.
 *
 * The more steps a processor can look up quickly, the shorter its polynomials: 256 from shared
 * memory on the GPU, 16 from registers with AVX-512, and otherwise 2, which only change the sign.
 * tools/fit_polynomials.py makes the coefficients, which are good to 8e-15 or better.
 *
 * In single precision the CPU takes 2 steps, and is good to 2e-7. A GPU has instructions for it. */
#ifndef GW_PHASOR_H
#define GW_PHASOR_H

#include "lanes.h"

GW_INLINE gw_phasor gw_rotate(gw_phasor value, gw_real cosine, gw_real sine) {
    gw_phasor turned = {value.re * cosine - value.im * sine, value.re * sine + value.im * cosine};
    return turned;
}

#if defined(__CUDACC__) && defined(GW_SINGLE)

GW_INLINE void gw_fill_step_table(void) {
}

GW_INLINE gw_phasor gw_polar(gw_real amplitude, gw_real phase) {
    return gw_phasor{amplitude * __cosf(phase), amplitude * __sinf(phase)};
}

#else
#ifdef __CUDACC__

/* Each step is stored once for each of the 8 threads that read shared memory together, which avoids
 * bank conflicts. */
enum { GW_STEPS = 256, GW_STEP_COPIES = 8 };
static __shared__ double2 gw_step_table[GW_STEPS][GW_STEP_COPIES];

GW_CONSTANT double gw_sine_tail[] = {0.008333303452790463, -0.16666666666610416};
GW_CONSTANT double gw_cosine_tail[] = {0.04166645750297595, -0.49999999999606254};

/* The block must synchronise between this and its first phasor. */
GW_INLINE void gw_fill_step_table(void) {
    for (int step = threadIdx.x; step < GW_STEPS; step += blockDim.x) {
        double2 unit;
        sincospi(2.0 * step / GW_STEPS, &unit.y, &unit.x);
        for (int copy = 0; copy < GW_STEP_COPIES; copy++)
            gw_step_table[step][(copy + step) % GW_STEP_COPIES] = unit;
    }
}

GW_INLINE gw_phasor gw_turn_by_steps(gw_phasor value, gw_real rounded) {
    /* In bytes, because a shift and one logic instruction then find the entry. */
    unsigned row = __double2loint(rounded) * sizeof gw_step_table[0] % sizeof gw_step_table;
    unsigned copy = threadIdx.x % GW_STEP_COPIES * sizeof(double2);
    double2 unit = *(const double2 *)((const char *)gw_step_table + (row | copy));
    return gw_rotate(value, unit.x, unit.y);
}

#elif defined(__AVX512F__) && !defined(GW_SINGLE)

enum { GW_STEPS = 16 };

GW_CONSTANT double gw_sine_tail[] = {2.7538009036677057e-06, -0.0001984126518883108,
                                     0.008333333332974617, -0.16666666666666624};
GW_CONSTANT double gw_cosine_tail[] = {2.478034740778822e-05, -0.0013888883771620158,
                                       0.041666666662721126, -0.4999999999999952};

GW_INLINE gw_phasor gw_turn_by_steps(gw_phasor value, gw_real rounded) {
    const double a = 0.9238795325112867, b = 0.7071067811865476, c = 0.3826834323650898;
    const gw_real cosines = {1, a, b, c, 0, -c, -b, -a}, sines = {0, c, b, a, 1, a, b, c};
    return gw_rotate(value, _mm512_permutex2var_pd(cosines, (__m512i)rounded, -cosines),
                     _mm512_permutex2var_pd(sines, (__m512i)rounded, -sines));
}

#else

enum { GW_STEPS = 2 };

#ifdef GW_SINGLE
GW_CONSTANT float gw_sine_tail[] = {2.6347564e-06F, -0.0001982274F, 0.0083332425F, -0.16666666F};
GW_CONSTANT float gw_cosine_tail[] = {2.3476086e-05F, -0.0013868611F, 0.04166567F, -0.4999999F};
#else
GW_CONSTANT double gw_sine_tail[] = {
    -7.40805488954261e-13,   1.6050972244135636e-10, -2.505197292154555e-08, 2.7557318055685783e-06,
    -0.00019841269836469024, 0.008333333333325933,   -0.1666666666666665};
GW_CONSTANT double gw_cosine_tail[] = {
    -1.106499051779341e-11, 2.0863068045993953e-09, -2.7557089550661797e-07, 2.4801585321095498e-05,
    -0.0013888888880751317, 0.04166666666654123,    -0.49999999999999684};
#endif

GW_INLINE gw_phasor gw_turn_by_steps(gw_phasor value, gw_real rounded) {
    gw_real_bits sign = (gw_real_bits)rounded << (8 * sizeof(gw_scalar) - 1);
    gw_phasor turned = {(gw_real)((gw_real_bits)value.re ^ sign),
                        (gw_real)((gw_real_bits)value.im ^ sign)};
    return turned;
}

#endif

GW_CONSTANT gw_scalar gw_steps_per_radian = (gw_scalar)(GW_STEPS / GW_TURN);
GW_CONSTANT gw_scalar gw_step = (gw_scalar)(GW_TURN / GW_STEPS);

/* |phase| must stay under 2^51 steps, or 2^22 in single precision. */
GW_INLINE gw_phasor gw_polar(gw_real amplitude, gw_real phase) {
    const int terms = sizeof gw_sine_tail / sizeof gw_sine_tail[0];
    gw_real rounded = phase * gw_steps_per_radian + GW_REAL_ROUNDER;
    gw_real angle = phase - (rounded - GW_REAL_ROUNDER) * gw_step;
    gw_real square = angle * angle;
    gw_real scaled = amplitude * square;
    gw_phasor rest = {amplitude + scaled * gw_polynomial(square, gw_cosine_tail, terms),
                      angle * (amplitude + scaled * gw_polynomial(square, gw_sine_tail, terms))};
    return gw_turn_by_steps(rest, rounded);
}

#endif

/* Fills one part of a phase from doubles. In single precision it first loses its whole turns. */
GW_INLINE void gw_narrow_phase(gw_real *to, int part, gw_doubles phase) {
    if (GW_IS_SINGLE)
        phase -= (phase * (1 / GW_TURN) + GW_ROUNDER - GW_ROUNDER) * GW_TURN;
    gw_narrow(to, part, phase);
}

GW_INLINE gw_phasor gw_unit_phasor(gw_real phase) {
    gw_real zero = {0};
    return gw_polar(zero + 1, phase);
}

#endif
