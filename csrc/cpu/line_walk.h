/* Transforms one line after another, in the precision of the file that includes this. */
#ifndef GW_LINE_WALK_H
#define GW_LINE_WALK_H

#include <stdlib.h>

#include "formula/line_fft.h"

static inline gw_status gw_walk_lines(const gw_loop *loop, const gw_line_fft *job) {
    gw_value *staged = malloc(gw_staged_bytes(job));
    if (!staged)
        return gw_failure(GW_NO_MEMORY, "there is no memory for a line of an FFT");
    for (int64_t index = 0; index < loop->size; index++) {
        gw_line line = gw_line_at(loop, index, staged + index % job->together);
        for (int step = 0; step < gw_line_steps(loop, job); step++) {
            int radix = job->radix[gw_level_of(job, step)];
            for (int number = 0; number < job->length / radix; number++)
                gw_butterfly(job, line, step, radix, number);
        }
    }
    free(staged);
    return gw_success();
}

gw_status gw_walk_lines_single(const gw_loop *loop, const gw_line_fft *job);

#endif
