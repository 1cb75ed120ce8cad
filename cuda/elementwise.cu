#include "backend.cuh"
#include "formula/elementwise.h"

__global__ void multiply_add_kernel(GW_PARAMETER gw_loop loop, double factor) {
    FOR_EACH_INDEX (index, loop.size)
        gw_multiply_add(gw_element_at(&loop, index), loop.operand[0].dtype, loop.operand[1].dtype,
                        loop.operand[2].dtype, factor);
}

template <int PARTS>
__global__ void multiply_add_singles_kernel(GW_PARAMETER gw_loop loop, float factor) {
    FOR_EACH_INDEX (index, loop.size)
        gw_multiply_add_singles(gw_element_at(&loop, index), PARTS, factor);
}

gw_status gw_cuda_multiply_add(int device, const gw_loop *loop, double factor) {
    if (!gw_adds_singles(loop, factor))
        return gw_launch_loop(device, multiply_add_kernel, loop, factor);
    auto kernel = loop->operand[0].dtype.kind == 'c' ? multiply_add_singles_kernel<2>
                                                     : multiply_add_singles_kernel<1>;
    return gw_launch_loop(device, kernel, loop, (float)factor);
}

template <gw_factors TYPES> __global__ void multiply_kernel(GW_PARAMETER gw_loop loop) {
    FOR_EACH_INDEX (index, loop.size)
        gw_multiply(&loop, gw_element_at(&loop, index), TYPES);
}

gw_status gw_cuda_multiply(int device, const gw_loop *loop) {
    static void (*const kernels[])(gw_loop) = {
        multiply_kernel<GW_ALL_DOUBLE>, multiply_kernel<GW_ALL_SINGLE>, multiply_kernel<GW_MIXED>};
    return gw_launch_loop(device, kernels[gw_factors_of(loop)], loop);
}

__global__ void saturate_kernel(GW_PARAMETER gw_loop loop) {
    FOR_EACH_INDEX (index, loop.size)
        gw_saturate(gw_element_at(&loop, index), loop.operand[0].dtype,
                    gw_is_single(loop.operand[1].dtype));
}

gw_status gw_cuda_saturate(int device, const gw_loop *loop) {
    return gw_launch_loop(device, saturate_kernel, loop);
}

template <bool COMPLEX, bool SINGLE>
__global__ void add_parts_kernel(GW_PARAMETER gw_loop loop, int64_t count, int64_t stride) {
    const int64_t no_steps[2] = {};
    FOR_EACH_INDEX (index, loop.size)
        gw_add_parts(gw_element_at(&loop, index), no_steps, 1,
                     SINGLE ? gw_single_type(COMPLEX) : gw_double_type(COMPLEX), count, stride);
}

gw_status gw_cuda_add_parts(int device, const gw_loop *loop, int64_t count, int64_t stride) {
    gw_dtype dtype = loop->operand[0].dtype;
    auto kernel = gw_is_single(dtype) ? add_parts_kernel<true, true>
                  : dtype.kind == 'c' ? add_parts_kernel<true, false>
                                      : add_parts_kernel<false, false>;
    return gw_launch_loop(device, kernel, loop, count, stride);
}

enum { EXTREMA_BLOCKS = 512 };

/* In host memory, which the kernel writes directly: a copy would double a short call's time. */
static gw_range *found_ranges[GW_MAX_DEVICES];

gw_status gw_cuda_open_extrema(int device) {
    if (found_ranges[device])
        return gw_success();
    size_t bytes = EXTREMA_BLOCKS * sizeof(gw_range);
    return gw_cuda_status(cudaHostAlloc(&found_ranges[device], bytes, cudaHostAllocMapped));
}

__global__ void extrema_kernel(GW_PARAMETER gw_loop loop, gw_range *block_ranges) {
    __shared__ gw_range ranges[GW_LOOP_THREADS];
    gw_range range = GW_EMPTY_RANGE;
    FOR_EACH_INDEX (index, loop.size)
        range = gw_widen(range, gw_load(gw_element_at(&loop, index).at[0], loop.operand[0].dtype));
    ranges[threadIdx.x] = range;

    for (unsigned half = GW_LOOP_THREADS / 2; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half)
            ranges[threadIdx.x] = gw_merge(ranges[threadIdx.x], ranges[threadIdx.x + half]);
    }
    if (threadIdx.x == 0)
        block_ranges[blockIdx.x] = ranges[0];
}

gw_status gw_cuda_extrema(int device, const gw_loop *loop, gw_range *range) {
    int64_t blocks = GW_MIN(GW_CEIL_DIV(loop->size, GW_LOOP_THREADS), (int64_t)EXTREMA_BLOCKS);
    gw_range *ranges = found_ranges[device];
    GW_TRY(gw_launch(device, extrema_kernel, blocks, GW_LOOP_THREADS, *loop, ranges));
    GW_TRY(gw_cuda_synchronize(device));
    *range = ranges[0];
    for (int64_t block = 1; block < blocks; block++)
        *range = gw_merge(*range, ranges[block]);
    return gw_success();
}
