/* Compiled for each instruction set because the portable one has no instruction for floor. */
#include "cpu/instruction_sets.h"
#include "formula/cells.h"

void GW_NAME_FOR(gw_locate_span, GW_SET)(const void *context, int64_t begin, int64_t end) {
    const gw_cell_search job = *(const gw_cell_search *)context; /* stores cannot alias a local */
    for (int64_t particle = begin; particle < end; particle++)
        for (int axis = 0; axis < job.slab.dims; axis++)
            gw_locate(&job, &job.ruler[axis], particle, axis);
}
