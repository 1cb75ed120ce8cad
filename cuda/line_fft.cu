/* A block keeps a few neighbouring lines in shared memory, and neighbouring threads take one each.
 * So columns are read and written in whole sectors, and need no transpose. */
#include "backend.cuh"
#include "formula/line_fft.h"

enum { MOST_THREADS = 512, DEFAULT_SHARED_BYTES = 48 << 10 };

/* A convolution has a step for each level on its way there, and on its way back but for the last.
 */
GW_INLINE int level_of(const gw_line_fft *job, int step) {
    return GW_MIN(step, 2 * (job->levels - 1) - step);
}

/* The first step reads the array, and the last writes it, straight from registers. The line's
 * values lie `together` apart in `staged`, between those of the block's other lines. */
template <int RADIX>
GW_INLINE void run_step(const gw_line_fft *job, const gw_lines *line, gw_phasor *staged, int step) {
    int level = level_of(job, step), last = job->levels - 1, count = job->length / RADIX;
    int apart = gw_staged_spacing(job, level) * job->together;
#pragma unroll 1
    for (int butterfly = threadIdx.y; butterfly < count; butterfly += blockDim.y) {
        unsigned place = butterfly; /* within its part of the line, once the part is taken */
        unsigned start = gw_take_bin(job, level, &place);
        gw_phasor *own = staged + (start + place) * job->together, values[RADIX];
        if (step == 0) {
            gw_read_data(values, RADIX, butterfly, count, job, line);
        } else {
            GW_UNROLL
            for (int r = 0; r < RADIX; r++)
                values[r] = GW_ALIGNED(gw_phasor, own + r * apart);
        }

        if (step <= last)
            gw_radix_dft(values, RADIX);
        if (level < last) {
            gw_twiddles twiddles = gw_twiddles_of(place * (gw_scalar)job->turns[level], RADIX);
            gw_twiddle_all(values, RADIX, &twiddles);
        } else if (line->has_spectrum) {
            gw_times_spectrum(values, RADIX, butterfly, count, job, line);
        }
        if (step >= last && line->has_spectrum)
            gw_radix_dft(values, RADIX);

        if (step == (line->has_spectrum ? 2 * last : last)) {
            gw_write_out(values, RADIX, butterfly, count, job, line);
        } else {
            GW_UNROLL
            for (int r = 0; r < RADIX; r++)
                GW_ALIGNED(gw_phasor, own + r * apart) = values[r];
        }
    }
}

__global__ void __launch_bounds__(MOST_THREADS)
    GW_IN_PRECISION(line_fft_kernel)(GW_PARAMETER gw_loop loop, GW_PARAMETER gw_line_fft job,
                                     int skew) {
    extern __shared__ gw_packed staged[];
    int64_t index = (int64_t)blockIdx.x * job.together + threadIdx.x - skew;
    gw_lines line = gw_lines_from(&loop, index);
#pragma unroll 1
    for (int step = 0; step < (line.has_spectrum ? 2 * job.levels - 1 : job.levels); step++) {
        if (step > 0)
            __syncthreads();
        switch (index >= 0 && index < loop.size ? job.radix[level_of(&job, step)] : 0) {
#define CASE(radix)                                                                                \
    case radix:                                                                                    \
        run_step<radix>(&job, &line, (gw_phasor *)staged + threadIdx.x, step);                     \
        break;
            GW_RADICES(CASE)
        }
    }
}

gw_status GW_IN_PRECISION(gw_cuda_transform_lines)(int device, const gw_loop *loop,
                                                   const gw_line_fft *job) {
    auto kernel = GW_IN_PRECISION(line_fft_kernel);
    size_t bytes = sizeof(gw_phasor) * job->together * gw_staged_length(job);
    if (bytes > DEFAULT_SHARED_BYTES) {
        cudaStream_t stream;
        GW_TRY(gw_enter(device, &stream));
        GW_TRY(gw_room_for_use(device, (uintptr_t)kernel));
        GW_TRY(gw_repeatable(gw_cuda_status(
            cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes))));
    }
    /* The first block has fewer lines, if that lets the others start their outputs at a sector. */
    int skew = (uintptr_t)loop->operand[0].data / loop->operand[0].dtype.size % job->together;
    return gw_launch_sharing(device, kernel, GW_CEIL_DIV(loop->size + skew, job->together),
                             dim3(job->together, job->threads), bytes, *loop, *job, skew);
}
