/* The contract between the binding and the back ends. No Python or CUDA type appears here. */
#ifndef GRIDWAVE_H
#define GRIDWAVE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __CUDACC__
#define GW_INLINE static __device__ __forceinline__
#define GW_HOST_DEVICE static __host__ __device__ inline
#define GW_UNROLL _Pragma("unroll")
#define GW_UNROLL_LONG GW_UNROLL
#else
#define GW_INLINE static inline __attribute__((always_inline))
#define GW_HOST_DEVICE static inline
#define GW_UNROLL _Pragma("GCC unroll 8")
#define GW_UNROLL_LONG _Pragma("GCC unroll 16")
#endif

#define GW_TURN 6.283185307179586 /* 2π */
#define GW_MIN(a, b) ((a) < (b) ? (a) : (b))
#define GW_MAX(a, b) ((a) > (b) ? (a) : (b))
#define GW_CEIL_DIV(a, b) (((a) + (b)-1) / (b))

enum {
    GW_MAX_DIMS = 32,
    GW_MAX_OPERANDS = 4,
    GW_MAX_FFT_AXES = 3,
    GW_SPACE = 3,          /* the most coordinates that a particle has */
    GW_MAX_COMPONENTS = 8, /* fields in one pair sum, which reuse each phasor */
    GW_RING_SLOTS = 4,     /* staging buffers between the host and one GPU */
    GW_NO_SLOT = -1,
};

/* ---- Status ---- */

/* GW_NO_ROOM means that memory ran short before anything was done, so the caller may empty its
 * caches and call the entry again. GW_NO_MEMORY makes no such promise. */
typedef enum { GW_OK, GW_NO_MEMORY, GW_NO_ROOM, GW_DEVICE_ERROR } gw_code;

typedef struct {
    gw_code code;
    const char *message; /* static storage; NULL on success */
} gw_status;

static inline gw_status gw_failure(gw_code code, const char *message) {
    gw_status status = {code, message};
    return status;
}

static inline gw_status gw_success(void) {
    return gw_failure(GW_OK, NULL);
}

#define GW_TRY(call)                                                                               \
    do {                                                                                           \
        gw_status tried = (call);                                                                  \
        if (tried.code != GW_OK)                                                                   \
            return tried;                                                                          \
    } while (0)

/* ---- Arrays ---- */

typedef struct {
    double re, im;
} gw_complex;

/* An element type as NumPy spells it: kind 'b', 'i', 'u', 'f' or 'c', and a size in bytes. */
typedef struct {
    char kind;
    int size;
} gw_dtype;

/* Elements are aligned and in native byte order. Strides are bytes, of either sign or zero. */
typedef struct {
    char *data;
    gw_dtype dtype;
    int ndim;
    int64_t shape[GW_MAX_DIMS];
    int64_t strides[GW_MAX_DIMS];
} gw_view;

/* Views broadcast to one shape, with as many axes merged as their strides allow; see loop.h.
 * Elements are numbered in C order. An operand that was left out has NULL data. */
typedef struct {
    int64_t size;
    int ndim; /* at least 1 */
    int64_t shape[GW_MAX_DIMS];
    struct {
        char *data;
        gw_dtype dtype;
        int64_t strides[GW_MAX_DIMS];
    } operand[GW_MAX_OPERANDS];
} gw_loop;

/* `count` rows of `width` bytes, whose starts lie `pitch` bytes apart on each side. */
typedef struct {
    char *to;
    int64_t to_pitch;
    const char *from;
    int64_t from_pitch;
    int64_t width, count;
} gw_row_move;

typedef struct {
    double low, high;
} gw_range;

/* ---- Pair sums; formula/spherical.h gives these their meaning ---- */

/* `path` is an extra optical path length. The transposed kernel has it at the target, and not at
 * the source. */
typedef enum { GW_SPHERICAL, GW_SPHERICAL_TRANSPOSED, GW_RAYLEIGH, GW_KERNELS } gw_kernel;

typedef struct {
    double x, y, z;
    double square; /* the terms of r² - reference² that depend on this point alone */
    double reach;  /* reference + k path */
    double unused;
    gw_complex gain; /* k exp(ik path); _screens/points.py needs it to be last */
} gw_point;

