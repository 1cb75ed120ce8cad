#include "formula/cells.h"

#include "cpu.h"
#include "threads.h"

static void locate_span(const void *context, int64_t begin, int64_t end) {
    const gw_cell_search job = *(const gw_cell_search *)context; /* stores cannot alias a local */
    for (int64_t particle = begin; particle < end; particle++)
        for (int axis = 0; axis < job.slab.dims; axis++)
            gw_locate(&job, &job.ruler[axis], particle, axis);
}

gw_status gw_cpu_locate(int device, const gw_cell_search *job) {
    gw_parallel_spans(job->slab.count, GW_CPU_PARTICLE_SPAN, locate_span, job);
    return gw_success();
}
