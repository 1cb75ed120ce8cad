#include "formula/elementwise.h"

#include <stdlib.h>
#include <string.h>

#include "cpu.h"
#include "threads.h"

enum { ELEMENTS_PER_TASK = 1 << 15, TILE = 64, CACHE_LINE = 64 };
enum { EXTREMA_TASKS = 64, EXTREMA_CHAINS = 4 };

typedef struct {
    const gw_loop *loop;
    gw_row_function *visit;
    void *context;
} row_job;

static void run_rows(const void *context, int64_t begin, int64_t end) {
    const row_job *job = context;
    gw_for_each_row(job->loop, begin, end, job->visit, job->context);
}

/* Whether a large operand is transposed with respect to the loop, as a column-major one is. */
static bool transposes(const gw_loop *loop) {
    int last = loop->ndim - 1;
    if (last == 0 || loop->size < ELEMENTS_PER_TASK || loop->shape[last] <= TILE)
        return false;
    for (int k = 0; k < GW_MAX_OPERANDS; k++) {
        const int64_t *strides = loop->operand[k].strides;
        if (llabs(strides[last]) >= CACHE_LINE && llabs(strides[last - 1]) < CACHE_LINE)
            return true;
    }
    return false;
}

/* Tile by tile, so that each cache line of such an operand is fetched once. */
static void run_tile(void *context, int64_t tile) {
    const row_job *job = context;
    int64_t width = job->loop->shape[job->loop->ndim - 1], across = GW_CEIL_DIV(width, TILE);
    int64_t begin = tile / across * TILE * width, left = tile % across * TILE;
    int64_t end = GW_MIN(begin + TILE * width, job->loop->size);
    for (int64_t row = begin; row < end; row += width)
        gw_for_each_row(job->loop, row + left, row + GW_MIN(left + TILE, width), job->visit,
                        job->context);
}

void gw_parallel_rows(const gw_loop *loop, gw_row_function *visit, void *context) {
    row_job job = {loop, visit, context};
    if (transposes(loop)) {
        int64_t width = loop->shape[loop->ndim - 1];
        int64_t tiles = GW_CEIL_DIV(loop->size / width, TILE) * GW_CEIL_DIV(width, TILE);
        gw_parallel_for(tiles, GW_MAX_THREADS, run_tile, &job);
    } else {
        gw_parallel_spans(loop->size, ELEMENTS_PER_TASK, run_rows, &job);
    }
}

static void zero_row(const gw_row *row, void *context) {
    static const gw_complex zero;
    int size = row->loop->operand[0].dtype.size;
    if (row->step[0] == size)
        memset(row->start.at[0], 0, (size_t)(row->count * size));
    else
        gw_copy_strided(row->start.at[0], row->step[0], (const char *)&zero, 0, row->count, size);
}

static void copy_row(const gw_row *row, void *context) {
    gw_copy_strided(row->start.at[0], row->step[0], row->start.at[1], row->step[1], row->count,
                    row->loop->operand[0].dtype.size);
}

/* Rows are passed by value, since stores cannot alias a local. Constant types let the compiler
 * remove the switches. */
GW_INLINE void cast_as(gw_row row, gw_dtype to, gw_dtype from) {
    for (int64_t i = 0; i < row.count; i++)
        gw_cast(gw_row_element(&row, i), to, from);
}

static void cast_row(const gw_row *row, void *context) {
    const gw_dtype pixel = {'u', 1};
    gw_dtype to = row->loop->operand[0].dtype, from = row->loop->operand[1].dtype;
    if (gw_same_type(to, GW_COMPLEX) && gw_same_type(from, GW_REAL))
        cast_as(*row, GW_COMPLEX, GW_REAL);
    else if (gw_same_type(to, GW_REAL) && gw_same_type(from, pixel))
        cast_as(*row, GW_REAL, pixel);
    else if (gw_same_type(to, GW_SINGLE_REAL) && gw_same_type(from, GW_REAL))
        cast_as(*row, GW_SINGLE_REAL, GW_REAL);
    else if (gw_same_type(to, GW_SINGLE_COMPLEX) && gw_same_type(from, GW_COMPLEX))
        cast_as(*row, GW_SINGLE_COMPLEX, GW_COMPLEX);
    else if (gw_same_type(to, GW_SINGLE_COMPLEX) && gw_same_type(from, GW_SINGLE_REAL))
        cast_as(*row, GW_SINGLE_COMPLEX, GW_SINGLE_REAL);
    else
        cast_as(*row, to, from);
}

gw_status gw_cpu_copy(int device, const gw_loop *loop) {
    gw_row_function *visit = gw_has_one_type(loop) ? copy_row : cast_row;
    gw_parallel_rows(loop, loop->operand[1].data ? visit : zero_row, NULL);
    return gw_success();
}

GW_INLINE void multiply_add_as(gw_row row, gw_dtype to, gw_dtype from, double factor) {
    gw_dtype added = row.loop->operand[2].dtype;
    for (int64_t i = 0; i < row.count; i++)
        gw_multiply_add(gw_row_element(&row, i), to, from, added, factor);
}

static void multiply_add_row(const gw_row *row, void *context) {
    double factor = *(const double *)context;
    gw_dtype to = row->loop->operand[0].dtype, from = row->loop->operand[1].dtype;
    if (gw_same_type(to, GW_REAL) && gw_same_type(from, GW_REAL))
        multiply_add_as(*row, GW_REAL, GW_REAL, factor);
    else if (gw_same_type(to, GW_COMPLEX) && gw_same_type(from, GW_COMPLEX))
        multiply_add_as(*row, GW_COMPLEX, GW_COMPLEX, factor);
    else
        multiply_add_as(*row, to, from, factor);
}

