/* The cell that a coordinate is in, and how far into it. */
#ifndef GW_CELLS_H
#define GW_CELLS_H

#include <math.h>

#include "gridwave.h"

typedef struct {
    double index, offset;
} gw_cell;

GW_INLINE double gw_coordinate(const gw_slab *slab, int64_t particle, int axis) {
    return *(const double *)(slab->data + particle * slab->stride + axis * slab->axis_stride);
}

GW_INLINE void gw_atomic_max(uint64_t *record, uint64_t value) {
#ifdef __CUDACC__
    atomicMax((unsigned long long *)record, value);
#else
    uint64_t seen = __atomic_load_n(record, __ATOMIC_RELAXED);
    while (seen < value && !__atomic_compare_exchange_n(record, &seen, value, true,
                                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        continue;
#endif
}

/* Reports an invalid particle. The earliest in the bunch wins. */
GW_INLINE void gw_refuse(const gw_slab *slab, int64_t particle) {
    gw_atomic_max(&slab->findings->fault, (uint64_t)(slab->remaining - particle));
}

/* A true division: multiplying by 1 / spacing would pick other cells at their boundaries. */
GW_INLINE double gw_in_cells(const gw_ruler *ruler, double x) {
    return (x - ruler->origin) / ruler->spacing + ruler->shift;
}

/* Whether its floor fits an int64; false for NaN. */
GW_INLINE bool gw_has_index(double cells) {
    return cells >= -0x1p63 && cells < 0x1p63;
}

/* The floor and the fractional part. The latter rounds up to 1 just below zero. */
GW_INLINE gw_cell gw_split_cells(double cells) {
    double index = floor(cells) + 0.0; /* + 0.0 turns -0 into 0, as an integer would */
    gw_cell cell = {index, cells - index};
    return cell;
}

GW_INLINE void gw_locate(const gw_cell_search *job, const gw_ruler *ruler, int64_t particle,
                         int axis) {
    double cells = gw_in_cells(ruler, gw_coordinate(&job->slab, particle, axis));
    if (!gw_has_index(cells)) {
        gw_refuse(&job->slab, particle);
        cells = 0;
    }
    gw_cell cell = gw_split_cells(cells);
    job->index[particle * job->slab.dims + axis] = (int64_t)cell.index;
    job->offset[particle * job->slab.dims + axis] = cell.offset;
}

#endif
