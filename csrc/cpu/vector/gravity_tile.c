/* Gravity on one tile of targets from one split (a range) of the sources. SIMD lanes hold
 * neighbouring targets. */
#include "cpu/cpu.h"
#include "cpu/instruction_sets.h"
#include "formula/gravity.h"

enum {
    GROUP = GW_LANES == 8 ? 4 : 2, /* vectors of targets in flight: as many as registers allow */
    WIDTH = GROUP * GW_LANES,
};

/* `self` is the first target's index among the sources. `has_selves` says that the range of sources
 * may include these targets. */
GW_INLINE void add_gravity(gw_vector *totals, const gw_vector *targets, const gw_gravity_sum *sum,
                           int64_t begin, int64_t end, int64_t self, bool has_selves) {
    for (int64_t s = begin; s < end; s++) {
        GW_UNROLL
        for (int g = 0; g < GROUP; g++) {
            gw_real softening = sum->softening_square - (gw_real){0};
            if (has_selves && (s - self) / GW_LANES == g)
                softening[(s - self) % GW_LANES] = GW_SELF_SOFTENING;
            gw_add_gravity(&totals[g], &targets[g], &sum->sources[s], softening);
        }
    }
}

/* Lanes past the end repeat the last target, and are never stored. */
static void sum_group(const gw_gravity_sum *sum, int64_t first, int64_t split) {
    int count = (int)GW_MIN(WIDTH, sum->target_count - first);
    double x[WIDTH], y[WIDTH], z[WIDTH];
    for (int i = 0; i < WIDTH; i++) {
        const gw_body *body = &sum->targets[first + GW_MIN(i, count - 1)];
        x[i] = body->x;
        y[i] = body->y;
        z[i] = body->z;
    }
    gw_vector targets[GROUP], totals[GROUP] = {0};
    for (int i = 0; i < WIDTH; i += GW_LANES)
        targets[i / GW_LANES] =
            (gw_vector){gw_load_real(x + i), gw_load_real(y + i), gw_load_real(z + i)};

    int64_t begin = split * sum->split_size, self = sum->self + first;
    int64_t end = GW_MIN(begin + sum->split_size, sum->source_count);
    add_gravity(totals, targets, sum, begin, GW_MIN(self, end), self, false);
    add_gravity(totals, targets, sum, GW_MAX(self, begin), GW_MIN(self + WIDTH, end), self, true);
    add_gravity(totals, targets, sum, GW_MAX(self + WIDTH, begin), end, self, false);

    for (int i = 0; i < count; i++) {
        const gw_vector *total = &totals[i / GW_LANES];
        gw_store_acceleration(sum, split, first + i, total->x[i % GW_LANES], total->y[i % GW_LANES],
                              total->z[i % GW_LANES]);
    }
}

void GW_NAME_FOR(gw_sum_gravity_tile, GW_SET)(const gw_gravity_sum *sum, int64_t first_target,
                                              int64_t split) {
    int64_t end = GW_MIN(first_target + GW_CPU_PAIR_TILE, sum->target_count);
    for (int64_t first = first_target; first < end; first += WIDTH)
        sum_group(sum, first, split);
}
