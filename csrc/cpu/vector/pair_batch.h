/* The waves from a batch of sources on a tile of targets, which direct sums and the butterfly's
 * leaves are both made of. SIMD lanes hold neighbouring targets. */
#ifndef GW_PAIR_BATCH_H
#define GW_PAIR_BATCH_H

#include "cpu/cpu.h"
#include "cpu/instruction_sets.h"
#include "formula/spherical.h"

enum {
    VECTORS = GW_CPU_PAIR_TILE / GW_LANES,
    GROUP = 4,  /* vectors of targets in flight, to hide the latency of each */
    BATCH = 32, /* sources */
    TARGETS_TOGETHER = GROUP * GW_LANES,
};

/* Double precision reads the sources in place, and single precision their ends. */
typedef struct {
    gw_end ends[BATCH / GW_LANES];
    const gw_point *sources;
    int count, components;
    gw_value weights[GW_MAX_COMPONENTS][BATCH];
    gw_scalar weight_sums[GW_MAX_COMPONENTS][BATCH]; /* re + im */
} source_batch;

GW_INLINE void set_weight(source_batch *batch, int component, int source, gw_value weight) {
    batch->weights[component][source] = weight;
    batch->weight_sums[component][source] = weight.re + weight.im;
}

/* The vectors of doubles that hold so many points, when those are taken `together` at a time. */
GW_INLINE int double_vectors(int count, int together) {
    return GW_CEIL_DIV(count, together) * together / GW_DOUBLE_LANES;
}

/* The v-th vector of them. Lanes past the end repeat the last point, and are never stored. */
GW_INLINE gw_target load_points(const gw_point *points, int v, int count) {
    gw_doubles x = {0}, y = {0}, z = {0}, square = {0}, reach = {0};
    GW_UNROLL
    for (int lane = 0; lane < GW_DOUBLE_LANES; lane++) {
        const gw_point *point = &points[GW_MIN(v * GW_DOUBLE_LANES + lane, count - 1)];
        x[lane] = point->x;
        y[lane] = point->y;
        z[lane] = point->z;
        square[lane] = point->square;
        reach[lane] = point->reach;
    }
    return (gw_target){x, y, z, square, reach};
}

GW_INLINE gw_value lane_of(const gw_phasor *vectors, int i) {
    gw_value value = {vectors[i / GW_LANES].re[i % GW_LANES],
                      vectors[i / GW_LANES].im[i % GW_LANES]};
    return value;
}

/* Single precision has no loop for that regime. */
#define IS_PARAXIAL(metric) (!GW_IS_SINGLE && (metric)->regime == GW_PARAXIAL)

/* A pair is a dependency chain of over a hundred cycles, longer than a core can overlap with the
 * next. So a batch goes through it in stages, each a short loop over buffers in the L1 cache. A
 * dyadic kernel gets spherical waves here, and 1/r with each. */
#ifdef GW_SINGLE

GW_INLINE gw_source source_at(const source_batch *batch, unsigned s) {
    const gw_end *ends = &batch->ends[s / GW_LANES];
    const gw_real ones = (gw_real){0} + 1;
    gw_source source;
    GW_UNROLL
    for (int n = 0; n < 4; n++)
        source.terms[n] = ones * ends->terms[n][s % GW_LANES];
    GW_UNROLL
    for (int a = 0; a < 3; a++)
        source.at[a] = ones * ends->at[a][s % GW_LANES];
    source.length = ones * ends->length[s % GW_LANES];
    source.delay = ones * ends->delay[s % GW_LANES];
    return source;
}

GW_INLINE void make_waves(gw_phasor waves[BATCH][GROUP], gw_real reciprocals[BATCH][GROUP],
                          const gw_pair_metric *shared, gw_kernel kernel, gw_regime regime,
                          const gw_end *targets, const source_batch *batch) {
    const gw_pair_metric metric = *shared; /* stores cannot alias a local */
    gw_ray rays[BATCH][GROUP];
    for (int s = 0; s < batch->count; s++) {
        const gw_source source = source_at(batch, s);
        GW_UNROLL
        for (int g = 0; g < GROUP; g++)
            rays[s][g] = gw_ray_between(&metric, kernel, regime, &targets[g], &source);
    }
    for (int s = 0; s < batch->count; s++) {
        GW_UNROLL
        for (int g = 0; g < GROUP; g++) {
            waves[s][g] = gw_wave(kernel, rays[s][g]);
            if (GW_IS_DYADIC(kernel))
                reciprocals[s][g] = rays[s][g].reciprocal;
        }
    }
}

#else

GW_INLINE gw_source source_at(const source_batch *batch, unsigned s) {
    return batch->sources[s];
}

GW_INLINE void make_waves(gw_phasor waves[BATCH][GROUP], gw_real reciprocals[BATCH][GROUP],
                          const gw_pair_metric *shared, gw_kernel kernel, gw_regime regime,
                          const gw_end *targets, const source_batch *batch) {
    const gw_pair_metric metric = *shared; /* stores cannot alias a local */
    gw_real excess[BATCH][GROUP];
    for (int s = 0; s < batch->count; s++) {
        GW_UNROLL
        for (int g = 0; g < GROUP; g++) {
            gw_real square = gw_square_excess(&metric, regime, &targets[g], &batch->sources[s]);
            excess[s][g] = gw_excess(&metric, regime, square);
        }
    }
    for (int s = 0; s < batch->count; s++) {
        GW_UNROLL
        for (int g = 0; g < GROUP; g += 2) {
            const gw_point *source = &batch->sources[s];
            gw_real first = gw_distance(&metric, kernel, regime, excess[s][g], &targets[g], source);
            gw_real second =
                gw_distance(&metric, kernel, regime, excess[s][g + 1], &targets[g + 1], source);
            gw_reciprocals(&first, &second, regime != GW_NEAR); /* keeps a NaN to its own target */
            waves[s][g] = gw_wave(kernel, (gw_ray){excess[s][g], first});
            waves[s][g + 1] = gw_wave(kernel, (gw_ray){excess[s][g + 1], second});
            if (GW_IS_DYADIC(kernel)) {
                reciprocals[s][g] = first;
                reciprocals[s][g + 1] = second;
            }
        }
    }
}

#endif

typedef void batch_function(gw_phasor totals[][VECTORS], const gw_pair_metric *metric,
                            gw_kernel kernel, const gw_end *targets, int count,
                            const source_batch *batch);
batch_function GW_NAME_FOR(GW_IN_PRECISION(gw_add_scalar_batch), GW_SET);
batch_function GW_NAME_FOR(GW_IN_PRECISION(gw_add_dyadic_batch), GW_SET);

GW_INLINE void add_batch(gw_phasor totals[][VECTORS], const gw_pair_metric *metric,
                         gw_kernel kernel, const gw_end *targets, int count,
                         const source_batch *batch) {
    batch_function *add = GW_IS_DYADIC(kernel)
                              ? GW_NAME_FOR(GW_IN_PRECISION(gw_add_dyadic_batch), GW_SET)
                              : GW_NAME_FOR(GW_IN_PRECISION(gw_add_scalar_batch), GW_SET);
    add(totals, metric, kernel, targets, count, batch);
}

#endif
