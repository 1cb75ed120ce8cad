/* The contract between the binding and the back ends. No Python or CUDA type appears here. */
#ifndef GRIDWAVE_H
#define GRIDWAVE_H

#include "contract/base.h"
#include "contract/particles.h"
#include "contract/screens.h"
#include "contract/signals.h"

enum { GW_MAX_PARAMETERS = 1000 }; /* of a kernel that is compiled at run time */

typedef struct {
    char name[256];
    int64_t memory;            /* bytes */
    int64_t pair_tile;         /* targets that one task of a pair sum covers */
    int64_t matrix_components; /* the fewest components that use tensor cores; 0 for never */
    int64_t convolution_run;   /* neighbouring outputs that are summed together */
    int64_t multiprocessors;   /* of a GPU, as the rest are */
    double float32_rate, float64_rate; /* multiply-adds in a second */
    double bandwidth;                  /* bytes in a second */
    int64_t line_bytes;                /* of fast memory, for a block of an FFT's lines */
} gw_description;

/* A back end's table of functions, called its entries. Work may be queued: it runs in order, and
 * has finished after `synchronize`. Comments list each loop's operands. The binding never passes an
 * empty loop. */
typedef struct {
    gw_status (*count)(int *devices);
    gw_status (*describe)(int device, gw_description *description); /* fails if unusable */
    gw_status (*open)(int device, void **stream); /* other libraries can make the stream wait */
    gw_status (*synchronize)(int device);
    gw_status (*wait_for_others)(int device); /* for every library's work on the device */
    /* What is queued on `later` from now on waits for what `earlier` has now. The host does not. */
    gw_status (*order_streams)(int device, void *earlier, void *later);

    gw_status (*allocate)(int device, int64_t bytes, void **block);
    gw_status (*release)(int device, void *block, int64_t bytes);
    gw_status (*pin)(int device, void *host_block, int64_t bytes);
    gw_status (*unpin)(int device, void *host_block, int64_t bytes);

    /* Between device and pinned memory. `wait_for_slot` waits for the last move given that slot. */
    gw_status (*move_rows)(int device, const gw_row_move *move, int slot);
    gw_status (*wait_for_slot)(int device, int slot);

    /* out, in; zeros if that is left out */
    gw_status (*copy)(int device, const gw_loop *loop);
    /* out, in, optional addend */
    gw_status (*multiply_add)(int device, const gw_loop *loop, double factor);
    /* out, the first of `count` parts that lie `stride` bytes apart: float64 or complex */
    gw_status (*add_parts)(int device, const gw_loop *loop, int64_t count, int64_t stride);
    /* out, a, b: all complex */
    gw_status (*multiply)(int device, const gw_loop *loop);
    /* bool or integer out, float32 or float64 in */
    gw_status (*saturate)(int device, const gw_loop *loop);
    /* in */
    gw_status (*extrema)(int device, const gw_loop *loop, gw_range *range);

    /* offsets, index into an axis of this length and stride, optional earlier offsets */
    gw_status (*index_offsets)(int device, const gw_loop *loop, int64_t length, int64_t stride);
    /* target (int64, float64 or complex128), offsets into it, values */
    gw_status (*scatter_add)(int device, const gw_loop *loop);
    /* target of any type, optional offsets into it that all differ, sums; zeros touch nothing */
    gw_status (*add_sums)(int device, const gw_loop *loop);

    /* in order, the first of the others, and an index of those, which lie `stride` bytes apart.
     * Both have one floating type. `back` copies to the others, and not from them. */
    gw_status (*reorder)(int device, const gw_loop *loop, int64_t stride, bool back);

    /* three coordinates, the last one optional, and an optional path */
    gw_status (*place_points)(int device, const gw_loop *loop, const gw_placement *placement,
                              gw_point *points);
    /* The tasks of a pair sum that run at once; a fixed number on the CPU. */
    gw_status (*count_pair_tasks)(int device, bool is_single, int64_t *tasks);
    gw_status (*sum_pairs)(int device, const gw_pair_sum *sum);
    gw_status (*fill_table)(int device, const gw_wave_table *table);
    /* complex weight, path, optional complex ratio */
    gw_status (*path_weights)(int device, const gw_loop *loop, const gw_path_series *series);
    gw_status (*check_aliasing)(int device, const gw_aliasing_check *check);
    gw_status (*fill_matrix)(int device, const gw_interpolation_matrix *matrix);
    gw_status (*recentre)(int device, const gw_recentring *job);
    gw_status (*sum_leaves)(int device, const gw_leaf_sum *sum);
    gw_status (*project_points)(int device, const gw_projection *job);
    gw_status (*split_tiles)(int device, const gw_tree_level *level);
    gw_status (*carry_waves)(int device, const gw_plane_waves *job);
    /* complex out and in, and the float64 direction sines along both axes */
    gw_status (*apply_obliquity)(int device, const gw_loop *loop, gw_wave_kind kind);
    /* the first components of the complex result and of what is given, and the sines */
    gw_status (*polarise)(int device, const gw_loop *loop, const gw_polarising *job);
    /* the first component of `out`, and up to three coordinates */
    gw_status (*mix_components)(int device, const gw_loop *loop, const gw_mixing *job);
    gw_status (*fold)(int device, const gw_folding *job);

    gw_status (*convolve)(int device, const gw_convolution *job);
    /* float64 limb, integer */
    gw_status (*split_limb)(int device, const gw_loop *loop, int shift, int bits);
    /* int64 total, float64 limb, optional earlier total */
    gw_status (*join_limb)(int device, const gw_loop *loop, int shift);

    /* places, queries */
    gw_status (*find_places)(int device, const gw_loop *loop, const gw_grid_axis *axis);
    /* out, the values' first corner, and queries or places along x and along y */
    gw_status (*interpolate)(int device, const gw_loop *loop, const gw_grid *grid);

    gw_status (*locate)(int device, const gw_cell_search *job);
    gw_status (*deposit)(int device, const gw_deposit *job);
    gw_status (*drain)(int device, const gw_drain *job);
    gw_status (*gather)(int device, const gw_gather *job);
    gw_status (*sum_gravity)(int device, const gw_gravity_sum *sum);

    /* the first elements of the lines of out, data and an optional spectrum. Those of `out` may be
     * the data's own. */
    gw_status (*transform_lines)(int device, const gw_loop *loop, const gw_line_fft *job);
    gw_status (*flat_step)(int device, const gw_flat_step *step);
    /* The rest are NULL on the CPU, whose transforms are SciPy's and whose arithmetic NumPy's. */
    gw_status (*load_blas)(const char *library);
    gw_status (*matmul)(int device, const gw_product *product);
    /* A kernel that was compiled at run time, with a pointer to each of its parameters. */
    gw_status (*run_compiled)(int device, void *kernel, int blocks, int threads, void **parameters);
    gw_status (*load_fft)(const char *library);
    gw_status (*plan_fft)(int device, const gw_fft_shape *shape, int *plan, int64_t *work_bytes);
    gw_status (*run_fft)(int device, int plan, gw_fft_kind kind, bool is_single, void *in,
                         void *out, void *work);
    gw_status (*destroy_fft)(int device, int plan);
} gw_backend;

#define GW_BACKEND_CAPSULE "gridwave.backend"

#endif
