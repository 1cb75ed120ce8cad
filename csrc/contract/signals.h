/* The jobs of transforms, products, convolutions and interpolation. */
#ifndef GW_CONTRACT_SIGNALS_H
#define GW_CONTRACT_SIGNALS_H

#include "base.h"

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
    bool columns, is_single;
} gw_fft_shape;

#define GW_RADICES(X) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(12) X(14) X(15) X(16)
enum { GW_LARGEST_RADIX = 16, GW_MOST_LEVELS = 10 };

/* Transforms of lines that fit in fast memory; see formula/line_fft.h. With a spectrum, each is
 * multiplied by that and transformed back. A real line then has half of a spectrum. A chirp
 * multiplies the data, and with a spectrum the outputs too, as in Bluestein's algorithm. */
typedef struct {
    gw_fft_kind kind;
    bool is_single;
    int length, inputs;        /* the data is zero from `inputs` on */
    int first_output, outputs; /* those that are stored */
    int64_t out_stride, data_stride, spectrum_stride;
    const void *chirp; /* complex, or NULL */
    double scale;
    int together, threads; /* lines in a GPU's block, and threads for each */
    int levels;
    int radix[GW_MOST_LEVELS], rest[GW_MOST_LEVELS]; /* the product of the later radices */
    double turns[GW_MOST_LEVELS];                    /* 1 / (radix rest) */
} gw_line_fft;

typedef enum { GW_FLAT_TWIDDLE, GW_FLAT_BINS } gw_flat_stage;

/* A step of a four-step real FFT of length m n; see formula/flat.h. `other` is
 *   to twiddle: [m][batch][pairs], the transforms of neighbouring columns two by two;
 *   for bins:   [batch][m n / 2 + 1], the half spectrum. */
typedef struct {
    gw_flat_stage stage;
    bool inverse, is_single;
    int64_t batch, m, n;
    int64_t pairs; /* further columns are left as they are; an inverse has them all */
    void *rows;    /* [batch][m / 2 + 1][n]; both arrays are complex */
    void *other;
} gw_flat_step;

/* ---- Matrix products ---- */

/* out[b] = left[b] right[b], each row-major unless it is marked. Strides are in elements. */
typedef struct {
    void *out;
    const void *left, *right;
    int64_t batch, rows, inner, columns;
    int64_t out_pitch, left_pitch, right_pitch; /* between rows, or between columns */
    bool left_by_columns, right_by_columns;
    int64_t out_stride, left_stride, right_stride; /* between the matrices of the batch */
    bool is_complex, is_single;
    bool terms_vary; /* so that no long run of them is equal, and rounds alike */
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

/* A convolution of reals, over at least two axes. A batch is an axis with one tap. */
typedef struct {
    char *out;
    const char *data, *kernel;
    gw_tiling tiling;
    int64_t first_tile, tiles; /* those to make now */
    bool is_single;
    int axes;
    gw_convolved_axis axis[GW_MAX_DIMS];
    /* Each of a GPU's threads would take longer to find these than to read its data. */
    gw_convolved_axis y, x; /* the last two axes */
    int64_t down, across;   /* their tiles */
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

#endif
