/* A block makes one tile of outputs at a time. Each thread keeps a run of neighbouring sums in
 * registers, and slides it along the rows of taps, over data that is staged in shared memory.
 *
 * A tap costs 15 multiply-adds and two loads, so arithmetic is the limit on large kernels, and
 * device memory on small ones. */
#include <cuda_pipeline_primitives.h>

#include "backend.cuh"
#include "formula/convolution.h"

enum { THREADS = GW_TILE_RUNS, BLOCKS_PER_SM = 5 };
enum { SWEPT_FOR_A_RUN = 16 }; /* so that one sweep covers a tile, and a small kernel's margin */
static_assert((int)GW_RUN_LENGTH == (int)GW_CUDA_CONVOLUTION_RUN, "a thread has one run");

/* The elements of a tile that one thread loads or stores. Neighbouring threads take neighbouring
 * columns, so that their accesses coalesce. */
typedef struct {
    int row, row_step, column, column_step;
} sweep;

/* With this many threads side by side, which is a power of two, as a tile's rows are. */
GW_INLINE sweep sweep_by(int side_by_side) {
    int shift = __ffs(side_by_side) - 1;
    sweep own = {(int)threadIdx.x >> shift, THREADS >> shift, (int)threadIdx.x & (side_by_side - 1),
                 side_by_side};
    return own;
}

GW_INLINE int rows_of(sweep own, int rows) {
    return (rows - own.row + own.row_step - 1) >> (__ffs(own.row_step) - 1);
}

/* Returns whether this thread's taps are all finite. */
GW_INLINE bool stage_taps(gw_scalar *taps, const gw_convolution *job, gw_tap_block block) {
    bool finite = true;
    int width = (int)block.columns.count, count = width * (int)block.rows.count;
#pragma unroll 1
    for (int i = threadIdx.x; i < count; i += THREADS) {
        gw_scalar tap = taps[i] = gw_reversed_tap(job, block, i / width, i % width);
        finite &= isfinite(tap);
    }
    return finite;
}

/* The copies are asynchronous, so a thread has all of its loads in flight at once. */
GW_INLINE void stage_data(gw_scalar *staged, const gw_convolution *job, const char *plane,
                          gw_reach rows, gw_reach columns, sweep own) {
    const gw_convolved_axis *y = &job->y, *x = &job->x;
    int pitch = job->tiling.pitch;
    if (rows.end - rows.begin < rows.count || columns.end - columns.begin < columns.count) {
        for (int i = threadIdx.x; i < rows.count * pitch; i += THREADS)
            staged[i] = 0;
        __syncthreads();
    }
    int row = rows.begin + own.row, count = rows_of(own, rows.end - rows.begin);
    int64_t step = own.row_step * y->data_stride;
    const char *first_row = plane + (rows.first + row) * y->data_stride;
#pragma unroll 1
    for (int column = columns.begin + own.column; column < columns.end; column += own.column_step) {
        const char *from = first_row + (columns.first + column) * x->data_stride;
        gw_scalar *to = &staged[row * pitch + column];
#pragma unroll 4
        for (int n = 0; n < count; n++, to += own.row_step * pitch, from += step)
            __pipeline_memcpy_async(to, from, sizeof(gw_scalar));
    }
    __pipeline_commit();
}

/* Goes through shared memory: a thread holds neighbouring outputs, but coalesced stores need those
 * in neighbouring threads. */
GW_INLINE void store_tile(gw_scalar *staged, const gw_convolution *job, gw_tile tile,
                          const gw_scalar *sums, sweep own) {
    const gw_convolved_axis *y = &job->y, *x = &job->x;
    GW_UNROLL
    for (int r = 0; r < GW_RUN_LENGTH; r++)
        staged[threadIdx.x * GW_RUN_LENGTH + r] = sums[r];
    __syncthreads();

    char *corner = gw_tile_corner(job, tile) + own.row * y->out_stride;
    int pitch = job->tiling.columns, count = rows_of(own, (int)tile.rows.count);
    int64_t step = own.row_step * y->out_stride;
#pragma unroll 1
    for (int column = own.column; column < (int)tile.columns.count; column += own.column_step) {
        char *to = corner + column * x->out_stride;
        const gw_scalar *from = &staged[own.row * pitch + column];
#pragma unroll 4
        for (int n = 0; n < count; n++, from += own.row_step * pitch, to += step)
            *(gw_scalar *)to = *from;
    }
}

