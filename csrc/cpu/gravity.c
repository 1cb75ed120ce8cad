/* Spreads the pairs over the threads; vector/gravity_tile.c does the arithmetic. */
#include "cpu.h"
#include "instruction_sets.h"
#include "threads.h"

static int64_t tiles_of(const gw_gravity_sum *sum) {
    return GW_CEIL_DIV(sum->target_count, GW_CPU_PAIR_TILE);
}

static void run_tile(void *context, int64_t task) {
    const gw_gravity_sum *sum = context;
    gw_current_instruction_set()->sum_gravity_tile(sum, task % tiles_of(sum) * GW_CPU_PAIR_TILE,
                                                   task / tiles_of(sum));
}

gw_status gw_cpu_sum_gravity(int device, const gw_gravity_sum *sum) {
    int64_t splits = GW_CEIL_DIV(sum->source_count, sum->split_size);
    gw_parallel_for(tiles_of(sum) * splits, GW_MAX_THREADS, run_tile, (void *)sum);
    return gw_success();
}
