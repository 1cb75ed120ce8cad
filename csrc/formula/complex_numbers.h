/* Arithmetic on one complex number, where a formula does not work on lanes of them. */
#ifndef GW_COMPLEX_NUMBERS_H
#define GW_COMPLEX_NUMBERS_H

#include "gridwave.h"

GW_INLINE gw_complex gw_plus(gw_complex a, gw_complex b) {
    gw_complex sum = {a.re + b.re, a.im + b.im};
    return sum;
}

GW_INLINE gw_complex gw_scaled(gw_complex a, double factor) {
    gw_complex scaled = {a.re * factor, a.im * factor};
    return scaled;
}

/* Initialises a complex number of either precision. */
#define GW_PRODUCT(a, b)                                                                           \
    { (a).re *(b).re - (a).im *(b).im, (a).re *(b).im + (a).im *(b).re }

GW_INLINE gw_complex gw_complex_product(gw_complex a, gw_complex b) {
    gw_complex product = GW_PRODUCT(a, b);
    return product;
}

#endif
