/* A block sums one split of the sources onto one tile of targets. Each thread keeps its targets in
 * registers while the sources pass through shared memory.
 *
 * The float64 unit is the limit. A paraxial pair takes 28 of its instructions, and 4 more for each
 * component: geometry 4, excess 6 (9 when far), amplitude 4, phase reduction 3, polynomials 7,
 * table step 4. The Rayleigh-Sommerfeld kernel takes 3 more. */
#include "pairs.cuh"
#include "pairs_by_matrices.cuh"

enum {
    TARGETS_PER_THREAD = GW_PAIR_TARGETS_PER_THREAD,
    BATCH = 64, /* sources in shared memory */
    BLOCKS_PER_SM = 3,
    MATRIX_COMPONENTS = 3, /* the fewest for which the tensor cores are quicker */
};

void gw_cuda_describe_pairs(const cudaDeviceProp *properties, gw_description *description) {
    description->pair_tile = TILE;
    description->pair_wave = properties->multiProcessorCount * BLOCKS_PER_SM;
    description->matrix_components = properties->major == 9 ? MATRIX_COMPONENTS : 0;
}

__global__ void place_kernel(GW_PARAMETER gw_loop loop, GW_PARAMETER gw_placement placement,
                             gw_point *points) {
    FOR_EACH_INDEX (index, loop.size)
        points[index] = gw_place_point(&loop, gw_element_at(&loop, index), &placement);
}

gw_status gw_cuda_place_points(int device, const gw_loop *loop, const gw_placement *placement,
                               gw_point *points) {
    return gw_launch_loop(device, place_kernel, loop, *placement, points);
}

template <int COMPONENTS> struct __align__(16) staged_source {
    gw_point point;
    gw_complex weights[COMPONENTS];
};

template <int COMPONENTS>
GW_INLINE void stage_source(staged_source<COMPONENTS> *staged, const gw_pair_sum *sum,
                            int64_t source) {
    staged->point = sum->sources[source];
    GW_UNROLL
    for (int c = 0; c < COMPONENTS; c++)
        staged->weights[c] = load_weight(sum, c, source);
}

template <int COMPONENTS, gw_kernel KERNEL, gw_regime REGIME>
GW_INLINE void sum_by_threads(const gw_pair_sum *sum, const pair_task *task) {
    __shared__ staged_source<COMPONENTS> batch[BATCH];
    int64_t first_target = task->first_target + threadIdx.x;
    gw_target targets[TARGETS_PER_THREAD];
    gw_phasor totals[TARGETS_PER_THREAD][COMPONENTS] = {};
    GW_UNROLL
    for (int t = 0; t < TARGETS_PER_THREAD; t++)
        targets[t] = load_target(sum, first_target + t * THREADS);

    for (int64_t first = task->first_source; first < task->end_source; first += BATCH) {
        int count = (int)GW_MIN((int64_t)BATCH, task->end_source - first);
        __syncthreads();
        if (threadIdx.x < count)
            stage_source(&batch[threadIdx.x], sum, first + threadIdx.x);
        __syncthreads();

#pragma unroll 1
        for (int s = 0; s < count; s++) {
            const gw_point *source = &batch[s].point;
            GW_UNROLL
            for (int t = 0; t < TARGETS_PER_THREAD; t++) {
                gw_real square = gw_square_excess(&sum->metric, REGIME, &targets[t], source);
                gw_phasor wave = wave_at(&sum->metric, KERNEL, REGIME, square, &targets[t], source);
                GW_UNROLL
                for (int c = 0; c < COMPONENTS; c++)
                    gw_accumulate(&totals[t][c], wave, batch[s].weights[c]);
            }
        }
    }

    GW_UNROLL
    for (int t = 0; t < TARGETS_PER_THREAD; t++) {
        GW_UNROLL
        for (int c = 0; c < COMPONENTS; c++)
            store_total(sum, task, c, first_target + t * THREADS, totals[t][c]);
    }
}

/* Other chips' tensor cores have no float64, are no quicker at it, or take other shapes. */
#if __CUDA_ARCH__ == 900
#define BY_MATRICES (COMPONENTS >= MATRIX_COMPONENTS && REGIME != GW_NEAR)
#else
#define BY_MATRICES false
#endif

/* Sums of more than four components in each thread need so many registers that fewer blocks fit. */
template <int COMPONENTS, gw_kernel KERNEL, gw_regime REGIME>
__global__ void __launch_bounds__(THREADS, COMPONENTS <= 4 || BY_MATRICES ? BLOCKS_PER_SM : 1)
    pairs_kernel(GW_PARAMETER gw_pair_sum sum, unsigned tiles) {
    gw_fill_step_table();
    int64_t split = blockIdx.x / tiles;
    pair_task task = {(int64_t)(blockIdx.x % tiles) * TILE, split * sum.split_size,
                      GW_MIN((split + 1) * sum.split_size, sum.source_count),
                      sum.sums + split * sum.split_stride};
    if constexpr (BY_MATRICES)
        sum_by_matrices<COMPONENTS, KERNEL, REGIME>(&sum, &task);
    else
        sum_by_threads<COMPONENTS, KERNEL, REGIME>(&sum, &task);
}

#define REGIMES(components, kernel)                                                                \
    {                                                                                              \
        pairs_kernel<components, kernel, GW_NEAR>, pairs_kernel<components, kernel, GW_FAR>,       \
            pairs_kernel<components, kernel, GW_PARAXIAL>                                          \
    }
#define KERNELS(components)                                                                        \
    {                                                                                              \
        REGIMES(components, GW_SPHERICAL), REGIMES(components, GW_SPHERICAL_TRANSPOSED),           \
            REGIMES(components, GW_RAYLEIGH)                                                       \
    }

gw_status gw_cuda_sum_pairs(int device, const gw_pair_sum *sum) {
    static void (*const kernels[GW_MAX_COMPONENTS][GW_KERNELS][GW_REGIMES])(
        gw_pair_sum, unsigned) = {KERNELS(1), KERNELS(2), KERNELS(3), KERNELS(4),
                                  KERNELS(5), KERNELS(6), KERNELS(7), KERNELS(8)};
    int64_t tiles = GW_CEIL_DIV(sum->target_count, TILE);
    int64_t splits = GW_CEIL_DIV(sum->source_count, sum->split_size);
    return gw_launch(device, kernels[sum->components - 1][sum->kernel][sum->metric.regime],
                     tiles * splits, THREADS, *sum, (unsigned)tiles);
}
