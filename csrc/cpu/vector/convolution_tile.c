/* One tile of a direct convolution. Lanes hold neighbouring columns. */
#include <stdalign.h>
#include <string.h>

#include "cpu/cpu.h"
#include "cpu/instruction_sets.h"
#include "formula/convolution.h"
#include "formula/element.h"

enum {
    OUTPUTS = GW_TILE_RUNS * GW_CPU_CONVOLUTION_RUN,
    LANES = GW_LANES,
    WIDE_RUN = GW_RUN_LENGTH * LANES, /* columns in a run of vectors that lie side by side */
};
/* Only the narrowest tile may be narrower than such a run, and that is tall enough to slide down.
 */
_Static_assert(2 * GW_CPU_CONVOLUTION_RUN % WIDE_RUN == 0, "a tile's row holds whole runs");

typedef struct {
    alignas(64) gw_scalar sums[OUTPUTS];
    alignas(64) gw_scalar data[GW_STAGED_TILES * OUTPUTS];
    alignas(64) gw_scalar rests[GW_IS_SINGLE ? OUTPUTS : 8]; /* what gw_carry left of the sums */
    gw_scalar taps[GW_STAGED_TAPS];
    int rows, columns; /* of the outputs that are wanted */
    int tap_rows, tap_columns;
    bool has_rests; /* which pass from one block of taps to the next */
    gw_reach row_reach, column_reach;
    int64_t sum_pitch, pitch;
    const char *out,
        *next_data; /* the corners of this tile's outputs, and of the next one's data */
    int64_t out_pitch, data_pitch;
} staging;

static void copy_scalars(char *to, int64_t to_step, const char *from, int64_t from_step,
                         int64_t count) {
    gw_copy_strided(to, to_step, from, from_step, count, sizeof(gw_scalar));
}

/* Returns whether the taps are all finite. */
static bool stage_taps(staging *staged, const gw_convolution *job, gw_tap_block block) {
    bool finite = true;
    gw_scalar *tap = staged->taps;
    staged->tap_rows = (int)block.rows.count;
    staged->tap_columns = (int)block.columns.count;
    for (int row = 0; row < staged->tap_rows; row++) {
        for (int column = 0; column < staged->tap_columns; column++, tap++) {
            *tap = gw_reversed_tap(job, block, row, column);
            finite &= isfinite(*tap) != 0;
        }
    }
    return finite;
}

/* Copies data as far as whole runs reach, so that no lane works on stale values, which might be
 * slow denormals. */
static void stage_data(staging *staged, const gw_convolution *job, gw_tile tile, gw_tap_block block,
                       int run_rows, int run_columns) {
    const gw_convolved_axis *y = &job->y, *x = &job->x;
    tile.rows.count = GW_CEIL_DIV(tile.rows.count, run_rows) * run_rows;
    tile.columns.count = GW_CEIL_DIV(tile.columns.count, run_columns) * run_columns;
    gw_reach rows = staged->row_reach = gw_reach_of(y, tile.rows, block.rows);
    gw_reach columns = staged->column_reach = gw_reach_of(x, tile.columns, block.columns);
    const char *corner =
        gw_offset(block.data, rows.first * y->data_stride + columns.first * x->data_stride);
    staged->next_data = gw_offset(corner, (block.rows.count - 1) * y->data_stride +
                                              job->tiling.columns * x->data_stride);

    for (int row = 0; row < rows.count; row++) {
        gw_scalar *to = staged->data + row * staged->pitch;
        if (!gw_exists(rows, row) || columns.end - columns.begin < columns.count)
            memset(to, 0, (size_t)columns.count * sizeof *to);
        if (gw_exists(rows, row))
            copy_scalars((char *)(to + columns.begin), sizeof *to,
                         gw_offset(corner, row * y->data_stride + columns.begin * x->data_stride),
                         x->data_stride, columns.end - columns.begin);
    }
}

/* Where vector `r` of the run that starts at that row and column lies among the tile's sums. */
GW_INLINE int64_t place_of(const staging *staged, int64_t row, int64_t column, bool down,
                           int64_t r) {
    return row * staged->sum_pitch + column + r * (down ? staged->sum_pitch : LANES);
}

GW_INLINE void start_run(const staging *staged, int row, int column, bool down, gw_real *sums) {
    if (!GW_IS_SINGLE || !staged->has_rests)
        return;
    GW_UNROLL
    for (int r = 0; r < GW_RUN_LENGTH; r++)
        sums[r] = *(const gw_real *)(staged->rests + place_of(staged, row, column, down, r));
}

GW_INLINE void carry_run(staging *staged, int row, int column, bool down, gw_real *sums) {
    GW_UNROLL
    for (int r = 0; r < GW_RUN_LENGTH; r++)
        gw_carry((gw_real *)(staged->sums + place_of(staged, row, column, down, r)), &sums[r]);
}

/* Adds a run to the tile's sums. It also prefetches what the next copies will touch, so that it
 * arrives during the arithmetic. The guess suits contiguous rows, and does no harm to others. */
GW_INLINE void add_run(staging *staged, int64_t row, int64_t column, bool down, gw_real *sums) {
    bool has_rests = GW_IS_SINGLE && staged->has_rests;
    GW_UNROLL
    for (int r = 0; r < GW_RUN_LENGTH; r++, row += down, column += down ? 0 : LANES) {
        int64_t place = row * staged->sum_pitch + column;
        if (has_rests) {
            gw_carry((gw_real *)(staged->sums + place), &sums[r]);
            *(gw_real *)(staged->rests + place) = sums[r];
        } else {
            *(gw_real *)(staged->sums + place) += sums[r];
        }
        int64_t bytes = column * (int64_t)sizeof(gw_scalar);
        __builtin_prefetch(gw_offset(staged->out, row * staged->out_pitch + bytes), 0, 2);
        __builtin_prefetch(gw_offset(staged->next_data, row * staged->data_pitch + bytes), 0, 2);
    }
}

