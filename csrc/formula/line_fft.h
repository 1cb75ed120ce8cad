/* The FFT of a line that fits in fast memory, or its whole convolution, in one pass over the array.
 * Padding, cropping, scaling and any strides cost nothing more. Each lane has a line of its own.
 *
 * The length is a product of radices, and each level does the butterflies of one, in place. Going
 * forward, a butterfly is a short DFT and then twiddles. That leaves the bins in digit-reversed
 * order, which is undone as they are written. A convolution instead multiplies them by the
 * spectrum, and goes back through the levels, each transposed. An inverse transform is a forward
 * one between two conjugations.
 *
 * The functions that read and write take `count` values, from `first` on and `spacing` apart. */
#ifndef GW_LINE_FFT_H
#define GW_LINE_FFT_H

#include "element.h"
#include "radix.h"

enum { GW_OUT, GW_DATA, GW_SPECTRUM }; /* the loop's operands */

#ifdef __CUDACC__ /* where one instruction moves both parts */
enum { GW_LINES = 1 };
#define GW_ALIGNED(type, address) (*(type *)__builtin_assume_aligned(address, sizeof(type)))
#define GW_LANE(real, lane) (real)
#else
enum { GW_LINES = GW_LANES };
#define GW_ALIGNED(type, address) (*(type *)(address))
#define GW_LANE(real, lane) (real)[lane]
#endif

typedef struct {
    gw_element first[GW_LINES];
    bool has_real_data, has_spectrum;
} gw_lines;

/* Lanes beyond the loop's end repeat its last line. */
GW_INLINE gw_lines gw_lines_from(const gw_loop *loop, int64_t index) {
    gw_lines lines;
    for (int lane = 0; lane < GW_LINES; lane++)
        lines.first[lane] = gw_element_at(loop, GW_MIN(index + lane, loop->size - 1));
    lines.has_real_data = loop->operand[GW_DATA].dtype.kind == 'f';
    lines.has_spectrum = loop->operand[GW_SPECTRUM].data != NULL;
    return lines;
}

/* ---- Fast memory ---- */

/* Between the parts into which the first level cuts a line. It is odd, so that they start in
 * different banks, or sets of a cache. */
GW_HOST_DEVICE int gw_staged_pitch(const gw_line_fft *job) {
    return job->rest[0] | 1;
}

GW_HOST_DEVICE int gw_staged_length(const gw_line_fft *job) {
    return job->radix[0] * gw_staged_pitch(job);
}

/* Between the values of a butterfly. */
GW_INLINE int gw_staged_spacing(const gw_line_fft *job, int level) {
    return level ? job->rest[level] : gw_staged_pitch(job);
}

/* Takes from `number` the digits of a bin that the levels before that one find, lowest first.
 * Returns where the part of the line with those digits starts. */
GW_INLINE unsigned gw_take_bin(const gw_line_fft *job, int level, unsigned *number) {
    unsigned start = 0;
    for (int earlier = 0; earlier < level; earlier++) {
        unsigned base = (unsigned)job->radix[earlier], higher = *number / base;
        start += (*number - higher * base) * gw_staged_spacing(job, earlier);
        *number = higher;
    }
    return start;
}

/* ---- The arrays ---- */

GW_INLINE bool gw_is_inverse(const gw_line_fft *job) {
    return job->kind == GW_FFT_REAL_INVERSE || job->kind == GW_FFT_COMPLEX_INVERSE;
}

/* Whether that bin of a real signal is its own mirror image, and so is real, as NumPy takes it.
 * Here and below, `|` and `&` keep branches out of a GPU's code. */
GW_INLINE bool gw_is_end(const gw_line_fft *job, int k) {
    return (k == 0) | (2 * k == job->length);
}

GW_INLINE gw_phasor gw_read_lanes(const gw_lines *lines, int operand, int64_t offset) {
    gw_phasor values = gw_zero_phasor();
    GW_UNROLL_LONG
    for (int lane = 0; lane < GW_LINES; lane++) {
        gw_value value = GW_ALIGNED(gw_value, lines->first[lane].at[operand] + offset);
        GW_LANE(values.re, lane) = value.re;
        GW_LANE(values.im, lane) = value.im;
    }
    return values;
}

/* The chirp is read only where one of the first `stored` values is. */
GW_INLINE void gw_times_chirp(gw_phasor *values, int count, int first, int spacing,
                              const gw_line_fft *job, int stored) {
    const gw_value *chirp = (const gw_value *)job->chirp;
    GW_UNROLL_LONG
    for (int r = 0; r < count; r++) {
        int n = first + r * spacing;
        if (n < stored)
            values[r] = gw_lanes_times(values[r], GW_ALIGNED(gw_value, chirp + n));
    }
}

