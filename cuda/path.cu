#include "backend.cuh"
#include "formula/path.h"

__global__ void path_weights_kernel(GW_PARAMETER gw_loop loop, GW_PARAMETER gw_path_series series) {
    FOR_EACH_INDEX (index, loop.size)
        gw_path_weights(&loop, gw_element_at(&loop, index), &series);
}

gw_status gw_cuda_path_weights(int device, const gw_loop *loop, const gw_path_series *series) {
    return gw_launch_loop(device, path_weights_kernel, loop, *series);
}
