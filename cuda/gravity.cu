/* A block sums one split of the sources onto one tile of targets, as in pairs.cu.
 * A pair takes 16 float64 instructions: distance 6, inverse cube 7, sum 3. */
#include "backend.cuh"
#include "formula/gravity.h"

enum { THREADS = GW_PAIR_THREADS };

template <int TARGETS>
__global__ void __launch_bounds__(THREADS)
    gravity_kernel(GW_PARAMETER gw_gravity_sum sum, unsigned tiles) {
    __shared__ __align__(16) gw_body batch[THREADS];
    int64_t split = blockIdx.x / tiles;
    int64_t first_target = ((int64_t)(blockIdx.x % tiles) * THREADS + threadIdx.x) * TARGETS;
    bool warp_has_targets = first_target - threadIdx.x % WARP * TARGETS < sum.target_count;

    gw_vector targets[TARGETS], totals[TARGETS] = {};
    GW_UNROLL
    for (int t = 0; t < TARGETS; t++) {
        /* Threads past the end repeat the last target, and store nothing. */
        const gw_body *body = &sum.targets[GW_MIN(first_target + t, sum.target_count - 1)];
        targets[t] = gw_vector{body->x, body->y, body->z};
    }

    int64_t end = GW_MIN((split + 1) * sum.split_size, sum.source_count);
    for (int64_t first = split * sum.split_size; first < end; first += THREADS) {
        int count = (int)GW_MIN((int64_t)THREADS, end - first);
        __syncthreads();
        if (threadIdx.x < count)
            batch[threadIdx.x] = sum.sources[first + threadIdx.x];
        __syncthreads();
        if (!warp_has_targets)
            continue;

        int64_t in_batch = sum.self + first_target - first;
        int self = in_batch > -TARGETS && in_batch < THREADS ? (int)in_batch : THREADS;
#pragma unroll 2
        for (int s = 0; s < count; s++) {
            GW_UNROLL
            for (int t = 0; t < TARGETS; t++)
                gw_add_gravity(&totals[t], &targets[t], &batch[s],
                               s == self + t ? GW_SELF_SOFTENING : sum.softening_square);
        }
    }

    GW_UNROLL
    for (int t = 0; t < TARGETS; t++)
        if (first_target + t < sum.target_count)
            gw_store_acceleration(&sum, split, first_target + t, totals[t].x, totals[t].y,
                                  totals[t].z);
}

gw_status gw_cuda_sum_gravity(int device, const gw_gravity_sum *sum) {
    auto kernel = sum->target_count <= THREADS ? gravity_kernel<1>
                                               : gravity_kernel<GW_PAIR_TARGETS_PER_THREAD>;
    int64_t tiles = GW_CEIL_DIV(sum->target_count, THREADS * GW_PAIR_TARGETS_PER_THREAD);
    int64_t splits = GW_CEIL_DIV(sum->source_count, sum->split_size);
    return gw_launch(device, kernel, tiles * splits, THREADS, *sum, (unsigned)tiles);
}
