#include "backend.cuh"
#include "formula/aliasing.h"

enum { THREADS = 32 }; /* few, so that one frame's thousand blocks reach many multiprocessors */

__global__ void aliasing_kernel(GW_PARAMETER gw_aliasing_check check) {
    FOR_EACH_INDEX (block, gw_checked_blocks(&check))
        gw_check_block(&check, block);
}

gw_status gw_cuda_check_aliasing(int device, const gw_aliasing_check *check) {
    int64_t blocks =
        GW_MIN(GW_CEIL_DIV(gw_checked_blocks(check), THREADS), (int64_t)GW_LOOP_BLOCKS);
    return gw_launch(device, aliasing_kernel, blocks, THREADS, *check);
}
