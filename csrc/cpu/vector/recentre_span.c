/* Recentres one parent's values at a span of nodes, for all of its children. Lanes hold
 * neighbouring nodes. */
#include <string.h>

#include "formula/butterfly.h"
#include "pair_batch.h"

enum { SPAN = GW_CPU_NODE_SPAN, SPAN_VECTORS = SPAN / GW_LANES };

typedef struct {
    int count, vectors;
    gw_target nodes[SPAN / GW_DOUBLE_LANES];
    gw_doubles excesses[SPAN / GW_DOUBLE_LANES]; /* from the parent's centre */
    gw_phasor values[GW_VECTOR_COMPONENTS][SPAN_VECTORS];
} node_span;

/* In two loops, since one chain would be too long for a core to overlap with the next. */
static void find_factors(gw_phasor *factors, const gw_pair_metric metric, const node_span *span,
                         const gw_point centre) {
    gw_real phases[SPAN_VECTORS];
    for (int v = 0; v < span->vectors * GW_PARTS; v++) {
        gw_doubles excess = gw_centre_excess(&metric, &span->nodes[v], &centre);
        gw_narrow_phase(&phases[v / GW_PARTS], v % GW_PARTS, excess - span->excesses[v]);
    }
    for (int v = 0; v < span->vectors; v++)
        factors[v] = gw_unit_phasor(phases[v]);
}

/* Whole vectors move by one instruction. */
GW_INLINE void move_lanes(void *to, const void *from, int left) {
    if (left >= GW_LANES)
        memcpy(to, from, sizeof(gw_real));
    else
        memcpy(to, from, (size_t)left * sizeof(gw_scalar));
}

static void write_child(gw_scalar *re, gw_scalar *im, const gw_phasor *values,
                        const gw_phasor *factors, int count) {
    for (int i = 0; i < count; i += GW_LANES) {
        gw_phasor factor = factors[i / GW_LANES];
        gw_phasor value = gw_rotate(values[i / GW_LANES], factor.re, factor.im);
        move_lanes(re + i, &value.re, count - i);
        move_lanes(im + i, &value.im, count - i);
    }
}

static void add_child(const gw_scalar *re, const gw_scalar *im, gw_phasor *values,
                      const gw_phasor *factors, int count) {
    for (int i = 0; i < count; i += GW_LANES) {
        gw_phasor factor = factors[i / GW_LANES], value = {0};
        move_lanes(&value.re, re + i, count - i);
        move_lanes(&value.im, im + i, count - i);
        value = gw_rotate(value, factor.re, factor.im);
        values[i / GW_LANES].re += value.re;
        values[i / GW_LANES].im += value.im;
    }
}

void GW_NAME_FOR(GW_IN_PRECISION(gw_recentre_span), GW_SET)(const gw_recentring *job,
                                                            int64_t parent, int64_t first_node) {
    node_span span;
    span.count = (int)GW_MIN(SPAN, job->node_count - first_node);
    span.vectors = GW_CEIL_DIV(span.count, GW_LANES);
    for (int v = 0; v < span.vectors * GW_PARTS; v++)
        span.nodes[v] = load_points(job->nodes + first_node, v, span.count);
    memset(span.excesses, 0, sizeof span.excesses);
    for (int v = 0; v < span.vectors * GW_PARTS && job->parents; v++)
        span.excesses[v] = gw_centre_excess(&job->metric, &span.nodes[v], &job->parents[parent]);

    memset(span.values, 0, (size_t)job->components * sizeof span.values[0]);
    for (int i = 0; i < span.count && (job->adds || !job->transposed); i++)
        for (int c = 0; c < job->components; c++) {
            gw_value value = *gw_node_value(&job->values, parent, c, first_node + i);
            span.values[c][i / GW_LANES].re[i % GW_LANES] = value.re;
            span.values[c][i / GW_LANES].im[i % GW_LANES] = value.im;
        }

    for (int64_t child = parent * job->family; child < (parent + 1) * job->family; child++) {
        gw_phasor factors[SPAN_VECTORS];
        find_factors(factors, job->metric, &span, job->children[child]);
        for (int c = 0; c < job->components; c++) {
            gw_scalar *re = gw_child_plane(job, child, c) + first_node,
                      *im = re + job->plane_stride;
            if (job->transposed)
                add_child(re, im, span.values[c], factors, span.count);
            else
                write_child(re, im, span.values[c], factors, span.count);
        }
    }

    for (int i = 0; i < span.count && job->transposed; i++)
        for (int c = 0; c < job->components; c++)
            *gw_node_value(&job->values, parent, c, first_node + i) = lane_of(span.values[c], i);
}
