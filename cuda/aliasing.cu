#include "backend.cuh"
#include "formula/aliasing.h"

enum { THREADS = 32 }; /* so that a frame's thousand blocks reach many multiprocessors */

__global__ void survey_kernel(GW_PARAMETER gw_turn_survey survey) {
    FOR_EACH_INDEX (block, gw_survey_size(&survey))
        gw_survey_block(&survey, block);
}

gw_status gw_cuda_survey_turns(int device, const gw_turn_survey *survey) {
    int64_t blocks = GW_MIN(GW_CEIL_DIV(gw_survey_size(survey), THREADS), (int64_t)GW_LOOP_BLOCKS);
    return gw_launch(device, survey_kernel, blocks, THREADS, *survey);
}
