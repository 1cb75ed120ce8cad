#include "formula/elementwise.h"

#include "cpu.h"
#include "threads.h"

enum { ELEMENTS_PER_TASK = 1 << 15 };

typedef struct {
    const gw_loop *loop;
    gw_row_function *visit;
    void *context;
} row_job;

static void run_rows(void *context, int64_t task, int worker) {
    const row_job *job = context;
    int64_t begin = task * ELEMENTS_PER_TASK;
    int64_t end = GW_MIN(begin + ELEMENTS_PER_TASK, job->loop->size);
    gw_for_each_row(job->loop, begin, end, job->visit, job->context);
}

void gw_parallel_rows(const gw_loop *loop, gw_row_function *visit, void *context) {
    row_job job = {loop, visit, context};
    gw_parallel_for(GW_CEIL_DIV(loop->size, ELEMENTS_PER_TASK), GW_MAX_THREADS, run_rows, &job);
}

static void copy_row(const gw_row *row, void *context) {
    gw_copy_strided(row->start.at[0], row->step[0], row->start.at[1], row->step[1], row->count,
                    row->loop->operand[0].dtype.size);
}

static void cast_row(const gw_row *row, void *context) {
    const gw_row own = *row; /* stores cannot alias a local, so it stays in registers */
    gw_dtype to = row->loop->operand[0].dtype, from = row->loop->operand[1].dtype;
    for (int64_t i = 0; i < own.count; i++)
        gw_cast(gw_row_element(&own, i), to, from);
}

gw_status gw_cpu_copy(int device, const gw_loop *loop) {
    gw_parallel_rows(loop, gw_copy_keeps_type(loop) ? copy_row : cast_row, NULL);
    return gw_success();
}

static void multiply_add_row(const gw_row *row, void *context) {
    double factor = *(const double *)context;
    for (int64_t i = 0; i < row->count; i++)
        gw_multiply_add(row->loop, gw_row_element(row, i), factor);
}

gw_status gw_cpu_multiply_add(int device, const gw_loop *loop, double factor) {
    gw_parallel_rows(loop, multiply_add_row, &factor);
    return gw_success();
}

typedef struct {
    int64_t count, stride;
} part_layout;

static void add_parts_row(const gw_row *row, void *context) {
    const part_layout *parts = context;
    for (int64_t i = 0; i < row->count; i++)
        gw_add_parts(gw_row_element(row, i), parts->count, parts->stride);
}

gw_status gw_cpu_add_parts(int device, const gw_loop *loop, int64_t count, int64_t stride) {
    part_layout parts = {count, stride};
    gw_parallel_rows(loop, add_parts_row, &parts);
    return gw_success();
}

static void extrema_row(const gw_row *row, void *context) {
    gw_range range = *(gw_range *)context;
    gw_dtype dtype = row->loop->operand[0].dtype;
    for (int64_t i = 0; i < row->count; i++)
        range = gw_widen(range, gw_load(gw_row_element(row, i).at[0], dtype));
    *(gw_range *)context = range;
}

gw_status gw_cpu_extrema(int device, const gw_loop *loop, gw_range *range) {
    *range = (gw_range)GW_EMPTY_RANGE;
    gw_for_each_row(loop, 0, loop->size, extrema_row, range);
    return gw_success();
}
