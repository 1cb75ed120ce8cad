/* Common to the two ways of summing a tile of pairs: in each thread, and on the tensor cores. */
#ifndef GW_PAIRS_CUH
#define GW_PAIRS_CUH

#include "backend.cuh"
#include "formula/spherical.h"

enum { THREADS = GW_PAIR_THREADS, TILE = THREADS * GW_PAIR_TARGETS_PER_THREAD };

/* One block's work. */
typedef struct {
    int64_t first_target, first_source, end_source;
    gw_complex *sums; /* of its split */
} pair_task;

/* Threads past the end repeat the last target, and store nothing. */
GW_INLINE gw_target load_target(const gw_pair_sum *sum, int64_t target) {
    const gw_point *point = &sum->targets[GW_MIN(target, sum->target_count - 1)];
    return gw_target{point->x, point->y, point->z, point->square, point->reach};
}

GW_INLINE gw_complex load_weight(const gw_pair_sum *sum, int component, int64_t source) {
    return gw_weight(sum->field[component * sum->field_stride + source], sum->sources[source].gain);
}

GW_INLINE gw_phasor wave_at(const gw_pair_metric *metric, gw_kernel kernel, gw_regime regime,
                            double square_excess, const gw_target *target, const gw_point *source) {
    gw_real excess = gw_excess(metric, regime, square_excess);
    gw_real distance = gw_distance(metric, kernel, regime, excess, target, source);
    return gw_wave(kernel, gw_reciprocal(distance), excess);
}

GW_INLINE void store_total(const gw_pair_sum *sum, const pair_task *task, int component,
                           int64_t target, gw_phasor total) {
    if (target >= sum->target_count)
        return;
    gw_complex *cell = &task->sums[component * sum->component_stride + target];
    if (sum->atomic) {
        atomicAdd(&cell->re, total.re);
        atomicAdd(&cell->im, total.im);
    } else {
        *(double2 *)cell = make_double2(total.re, total.im);
    }
}

#endif
