/* Common to the CUDA files: error handling, launch geometry, and the entries of gw_backend. */
#ifndef GW_BACKEND_CUH
#define GW_BACKEND_CUH

#include <cuda_runtime.h>

#include "gridwave.h"

/* Says what the error means to a user, and clears it. */
gw_status gw_cuda_status(cudaError_t error);
#define CUDA_TRY(call) GW_TRY(gw_cuda_status(call))

/* Every entry starts here: makes the device current on this thread, and gives its stream. */
gw_status gw_enter(int device, cudaStream_t *stream);

/* A gw_value that one instruction moves. */
#ifdef GW_SINGLE
typedef float2 gw_packed;
#else
typedef double2 gw_packed;
#endif

enum { WARP = 32 };
enum { GW_MAX_DEVICES = 64, GW_LOOP_THREADS = 256, GW_LOOP_BLOCKS = 1 << 14 };

/* A one-dimensional grid strides over the indices, so no size meets a limit of the grid. */
#define FOR_EACH_INDEX(index, count)                                                               \
    for (int64_t index = (int64_t)blockIdx.x * blockDim.x + threadIdx.x; index < (count);          \
         index += (int64_t)gridDim.x * blockDim.x)

/* Lets a kernel take a parameter's address without each thread copying it. */
#define GW_PARAMETER const __grid_constant__

/* room.cu: checks that there is free memory for CUDA to load code into. A `use` is any number that
 * identifies some code: a kernel's address, a plan, a hash of a product's sizes. */
enum { GW_CODE_ROOM = 64 << 20 };
gw_status gw_require_room(size_t bytes);
gw_status gw_room_for_use(int device, uint64_t use);
void gw_forget_use(int device, uint64_t use);
bool gw_is_full(void);

static inline uint64_t gw_mix(uint64_t hash, uint64_t value) {
    return ((hash ^ (hash >> 29)) + value) * 0x9E3779B97F4A7C15;
}

/* Marks a shortage of memory as safe to retry. For a step that leaves nothing behind if it
 * fails. */
static inline gw_status gw_repeatable(gw_status status) {
    return status.code == GW_NO_MEMORY ? gw_failure(GW_NO_ROOM, status.message) : status;
}

/* Launches with dynamic shared memory. An entry launches at most one kernel, so one that cannot
 * start has done nothing, and may be retried. */
template <typename... Parameters, typename... Arguments>
gw_status gw_launch_sharing(int device, void (*kernel)(Parameters...), int64_t blocks, dim3 threads,
                            size_t shared_bytes, Arguments... arguments) {
    cudaStream_t stream;
    GW_TRY(gw_enter(device, &stream));
    GW_TRY(gw_room_for_use(device, (uintptr_t)kernel));
    kernel<<<(unsigned)blocks, threads, shared_bytes, stream>>>(arguments...);
    return gw_repeatable(gw_cuda_status(cudaGetLastError()));
}

template <typename... Parameters, typename... Arguments>
gw_status gw_launch(int device, void (*kernel)(Parameters...), int64_t blocks, int threads,
                    Arguments... arguments) {
    return gw_launch_sharing(device, kernel, blocks, threads, 0, arguments...);
}

/* For kernels that walk `count` indices with FOR_EACH_INDEX. */
template <typename... Parameters, typename... Arguments>
gw_status gw_launch_over(int device, void (*kernel)(Parameters...), int64_t count,
                         Arguments... arguments) {
    int64_t blocks = GW_MIN(GW_CEIL_DIV(count, GW_LOOP_THREADS), (int64_t)GW_LOOP_BLOCKS);
    return gw_launch(device, kernel, blocks, GW_LOOP_THREADS, arguments...);
}

/* How many blocks of a kernel the whole GPU runs at once. */
template <typename Kernel>
gw_status gw_resident_blocks(int device, Kernel kernel, int threads, int64_t *blocks) {
    cudaStream_t stream;
    int each, multiprocessors;
    GW_TRY(gw_enter(device, &stream));
    GW_TRY(gw_room_for_use(device, (uintptr_t)kernel));
    GW_TRY(gw_repeatable(
        gw_cuda_status(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&each, kernel, threads, 0))));
    CUDA_TRY(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, device));
    *blocks = (int64_t)GW_MAX(each, 1) * multiprocessors;
    return gw_success();
}

