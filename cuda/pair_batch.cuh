/* The waves from a batch of sources in shared memory, on targets in registers. Direct sums and the
 * butterfly's leaves are both made of these.
 *
 * The float64 unit is the limit. A paraxial pair takes 28 of its instructions, and 4 more for each
 * component: geometry 4, excess 6 (9 when far), amplitude 4, phase reduction 3, polynomials 7,
 * table step 4. The Rayleigh-Sommerfeld kernel takes 3 more. A dyadic one takes 17 more in all,
 * and then 28 for each product with D and 24 for each with C.
 *
 * In single precision a leaf's pair takes 22 instructions and a direct sum's 50, with the same 4
 * for each component. Four of them go to the special function unit, at an eighth of the rate. */
#ifndef GW_PAIR_BATCH_CUH
#define GW_PAIR_BATCH_CUH

#include "backend.cuh"
#include "formula/dyadic.h"

#ifdef GW_SINGLE

template <int COMPONENTS> struct __align__(16) staged_source {
    gw_end end;
    gw_packed weights[COMPONENTS];
};

template <int COMPONENTS> GW_INLINE void stage_end(staged_source<COMPONENTS> *staged, gw_end end) {
    staged->end = end;
}

template <int COMPONENTS> GW_INLINE gw_source source_of(const staged_source<COMPONENTS> *staged) {
    return staged->end;
}

#else

template <int COMPONENTS> struct __align__(16) staged_source {
    double terms[4]; /* x, y, z and square */
    double reach;
    /* Never 128 bytes long, so that neighbours lie in different banks. */
    double2 weights[COMPONENTS == 5 ? 6 : COMPONENTS];
};

template <int COMPONENTS> GW_INLINE void stage_end(staged_source<COMPONENTS> *staged, gw_end at) {
    *(double2 *)&staged->terms[0] = make_double2(at.x, at.y);
    *(double2 *)&staged->terms[2] = make_double2(at.z, at.square);
    staged->reach = at.reach;
}

template <int COMPONENTS> GW_INLINE gw_source source_of(const staged_source<COMPONENTS> *staged) {
    const double *terms = staged->terms;
    return gw_point{terms[0], terms[1], terms[2], terms[3], staged->reach, 0, {}};
}

#endif

/* Each thread sums every component, for targets of its own. A dyadic kernel's components are the
 * currents'. */
template <int COMPONENTS, gw_kernel KERNEL, gw_regime REGIME, int TARGETS>
GW_INLINE void add_by_threads(gw_phasor totals[][TARGETS], const gw_pair_metric *metric,
                              const gw_end *targets, const staged_source<COMPONENTS> *batch,
                              int count) {
    /* Floats are so quick that the loop's own instructions count. */
    constexpr int together = GW_IS_SINGLE && REGIME == GW_FAR && !GW_IS_DYADIC(KERNEL) ? 4 : 1;
#pragma unroll together
    for (int s = 0; s < count; s++) {
        const gw_source source = source_of(&batch[s]);
        gw_value weights[GW_MAX_COMPONENTS] = {};
        GW_UNROLL
        for (int c = 0; c < COMPONENTS; c++)
            weights[c] = gw_value{batch[s].weights[c].x, batch[s].weights[c].y};
        GW_UNROLL
        for (int t = 0; t < TARGETS; t++) {
            gw_ray ray = gw_ray_between(metric, KERNEL, REGIME, &targets[t], &source);
            gw_phasor wave = gw_wave(KERNEL, ray);
            if constexpr (GW_IS_DYADIC(KERNEL)) {
                gw_dyad dyad =
                    gw_dyad_of(metric, REGIME, wave, ray.reciprocal, &targets[t], &source);
                gw_phasor sums[GW_VECTOR_COMPONENTS] = {}; /* only other names for the registers */
                GW_UNROLL
                for (int c = 0; c < GW_OUTPUTS(KERNEL, 0); c++)
                    sums[c] = totals[c][t];
                gw_radiate(sums, KERNEL, &dyad, weights);
                GW_UNROLL
                for (int c = 0; c < GW_OUTPUTS(KERNEL, 0); c++)
                    totals[c][t] = sums[c];
            } else {
                GW_UNROLL
                for (int c = 0; c < COMPONENTS; c++)
                    gw_accumulate(&totals[c][t], wave, weights[c]);
            }
        }
    }
}

#endif
