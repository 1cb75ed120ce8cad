/* Reads and writes arrays of either precision, for formulas that work in doubles. Those are the
 * ones that memory limits, or that make factors for longer work. */
#ifndef GW_VALUES_H
#define GW_VALUES_H

#include "gridwave.h"

#ifdef __CUDACC__ /* whose own types are aligned, so that one instruction moves both parts */
typedef double2 gw_two_doubles;
typedef float2 gw_two_floats;
#else
typedef struct {
    double x, y;
} gw_two_doubles;
typedef struct {
    float x, y;
} gw_two_floats;
#endif

GW_INLINE gw_values gw_values_from(gw_values values, int64_t index) {
    values.data = (char *)values.data + index * (values.is_single ? 8 : 16);
    return values;
}

GW_INLINE gw_complex gw_get(gw_values values, int64_t index) {
    if (values.is_single) {
        gw_two_floats parts = ((const gw_two_floats *)values.data)[index];
        return (gw_complex){parts.x, parts.y};
    }
    gw_two_doubles parts = ((const gw_two_doubles *)values.data)[index];
    return (gw_complex){parts.x, parts.y};
}

GW_INLINE void gw_put(gw_values values, int64_t index, gw_complex value) {
    if (values.is_single)
        ((gw_two_floats *)values.data)[index] = (gw_two_floats){(float)value.re, (float)value.im};
    else
        ((gw_two_doubles *)values.data)[index] = (gw_two_doubles){value.re, value.im};
}

/* The same memory as real numbers. */
GW_INLINE double gw_get_real(gw_values values, int64_t index) {
    return values.is_single ? ((const float *)values.data)[index]
                            : ((const double *)values.data)[index];
}

GW_INLINE void gw_put_real(gw_values values, int64_t index, double value) {
    if (values.is_single)
        ((float *)values.data)[index] = (float)value;
    else
        ((double *)values.data)[index] = value;
}

#endif