/* As gw_launch_over, with few blocks, since each first fills a table. They come in whole waves. */
template <typename... Parameters, typename... Arguments>
gw_status gw_launch_lasting(int device, void (*kernel)(Parameters...), int64_t count,
                            Arguments... arguments) {
    const int waves = 2;
    int64_t resident;
    GW_TRY(gw_resident_blocks(device, kernel, GW_LOOP_THREADS, &resident));
    int64_t blocks = GW_MIN(GW_CEIL_DIV(count, GW_LOOP_THREADS), waves * resident);
    return gw_launch(device, kernel, blocks, GW_LOOP_THREADS, arguments...);
}

/* As gw_launch_over, for kernels whose first parameter is a gw_loop. */
template <typename... Parameters, typename... Arguments>
gw_status gw_launch_loop(int device, void (*kernel)(Parameters...), const gw_loop *loop,
                         Arguments... arguments) {
    return gw_launch_over(device, kernel, loop->size, *loop, arguments...);
}

/* runtime.cu */
gw_status gw_cuda_count(int *devices);
gw_status gw_cuda_describe(int device, gw_description *description);
gw_status gw_open_stream(cudaStream_t *stream); /* unless it is open already */
gw_status gw_cuda_open(int device, void **stream);
gw_status gw_cuda_synchronize(int device);
gw_status gw_cuda_wait_for_others(int device);
gw_status gw_cuda_order_streams(int device, void *earlier, void *later);
gw_status gw_cuda_run_compiled(int device, void *kernel, int blocks, int threads,
                               void **parameters);
void *gw_current_context(void);
void gw_restore_context(void *context);

/* memory.cu */
gw_status gw_cuda_allocate(int device, int64_t bytes, void **block);
gw_status gw_cuda_release(int device, void *block, int64_t bytes);
gw_status gw_cuda_pin(int device, void *host_block, int64_t bytes);
gw_status gw_cuda_unpin(int device, void *host_block, int64_t bytes);

/* transfer.cu */
gw_status gw_cuda_open_transfers(int device);
gw_status gw_cuda_finish_transfers(int device);
gw_status gw_cuda_move_rows(int device, const gw_row_move *move, int slot);
gw_status gw_cuda_wait_for_slot(int device, int slot);

/* copy.cu */
gw_status gw_cuda_copy(int device, const gw_loop *loop);

/* elementwise.cu */
gw_status gw_cuda_multiply_add(int device, const gw_loop *loop, double factor);
gw_status gw_cuda_multiply(int device, const gw_loop *loop);
gw_status gw_cuda_saturate(int device, const gw_loop *loop);
gw_status gw_cuda_add_parts(int device, const gw_loop *loop, int64_t count, int64_t stride);
gw_status gw_cuda_open_extrema(int device);
gw_status gw_cuda_extrema(int device, const gw_loop *loop, gw_range *range);

/* scatter.cu */
gw_status gw_cuda_index_offsets(int device, const gw_loop *loop, int64_t length, int64_t stride);
gw_status gw_cuda_scatter_add(int device, const gw_loop *loop);
gw_status gw_cuda_add_sums(int device, const gw_loop *loop);
gw_status gw_cuda_reorder(int device, const gw_loop *loop, int64_t stride, bool back);

/* points.cu */
gw_status gw_cuda_place_points(int device, const gw_loop *loop, const gw_placement *placement,
                               gw_point *points);

/* pairs.cu */
enum { GW_PAIR_THREADS = 128, GW_PAIR_TARGETS_PER_THREAD = 4 };
enum { GW_MATRIX_COMPONENTS = 3 }; /* the fewest for which Hopper's tensor cores are quicker */
gw_status gw_cuda_count_pair_tasks(int device, int64_t *tasks);
gw_status gw_cuda_count_pair_tasks_single(int device, int64_t *tasks);
gw_status gw_cuda_sum_pairs(int device, const gw_pair_sum *sum);
gw_status gw_cuda_sum_pairs_single(int device, const gw_pair_sum *sum);

