#include "formula/aliasing.h"

#include "cpu.h"
#include "threads.h"

enum { BLOCKS_PER_TASK = 64 };

static void run_blocks(void *survey, int64_t task) {
    int64_t end = GW_MIN((task + 1) * BLOCKS_PER_TASK, gw_survey_size(survey));
    for (int64_t block = task * BLOCKS_PER_TASK; block < end; block++)
        gw_survey_block(survey, block);
}

gw_status gw_cpu_survey_turns(int device, const gw_turn_survey *survey) {
    int64_t tasks = GW_CEIL_DIV(gw_survey_size(survey), BLOCKS_PER_TASK);
    gw_parallel_for(tasks, GW_MAX_THREADS, run_blocks, (void *)survey);
    return gw_success();
}
