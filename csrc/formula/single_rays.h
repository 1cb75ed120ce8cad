/* The ray between two points, in single precision; double_rays.h has the same names.
 *
 * A float holds a phase of 1e6 rad only to 0.1. So each end is first worked out in doubles, into a
 * form from which floats can find the part of the phase that matters. There are two forms.
 *
 * GW_NEAR serves any pair up to some 3e7 wavelengths apart. Each coordinate, in wavelengths, is a
 * multiple of the metric's quantum plus a small rest. With n a whole number close to r, the phase
 * is (r² - n²) / (r + n) turns, and fused multiply-adds find r² - n² without a loss.
 *
 * GW_FAR serves a tile with the centre c, and the points about another centre m, at any distance.
 * With t = c + δ and s = m + σ,
 *     r = ρ + (r² - ρ²) / (r + ρ),    ρ = |c - s| + |t - m| - |c - m|
 * Each part of ρ belongs to one end, whose value carries that long phase. What is left is some tens
 * of radians. With a = |t - m| - |c - m|, b = |c - s| - |c - m|, and n the direction of c - m,
 *     r² - ρ² = -2 (δ - a n).σ - 2 a (b + n.σ)
 * in which nothing cancels, however long the tile is along n. */
#ifndef GW_SINGLE_RAYS_H
#define GW_SINGLE_RAYS_H

#include "distance.h"
#include "lanes.h"

typedef struct {
    gw_real terms[4]; /* near: the rests; far: its factors in r² - ρ² */
    gw_real at[3];    /* near: the multiples; far: its position from m */
    gw_real length;   /* far: its part of ρ */
    gw_real delay;    /* k path */
} gw_end;
typedef gw_end gw_source;

/* For GW_NEAR, from a point that was placed so too. */
GW_INLINE void gw_place_end(gw_end *end, int part, const gw_pair_metric *metric,
                            const gw_target *point) {
    const gw_doubles position[3] = {point->x, point->y, point->z};
    double rounder = metric->quantum * GW_ROUNDER, per_unit = metric->wavenumber * (1 / GW_TURN);
    GW_UNROLL
    for (int a = 0; a < 3; a++) {
        gw_doubles turns = position[a] * per_unit, multiple = turns + rounder - rounder;
        gw_narrow(&end->at[a], part, multiple);
        gw_narrow(&end->terms[a], part, turns - multiple);
    }
    gw_narrow(&end->delay, part, point->reach);
}

/* From m to c, in radians. */
typedef struct {
    double vector[3], direction[3], length;
} gw_sight;

/* For GW_FAR, from δ if it is in the tile, and otherwise from σ. Returns a, or b. */
GW_INLINE gw_doubles gw_place_far_end(gw_end *end, int part, const gw_sight *sight,
                                      const gw_doubles *offset, gw_doubles delay, bool in_tile) {
    gw_doubles square = {0}, along = {0};
    GW_UNROLL
    for (int a = 0; a < 3; a++) {
        square += offset[a] * offset[a];
        along += offset[a] * sight->direction[a];
    }
    double to_square = in_tile ? 2 * sight->length : -2 * sight->length;
    gw_doubles excess = gw_root_excess(square + along * to_square, sight->length);
    GW_UNROLL
    for (int a = 0; a < 3; a++) {
        gw_narrow(&end->terms[a], part,
                  in_tile ? 2 * (excess * sight->direction[a] - offset[a]) : offset[a]);
        gw_narrow(&end->at[a], part, in_tile ? offset[a] + sight->vector[a] : offset[a]);
    }
    gw_narrow(&end->terms[3], part, in_tile ? -2 * excess : excess + along);
    gw_narrow(&end->length, part, in_tile ? excess : excess + sight->length);
    gw_narrow(&end->delay, part, delay);
    return excess;
}

/* Finds t - s, and returns the radians in its unit. */
GW_INLINE gw_scalar gw_apart(gw_real *apart, const gw_pair_metric *metric, gw_regime regime,
                             const gw_end *t, const gw_source *s) {
    GW_UNROLL
    for (int a = 0; a < 3; a++) {
        apart[a] = t->at[a] - s->at[a];
        if (regime == GW_NEAR)
            apart[a] += t->terms[a] - s->terms[a];
    }
    return regime == GW_NEAR ? (float)GW_TURN : 1;
}

/* r² - n², given about 2r² as a `base`. The multiples' squares are added to that, so that each
 * step between two sums is exact, and tells what the rounding lost. */
GW_INLINE gw_real gw_square_beyond(gw_real n, gw_real base, const gw_real *apart, const gw_end *t,
                                   const gw_source *s) {
    gw_real sum = base, lost[3];
    GW_UNROLL
    for (int a = 0; a < 3; a++) {
        gw_real multiple = t->at[a] - s->at[a], next = gw_fused(multiple, multiple, sum);
        gw_real of_rests = (t->terms[a] - s->terms[a]) * (multiple + apart[a]);
        lost[a] = gw_fused(multiple, multiple, sum - next) + of_rests;
        sum = next;
    }
    return gw_fused(-n, n, sum - base) + (lost[0] + lost[1] + lost[2]);
}

/* The phase is `above / below`. Where the points coincide, the ray is NaN. */
GW_INLINE gw_ray gw_ray_between(const gw_pair_metric *metric, gw_kernel kernel, gw_regime regime,
                                const gw_end *t, const gw_source *s) {
    gw_real inverse, r, above, below;
    if (regime == GW_NEAR) {
        const float turn = (float)GW_TURN, contact = (float)(metric->contact * metric->wavenumber);
        gw_real apart[3];
        gw_apart(apart, metric, regime, t, s);
        gw_real square = apart[0] * apart[0] + apart[1] * apart[1] + apart[2] * apart[2];
        gw_real base = square + square;
        square = gw_nan_up_to(square * (turn * turn), contact * contact);
        inverse = gw_inverse_root(square);
        r = square * inverse;
        gw_real n = r * (1 / turn) + 0x1p23F - 0x1p23F;
        above = gw_square_beyond(n, base, apart, t, s) * (turn * turn);
        below = r + n * turn;
    } else {
        gw_real rho = t->length + s->length;
        above = t->terms[0] * s->terms[0] + t->terms[1] * s->terms[1] + t->terms[2] * s->terms[2] +
                t->terms[3] * s->terms[3];
        gw_real square = rho * rho + above;
        inverse = gw_inverse_root(square);
        r = square * inverse;
        below = r + rho;
    }
    if (kernel != GW_SPHERICAL && kernel != GW_SPHERICAL_TRANSPOSED) {
        gw_ray ray = {above * gw_inverse(below), inverse};
        return ray;
    }
    /* One division for both, since they are what limits a GPU. */
    gw_real distance = r + (kernel == GW_SPHERICAL ? s->delay : t->delay);
    gw_real of_both = gw_inverse(below * distance);
    gw_ray ray = {above * distance * of_both, below * of_both};
    return ray;
}

#endif
