#include "backend.cuh"
#include "formula/flat.h"

/* A block takes a tile at a time, so a warp touches whole sectors both along and across rows. */
__global__ void GW_IN_PRECISION(flat_step_kernel)(GW_PARAMETER gw_flat_step step, int64_t tiles,
                                                  int64_t across) {
    for (int64_t tile = blockIdx.x; tile < tiles; tile += gridDim.x) {
        int64_t row = tile / across * GW_TILE_ROWS + threadIdx.x / GW_TILE_PLACES;
        int64_t place = tile % across * GW_TILE_PLACES + threadIdx.x % GW_TILE_PLACES;
        if (row < gw_flat_rows(&step) && place < gw_flat_places(&step))
            gw_flat_place(&step, row, place);
    }
}

gw_status GW_IN_PRECISION(gw_cuda_flat_step)(int device, const gw_flat_step *step) {
    int64_t across = GW_CEIL_DIV(gw_flat_places(step), GW_TILE_PLACES);
    int64_t tiles = GW_CEIL_DIV(gw_flat_rows(step), GW_TILE_ROWS) * across;
    return gw_launch(device, GW_IN_PRECISION(flat_step_kernel),
                     GW_MIN(tiles, (int64_t)GW_LOOP_BLOCKS), GW_TILE_ROWS * GW_TILE_PLACES, *step,
                     tiles, across);
}
