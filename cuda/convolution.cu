/* A block makes one tile of outputs at a time. Each thread keeps a run of neighbouring sums in
 * registers, and slides it along the rows of taps, over data that is staged in shared memory.
 *
 * A tap costs 15 multiply-adds and two loads, so the float64 unit is the limit on large kernels,
 * and device memory on those up to about 7 x 7. */
#include <cuda_pipeline_primitives.h>

#include "backend.cuh"
#include "formula/convolution.h"

enum { THREADS = GW_TILE_RUNS, BLOCKS_PER_SM = 4 };
static_assert((int)GW_RUN_LENGTH == (int)GW_CUDA_CONVOLUTION_RUN, "a thread has one run");

/* How the threads share out a tile's elements for device memory: side by side along its rows. */
typedef struct {
    int row, row_step, column, column_step;
} sweep;

GW_INLINE sweep sweep_for(const gw_tiling *tiling) {
    int side_by_side = GW_MIN(4 * tiling->columns / GW_RUN_LENGTH, (int)THREADS);
    sweep own = {(int)threadIdx.x / side_by_side, THREADS / side_by_side,
                 (int)threadIdx.x % side_by_side, side_by_side};
    return own;
}

/* Returns whether this thread's taps are all finite. */
GW_INLINE bool stage_taps(double *taps, const gw_convolution *job, gw_tap_block block) {
    bool finite = true;
    int width = (int)block.columns.count, count = width * (int)block.rows.count;
    for (int i = threadIdx.x; i < count; i += THREADS) {
        double tap = taps[i] = gw_reversed_tap(job, block, i / width, i % width);
        finite &= isfinite(tap);
    }
    return finite;
}

GW_INLINE int clamp(int64_t value, int most) {
    return (int)GW_MIN(GW_MAX(value, 0), most);
}

/* The copies are asynchronous, so a thread has all of its loads in flight at once. */
GW_INLINE void stage_data(double *staged, const gw_convolution *job, gw_tile tile,
                          gw_tap_block block, sweep own) {
    const gw_convolved_axis *y = &job->axis[job->axes - 2], *x = y + 1;
    tile.columns.count = GW_CEIL_DIV((int)tile.columns.count, GW_RUN_LENGTH) * GW_RUN_LENGTH;
    gw_span rows = gw_reach(y, tile.rows, block.rows);
    gw_span columns = gw_reach(x, tile.columns, block.columns);
    int height = (int)rows.count, width = (int)columns.count;
    int top = clamp(-rows.first, height), bottom = clamp(y->data - rows.first, height);
    int left = clamp(-columns.first, width), right = clamp(x->data - columns.first, width);

    int64_t step = own.row_step * y->data_stride;
    const char *corner = block.data + (rows.first + own.row) * y->data_stride;
    for (int column = own.column; column < width; column += own.column_step) {
        const char *from = corner + (columns.first + column) * x->data_stride;
        double *to = &staged[own.row * job->tiling.pitch + column];
        int end = column >= left && column < right ? bottom : 0;
        for (int row = own.row; row < height; row += own.row_step) {
            if (row >= top && row < end)
                __pipeline_memcpy_async(to, from, sizeof(double));
            else
                *to = 0;
            from += step;
            to += own.row_step * job->tiling.pitch;
        }
    }
    __pipeline_commit();
}

/* Through shared memory, since a thread's run lies along the way that a warp's stores should. */
GW_INLINE void store_tile(double *staged, const gw_convolution *job, gw_tile tile,
                          const double *sums, sweep own) {
    const gw_convolved_axis *y = &job->axis[job->axes - 2], *x = y + 1;
    GW_UNROLL
    for (int r = 0; r < GW_RUN_LENGTH; r++)
        staged[threadIdx.x * GW_RUN_LENGTH + r] = sums[r];
    __syncthreads();

    char *corner = gw_tile_corner(job, tile) + own.row * y->out_stride;
    for (int column = own.column; column < (int)tile.columns.count; column += own.column_step) {
        char *to = corner + column * x->out_stride;
        for (int row = own.row; row < (int)tile.rows.count; row += own.row_step) {
            *(double *)to = staged[row * job->tiling.columns + column];
            to += own.row_step * y->out_stride;
        }
    }
}

static __device__ __noinline__ void store_careful_sums(const gw_convolution *job, int64_t number) {
    const gw_convolved_axis *y = &job->axis[job->axes - 2], *x = y + 1;
    gw_tile tile = gw_tile_at(job, number);
    char *corner = gw_tile_corner(job, tile);
    int width = (int)tile.columns.count;
    for (int i = threadIdx.x; i < width * tile.rows.count; i += THREADS)
        *(double *)(corner + i / width * y->out_stride + i % width * x->out_stride) =
            gw_careful_sum(job, tile, i / width, i % width);
}

__global__ void __launch_bounds__(THREADS, BLOCKS_PER_SM)
    convolution_kernel(GW_PARAMETER gw_convolution job) {
    extern __shared__ double staged[];
    __shared__ double taps[GW_STAGED_TAPS];
    gw_tile tile = gw_tile_at(&job, job.first_tile + blockIdx.x);
    sweep own = sweep_for(&job.tiling);
    int pitch = job.tiling.pitch, first = threadIdx.x * GW_RUN_LENGTH;
    int row = first / job.tiling.columns, column = first % job.tiling.columns;
    const double *run = &staged[row * pitch + column];
    bool is_wanted = row < tile.rows.count && column < tile.columns.count;

    double sums[GW_RUN_LENGTH] = {};
    gw_tap_block block;
    for (int64_t number = 0; gw_tap_block_at(&job, tile, number, &block); number++) {
        stage_data(staged, &job, tile, block, own);
        bool finite = stage_taps(taps, &job, block);
        __pipeline_wait_prior(0);
        if (!__syncthreads_and(finite))
            return store_careful_sums(&job, job.first_tile + blockIdx.x);

        int height = is_wanted ? (int)block.rows.count : 0, width = (int)block.columns.count;
#pragma unroll 1
        for (int j = 0; j < height; j++)
#pragma unroll 1
            for (int i = 0; i < width; i += GW_SLIDE)
                gw_slide(sums, run + j * pitch + i, 1, taps + j * width + i, 1, width - i);
        __syncthreads();
    }
    store_tile(staged, &job, tile, sums, own);
}

gw_status gw_cuda_convolve(int device, const gw_convolution *job) {
    cudaStream_t stream;
    GW_TRY(gw_enter(device, &stream));
    size_t bytes =
        sizeof(double) * job->tiling.pitch * (job->tiling.rows + job->tiling.tap_rows - 1);
    convolution_kernel<<<(unsigned)job->tiles, THREADS, bytes, stream>>>(*job);
    return gw_cuda_status(cudaGetLastError());
}
