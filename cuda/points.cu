#include "backend.cuh"
#include "formula/distance.h"

__global__ void place_kernel(GW_PARAMETER gw_loop loop, GW_PARAMETER gw_placement placement,
                             gw_point *points) {
    FOR_EACH_INDEX (index, loop.size)
        points[index] = gw_place_point(&loop, gw_element_at(&loop, index), &placement);
}

gw_status gw_cuda_place_points(int device, const gw_loop *loop, const gw_placement *placement,
                               gw_point *points) {
    return gw_launch_loop(device, place_kernel, loop, *placement, points);
}
