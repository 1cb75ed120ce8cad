#include "backend.cuh"
#include "formula/cloud.h"

enum { THREADS = 192 }; /* a whole number of particles, at one to four threads each */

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

/* A gather's time goes by the cache lines that each load of a warp touches. So neighbouring threads
 * take the components of an interleaved field, which lie in one line. */
template <int DIMS, bool COMPLEX>
__global__ void gather_kernel(GW_PARAMETER gw_gather job, unsigned threads_each) {
    unsigned per_block = THREADS / threads_each;
    for (int64_t particle = (int64_t)blockIdx.x * per_block + threadIdx.x / threads_each;
         particle < job.slab.count; particle += (int64_t)gridDim.x * per_block) {
        gw_place places[DIMS] = {};
        bool inside = gw_place_cloud(&job.mesh, &job.slab, DIMS, particle, places);
        gw_gather_at(&job, DIMS, gw_double_type(COMPLEX), particle, inside, places,
                     threadIdx.x % threads_each, threads_each);
    }
}

gw_status gw_cuda_gather(int device, const gw_gather *job) {
    static void (*const kernels[2][GW_SPACE])(gw_gather, unsigned) = {
        {gather_kernel<1, false>, gather_kernel<2, false>, gather_kernel<3, false>},
        {gather_kernel<1, true>, gather_kernel<2, true>, gather_kernel<3, true>}};
    bool is_interleaved = job->field_stride < job->node_stride;
    unsigned threads_each = is_interleaved ? (unsigned)job->components : 1;
    int64_t blocks = GW_CEIL_DIV(job->slab.count * threads_each, THREADS);
    return gw_launch(device, kernels[job->is_complex][job->slab.dims - 1],
                     GW_MIN(blocks, (int64_t)GW_LOOP_BLOCKS), THREADS, *job, threads_each);
}
