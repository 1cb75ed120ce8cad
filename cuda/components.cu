/* Work on a field's components, a point or a plane wave at a time. */
#include "backend.cuh"
#include "formula/mixing.h"
#include "formula/polarisation.h"

__global__ void mix_kernel(GW_PARAMETER gw_loop loop, GW_PARAMETER gw_mixing job) {
    FOR_EACH_INDEX (index, loop.size)
        gw_mix_components(&loop, gw_element_at(&loop, index), &job);
}

gw_status gw_cuda_mix_components(int device, const gw_loop *loop, const gw_mixing *job) {
    return gw_launch_loop(device, mix_kernel, loop, *job);
}

__global__ void polarise_kernel(GW_PARAMETER gw_loop loop, GW_PARAMETER gw_polarising job) {
    FOR_EACH_INDEX (index, loop.size)
        gw_polarise(&loop, gw_element_at(&loop, index), &job);
}

gw_status gw_cuda_polarise(int device, const gw_loop *loop, const gw_polarising *job) {
    return gw_launch_loop(device, polarise_kernel, loop, *job);
}

__global__ void obliquity_kernel(GW_PARAMETER gw_loop loop, gw_wave_kind kind) {
    FOR_EACH_INDEX (index, loop.size)
        gw_apply_obliquity(&loop, gw_element_at(&loop, index), kind);
}

gw_status gw_cuda_apply_obliquity(int device, const gw_loop *loop, gw_wave_kind kind) {
    return gw_launch_loop(device, obliquity_kernel, loop, kind);
}
