/* Tables of the screen kernel; see formula/wave_table.h. A thread makes every term of one entry. */
#include "backend.cuh"
#include "formula/wave_table.h"

__global__ void table_kernel(GW_PARAMETER gw_wave_table table) {
    gw_fill_step_table();
    __syncthreads();
    FOR_EACH_INDEX (index, table.row_count * table.column_count) {
        int64_t row = index / table.column_count, column = index - row * table.column_count;
        gw_line_point point = table.columns[column];
        gw_table_entry entry =
            gw_make_entry(&table.shape, table.rows[row], point.position, point.square);
        int64_t cell = row * table.row_stride + column * table.column_stride;
        for (int first = 0; first < table.terms; first += GW_TERMS_AT_ONCE) {
            gw_phasor terms[GW_TERMS_AT_ONCE];
            gw_make_terms(terms, &table, entry, first);
            GW_UNROLL
            for (int t = 0; t < GW_TERMS_AT_ONCE; t++)
                if (first + t < table.terms)
                    gw_put(table.out, cell + (first + t) * table.term_stride,
                           gw_complex{terms[t].re, terms[t].im});
        }
    }
}

gw_status gw_cuda_fill_table(int device, const gw_wave_table *table) {
    return gw_launch_lasting(device, table_kernel, table->row_count * table->column_count, *table);
}
