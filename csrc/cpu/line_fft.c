/* The CPU's own transforms are SciPy's. This lets tests run a GPU's where there is none. */
#include "cpu.h"
#include "line_walk.h"

gw_status gw_cpu_transform_lines(int device, const gw_loop *loop, const gw_line_fft *job) {
    return job->is_single ? gw_walk_lines_single(loop, job) : gw_walk_lines(loop, job);
}
