/* Deposits a span of particles, by cloud in cell, into one copy of the fixed-point bins. */
#include "cloud_batch.h"
#include "cpu/instruction_sets.h"
#include "formula/deposit.h"

enum { RUN = GW_MIN(GW_LANES, GW_ADJACENT_SLOTS) };

typedef uint64_t word_run __attribute__((vector_size(8 * RUN), aligned(8), may_alias));

GW_INLINE void prefetch_cloud(const uint64_t *cell, const gw_bins *bins, int dims) {
    int slots = 2 << dims;
    GW_UNROLL
    for (int slot = 0; slot < slots; slot += GW_ADJACENT_SLOTS) {
        const uint64_t *first = cell + gw_slot_offset(bins, dims, slot);
        __builtin_prefetch(first, 1);
        __builtin_prefetch(first + GW_ADJACENT_SLOTS - 1, 1);
    }
}

GW_INLINE void add_cloud(uint64_t *cell, const gw_bins *bins, const gw_cloud *cloud,
                         gw_deposit_scales scales, int dims) {
    int slots = 2 << dims, lanes = GW_MIN(GW_LANES, slots);
    GW_UNROLL
    for (int slot = 0; slot < slots; slot += GW_LANES) {
        union {
            gw_bits lanes;
            word_run runs[GW_LANES / RUN];
        } words = {gw_slot_word(cloud, scales, dims, slot)};
        GW_UNROLL
        for (int lane = 0; lane < lanes; lane += RUN)
            *(word_run *)(cell + gw_slot_offset(bins, dims, slot + lane)) += words.runs[lane / RUN];
    }
}

GW_INLINE void deposit_in(int dims, const gw_deposit *job, uint64_t *words, int64_t begin,
                          int64_t end) {
    gw_deposit_scales scales = gw_scales_of(&job->bins);
    double heaviest = 0, steps[GW_SPACE];
    for (int a = 0; a < dims; a++)
        steps[a] = (double)job->bins.axis[a].step;

    for (int64_t first = begin; first < end; first += BATCH) {
        cloud_batch batch;
        int64_t cells[BATCH + AHEAD];
        place_batch(&batch, &job->mesh, &job->slab, dims, first, end);
        find_starts(cells, &batch, dims, steps);
        for (int i = 0; i < batch.count; i++) {
            prefetch_next_batch(&job->slab, first + i);
            prefetch_cloud(words + cells[i + AHEAD], &job->bins, dims);
            if (!batch.inside[i])
                continue;
            gw_cloud cloud = {cells[i], gw_scaled_weight(job, scales, first + i, &heaviest), {0}};
            for (int a = 0; a < dims; a++)
                cloud.fraction[a] = batch.fractions[a][i];
            add_cloud(words + cloud.cell, &job->bins, &cloud, scales, dims);
        }
    }
    gw_record_heaviest(job, heaviest);
}

void GW_NAME_FOR(gw_deposit_span, GW_SET)(const gw_deposit *shared, int64_t copy, int64_t begin,
                                          int64_t end) {
    const gw_deposit job = *shared; /* stores cannot alias a local */
    uint64_t *words = job.bins.words + copy * job.bins.copy_size;
    if (job.slab.dims == 1)
        deposit_in(1, &job, words, begin, end);
    else if (job.slab.dims == 2)
        deposit_in(2, &job, words, begin, end);
    else
        deposit_in(3, &job, words, begin, end);
}
