/* The factors that an extra optical path, such as a lens's, puts on a source. Lengths are in the
 * user's unit. */
#ifndef GW_PATH_H
#define GW_PATH_H

#include <math.h>

#include "element.h"

/* gain exp(ik path) */
GW_INLINE gw_complex gw_delayed(double gain, double path, double wavelength) {
    double delay = GW_TURN / wavelength * remainder(path, wavelength); /* the remainder is exact */
    gw_complex delayed = {gain * cos(delay), gain * sin(delay)};
    return delayed;
}

/* The source's factors in the series for 1/(r + path), which _screens/methods/path_series.py sets
 * out. */
GW_INLINE void gw_path_weights(const gw_loop *loop, gw_element element,
                               const gw_path_series *series) {
    double path = gw_load(element.at[1], loop->operand[1].dtype).re;
    double spread = (path - series->path) / series->distance, gain = 1 / (1 + spread);
    gw_store(element.at[0], loop->operand[0].dtype, gw_delayed(gain, path, series->wavelength));
    if (element.at[2]) {
        gw_complex ratio = {spread * gain, 0};
        gw_store(element.at[2], loop->operand[2].dtype, ratio);
    }
}

#endif
