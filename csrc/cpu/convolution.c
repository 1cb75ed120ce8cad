/* Spreads a direct convolution over the threads; vector/convolution_tile.c does the arithmetic. */
#include "cpu.h"
#include "instruction_sets.h"
#include "threads.h"

enum { TILES_PER_TASK = 8, MANY_TILES = 512 };

typedef struct {
    const gw_convolution *job;
    gw_convolution_tile_function *convolve_tile;
    int64_t per_task;
} convolving;

static void run_tiles(void *context, int64_t task) {
    const convolving *work = context;
    int64_t end = GW_MIN((task + 1) * work->per_task, work->job->tiles);
    for (int64_t tile = task * work->per_task; tile < end; tile++)
        work->convolve_tile(work->job, work->job->first_tile + tile);
}

gw_status gw_cpu_convolve(int device, const gw_convolution *job) {
    convolving work = {job, gw_current_instruction_set()->convolve_tile[job->is_single], 1};
    if (job->tiles >= MANY_TILES) /* neighbours share cache lines, and prefetch for each other */
        work.per_task = TILES_PER_TASK;
    gw_parallel_for(GW_CEIL_DIV(job->tiles, work.per_task), GW_MAX_THREADS, run_tiles, &work);
    return gw_success();
}
