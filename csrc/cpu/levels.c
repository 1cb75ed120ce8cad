/* Spreads a level of the butterfly over the threads; vector/recentre_span.c does its arithmetic. */
#include "cpu.h"
#include "formula/butterfly.h"
#include "instruction_sets.h"
#include "threads.h"

enum { SAMPLES_PER_TASK = 128 };

static void fill_columns(const void *matrix, int64_t begin, int64_t end) {
    for (int64_t sample = begin; sample < end; sample++)
        gw_fill_weights(matrix, sample);
}

gw_status gw_cpu_fill_matrix(int device, const gw_interpolation_matrix *matrix) {
    gw_parallel_spans(matrix->sample_count, SAMPLES_PER_TASK, fill_columns, matrix);
    return gw_success();
}

typedef struct {
    const gw_recentring *job;
    gw_recentre_span_function *recentre_span;
    int64_t spans;
} recentring;

static void run_span(void *context, int64_t task) {
    const recentring *work = context;
    work->recentre_span(work->job, task / work->spans, task % work->spans * GW_CPU_NODE_SPAN);
}

gw_status gw_cpu_recentre(int device, const gw_recentring *job) {
    recentring work = {job, gw_current_instruction_set()->recentre_span[job->is_single],
                       GW_CEIL_DIV(job->node_count, GW_CPU_NODE_SPAN)};
    gw_parallel_for(job->parent_count * work.spans, GW_MAX_THREADS, run_span, &work);
    return gw_success();
}
