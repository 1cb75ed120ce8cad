/* Sorts free points into the tiles of a balanced k-d tree, on the host. Of n points, tile i at
 * depth d has those from (i n) >> d on, and its halves are tiles 2i and 2i + 1 of the next depth.
 */
#ifndef GW_KD_TREE_H
#define GW_KD_TREE_H

#include "gridwave.h"

/* Single precision is enough to choose tiles, and halves the bytes that are moved. */
typedef struct {
    float at[3];
    uint32_t index;
} gw_tree_point;

typedef struct {
    float low[3], high[3];
} gw_tile_bounds;

/* out[i].at = axes (points[i] - centre) */
typedef struct {
    gw_tree_point *out;
    const double *points;
    int64_t count;
    double centre[3], axes[3][3];
} gw_projection;

/* Finds the bounds of each tile at a depth. With `splits`, sorts its points about their median
 * along its widest axis. */
typedef struct {
    gw_tree_point *points;
    gw_tile_bounds *bounds;
    int64_t count;
    int depth;
    bool splits;
} gw_tree_level;

void gw_project_points(const gw_projection *job);
void gw_split_tiles(const gw_tree_level *level);

#endif
