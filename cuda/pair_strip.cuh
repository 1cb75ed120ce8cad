/* A strip is the targets that one warp sums waves onto. It hides whether that is done in each
 * thread or on the tensor cores, which spread the targets and components differently. */
#ifndef GW_PAIR_STRIP_CUH
#define GW_PAIR_STRIP_CUH

#include "pair_batch.cuh"
#include "pairs_by_matrices.cuh"

/* A thread's part of a strip of WIDTH targets. Loops over TARGETS and SUMS must be unrolled. */
template <int COMPONENTS, gw_kernel KERNEL, gw_regime REGIME, int WIDTH> struct pair_strip {
    enum {
        SHARERS = BY_MATRICES ? COLUMNS : 1, /* the threads that have the same targets */
        TARGETS = WIDTH * SHARERS / WARP,
        OUTPUTS = GW_OUTPUTS(KERNEL, COMPONENTS),
        SUMS = GW_CEIL_DIV(OUTPUTS, SHARERS), /* for each target */
    };
    gw_end targets[TARGETS];
    double factors[TARGETS];
    gw_phasor totals[SUMS][TARGETS] = {};

    /* Which of the strip's targets this thread's t-th is. */
    __device__ static int target(int t) {
        return threadIdx.x % WARP / SHARERS + t * (WARP / SHARERS);
    }

    /* Which component this thread's i-th sum is. It may be past the last. */
    __device__ static int component(int i) {
        return threadIdx.x % SHARERS + i * SHARERS;
    }

    __device__ __forceinline__ void set_target(int t, gw_end end) {
        targets[t] = end;
#ifndef GW_SINGLE
        factors[t] = target_factor(&end);
#endif
    }

    /* Up to the next multiple of 8, the batch must hold real points with no weight. */
    __device__ __forceinline__ void add(const gw_pair_metric *metric,
                                        const staged_source<COMPONENTS> *batch, int count) {
#ifdef GW_SINGLE
        /* Equal waves, as at a focus, all round the same way. So no float takes many of them. */
        gw_phasor sums[SUMS][TARGETS] = {};
        add_by_threads<COMPONENTS, KERNEL, REGIME, TARGETS>(sums, metric, targets, batch, count);
        GW_UNROLL
        for (int i = 0; i < SUMS * TARGETS; i++) {
            totals[i / TARGETS][i % TARGETS].re += sums[i / TARGETS][i % TARGETS].re;
            totals[i / TARGETS][i % TARGETS].im += sums[i / TARGETS][i % TARGETS].im;
        }
#else
        if constexpr (BY_MATRICES)
            add_by_matrices<COMPONENTS, KERNEL, REGIME, TARGETS>(totals, metric, targets, factors,
                                                                 batch, count);
        else
            add_by_threads<COMPONENTS, KERNEL, REGIME, TARGETS>(totals, metric, targets, batch,
                                                                count);
#endif
    }
};

/* A table's entry for some number of components: [kernel][regime]. In single precision a file has
 * one form of ray, which it names, however the points were placed. */
#define IN(regime) (GW_IS_SINGLE ? REGIME_IN_SINGLE : regime)
#define REGIMES(name, components, kernel)                                                          \
    {                                                                                              \
        name<components, kernel, IN(GW_NEAR)>, name<components, kernel, IN(GW_FAR)>,               \
            name<components, kernel, IN(GW_PARAXIAL)>                                              \
    }
#define KERNELS(name, components)                                                                  \
    {                                                                                              \
        REGIMES(name, components, GW_SPHERICAL),                                                   \
            REGIMES(name, components, GW_SPHERICAL_TRANSPOSED),                                    \
            REGIMES(name, components, GW_RAYLEIGH)                                                 \
    }

/* A whole table: [kernel - GW_SCALAR_KERNELS][regime]. */
#define DYADIC_KERNELS(name)                                                                       \
    {                                                                                              \
        REGIMES(name, 3, GW_E_OF_J), REGIMES(name, 3, GW_EH_OF_J), REGIMES(name, 6, GW_E_OF_JM),   \
            REGIMES(name, 6, GW_EH_OF_JM)                                                          \
    }

/* A sum's entry in one of those tables. */
#define KERNEL_FOR(sum, scalar, dyadic)                                                            \
    (GW_IS_DYADIC(sum->kernel) ? dyadic[sum->kernel - GW_SCALAR_KERNELS]                           \
                               : scalar[sum->components - 1][sum->kernel])[sum->metric.regime]

#endif
