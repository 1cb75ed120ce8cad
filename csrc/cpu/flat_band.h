/* One band of rows of a four-step FFT's step, in the precision of the file that includes this. */
#ifndef GW_FLAT_BAND_H
#define GW_FLAT_BAND_H

#include "formula/flat.h"

static inline void gw_flat_band(void *context, int64_t band) {
    const gw_flat_step step = *(const gw_flat_step *)context; /* a local stays in registers */
    int64_t top = band * GW_TILE_ROWS, bottom = GW_MIN(top + GW_TILE_ROWS, gw_flat_rows(&step));
    int64_t places = gw_flat_places(&step);
    for (int64_t left = 0; left < places; left += GW_TILE_PLACES)
        for (int64_t row = top; row < bottom; row++)
            for (int64_t place = left; place < GW_MIN(left + GW_TILE_PLACES, places); place++)
                gw_flat_place(&step, row, place);
}

void gw_flat_band_single(void *context, int64_t band);

#endif
