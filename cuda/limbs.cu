#include "backend.cuh"
#include "formula/limbs.h"

__global__ void split_limb_kernel(GW_PARAMETER gw_loop loop, int shift, int bits) {
    FOR_EACH_INDEX (index, loop.size)
        gw_split_limb(gw_element_at(&loop, index), loop.operand[1].dtype, shift, bits);
}

gw_status gw_cuda_split_limb(int device, const gw_loop *loop, int shift, int bits) {
    return gw_launch_loop(device, split_limb_kernel, loop, shift, bits);
}

__global__ void join_limb_kernel(GW_PARAMETER gw_loop loop, int shift) {
    FOR_EACH_INDEX (index, loop.size)
        gw_join_limb(gw_element_at(&loop, index), shift);
}

gw_status gw_cuda_join_limb(int device, const gw_loop *loop, int shift) {
    return gw_launch_loop(device, join_limb_kernel, loop, shift);
}
