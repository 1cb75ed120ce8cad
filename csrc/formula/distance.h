/* Where points are, and the distance r from a source to a target. All of this is in doubles,
 * whatever the precision of the sum.
 *
 * Lengths here are multiplied by k, and so are in radians. A phase of 1e6 rad keeps only ten
 * decimals in a double, so r is never formed. The kernel works with the excess r - reference. The
 * reference is close to the distance between the sources s and the targets t, and is a whole number
 * of wavelengths, so that it adds no phase. There are three regimes:
 *
 * GW_FAR: each set is placed about its own centre, and with D between the centres
 *     r² - reference² = t.(t + 2D) + (D² - reference²) + s.(s - 2D) - 2 t.s
 * costs four operations a pair.
 * GW_PARAXIAL: the same, but so small beside reference² that a short polynomial gives the root.
 * GW_NEAR: that sum would cancel badly, so both sets keep one origin and the user's units. Their
 * coordinates are subtracted, and the reference is zero. */
#ifndef GW_DISTANCE_H
#define GW_DISTANCE_H

#include "double_lanes.h"
#include "path.h"

typedef struct {
    gw_doubles x, y, z, square, reach;
} gw_target;

#ifdef __CUDACC__
/* From memory that nothing writes meanwhile. */
GW_INLINE gw_target gw_target_at(const gw_point *point) {
    const gw_complex *pairs = (const gw_complex *)point;
    gw_complex first = gw_load_constant(pairs), second = gw_load_constant(pairs + 1);
    return gw_target{first.re, first.im, second.re, second.im, __ldg(&point->reach)};
}
#endif

GW_INLINE double gw_load_or_zero(const gw_loop *loop, gw_element element, int operand) {
    return element.at[operand] ? gw_load(element.at[operand], loop->operand[operand].dtype).re : 0;
}

/* Of the point whose coordinates are three operands, from the `first` on. */
GW_INLINE void gw_position(double *position, const gw_loop *loop, gw_element element, int first,
                           const gw_placement *placement) {
    double centred[3];
    GW_UNROLL
    for (int axis = 0; axis < 3; axis++)
        centred[axis] = gw_load_or_zero(loop, element, first + axis) - placement->centre[axis];
    GW_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        const double *row = placement->axes[axis];
        position[axis] = row[0] * centred[0] + row[1] * centred[1] + row[2] * centred[2];
        position[axis] += placement->shift[axis];
    }
}

GW_INLINE gw_point gw_place_point(const gw_loop *loop, gw_element element,
                                  const gw_placement *placement) {
    double position[3], square = placement->remainder;
    gw_position(position, loop, element, 0, placement);
    GW_UNROLL
    for (int axis = 0; axis < 3; axis++)
        square += position[axis] * (position[axis] + 2 * placement->lead[axis]);

    double k = GW_TURN / placement->wavelength;
    double path = gw_load_or_zero(loop, element, 3);
    gw_complex undelayed = {k, 0};
    gw_point point = {position[0],
                      position[1],
                      position[2],
                      square,
                      placement->reference + k * path,
                      0,
                      path == 0 ? undelayed : gw_delayed(k, path, placement->wavelength)};
    return point;
}

/* r² - reference², or NaN where the points coincide. */
GW_INLINE gw_doubles gw_square_excess(const gw_pair_metric *metric, gw_regime regime,
                                      const gw_target *t, const gw_point *s) {
    if (regime != GW_NEAR)
        return t->square + s->square + -2 * t->x * s->x + -2 * t->y * s->y + -2 * t->z * s->z;
    gw_doubles dx = t->x - s->x, dy = t->y - s->y, dz = t->z - s->z;
    gw_doubles square = dx * dx + dy * dy + dz * dz;
    square = gw_nan_if_small(square, square, metric->contact * metric->contact);
    return square * (metric->wavenumber * metric->wavenumber);
}

/* r - reference = (r² - reference²) / (r + reference), which does not cancel. */
GW_INLINE gw_doubles gw_root_excess(gw_doubles square_excess, double reference) {
    gw_doubles square = square_excess + reference * reference;
#ifdef GW_HAS_ESTIMATES
    /* Two Newton steps on excess (excess + 2 reference) = square_excess, whose slope is 2r. */
    gw_doubles inverse = gw_rsqrt_estimate(square);
    gw_doubles inverse_slope = gw_half_of_estimate(inverse);
    gw_doubles excess = square_excess * gw_reciprocal_estimate(square * inverse + reference);
    GW_UNROLL
    for (int step = 0; step < 2; step++)
        excess += (square_excess - excess * (excess + 2 * reference)) * inverse_slope;
    return excess;
#else
    return square_excess / (gw_sqrt(square) + reference);
#endif
}

#endif
