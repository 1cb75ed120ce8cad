#include "cpu.h"
#include "formula/elementwise.h"

typedef struct {
    int64_t length, stride;
} indexed_axis;

static void offsets_row(const gw_row *row, void *context) {
    const indexed_axis *axis = context;
    for (int64_t i = 0; i < row->count; i++)
        gw_index_offset(row->loop, gw_row_element(row, i), axis->length, axis->stride);
}

gw_status gw_cpu_index_offsets(int device, const gw_loop *loop, int64_t length, int64_t stride) {
    indexed_axis axis = {length, stride};
    gw_parallel_rows(loop, offsets_row, &axis);
    return gw_success();
}

static void scatter_row(const gw_row *row, void *context) {
    gw_dtype target_type = row->loop->operand[0].dtype, value_type = row->loop->operand[2].dtype;
    for (int64_t i = 0; i < row->count; i++) {
        gw_element element = gw_row_element(row, i);
        char *cell = element.at[0] + *(const int64_t *)element.at[1];
        if (gw_is_floating(target_type)) {
            gw_complex value = gw_load(element.at[2], value_type);
            ((double *)cell)[0] += value.re;
            if (target_type.kind == 'c')
                ((double *)cell)[1] += value.im;
        } else {
            *(uint64_t *)cell += (uint64_t)gw_load_integer(element.at[2], value_type);
        }
    }
}

/* One thread, since an atomic add costs many plain ones. */
gw_status gw_cpu_scatter_add(int device, const gw_loop *loop) {
    gw_for_each_row(loop, 0, loop->size, scatter_row, NULL);
    return gw_success();
}

static void sums_row(const gw_row *row, void *context) {
    for (int64_t i = 0; i < row->count; i++)
        gw_add_sum(row->loop, gw_row_element(row, i));
}

gw_status gw_cpu_add_sums(int device, const gw_loop *loop) {
    gw_parallel_rows(loop, sums_row, NULL);
    return gw_success();
}

typedef struct {
    int64_t stride;
    bool back;
} reordering;

static void reorder_row(const gw_row *row, void *context) {
    const reordering *job = context;
    for (int64_t i = 0; i < row->count; i++)
        gw_reorder(row->loop, gw_row_element(row, i), job->stride, job->back);
}

gw_status gw_cpu_reorder(int device, const gw_loop *loop, int64_t stride, bool back) {
    reordering job = {stride, back};
    gw_parallel_rows(loop, reorder_row, &job);
    return gw_success();
}
