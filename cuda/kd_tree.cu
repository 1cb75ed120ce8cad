/* Halves the tiles of a k-d tree, with a block for each. It finds the median a digit at a time, and
 * then moves the points without changing their order in either half, so that the tree repeats. */
#include "backend.cuh"
#include "formula/kd_tree.h"

enum { MOST_WARPS = 32, POINTS_PER_WARP = 8 * WARP };
/* A key has as many bits as a coordinate. */
enum { KEY_BITS = 24, DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS };

__global__ void projection_kernel(GW_PARAMETER gw_projection job) {
    FOR_EACH_INDEX (index, job.count)
        job.out[index] = gw_projected_point(&job, index);
}

gw_status gw_cuda_project_points(int device, const gw_projection *job) {
    return gw_launch_over(device, projection_kernel, job->count, *job);
}

__device__ static void widen(gw_tile_bounds *box, int axis, float low, float high) {
    box->low[axis] = fminf(box->low[axis], low);
    box->high[axis] = fmaxf(box->high[axis], high);
}

__device__ static gw_tile_bounds bounds_of(const gw_tree_point *points, int64_t count) {
    __shared__ gw_tile_bounds by_warp[MOST_WARPS];
    gw_tile_bounds box = {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};
#pragma unroll 4
    for (int64_t i = threadIdx.x; i < count; i += blockDim.x) {
        gw_tree_point point = points[i];
        for (int axis = 0; axis < 3; axis++)
            widen(&box, axis, point.at[axis], point.at[axis]);
    }
    for (int apart = WARP / 2; apart > 0; apart /= 2)
        for (int axis = 0; axis < 3; axis++)
            widen(&box, axis, __shfl_xor_sync(~0u, box.low[axis], apart),
                  __shfl_xor_sync(~0u, box.high[axis], apart));
    if (threadIdx.x % WARP == 0)
        by_warp[threadIdx.x / WARP] = box;
    __syncthreads();
    for (unsigned warp = 0; warp < blockDim.x / WARP; warp++)
        for (int axis = 0; axis < 3; axis++)
            widen(&box, axis, by_warp[warp].low[axis], by_warp[warp].high[axis]);
    return box;
}

/* Keys rise evenly across a tile, along one axis. */
typedef struct {
    int axis;
    float low, scale;
} ruler;

__device__ static unsigned key_at(ruler along, float coordinate) {
    /* Where a tile has no width this is NaN, which fmaxf drops. */
    float key = (coordinate - along.low) * along.scale;
    return (unsigned)fminf(fmaxf(key, 0), (1 << KEY_BITS) - 1);
}

/* The first half has the points below a key, and the first few that tie with it. */
typedef struct {
    unsigned key, ties;
} median;

__device__ static median median_of(const gw_tree_point *points, gw_tree_tile tile, ruler along) {
    __shared__ unsigned counts[DIGITS];
    median cut = {0, (unsigned)tile.front};
    for (int shift = KEY_BITS - DIGIT_BITS; shift >= 0; shift -= DIGIT_BITS) {
        for (unsigned digit = threadIdx.x; digit < DIGITS; digit += blockDim.x)
            counts[digit] = 0;
        __syncthreads();
#pragma unroll 8
        for (int64_t i = threadIdx.x; i < tile.count; i += blockDim.x) {
            unsigned key = key_at(along, __ldg(&points[i].at[along.axis])) >> shift;
            if (key / DIGITS == cut.key)
                atomicAdd(&counts[key % DIGITS], 1);
        }
        __syncthreads();
        unsigned digit = 0;
        while (counts[digit] <= cut.ties)
            cut.ties -= counts[digit++];
        cut.key = cut.key * DIGITS + digit;
        __syncthreads();
    }
    return cut;
}

/* Of points, against the median's key. */
typedef struct {
    unsigned below, tied;
} tally;

/* Each warp moves a stretch of the points, once it knows the tally of those before. */
__device__ static void partition(gw_tree_point *out, const gw_tree_point *points, gw_tree_tile tile,
                                 ruler along, median cut) {
    __shared__ tally by_warp[MOST_WARPS];
    const int warp = threadIdx.x / WARP, lane = threadIdx.x % WARP, warps = blockDim.x / WARP;
    const int64_t begin = tile.count * warp / warps, end = tile.count * (warp + 1) / warps;
    tally own = {0, 0}, before = {0, 0};
#pragma unroll 8
    for (int64_t i = begin + lane; i < end; i += WARP) {
        unsigned key = key_at(along, __ldg(&points[i].at[along.axis]));
        own.below += key < cut.key;
        own.tied += key == cut.key;
    }
    for (int apart = WARP / 2; apart > 0; apart /= 2) {
        own.below += __shfl_xor_sync(~0u, own.below, apart);
        own.tied += __shfl_xor_sync(~0u, own.tied, apart);
    }
    if (lane == 0)
        by_warp[warp] = own;
    __syncthreads();
    for (int other = 0; other < warp; other++) {
        before.below += by_warp[other].below;
        before.tied += by_warp[other].tied;
    }

    const unsigned earlier_lanes = (1u << lane) - 1;
    for (int64_t i = begin + lane; i - lane < end; i += WARP) {
        const gw_tree_point *point = &points[GW_MIN(i, end - 1)];
        unsigned key = key_at(along, point->at[along.axis]);
        unsigned below = __ballot_sync(~0u, key < cut.key);
        unsigned tied = __ballot_sync(~0u, key == cut.key);
        unsigned ties = before.tied + __popc(tied & earlier_lanes);
        int64_t in_front = before.below + __popc(below & earlier_lanes) + GW_MIN(ties, cut.ties);
        bool is_in_front = key < cut.key || (key == cut.key && ties < cut.ties);
        if (i < end)
            out[is_in_front ? in_front : tile.front + i - in_front] = *point;
        before.below += __popc(below);
        before.tied += __popc(tied);
    }
}

__global__ void __launch_bounds__(MOST_WARPS *WARP) split_kernel(GW_PARAMETER gw_tree_level level) {
    gw_tree_tile tile = gw_tile_of(&level, blockIdx.x);
    const gw_tree_point *points = level.points + tile.first;
    gw_tile_bounds box = bounds_of(points, tile.count);
    if (threadIdx.x == 0)
        level.bounds[blockIdx.x] = box;
    if (!level.out)
        return;
    int axis = gw_widest_axis(&box);
    ruler along = {axis, box.low[axis], (1 << KEY_BITS) / (box.high[axis] - box.low[axis])};
    partition(level.out + tile.first, points, tile, along, median_of(points, tile, along));
}

gw_status gw_cuda_split_tiles(int device, const gw_tree_level *level) {
    int64_t warps = GW_CEIL_DIV(level->count >> level->depth, POINTS_PER_WARP);
    return gw_launch(device, split_kernel, (int64_t)1 << level->depth,
                     (int)GW_MIN(warps, (int64_t)MOST_WARPS) * WARP, *level);
}
