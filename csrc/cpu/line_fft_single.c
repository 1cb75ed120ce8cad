#define GW_SINGLE
#include "line_walk.h"

gw_status gw_walk_lines_single(const gw_loop *loop, const gw_line_fft *job) {
    return gw_walk_lines(loop, job);
}
