/* Spreads particles over the threads; vector/locate_span.c and gather_span.c do the work. */
#include "cpu.h"
#include "instruction_sets.h"

enum { PARTICLES_PER_SPAN = 1 << 13 };

gw_status gw_cpu_locate(int device, const gw_cell_search *job) {
    gw_parallel_spans(job->slab.count, PARTICLES_PER_SPAN,
                      gw_current_instruction_set()->locate_span, job);
    return gw_success();
}

gw_status gw_cpu_gather(int device, const gw_gather *job) {
    gw_parallel_spans(job->slab.count, PARTICLES_PER_SPAN,
                      gw_current_instruction_set()->gather_span, job);
    return gw_success();
}
