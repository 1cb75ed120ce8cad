/* The CPU back end's table of functions. Its work is never queued, and all of its memory counts as
 * pinned. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "cpu.h"
#include "instruction_sets.h"

static gw_status count(int *devices) {
    *devices = 1;
    return gw_success();
}

static gw_status describe(int device, gw_description *description) {
    (void)snprintf(description->name, sizeof description->name, "%s kernels",
                   gw_current_instruction_set()->name);
    description->memory = (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    description->pair_tile = GW_CPU_PAIR_TILE;
    description->matrix_components = 0;
    description->convolution_run = GW_CPU_CONVOLUTION_RUN;
    description->multiprocessors = 0;
    description->line_bytes = GW_CPU_LINE_BYTES;
    return gw_success();
}

static gw_status open_without_stream(int device, void **stream) {
    *stream = NULL;
    return gw_success();
}

static gw_status always_ready(int device) {
    return gw_success();
}

static gw_status always_in_order(int device, void *earlier, void *later) {
    return gw_success();
}

static gw_status always_pinned(int device, void *host_block, int64_t bytes) {
    return gw_success();
}

/* With these two, tests run the GPU's transfer routes on a machine that has no GPU. */
static gw_status move_rows(int device, const gw_row_move *move, int slot) {
    for (int64_t row = 0; row < move->count; row++)
        memcpy(move->to + row * move->to_pitch, move->from + row * move->from_pitch,
               (size_t)move->width);
    return gw_success();
}

static gw_status wait_for_slot(int device, int slot) {
    return gw_success();
}

const gw_backend gw_cpu_backend = {
    .count = count,
    .describe = describe,
    .open = open_without_stream,
    .synchronize = always_ready,
    .wait_for_others = always_ready,
    .order_streams = always_in_order,
    .allocate = gw_cpu_allocate,
    .release = gw_cpu_release,
    .pin = always_pinned,
    .unpin = always_pinned,
    .move_rows = move_rows,
    .wait_for_slot = wait_for_slot,
    .copy = gw_cpu_copy,
    .multiply_add = gw_cpu_multiply_add,
    .add_parts = gw_cpu_add_parts,
    .multiply = gw_cpu_multiply,
    .saturate = gw_cpu_saturate,
    .extrema = gw_cpu_extrema,
    .index_offsets = gw_cpu_index_offsets,
    .scatter_add = gw_cpu_scatter_add,
    .add_sums = gw_cpu_add_sums,
    .reorder = gw_cpu_reorder,
    .place_points = gw_cpu_place_points,
    .count_pair_tasks = gw_cpu_count_pair_tasks,
    .sum_pairs = gw_cpu_sum_pairs,
    .fill_table = gw_cpu_fill_table,
    .path_weights = gw_cpu_path_weights,
    .check_aliasing = gw_cpu_check_aliasing,
    .fill_matrix = gw_cpu_fill_matrix,
    .recentre = gw_cpu_recentre,
    .sum_leaves = gw_cpu_sum_leaves,
    .project_points = gw_cpu_project_points,
    .split_tiles = gw_cpu_split_tiles,
    .carry_waves = gw_cpu_carry_waves,
    .apply_obliquity = gw_cpu_apply_obliquity,
    .polarise = gw_cpu_polarise,
    .mix_components = gw_cpu_mix_components,
    .fold = gw_cpu_fold,
    .convolve = gw_cpu_convolve,
    .split_limb = gw_cpu_split_limb,
    .join_limb = gw_cpu_join_limb,
    .find_places = gw_cpu_find_places,
    .interpolate = gw_cpu_interpolate,
    .locate = gw_cpu_locate,
    .deposit = gw_cpu_deposit,
    .drain = gw_cpu_drain,
    .gather = gw_cpu_gather,
    .sum_gravity = gw_cpu_sum_gravity,
    .transform_lines = gw_cpu_transform_lines,
    .flat_step = gw_cpu_flat_step,
};
