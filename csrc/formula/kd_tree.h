/* A balanced k-d tree of free points. Of n points, tile i at depth d has those from (i n) >> d on,
 * and its halves are tiles 2i and 2i + 1 of the next depth. */
#ifndef GW_KD_TREE_H
#define GW_KD_TREE_H

#include "gridwave.h"

GW_INLINE gw_tree_point gw_projected_point(const gw_projection *job, int64_t index) {
    const double *point = job->points + 3 * index;
    gw_tree_point projected;
    for (int axis = 0; axis < 3; axis++) {
        double along = 0;
        for (int j = 0; j < 3; j++)
            along += job->axes[axis][j] * (point[j] - job->centre[j]);
        projected.at[axis] = (float)along;
    }
    projected.index = (uint32_t)index;
    return projected;
}

typedef struct {
    int64_t first, count;
    int64_t front; /* how many are in its first half */
} gw_tree_tile;

GW_INLINE gw_tree_tile gw_tile_of(const gw_tree_level *level, int64_t number) {
    gw_tree_tile tile;
    tile.first = number * level->count >> level->depth;
    tile.count = ((number + 1) * level->count >> level->depth) - tile.first;
    tile.front = ((2 * number + 1) * level->count >> (level->depth + 1)) - tile.first;
    return tile;
}

GW_INLINE int gw_widest_axis(const gw_tile_bounds *box) {
    int widest = 0;
    for (int axis = 1; axis < 3; axis++)
        if (box->high[axis] - box->low[axis] > box->high[widest] - box->low[widest])
            widest = axis;
    return widest;
}

#endif
