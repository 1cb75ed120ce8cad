/* A block keeps a few neighbouring lines in shared memory, and neighbouring threads take one each.
 * So columns are read and written in whole sectors, and need no transpose. */
#include "backend.cuh"
#include "formula/line_fft.h"

enum { MOST_THREADS = 512, DEFAULT_SHARED_BYTES = 48 << 10 };

template <int RADIX> GW_INLINE void run_step(const gw_line_fft *job, gw_line line, int step) {
#pragma unroll 1
    for (int number = threadIdx.y; number < job->length / RADIX; number += blockDim.y)
        gw_butterfly(job, line, step, RADIX, number);
}

__global__ void __launch_bounds__(MOST_THREADS)
    GW_IN_PRECISION(line_fft_kernel)(GW_PARAMETER gw_loop loop, GW_PARAMETER gw_line_fft job,
                                     int skew) {
    extern __shared__ gw_packed staged[];
    int64_t index = (int64_t)blockIdx.x * job.together + threadIdx.x - skew;
    gw_line line = gw_line_at(&loop, index, (gw_value *)staged + threadIdx.x);
#pragma unroll 1
    for (int step = 0; step < gw_line_steps(&loop, &job); step++) {
        if (step > 0)
            __syncthreads();
        switch (index >= 0 && index < loop.size ? job.radix[gw_level_of(&job, step)] : 0) {
#define CASE(radix)                                                                                \
    case radix:                                                                                    \
        run_step<radix>(&job, line, step);                                                         \
        break;
            GW_RADICES(CASE)
        }
    }
}

gw_status GW_IN_PRECISION(gw_cuda_transform_lines)(int device, const gw_loop *loop,
                                                   const gw_line_fft *job) {
    auto kernel = GW_IN_PRECISION(line_fft_kernel);
    size_t bytes = gw_staged_bytes(job);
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
