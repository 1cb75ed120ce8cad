/* The matrices by which a butterfly's levels interpolate. */
#include "backend.cuh"
#include "formula/butterfly.h"

enum { MATRIX_THREADS = 32 }; /* so that a few samples still use many multiprocessors */

__global__ void matrix_kernel(GW_PARAMETER gw_interpolation_matrix matrix) {
    FOR_EACH_INDEX (sample, matrix.sample_count)
        gw_fill_weights(&matrix, sample);
}

gw_status gw_cuda_fill_matrix(int device, const gw_interpolation_matrix *matrix) {
    return gw_launch(device, matrix_kernel, GW_CEIL_DIV(matrix->sample_count, MATRIX_THREADS),
                     MATRIX_THREADS, *matrix);
}
