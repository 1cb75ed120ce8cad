/* Long integers as limbs: pieces short enough for exact arithmetic in doubles. */
#ifndef GW_LIMBS_H
#define GW_LIMBS_H

#include <math.h>

#include "element.h"

/* `bits` bits of the magnitude, from bit `shift` up, with the integer's sign. */
GW_INLINE void gw_split_limb(gw_element element, gw_dtype dtype, int shift, int bits) {
    int64_t value = gw_load_integer(element.at[1], dtype);
    bool negative = dtype.kind == 'i' && value < 0;
    uint64_t magnitude = negative ? -(uint64_t)value : (uint64_t)value;
    int64_t limb = (int64_t)((magnitude >> shift) & ((UINT64_C(1) << bits) - 1));
    *(double *)element.at[0] = (double)(negative ? -limb : limb);
}

/* A step of Horner's rule: total = earlier 2^shift + the limb, rounded. If that overflows int64,
 * the limb is overwritten with NaN, which the caller looks for. */
GW_INLINE void gw_join_limb(gw_element element, int shift) {
    double *limb = (double *)element.at[1];
    __int128 total = (int64_t)(*limb + (fabs(*limb) < 0x1p52 ? copysign(0.5, *limb) : 0));
    if (element.at[2])
        total += *(const int64_t *)element.at[2] * ((__int128)1 << shift);
    if (total != (int64_t)total)
        *limb = NAN;
    *(int64_t *)element.at[0] = (int64_t)total;
}

#endif
