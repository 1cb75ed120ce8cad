/* A batch of sources through a scalar kernel. */
#include "pair_batch.h"

enum {
    TRIO_VECTORS = GW_DOUBLE_LANES == 8 ? 2 : 1
}; /* as many as leave nine sums each in registers */

GW_INLINE void make_waves_of(gw_phasor waves[BATCH][GROUP], const gw_pair_metric *metric,
                             gw_kernel kernel, const gw_end *targets, const source_batch *batch) {
    if (IS_PARAXIAL(metric))
        make_waves(waves, NULL, metric, kernel, GW_PARAXIAL, targets, batch);
    else if (metric->regime == GW_FAR)
        make_waves(waves, NULL, metric, kernel, GW_FAR, targets, batch);
    else
        make_waves(waves, NULL, metric, kernel, GW_NEAR, targets, batch);
}

static void add_waves(gw_phasor *totals, gw_phasor waves[BATCH][GROUP], const gw_value *weights,
                      int count) {
    gw_phasor sums[GROUP] = {0};
    for (int s = 0; s < count; s++) {
        GW_UNROLL
        for (int g = 0; g < GROUP; g++)
            gw_accumulate(&sums[g], waves[s][g], weights[s]);
    }
    for (int g = 0; g < GROUP; g++) {
        totals[g].re += sums[g].re;
        totals[g].im += sums[g].im;
    }
}

/* add_waves for components c to c + 2, by Gauss's three products in place of four. */
static void add_waves_to_trio(gw_phasor totals[][VECTORS], int v, gw_phasor waves[BATCH][GROUP],
                              const source_batch *batch, int c) {
    for (int first = 0; first < GROUP; first += TRIO_VECTORS) {
        struct {
            gw_real reals, imaginaries, sums;
        } products[3 * TRIO_VECTORS] = {0};
        for (int s = 0; s < batch->count; s++) {
            GW_UNROLL
            for (int i = 0; i < 3 * TRIO_VECTORS; i++) {
                gw_phasor wave = waves[s][first + i / 3];
                products[i].reals += wave.re * batch->weights[c + i % 3][s].re;
                products[i].imaginaries += wave.im * batch->weights[c + i % 3][s].im;
                products[i].sums += (wave.re + wave.im) * batch->weight_sums[c + i % 3][s];
            }
        }
        GW_UNROLL
        for (int i = 0; i < 3 * TRIO_VECTORS; i++) {
            gw_phasor *total = &totals[c + i % 3][v + first + i / 3];
            total->re += products[i].reals - products[i].imaginaries;
            total->im += products[i].sums - products[i].reals - products[i].imaginaries;
        }
    }
}

void GW_NAME_FOR(GW_IN_PRECISION(gw_add_scalar_batch),
                 GW_SET)(gw_phasor totals[][VECTORS], const gw_pair_metric *metric,
                         gw_kernel kernel, const gw_end *targets, int count,
                         const source_batch *batch) {
    for (int v = 0; v * GW_LANES < count; v += GROUP) {
        gw_phasor waves[BATCH][GROUP];
        if (kernel == GW_SPHERICAL)
            make_waves_of(waves, metric, GW_SPHERICAL, &targets[v], batch);
        else if (kernel == GW_RAYLEIGH)
            make_waves_of(waves, metric, GW_RAYLEIGH, &targets[v], batch);
        else
            make_waves_of(waves, metric, GW_SPHERICAL_TRANSPOSED, &targets[v], batch);
        int c = 0;
        for (; c + 3 <= batch->components; c += 3)
            add_waves_to_trio(totals, v, waves, batch, c);
        for (; c < batch->components; c++)
            add_waves(&totals[c][v], waves, batch->weights[c], batch->count);
    }
}
