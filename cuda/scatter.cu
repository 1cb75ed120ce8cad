#include "backend.cuh"
#include "formula/elementwise.h"

__global__ void offsets_kernel(GW_PARAMETER gw_loop loop, int64_t length, int64_t stride) {
    FOR_EACH_INDEX (index, loop.size)
        gw_index_offset(&loop, gw_element_at(&loop, index), length, stride);
}

gw_status gw_cuda_index_offsets(int device, const gw_loop *loop, int64_t length, int64_t stride) {
    return gw_launch_loop(device, offsets_kernel, loop, length, stride);
}

__global__ void scatter_kernel(GW_PARAMETER gw_loop loop) {
    gw_dtype target_type = loop.operand[0].dtype, value_type = loop.operand[2].dtype;
    FOR_EACH_INDEX (index, loop.size) {
        gw_element element = gw_element_at(&loop, index);
        char *cell = element.at[0] + *(const int64_t *)element.at[1];
        if (gw_is_floating(target_type)) {
            gw_complex value = gw_load(element.at[2], value_type);
            atomicAdd((double *)cell, value.re);
            if (target_type.kind == 'c')
                atomicAdd((double *)cell + 1, value.im);
        } else {
            atomicAdd((unsigned long long *)cell, gw_load_integer(element.at[2], value_type));
        }
    }
}

gw_status gw_cuda_scatter_add(int device, const gw_loop *loop) {
    return gw_launch_loop(device, scatter_kernel, loop);
}

__global__ void sums_kernel(GW_PARAMETER gw_loop loop) {
    FOR_EACH_INDEX (index, loop.size)
        gw_add_sum(&loop, gw_element_at(&loop, index));
}

gw_status gw_cuda_add_sums(int device, const gw_loop *loop) {
    return gw_launch_loop(device, sums_kernel, loop);
}

__global__ void reorder_kernel(GW_PARAMETER gw_loop loop, int64_t stride, bool back) {
    FOR_EACH_INDEX (index, loop.size)
        gw_reorder(&loop, gw_element_at(&loop, index), stride, back);
}

gw_status gw_cuda_reorder(int device, const gw_loop *loop, int64_t stride, bool back) {
    return gw_launch_loop(device, reorder_kernel, loop, stride, back);
}
