/* Places a batch of particles on a mesh, axis by axis in loops that vectorise. With the batch in
 * hand, a kernel can also fetch each particle's nodes well before it needs them. */
#ifndef GW_CLOUD_BATCH_H
#define GW_CLOUD_BATCH_H

#include <string.h>

#include "formula/cloud.h"

enum { BATCH = 256, AHEAD = 8 };

/* A particle that is dropped or refused lies on the first node. */
typedef struct {
    int count;
    double nodes[GW_SPACE][BATCH], fractions[GW_SPACE][BATCH];
    bool inside[BATCH];
} cloud_batch;

/* The fast path. It leaves a NaN node for a particle that is outside or must be wrapped round. */
GW_INLINE void place_along(cloud_batch *batch, const gw_mesh_axis *axis, bool periodic,
                           const gw_slab *slab, int a, int64_t first) {
    for (int i = 0; i < batch->count; i++) {
        gw_cell cell = gw_cell_on_axis(axis, periodic, gw_coordinate(slab, first + i, a));
        bool is_off = periodic & ((cell.index < 0) | (cell.index >= (double)axis->count));
        batch->nodes[a][i] = is_off ? NAN : cell.index;
        batch->fractions[a][i] = cell.offset;
    }
}

GW_INLINE void place_batch(cloud_batch *batch, const gw_mesh *mesh, const gw_slab *slab, int dims,
                           int64_t first, int64_t end) {
    batch->count = (int)GW_MIN(BATCH, end - first);
    for (int a = 0; a < dims; a++) {
        if (mesh->axis[a].periodic)
            place_along(batch, &mesh->axis[a], true, slab, a, first);
        else
            place_along(batch, &mesh->axis[a], false, slab, a, first);
    }

    memset(batch->inside, true, sizeof batch->inside);
    for (int i = 0; i < batch->count; i++) {
        double sum = batch->nodes[0][i];
        for (int a = 1; a < dims; a++)
            sum += batch->nodes[a][i];
        if (__builtin_expect(!isnan(sum), true))
            continue;
        gw_place places[GW_SPACE];
        batch->inside[i] = gw_place_cloud(mesh, slab, dims, first + i, places);
        for (int a = 0; a < dims; a++) {
            batch->nodes[a][i] = batch->inside[i] ? (double)places[a].node : 0;
            batch->fractions[a][i] = batch->inside[i] ? places[a].fraction : 0;
        }
    }
}

GW_INLINE void prefetch_next_batch(const gw_slab *slab, int64_t particle) {
    __builtin_prefetch(gw_offset(slab->data, (particle + BATCH) * slab->stride));
}

/* Each particle's offset in an array with these steps; then AHEAD zeros, for prefetching to
 * read. */
GW_INLINE void find_starts(int64_t *starts, const cloud_batch *batch, int dims,
                           const double *steps) {
    for (int i = 0; i < batch->count; i++) {
        double start = 0;
        for (int a = 0; a < dims; a++)
            start += batch->nodes[a][i] * steps[a];
        starts[i] = (int64_t)start;
    }
    memset(starts + batch->count, 0, AHEAD * sizeof *starts);
}

#endif
