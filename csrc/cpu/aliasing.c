#include "formula/aliasing.h"

#include "cpu.h"
#include "threads.h"

enum { BLOCKS_PER_TASK = 64 };

static void run_blocks(void *check, int64_t task) {
    int64_t end = GW_MIN((task + 1) * BLOCKS_PER_TASK, gw_checked_blocks(check));
    for (int64_t block = task * BLOCKS_PER_TASK; block < end; block++)
        gw_check_block(check, block);
}

gw_status gw_cpu_check_aliasing(int device, const gw_aliasing_check *check) {
    int64_t tasks = GW_CEIL_DIV(gw_checked_blocks(check), BLOCKS_PER_TASK);
    gw_parallel_for(tasks, GW_MAX_THREADS, run_blocks, (void *)check);
    return gw_success();
}
