/* The ray between two points, in double precision; single_rays.h has the same names. */
#ifndef GW_DOUBLE_RAYS_H
#define GW_DOUBLE_RAYS_H

#include "distance.h"
#include "lanes.h"

/* A ray's ends are the points as they were placed. */
typedef gw_target gw_end;
typedef gw_point gw_source;

GW_INLINE void gw_place_end(gw_end *end, int part, const gw_pair_metric *metric,
                            const gw_target *point) {
    *end = *point;
}

/* r - reference. `regime` is metric->regime as a constant, so that each compiles to its own
 * loop. */
GW_INLINE gw_real gw_excess(const gw_pair_metric *metric, gw_regime regime, gw_real square_excess) {
    if (regime == GW_PARAXIAL) /* the series is that of 1 / (r + reference) */
        return square_excess * gw_polynomial(square_excess, metric->series, GW_SERIES_TERMS);
    return gw_root_excess(square_excess, metric->reference);
}

/* kd, or NaN where a negative path cancels r. Only GW_NEAR sums are given a path that could. */
GW_INLINE gw_real gw_distance(const gw_pair_metric *metric, gw_kernel kernel, gw_regime regime,
                              gw_real excess, const gw_target *target, const gw_point *source) {
    gw_real distance =
        kernel == GW_SPHERICAL_TRANSPOSED ? excess + target->reach : excess + source->reach;
    double least = metric->contact * metric->wavenumber;
    return regime == GW_NEAR ? gw_nan_if_small(distance, distance * distance, least * least)
                             : distance;
}

GW_INLINE gw_ray gw_ray_of(const gw_pair_metric *metric, gw_kernel kernel, gw_regime regime,
                           gw_real square_excess, const gw_end *t, const gw_source *s) {
    gw_real excess = gw_excess(metric, regime, square_excess);
    gw_ray ray = {excess, gw_reciprocal(gw_distance(metric, kernel, regime, excess, t, s))};
    return ray;
}

GW_INLINE gw_ray gw_ray_between(const gw_pair_metric *metric, gw_kernel kernel, gw_regime regime,
                                const gw_end *t, const gw_source *s) {
    return gw_ray_of(metric, kernel, regime, gw_square_excess(metric, regime, t, s), t, s);
}

/* Finds t - s, and returns the radians in its unit. Near points share an origin, and keep the
 * user's unit. Others have a centre for each side. */
GW_INLINE gw_scalar gw_apart(gw_real *apart, const gw_pair_metric *metric, gw_regime regime,
                             const gw_end *t, const gw_source *s) {
    const gw_real target[3] = {t->x, t->y, t->z};
    const double source[3] = {s->x, s->y, s->z};
    GW_UNROLL
    for (int a = 0; a < 3; a++)
        apart[a] = (regime == GW_NEAR ? target[a] : target[a] + metric->lead[a]) - source[a];
    return regime == GW_NEAR ? metric->wavenumber : 1;
}

#endif
