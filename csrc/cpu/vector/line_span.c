/* Transforms a span of lines, a vector of them at a time; see formula/line_fft.h. The arrays are
 * read and written in passes of their own, in order, so that the hardware can fetch ahead. */
#include <stdlib.h>

#include "cpu/instruction_sets.h"
#include "formula/line_fft.h"

enum { AHEAD = 16 }; /* elements of a column, which the hardware does not fetch ahead */

typedef struct {
    const gw_line_fft *job;
    gw_phasor *staged;
    gw_twiddles *twiddles[GW_MOST_LEVELS]; /* for each place in a part of the line */
    int *bins;                             /* where each is staged, once the last level is done */
} work_space;

GW_INLINE void run_butterflies(gw_phasor *part, ptrdiff_t spacing, const gw_twiddles *twiddles,
                               int count, int radix, bool is_back) {
    for (int place = 0; place < count; place++) {
        gw_phasor values[GW_LARGEST_RADIX];
        GW_UNROLL_LONG
        for (int r = 0; r < radix; r++)
            values[r] = part[place + r * spacing];
        if (place > 0 && is_back)
            gw_twiddle_all(values, radix, &twiddles[place]);
        gw_radix_dft(values, radix);
        if (place > 0 && !is_back)
            gw_twiddle_all(values, radix, &twiddles[place]);
        GW_UNROLL_LONG
        for (int r = 0; r < radix; r++)
            part[place + r * spacing] = values[r];
    }
}

/* Depth first, so that the later levels work within the nearest cache. */
// NOLINTNEXTLINE(misc-no-recursion)
static void transform(const work_space *space, gw_phasor *part, int level, bool is_back) {
    const gw_line_fft *job = space->job;
    int radix = job->radix[level], parts = level + 1 < job->levels ? radix : 0;
    ptrdiff_t spacing = gw_staged_spacing(job, level);
    for (int r = 0; r < parts && is_back; r++)
        transform(space, part + r * spacing, level + 1, true);
    switch (radix) {
#define CASE(radix)                                                                                \
    case radix:                                                                                    \
        run_butterflies(part, spacing, space->twiddles[level], job->rest[level], radix, is_back);  \
        break;
        GW_RADICES(CASE)
    default:
        break;
    }
    for (int r = 0; r < parts && !is_back; r++)
        transform(space, part + r * spacing, level + 1, false);
}

GW_INLINE void fetch_ahead(const gw_lines *lines, int operand, int64_t stride, int place) {
    for (int lane = 0; lane < GW_LINES; lane += GW_MAX(GW_LINES / 2 - 1, 1))
        __builtin_prefetch(gw_offset(lines->first[lane].at[operand], (place + AHEAD) * stride));
}

static void transform_lines(const work_space *space, const gw_lines lines) {
    const gw_line_fft job = *space->job; /* a local stays in registers */
    int rest = job.rest[0], pitch = gw_staged_pitch(&job);
    for (int part = 0, n = 0; part < job.radix[0]; part++)
        for (int place = 0; place < rest; place++, n++) {
            if (n < job.inputs)
                fetch_ahead(&lines, GW_DATA, job.data_stride, n);
            gw_read_data(&space->staged[part * pitch + place], 1, n, 0, &job, &lines);
        }
    transform(space, space->staged, 0, false);
    if (lines.has_spectrum) {
        for (int k = 0; k < job.length; k++)
            gw_times_spectrum(&space->staged[space->bins[k]], 1, k, 0, &job, &lines);
        transform(space, space->staged, 0, true);
    }
    for (int place = 0; place < job.outputs; place++) {
        int k = job.first_output + place, in_order = k / rest * pitch + k % rest;
        gw_phasor value = space->staged[lines.has_spectrum ? in_order : space->bins[k]];
        fetch_ahead(&lines, GW_OUT, job.out_stride, place);
        gw_write_out(&value, 1, k, 0, &job, &lines);
    }
}

/* All of it is one block, which starts at `staged`. */
static work_space make_work_space(const gw_line_fft *job) {
    size_t places = 0, staged = gw_staged_length(job);
    for (int level = 0; level < job->levels; level++)
        places += job->rest[level];
    size_t tables = places * sizeof(gw_twiddles) + job->length * sizeof(int);
    size_t bytes = sizeof(gw_phasor) * (staged + GW_CEIL_DIV(tables, sizeof(gw_phasor)));
    work_space space = {.job = job, .staged = aligned_alloc(sizeof(gw_real), bytes)};
    if (!space.staged)
        return space;

    gw_twiddles *next = (gw_twiddles *)(space.staged + staged);
    for (int level = 0; level < job->levels; level++) {
        space.twiddles[level] = next;
        for (int place = 0; place < job->rest[level]; place++)
            *next++ = gw_twiddles_of((gw_scalar)(place * job->turns[level]), job->radix[level]);
    }
    space.bins = (int *)next;
    for (int k = 0; k < job->length; k++) {
        unsigned digits = k;
        space.bins[k] = (int)gw_take_bin(job, job->levels, &digits);
    }
    return space;
}

bool GW_NAME_FOR(GW_IN_PRECISION(gw_transform_line_span),
                 GW_SET)(const gw_loop *loop, const gw_line_fft *job, int64_t begin, int64_t end) {
    work_space space = make_work_space(job);
    for (int64_t index = begin; index < end && space.staged; index += GW_LINES)
        transform_lines(&space, gw_lines_from(loop, index));
    bool had_memory = space.staged != NULL;
    free(space.staged);
    return had_memory;
}
