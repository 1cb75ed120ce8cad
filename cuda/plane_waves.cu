/* A spectrum's plane waves at the layers of a screen; see formula/plane_waves.h. */
#include "backend.cuh"
#include "formula/plane_waves.h"

enum { GROUP = 8 }; /* layers that share a wave's square root */

typedef struct {
    gw_complex u;
    gw_phasor v, excess;
} direction;

GW_INLINE gw_phasor load(gw_values values, int64_t index = 0) {
    gw_complex value = gw_get(values, index);
    return gw_phasor{value.re, value.im};
}

GW_INLINE void store(gw_values at, gw_phasor value) {
    gw_put(at, 0, gw_complex{value.re, value.im});
}

GW_INLINE direction direction_of(const gw_plane_waves *job, gw_complex u, int64_t column) {
    gw_complex v = gw_load_constant(job->column_sines + column);
    gw_complex excess = gw_axial_excess(u, v, job->damped);
    return direction{u, {v.re, v.im}, {excess.re, excess.im}};
}

GW_INLINE gw_phasor carried(const gw_plane_waves *job, gw_phasor value, direction d,
                            int64_t layer) {
    return gw_carried(value, job->layers + layer, d.u, d.v, d.excess, job->damped);
}

/* A thread takes one wave to a group of layers. */
__global__ void spread_kernel(GW_PARAMETER gw_plane_waves job) {
    gw_fill_step_table();
    __syncthreads();
    int64_t size = job.lines * job.columns;
    FOR_EACH_INDEX (index, GW_CEIL_DIV(job.depth, GROUP) * size) {
        int64_t first = index / size * GROUP, wave = index % size;
        int64_t line = wave / job.columns, column = wave - line * job.columns;
        gw_phasor amplitude = load(job.spectrum, wave);
        direction d = direction_of(&job, gw_row_sine(&job, line), column);
        for (int64_t layer = first; layer < GW_MIN(first + GROUP, job.depth); layer++)
            store(gw_wave_at(&job, layer, line, column), carried(&job, amplitude, d, layer));
    }
}

/* A warp sums one line at a group of layers. */
__global__ void sum_lines_kernel(GW_PARAMETER gw_plane_waves job) {
    gw_fill_step_table();
    __syncthreads();
    FOR_EACH_INDEX (index, GW_CEIL_DIV(job.depth, GROUP) * job.lines * WARP) {
        int64_t first = index / WARP / job.lines * GROUP, line = index / WARP % job.lines;
        gw_complex u = gw_row_sine(&job, line);
        gw_phasor sums[GROUP] = {};
        for (int64_t column = index % WARP; column < job.columns; column += WARP) {
            gw_phasor amplitude = load(job.spectrum, line * job.columns + column);
            direction d = direction_of(&job, u, column);
            GW_UNROLL
            for (int n = 0; n < GROUP; n++) { /* past the last layer, that is repeated */
                gw_phasor wave = carried(&job, amplitude, d, GW_MIN(first + n, job.depth - 1));
                sums[n].re += wave.re;
                sums[n].im += wave.im;
            }
        }
        GW_UNROLL
        for (int n = 0; n < GROUP; n++) {
            for (int apart = WARP / 2; apart; apart /= 2) {
                sums[n].re += __shfl_down_sync(~0u, sums[n].re, apart);
                sums[n].im += __shfl_down_sync(~0u, sums[n].im, apart);
            }
            if (index % WARP == 0 && first + n < job.depth)
                store(gw_wave_at(&job, first + n, line, 0), sums[n]);
        }
    }
}

/* The transpose of either: a thread brings one wave back from every layer. */
__global__ void collect_kernel(GW_PARAMETER gw_plane_waves job) {
    gw_fill_step_table();
    __syncthreads();
    FOR_EACH_INDEX (index, job.lines * job.columns) {
        int64_t line = index / job.columns, column = index - line * job.columns;
        direction d = direction_of(&job, gw_row_sine(&job, line), column);
        gw_phasor sum = job.adds ? load(job.spectrum, index) : gw_phasor{0, 0};
        for (int64_t layer = 0; layer < job.depth; layer++) {
            gw_phasor wave = carried(&job, load(gw_wave_at(&job, layer, line, column)), d, layer);
            sum.re += wave.re;
            sum.im += wave.im;
        }
        store(gw_values_from(job.spectrum, index), sum);
    }
}

gw_status gw_cuda_carry_waves(int device, const gw_plane_waves *job) {
    int64_t groups = job->transposed ? 1 : GW_CEIL_DIV(job->depth, GROUP);
    bool by_warps = job->summed && !job->transposed;
    int64_t threads = groups * job->lines * (by_warps ? (int64_t)WARP : job->columns);
    auto forward = by_warps ? sum_lines_kernel : spread_kernel;
    return gw_launch_lasting(device, job->transposed ? collect_kernel : forward, threads, *job);
}