/* A run is a stack of vectors, and slides down each column of taps. */
static void slide_down(staging *staged) {
    int64_t pitch = staged->pitch;
    for (int row = 0; row < staged->rows; row += GW_RUN_LENGTH) {
        for (int column = 0; column < staged->columns; column += LANES) {
            gw_real sums[GW_RUN_LENGTH] = {0};
            start_run(staged, row, column, true, sums);
            for (int i = 0, chained = 0; i < staged->tap_columns; i++) {
                if (gw_starts_chain(&chained, staged->tap_rows))
                    carry_run(staged, row, column, true, sums);
                gw_slide(sums, staged->data + row * pitch + column + i, pitch, staged->taps + i,
                         staged->tap_columns, staged->tap_rows);
            }
            add_run(staged, row, column, true, sums);
        }
    }
}

/* A run's vectors lie side by side, and slide along the taps that are a vector apart. */
static void slide_along(staging *staged) {
    int width = staged->tap_columns;
    for (int row = 0; row < staged->rows; row++) {
        for (int column = 0; column < staged->columns; column += WIDE_RUN) {
            gw_real sums[GW_RUN_LENGTH] = {0};
            int chained = 0;
            start_run(staged, row, column, false, sums);
            for (int64_t j = 0; j < staged->tap_rows; j++) {
                const gw_scalar *data = staged->data + (row + j) * staged->pitch + column;
                for (int first = 0; first < width; first += GW_SLIDE * LANES) {
                    for (int i = first; i < GW_MIN(first + LANES, width); i++) {
                        int count = GW_CEIL_DIV(width - i, LANES);
                        if (gw_starts_chain(&chained, GW_MIN(count, GW_SLIDE)))
                            carry_run(staged, row, column, false, sums);
                        gw_slide(sums, data + i, LANES, staged->taps + j * width + i, LANES, count);
                    }
                }
            }
            add_run(staged, row, column, false, sums);
        }
    }
}

static void add_existing(staging *staged, gw_scalar *restrict sums, const gw_scalar *restrict data,
                         const gw_scalar *taps) {
    for (int i = 0; i < staged->tap_columns; i++) {
        int end = GW_MIN(staged->column_reach.end - i, staged->columns);
        for (int column = GW_MAX(staged->column_reach.begin - i, 0); column < end; column++)
            sums[column] += taps[i] * data[column + i];
    }
}

/* For taps that are not finite, which would turn the zeros beyond the data's edges into NaN. */
static void skip_zeros(staging *staged) {
    for (int row = 0; row < staged->rows; row++)
        for (int j = 0; j < staged->tap_rows; j++)
            if (gw_exists(staged->row_reach, row + j))
                add_existing(staged, staged->sums + row * staged->sum_pitch,
                             staged->data + (row + j) * staged->pitch,
                             staged->taps + (ptrdiff_t)j * staged->tap_columns);
}

/* Sums over every block of taps, sliding down or along, whichever gives the longer slides. */
static void sum_blocks(staging *staged, const gw_convolution *job, gw_tile tile) {
    const gw_tiling *tiling = &job->tiling;
    bool down = tiling->rows % GW_RUN_LENGTH == 0 &&
                (tiling->tap_rows * LANES > tiling->tap_columns || staged->columns < WIDE_RUN);
    int run_rows = down ? GW_RUN_LENGTH : 1, run_columns = down ? LANES : WIDE_RUN;
    /* Zeroing all of a tile would take longer than a short signal's sums. */
    int64_t last_row = GW_CEIL_DIV(tile.rows.count, run_rows) * run_rows - 1;
    int64_t columns = GW_CEIL_DIV(tile.columns.count, run_columns) * run_columns;
    size_t reached_bytes = (size_t)(last_row * staged->sum_pitch + columns) * sizeof(gw_scalar);
    memset(staged->sums, 0, reached_bytes);
    for (int64_t number = 0;; number++) {
        gw_tap_block block = gw_tap_block_at(job, tile, number);
        staged->has_rests = GW_IS_SINGLE && (number > 0 || !block.is_last);
        if (staged->has_rests && number == 0)
            memset(staged->rests, 0, GW_MIN(reached_bytes, sizeof staged->rests));
        bool finite = stage_taps(staged, job, block);
        stage_data(staged, job, tile, block, run_rows, run_columns);
        (!finite ? skip_zeros : down ? slide_down : slide_along)(staged);
        if (block.is_last)
            return;
    }
}

void GW_NAME_FOR(GW_IN_PRECISION(gw_convolve_tile), GW_SET)(const gw_convolution *job,
                                                            int64_t number) {
    const gw_convolved_axis *y = &job->y, *x = &job->x;
    gw_tile tile = gw_tile_at(job, number);
    staging staged;
    staged.rows = (int)tile.rows.count;
    staged.columns = (int)tile.columns.count;
    staged.sum_pitch = job->tiling.columns;
    staged.pitch = job->tiling.pitch;
    char *out = gw_tile_corner(job, tile);
    staged.out = out;
    staged.out_pitch = y->out_stride;
    staged.data_pitch = y->data_stride;

    sum_blocks(&staged, job, tile);
    for (int row = 0; row < staged.rows; row++)
        copy_scalars(out + row * y->out_stride, x->out_stride,
                     (const char *)(staged.sums + row * staged.sum_pitch), sizeof(gw_scalar),
                     staged.columns);
}
