/* Kernels that are compiled once for each instruction set, and the choice among them. */
#ifndef GW_INSTRUCTION_SETS_H
#define GW_INSTRUCTION_SETS_H

#include "gridwave.h"
#include "threads.h"

typedef void gw_pair_tile_function(const gw_pair_sum *sum, int64_t first_target, int64_t split);
typedef void gw_leaf_tile_function(const gw_leaf_sum *sum, int64_t leaf, int64_t first_target);
typedef void gw_recentre_span_function(const gw_recentring *job, int64_t parent,
                                       int64_t first_node);
typedef void gw_table_tile_function(const gw_wave_table *table, int64_t row, int64_t first_column);
typedef void gw_wave_line_function(const gw_plane_waves *job, int64_t line, int64_t first_layer,
                                   int64_t end_layer);
typedef void gw_convolution_tile_function(const gw_convolution *job, int64_t tile);
/* Returns false if it found no memory. */
typedef bool gw_line_span_function(const gw_loop *loop, const gw_line_fft *job, int64_t begin,
                                   int64_t end);
typedef void gw_deposit_span_function(const gw_deposit *job, int64_t copy, int64_t begin,
                                      int64_t end);
typedef void gw_gravity_tile_function(const gw_gravity_sum *sum, int64_t first_target,
                                      int64_t split);

/* An array of two is indexed by a job's `is_single`. */
typedef struct {
    const char *name;
    gw_pair_tile_function *sum_pair_tile[2];
    gw_leaf_tile_function *sum_leaf_tile[2];
    gw_recentre_span_function *recentre_span[2];
    gw_table_tile_function *fill_table_tile;
    gw_wave_line_function *carry_wave_line;
    gw_convolution_tile_function *convolve_tile[2];
    gw_line_span_function *transform_line_span[2];
    gw_span_function *locate_span, *gather_span;
    gw_deposit_span_function *deposit_span;
    gw_gravity_tile_function *sum_gravity_tile;
} gw_instruction_set;

/* setup.py compiles the files in vector/ with GW_SET defined as each name in turn. */
#define GW_JOIN(name, set) name##_##set
#define GW_NAME_FOR(name, set) GW_JOIN(name, set)
#define GW_IN_EACH_SET(name) name##_portable, name##_avx2, name##_avx512
#define GW_IN_EACH_SET_AND_PRECISION(name) GW_IN_EACH_SET(name), GW_IN_EACH_SET(name##_single)
gw_pair_tile_function GW_IN_EACH_SET_AND_PRECISION(gw_sum_pair_tile);
gw_leaf_tile_function GW_IN_EACH_SET_AND_PRECISION(gw_sum_leaf_tile);
gw_recentre_span_function GW_IN_EACH_SET_AND_PRECISION(gw_recentre_span);
gw_table_tile_function GW_IN_EACH_SET(gw_fill_table_tile);
gw_wave_line_function GW_IN_EACH_SET(gw_carry_wave_line);
gw_convolution_tile_function GW_IN_EACH_SET_AND_PRECISION(gw_convolve_tile);
gw_line_span_function GW_IN_EACH_SET_AND_PRECISION(gw_transform_line_span);
gw_span_function GW_IN_EACH_SET(gw_locate_span), GW_IN_EACH_SET(gw_gather_span);
gw_deposit_span_function GW_IN_EACH_SET(gw_deposit_span);
gw_gravity_tile_function GW_IN_EACH_SET(gw_sum_gravity_tile);

/* The sets that this processor runs, slowest first; returns how many. */
int gw_instruction_sets(const gw_instruction_set **sets);

/* The fastest, unless another was chosen. */
const gw_instruction_set *gw_current_instruction_set(void);
bool gw_choose_instruction_set(const char *name);

#endif
