#include "formula/limbs.h"

#include "cpu.h"

typedef struct {
    int shift, bits;
} limb_place;

static void split_row(const gw_row *row, void *context) {
    limb_place place = *(const limb_place *)context;
    gw_dtype dtype = row->loop->operand[1].dtype;
    for (int64_t i = 0; i < row->count; i++)
        gw_split_limb(gw_row_element(row, i), dtype, place.shift, place.bits);
}

gw_status gw_cpu_split_limb(int device, const gw_loop *loop, int shift, int bits) {
    limb_place place = {shift, bits};
    gw_parallel_rows(loop, split_row, &place);
    return gw_success();
}

static void join_row(const gw_row *given, void *context) {
    gw_row row = *given;
    int shift = *(const int *)context;
    for (int64_t i = 0; i < row.count; i++)
        gw_join_limb(gw_row_element(&row, i), shift);
}

gw_status gw_cpu_join_limb(int device, const gw_loop *loop, int shift) {
    gw_parallel_rows(loop, join_row, &shift);
    return gw_success();
}
