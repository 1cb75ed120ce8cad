#include "formula/path.h"

#include "cpu.h"

static void weigh_row(const gw_row *row, void *series) {
    for (int64_t i = 0; i < row->count; i++)
        gw_path_weights(row->loop, gw_row_element(row, i), series);
}

gw_status gw_cpu_path_weights(int device, const gw_loop *loop, const gw_path_series *series) {
    gw_parallel_rows(loop, weigh_row, (void *)series);
    return gw_success();
}
