/* Each copy of the bins belongs to one task, since an atomic add costs many plain ones.
 * vector/deposit_span.c does the adding. */
#include "formula/deposit.h"

#include "cpu.h"
#include "instruction_sets.h"
#include "threads.h"

enum { NODES_PER_SPAN = 1 << 13 };

static int64_t particles_per_copy(const gw_deposit *job) {
    return GW_CEIL_DIV(job->slab.count, job->bins.copies);
}

static void deposit_span(const void *context, int64_t begin, int64_t end) {
    const gw_deposit *job = context;
    gw_current_instruction_set()->deposit_span(job, begin / particles_per_copy(job), begin, end);
}

gw_status gw_cpu_deposit(int device, const gw_deposit *job) {
    gw_parallel_spans(job->slab.count, particles_per_copy(job), deposit_span, job);
    return gw_success();
}

static void drain_span(const void *context, int64_t begin, int64_t end) {
    const gw_drain job = *(const gw_drain *)context; /* stores cannot alias a local */
    int last = job.bins.dims - 1;
    for (int64_t index = begin; index < end;) {
        int64_t node[GW_SPACE];
        gw_unravel_node(&job.bins, index, node);
        for (; index < end && node[last] < job.bins.axis[last].count; index++, node[last]++)
            gw_drain_node(&job, index, node);
    }
}

gw_status gw_cpu_drain(int device, const gw_drain *job) {
    gw_parallel_spans(job->nodes, NODES_PER_SPAN, drain_span, job);
    return gw_success();
}