/* A thread's outputs. Doubles use only `sums`. */
typedef struct {
    gw_scalar sums[GW_RUN_LENGTH], totals[GW_RUN_LENGTH];
    int chained;
} run_sums;

GW_INLINE void make_room(run_sums *outputs, int terms) {
    if (gw_starts_chain(&outputs->chained, terms)) {
        GW_UNROLL
        for (int r = 0; r < GW_RUN_LENGTH; r++)
            gw_carry(&outputs->totals[r], &outputs->sums[r]);
    }
}

/* Takes `count` taps of each row, MOST at most. The recursion makes the count a constant, so that
 * the compiler can issue all the loads first. */
template <int MOST>
GW_INLINE void slide_rows(run_sums *outputs, const gw_scalar *data, int pitch,
                          const gw_scalar *taps, int width, int height, int count) {
    if constexpr (MOST > 1)
        if (count < MOST)
            return slide_rows<MOST - 1>(outputs, data, pitch, taps, width, height, count);
#pragma unroll 1
    for (int j = 0; j < height; j++) {
        make_room(outputs, MOST);
        gw_slide(outputs->sums, data + j * pitch, 1, taps + j * width, 1, MOST);
    }
}

__global__ void __launch_bounds__(THREADS, BLOCKS_PER_SM)
    GW_IN_PRECISION(convolution_kernel)(GW_PARAMETER gw_convolution job) {
    extern __shared__ gw_scalar staged[];
    __shared__ gw_scalar taps[GW_STAGED_TAPS];
    gw_tile tile = gw_tile_at(&job, job.first_tile + blockIdx.x);
    const gw_convolved_axis *y = &job.y, *x = &job.x;
    gw_span whole_runs = {tile.columns.first,
                          GW_CEIL_DIV((int)tile.columns.count, GW_RUN_LENGTH) * GW_RUN_LENGTH};
    int runs = job.tiling.columns / GW_RUN_LENGTH, pitch = job.tiling.pitch;
    sweep own = sweep_by(GW_MIN(SWEPT_FOR_A_RUN * runs, (int)THREADS)), place = sweep_by(runs);
    int row = place.row, column = place.column * GW_RUN_LENGTH;
    const gw_scalar *run = &staged[row * pitch + column];
    bool is_wanted = row < tile.rows.count && column < tile.columns.count;

    run_sums outputs = {};
    for (int64_t number = 0;; number++) {
        gw_tap_block block = gw_tap_block_at(&job, tile, number);
        gw_reach rows = gw_reach_of(y, tile.rows, block.rows);
        gw_reach columns = gw_reach_of(x, whole_runs, block.columns);
        stage_data(staged, &job, block.data, rows, columns, own);
        bool finite = stage_taps(taps, &job, block);
        __pipeline_wait_prior(0);

        int height = is_wanted ? (int)block.rows.count : 0, width = (int)block.columns.count;
        if (__syncthreads_and(finite)) {
#pragma unroll 1
            for (int i = 0; i < width; i += GW_SLIDE)
                slide_rows<GW_SLIDE>(&outputs, run + i, pitch, taps + i, width, height, width - i);
        } else {
#pragma unroll 1
            for (int tap = 0; tap < height * width; tap++) {
                int j = tap / width, i = tap % width;
                make_room(&outputs, 1);
                GW_UNROLL
                for (int r = 0; r < GW_RUN_LENGTH; r++)
                    if (gw_exists(rows, row + j) && gw_exists(columns, column + i + r))
                        outputs.sums[r] += taps[tap] * run[j * pitch + i + r];
            }
        }
        __syncthreads();
        if (block.is_last)
            break;
    }
    if (GW_IS_SINGLE) {
        GW_UNROLL
        for (int r = 0; r < GW_RUN_LENGTH; r++)
            outputs.sums[r] += outputs.totals[r];
    }
    store_tile(staged, &job, tile, outputs.sums, own);
}

gw_status GW_IN_PRECISION(gw_cuda_convolve)(int device, const gw_convolution *job) {
    size_t bytes =
        sizeof(gw_scalar) * job->tiling.pitch * (job->tiling.rows + job->tiling.tap_rows - 1);
    return gw_launch_sharing(device, GW_IN_PRECISION(convolution_kernel), job->tiles, THREADS,
                             bytes, *job);
}
