/* A level of the butterfly, but for its matrix products. Recentring is bound by memory. */
#include "backend.cuh"
#include "formula/butterfly.h"

GW_HOST_DEVICE int64_t thread_count(const gw_recentring *job) {
    return job->parent_count * GW_CEIL_DIV(job->node_count, WARP) * WARP;
}

/* A thread takes one node of one parent, for all of the children. A warp has neighbouring nodes,
 * which lie together among the children's values. Neighbouring warps have `abreast` neighbouring
 * parents, which lie together among theirs. */
template <int COMPONENTS, bool TRANSPOSED>
static __global__ void __launch_bounds__(GW_LOOP_THREADS)
    recentre_kernel(GW_PARAMETER gw_recentring job, int abreast) {
    gw_fill_step_table();
    __syncthreads();
    const unsigned spans = GW_CEIL_DIV(job.node_count, WARP);
    FOR_EACH_INDEX (index, thread_count(&job)) {
        unsigned warp = index / WARP, row = warp / abreast;
        int64_t parent = row / spans * abreast + warp % abreast;
        int64_t node = (int64_t)(row % spans) * WARP + index % WARP;
        if (node >= job.node_count)
            continue;
        gw_target at = gw_target_at(&job.nodes[node]);
        double from = job.parents ? gw_centre_excess(&job.metric, &at, &job.parents[parent]) : 0;
        gw_phasor values[COMPONENTS] = {};
        GW_UNROLL
        for (int c = 0; c < COMPONENTS; c++)
            if (job.adds || !TRANSPOSED) {
                gw_packed value = *(gw_packed *)gw_node_value(&job.values, parent, c, node);
                values[c] = gw_phasor{value.x, value.y};
            }

#pragma unroll 2
        for (int64_t child = parent * job.family; child < (parent + 1) * job.family; child++) {
            double to = gw_centre_excess(&job.metric, &at, &job.children[child]);
            gw_real phase;
            gw_narrow_phase(&phase, 0, to - from);
            gw_phasor factor = gw_unit_phasor(phase);
            GW_UNROLL
            for (int c = 0; c < COMPONENTS; c++) {
                gw_scalar *re = gw_child_plane(&job, child, c) + node, *im = re + job.plane_stride;
                if (TRANSPOSED) {
                    gw_accumulate(&values[c], factor, gw_value{__ldg(re), __ldg(im)});
                } else {
                    gw_phasor value = gw_rotate(values[c], factor.re, factor.im);
                    *re = value.re;
                    *im = value.im;
                }
            }
        }

        GW_UNROLL
        for (int c = 0; c < COMPONENTS; c++)
            if (TRANSPOSED)
                *(gw_packed *)gw_node_value(&job.values, parent, c, node) =
                    gw_packed{values[c].re, values[c].im};
    }
}

#define DIRECTIONS(components)                                                                     \
    { recentre_kernel<components, false>, recentre_kernel<components, true> }

gw_status GW_IN_PRECISION(gw_cuda_recentre)(int device, const gw_recentring *job) {
    static void (*const kernels[GW_VECTOR_COMPONENTS][2])(gw_recentring, int) = {
        DIRECTIONS(1), DIRECTIONS(2), DIRECTIONS(3), DIRECTIONS(4), {/* no kernel has five */},
        DIRECTIONS(6)};
    int abreast = GW_LOOP_THREADS / WARP;
    while (job->parent_count % abreast)
        abreast /= 2;
    return gw_launch_lasting(device, kernels[job->components - 1][job->transposed],
                             thread_count(job), *job, abreast);
}
