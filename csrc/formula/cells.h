/* The cell that a coordinate is in, and how far into it. */
#ifndef GW_CELLS_H
#define GW_CELLS_H

#include "bilinear.h"

GW_INLINE double gw_coordinate(const gw_slab *slab, int64_t particle, int axis) {
    return *(const double *)(slab->data + particle * slab->stride + axis * slab->axis_stride);
}

GW_INLINE void gw_raise(uint64_t *record, uint64_t value) {
#ifdef __CUDACC__
    atomicMax((unsigned long long *)record, value);
#else
    uint64_t seen = __atomic_load_n(record, __ATOMIC_RELAXED);
    while (seen < value && !__atomic_compare_exchange_n(record, &seen, value, true,
                                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        continue;
#endif
}

GW_INLINE void gw_refuse(const gw_slab *slab, int64_t particle) {
    gw_raise(&slab->findings->fault, (uint64_t)(slab->remaining - particle));
}

/* A true division: multiplying by 1 / spacing would pick other cells at their boundaries. */
GW_INLINE double gw_in_cells(const gw_ruler *ruler, double x) {
    return (x - ruler->origin) / ruler->spacing + ruler->shift;
}

/* False for NaN too. */
GW_INLINE bool gw_has_index(double cells) {
    return cells >= -0x1p63 && cells < 0x1p63;
}

/* For a number that has an index. The fraction is 1 just below zero, where it rounds up. */
GW_INLINE gw_place gw_split_cells(double cells) {
    int64_t index = (int64_t)cells;
    if (cells < 0)
        index -= (double)index > cells;
    gw_place place = {index, cells - (double)index};
    return place;
}

GW_INLINE void gw_locate(const gw_cell_search *job, const gw_ruler *ruler, int64_t particle,
                         int axis) {
    double cells = gw_in_cells(ruler, gw_coordinate(&job->slab, particle, axis));
    if (!gw_has_index(cells)) {
        gw_refuse(&job->slab, particle);
        cells = 0;
    }
    gw_place place = gw_split_cells(cells);
    job->index[particle * job->slab.dims + axis] = place.node;
    job->offset[particle * job->slab.dims + axis] = place.fraction;
}

#endif
