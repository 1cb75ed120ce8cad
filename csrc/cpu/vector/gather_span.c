/* Interpolates a field at a span of particles, by cloud in cell. */
#include "cloud_batch.h"
#include "cpu/instruction_sets.h"

GW_INLINE void prefetch_rows(const gw_gather *job, int dims, const double *strides, int64_t start) {
    int rows = 1 << (dims - 1);
    for (int64_t c = 0; c < job->components; c++, start += job->field_stride) {
        GW_UNROLL
        for (int row = 0; row < rows; row++)
            __builtin_prefetch(gw_offset(job->field, start + (row & 1) * (int64_t)strides[0] +
                                                         (row >> 1) * (int64_t)strides[1]));
    }
}

GW_INLINE void gather_as(const gw_gather *job, int dims, gw_dtype dtype, int64_t begin,
                         int64_t end) {
    double strides[GW_SPACE] = {0};
    for (int a = dims - 1; a >= 0; a--)
        strides[a] = a == dims - 1 ? (double)job->node_stride
                                   : strides[a + 1] * (double)job->mesh.axis[a + 1].count;

    for (int64_t first = begin; first < end; first += BATCH) {
        cloud_batch batch;
        int64_t starts[BATCH + AHEAD];
        place_batch(&batch, &job->mesh, &job->slab, dims, first, end);
        find_starts(starts, &batch, dims, strides);
        for (int i = 0; i < batch.count; i++) {
            prefetch_next_batch(&job->slab, first + i);
            prefetch_rows(job, dims, strides, starts[i + AHEAD]);
            gw_place places[GW_SPACE];
            for (int a = 0; a < dims; a++)
                places[a] = (gw_place){(int64_t)batch.nodes[a][i], batch.fractions[a][i]};
            gw_gather_at(job, dims, dtype, first + i, batch.inside[i], places, 0, 1);
        }
    }
}

GW_INLINE void gather_in(int dims, const gw_gather *job, int64_t begin, int64_t end) {
    if (job->is_complex)
        gather_as(job, dims, GW_COMPLEX, begin, end);
    else
        gather_as(job, dims, GW_REAL, begin, end);
}

void GW_NAME_FOR(gw_gather_span, GW_SET)(const void *context, int64_t begin, int64_t end) {
    const gw_gather job = *(const gw_gather *)context; /* stores cannot alias a local */
    if (job.slab.dims == 1)
        gather_in(1, &job, begin, end);
    else if (job.slab.dims == 2)
        gather_in(2, &job, begin, end);
    else
        gather_in(3, &job, begin, end);
}
