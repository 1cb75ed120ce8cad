/* Spherical waves: exp(ikd)/d, with d = r + path and r the distance from source to target, and
 * their derivative, which is the Rayleigh-Sommerfeld kernel. Lengths are multiplied by k.
 *
 * The two precisions differ only in how they find a ray without losing its long phase. */
#ifndef GW_SPHERICAL_H
#define GW_SPHERICAL_H

#include "complex_numbers.h"
#include "phasor.h"

#ifdef GW_SINGLE
#include "single_rays.h"
#else
#include "double_rays.h"
#endif

GW_INLINE gw_value gw_value_of(gw_complex number) {
    gw_value value = {(gw_scalar)number.re, (gw_scalar)number.im};
    return value;
}

/* A source's field times its gain: the path's phase, and the k that makes 1/(kd) into 1/d. */
GW_INLINE gw_value gw_weight(gw_value field, gw_value gain) {
    gw_value weight = GW_PRODUCT(field, gain);
    return weight;
}

/* For Rayleigh-Sommerfeld this is only the part of the kernel that depends on r,
 * (1/(kr) - i) exp(ikr) / (kr)². The rest is a weight at the source and one at the target. */
GW_INLINE gw_phasor gw_wave(gw_kernel kernel, gw_ray ray) {
    if (kernel != GW_RAYLEIGH)
        return gw_polar(ray.reciprocal, ray.phase);
    gw_phasor far = gw_polar(ray.reciprocal * ray.reciprocal, ray.phase);
    gw_phasor wave = {far.re * ray.reciprocal + far.im, far.im * ray.reciprocal - far.re};
    return wave;
}

GW_INLINE void gw_accumulate(gw_phasor *sum, gw_phasor wave, gw_value weight) {
    sum->re = sum->re + wave.re * weight.re - wave.im * weight.im;
    sum->im = sum->im + wave.re * weight.im + wave.im * weight.re;
}

#endif
