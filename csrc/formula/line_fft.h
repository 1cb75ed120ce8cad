/* The FFT of a line that fits in fast memory, or its whole convolution, in one pass over the array.
 * Padding, cropping, scaling and any strides cost nothing more.
 *
 * The length is a product of radices, and each step does the butterflies of one, in place. Going
 * forward, a butterfly is a short DFT and then twiddles. That leaves the bins in digit-reversed
 * order, which the last step undoes as it stores them. A convolution instead multiplies them by the
 * spectrum, and takes the same steps back, each transposed. An inverse transform is a forward one
 * between two conjugations. */
#ifndef GW_LINE_FFT_H
#define GW_LINE_FFT_H

#include "element.h"
#include "radix.h"

typedef struct {
    char *out;
    const char *data, *spectrum;
    bool has_real_data;
    gw_value *staged; /* its values lie gw_line_fft.together apart, between other lines' */
} gw_line;

GW_INLINE gw_line gw_line_at(const gw_loop *loop, int64_t index, gw_value *staged) {
    gw_element first = gw_element_at(loop, index);
    gw_line line = {first.at[0], first.at[1], first.at[2], loop->operand[1].dtype.kind == 'f',
                    staged};
    return line;
}

/* Between the parts into which the first step cuts a line. It is odd, so that they start in
 * different banks. */
GW_HOST_DEVICE int gw_staged_pitch(const gw_line_fft *job) {
    return job->rest[0] | 1;
}

GW_HOST_DEVICE size_t gw_staged_bytes(const gw_line_fft *job) {
    return sizeof(gw_value) * job->together * job->radix[0] * gw_staged_pitch(job);
}

GW_INLINE int gw_line_steps(const gw_loop *loop, const gw_line_fft *job) {
    return loop->operand[2].data ? 2 * job->levels - 1 : job->levels;
}

GW_INLINE int gw_level_of(const gw_line_fft *job, int step) {
    return GW_MIN(step, 2 * (job->levels - 1) - step);
}

#ifdef __CUDACC__ /* where one instruction moves both parts */
#define GW_ALIGNED_VALUE(address) (*(gw_value *)__builtin_assume_aligned(address, sizeof(gw_value)))
#else
#define GW_ALIGNED_VALUE(address) (*(gw_value *)(address))
#endif

GW_INLINE bool gw_is_inverse(const gw_line_fft *job) {
    return job->kind == GW_FFT_REAL_INVERSE || job->kind == GW_FFT_COMPLEX_INVERSE;
}

/* For a real signal's spectrum. The bins that mirror themselves are real, as NumPy takes them. */
GW_INLINE gw_value gw_unfolded(gw_value stored, int k, int length) {
    stored.im = k == 0 || 2 * k == length ? 0 : 2 * k > length ? -stored.im : stored.im;
    return stored;
}

/* Reads every `spacing`th value of a line, from `first` on. Only `count` of them are stored, and
 * only those of its first half if it `is_folded`. */
GW_INLINE void gw_read_line(gw_value *values, int radix, const char *line, int64_t stride,
                            int first, int spacing, int count, bool is_folded) {
    int length = radix * spacing;
    GW_UNROLL_RADIX
    for (int r = 0; r < radix; r++) {
        int k = first + r * spacing, place = is_folded ? GW_MIN(k, length - k) : k;
        values[r] = (gw_value){0, 0};
        if (place < count)
            values[r] = GW_ALIGNED_VALUE(line + place * stride);
    }
    if (is_folded) {
        GW_UNROLL_RADIX
        for (int r = 0; r < radix; r++)
            values[r] = gw_unfolded(values[r], first + r * spacing, length);
    }
}

GW_INLINE void gw_read_data(gw_value *values, int radix, const gw_line_fft *job, gw_line line,
                            int first) {
    int spacing = job->length / radix;
    if (line.has_real_data) {
        GW_UNROLL_RADIX
        for (int r = 0; r < radix; r++) {
            int n = first + r * spacing;
            values[r] = (gw_value){0, 0};
            if (n < job->inputs)
                values[r].re = *(const gw_scalar *)(line.data + n * job->data_stride);
        }
        return;
    }
    gw_read_line(values, radix, line.data, job->data_stride, first, spacing, job->inputs,
                 job->kind == GW_FFT_REAL_INVERSE);
    if (gw_is_inverse(job)) {
        GW_UNROLL_RADIX
        for (int r = 0; r < radix; r++)
            values[r] = gw_conjugate(values[r]);
    }
}

/* The chirp is read only where one of the `count` values is. */
GW_INLINE void gw_times_chirp(gw_value *values, int radix, const gw_line_fft *job, int first,
                              int count) {
    GW_UNROLL_RADIX
    for (int r = 0; r < radix; r++) {
        int n = first + r * (job->length / radix);
        if (n < count)
            values[r] = gw_times(values[r], GW_ALIGNED_VALUE((const gw_value *)job->chirp + n));
    }
}

