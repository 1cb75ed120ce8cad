#include "backend.cuh"

/* An entry changes the thread's current CUDA context, which other libraries rely on. This restores
 * it. */
template <auto entry, typename... Arguments> static gw_status as_guest(Arguments... arguments) {
    void *callers = gw_current_context();
    gw_status status = entry(arguments...);
    gw_restore_context(callers);
    return status;
}

/* For an entry that is compiled in each precision. */
template <auto in_double, auto in_single, typename Job>
static gw_status in_precision(int device, const Job *job) {
    return job->is_single ? as_guest<in_single>(device, job) : as_guest<in_double>(device, job);
}
#define IN_BOTH(entry) in_precision<entry, entry##_single>

static gw_status count_pair_tasks(int device, bool is_single, int64_t *tasks) {
    return (is_single ? gw_cuda_count_pair_tasks_single : gw_cuda_count_pair_tasks)(device, tasks);
}

static gw_status transform_lines(int device, const gw_loop *loop, const gw_line_fft *job) {
    return (job->is_single ? gw_cuda_transform_lines_single : gw_cuda_transform_lines)(device, loop,
                                                                                       job);
}

extern "C" const int gw_cuda_version = CUDART_VERSION;

extern "C" const gw_backend gw_cuda_backend = {
    .count = gw_cuda_count,
    .describe = gw_cuda_describe,
    .open = as_guest<gw_cuda_open>,
    .synchronize = as_guest<gw_cuda_synchronize>,
    .wait_for_others = as_guest<gw_cuda_wait_for_others>,
    .order_streams = as_guest<gw_cuda_order_streams>,
    .allocate = as_guest<gw_cuda_allocate>,
    .release = as_guest<gw_cuda_release>,
    .pin = as_guest<gw_cuda_pin>,
    .unpin = as_guest<gw_cuda_unpin>,
    .move_rows = as_guest<gw_cuda_move_rows>,
    .wait_for_slot = as_guest<gw_cuda_wait_for_slot>,
    .copy = as_guest<gw_cuda_copy>,
    .multiply_add = as_guest<gw_cuda_multiply_add>,
    .add_parts = as_guest<gw_cuda_add_parts>,
    .multiply = as_guest<gw_cuda_multiply>,
    .saturate = as_guest<gw_cuda_saturate>,
    .extrema = as_guest<gw_cuda_extrema>,
    .index_offsets = as_guest<gw_cuda_index_offsets>,
    .scatter_add = as_guest<gw_cuda_scatter_add>,
    .add_sums = as_guest<gw_cuda_add_sums>,
    .reorder = as_guest<gw_cuda_reorder>,
    .place_points = as_guest<gw_cuda_place_points>,
    .count_pair_tasks = as_guest<count_pair_tasks>,
    .sum_pairs = IN_BOTH(gw_cuda_sum_pairs),
    .fill_table = as_guest<gw_cuda_fill_table>,
    .path_weights = as_guest<gw_cuda_path_weights>,
    .check_aliasing = as_guest<gw_cuda_check_aliasing>,
    .fill_matrix = as_guest<gw_cuda_fill_matrix>,
    .recentre = IN_BOTH(gw_cuda_recentre),
    .sum_leaves = IN_BOTH(gw_cuda_sum_leaves),
    .project_points = as_guest<gw_cuda_project_points>,
    .split_tiles = as_guest<gw_cuda_split_tiles>,
    .carry_waves = as_guest<gw_cuda_carry_waves>,
    .apply_obliquity = as_guest<gw_cuda_apply_obliquity>,
    .polarise = as_guest<gw_cuda_polarise>,
    .mix_components = as_guest<gw_cuda_mix_components>,
    .fold = as_guest<gw_cuda_fold>,
    .convolve = IN_BOTH(gw_cuda_convolve),
    .split_limb = as_guest<gw_cuda_split_limb>,
    .join_limb = as_guest<gw_cuda_join_limb>,
    .find_places = as_guest<gw_cuda_find_places>,
    .interpolate = as_guest<gw_cuda_interpolate>,
    .locate = as_guest<gw_cuda_locate>,
    .deposit = as_guest<gw_cuda_deposit>,
    .drain = as_guest<gw_cuda_drain>,
    .gather = as_guest<gw_cuda_gather>,
    .sum_gravity = as_guest<gw_cuda_sum_gravity>,
    .transform_lines = as_guest<transform_lines>,
    .flat_step = IN_BOTH(gw_cuda_flat_step),
    .load_blas = gw_cuda_load_blas,
    .matmul = as_guest<gw_cuda_matmul>,
    .run_compiled = as_guest<gw_cuda_run_compiled>,
    .load_fft = gw_cuda_load_fft,
    .plan_fft = as_guest<gw_cuda_plan_fft>,
    .run_fft = as_guest<gw_cuda_run_fft>,
    .destroy_fft = as_guest<gw_cuda_destroy_fft>,
};
