/* Kernels that are compiled once for each instruction set, and the choice among them. */
#ifndef GW_INSTRUCTION_SETS_H
#define GW_INSTRUCTION_SETS_H

#include "gridwave.h"

typedef void gw_pair_tile_function(const gw_pair_sum *sum, int64_t first_target, int64_t split);
typedef void gw_table_tile_function(const gw_wave_table *table, int64_t row, int64_t first_column);
typedef void gw_convolution_tile_function(const gw_convolution *job, int64_t tile);

typedef struct {
    const char *name;
    gw_pair_tile_function *sum_pair_tile;
    gw_table_tile_function *fill_table_tile;
    gw_convolution_tile_function *convolve_tile;
} gw_instruction_set;

/* setup.py compiles the files in vector/ with GW_SET defined as each name in turn. */
#define GW_JOIN(name, set) name##_##set
#define GW_NAME_FOR(name, set) GW_JOIN(name, set)
gw_pair_tile_function gw_sum_pair_tile_portable, gw_sum_pair_tile_avx2, gw_sum_pair_tile_avx512;
gw_table_tile_function gw_fill_table_tile_portable, gw_fill_table_tile_avx2,
    gw_fill_table_tile_avx512;
gw_convolution_tile_function gw_convolve_tile_portable, gw_convolve_tile_avx2,
    gw_convolve_tile_avx512;

/* The sets that this processor runs, slowest first; returns how many. */
int gw_instruction_sets(const gw_instruction_set **sets);

/* The fastest, unless another was chosen. */
const gw_instruction_set *gw_current_instruction_set(void);
bool gw_choose_instruction_set(const char *name);

#endif
