/* Cloud in cell: along each axis a particle lies between a lower node and the next, and belongs to
 * them with the weights 1 - fraction and fraction.
 *
 * The node after the last is the first. On an open (not periodic) axis a particle past the outer
 * nodes is moved onto them, which keeps its overhang in the edge cell and gives that wrapped node
 * no weight. */
#ifndef GW_CLOUD_H
#define GW_CLOUD_H

#include "bilinear.h"
#include "cells.h"

/* Without branches, so that it vectorises; `periodic` is axis->periodic as a constant. Beyond an
 * open axis the index is NaN, and beyond a periodic one it may be out of range. */
GW_INLINE gw_cell gw_cell_on_axis(const gw_mesh_axis *axis, bool periodic, double x) {
    double cells = gw_in_cells(&axis->ruler, x), last = (double)(axis->count - 1);
    if (periodic) { /* + 1 - 1 makes an offset that would round up to 1 the next node's 0 */
        bool just_below = (cells < 0) & (cells > -1);
        cells = just_below ? cells + 1 - 1 : cells;
    } else {
        bool inside = (x >= axis->ruler.origin) & (x <= axis->upper);
        cells = GW_MAX(cells, 0);
        cells = GW_MIN(cells, last);
        cells = inside ? cells : NAN;
    }
    gw_cell cell = gw_split_cells(cells);
    cell.index = periodic && cell.index == -1 ? last : cell.index;
    return cell;
}

/* Returns false, with `place` untouched, if x is outside or invalid. Otherwise the node is in
 * range. */
GW_INLINE bool gw_place_on_axis(const gw_mesh_axis *axis, double x, gw_place *place) {
    gw_cell cell = gw_cell_on_axis(axis, axis->periodic, x);
    if (!gw_has_index(cell.index))
        return false;
    place->node = (int64_t)cell.index;
    place->fraction = cell.offset;
    if (place->node < 0 || place->node >= axis->count) {
        place->node %= axis->count;
        place->node += place->node < 0 ? axis->count : 0;
    }
    return true;
}

/* Returns false if the particle is dropped, or reported as invalid. `dims` is slab->dims as a
 * constant. */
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

/* Interpolates linearly along each axis. `reach` is the bytes from the lower node to the upper. */
GW_INLINE gw_complex gw_in_cloud(const char *at, gw_dtype dtype, int dims, const int64_t *reach,
                                 const gw_place *places) {
    int x = dims - 1, y = GW_MAX(dims - 2, 0);
    if (dims == 1)
        return gw_along_row(at, dtype, reach[x], places[x].fraction);
    double across = places[x].fraction, down = places[y].fraction;
    gw_complex near = gw_across_rows(at, dtype, reach[x], across, reach[y], down);
    if (dims == 2 || places[0].fraction == 0)
        return near;
    gw_complex far = gw_across_rows(at + reach[0], dtype, reach[x], across, reach[y], down);
    return gw_mix(near, far, places[0].fraction);
}

/* Interpolates the field at one particle: every `step`-th component, starting from `first`. */
GW_INLINE void gw_gather_at(const gw_gather *job, int dims, gw_dtype dtype, int64_t particle,
                            bool inside, const gw_place *places, int first, int step) {
    const char *at = job->field;
    int64_t reach[GW_SPACE], stride = job->node_stride;
    GW_UNROLL
    for (int a = dims - 1; a >= 0; a--) {
        int64_t node = places[a].node, count = job->mesh.axis[a].count;
        at += node * stride;
        reach[a] = (node + 1 < count ? 1 : -node) * stride;
        stride *= count;
    }

    const gw_complex zero = {0, 0};
    for (int64_t c = first; c < job->components; c += step)
        gw_store(job->out + c * job->out_stride + particle * dtype.size, dtype,
                 inside ? gw_in_cloud(at + c * job->field_stride, dtype, dims, reach, places)
                        : zero);
}

#endif