/* position = axes (coordinates - centre) + shift */
typedef struct {
    double centre[3], axes[3][3], shift[3];
    double lead[3];   /* from the other side's centre to this one's */
    double remainder; /* |lead|² - reference², on one side only */
    double reference;
    double wavelength;
} gw_placement;

typedef enum { GW_NEAR, GW_FAR, GW_PARAXIAL, GW_REGIMES } gw_regime;
enum { GW_SERIES_TERMS = 6 };

typedef struct {
    gw_regime regime;
    double reference;
    double wavenumber;
    double contact;                 /* when near: a shorter r or d counts as zero */
    double series[GW_SERIES_TERMS]; /* when paraxial: see gw_excess; highest power first */
} gw_pair_metric;

/* The sources are cut into consecutive splits, and sums[split][component][target] is the sum over
 * the sources of one split. */
typedef struct {
    gw_kernel kernel;
    gw_pair_metric metric;
    const gw_point *sources, *targets;
    int64_t source_count, target_count;
    int64_t split_size; /* sources in each split but the last */
    int components;
    const gw_complex *field; /* [component][source] */
    int64_t field_stride;    /* between components, in elements */
    gw_complex *sums;
    int64_t split_stride, component_stride; /* of sums, in elements */
    bool atomic;                            /* add to sums atomically instead of storing */
} gw_pair_sum;

/* ---- Fast screen sums; see formula/wave_table.h, path.h and aliasing.h ---- */

typedef struct {
    double position, square;
} gw_line_point;

/* What a table samples: the screen kernel at the distance kd = excess + reach, times
 * ((excess - pivot) / kd)^order. The excess is k r - reference. */
typedef struct {
    gw_kernel kernel;
    double reference, reach, pivot;
    int order;
    double series_scale; /* 2 over the largest square excess */
} gw_wave_shape;

typedef struct {
    gw_wave_shape shape;
    const gw_line_point *rows, *columns;
    int64_t row_count, column_count;
    const gw_complex *series; /* [terms][length] Chebyshev coefficients, lowest first */
    int terms, length;
    gw_complex *out;
    int64_t row_stride, column_stride, term_stride; /* in elements */
} gw_wave_table;

typedef struct {
    double wavelength;
    double path, distance; /* the point of expansion; distance includes that path */
} gw_path_series;

/* Sums over pairs of neighbouring samples, from which the aliasing check estimates the integrand's
 * phase step. */
typedef struct {
    gw_complex correlation; /* of the integrand: next times the conjugate of here */
    double power;
    double turns; /* power times the phase step of path and kernel, in cycles */
} gw_phase_steps;

typedef struct {
    const double *nodes;  /* rising or falling */
    const int64_t *order; /* where each node's samples are; NULL if in this same order */
    int64_t count, blocks;
    double foot; /* this coordinate of the point from which the source is seen */
} gw_checked_axis;

typedef struct {
    gw_phase_steps *out;     /* [frames][y block][x block][axis] */
    const gw_complex *field; /* [frames][y][x] */
    const double *path;      /* [y][x], or NULL */
    gw_checked_axis axis[2]; /* y and x */
    int64_t frames;
    int probes; /* in each block */
    double height, wavelength;
} gw_aliasing_check;

/* ---- The butterfly method; formula/butterfly.h gives these their meaning ---- */

enum { GW_LEAF_COMPONENTS = 4 };

/* Strides are in elements. */
typedef struct {
    gw_complex *data;
    int64_t tile_stride, component_stride, node_stride;
} gw_node_values;

/* out[node][sample] = the weight of that node in the interpolation at that sample. */
typedef struct {
    double *out;
    const double *nodes, *weights, *samples; /* the weights are barycentric */
    int64_t node_count, sample_count;
} gw_interpolation_matrix;

/* From the centres of some tiles, the parents, to those of their children; or back. */
typedef struct {
    gw_pair_metric metric;
    const gw_point *nodes, *parents, *children; /* `parents` is NULL for the samples themselves */
    int64_t node_count, parent_count, family;   /* each parent has `family` children */
    int components;
    gw_node_values values; /* the parents' */
    double *planes;        /* the children's: [child][component][real, imaginary][node] */
    int64_t plane_stride;
    bool transposed; /* then the children's values are summed into their parent's */
    bool adds;       /* to what is there */
} gw_recentring;

