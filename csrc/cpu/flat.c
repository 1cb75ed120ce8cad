#include "cpu.h"
#include "flat_band.h"
#include "threads.h"

gw_status gw_cpu_flat_step(int device, const gw_flat_step *step) {
    int64_t bands = GW_CEIL_DIV(gw_flat_rows(step), GW_TILE_ROWS);
    gw_parallel_for(bands, GW_MAX_THREADS, step->is_single ? gw_flat_band_single : gw_flat_band,
                    (void *)step);
    return gw_success();
}
