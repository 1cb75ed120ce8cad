#include "backend.cuh"
#include "formula/bilinear.h"

__global__ void find_places_kernel(GW_PARAMETER gw_loop loop, GW_PARAMETER gw_grid_axis axis) {
    FOR_EACH_INDEX (index, loop.size) {
        gw_element element = gw_element_at(&loop, index);
        *(gw_place *)element.at[0] = gw_read_place(&axis, element.at[1], loop.operand[1].dtype);
    }
}

gw_status gw_cuda_find_places(int device, const gw_loop *loop, const gw_grid_axis *axis) {
    return gw_launch_loop(device, find_places_kernel, loop, *axis);
}

__global__ void interpolate_kernel(GW_PARAMETER gw_loop loop, GW_PARAMETER gw_grid grid) {
    const gw_dtype types[] = {loop.operand[0].dtype, loop.operand[1].dtype, loop.operand[2].dtype,
                              loop.operand[3].dtype};
    FOR_EACH_INDEX (index, loop.size)
        gw_interpolate(&grid, gw_element_at(&loop, index), types);
}

gw_status gw_cuda_interpolate(int device, const gw_loop *loop, const gw_grid *grid) {
    return gw_launch_loop(device, interpolate_kernel, loop, *grid);
}
