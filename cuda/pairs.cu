/* A block sums one split of the sources onto one tile of targets. Each thread keeps its targets in
 * registers while the sources pass through shared memory.
 *
 * The float64 unit is the limit. A paraxial pair takes 28 of its instructions, and 4 more for each
 * component: geometry 4, excess 6 (9 when far), amplitude 4, phase reduction 3, polynomials 7,
 * table step 4. The Rayleigh-Sommerfeld kernel takes 3 more. */
#include "backend.cuh"
#include "formula/spherical.h"

enum {
    THREADS = GW_PAIR_THREADS,
    TARGETS_PER_THREAD = GW_PAIR_TARGETS_PER_THREAD,
    TILE = THREADS * TARGETS_PER_THREAD,
    BATCH = 64, /* sources in shared memory */
    BLOCKS_PER_SM = 3,
};

void gw_cuda_describe_pairs(const cudaDeviceProp *properties, gw_description *description) {
    description->pair_tile = TILE;
    description->pair_wave = properties->multiProcessorCount * BLOCKS_PER_SM;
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
    gw_point point = sum->sources[source];
    staged->point = point;
    GW_UNROLL
    for (int c = 0; c < COMPONENTS; c++)
        staged->weights[c] = gw_weight(sum->field[c * sum->field_stride + source], point.gain);
}

GW_INLINE void store_total(gw_complex *cell, gw_phasor total, bool atomic) {
    if (atomic) {
        atomicAdd(&cell->re, total.re);
        atomicAdd(&cell->im, total.im);
    } else {
        *(double2 *)cell = make_double2(total.re, total.im);
    }
}

/* More than four components need so many registers that fewer blocks fit. */
template <int COMPONENTS, gw_kernel KERNEL, gw_regime REGIME>
__global__ void __launch_bounds__(THREADS, COMPONENTS <= 4 ? BLOCKS_PER_SM : 1)
    pairs_kernel(GW_PARAMETER gw_pair_sum sum, unsigned tiles) {
    __shared__ staged_source<COMPONENTS> batch[BATCH];
    gw_fill_step_table();

    int64_t split = blockIdx.x / tiles;
    int64_t first_target = (int64_t)(blockIdx.x % tiles) * TILE + threadIdx.x;
    gw_target targets[TARGETS_PER_THREAD];
    gw_phasor totals[TARGETS_PER_THREAD][COMPONENTS] = {};
    GW_UNROLL
    for (int t = 0; t < TARGETS_PER_THREAD; t++) {
        /* Threads past the end repeat the last target, and store nothing. */
        const gw_point *point =
            &sum.targets[GW_MIN(first_target + t * THREADS, sum.target_count - 1)];
        targets[t] = gw_target{point->x, point->y, point->z, point->square, point->reach};
    }

    int64_t end = GW_MIN((split + 1) * sum.split_size, sum.source_count);
    for (int64_t first = split * sum.split_size; first < end; first += BATCH) {
        int count = (int)GW_MIN((int64_t)BATCH, end - first);
        __syncthreads();
        if (threadIdx.x < count)
            stage_source(&batch[threadIdx.x], &sum, first + threadIdx.x);
        __syncthreads();

#pragma unroll 1
        for (int s = 0; s < count; s++) {
            const gw_point *source = &batch[s].point;
            GW_UNROLL
            for (int t = 0; t < TARGETS_PER_THREAD; t++) {
                gw_real excess = gw_excess(&sum.frame, REGIME, &targets[t], source);
                gw_real distance =
                    gw_distance(&sum.frame, KERNEL, REGIME, excess, &targets[t], source);
                gw_phasor wave = gw_wave(KERNEL, gw_reciprocal(distance), excess);
                GW_UNROLL
                for (int c = 0; c < COMPONENTS; c++)
                    gw_accumulate(&totals[t][c], wave, batch[s].weights[c]);
            }
        }
    }

    GW_UNROLL
    for (int t = 0; t < TARGETS_PER_THREAD; t++) {
        int64_t target = first_target + t * THREADS;
        GW_UNROLL
        for (int c = 0; c < COMPONENTS && target < sum.target_count; c++)
            store_total(&sum.sums[split * sum.split_stride + c * sum.component_stride + target],
                        totals[t][c], sum.atomic);
    }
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
    return gw_launch(device, kernels[sum->components - 1][sum->kernel][sum->frame.regime],
                     tiles * splits, THREADS, *sum, (unsigned)tiles);
}
