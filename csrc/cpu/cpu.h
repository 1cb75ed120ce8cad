/* The CPU back end: its table, and the entries that fill it. */
#ifndef GW_CPU_H
#define GW_CPU_H

#include "gridwave.h"
#include "loop.h"

extern const gw_backend gw_cpu_backend;

/* memory.c */
gw_status gw_cpu_allocate(int device, int64_t bytes, void **block);
gw_status gw_cpu_release(int device, void *block, int64_t bytes);
void gw_touch_pages(void *block, int64_t bytes);

/* elementwise.c */
void gw_parallel_rows(const gw_loop *loop, gw_row_function *visit, void *context);
gw_status gw_cpu_copy(int device, const gw_loop *loop);
gw_status gw_cpu_multiply_add(int device, const gw_loop *loop, double factor);
gw_status gw_cpu_multiply(int device, const gw_loop *loop);
gw_status gw_cpu_saturate(int device, const gw_loop *loop);
gw_status gw_cpu_add_parts(int device, const gw_loop *loop, int64_t count, int64_t stride);
gw_status gw_cpu_extrema(int device, const gw_loop *loop, gw_range *range);

/* scatter.c */
gw_status gw_cpu_index_offsets(int device, const gw_loop *loop, int64_t length, int64_t stride);
gw_status gw_cpu_scatter_add(int device, const gw_loop *loop);
gw_status gw_cpu_add_sums(int device, const gw_loop *loop);
gw_status gw_cpu_reorder(int device, const gw_loop *loop, int64_t stride, bool back);

/* pairs.c */
enum { GW_CPU_PAIR_TILE = 256 };
gw_status gw_cpu_place_points(int device, const gw_loop *loop, const gw_placement *placement,
                              gw_point *points);
gw_status gw_cpu_count_pair_tasks(int device, bool is_single, int64_t *tasks);
gw_status gw_cpu_sum_pairs(int device, const gw_pair_sum *sum);

/* wave_table.c */
enum { GW_CPU_TABLE_TILE = 128 }; /* columns */
gw_status gw_cpu_fill_table(int device, const gw_wave_table *table);

/* path.c */
gw_status gw_cpu_path_weights(int device, const gw_loop *loop, const gw_path_series *series);

/* aliasing.c */
gw_status gw_cpu_check_aliasing(int device, const gw_aliasing_check *check);

/* levels.c */
enum { GW_CPU_NODE_SPAN = 256 };
gw_status gw_cpu_fill_matrix(int device, const gw_interpolation_matrix *matrix);
gw_status gw_cpu_recentre(int device, const gw_recentring *job);

/* leaves.c */
gw_status gw_cpu_sum_leaves(int device, const gw_leaf_sum *sum);

/* kd_tree.c */
gw_status gw_cpu_project_points(int device, const gw_projection *job);
gw_status gw_cpu_split_tiles(int device, const gw_tree_level *level);

/* folding.c */
gw_status gw_cpu_fold(int device, const gw_folding *job);

/* plane_waves.c */
gw_status gw_cpu_carry_waves(int device, const gw_plane_waves *job);

/* components.c */
gw_status gw_cpu_apply_obliquity(int device, const gw_loop *loop, gw_wave_kind kind);
gw_status gw_cpu_polarise(int device, const gw_loop *loop, const gw_polarising *job);
gw_status gw_cpu_mix_components(int device, const gw_loop *loop, const gw_mixing *job);

/* convolution.c */
enum { GW_CPU_CONVOLUTION_RUN = 64 };
gw_status gw_cpu_convolve(int device, const gw_convolution *job);

/* limbs.c */
gw_status gw_cpu_split_limb(int device, const gw_loop *loop, int shift, int bits);
gw_status gw_cpu_join_limb(int device, const gw_loop *loop, int shift);

/* bilinear.c */
gw_status gw_cpu_find_places(int device, const gw_loop *loop, const gw_grid_axis *axis);
gw_status gw_cpu_interpolate(int device, const gw_loop *loop, const gw_grid *grid);

/* cells.c */
gw_status gw_cpu_locate(int device, const gw_cell_search *job);
gw_status gw_cpu_gather(int device, const gw_gather *job);

/* deposit.c */
gw_status gw_cpu_deposit(int device, const gw_deposit *job);
gw_status gw_cpu_drain(int device, const gw_drain *job);

/* gravity.c */
gw_status gw_cpu_sum_gravity(int device, const gw_gravity_sum *sum);

/* line_fft.c */
enum { GW_CPU_LINE_BYTES = 129 << 10 }; /* a vector of such lines fits a second-level cache */
gw_status gw_cpu_transform_lines(int device, const gw_loop *loop, const gw_line_fft *job);

/* flat.c */
gw_status gw_cpu_flat_step(int device, const gw_flat_step *step);

#endif