GW_INLINE void gw_write_line(gw_value *values, int radix, const gw_line_fft *job, gw_line line,
                             int first) {
    bool ends_inverse = gw_is_inverse(job) != (line.spectrum != NULL);
    bool is_real = job->kind == GW_FFT_REAL || job->kind == GW_FFT_REAL_INVERSE;
    gw_scalar scale = (gw_scalar)job->scale, im_scale = ends_inverse ? -scale : scale;
    GW_UNROLL_RADIX
    for (int r = 0; r < radix; r++)
        values[r] = (gw_value){values[r].re * scale, values[r].im * im_scale};
    if (job->chirp && line.spectrum)
        gw_times_chirp(values, radix, job, first, job->outputs);
    GW_UNROLL_RADIX
    for (int r = 0; r < radix; r++) {
        int k = first + r * (job->length / radix), place = k - job->first_output;
        gw_value value = values[r];
        if (is_real && (k == 0 || 2 * k == job->length))
            value.im = 0;
        if ((unsigned)place >= (unsigned)job->outputs)
            continue;
        if (is_real && ends_inverse)
            *(gw_scalar *)(line.out + place * job->out_stride) = value.re;
        else
            GW_ALIGNED_VALUE(line.out + place * job->out_stride) = value;
    }
}

/* The next transform goes the other way, so this also ends one conjugation or starts one. */
GW_INLINE void gw_times_spectrum(gw_value *values, int radix, const gw_line_fft *job, gw_line line,
                                 int first) {
    int spacing = job->length / radix;
    gw_scalar sign = gw_is_inverse(job) ? 1 : -1;
    GW_UNROLL_RADIX
    for (int r = 0; r < radix; r++) {
        int k = first + r * spacing;
        bool is_mirrored = job->kind == GW_FFT_REAL && 2 * k > job->length;
        gw_value factor = GW_ALIGNED_VALUE(line.spectrum + (is_mirrored ? job->length - k : k) *
                                                               job->spectrum_stride);
        factor.im *= is_mirrored ? -sign : sign;
        values[r] = gw_times(gw_conjugate(values[r]), factor);
    }
}

/* values[r] *= exp(-2πi r turns). Powers of a single root would multiply its error by r. */
GW_INLINE void gw_twiddle_all(gw_value *values, int radix, gw_scalar turns) {
    gw_value low[4], high[4];
    low[1] = gw_turned(-turns);
    high[1] = radix > 5 ? gw_turned(-4 * turns) : low[1];
    low[2] = gw_times(low[1], low[1]), low[3] = gw_times(low[2], low[1]);
    if (radix <= 5)
        high[1] = gw_times(low[2], low[2]);
    high[2] = gw_times(high[1], high[1]), high[3] = gw_times(high[2], high[1]);
    GW_UNROLL_RADIX
    for (int r = 1; r < radix; r++) {
        gw_value root = r < 4 ? low[r] : high[r / 4];
        values[r] = gw_times(values[r], r > 4 && r % 4 ? gw_times(root, low[r % 4]) : root);
    }
}

/* Butterfly `number` of a step, which has length / radix of them. They touch different values. */
GW_INLINE void gw_butterfly(const gw_line_fft *job, gw_line line, int step, int radix, int number) {
    int level = gw_level_of(job, step), last = job->levels - 1, rest = job->rest[level];
    /* The bins' digits that earlier levels have found come first in `number`. */
    unsigned place = (unsigned)number, start = 0;
    for (int earlier = 0; earlier < level; earlier++) {
        unsigned base = (unsigned)job->radix[earlier], higher = place / base;
        start += (place - higher * base) * (earlier ? job->rest[earlier] : gw_staged_pitch(job));
        place = higher;
    }
    gw_value *staged = line.staged + (start + place) * job->together, values[GW_LARGEST_RADIX];
    int apart = (level ? rest : gw_staged_pitch(job)) * job->together;

    if (step == 0) {
        gw_read_data(values, radix, job, line, number);
        if (job->chirp)
            gw_times_chirp(values, radix, job, number, job->inputs);
    } else {
        GW_UNROLL_RADIX
        for (int r = 0; r < radix; r++)
            values[r] = GW_ALIGNED_VALUE(staged + r * apart);
    }
    if (step <= last)
        gw_radix_dft(values, radix);
    if (level < last)
        gw_twiddle_all(values, radix, (gw_scalar)place * (gw_scalar)job->turns[level]);
    else if (line.spectrum)
        gw_times_spectrum(values, radix, job, line, number);
    if (step >= last && line.spectrum)
        gw_radix_dft(values, radix);
    if (step == (line.spectrum ? 2 * last : last)) {
        gw_write_line(values, radix, job, line, number);
    } else {
        GW_UNROLL_RADIX
        for (int r = 0; r < radix; r++)
            GW_ALIGNED_VALUE(staged + r * apart) = values[r];
    }
}

#endif
