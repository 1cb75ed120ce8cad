/* Keeps one core's vector units full. Returns how many fused multiply-adds that took. */
#include "formula/lanes.h"

enum { CHAINS = 12, STEPS = 1 << 24 };

double multiply_adds(double factor, double *result) {
    gw_real values[CHAINS];
    for (int i = 0; i < CHAINS; i++)
        values[i] = (gw_real){i};
    for (int step = 0; step < STEPS; step++)
        for (int i = 0; i < CHAINS; i++)
            values[i] = values[i] * factor + 0.5;
    for (int i = 0; i < CHAINS * GW_LANES; i++)
        *result += values[i / GW_LANES][i % GW_LANES];
    return (double)CHAINS * STEPS * GW_LANES;
}
