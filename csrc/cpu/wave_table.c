/* Spreads a wave table over the threads; vector/table_tile.c does the arithmetic. */
#include "cpu.h"
#include "instruction_sets.h"
#include "threads.h"

enum { TILES_PER_TASK = 16 };

typedef struct {
    const gw_wave_table *table;
    gw_table_tile_function *fill_tile;
    int64_t across, tiles;
} filling;

static void run_tiles(void *context, int64_t task) {
    const filling *job = context;
    int64_t end = GW_MIN((task + 1) * TILES_PER_TASK, job->tiles);
    for (int64_t tile = task * TILES_PER_TASK; tile < end; tile++)
        job->fill_tile(job->table, tile / job->across, tile % job->across * GW_CPU_TABLE_TILE);
}

gw_status gw_cpu_fill_table(int device, const gw_wave_table *table) {
    int64_t across = GW_CEIL_DIV(table->column_count, GW_CPU_TABLE_TILE);
    filling job = {table, gw_current_instruction_set()->fill_table_tile, across,
                   across * table->row_count};
    gw_parallel_for(GW_CEIL_DIV(job.tiles, TILES_PER_TASK), GW_MAX_THREADS, run_tiles, &job);
    return gw_success();
}
