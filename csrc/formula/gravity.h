/* The acceleration at t by a body at s: mass (s - t) / (|s - t|² + softening²)^1.5. */
#ifndef GW_GRAVITY_H
#define GW_GRAVITY_H

#include "lanes.h"

typedef struct {
    gw_real x, y, z;
} gw_vector;

/* Replaces softening² in a body's force on itself, which makes that zero and not 0/0. */
#define GW_SELF_SOFTENING 1.0

/* mass / square^1.5; not finite if `square` is zero, or so small that digits would be lost. */
GW_INLINE gw_real gw_over_cube(double mass, gw_real square) {
#ifdef GW_HAS_ESTIMATES
    /* The estimate's cube times (1 - error)^-1.5, whose next term is below 1e-16. */
    gw_real inverse = gw_rsqrt_estimate(square), inverse_square = inverse * inverse;
    gw_real error = 1 - square * inverse_square;
    gw_real rough = mass * inverse * inverse_square;
    return rough + rough * (error * (1.5 + 1.875 * error));
#else
    return gw_nan_if_small(mass / (square * gw_sqrt(square)), square, 1e-204);
#endif
}

GW_INLINE void gw_add_gravity(gw_vector *total, const gw_vector *target, const gw_body *source,
                              gw_real softening_square) {
    gw_real dx = source->x - target->x, dy = source->y - target->y, dz = source->z - target->z;
    gw_real strength = gw_over_cube(source->mass, softening_square + dx * dx + dy * dy + dz * dz);
    total->x += strength * dx;
    total->y += strength * dy;
    total->z += strength * dz;
}

GW_INLINE void gw_store_acceleration(const gw_gravity_sum *sum, int64_t split, int64_t target,
                                     double x, double y, double z) {
    double *cell = sum->sums + split * sum->split_stride + target * sum->target_stride;
    cell[0] = x;
    if (sum->dims > 1)
        cell[sum->axis_stride] = y;
    if (sum->dims > 2)
        cell[2 * sum->axis_stride] = z;
}

#endif
