/* Cloud in cell: along each axis a particle lies between a lower node and the next, and belongs to
 * them in the shares 1 - fraction and fraction.
 *
 * The node after the last is the first. On an open axis a particle past the outer nodes is moved
 * onto them, which keeps its overhang in the edge cell and gives that wrapped node no share. */
#ifndef GW_CLOUD_H
#define GW_CLOUD_H

#include "cells.h"

/* False, with `place` untouched, if x has none. Otherwise its node is on the axis. */
GW_INLINE bool gw_place_on_axis(const gw_mesh_axis *axis, double x, gw_place *place) {
    double cells = gw_in_cells(&axis->ruler, x);
    if (axis->periodic) {
        if (!gw_has_index(cells))
            return false;
        *place = gw_split_cells(cells);
        if (place->node < 0 || place->node >= axis->count)
            place->node = (place->node % axis->count + axis->count) % axis->count;
        return true;
    }
    if (!(x >= axis->ruler.origin && x <= axis->upper))
        return false;
    double last = (double)(axis->count - 1);
    cells = GW_MAX(cells, 0);
    *place = gw_split_cells(GW_MIN(cells, last));
    return true;
}

/* False if the particle is dropped or refused. `dims` repeats the slab's as a constant. */
GW_INLINE bool gw_place_cloud(const gw_mesh *mesh, const gw_slab *slab, int dims, int64_t particle,
                              gw_place *places) {
    double x[GW_SPACE];
    GW_UNROLL
    for (int a = 0; a < dims; a++)
        x[a] = gw_coordinate(slab, particle, a);
    bool inside = true;
    GW_UNROLL
    for (int a = 0; a < dims; a++)
        inside = inside && gw_place_on_axis(&mesh->axis[a], x[a], &places[a]);
    if (inside)
        return true;

    bool dropped = mesh->drops;
    GW_UNROLL
    for (int a = 0; a < dims; a++)
        dropped = dropped && gw_has_index(gw_in_cells(&mesh->axis[a].ruler, x[a]));
    if (!dropped)
        gw_refuse(slab, particle);
    return false;
}

/* Every component at one particle. Fewer axes are the last of three, with no share beyond them. */
GW_INLINE void gw_gather_particle(const gw_gather *job, int dims, gw_dtype dtype,
                                  int64_t particle) {
    gw_place places[GW_SPACE] = {{0, 0}};
    bool inside = gw_place_cloud(&job->mesh, &job->slab, dims, particle, places + GW_SPACE - dims);

    const char *at = job->field;
    int64_t reach[GW_SPACE] = {0}, stride = dtype.size;
    GW_UNROLL
    for (int a = dims - 1; a >= 0; a--) {
        int64_t node = places[GW_SPACE - dims + a].node, count = job->mesh.axis[a].count;
        at += node * stride;
        reach[GW_SPACE - dims + a] = (node + 1 < count ? 1 : -node) * stride;
        stride *= count;
    }

    for (int64_t c = 0; c < job->components; c++, at += job->field_stride) {
        gw_complex value = {0, 0};
        if (inside)
            value = gw_across_rows(at, dtype, reach[2], places[2].fraction, reach[1],
                                   places[1].fraction);
        if (inside && places[0].fraction != 0)
            value = gw_mix(value,
                           gw_across_rows(at + reach[0], dtype, reach[2], places[2].fraction,
                                          reach[1], places[1].fraction),
                           places[0].fraction);
        gw_store(job->out + c * job->out_stride + particle * dtype.size, dtype, value);
    }
}

#endif
