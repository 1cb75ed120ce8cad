/* Turns views into one loop over their elements, and walks it on the host. */
#ifndef GW_LOOP_H
#define GW_LOOP_H

#include "formula/element.h"
#include "gridwave.h"

/* Broadcasts the views to the shape of the first; false if one does not fit it.
 * A view with NULL data stands for an operand that was left out. */
bool gw_make_loop(gw_loop *loop, const gw_view *views, int count);

/* Narrows a loop, in place, to one slab after another. */
typedef struct {
    gw_loop *loop;
    int axis;
    int64_t step, left; /* places along that axis */
    int64_t current;    /* in the slab last given */
} gw_slabs;

/* Slabs of about `most` elements, as nearly as cutting a single axis allows. */
gw_slabs gw_slabs_of(gw_loop *loop, int64_t most);
bool gw_next_slab(gw_slabs *slabs);

/* Consecutive elements along a loop's last axis. */
typedef struct {
    const gw_loop *loop;
    gw_element start;
    int64_t step[GW_MAX_OPERANDS];
    int64_t first, count;
} gw_row;

typedef void gw_row_function(const gw_row *row, void *context);

/* Visits elements begin to end - 1 in order. */
void gw_for_each_row(const gw_loop *loop, int64_t begin, int64_t end, gw_row_function *visit,
                     void *context);

GW_INLINE gw_element gw_row_element(const gw_row *row, int64_t i) {
    gw_element element;
    for (int k = 0; k < GW_MAX_OPERANDS; k++)
        element.at[k] = gw_offset(row->start.at[k], i * row->step[k]);
    return element;
}

void gw_copy_strided(char *to, int64_t to_step, const char *from, int64_t from_step, int64_t count,
                     int size);

#endif
