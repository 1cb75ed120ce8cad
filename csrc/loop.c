#include "loop.h"

#include <string.h>

/* The view's stride along the axis that is `from_end` places from the last, once broadcast. */
static bool broadcast_stride(const gw_view *view, int from_end, int64_t length, int64_t *stride) {
    int axis = view->ndim - 1 - from_end;
    bool repeats = axis < 0 || view->shape[axis] == 1;
    *stride = repeats ? 0 : view->strides[axis];
    return repeats || view->shape[axis] == length;
}

bool gw_make_loop(gw_loop *loop, const gw_view *views, int count) {
    memset(loop, 0, sizeof *loop);
    loop->size = loop->shape[0] = 1;
    for (int k = 0; k < count; k++) {
        if (views[k].ndim > views[0].ndim)
            return false;
        loop->operand[k].data = views[k].data;
        loop->operand[k].dtype = views[k].dtype;
    }

    int last = 0;
    for (int axis = 0; axis < views[0].ndim; axis++) {
        int64_t length = views[0].shape[axis];
        int64_t strides[GW_MAX_OPERANDS];
        bool continues = true;
        for (int k = 0; k < count; k++) {
            if (!broadcast_stride(&views[k], views[0].ndim - 1 - axis, length, &strides[k]))
                return false;
            continues = continues && loop->operand[k].strides[last] == strides[k] * length;
        }
        if (length == 1)
            continue;
        if (loop->size != 1 && !continues)
            loop->shape[++last] = 1;
        loop->shape[last] *= length;
        loop->size *= length;
        for (int k = 0; k < count; k++)
            loop->operand[k].strides[last] = strides[k];
    }
    loop->ndim = last + 1;
    return true;
}

gw_slabs gw_slabs_of(gw_loop *loop, int64_t most) {
    int64_t count = 1 + (loop->size - 1) / most;
    int axis = 0; /* the outermost that is long enough, or else the longest */
    for (int other = 1; other < loop->ndim && loop->shape[axis] < count; other++)
        if (loop->shape[other] > loop->shape[axis])
            axis = other;
    int64_t length = loop->size > 0 ? loop->shape[axis] : 0;
    return (gw_slabs){loop, axis, GW_CEIL_DIV(length, GW_MAX(count, 1)), length, 0};
}

bool gw_next_slab(gw_slabs *slabs) {
    gw_loop *loop = slabs->loop;
    if (slabs->left == 0)
        return false;
    for (int k = 0; k < GW_MAX_OPERANDS; k++)
        loop->operand[k].data = gw_offset(loop->operand[k].data,
                                          slabs->current * loop->operand[k].strides[slabs->axis]);
    slabs->current = GW_MIN(slabs->step, slabs->left);
    slabs->left -= slabs->current;
    loop->size = loop->size / loop->shape[slabs->axis] * slabs->current;
    loop->shape[slabs->axis] = slabs->current;
    return true;
}

void gw_for_each_row(const gw_loop *loop, int64_t begin, int64_t end, gw_row_function *visit,
                     void *context) {
    int last = loop->ndim - 1;
    gw_row row = {.loop = loop};
    for (int k = 0; k < GW_MAX_OPERANDS; k++)
        row.step[k] = loop->operand[k].strides[last];

    int64_t left_in_row = loop->shape[last] - begin % loop->shape[last];
    for (row.first = begin; row.first < end; row.first += row.count) {
        row.start = gw_element_at(loop, row.first);
        row.count = GW_MIN(left_in_row, end - row.first);
        visit(&row, context);
        left_in_row = loop->shape[last];
    }
}

GW_INLINE void copy_items(char *to, int64_t to_step, const char *from, int64_t from_step,
                          int64_t count, size_t size) {
    for (int64_t i = 0; i < count; i++)
        memcpy(to + i * to_step, from + i * from_step, size);
}

void gw_copy_strided(char *to, int64_t to_step, const char *from, int64_t from_step, int64_t count,
                     int size) {
    /* A constant size turns memcpy into one move. */
    if (to_step == size && from_step == size)
        memcpy(to, from, (size_t)(count * size));
    else if (size == 16)
        copy_items(to, to_step, from, from_step, count, 16);
    else if (size == 8)
        copy_items(to, to_step, from, from_step, count, 8);
    else if (size == 4)
        copy_items(to, to_step, from, from_step, count, 4);
    else if (size == 2)
        copy_items(to, to_step, from, from_step, count, 2);
    else
        copy_items(to, to_step, from, from_step, count, 1);
}
