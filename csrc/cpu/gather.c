#include "cpu.h"
#include "formula/cloud.h"
#include "threads.h"

GW_INLINE void gather_as(const gw_gather *job, int dims, int64_t begin, int64_t end) {
    for (int64_t particle = begin; particle < end; particle++) {
        if (job->is_complex)
            gw_gather_particle(job, dims, GW_COMPLEX, particle);
        else
            gw_gather_particle(job, dims, GW_REAL, particle);
    }
}

static void gather_span(const void *context, int64_t begin, int64_t end) {
    const gw_gather job = *(const gw_gather *)context; /* stores cannot alias a local */
    if (job.slab.dims == 1)
        gather_as(&job, 1, begin, end);
    else if (job.slab.dims == 2)
        gather_as(&job, 2, begin, end);
    else
        gather_as(&job, 3, begin, end);
}

gw_status gw_cpu_gather(int device, const gw_gather *job) {
    gw_parallel_spans(job->slab.count, GW_CPU_PARTICLE_SPAN, gather_span, job);
    return gw_success();
}
