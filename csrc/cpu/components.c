/* Work on a field's components, a point or a plane wave at a time. */
#include "cpu.h"
#include "formula/mixing.h"
#include "formula/polarisation.h"

static void mix_row(const gw_row *row, void *job) {
    for (int64_t i = 0; i < row->count; i++)
        gw_mix_components(row->loop, gw_row_element(row, i), job);
}

gw_status gw_cpu_mix_components(int device, const gw_loop *loop, const gw_mixing *job) {
    gw_parallel_rows(loop, mix_row, (void *)job);
    return gw_success();
}

static void polarise_row(const gw_row *row, void *job) {
    for (int64_t i = 0; i < row->count; i++)
        gw_polarise(row->loop, gw_row_element(row, i), job);
}

gw_status gw_cpu_polarise(int device, const gw_loop *loop, const gw_polarising *job) {
    gw_parallel_rows(loop, polarise_row, (void *)job);
    return gw_success();
}

static void weigh_row(const gw_row *row, void *context) {
    const gw_wave_kind kind = *(const gw_wave_kind *)context;
    for (int64_t i = 0; i < row->count; i++)
        gw_apply_obliquity(row->loop, gw_row_element(row, i), kind);
}

gw_status gw_cpu_apply_obliquity(int device, const gw_loop *loop, gw_wave_kind kind) {
    gw_parallel_rows(loop, weigh_row, &kind);
    return gw_success();
}
