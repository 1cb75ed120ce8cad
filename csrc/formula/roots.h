/* Roots of unity and their products, in the precision of the file that includes this. */
#ifndef GW_ROOTS_H
#define GW_ROOTS_H

#include <math.h>

#include "complex_numbers.h"

GW_INLINE gw_value gw_conjugate(gw_value value) {
    value.im = -value.im;
    return value;
}

GW_INLINE gw_value gw_times(gw_value a, gw_value b) {
    gw_value product = GW_PRODUCT(a, b);
    return product;
}

/* exp(2πi turns) */
GW_INLINE gw_value gw_turned(gw_scalar turns) {
    gw_value root;
#if defined(__CUDACC__) && defined(GW_SINGLE)
    sincospif(2 * turns, &root.im, &root.re);
#elif defined(__CUDACC__)
    sincospi(2 * turns, &root.im, &root.re);
#elif defined(GW_SINGLE)
    sincosf((float)(GW_TURN * turns), &root.im, &root.re);
#else
    sincos(GW_TURN * turns, &root.im, &root.re);
#endif
    return root;
}

#endif