/* A box of points in a table that has three axes. */
typedef struct {
    int64_t first, planes, rows, columns;
} gw_leaf;

/* A pair sum from each leaf's nodes to its points; or back. */
typedef struct {
    gw_kernel kernel;
    gw_pair_metric metric;
    const gw_point *nodes, *points, *centres;
    const gw_leaf *leaves;
    int64_t node_count, leaf_count;
    int64_t largest;                  /* the most points in a leaf */
    int64_t plane_stride, row_stride; /* of the table of points */
    int components;
    gw_node_values values;
    gw_complex *field; /* [component][point] */
    int64_t field_stride;
    bool transposed;
} gw_leaf_sum;

/* ---- Its k-d tree of free points, which formula/kd_tree.h lays out ---- */

/* Single precision is enough to choose tiles, and halves the bytes that are moved. */
typedef struct __attribute__((aligned(16))) {
    float at[3];
    uint32_t index;
} gw_tree_point;

typedef struct {
    float low[3], high[3];
} gw_tile_bounds;

/* out[i].at = axes (points[i] - centre) */
typedef struct {
    gw_tree_point *out;
    const double *points;
    int64_t count;
    double centre[3], axes[3][3];
} gw_projection;

/* Finds the bounds of each tile at a depth. Unless `out` is NULL, copies its points there, parted
 * at their median along its widest axis. No tile is empty. */
typedef struct {
    gw_tree_point *out;
    gw_tile_bounds *bounds;
    const gw_tree_point *points;
    int64_t count;
    int depth;
} gw_tree_level;

/* ---- Angular spectra; formula/plane_waves.h gives these their meaning ---- */

/* The origin of one of a screen's planes, lines or points, and a factor for all its waves. */
typedef struct {
    double x, y, z;
    gw_complex gain;
} gw_layer;

/* waves[layer][line][column] = spectrum[line][column] times that plane wave at the layer. The lines
 * are the rows of one frame after another. Neither they, the columns nor the layers are none. */
typedef struct {
    gw_complex *waves, *spectrum;
    const gw_complex *row_sines, *column_sines; /* along x, where NULL is 0, and along y */
    const gw_layer *layers;
    int64_t depth, lines, rows, columns;
    bool damped;
    bool summed;     /* over the columns, so that `waves` lacks that axis */
    bool transposed; /* then the layers' waves are summed into the spectrum */
    bool adds;       /* to what is there */
} gw_plane_waves;

/* ---- FFTs ---- */

typedef enum {
    GW_FFT_REAL,
    GW_FFT_REAL_INVERSE,
    GW_FFT_COMPLEX,
    GW_FFT_COMPLEX_INVERSE
} gw_fft_kind;

/* Unscaled transforms over a contiguous array: [batch][lengths...], or with `columns`,
 * [lengths...][batch]. The last of the lengths is the one that a real transform halves. */
typedef struct {
    gw_fft_kind kind;
    int axes;
    int64_t lengths[GW_MAX_FFT_AXES], batch;
    bool columns;
} gw_fft_shape;

typedef enum { GW_FLAT_TWIDDLE, GW_FLAT_BINS } gw_flat_stage;

/* A step of a four-step real FFT of length m n; see formula/flat.h. `other` is
 *   to twiddle: [m][batch][pairs], the transforms of neighbouring columns two by two;
 *   for bins:   [batch][m n / 2 + 1], the half spectrum. */
typedef struct {
    gw_flat_stage stage;
    bool inverse;
    int64_t batch, m, n;
    int64_t pairs;    /* further columns are zero; an inverse has them all */
    gw_complex *rows; /* [batch][m / 2 + 1][n] */
    gw_complex *other;
} gw_flat_step;

/* ---- Matrix products ---- */

/* out[b] = left right[b], each of them row-major unless it is marked. Strides are in elements. */
typedef struct {
    void *out;
    const void *left, *right;
    int64_t batch, rows, inner, columns;
    int64_t out_pitch, left_pitch, right_pitch; /* between rows, or between columns */
    bool left_by_columns, right_by_columns;
    int64_t out_stride, right_stride; /* between the matrices of the batch */
    bool is_complex;                  /* complex128, or else float64 */
} gw_product;