GW_INLINE void gw_read_reals(gw_phasor *values, int count, int first, int spacing,
                             const gw_line_fft *job, const gw_lines *lines) {
    GW_UNROLL_LONG
    for (int r = 0; r < count; r++) {
        int n = first + r * spacing;
        values[r] = gw_zero_phasor();
        if (n >= job->inputs)
            continue;
        GW_UNROLL_LONG
        for (int lane = 0; lane < GW_LINES; lane++)
            GW_LANE(values[r].re, lane) =
                *(const gw_scalar *)(lines->first[lane].at[GW_DATA] + n * job->data_stride);
    }
}

/* All the loads come first, so that a GPU has them in flight at once. */
GW_INLINE void gw_read_complex(gw_phasor *values, int count, int first, int spacing,
                               const gw_line_fft *job, const gw_lines *lines) {
    bool is_half = job->kind == GW_FFT_REAL_INVERSE;
    GW_UNROLL_LONG
    for (int r = 0; r < count; r++) {
        int k = first + r * spacing, place = is_half ? GW_MIN(k, job->length - k) : k;
        values[r] = gw_zero_phasor();
        if (place < job->inputs)
            values[r] = gw_read_lanes(lines, GW_DATA, place * job->data_stride);
    }
    if (!gw_is_inverse(job))
        return;
    GW_UNROLL_LONG
    for (int r = 0; r < count; r++) {
        int k = first + r * spacing;
        bool is_mirrored = is_half & (2 * k > job->length); /* and so a conjugate already */
        values[r].im = is_mirrored ? values[r].im : -values[r].im;
        values[r].im = (is_half & gw_is_end(job, k)) ? gw_zero_phasor().im : values[r].im;
    }
}

GW_INLINE void gw_read_data(gw_phasor *values, int count, int first, int spacing,
                            const gw_line_fft *job, const gw_lines *lines) {
    if (lines->has_real_data)
        gw_read_reals(values, count, first, spacing, job, lines);
    else
        gw_read_complex(values, count, first, spacing, job, lines);
    if (job->chirp)
        gw_times_chirp(values, count, first, spacing, job, job->inputs);
}

/* The next transform goes the other way, so this also ends one conjugation or starts one. */
GW_INLINE void gw_times_spectrum(gw_phasor *values, int count, int first, int spacing,
                                 const gw_line_fft *job, const gw_lines *lines) {
    gw_scalar sign = gw_is_inverse(job) ? 1 : -1;
    GW_UNROLL_LONG
    for (int r = 0; r < count; r++) {
        int k = first + r * spacing;
        bool is_mirrored = job->kind == GW_FFT_REAL && 2 * k > job->length;
        int64_t offset = (is_mirrored ? job->length - k : k) * job->spectrum_stride;
        gw_phasor factor = gw_read_lanes(lines, GW_SPECTRUM, offset);
        gw_phasor conjugate = {values[r].re, -values[r].im};
        factor.im *= is_mirrored ? -sign : sign;
        values[r] = (gw_phasor)GW_PRODUCT(conjugate, factor);
    }
}

GW_INLINE void gw_write_out(gw_phasor *values, int count, int first, int spacing,
                            const gw_line_fft *job, const gw_lines *lines) {
    bool ends_inverse = gw_is_inverse(job) != lines->has_spectrum;
    bool is_real = job->kind == GW_FFT_REAL || job->kind == GW_FFT_REAL_INVERSE;
    gw_scalar scale = (gw_scalar)job->scale, im_scale = ends_inverse ? -scale : scale;
    GW_UNROLL_LONG
    for (int r = 0; r < count; r++)
        values[r] = (gw_phasor){values[r].re * scale, values[r].im * im_scale};
    if (job->chirp && lines->has_spectrum)
        gw_times_chirp(values, count, first, spacing, job, job->outputs);
    GW_UNROLL_LONG
    for (int r = 0; r < count; r++) {
        int k = first + r * spacing, place = k - job->first_output;
        values[r].im = (is_real & gw_is_end(job, k)) ? gw_zero_phasor().im : values[r].im;
        if ((unsigned)place >= (unsigned)job->outputs)
            continue;
        GW_UNROLL_LONG
        for (int lane = 0; lane < GW_LINES; lane++) {
            char *at = lines->first[lane].at[GW_OUT] + place * job->out_stride;
            gw_value value = {GW_LANE(values[r].re, lane), GW_LANE(values[r].im, lane)};
            if (is_real && ends_inverse)
                *(gw_scalar *)at = value.re;
            else
                GW_ALIGNED(gw_value, at) = value;
        }
    }
}

#endif
