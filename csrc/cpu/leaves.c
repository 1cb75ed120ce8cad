/* Spreads the butterfly's leaves over the threads; vector/leaf_tile.c does the arithmetic. */
#include "cpu.h"
#include "instruction_sets.h"
#include "threads.h"

typedef struct {
    const gw_leaf_sum *sum;
    gw_leaf_tile_function *sum_tile;
    int64_t tiles; /* of targets, in each leaf */
} summing;

static void run_tile(void *context, int64_t task) {
    const summing *job = context;
    job->sum_tile(job->sum, task / job->tiles, task % job->tiles * GW_CPU_PAIR_TILE);
}

gw_status gw_cpu_sum_leaves(int device, const gw_leaf_sum *sum) {
    summing job = {sum, gw_current_instruction_set()->sum_leaf_tile[sum->is_single],
                   GW_CEIL_DIV(sum->transposed ? sum->node_count : sum->largest, GW_CPU_PAIR_TILE)};
    gw_parallel_for(sum->leaf_count * job.tiles, GW_MAX_THREADS, run_tile, &job);
    return gw_success();
}
