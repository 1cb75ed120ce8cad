/* A tile of far or paraxial pairs, with both of its products on Hopper's tensor cores:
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

#include "pairs.cuh"

enum { ROWS = 8, COLUMNS = 4, WARP = ROWS * COLUMNS };
static_assert(GW_MAX_COMPONENTS <= 2 * COLUMNS, "a batch and a thread's targets halve only once");

/* 48 bytes long, so that four in a row lie in different banks. */
struct __align__(16) source_terms {
    double terms[COLUMNS]; /* x, y, z and square */
    double reach;
};

/* For a thread's two targets and two sources. */
GW_INLINE void square_excesses(double out[2][2], const double factors[2], const gw_target two[2],
                               double term) {
    asm("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 "
        "{%0, %1, %2, %3}, {%4, %5}, {%6}, {%7, %7, %8, %8};"
        : "=d"(out[0][0]), "=d"(out[0][1]), "=d"(out[1][0]), "=d"(out[1][1])
        : "d"(factors[0]), "d"(factors[1]), "d"(term), "d"(two[0].square), "d"(two[1].square));
}

/* Complex numbers as real ones: `factors` are what a wave's two parts add to one part of a sum. */
GW_INLINE void add_waves(gw_phasor totals[2], const gw_phasor waves[2], double2 factors) {
    asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 "
        "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+d"(totals[0].re), "+d"(totals[0].im), "+d"(totals[1].re), "+d"(totals[1].im)
        : "d"(waves[0].re), "d"(waves[1].re), "d"(waves[0].im), "d"(waves[1].im), "d"(factors.x),
          "d"(factors.y));
}

/* A batch of sources in shared memory, with weights for GROUPS groups of four components. */
template <int GROUPS> struct matrix_batch {
    enum { SOURCES = 64 / GROUPS };
    source_terms sources[SOURCES];
    double2 factors[SOURCES / COLUMNS][GROUPS][WARP];
};

/* Places past the last source or component get no weight. */
template <int COMPONENTS, int GROUPS>
GW_INLINE void stage_batch(matrix_batch<GROUPS> *batch, const gw_pair_sum *sum, int64_t first,
                           int count) {
    const int places = GROUPS * COLUMNS;
    GW_UNROLL
    for (int i = threadIdx.x; i < batch->SOURCES * places; i += THREADS) {
        int column = i % COLUMNS, c = i / COLUMNS % places;
        int s = i / COLUMNS / places * COLUMNS + column;
        int64_t source = first + GW_MIN(s, count - 1);
        gw_complex weight =
            c < COMPONENTS && s < count ? load_weight(sum, c, source) : gw_complex{};
        double2 *parts =
            &batch->factors[s / COLUMNS][c / COLUMNS][c % COLUMNS * 2 * COLUMNS + column];
        parts[0] = make_double2(weight.re, -weight.im);
        parts[COLUMNS] = make_double2(weight.im, weight.re);
        if (c == places - 1) {
            const gw_point *p = &sum->sources[source];
            batch->sources[s] = source_terms{{p->x, p->y, p->z, p->square}, p->reach};
        }
    }
}

/* The thread's first target is given, and its others follow ROWS apart. */
template <int COMPONENTS, gw_kernel KERNEL, gw_regime REGIME, int GROUPS, int TARGETS>
GW_INLINE void sum_strip(const gw_pair_sum *sum, const pair_task *task, int64_t first_target) {
    __shared__ matrix_batch<GROUPS> batch;
    const int lane = threadIdx.x % WARP, row = lane / COLUMNS, column = lane % COLUMNS;
    gw_target targets[TARGETS];
    double factors[TARGETS];
    gw_phasor totals[GROUPS][TARGETS] = {};
    GW_UNROLL
    for (int t = 0; t < TARGETS; t++) {
        gw_target at = targets[t] = load_target(sum, first_target + t * ROWS);
        factors[t] = column == 3 ? 1 : -2 * (column == 0 ? at.x : column == 1 ? at.y : at.z);
    }

    for (int64_t first = task->first_source; first < task->end_source; first += batch.SOURCES) {
        int count = (int)GW_MIN((int64_t)batch.SOURCES, task->end_source - first);
        __syncthreads();
        stage_batch<COMPONENTS>(&batch, sum, first, count);
        __syncthreads();

#pragma unroll 1
        for (int s = 0; s < count; s += 2 * COLUMNS) {
            /* In the order that leaves this thread the sources `column` and `column` + 4. */
            double term = batch.sources[s + row / 2 + row % 2 * COLUMNS].terms[column];
            double squares[TARGETS][2];
            GW_UNROLL
            for (int t = 0; t < TARGETS; t += 2)
                square_excesses(&squares[t], &factors[t], &targets[t], term);
            GW_UNROLL
            for (int half = 0; half < 2; half++) {
                gw_point source = {.reach = batch.sources[s + half * COLUMNS + column].reach};
                gw_phasor waves[TARGETS];
                GW_UNROLL
                for (int t = 0; t < TARGETS; t++)
                    waves[t] = wave_at(&sum->metric, KERNEL, REGIME, squares[t][half], &targets[t],
                                       &source);
                GW_UNROLL
                for (int i = 0; i < GROUPS * TARGETS; i += 2)
                    add_waves(&totals[i / TARGETS][i % TARGETS], &waves[i % TARGETS],
                              batch.factors[s / COLUMNS + half][i / TARGETS][lane]);
            }
        }
    }

    GW_UNROLL
    for (int i = 0; i < GROUPS * TARGETS; i++) {
        int group = i / TARGETS, t = i % TARGETS, c = group * COLUMNS + column;
        if (c < COMPONENTS)
            store_total(sum, task, c, first_target + t * ROWS, totals[group][t]);
    }
}

template <int COMPONENTS, gw_kernel KERNEL, gw_regime REGIME>
GW_INLINE void sum_by_matrices(const gw_pair_sum *sum, const pair_task *task) {
    const int groups = GW_CEIL_DIV(COMPONENTS, COLUMNS);
    const int targets = 8 / groups; /* of a thread: as many as its registers hold */
    const int strip = THREADS / COLUMNS * targets;
    int own = threadIdx.x / WARP * ROWS * targets + threadIdx.x % WARP / COLUMNS;
    int64_t end = GW_MIN(task->first_target + TILE, sum->target_count);
#pragma unroll 1
    for (int64_t first = task->first_target; first < end; first += strip)
        sum_strip<COMPONENTS, KERNEL, REGIME, groups, targets>(sum, task, first + own);
}

#endif
