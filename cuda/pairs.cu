/* A block sums one split of the sources onto one tile of targets. Each thread keeps its targets in
 * registers while the sources pass through shared memory. */
#include "pair_strip.cuh"

enum {
    THREADS = GW_PAIR_THREADS,
    TILE = THREADS * GW_PAIR_TARGETS_PER_THREAD,
    BATCH = 64,        /* sources in shared memory */
    BLOCKS_PER_SM = 3, /* that the compiler leaves registers for */
};

GW_INLINE gw_end end_of(const gw_pair_sum *sum, const gw_point *point) {
    gw_target at = gw_target_at(point);
    gw_end end = {};
    gw_place_end(&end, 0, &sum->metric, &at);
    return end;
}

/* Places past the last source repeat it, with no weight. */
template <int COMPONENTS>
GW_INLINE void stage_source(staged_source<COMPONENTS> *staged, const gw_pair_sum *sum,
                            int64_t place, int64_t end) {
    int64_t source = GW_MIN(place, end - 1);
    stage_end(staged, end_of(sum, &sum->sources[source]));
    GW_UNROLL
    for (int c = 0; c < COMPONENTS; c++) {
        gw_value weight = gw_weight(((const gw_value *)sum->field)[c * sum->field_stride + source],
                                    gw_value_of(sum->sources[source].gain));
        staged->weights[c] = place < end ? gw_packed{weight.re, weight.im} : gw_packed{};
    }
}

GW_INLINE void store_total(const gw_pair_sum *sum, int64_t cell, gw_phasor total) {
    if (sum->atomic) {
        atomicAdd(&((gw_complex *)sum->sums)[cell].re, (double)total.re);
        atomicAdd(&((gw_complex *)sum->sums)[cell].im, (double)total.im);
    } else {
        ((gw_packed *)sum->sums)[cell] = gw_packed{total.re, total.im};
    }
}

/* Threads past the end repeat the last target, and store nothing. */
template <int COMPONENTS, gw_kernel KERNEL, gw_regime REGIME, int WIDTH>
GW_INLINE void sum_strip(const gw_pair_sum *sum, int64_t split, int64_t first_target) {
    __shared__ staged_source<COMPONENTS> batch[BATCH];
    pair_strip<COMPONENTS, KERNEL, REGIME, WIDTH> strip;
    GW_UNROLL
    for (int t = 0; t < strip.TARGETS; t++)
        strip.set_target(
            t,
            end_of(sum,
                   &sum->targets[GW_MIN(first_target + strip.target(t), sum->target_count - 1)]));

    int64_t end = GW_MIN((split + 1) * sum->split_size, sum->source_count);
    for (int64_t first = split * sum->split_size; first < end; first += BATCH) {
        __syncthreads();
        if (threadIdx.x < BATCH)
            stage_source(&batch[threadIdx.x], sum, first + threadIdx.x, end);
        __syncthreads();
        strip.add(&sum->metric, batch, (int)GW_MIN((int64_t)BATCH, end - first));
    }

    GW_UNROLL
    for (int i = 0; i < strip.SUMS * strip.TARGETS; i++) {
        int c = strip.component(i / strip.TARGETS);
        int64_t target = first_target + strip.target(i % strip.TARGETS);
        if (c < strip.OUTPUTS && target < sum->target_count)
            store_total(sum, split * sum->split_stride + c * sum->component_stride + target,
                        strip.totals[i / strip.TARGETS][i % strip.TARGETS]);
    }
}

/* Sums of more than four components in each thread need so many registers that fewer blocks fit. */
template <int COMPONENTS, gw_kernel KERNEL, gw_regime REGIME>
static __global__ void
__launch_bounds__(THREADS,
                  COMPONENTS <= 4 || BY_MATRICES || GW_IS_DYADIC(KERNEL) ? BLOCKS_PER_SM : 1)
    pairs_kernel(GW_PARAMETER gw_pair_sum sum, unsigned tiles) {
    const int warps = THREADS / WARP;
    /* A warp takes as many targets at once as its registers hold. */
    const int width = BY_MATRICES            ? 64 / GW_CEIL_DIV(COMPONENTS, COLUMNS)
                      : GW_IS_DYADIC(KERNEL) ? 64
                                             : TILE / warps;
    gw_fill_step_table();
    int64_t start = (int64_t)(blockIdx.x % tiles) * TILE;
    int64_t end = GW_MIN(start + TILE, sum.target_count);
#pragma unroll 1
    for (int64_t first = start; first < end; first += warps * width)
        sum_strip<COMPONENTS, KERNEL, REGIME, width>(&sum, blockIdx.x / tiles,
                                                     first + threadIdx.x / WARP * width);
}

/* By a kernel that takes all the registers that it is left. Lighter ones then fit as well. */
gw_status GW_IN_PRECISION(gw_cuda_count_pair_tasks)(int device, int64_t *tasks) {
    return gw_resident_blocks(device, pairs_kernel<4, GW_SPHERICAL, GW_NEAR>, THREADS, tasks);
}

#define REGIME_IN_SINGLE GW_NEAR

gw_status GW_IN_PRECISION(gw_cuda_sum_pairs)(int device, const gw_pair_sum *sum) {
    typedef void (*const by_regime[GW_REGIMES])(gw_pair_sum, unsigned);
    static by_regime dyadic[GW_DYADIC_KERNELS] = DYADIC_KERNELS(pairs_kernel);
    static by_regime scalar[GW_MAX_COMPONENTS][GW_SCALAR_KERNELS] = {
        KERNELS(pairs_kernel, 1), KERNELS(pairs_kernel, 2), KERNELS(pairs_kernel, 3),
        KERNELS(pairs_kernel, 4), KERNELS(pairs_kernel, 5), KERNELS(pairs_kernel, 6),
        KERNELS(pairs_kernel, 7), KERNELS(pairs_kernel, 8)};
    int64_t tiles = GW_CEIL_DIV(sum->target_count, TILE);
    int64_t splits = GW_CEIL_DIV(sum->source_count, sum->split_size);
    return gw_launch(device, KERNEL_FOR(sum, scalar, dyadic), tiles * splits, THREADS, *sum,
                     (unsigned)tiles);
}
