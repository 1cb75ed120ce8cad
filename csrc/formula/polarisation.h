/* What a plane wave's direction s = (u, v, w) does to its amplitude. The wave is given by a field's
 * two components along a plane: E follows from s.E = 0, and H is s × E.
 *
 * GW_IN_SPECTRUM: those two components stay as they are.
 * GW_AT_INFINITY: the same times the obliquity factor w, or dark where that is not real.
 * GW_BEHIND_LENS: an aplanatic lens turns the field with its ray, from along z to along s. It keeps
 * the ray's power, which divides the field by √w. */
#ifndef GW_POLARISATION_H
#define GW_POLARISATION_H

#include "complex_numbers.h"
#include "plane_waves.h"

/* Of w². A sample on a pupil's very rim would get any weight that rounding gave it. */
#define GW_RIM 2e-15

GW_INLINE bool gw_is_dark(gw_wave_kind kind, double w_squared) {
    return kind == GW_BEHIND_LENS ? w_squared <= GW_RIM : kind == GW_AT_INFINITY && w_squared < 0;
}

GW_INLINE gw_values gw_operand(const gw_loop *loop, gw_element element, int number) {
    gw_values values = {element.at[number], loop->operand[number].dtype.size == 8};
    return values;
}

/* For a scalar field, at infinity or behind a lens. */
GW_INLINE void gw_apply_obliquity(const gw_loop *loop, gw_element element, gw_wave_kind kind) {
    double u = *(const double *)element.at[2], v = *(const double *)element.at[3];
    double square = 1 - u * u - v * v;
    gw_complex weighted = {0, 0};
    if (!gw_is_dark(kind, square)) {
        double weight = kind == GW_BEHIND_LENS ? 1 / sqrt(sqrt(square)) : sqrt(square);
        weighted = gw_scaled(gw_get(gw_operand(loop, element, 1), 0), weight);
    }
    gw_put(gw_operand(loop, element, 0), 0, weighted);
}

/* E, for a unit field along the plane's x or y, whichever `axis` is. */
GW_INLINE void gw_unit_wave(gw_complex *e, gw_wave_kind kind, const gw_complex *s, int axis) {
    const gw_complex zero = {0, 0}, one = {1, 0}, w = s[2];
    e[axis] = kind == GW_AT_INFINITY ? w : one;
    e[1 - axis] = zero;
    e[2] = gw_scaled(s[axis], -1);
    if (kind == GW_IN_SPECTRUM) {
        gw_complex conjugate = {w.re, -w.im};
        e[2] = gw_scaled(gw_complex_product(e[2], conjugate), 1 / (w.re * w.re + w.im * w.im));
    } else if (kind == GW_BEHIND_LENS) {
        double gain = 1 / sqrt(w.re), turned = s[axis].re / (1 + w.re);
        e[0].re = gain * (e[0].re - turned * s[0].re);
        e[1].re = gain * (e[1].re - turned * s[1].re);
        e[2].re *= gain;
    }
}

/* E, and then H. */
GW_INLINE void gw_unit_fields(gw_complex *fields, gw_wave_kind kind, const gw_complex *s,
                              int axis) {
    gw_unit_wave(fields, kind, s, axis);
    GW_UNROLL
    for (int a = 0; a < 3; a++) {
        int b = (a + 1) % 3, c = (a + 2) % 3;
        fields[3 + a] = gw_plus(gw_complex_product(s[b], fields[c]),
                                gw_scaled(gw_complex_product(s[c], fields[b]), -1));
    }
}

GW_INLINE void gw_polarise(const gw_loop *loop, gw_element element, const gw_polarising *job) {
    const gw_complex zero = {0, 0}, one = {1, 0};
    gw_values result = gw_operand(loop, element, 0), given = gw_operand(loop, element, 1);
    gw_complex s[3] = {gw_load(element.at[2], loop->operand[2].dtype),
                       gw_load(element.at[3], loop->operand[3].dtype), zero};
    double square = 1 - s[0].re * s[0].re - s[1].re * s[1].re;
    if (gw_is_dark(job->kind, square)) {
        for (int i = 0; i < (job->transposed ? 2 : job->components); i++)
            gw_put(result, i * job->result_stride, zero);
        return;
    }
    if (job->damped)
        s[2] = gw_plus(one, gw_axial_excess(s[0], s[1], true));
    else
        s[2].re = sqrt(square);

    gw_complex fields[2][GW_VECTOR_COMPONENTS], back[2] = {zero, zero};
    gw_unit_fields(fields[0], job->kind, s, 0);
    gw_unit_fields(fields[1], job->kind, s, 1);
    for (int i = 0; i < job->components; i++) {
        gw_complex sum = zero;
        GW_UNROLL
        for (int axis = 0; axis < 2; axis++) {
            gw_complex entry = zero;
            GW_UNROLL
            for (int c = 0; c < GW_VECTOR_COMPONENTS; c++)
                entry = gw_plus(entry, gw_scaled(fields[axis][c], job->projections[i][c]));
            gw_complex term = gw_complex_product(
                entry, gw_get(given, (job->transposed ? i : axis) * job->given_stride));
            sum = gw_plus(sum, term);
            back[axis] = gw_plus(back[axis], term);
        }
        if (!job->transposed)
            gw_put(result, i * job->result_stride, sum);
    }
    if (job->transposed) {
        gw_put(result, 0, back[0]);
        gw_put(result, job->result_stride, back[1]);
    }
}

#endif
