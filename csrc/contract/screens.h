/* The jobs of the screen sums. */
#ifndef GW_CONTRACT_SCREENS_H
#define GW_CONTRACT_SCREENS_H

#include "base.h"

/* ---- Pair sums; formula/spherical.h and distance.h give these their meaning ---- */

/* `path` is an extra optical path length. The transposed kernel has it at the target, and not at
 * the source. Scalar kernels sum each component by itself. Dyadic ones (formula/dyadic.h) take the
 * three components of each current that they name, and give the three of each field. */
typedef enum {
    GW_SPHERICAL,
    GW_SPHERICAL_TRANSPOSED,
    GW_RAYLEIGH,
    GW_E_OF_J,
    GW_EH_OF_J,
    GW_E_OF_JM,
    GW_EH_OF_JM,
} gw_kernel;

enum {
    GW_SCALAR_KERNELS = GW_E_OF_J,
    GW_DYADIC_KERNELS = 4,
    GW_VECTOR_COMPONENTS = 6, /* of E and H together */
};

#define GW_IS_DYADIC(kernel) ((kernel) >= GW_E_OF_J)
#define GW_GIVES_H(kernel) ((kernel) == GW_EH_OF_J || (kernel) == GW_EH_OF_JM)
#define GW_TAKES_M(kernel) ((kernel) >= GW_E_OF_JM)
#define GW_OUTPUTS(kernel, inputs) (GW_IS_DYADIC(kernel) ? 3 + 3 * GW_GIVES_H(kernel) : (inputs))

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
    double lead[3];                 /* unless near: from the sources' centre to the targets' */
    double contact;                 /* when near: a shorter r or d counts as zero */
    double series[GW_SERIES_TERMS]; /* when paraxial: see gw_excess; highest power first */
    double quantum;                 /* in single precision; see formula/single_rays.h */
} gw_pair_metric;

/* The sources are cut into consecutive splits, and sums[split][component][target] is the sum over
 * the sources of one split. */
typedef struct {
    gw_kernel kernel;
    gw_pair_metric metric;
    const gw_point *sources, *targets;
    int64_t source_count, target_count;
    int64_t split_size;   /* sources in each split but the last */
    int components;       /* of the field */
    const void *field;    /* gw_value [component][source] */
    int64_t field_stride; /* between components, in elements */
    void *sums; /* gw_value; but gw_complex if atomic, since so many additions round too much */
    int64_t split_stride, component_stride; /* of sums, in elements */
    bool atomic;                            /* add to sums atomically instead of storing */
    bool is_single;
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
    gw_values out;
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
    const double *nodes;  /* rising or falling; NULL on a curved surface */
    const int64_t *order; /* where each node's samples are; NULL if in this same order */
    int64_t count, blocks;
    double foot; /* this coordinate of the point from which the source is seen */
} gw_checked_axis;

typedef struct {
    gw_phase_steps *out;     /* [frames][y block][x block][axis] */
    gw_values field;         /* [frames][y][x] */
    const double *path;      /* [y][x], or NULL */
    const double *points;    /* [y][x][3] on a curved surface, and otherwise NULL */
    gw_checked_axis axis[2]; /* y and x */
    int64_t frames;
    int probes; /* in each block */
    double height, wavelength;
} gw_aliasing_check;

/* ---- The butterfly method; formula/butterfly.h gives these their meaning ---- */

enum { GW_LEAF_COMPONENTS = 4 }; /* the most, for a scalar kernel */

/* Strides are in elements. */
typedef struct {
    void *data; /* gw_value */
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
    void *planes;          /* the children's: gw_scalar [child][component][real, imaginary][node] */
    int64_t plane_stride;
    bool transposed; /* then the children's values are summed into their parent's */
    bool adds;       /* to what is there */
    bool is_single;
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
    double middle[3]; /* the position of the nodes' middle */
    const gw_leaf *leaves;
    int64_t node_count, leaf_count;
    int64_t largest;                  /* the most points in a leaf */
    int64_t plane_stride, row_stride; /* of the table of points */
    int components;                   /* of the side that the waves come from */
    gw_node_values values;
    void *field; /* gw_value [component][point] */
    int64_t field_stride;
    bool transposed, is_single;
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
    gw_values waves, spectrum;
    const gw_complex *row_sines, *column_sines; /* along x, where NULL is 0, and along y */
    const gw_layer *layers;
    int64_t depth, lines, rows, columns;
    bool damped;
    bool summed;     /* over the columns, so that `waves` lacks that axis */
    bool transposed; /* then the layers' waves are summed into the spectrum */
    bool adds;       /* to what is there */
} gw_plane_waves;

/* Frames times their gains, to the parts that are even or odd along each axis; or those parts back,
 * and then times the gains. formula/folding.h gives these their meaning. No length is zero. */
typedef struct {
    gw_values samples; /* [frame][row][column] */
    gw_values parts;   /* [y's parity][row][frame][real, imaginary][x's parity][column], halved */
    const gw_complex *row_gains, *column_gains;
    int64_t frames, rows, columns;
    bool back;
} gw_folding;

/* ---- A field's components; formula/mixing.h and polarisation.h give these their meaning ---- */

enum { GW_NAMED_COMPONENTS = 10 }; /* x, y, z, rho and phi, of E and of H */

/* out[i] = gain Σ (terms[i][j] . (1, v)) in[j], where v is a point's position or its azimuth. */
typedef struct {
    gw_values out, in; /* [component][frame][point] */
    gw_values gains;   /* one, one for each point, or none */
    int64_t component_stride, gain_count;
    int outputs, inputs;
    double terms[GW_VECTOR_COMPONENTS * GW_NAMED_COMPONENTS][4];
    gw_placement placement;
    bool azimuthal;
} gw_mixing;

typedef enum { GW_IN_SPECTRUM, GW_AT_INFINITY, GW_BEHIND_LENS } gw_wave_kind;

/* From a wave's two components along a plane to some of E and H; or the transpose. */
typedef struct {
    gw_wave_kind kind;
    int components;
    double projections[GW_VECTOR_COMPONENTS][GW_VECTOR_COMPONENTS]; /* of (E, H), for each */
    int64_t result_stride, given_stride; /* between components, in elements */
    bool damped, transposed;
} gw_polarising;

#endif
