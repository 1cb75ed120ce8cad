/* One leaf of the butterfly: from its nodes to a tile of its points, or from its points to a tile
 * of its nodes. */
#include <string.h>

#include "formula/butterfly.h"
#include "pair_batch.h"

/* Some of a leaf's nodes, or some of its points. */
typedef struct {
    const gw_point *points;
    int count;
    int64_t component_stride;
    gw_value *values[GW_CPU_PAIR_TILE]; /* where each one's first component is */
    gw_phasor factors[VECTORS];         /* if they are turned */
    gw_point gathered[GW_CPU_PAIR_TILE];
} members;

GW_INLINE void find_members(members *found, const gw_leaf_sum *sum, int64_t leaf, int first,
                            int count, bool are_nodes) {
    found->count = count;
    found->points = are_nodes ? sum->nodes + first : found->gathered;
    found->component_stride = are_nodes ? sum->values.component_stride : sum->field_stride;
    for (int i = 0; i < count; i++) {
        if (are_nodes) {
            found->values[i] = gw_node_value(&sum->values, leaf, 0, first + i);
        } else {
            int64_t place = gw_leaf_point(sum, &sum->leaves[leaf], first + i);
            found->gathered[i] = sum->points[place];
            found->values[i] = (gw_value *)sum->field + place;
        }
    }
}

GW_INLINE void place_members(gw_end *ends, members *found, const gw_leaf_sum *sum,
                             const gw_leaf_frame *frame, int together, bool are_nodes) {
    gw_real phases[VECTORS];
    int vectors = double_vectors(found->count, together);
    for (int v = 0; v < vectors; v++) {
        gw_target at = load_points(found->points, v, found->count);
        gw_doubles phase =
            gw_place_member(&ends[v / GW_PARTS], v % GW_PARTS, sum, frame, &at, are_nodes);
        gw_narrow_phase(&phases[v / GW_PARTS], v % GW_PARTS, phase);
    }
    for (int v = 0; v < vectors / GW_PARTS && GW_IS_TURNED(are_nodes); v++)
        found->factors[v] = gw_unit_phasor(phases[v]);
}

GW_INLINE gw_value turned(gw_value value, const members *found, int i, bool is_node) {
    return GW_IS_TURNED(is_node) ? gw_weight(value, lane_of(found->factors, i)) : value;
}

/* `onto_nodes` is the sum's `transposed`, as a constant. */
GW_INLINE void sum_tile(const gw_leaf_sum *sum, int64_t leaf, int first_target, bool onto_nodes) {
    int points = gw_leaf_size(&sum->leaves[leaf]), nodes = (int)sum->node_count;
    int source_count = onto_nodes ? points : nodes;
    int count = GW_MIN(GW_CPU_PAIR_TILE, (onto_nodes ? nodes : points) - first_target);
    if (count <= 0)
        return;
    const gw_leaf_frame frame = gw_frame_of(sum, leaf);
    gw_pair_metric metric = sum->metric;
    if (GW_IS_SINGLE)
        metric.regime = GW_FAR; /* the form of its ends, however the points were placed */

    members sources, targets;
    gw_end ends[VECTORS];
    find_members(&targets, sum, leaf, first_target, count, onto_nodes);
    place_members(ends, &targets, sum, &frame, TARGETS_TOGETHER, onto_nodes);
    gw_phasor totals[GW_VECTOR_COMPONENTS][VECTORS];
    int outputs = GW_OUTPUTS(sum->kernel, sum->components);
    memset(totals, 0, (size_t)outputs * sizeof totals[0]);

    for (int first = 0; first < source_count; first += BATCH) {
        source_batch batch;
        batch.count = GW_MIN(BATCH, source_count - first);
        batch.components = sum->components;
        find_members(&sources, sum, leaf, first, batch.count, !onto_nodes);
        batch.sources = sources.points;
        if (GW_IS_SINGLE || !onto_nodes)
            place_members(batch.ends, &sources, sum, &frame, GW_LANES, !onto_nodes);
        for (int s = 0; s < batch.count; s++)
            for (int c = 0; c < sum->components; c++) {
                gw_value value = sources.values[s][c * sources.component_stride];
                set_weight(&batch, c, s, turned(value, &sources, s, !onto_nodes));
            }
        add_batch(totals, &metric, sum->kernel, ends, count, &batch);
    }

    for (int i = 0; i < count; i++)
        for (int c = 0; c < outputs; c++)
            targets.values[i][c * targets.component_stride] =
                turned(lane_of(totals[c], i), &targets, i, onto_nodes);
}

void GW_NAME_FOR(GW_IN_PRECISION(gw_sum_leaf_tile), GW_SET)(const gw_leaf_sum *sum, int64_t leaf,
                                                            int64_t first_target) {
    if (sum->transposed)
        sum_tile(sum, leaf, (int)first_target, true);
    else
        sum_tile(sum, leaf, (int)first_target, false);
}