/* ---- Direct convolutions; formula/convolution.h gives these their meaning ---- */

enum {
    GW_TILE_RUNS = 128,   /* runs in a tile; a run is gw_description.convolution_run outputs */
    GW_STAGED_TILES = 3,  /* the size of a tile's data buffer, in tiles */
    GW_STAGED_TAPS = 256, /* the most taps in a block, in at most GW_STAGED_ROWS rows */
    GW_STAGED_ROWS = 16,
};

/* One axis: the lengths of the data and the kernel, and which outputs of the full convolution are
 * wanted, `length` of them from `start` on. */
typedef struct {
    int64_t data, taps, start, length;
    int64_t data_stride, tap_stride, out_stride;
} gw_convolved_axis;

typedef struct {
    int rows, columns;         /* of a tile */
    int tap_rows, tap_columns; /* of a block */
    int pitch;                 /* of the staged data, in elements */
} gw_tiling;

/* A convolution of doubles, over at least two axes. A batch is an axis with one tap. */
typedef struct {
    char *out;
    const char *data, *kernel;
    gw_tiling tiling;
    int64_t first_tile, tiles; /* those to make now */
    int axes;
    gw_convolved_axis axis[GW_MAX_DIMS];
} gw_convolution;

/* ---- Interpolation ---- */

typedef struct {
    const double *nodes; /* rising */
    int64_t count;
    double lowest, highest; /* the range of queries inside; they are clamped to the nodes */
    int64_t stride;         /* of the values */
} gw_grid_axis;

typedef struct {
    gw_grid_axis x, y;
    gw_complex fill; /* the value outside */
} gw_grid;

/* ---- Particles; see formula/cells.h, cloud.h, deposit.h and gravity.h ---- */

/* What the particle kernels report back. Each field starts as zero and takes an atomic maximum, so
 * neither depends on the order of the work. */
typedef struct {
    uint64_t fault;    /* the first invalid particle, counted from the bunch's end; or 0 */
    uint64_t heaviest; /* with gw_mesh.drops: the bits of the largest |weight| kept */
} gw_findings;

/* Some consecutive particles of a bunch (all the particles of one call). Coordinates are doubles.
 */
typedef struct {
    const char *data;
    int64_t count, stride, axis_stride;
    int dims;
    int64_t remaining; /* from the first of these to the end of the bunch */
    gw_findings *findings;
} gw_slab;

typedef struct {
    double origin, spacing, shift;
} gw_ruler;

typedef struct {
    gw_slab slab;
    gw_ruler ruler[GW_SPACE];
    int64_t *index; /* [particle][axis] */
    double *offset;
} gw_cell_search;

typedef struct {
    gw_ruler ruler; /* its origin is the lower end */
    double upper;
    int64_t count;
    bool periodic;
} gw_mesh_axis;

typedef struct {
    gw_mesh_axis axis[GW_SPACE];
    bool drops; /* particles outside are ignored, instead of being an error */
} gw_mesh;

typedef struct {
    int64_t count;
    int64_t step, reach; /* words to the next cell, and to a cell's upper node */
} gw_bin_axis;

typedef struct {
    uint64_t *words;
    int dims;
    gw_bin_axis axis[GW_SPACE]; /* those past `dims` have one node, and no step or reach */
    int64_t copies, copy_size;
    int bits, exponent; /* a high word counts in 2^(exponent - bits); |weight| < 2^exponent */
} gw_bins;

typedef struct {
    gw_slab slab;
    gw_mesh mesh;
    gw_bins bins;
    const char *weights; /* doubles, or NULL for ones */
    int64_t weight_stride;
} gw_deposit;

/* Adds up each node's fixed-point words. `carried` and `out` run over the nodes in C order. */
typedef struct {
    gw_bins bins;
    int64_t nodes;
    void *carried; /* 128-bit totals from earlier rounds, or NULL */
    char *out;     /* doubles; or NULL, to carry the totals on instead */
    int64_t out_stride;
} gw_drain;

typedef struct {
    gw_slab slab;
    gw_mesh mesh;
    const char *field; /* [component][node], or interleaved as [node][component] */
    char *out;         /* [component][particle] */
    int64_t components, field_stride, node_stride, out_stride;
    bool is_complex; /* both are complex128, or else float64 */
} gw_gather;

