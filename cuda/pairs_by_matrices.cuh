/* A batch of far or paraxial pairs, with both of its products on Hopper's tensor cores:
 *
 *     square excess[target][source] = (-2x, -2y, -2z, 1) . (x, y, z, square) + the target's square
 *     sums[target][component]      += wave[target][source] weight[source][component]
 *
 * Tensor cores do not overlap with the float64 unit, but have twice its rate. So the first product
 * costs as much as 2 instructions a pair in place of 4, and the second 8 for up to four components.
 *
 * A matrix is spread over a warp. Thread 4 row + column holds the targets `row` and `row` + 8, for
 * the source or the component `column`. */
#ifndef GW_PAIRS_BY_MATRICES_CUH
#define GW_PAIRS_BY_MATRICES_CUH

#include "pair_batch.cuh"

enum { ROWS = 8, COLUMNS = 4 };

/* Other chips' tensor cores have no float64, are no quicker at it, or take other shapes. All of
 * them would round floats to TF32, which loses the phase. */
#if __CUDA_ARCH__ == 900 && !defined(GW_SINGLE)
#define BY_MATRICES                                                                                \
    (COMPONENTS >= GW_MATRIX_COMPONENTS && REGIME != GW_NEAR && !GW_IS_DYADIC(KERNEL))
#else
#define BY_MATRICES false
#endif

#ifndef GW_SINGLE

/* This thread's element of a target's row in the first product. */
GW_INLINE double target_factor(const gw_target *at) {
    int column = threadIdx.x % COLUMNS;
    return column == 3 ? 1 : -2 * (column == 0 ? at->x : column == 1 ? at->y : at->z);
}

/* For a thread's two targets and two sources. */
GW_INLINE void square_excesses(double out[2][2], const double factors[2], const gw_target two[2],
                               double term) {
    asm("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 "
        "{%0, %1, %2, %3}, {%4, %5}, {%6}, {%7, %7, %8, %8};"
        : "=d"(out[0][0]), "=d"(out[0][1]), "=d"(out[1][0]), "=d"(out[1][1])
        : "d"(factors[0]), "d"(factors[1]), "d"(term), "d"(two[0].square), "d"(two[1].square));
}

/* Complex numbers as real ones: what a wave's two parts add to one part of a sum. The sign changes
 * in the integer unit, which is idle. */
GW_INLINE double2 weight_factors(const double2 *weight, bool for_imaginary) {
    double first = (&weight->x)[for_imaginary], second = (&weight->x)[!for_imaginary];
    int sign = for_imaginary ? 0 : INT32_MIN;
    return make_double2(first,
                        __hiloint2double(__double2hiint(second) ^ sign, __double2loint(second)));
}

GW_INLINE void add_waves(gw_phasor totals[2], const gw_phasor waves[2], double2 factors) {
    asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 "
        "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+d"(totals[0].re), "+d"(totals[0].im), "+d"(totals[1].re), "+d"(totals[1].im)
        : "d"(waves[0].re), "d"(waves[1].re), "d"(waves[0].im), "d"(waves[1].im), "d"(factors.x),
          "d"(factors.y));
}

/* totals[group][target] is for component `column` of each group of four; past the last component,
 * the last is repeated. Sources are taken eight at a time, so those past `count` need no weight. */
template <int COMPONENTS, gw_kernel KERNEL, gw_regime REGIME, int TARGETS>
GW_INLINE void add_by_matrices(gw_phasor totals[][TARGETS], const gw_pair_metric *metric,
                               const gw_target *targets, const double *factors,
                               const staged_source<COMPONENTS> *batch, int count) {
    const int row = threadIdx.x % WARP / COLUMNS, column = threadIdx.x % COLUMNS;
#pragma unroll 1
    for (int s = 0; s < count; s += 2 * COLUMNS) {
        /* In the order that leaves this thread the sources `column` and `column` + 4. */
        double term = batch[s + row / 2 + row % 2 * COLUMNS].terms[column];
        double squares[TARGETS][2];
        GW_UNROLL
        for (int t = 0; t < TARGETS; t += 2)
            square_excesses(&squares[t], &factors[t], &targets[t], term);
        GW_UNROLL
        for (int half = 0; half < 2; half++) {
            const staged_source<COMPONENTS> *staged = &batch[s + half * COLUMNS + column];
            gw_point source = {.reach = staged->reach};
            gw_phasor waves[TARGETS];
            GW_UNROLL
            for (int t = 0; t < TARGETS; t++)
                waves[t] = gw_wave(KERNEL, gw_ray_of(metric, KERNEL, REGIME, squares[t][half],
                                                     &targets[t], &source));
            GW_UNROLL
            for (int group = 0; group * COLUMNS < COMPONENTS; group++) {
                int c = GW_MIN(group * COLUMNS + row / 2, COMPONENTS - 1);
                double2 weights = weight_factors(&staged->weights[c], row % 2);
                GW_UNROLL
                for (int t = 0; t < TARGETS; t += 2)
                    add_waves(&totals[group][t], &waves[t], weights);
            }
        }
    }
}

#endif
#endif
