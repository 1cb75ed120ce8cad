#define GW_SINGLE
#include "flat_band.h"

void gw_flat_band_single(void *context, int64_t band) {
    gw_flat_band(context, band);
}
