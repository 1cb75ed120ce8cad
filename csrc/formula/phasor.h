/* amplitude * exp(i phase): a whole number of steps round the circle, then a short polynomial.
 *
 * The GPU takes 256 steps a turn from a table. Vector units look up tables slowly, so the CPU takes
 * half turns, which only change the sign. tools/fit_phasor.py makes the coefficients; the
 * polynomials are good to 6e-16 on the GPU and 8e-15 on the CPU. */
#ifndef GW_PHASOR_H
#define GW_PHASOR_H

#include "lanes.h"

#define GW_TURN 6.283185307179586

/* Adding this rounds to a whole number and leaves that number in the low bits. */
#define GW_ROUNDER 0x1.8p52

#ifdef __CUDACC__

/* Each step is stored once for each of the 8 threads that read shared memory together, so that
 * they never meet in a bank. */
enum { GW_STEPS = 256, GW_STEP_COPIES = 8 };
static __shared__ double2 gw_step_table[GW_STEPS][GW_STEP_COPIES];

/* In constant memory: literals would be built again in registers for every source. */
static __constant__ double gw_sine_tail[] = {0.008333303452790463, -0.16666666666610416};
static __constant__ double gw_cosine_tail[] = {0.04166645750297595, -0.49999999999606254};
static __constant__ double gw_steps_per_radian = GW_STEPS / GW_TURN, gw_step = GW_TURN / GW_STEPS;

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
    gw_phasor turned = {value.re * unit.x - value.im * unit.y,
                        value.re * unit.y + value.im * unit.x};
    return turned;
}

#else

enum { GW_STEPS = 2 };

static const double gw_sine_tail[] = {
    -7.40805488954261e-13, 1.6050972244135636e-10, -2.505197292154555e-08, 2.7557318055685783e-06,
    -0.00019841269836469024, 0.008333333333325933, -0.1666666666666665};
static const double gw_cosine_tail[] = {
    -1.106499051779341e-11, 2.0863068045993953e-09, -2.7557089550661797e-07,
    2.4801585321095498e-05, -0.0013888888880751317, 0.04166666666654123, -0.49999999999999684};
static const double gw_steps_per_radian = GW_STEPS / GW_TURN, gw_step = GW_TURN / GW_STEPS;

GW_INLINE gw_phasor gw_turn_by_steps(gw_phasor value, gw_real rounded) {
    gw_bits sign = (gw_bits)rounded << 63;
    gw_phasor turned = {(gw_real)((gw_bits)value.re ^ sign), (gw_real)((gw_bits)value.im ^ sign)};
    return turned;
}

#endif

/* |phase| must stay under 2^51 steps. */
GW_INLINE gw_phasor gw_polar(gw_real amplitude, gw_real phase) {
    const int terms = sizeof gw_sine_tail / sizeof gw_sine_tail[0];
    gw_real rounded = phase * gw_steps_per_radian + GW_ROUNDER;
    gw_real angle = phase - (rounded - GW_ROUNDER) * gw_step;
    gw_real square = angle * angle;
    gw_real scaled = amplitude * square;
    gw_phasor rest = {amplitude + scaled * gw_polynomial(square, gw_cosine_tail, terms),
                      angle * (amplitude + scaled * gw_polynomial(square, gw_sine_tail, terms))};
    return gw_turn_by_steps(rest, rounded);
}

#endif
