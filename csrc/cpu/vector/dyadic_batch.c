/* A batch of sources through a dyadic kernel. */
#include "formula/dyadic.h"
#include "pair_batch.h"

typedef struct {
    gw_phasor waves[BATCH][GROUP];
    gw_real reciprocals[BATCH][GROUP];
    gw_value currents[BATCH][GW_VECTOR_COMPONENTS];
} staged_batch;

/* One vector of targets at a time, whose twelve sums leave just enough registers. */
GW_INLINE void radiate(gw_phasor totals[][VECTORS], int first, const gw_pair_metric *metric,
                       gw_kernel kernel, gw_regime regime, const gw_end *targets,
                       const source_batch *batch, const staged_batch *staged) {
    const int outputs = GW_OUTPUTS(kernel, 0);
    for (int g = 0; g < GROUP; g++) {
        gw_phasor sums[GW_VECTOR_COMPONENTS] = {0};
        for (int s = 0; s < batch->count; s++) {
            const gw_source source = source_at(batch, s);
            gw_dyad dyad = gw_dyad_of(metric, regime, staged->waves[s][g],
                                      staged->reciprocals[s][g], &targets[first + g], &source);
            gw_radiate(sums, kernel, &dyad, staged->currents[s]);
        }
        GW_UNROLL
        for (int c = 0; c < outputs; c++) {
            totals[c][first + g].re += sums[c].re;
            totals[c][first + g].im += sums[c].im;
        }
    }
}

GW_INLINE void add_group(gw_phasor totals[][VECTORS], int first, const gw_pair_metric *metric,
                         gw_kernel kernel, gw_regime regime, const gw_end *targets,
                         const source_batch *batch, staged_batch *staged) {
    make_waves(staged->waves, staged->reciprocals, metric, GW_E_OF_J, regime, &targets[first],
               batch);
    if (kernel == GW_E_OF_J)
        radiate(totals, first, metric, GW_E_OF_J, regime, targets, batch, staged);
    else if (kernel == GW_EH_OF_J)
        radiate(totals, first, metric, GW_EH_OF_J, regime, targets, batch, staged);
    else if (kernel == GW_E_OF_JM)
        radiate(totals, first, metric, GW_E_OF_JM, regime, targets, batch, staged);
    else
        radiate(totals, first, metric, GW_EH_OF_JM, regime, targets, batch, staged);
}

void GW_NAME_FOR(GW_IN_PRECISION(gw_add_dyadic_batch),
                 GW_SET)(gw_phasor totals[][VECTORS], const gw_pair_metric *metric,
                         gw_kernel kernel, const gw_end *targets, int count,
                         const source_batch *batch) {
    staged_batch staged;
    for (int s = 0; s < batch->count; s++)
        for (int c = 0; c < batch->components; c++)
            staged.currents[s][c] = batch->weights[c][s];
    for (int v = 0; v * GW_LANES < count; v += GROUP) {
        if (IS_PARAXIAL(metric))
            add_group(totals, v, metric, kernel, GW_PARAXIAL, targets, batch, &staged);
        else if (metric->regime == GW_FAR)
            add_group(totals, v, metric, kernel, GW_FAR, targets, batch, &staged);
        else
            add_group(totals, v, metric, kernel, GW_NEAR, targets, batch, &staged);
    }
}