GW_INLINE void multiply_add_singles_as(gw_row row, int parts, float factor) {
    for (int64_t i = 0; i < row.count; i++)
        gw_multiply_add_singles(gw_row_element(&row, i), parts, factor);
}

static void multiply_add_singles_row(const gw_row *row, void *context) {
    float factor = (float)*(const double *)context;
    if (row->loop->operand[0].dtype.kind == 'c')
        multiply_add_singles_as(*row, 2, factor);
    else
        multiply_add_singles_as(*row, 1, factor);
}

gw_status gw_cpu_multiply_add(int device, const gw_loop *loop, double factor) {
    bool is_single = gw_adds_singles(loop, factor);
    gw_parallel_rows(loop, is_single ? multiply_add_singles_row : multiply_add_row, &factor);
    return gw_success();
}

GW_INLINE void multiply_as(gw_row row, gw_factors types) {
    for (int64_t i = 0; i < row.count; i++)
        gw_multiply(row.loop, gw_row_element(&row, i), types);
}

static void multiply_row(const gw_row *row, void *context) {
    gw_factors types = *(const gw_factors *)context;
    if (types == GW_ALL_DOUBLE)
        multiply_as(*row, GW_ALL_DOUBLE);
    else if (types == GW_ALL_SINGLE)
        multiply_as(*row, GW_ALL_SINGLE);
    else
        multiply_as(*row, GW_MIXED);
}

gw_status gw_cpu_multiply(int device, const gw_loop *loop) {
    gw_factors types = gw_factors_of(loop);
    gw_parallel_rows(loop, multiply_row, &types);
    return gw_success();
}

static void saturate_row(const gw_row *given, void *context) {
    gw_row row = *given;
    gw_dtype to = row.loop->operand[0].dtype;
    bool from_single = gw_is_single(row.loop->operand[1].dtype);
    for (int64_t i = 0; i < row.count; i++)
        gw_saturate(gw_row_element(&row, i), to, from_single);
}

gw_status gw_cpu_saturate(int device, const gw_loop *loop) {
    gw_parallel_rows(loop, saturate_row, NULL);
    return gw_success();
}

typedef struct {
    int64_t count, stride;
} part_layout;

/* Reads several neighbours from each part at once: the parts often lie a power of two apart, and
 * would push each other out of the cache. */
GW_INLINE void add_parts_as(const gw_row *row, gw_dtype dtype, const part_layout *parts) {
    for (int64_t i = 0; i < row->count; i += GW_MOST_NEIGHBOURS) {
        int neighbours = (int)GW_MIN(GW_MOST_NEIGHBOURS, row->count - i);
        gw_add_parts(gw_row_element(row, i), row->step, neighbours, dtype, parts->count,
                     parts->stride);
    }
}

static void add_parts_row(const gw_row *row, void *parts) {
    gw_dtype dtype = row->loop->operand[0].dtype;
    if (gw_is_single(dtype))
        add_parts_as(row, GW_SINGLE_COMPLEX, parts);
    else
        add_parts_as(row, gw_double_type(dtype.kind == 'c'), parts);
}

gw_status gw_cpu_add_parts(int device, const gw_loop *loop, int64_t count, int64_t stride) {
    part_layout parts = {count, stride};
    row_job job = {loop, add_parts_row, &parts};
    int64_t span = GW_MAX(ELEMENTS_PER_TASK / count, GW_MOST_NEIGHBOURS);
    gw_parallel_spans(loop->size, span, run_rows, &job);
    return gw_success();
}

/* Keeps several independent ranges, to hide the latency of each comparison. */
GW_INLINE gw_range extrema_as(gw_row row, gw_dtype dtype, gw_range range) {
    gw_range chains[EXTREMA_CHAINS] = {range, range, range, range};
    for (int64_t first = 0; first < row.count; first += EXTREMA_CHAINS) {
        GW_UNROLL
        for (int k = 0; k < EXTREMA_CHAINS; k++) {
            const char *at = gw_row_element(&row, GW_MIN(first + k, row.count - 1)).at[0];
            chains[k] = gw_widen(chains[k], gw_load(at, dtype));
        }
    }
    return gw_merge(gw_merge(chains[0], chains[1]), gw_merge(chains[2], chains[3]));
}

static void extrema_row(const gw_row *row, void *context) {
    gw_range *range = context;
    gw_dtype dtype = row->loop->operand[0].dtype;
    *range = gw_same_type(dtype, GW_REAL) ? extrema_as(*row, GW_REAL, *range)
                                          : extrema_as(*row, dtype, *range);
}

typedef struct {
    const gw_loop *loop;
    int64_t per_task;
    gw_range ranges[EXTREMA_TASKS];
} extrema_job;

static void run_extrema(void *context, int64_t task) {
    extrema_job *job = context;
    gw_range range = GW_EMPTY_RANGE;
    int64_t end = GW_MIN((task + 1) * job->per_task, job->loop->size);
    gw_for_each_row(job->loop, task * job->per_task, end, extrema_row, &range);
    job->ranges[task] = range;
}

gw_status gw_cpu_extrema(int device, const gw_loop *loop, gw_range *range) {
    extrema_job job = {.loop = loop};
    job.per_task = GW_MAX(GW_CEIL_DIV(loop->size, EXTREMA_TASKS), ELEMENTS_PER_TASK);
    int64_t tasks = GW_CEIL_DIV(loop->size, job.per_task);
    gw_parallel_for(tasks, GW_MAX_THREADS, run_extrema, &job);
    *range = (gw_range)GW_EMPTY_RANGE;
    for (int64_t task = 0; task < tasks; task++)
        *range = gw_merge(*range, job.ranges[task]);
    return gw_success();
}