typedef struct {
    double x, y, z, mass;
} gw_body;

/* sums[split][axis][target] = the acceleration by the sources of that split. */
typedef struct {
    const gw_body *sources, *targets;
    int64_t source_count, target_count;
    int64_t split_size;
    int64_t self; /* the first target's index among the sources; may be out of range */
    double softening_square;
    int dims;
    double *sums;
    int64_t split_stride, axis_stride, target_stride; /* in elements */
} gw_gravity_sum;

/* ---- Back ends ---- */

enum { GW_MAX_PARAMETERS = 1000 }; /* of a kernel that is compiled at run time */

typedef struct {
    char name[256];
    int64_t memory;            /* bytes */
    int64_t pair_tile;         /* targets that one task of a pair sum covers */
    int64_t pair_wave;         /* tasks that run at once; a fixed number on the CPU */
    int64_t matrix_components; /* the fewest components that use tensor cores; 0 for never */
    int64_t convolution_run;   /* neighbouring outputs that are summed together */
    int64_t multiprocessors;   /* of a GPU */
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
    /* out, the first of `count` parts that lie `stride` bytes apart: float64 or complex128 */
    gw_status (*add_parts)(int device, const gw_loop *loop, int64_t count, int64_t stride);
    /* out, a, b: all complex128 */
    gw_status (*multiply)(int device, const gw_loop *loop);
    /* in */
    gw_status (*extrema)(int device, const gw_loop *loop, gw_range *range);

    /* offsets, index into an axis of this length and stride, optional earlier offsets */
    gw_status (*index_offsets)(int device, const gw_loop *loop, int64_t length, int64_t stride);
    /* target (int64, float64 or complex128), offsets into it, values */
    gw_status (*scatter_add)(int device, const gw_loop *loop);
    /* target of any type, optional offsets into it that all differ, sums; zeros touch nothing */
    gw_status (*add_sums)(int device, const gw_loop *loop);

    /* in order, the first of the others, and an index of those, which lie `stride` bytes apart.
     * Both are float64 or complex128. `back` copies to the others, and not from them. */
    gw_status (*reorder)(int device, const gw_loop *loop, int64_t stride, bool back);

    /* three coordinates, the last one optional, and an optional path */
    gw_status (*place_points)(int device, const gw_loop *loop, const gw_placement *placement,
                              gw_point *points);
    gw_status (*sum_pairs)(int device, const gw_pair_sum *sum);
    gw_status (*fill_table)(int device, const gw_wave_table *table);
    /* complex128 weight, path, optional complex128 ratio */
    gw_status (*path_weights)(int device, const gw_loop *loop, const gw_path_series *series);
    gw_status (*check_aliasing)(int device, const gw_aliasing_check *check);
    gw_status (*fill_matrix)(int device, const gw_interpolation_matrix *matrix);
    gw_status (*recentre)(int device, const gw_recentring *job);
    gw_status (*sum_leaves)(int device, const gw_leaf_sum *sum);
    gw_status (*project_points)(int device, const gw_projection *job);
    gw_status (*split_tiles)(int device, const gw_tree_level *level);
    gw_status (*carry_waves)(int device, const gw_plane_waves *job);
    /* complex128 out and in, and the float64 direction sines along both axes */
    gw_status (*apply_obliquity)(int device, const gw_loop *loop);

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

    gw_status (*flat_step)(int device, const gw_flat_step *step);
    /* The rest are NULL on the CPU, whose transforms are SciPy's and whose arithmetic NumPy's. */
    gw_status (*load_blas)(const char *library);
    gw_status (*matmul)(int device, const gw_product *product);
    /* A kernel that was compiled at run time, with a pointer to each of its parameters. */
    gw_status (*run_compiled)(int device, void *kernel, int blocks, int threads, void **parameters);
    gw_status (*load_fft)(const char *library);
    gw_status (*plan_fft)(int device, const gw_fft_shape *shape, int *plan, int64_t *work_bytes);
    gw_status (*run_fft)(int device, int plan, gw_fft_kind kind, void *in, void *out, void *work);
    gw_status (*destroy_fft)(int device, int plan);
} gw_backend;

#define GW_BACKEND_CAPSULE "gridwave.backend"

#endif
