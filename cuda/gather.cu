#include "backend.cuh"
#include "formula/cloud.h"

template <int DIMS, bool COMPLEX> __global__ void gather_kernel(GW_PARAMETER gw_gather job) {
    FOR_EACH_INDEX (particle, job.slab.count)
        gw_gather_particle(&job, DIMS, gw_double_type(COMPLEX), particle);
}

gw_status gw_cuda_gather(int device, const gw_gather *job) {
    static void (*const kernels[2][GW_SPACE])(gw_gather) = {
        {gather_kernel<1, false>, gather_kernel<2, false>, gather_kernel<3, false>},
        {gather_kernel<1, true>, gather_kernel<2, true>, gather_kernel<3, true>}};
    return gw_launch_over(device, kernels[job->is_complex][job->slab.dims - 1], job->slab.count,
                          *job);
}
