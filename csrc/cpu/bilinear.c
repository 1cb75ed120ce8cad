#include "formula/bilinear.h"

#include "cpu.h"
#include "formula/elementwise.h"

static void place_row(const gw_row *row, void *context) {
    for (int64_t i = 0; i < row->count; i++) {
        gw_element element = gw_row_element(row, i);
        *(gw_place *)element.at[0] =
            gw_read_place(context, element.at[1], row->loop->operand[1].dtype);
    }
}

gw_status gw_cpu_find_places(int device, const gw_loop *loop, const gw_grid_axis *axis) {
    gw_parallel_rows(loop, place_row, (void *)axis);
    return gw_success();
}

GW_INLINE void interpolate_as(gw_row row, gw_grid grid, const gw_dtype *types) {
    for (int64_t i = 0; i < row.count; i++)
        gw_interpolate(&grid, gw_row_element(&row, i), types);
}

static bool has_types(const gw_loop *loop, const gw_dtype *types) {
    for (int k = 0; k < GW_MAX_OPERANDS; k++)
        if (!gw_same_type(loop->operand[k].dtype, types[k]))
            return false;
    return true;
}

static void interpolate_row(const gw_row *row, void *context) {
    const gw_grid *grid = context;
    const gw_loop *loop = row->loop;
    const gw_dtype real_grid[] = {GW_REAL, GW_REAL, GW_COMPLEX, GW_COMPLEX};
    const gw_dtype complex_grid[] = {GW_COMPLEX, GW_COMPLEX, GW_COMPLEX, GW_COMPLEX};
    const gw_dtype any[] = {loop->operand[0].dtype, loop->operand[1].dtype, loop->operand[2].dtype,
                            loop->operand[3].dtype};
    if (has_types(loop, real_grid))
        interpolate_as(*row, *grid, real_grid);
    else if (has_types(loop, complex_grid))
        interpolate_as(*row, *grid, complex_grid);
    else
        interpolate_as(*row, *grid, any);
}

gw_status gw_cpu_interpolate(int device, const gw_loop *loop, const gw_grid *grid) {
    gw_parallel_rows(loop, interpolate_row, (void *)grid);
    return gw_success();
}
