/* The waves on one tile of targets from one split (a range) of the sources. SIMD lanes hold
 * neighbouring targets.
 *
 * A pair is a dependency chain of over a hundred cycles, longer than a core can overlap with the
 * next. So a batch of sources goes through it in stages, each a short loop over buffers in the L1
 * cache. */
#include <string.h>

#include "cpu/cpu.h"
#include "cpu/instruction_sets.h"
#include "formula/spherical.h"

enum {
    VECTORS = GW_CPU_PAIR_TILE / GW_LANES,
    GROUP = 4,  /* vectors of targets in flight, to hide the latency of each */
    BATCH = 32, /* sources */
    TRIO_VECTORS = GW_LANES == 8 ? 2 : 1, /* as many as leave nine sums each in registers */
};

typedef struct {
    const gw_point *sources;
    int count;
    gw_complex weights[GW_MAX_COMPONENTS][BATCH];
    double weight_sums[GW_MAX_COMPONENTS][BATCH]; /* re + im */
} source_batch;

/* Lanes past the end repeat the last target, and are never stored. */
static void load_targets(gw_target *targets, const gw_point *points, int count) {
    for (int i = 0; i < GW_CPU_PAIR_TILE; i++) {
        const gw_point *point = &points[GW_MIN(i, count - 1)];
        gw_target *vector = &targets[i / GW_LANES];
        vector->x[i % GW_LANES] = point->x;
        vector->y[i % GW_LANES] = point->y;
        vector->z[i % GW_LANES] = point->z;
        vector->square[i % GW_LANES] = point->square;
        vector->reach[i % GW_LANES] = point->reach;
    }
}

static void load_batch(source_batch *batch, const gw_pair_sum *sum, int64_t first, int64_t end) {
    batch->sources = sum->sources + first;
    batch->count = (int)GW_MIN(BATCH, end - first);
    for (int c = 0; c < sum->components; c++)
        for (int s = 0; s < batch->count; s++) {
            gw_complex weight =
                gw_weight(sum->field[c * sum->field_stride + first + s], batch->sources[s].gain);
            batch->weights[c][s] = weight;
            batch->weight_sums[c][s] = weight.re + weight.im;
        }
}

GW_INLINE void make_waves(gw_phasor waves[BATCH][GROUP], const gw_pair_metric *shared,
                          gw_kernel kernel, gw_regime regime, const gw_target *targets,
                          const source_batch *batch) {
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
            waves[s][g] = gw_wave(kernel, first, excess[s][g]);
            waves[s][g + 1] = gw_wave(kernel, second, excess[s][g + 1]);
        }
    }
}

GW_INLINE void make_waves_of(gw_phasor waves[BATCH][GROUP], const gw_pair_metric *metric,
                             gw_kernel kernel, const gw_target *targets,
                             const source_batch *batch) {
    if (metric->regime == GW_PARAXIAL)
        make_waves(waves, metric, kernel, GW_PARAXIAL, targets, batch);
    else if (metric->regime == GW_FAR)
        make_waves(waves, metric, kernel, GW_FAR, targets, batch);
    else
        make_waves(waves, metric, kernel, GW_NEAR, targets, batch);
}

static void add_waves(gw_phasor *totals, gw_phasor waves[BATCH][GROUP], const gw_complex *weights,
                      int count) {
    gw_phasor sums[GROUP] = {0};
    for (int s = 0; s < count; s++) {
        GW_UNROLL
        for (int g = 0; g < GROUP; g++)
            gw_accumulate(&sums[g], waves[s][g], weights[s]);
    }
    for (int g = 0; g < GROUP; g++) {
        totals[g].re += sums[g].re;
        totals[g].im += sums[g].im;
    }
}

/* add_waves for components c to c + 2, by Gauss's three products in place of four. */
static void add_waves_to_trio(gw_phasor totals[][VECTORS], int v, gw_phasor waves[BATCH][GROUP],
                              const source_batch *batch, int c) {
    for (int first = 0; first < GROUP; first += TRIO_VECTORS) {
        struct {
            gw_real reals, imaginaries, sums;
        } products[3 * TRIO_VECTORS] = {0};
        for (int s = 0; s < batch->count; s++) {
            GW_UNROLL
            for (int i = 0; i < 3 * TRIO_VECTORS; i++) {
                gw_phasor wave = waves[s][first + i / 3];
                products[i].reals += wave.re * batch->weights[c + i % 3][s].re;
                products[i].imaginaries += wave.im * batch->weights[c + i % 3][s].im;
                products[i].sums += (wave.re + wave.im) * batch->weight_sums[c + i % 3][s];
            }
        }
        GW_UNROLL
        for (int i = 0; i < 3 * TRIO_VECTORS; i++) {
            gw_phasor *total = &totals[c + i % 3][v + first + i / 3];
            total->re += products[i].reals - products[i].imaginaries;
            total->im += products[i].sums - products[i].reals - products[i].imaginaries;
        }
    }
}

static void add_atomically(double *cell, double value) {
    double seen, wanted;
    __atomic_load(cell, &seen, __ATOMIC_RELAXED);
    do
        wanted = seen + value;
    while (
        !__atomic_compare_exchange(cell, &seen, &wanted, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED));
}

static void store_totals(gw_complex *cells, const gw_phasor *totals, int count, bool atomic) {
    for (int i = 0; i < count; i++) {
        gw_complex total = {totals[i / GW_LANES].re[i % GW_LANES],
                            totals[i / GW_LANES].im[i % GW_LANES]};
        if (atomic) {
            add_atomically(&cells[i].re, total.re);
            add_atomically(&cells[i].im, total.im);
        } else {
            cells[i] = total;
        }
    }
}

void GW_NAME_FOR(gw_sum_pair_tile, GW_SET)(const gw_pair_sum *sum, int64_t first_target,
                                           int64_t split) {
    int count = (int)GW_MIN(GW_CPU_PAIR_TILE, sum->target_count - first_target);
    gw_target targets[VECTORS];
    load_targets(targets, sum->targets + first_target, count);
    gw_phasor totals[GW_MAX_COMPONENTS][VECTORS];
    memset(totals, 0, (size_t)sum->components * sizeof totals[0]);

    int64_t end = GW_MIN((split + 1) * sum->split_size, sum->source_count);
    for (int64_t first = split * sum->split_size; first < end; first += BATCH) {
        source_batch batch;
        load_batch(&batch, sum, first, end);
        for (int v = 0; v * GW_LANES < count; v += GROUP) {
            gw_phasor waves[BATCH][GROUP];
            if (sum->kernel == GW_SPHERICAL)
                make_waves_of(waves, &sum->metric, GW_SPHERICAL, &targets[v], &batch);
            else if (sum->kernel == GW_RAYLEIGH)
                make_waves_of(waves, &sum->metric, GW_RAYLEIGH, &targets[v], &batch);
            else
                make_waves_of(waves, &sum->metric, GW_SPHERICAL_TRANSPOSED, &targets[v], &batch);
            int c = 0;
            for (; c + 3 <= sum->components; c += 3)
                add_waves_to_trio(totals, v, waves, &batch, c);
            for (; c < sum->components; c++)
                add_waves(&totals[c][v], waves, batch.weights[c], batch.count);
        }
    }

    gw_complex *cells = sum->sums + split * sum->split_stride + first_target;
    for (int c = 0; c < sum->components; c++)
        store_totals(cells + c * sum->component_stride, totals[c], count, sum->atomic);
}
