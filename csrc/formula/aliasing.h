/* The aliasing check: the phase step of a diffraction integrand from one source sample to the next,
 * as seen from one point. It is summed over a few probe samples in each block of the source.
 * _screens/aliasing.py draws the conclusions. */
#ifndef GW_ALIASING_H
#define GW_ALIASING_H

#include "path.h"
#include "values.h"

GW_HOST_DEVICE int64_t gw_checked_blocks(const gw_aliasing_check *check) {
    return check->frames * check->axis[0].blocks * check->axis[1].blocks;
}

/* The first sample of a block. */
GW_INLINE int64_t gw_block_start(const gw_checked_axis *axis, int64_t block) {
    return block * (axis->count - 1) / axis->blocks;
}

/* Callers step by irrational numbers (the R2 low-discrepancy sequence), which spreads the probes
 * evenly and cannot keep in step with a grating. */
GW_INLINE int64_t gw_probe_place(const gw_checked_axis *axis, int64_t block, double steps) {
    int64_t start = gw_block_start(axis, block), length = gw_block_start(axis, block + 1) - start;
    return start + (int64_t)((steps - floor(steps)) * (double)length);
}

GW_INLINE void gw_add_pair(gw_phase_steps *sum, gw_complex here, gw_complex next, double turns) {
    double power =
        (here.re * here.re + here.im * here.im + next.re * next.re + next.im * next.im) / 2;
    double re = next.re * here.re + next.im * here.im, im = next.im * here.re - next.re * here.im;
    double angle = GW_TURN * (turns - rint(turns)), cosine = cos(angle), sine = sin(angle);
    sum->correlation.re += re * cosine - im * sine;
    sum->correlation.im += re * sine + im * cosine;
    sum->power += power;
    sum->turns += power * turns;
}

GW_INLINE int64_t gw_sample_at(const gw_aliasing_check *check, int64_t row, int64_t column) {
    const gw_checked_axis *y = &check->axis[0], *x = &check->axis[1];
    return (y->order ? y->order[row] : row) * x->count + (x->order ? x->order[column] : column);
}

/* From the point that the source is seen from, to a sample. */
GW_INLINE void gw_sightline(double *line, const gw_aliasing_check *check, int64_t row,
                            int64_t column) {
    const gw_checked_axis *y = &check->axis[0], *x = &check->axis[1];
    const double *point = check->points ? check->points + 3 * (row * x->count + column) : NULL;
    line[0] = (point ? point[0] : x->nodes[column]) - x->foot;
    line[1] = (point ? point[1] : y->nodes[row]) - y->foot;
    line[2] = (point ? point[2] : 0) - check->height;
}

/* By how much the sightline grows, without the cancellation of two long lengths. */
GW_INLINE double gw_lengthening(const gw_aliasing_check *check, const int64_t place[2], int axis) {
    const gw_checked_axis *along = &check->axis[axis];
    double line[3], step[3] = {0, 0, 0}, square = 0, growth = 0;
    gw_sightline(line, check, place[0], place[1]);
    if (check->points) {
        const double *here = check->points + 3 * gw_sample_at(check, place[0], place[1]);
        const double *next = here + 3 * (axis ? 1 : check->axis[1].count);
        GW_UNROLL
        for (int n = 0; n < 3; n++)
            step[n] = next[n] - here[n];
    } else {
        step[1 - axis] = along->nodes[place[axis] + 1] - along->nodes[place[axis]];
    }
    GW_UNROLL
    for (int n = 0; n < 3; n++) {
        square += line[n] * line[n];
        growth += step[n] * (2 * line[n] + step[n]);
    }
    return growth / (sqrt(square) + sqrt(square + growth));
}

/* Adds the steps from one sample to its neighbours along y and along x. */
GW_INLINE void gw_probe(gw_phase_steps sums[2], const gw_aliasing_check *check, gw_values field,
                        const int64_t place[2]) {
    int64_t at = gw_sample_at(check, place[0], place[1]);
    GW_UNROLL
    for (int a = 0; a < 2; a++) {
        double longer = gw_lengthening(check, place, a);
        int64_t next = gw_sample_at(check, place[0] + (a == 0), place[1] + (a == 1));
        if (check->path)
            longer += check->path[next] - check->path[at];
        gw_add_pair(&sums[a], gw_get(field, at), gw_get(field, next), longer / check->wavelength);
    }
}

GW_INLINE void gw_check_block(const gw_aliasing_check *check, int64_t index) {
    const gw_checked_axis *y = &check->axis[0], *x = &check->axis[1];
    int64_t row = index / x->blocks;
    gw_values field = gw_values_from(check->field, row / y->blocks * y->count * x->count);
    gw_phase_steps sums[2] = {{{0, 0}, 0, 0}, {{0, 0}, 0, 0}};
    for (int probe = 0; probe < check->probes; probe++) {
        double steps = probe + 0.5;
        int64_t place[2] = {gw_probe_place(y, row % y->blocks, steps * 0.5698402909980532),
                            gw_probe_place(x, index % x->blocks, steps * 0.7548776662466927)};
        gw_probe(sums, check, field, place);
    }
    check->out[2 * index] = sums[0];
    check->out[2 * index + 1] = sums[1];
}

#endif
