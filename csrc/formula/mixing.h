/* Mixes a field's components by a real matrix that is affine in a vector v, which varies from point
 * to point. Cross products with a normal, moments about a centre, and changes between Cartesian and
 * cylindrical components are all of that form. */
#ifndef GW_MIXING_H
#define GW_MIXING_H

#include "complex_numbers.h"
#include "distance.h"
#include "values.h"

/* (cos φ, sin φ, 0), where φ is 0 on the axis. */
GW_INLINE void gw_keep_azimuth(double *v) {
    double radius = sqrt(v[0] * v[0] + v[1] * v[1]);
    v[0] = radius > 0 ? v[0] / radius : 1;
    v[1] = radius > 0 ? v[1] / radius : 0;
    v[2] = 0;
}

GW_INLINE void gw_mix_components(const gw_loop *loop, gw_element element, const gw_mixing *job) {
    double v[3];
    gw_position(v, loop, element, 1, &job->placement);
    if (job->azimuthal)
        gw_keep_azimuth(v);

    int64_t index = (element.at[0] - (char *)job->out.data) >> (job->out.is_single ? 3 : 4);
    gw_complex gain = {1, 0};
    if (job->gains.data)
        gain = gw_get(job->gains, index % job->gain_count);
    for (int i = 0; i < job->outputs; i++) {
        gw_complex sum = {0, 0};
        for (int j = 0; j < job->inputs; j++) {
            const double *terms = job->terms[i * job->inputs + j];
            double entry = terms[0] + terms[1] * v[0] + terms[2] * v[1] + terms[3] * v[2];
            gw_complex value = gw_get(job->in, j * job->component_stride + index);
            sum = gw_plus(sum, gw_scaled(value, entry));
        }
        gw_put(job->out, i * job->component_stride + index,
               job->gains.data ? gw_complex_product(sum, gain) : sum);
    }
}

#endif
