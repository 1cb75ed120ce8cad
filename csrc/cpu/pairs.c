/* Spreads a pair sum over the threads; vector/pair_tile.c does the arithmetic. */
#include "cpu.h"
#include "formula/distance.h"
#include "instruction_sets.h"
#include "threads.h"

typedef struct {
    const gw_placement *placement;
    gw_point *points;
} placing;

static void place_row(const gw_row *row, void *context) {
    const placing *job = context;
    for (int64_t i = 0; i < row->count; i++)
        job->points[row->first + i] =
            gw_place_point(row->loop, gw_row_element(row, i), job->placement);
}

gw_status gw_cpu_place_points(int device, const gw_loop *loop, const gw_placement *placement,
                              gw_point *points) {
    placing job = {placement, points};
    gw_parallel_rows(loop, place_row, &job);
    return gw_success();
}

/* Whatever the number of threads, which then has no say in the order of additions. */
gw_status gw_cpu_count_pair_tasks(int device, bool is_single, int64_t *tasks) {
    *tasks = 256;
    return gw_success();
}

typedef struct {
    const gw_pair_sum *sum;
    gw_pair_tile_function *sum_tile;
    int64_t tiles;
} summing;

static void run_tile(void *context, int64_t task) {
    const summing *job = context;
    job->sum_tile(job->sum, task % job->tiles * GW_CPU_PAIR_TILE, task / job->tiles);
}

gw_status gw_cpu_sum_pairs(int device, const gw_pair_sum *sum) {
    summing job = {sum, gw_current_instruction_set()->sum_pair_tile[sum->is_single],
                   GW_CEIL_DIV(sum->target_count, GW_CPU_PAIR_TILE)};
    int64_t splits = GW_CEIL_DIV(sum->source_count, sum->split_size);
    gw_parallel_for(job.tiles * splits, GW_MAX_THREADS, run_tile, &job);
    return gw_success();
}
