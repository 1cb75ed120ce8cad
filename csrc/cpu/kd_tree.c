/* Halves the tiles of a k-d tree, each on one thread, by quickselect. */
#include <math.h>
#include <string.h>

#include "cpu.h"
#include "formula/kd_tree.h"
#include "threads.h"

enum { POINTS_PER_TASK = 1 << 14, PIVOT_SAMPLES = 15 };

static void project_span(const void *context, int64_t begin, int64_t end) {
    const gw_projection job = *(const gw_projection *)context; /* stores cannot alias a local */
    for (int64_t i = begin; i < end; i++)
        job.out[i] = gw_projected_point(&job, i);
}

gw_status gw_cpu_project_points(int device, const gw_projection *job) {
    gw_parallel_spans(job->count, POINTS_PER_TASK, project_span, job);
    return gw_success();
}

/* A point as one vector. Its last lane is the index, which is cleared. */
typedef float lanes __attribute__((vector_size(sizeof(gw_tree_point))));
typedef int32_t lane_bits __attribute__((vector_size(sizeof(gw_tree_point))));

static lanes choose(lane_bits condition, lanes a, lanes b) {
    return (lanes)((condition & (lane_bits)a) | (~condition & (lane_bits)b));
}

static gw_tile_bounds bounds_of(const gw_tree_point *points, int64_t count) {
    const lane_bits coordinates = {-1, -1, -1, 0};
    lanes zero = {0}, low = zero + INFINITY, high = -low;
    for (int64_t i = 0; i < count; i++) {
        lanes point;
        memcpy(&point, &points[i], sizeof point);
        point = choose(coordinates, point, zero);
        low = choose(point < low, point, low);
        high = choose(point > high, point, high);
    }
    return (gw_tile_bounds){{low[0], low[1], low[2]}, {high[0], high[1], high[2]}};
}

/* Walks one side of a partition for the points that belong on the other, 64 at a time. */
typedef struct {
    gw_tree_point *block, *next, *end;
    uint64_t misplaced; /* a bit for each point of the block */
} side;

static inline gw_tree_point *next_misplaced(side *s, int axis, float limit, bool if_below) {
    while (!s->misplaced) {
        if (s->next == s->end)
            return NULL;
        s->block = s->next;
        s->next += GW_MIN(s->end - s->next, 64);
        for (const gw_tree_point *point = s->next; point-- > s->block;)
            s->misplaced = 2 * s->misplaced + ((point->at[axis] < limit) == if_below);
    }
    gw_tree_point *point = s->block + __builtin_ctzll(s->misplaced);
    s->misplaced &= s->misplaced - 1;
    return point;
}

/* Moves the points below the limit to the front, and counts them. No branch or store depends on a
 * single comparison, which a processor could not predict. */
static int64_t partition(gw_tree_point *points, int64_t count, int axis, float limit) {
    int64_t below = 0;
    for (int64_t i = 0; i < count; i++)
        below += points[i].at[axis] < limit;
    side front = {points, points, points + below, 0}, back = {points, front.end, points + count, 0};
    for (gw_tree_point *one; (one = next_misplaced(&front, axis, limit, false));) {
        gw_tree_point *other = next_misplaced(&back, axis, limit, true), moved = *one;
        *one = *other;
        *other = moved;
    }
    return below;
}

/* A coordinate near that rank. The samples are scattered, since rows of a grid would fool evenly
 * spaced ones. */
static float estimate_quantile(const gw_tree_point *points, int64_t count, int axis, int64_t rank) {
    float sorted[PIVOT_SAMPLES];
    int samples = count > 256 ? PIVOT_SAMPLES : 3;
    uint32_t state = (uint32_t)count;
    for (int i = 0; i < samples; i++) {
        state = state * 1664525 + 1013904223;
        float value = points[state * (uint64_t)count >> 32].at[axis];
        int place = i;
        for (; place > 0 && sorted[place - 1] > value; place--)
            sorted[place] = sorted[place - 1];
        sorted[place] = value;
    }
    return sorted[rank * samples / count];
}

/* Quickselect: afterwards no point before `rank` is above one from `rank` on. */
static void split_at(gw_tree_point *points, int64_t count, int axis, int64_t rank) {
    while (rank > 0 && rank < count) {
        float pivot = estimate_quantile(points, count, axis, rank);
        int64_t below = partition(points, count, axis, pivot);
        if (below == 0) { /* the pivot is the least, so take all that equal it */
            below = partition(points, count, axis, nextafterf(pivot, INFINITY));
            if (below == 0 || below >= rank)
                return;
        }
        if (below > rank) {
            count = below;
        } else {
            points += below;
            count -= below;
            rank -= below;
        }
    }
}

static void split_span(const void *context, int64_t begin, int64_t end) {
    const gw_tree_level *level = context;
    for (int64_t number = begin; number < end; number++) {
        gw_tree_tile tile = gw_tile_of(level, number);
        level->bounds[number] = bounds_of(level->points + tile.first, tile.count);
        if (level->out) {
            gw_tree_point *out = level->out + tile.first;
            memcpy(out, level->points + tile.first, (size_t)tile.count * sizeof *out);
            split_at(out, tile.count, gw_widest_axis(&level->bounds[number]), tile.front);
        }
    }
}

gw_status gw_cpu_split_tiles(int device, const gw_tree_level *level) {
    int64_t tiles_per_task = POINTS_PER_TASK / ((level->count >> level->depth) + 1) + 1;
    gw_parallel_spans((int64_t)1 << level->depth, tiles_per_task, split_span, level);
    return gw_success();
}
