/* Part of one row of a wave table. Lanes hold neighbouring columns. */
#include "cpu/cpu.h"
#include "cpu/instruction_sets.h"
#include "formula/wave_table.h"

enum { VECTORS = GW_CPU_TABLE_TILE / GW_LANES };

static void store_term(gw_values cells, int64_t stride, gw_phasor term, int64_t count) {
    for (int lane = 0; lane < GW_LANES && lane < count; lane++)
        gw_put(cells, lane * stride, (gw_complex){term.re[lane], term.im[lane]});
}

void GW_NAME_FOR(gw_fill_table_tile, GW_SET)(const gw_wave_table *shared, int64_t row,
                                             int64_t first_column) {
    const gw_wave_table table = *shared; /* stores cannot alias a local */
    const gw_line_point *columns = table.columns + first_column;
    int64_t count = GW_MIN(GW_CPU_TABLE_TILE, table.column_count - first_column);

    gw_table_entry entries[VECTORS];
    for (int64_t v = 0; v * GW_LANES < count; v++) {
        gw_real position = {0}, square = {0};
        for (int lane = 0; lane < GW_LANES; lane++) { /* lanes past the end repeat the last */
            gw_line_point column = columns[GW_MIN(v * GW_LANES + lane, count - 1)];
            position[lane] = column.position;
            square[lane] = column.square;
        }
        entries[v] = gw_make_entry(&table.shape, table.rows[row], position, square);
    }

    int64_t corner = row * table.row_stride + first_column * table.column_stride;
    for (int first = 0; first < table.terms; first += GW_TERMS_AT_ONCE) {
        for (int64_t column = 0; column < count; column += GW_LANES) {
            gw_phasor terms[GW_TERMS_AT_ONCE];
            gw_make_terms(terms, &table, entries[column / GW_LANES], first);
            for (int t = 0; t < GW_TERMS_AT_ONCE && first + t < table.terms; t++)
                store_term(gw_values_from(table.out, corner + column * table.column_stride +
                                                         (first + t) * table.term_stride),
                           table.column_stride, terms[t], count - column);
        }
    }
}
