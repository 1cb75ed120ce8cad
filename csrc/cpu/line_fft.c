/* Spreads lines over the threads; vector/line_span.c does the arithmetic. */
#include <stdatomic.h>

#include "cpu.h"
#include "instruction_sets.h"
#include "threads.h"

/* A span is whole vectors of any instruction set. Each makes its own tables, so there are few. */
enum { WIDEST_VECTOR = 16, SPAN_SAMPLES = 1 << 17, FEWEST_SPANS = 8 };

typedef struct {
    const gw_loop *loop;
    const gw_line_fft *job;
    atomic_bool *lacks_memory;
} task;

static void run_span(const void *context, int64_t begin, int64_t end) {
    const task *all = context;
    const gw_instruction_set *set = gw_current_instruction_set();
    if (!set->transform_line_span[all->job->is_single](all->loop, all->job, begin, end))
        *all->lacks_memory = true;
}

gw_status gw_cpu_transform_lines(int device, const gw_loop *loop, const gw_line_fft *job) {
    atomic_bool lacks_memory = false;
    task all = {loop, job, &lacks_memory};
    int64_t lines = GW_MIN(SPAN_SAMPLES / job->length, GW_CEIL_DIV(loop->size, FEWEST_SPANS));
    int64_t span = GW_CEIL_DIV(lines, WIDEST_VECTOR) * WIDEST_VECTOR;
    gw_parallel_spans(loop->size, span, run_span, &all);
    return lacks_memory ? gw_failure(GW_NO_MEMORY, "there is no memory for an FFT's lines")
                        : gw_success();
}
