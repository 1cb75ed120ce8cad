/* The butterfly's leaves. They are small, so each warp works alone: it takes a strip of one leaf's
 * points and all of its nodes; or, transposed, a strip of its nodes and all of its points. */
#include "formula/butterfly.h"
#include "pair_strip.cuh"

enum { WARPS = 4, WIDTH = 64, BLOCKS_PER_SM = 3 };

/* A point or a node, with where its first component's value is. */
typedef struct {
    const gw_point *point;
    gw_value *value;
    int64_t component_stride;
} leaf_member;

GW_INLINE leaf_member member_of(const gw_leaf_sum *sum, int64_t leaf, bool is_node, int number) {
    if (is_node)
        return leaf_member{&sum->nodes[number], gw_node_value(&sum->values, leaf, 0, number),
                           sum->values.component_stride};
    int64_t place = gw_leaf_point(sum, &sum->leaves[leaf], number);
    return leaf_member{&sum->points[place], (gw_value *)sum->field + place, sum->field_stride};
}

/* Makes a member into the end of a ray, and returns the factor that its value takes. */
GW_INLINE gw_value place(gw_end *end, const gw_leaf_sum *sum, const gw_leaf_frame *frame,
                         leaf_member member, bool is_node) {
    gw_target at = gw_target_at(member.point);
    if (!GW_IS_TURNED(is_node)) {
        gw_place_member(end, 0, sum, frame, &at, GW_IS_SINGLE);
        return gw_value{1, 0};
    }
    gw_real phase;
    gw_narrow_phase(&phase, 0, gw_place_member(end, 0, sum, frame, &at, !GW_IS_SINGLE));
    gw_phasor factor = gw_unit_phasor(phase);
    return gw_value{factor.re, factor.im};
}

template <int COMPONENTS>
GW_INLINE void stage_source(staged_source<COMPONENTS> *staged, const gw_leaf_sum *sum,
                            const gw_leaf_frame *frame, int64_t leaf, int number, int count) {
    leaf_member source = member_of(sum, leaf, !sum->transposed, GW_MIN(number, count - 1));
    gw_packed values[COMPONENTS];
    GW_UNROLL
    for (int c = 0; c < COMPONENTS; c++)
        values[c] = __ldg((const gw_packed *)source.value + c * source.component_stride);
    gw_end end;
    gw_value factor = place(&end, sum, frame, source, !sum->transposed);
    stage_end(staged, end);
    GW_UNROLL
    for (int c = 0; c < COMPONENTS; c++) {
        gw_value weight = gw_weight(gw_value{values[c].x, values[c].y}, factor);
        staged->weights[c] = number < count ? gw_packed{weight.re, weight.im} : gw_packed{};
    }
}

template <int COMPONENTS, gw_kernel KERNEL, gw_regime REGIME>
static __global__ void __launch_bounds__(WARPS *WARP, BLOCKS_PER_SM)
    leaves_kernel(GW_PARAMETER gw_leaf_sum sum, int strips) {
    const int batch = COMPONENTS > GW_LEAF_COMPONENTS ? 28 : WARP; /* as shared memory allows */
    __shared__ staged_source<COMPONENTS> batches[WARPS][batch];
    gw_fill_step_table();
    __syncthreads();
    const int warp = threadIdx.x / WARP, lane = threadIdx.x % WARP;
    int64_t task = (int64_t)blockIdx.x * WARPS + warp, leaf = task / strips;
    if (leaf >= sum.leaf_count)
        return;
    int points = gw_leaf_size(&sum.leaves[leaf]), nodes = (int)sum.node_count;
    int sources = sum.transposed ? points : nodes, targets = sum.transposed ? nodes : points;
    int first_target = (int)(task % strips) * WIDTH;
    if (first_target >= targets)
        return;

    const gw_leaf_frame frame = gw_frame_of(&sum, leaf);
    pair_strip<COMPONENTS, KERNEL, REGIME, WIDTH> strip;
    gw_end end;
    GW_UNROLL
    for (int t = 0; t < strip.TARGETS; t++) {
        int number = GW_MIN(first_target + strip.target(t), targets - 1);
        place(&end, &sum, &frame, member_of(&sum, leaf, sum.transposed, number), sum.transposed);
        strip.set_target(t, end);
    }

    for (int first = 0; first < sources; first += batch) {
        __syncwarp();
        if (lane < batch)
            stage_source(&batches[warp][lane], &sum, &frame, leaf, first + lane, sources);
        __syncwarp();
        strip.add(&sum.metric, batches[warp], GW_MIN(batch, sources - first));
    }

    GW_UNROLL
    for (int t = 0; t < strip.TARGETS; t++) {
        int number = first_target + strip.target(t);
        leaf_member target = member_of(&sum, leaf, sum.transposed, GW_MIN(number, targets - 1));
        gw_value factor = place(&end, &sum, &frame, target, sum.transposed);
        GW_UNROLL
        for (int i = 0; i < strip.SUMS; i++) {
            gw_phasor total = gw_rotate(strip.totals[i][t], factor.re, factor.im);
            if (number < targets && strip.component(i) < strip.OUTPUTS)
                *(gw_packed *)(target.value + strip.component(i) * target.component_stride) =
                    gw_packed{total.re, total.im};
        }
    }
}

#define REGIME_IN_SINGLE GW_FAR

gw_status GW_IN_PRECISION(gw_cuda_sum_leaves)(int device, const gw_leaf_sum *sum) {
    typedef void (*const by_regime[GW_REGIMES])(gw_leaf_sum, int);
    static by_regime dyadic[GW_DYADIC_KERNELS] = DYADIC_KERNELS(leaves_kernel);
    static by_regime scalar[GW_LEAF_COMPONENTS][GW_SCALAR_KERNELS] = {
        KERNELS(leaves_kernel, 1), KERNELS(leaves_kernel, 2), KERNELS(leaves_kernel, 3),
        KERNELS(leaves_kernel, 4)};
    int64_t strips = GW_CEIL_DIV(sum->transposed ? sum->node_count : sum->largest, WIDTH);
    return gw_launch(device, KERNEL_FOR(sum, scalar, dyadic),
                     GW_CEIL_DIV(sum->leaf_count * strips, WARPS), WARPS * WARP, *sum, (int)strips);
}
