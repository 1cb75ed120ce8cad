#include "backend.cuh"
#include "formula/cloud.h"

enum { THREADS = 192 }; /* a whole number of particles, whatever their axes */

/* A thread for each coordinate, so that a warp's stores are contiguous. */
__global__ void locate_kernel(GW_PARAMETER gw_cell_search job) {
    unsigned dims = job.slab.dims, axis = threadIdx.x % dims, per_block = THREADS / dims;
    gw_ruler ruler = job.ruler[axis];
    for (int64_t particle = (int64_t)blockIdx.x * per_block + threadIdx.x / dims;
         particle < job.slab.count; particle += (int64_t)gridDim.x * per_block)
        gw_locate(&job, &ruler, particle, axis);
}

gw_status gw_cuda_locate(int device, const gw_cell_search *job) {
    int64_t blocks = GW_CEIL_DIV(job->slab.count * job->slab.dims, THREADS);
    return gw_launch(device, locate_kernel, GW_MIN(blocks, (int64_t)GW_LOOP_BLOCKS), THREADS, *job);
}

template <int DIMS, bool COMPLEX> __global__ void gather_kernel(GW_PARAMETER gw_gather job) {
    FOR_EACH_INDEX (particle, job.slab.count) {
        gw_place places[DIMS] = {};
        bool inside = gw_place_cloud(&job.mesh, &job.slab, DIMS, particle, places);
        gw_gather_at(&job, DIMS, gw_double_type(COMPLEX), particle, inside, places);
    }
}

gw_status gw_cuda_gather(int device, const gw_gather *job) {
    static void (*const kernels[2][GW_SPACE])(gw_gather) = {
        {gather_kernel<1, false>, gather_kernel<2, false>, gather_kernel<3, false>},
        {gather_kernel<1, true>, gather_kernel<2, true>, gather_kernel<3, true>}};
    return gw_launch_over(device, kernels[job->is_complex][job->slab.dims - 1], job->slab.count,
                          *job);
}
