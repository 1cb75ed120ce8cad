#include "kd_tree.h"

#include <math.h>

#include "cpu/threads.h"

enum { POINTS_PER_TASK = 1 << 14, PIVOT_SAMPLES = 15 };

static void project_span(const void *context, int64_t begin, int64_t end) {
    const gw_projection job = *(const gw_projection *)context; /* stores cannot alias a local */
    for (int64_t i = begin; i < end; i++) {
        const double *point = job.points + 3 * i;
        for (int axis = 0; axis < 3; axis++) {
            double along = 0;
            for (int j = 0; j < 3; j++)
                along += job.axes[axis][j] * (point[j] - job.centre[j]);
            job.out[i].at[axis] = (float)along;
        }
        job.out[i].index = (uint32_t)i;
    }
}

void gw_project_points(const gw_projection *job) {
    gw_parallel_spans(job->count, POINTS_PER_TASK, project_span, job);
}

static gw_tile_bounds bounds_of(const gw_tree_point *points, int64_t count) {
    gw_tile_bounds bounds = {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};
    for (int64_t i = 0; i < count; i++)
        for (int axis = 0; axis < 3; axis++) {
            bounds.low[axis] = GW_MIN(bounds.low[axis], points[i].at[axis]);
            bounds.high[axis] = GW_MAX(bounds.high[axis], points[i].at[axis]);
        }
    return bounds;
}

/* Moves the points below the limit to the front, without a branch, and counts them. */
static int64_t partition(gw_tree_point *points, int64_t count, int axis, float limit) {
    int64_t below = 0;
    for (int64_t i = 0; i < count; i++) {
        bool is_below = points[i].at[axis] < limit;
        gw_tree_point point = points[i];
        points[i] = points[below];
        points[below] = point;
        below += is_below;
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
    for (int64_t tile = begin; tile < end; tile++) {
        int64_t first = tile * level->count >> level->depth;
        int64_t middle = (2 * tile + 1) * level->count >> (level->depth + 1);
        int64_t count = ((tile + 1) * level->count >> level->depth) - first;
        gw_tile_bounds box = level->bounds[tile] = bounds_of(level->points + first, count);
        int widest = 0;
        for (int axis = 1; axis < 3; axis++)
            if (box.high[axis] - box.low[axis] > box.high[widest] - box.low[widest])
                widest = axis;
        if (level->splits)
            split_at(level->points + first, count, widest, middle - first);
    }
}

void gw_split_tiles(const gw_tree_level *level) {
    int64_t tiles_per_task = POINTS_PER_TASK / ((level->count >> level->depth) + 1) + 1;
    gw_parallel_spans((int64_t)1 << level->depth, tiles_per_task, split_span, level);
}
