/* Bilinear interpolation between the nodes of two rising axes. */
#ifndef GW_BILINEAR_H
#define GW_BILINEAR_H

#include <math.h>

#include "element.h"

/* A query's place on an axis. Arrays of them travel as complex128, which has their size. */
typedef struct {
    int64_t node;    /* the last one at or below the query, or GW_OUTSIDE */
    double fraction; /* of the way to the next; NaN for a NaN */
} gw_place;

enum { GW_OUTSIDE = -1 };

GW_INLINE gw_place gw_find_place(const gw_grid_axis *axis, double query) {
    const double *nodes = axis->nodes;
    int64_t last = axis->count - 1;
    gw_place place = {0, 0};
    if (query < axis->lowest || query > axis->highest) {
        place.node = GW_OUTSIDE;
    } else if (query >= nodes[last]) {
        place.node = last;
    } else if (!(query <= nodes[0])) {
        for (int64_t cells = last; cells > 1; cells -= cells / 2)
            place.node += nodes[place.node + cells / 2] <= query ? cells / 2 : 0;
        place.fraction = (query - nodes[place.node]) / (nodes[place.node + 1] - nodes[place.node]);
    }
    return place;
}

/* From a real query, or from a place that was found beforehand. */
GW_INLINE gw_place gw_read_place(const gw_grid_axis *axis, const char *at, gw_dtype dtype) {
    return dtype.kind == 'c' ? *(const gw_place *)at : gw_find_place(axis, gw_load(at, dtype).re);
}

GW_INLINE gw_complex gw_mix(gw_complex a, gw_complex b, double fraction) {
    gw_complex mixed = {(1 - fraction) * a.re + fraction * b.re,
                        (1 - fraction) * a.im + fraction * b.im};
    return mixed;
}

/* A node of zero weight is not read: it may be NaN, or past the end. */
GW_INLINE gw_complex gw_along_row(const char *at, gw_dtype dtype, int64_t stride, double fraction) {
    gw_complex left = gw_load(at, dtype);
    return fraction == 0 ? left : gw_mix(left, gw_load(at + stride, dtype), fraction);
}

GW_INLINE gw_complex gw_across_rows(const char *at, gw_dtype dtype, int64_t x_stride, double x,
                                    int64_t y_stride, double y) {
    gw_complex below = gw_along_row(at, dtype, x_stride, x);
    return y == 0 ? below : gw_mix(below, gw_along_row(at + y_stride, dtype, x_stride, x), y);
}

GW_INLINE gw_complex gw_bilinear(const gw_grid *grid, const char *values, gw_dtype dtype,
                                 gw_place x, gw_place y) {
    if (x.node == GW_OUTSIDE || y.node == GW_OUTSIDE) {
        gw_complex unknown = {NAN, NAN};
        return isnan(x.fraction + y.fraction) ? unknown : grid->fill;
    }
    const char *at = values + y.node * grid->y.stride + x.node * grid->x.stride;
    return gw_across_rows(at, dtype, grid->x.stride, x.fraction, grid->y.stride, y.fraction);
}

/* `types` are those of the loop's four operands: out, values, x and y. */
GW_INLINE void gw_interpolate(const gw_grid *grid, gw_element element, const gw_dtype *types) {
    gw_place x = gw_read_place(&grid->x, element.at[2], types[2]);
    gw_place y = gw_read_place(&grid->y, element.at[3], types[3]);
    gw_store(element.at[0], types[0], gw_bilinear(grid, element.at[1], types[1], x, y));
}

#endif
