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
};

typedef struct {
    const gw_point *sources;
    int count, components;
    gw_complex weights[GW_MAX_COMPONENTS][BATCH];
    double weight_sums[GW_MAX_COMPONENTS][BATCH]; /* re + im */
} source_batch;

GW_INLINE void set_weight(source_batch *batch, int component, int source, gw_complex weight) {
    batch->weights[component][source] = weight;
    batch->weight_sums[component][source] = weight.re + weight.im;
}

GW_INLINE void set_target(gw_target *targets, int i, const gw_point *point) {
    gw_target *vector = &targets[i / GW_LANES];
    vector->x[i % GW_LANES] = point->x;
    vector->y[i % GW_LANES] = point->y;
    vector->z[i % GW_LANES] = point->z;
    vector->square[i % GW_LANES] = point->square;
    vector->reach[i % GW_LANES] = point->reach;
}

/* Targets are taken a whole group at a time. */
GW_INLINE int padded_count(int count) {
    return GW_CEIL_DIV(count, GROUP * GW_LANES) * GROUP * GW_LANES;
}

/* Lanes past the end repeat the last target, and are never stored. */
static inline void load_targets(gw_target *targets, const gw_point *points, int count) {
    for (int i = 0; i < padded_count(count); i++)
        set_target(targets, i, &points[GW_MIN(i, count - 1)]);
}

GW_INLINE gw_complex lane_of(const gw_phasor *vectors, int i) {
    gw_complex value = {vectors[i / GW_LANES].re[i % GW_LANES],
                        vectors[i / GW_LANES].im[i % GW_LANES]};
    return value;
}

#define add_batch GW_NAME_FOR(gw_add_pair_batch, GW_SET)
void add_batch(gw_phasor totals[][VECTORS], const gw_pair_metric *metric, gw_kernel kernel,
               const gw_target *targets, int count, const source_batch *batch);

#endif
