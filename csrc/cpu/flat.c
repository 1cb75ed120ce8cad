#include "formula/flat.h"

#include "cpu.h"
#include "threads.h"

static void run_band(void *context, int64_t band) {
    const gw_flat_step step = *(const gw_flat_step *)context; /* a local stays in registers */
    int64_t top = band * GW_TILE_ROWS, bottom = GW_MIN(top + GW_TILE_ROWS, gw_flat_rows(&step));
    int64_t places = gw_flat_places(&step);
    for (int64_t left = 0; left < places; left += GW_TILE_PLACES)
        for (int64_t row = top; row < bottom; row++)
            for (int64_t place = left; place < GW_MIN(left + GW_TILE_PLACES, places); place++)
                gw_flat_place(&step, row, place);
}

gw_status gw_cpu_flat_step(int device, const gw_flat_step *step) {
    int64_t bands = GW_CEIL_DIV(gw_flat_rows(step), GW_TILE_ROWS);
    gw_parallel_for(bands, GW_MAX_THREADS, run_band, (void *)step);
    return gw_success();
}
