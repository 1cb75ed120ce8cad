/* Cloud-in-cell deposit; formula/deposit.h explains its words and slots.
 *
 * Atomic adds cost by the 32-byte sector, not by the word. So each thread places one particle, and
 * then a team of threads, one for each slot, adds its members' particles one after another. While
 * those stay in one cell, as sorted or clustered ones do, they are summed in a register. */
#include "backend.cuh"
#include "formula/deposit.h"

enum { THREADS = 256, WARP_SPAN = 4 * WARP, BLOCKS_PER_SM = 3 };

/* A particle that is dropped or refused has no weight, and lies in the first cell. */
GW_INLINE gw_cloud cloud_of(const gw_deposit *job, gw_deposit_scales scales, int dims,
                            int64_t particle, double *heaviest) {
    gw_cloud cloud = {0, 0, {0}};
    gw_place places[GW_SPACE];
    if (gw_place_cloud(&job->mesh, &job->slab, dims, particle, places)) {
        cloud.weight = gw_scaled_weight(job, scales, particle, heaviest);
        GW_UNROLL
        for (int a = 0; a < dims; a++) {
            cloud.cell += places[a].node * job->bins.axis[a].step;
            cloud.fraction[a] = places[a].fraction;
        }
    }
    return cloud;
}

GW_INLINE void add_word(uint64_t *word, uint64_t value) {
    if (value != 0)
        atomicAdd((unsigned long long *)word, value);
}

template <int DIMS>
__global__ void __launch_bounds__(THREADS, BLOCKS_PER_SM)
    deposit_kernel(GW_PARAMETER gw_deposit job, gw_deposit_scales scales) {
    enum { SLOTS = 2 << DIMS };
    __shared__ gw_cloud clouds[THREADS];
    int slot = threadIdx.x % SLOTS;
    const gw_cloud *team = &clouds[threadIdx.x - slot];
    uint64_t *words = job.bins.words + blockIdx.x % (unsigned)job.bins.copies * job.bins.copy_size +
                      gw_slot_offset(&job.bins, DIMS, slot);

    int64_t begin = ((int64_t)blockIdx.x * (THREADS / WARP) + threadIdx.x / WARP) * WARP_SPAN;
    int64_t end = GW_MIN(begin + WARP_SPAN, job.slab.count), cell = 0;
    uint64_t held = 0;
    double heaviest = 0;
    for (int64_t first = begin; first < end; first += WARP) {
        int64_t particle = first + threadIdx.x % WARP;
        gw_cloud own =
            particle < end ? cloud_of(&job, scales, DIMS, particle, &heaviest) : gw_cloud{};
        __syncwarp();
        clouds[threadIdx.x] = own;
        __syncwarp();

#pragma unroll 4
        for (int member = 0; member < SLOTS; member++) {
            gw_cloud cloud = team[member];
            if (cloud.cell != cell) {
                add_word(words + cell, held);
                cell = cloud.cell;
                held = 0;
            }
            held += gw_slot_word(&cloud, scales, DIMS, slot);
        }
    }
    add_word(words + cell, held);

    for (int half = WARP / 2; half > 0; half /= 2)
        heaviest = fmax(heaviest, __shfl_down_sync(~0u, heaviest, half));
    if (threadIdx.x % WARP == 0)
        gw_record_heaviest(&job, heaviest);
}

gw_status gw_cuda_deposit(int device, const gw_deposit *job) {
    static void (*const kernels[GW_SPACE])(gw_deposit, gw_deposit_scales) = {
        deposit_kernel<1>, deposit_kernel<2>, deposit_kernel<3>};
    int64_t blocks = GW_CEIL_DIV(job->slab.count, THREADS / WARP * WARP_SPAN);
    return gw_launch(device, kernels[job->slab.dims - 1], blocks, THREADS, *job,
                     gw_scales_of(&job->bins));
}

__global__ void drain_kernel(GW_PARAMETER gw_drain job) {
    FOR_EACH_INDEX (index, job.nodes) {
        int64_t node[GW_SPACE];
        gw_unravel_node(&job.bins, index, node);
        gw_drain_node(&job, index, node);
    }
}

gw_status gw_cuda_drain(int device, const gw_drain *job) {
    return gw_launch_over(device, drain_kernel, job->nodes, *job);
}