/* wave_table.cu */
gw_status gw_cuda_fill_table(int device, const gw_wave_table *table);

/* path.cu */
gw_status gw_cuda_path_weights(int device, const gw_loop *loop, const gw_path_series *series);

/* aliasing.cu */
gw_status gw_cuda_check_aliasing(int device, const gw_aliasing_check *check);

/* barycentric.cu */
gw_status gw_cuda_fill_matrix(int device, const gw_interpolation_matrix *matrix);

/* levels.cu */
gw_status gw_cuda_recentre(int device, const gw_recentring *job);
gw_status gw_cuda_recentre_single(int device, const gw_recentring *job);

/* leaves.cu */
gw_status gw_cuda_sum_leaves(int device, const gw_leaf_sum *sum);
gw_status gw_cuda_sum_leaves_single(int device, const gw_leaf_sum *sum);

/* kd_tree.cu */
gw_status gw_cuda_project_points(int device, const gw_projection *job);
gw_status gw_cuda_split_tiles(int device, const gw_tree_level *level);

/* folding.cu */
gw_status gw_cuda_fold(int device, const gw_folding *job);

/* plane_waves.cu */
gw_status gw_cuda_carry_waves(int device, const gw_plane_waves *job);

/* components.cu */
gw_status gw_cuda_apply_obliquity(int device, const gw_loop *loop, gw_wave_kind kind);
gw_status gw_cuda_polarise(int device, const gw_loop *loop, const gw_polarising *job);
gw_status gw_cuda_mix_components(int device, const gw_loop *loop, const gw_mixing *job);

/* convolution.cu */
enum { GW_CUDA_CONVOLUTION_RUN = 15 }; /* odd, so that threads' runs start in different banks */
gw_status gw_cuda_convolve(int device, const gw_convolution *job);
gw_status gw_cuda_convolve_single(int device, const gw_convolution *job);

/* limbs.cu */
gw_status gw_cuda_split_limb(int device, const gw_loop *loop, int shift, int bits);
gw_status gw_cuda_join_limb(int device, const gw_loop *loop, int shift);

/* bilinear.cu */
gw_status gw_cuda_find_places(int device, const gw_loop *loop, const gw_grid_axis *axis);
gw_status gw_cuda_interpolate(int device, const gw_loop *loop, const gw_grid *grid);

/* cells.cu */
gw_status gw_cuda_locate(int device, const gw_cell_search *job);
gw_status gw_cuda_gather(int device, const gw_gather *job);

/* deposit.cu */
gw_status gw_cuda_deposit(int device, const gw_deposit *job);
gw_status gw_cuda_drain(int device, const gw_drain *job);

/* gravity.cu */
gw_status gw_cuda_sum_gravity(int device, const gw_gravity_sum *sum);

/* line_fft.cu */
gw_status gw_cuda_transform_lines(int device, const gw_loop *loop, const gw_line_fft *job);
gw_status gw_cuda_transform_lines_single(int device, const gw_loop *loop, const gw_line_fft *job);

/* flat.cu */
gw_status gw_cuda_flat_step(int device, const gw_flat_step *step);
gw_status gw_cuda_flat_step_single(int device, const gw_flat_step *step);

/* matmul.cu */
gw_status gw_cuda_load_blas(const char *library);
gw_status gw_cuda_matmul(int device, const gw_product *product);

/* fft.cu */
gw_status gw_cuda_load_fft(const char *library);
gw_status gw_cuda_plan_fft(int device, const gw_fft_shape *shape, int *plan, int64_t *work_bytes);
gw_status gw_cuda_run_fft(int device, int plan, gw_fft_kind kind, bool is_single, void *in,
                          void *out, void *work);
gw_status gw_cuda_destroy_fft(int device, int plan);

#endif
