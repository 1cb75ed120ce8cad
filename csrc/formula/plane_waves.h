/* Plane waves, of which an angular spectrum is the sum. Lengths are multiplied by k.
 *
 * The wave with the direction sines u and v is exp(i(u x + v y + w z)), where w² = 1 - u² - v². Its
 * long phase, exp(iz), belongs to a layer's gain, which leaves only the excess w - 1 here.
 *
 * In a damped spectrum the sines are complex, on a contour that keeps clear of w = 0. There z is
 * never negative, and w is the root that decays. */
#ifndef GW_PLANE_WAVES_H
#define GW_PLANE_WAVES_H

#include "element.h"
#include "phasor.h"
#include "values.h"

/* w - 1 = -(u² + v²) / (1 + w), which does not cancel. */
GW_INLINE gw_complex gw_axial_excess(gw_complex u, gw_complex v, bool damped) {
    double re = u.re * u.re + v.re * v.re;
    if (!damped) { /* evanescent waves come here only with z = 0 */
        gw_complex excess = {-re / (1 + sqrt(re < 1 ? 1 - re : 0)), 0};
        return excess;
    }
    re -= u.im * u.im + v.im * v.im;
    double im = 2 * (u.re * u.im + v.re * v.im), rest = 1 - re;
    double larger = sqrt((sqrt(rest * rest + im * im) + fabs(rest)) / 2);
    double smaller = larger > 0 ? fabs(im) / (2 * larger) : 0;
    gw_complex sum = {1 + (rest > 0 ? larger : smaller), rest > 0 ? smaller : larger};
    double scale = -1 / (sum.re * sum.re + sum.im * sum.im);
    gw_complex excess = {(re * sum.re + im * sum.im) * scale, (im * sum.re - re * sum.im) * scale};
    return excess;
}

/* `value` times one wave, at a layer's origin. */
GW_INLINE gw_phasor gw_carried(gw_phasor value, const gw_layer *layer, gw_complex u, gw_phasor v,
                               gw_phasor excess, bool damped) {
    gw_real zero = {0}, amplitude = zero + 1;
    if (damped)
        amplitude = gw_exp(-(u.im * layer->x + v.im * layer->y + excess.im * layer->z));
    gw_phasor wave = gw_polar(amplitude, u.re * layer->x + v.re * layer->y + excess.re * layer->z);
    wave = gw_rotate(wave, zero + layer->gain.re, zero + layer->gain.im);
    return gw_rotate(value, wave.re, wave.im);
}

GW_INLINE gw_complex gw_row_sine(const gw_plane_waves *job, int64_t line) {
    gw_complex zero = {0, 0};
    return job->row_sines ? job->row_sines[line % job->rows] : zero;
}

/* Where a layer has the wave in that line and column; or the line's sum. */
GW_INLINE gw_values gw_wave_at(const gw_plane_waves *job, int64_t layer, int64_t line,
                               int64_t column) {
    int64_t row = layer * job->lines + line;
    return gw_values_from(job->waves, job->summed ? row : row * job->columns + column);
}

#endif
