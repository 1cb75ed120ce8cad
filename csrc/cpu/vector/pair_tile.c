/* The waves on one tile of targets from one split (a range) of the sources. */
#include <string.h>

#include "pair_batch.h"

static void load_ends(gw_end *ends, const gw_pair_metric *metric, const gw_point *points, int count,
                      int together) {
    for (int v = 0; v < double_vectors(count, together); v++) {
        gw_target vector = load_points(points, v, count);
        gw_place_end(&ends[v / GW_PARTS], v % GW_PARTS, metric, &vector);
    }
}

static void load_batch(source_batch *batch, const gw_pair_sum *sum, int64_t first, int64_t end) {
    batch->sources = sum->sources + first;
    batch->count = (int)GW_MIN(BATCH, end - first);
    batch->components = sum->components;
    if (GW_IS_SINGLE)
        load_ends(batch->ends, &sum->metric, batch->sources, batch->count, GW_LANES);
    for (int c = 0; c < sum->components; c++) {
        const gw_value *field = (const gw_value *)sum->field + c * sum->field_stride + first;
        for (int s = 0; s < batch->count; s++)
            set_weight(batch, c, s, gw_weight(field[s], gw_value_of(batch->sources[s].gain)));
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

static void store_totals(const gw_pair_sum *sum, int64_t first, const gw_phasor *totals,
                         int count) {
    for (int i = 0; i < count; i++) {
        gw_value total = lane_of(totals, i);
        if (sum->atomic) {
            gw_complex *cell = (gw_complex *)sum->sums + first + i;
            add_atomically(&cell->re, total.re);
            add_atomically(&cell->im, total.im);
        } else {
            ((gw_value *)sum->sums)[first + i] = total;
        }
    }
}

void GW_NAME_FOR(GW_IN_PRECISION(gw_sum_pair_tile), GW_SET)(const gw_pair_sum *sum,
                                                            int64_t first_target, int64_t split) {
    int count = (int)GW_MIN(GW_CPU_PAIR_TILE, sum->target_count - first_target);
    gw_end targets[VECTORS];
    load_ends(targets, &sum->metric, sum->targets + first_target, count, TARGETS_TOGETHER);
    gw_phasor totals[GW_MAX_COMPONENTS][VECTORS];
    int outputs = GW_OUTPUTS(sum->kernel, sum->components);
    memset(totals, 0, (size_t)outputs * sizeof totals[0]);

    int64_t end = GW_MIN((split + 1) * sum->split_size, sum->source_count);
    for (int64_t first = split * sum->split_size; first < end; first += BATCH) {
        source_batch batch;
        load_batch(&batch, sum, first, end);
        add_batch(totals, &sum->metric, sum->kernel, targets, count, &batch);
    }

    int64_t cell = split * sum->split_stride + first_target;
    for (int c = 0; c < outputs; c++)
        store_totals(sum, cell + c * sum->component_stride, totals[c], count);
}
