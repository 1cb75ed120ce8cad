/* The butterfly method's formulas. Lengths are multiplied by k, as in spherical.h.
 *
 * Seen from a tile of points with centre c, a wave from s is exp(i|c - s|) times a factor that is
 * smooth in s. So the tile keeps the field times exp(i|c - s|), gathered onto a few nodes by the
 * transpose of an interpolation. A smaller tile within it needs fewer nodes still. The smallest
 * tiles, the leaves, take their centre's phase off again and sum their nodes' waves directly. */
#ifndef GW_BUTTERFLY_H
#define GW_BUTTERFLY_H

#include "spherical.h"

/* One sample's column of the matrix, by the barycentric formula. */
GW_INLINE void gw_fill_weights(const gw_interpolation_matrix *matrix, int64_t sample) {
    const double coincident = 1e-200; /* so that a node on the sample gets all of its weight */
    double *column = matrix->out + sample, at = matrix->samples[sample], total = 0;
    for (int64_t node = 0; node < matrix->node_count; node++) {
        double apart = at - matrix->nodes[node];
        double term = matrix->weights[node] / (fabs(apart) > coincident ? apart : coincident);
        column[node * matrix->sample_count] = term;
        total += term;
    }
    for (int64_t node = 0; node < matrix->node_count; node++)
        column[node * matrix->sample_count] *= 1 / total;
}

/* |c - s| - reference. A centre may lie outside the box that the paraxial series holds for. */
GW_INLINE gw_real gw_centre_excess(const gw_pair_metric *metric, const gw_target *node,
                                   const gw_point *centre) {
    gw_real square_excess = metric->regime == GW_NEAR
                                ? gw_square_excess(metric, GW_NEAR, node, centre)
                                : gw_square_excess(metric, GW_FAR, node, centre);
    return gw_root_excess(square_excess, metric->reference);
}

/* The factor that takes a node's value from one centre to another, given their excesses. */
GW_INLINE gw_phasor gw_recentring_factor(gw_real from, gw_real to) {
    gw_real zero = {0};
    return gw_polar(zero + 1, to - from);
}

/* The factor that takes a centre's phase off a node's value. */
GW_INLINE gw_phasor gw_uncentring_factor(const gw_pair_metric *metric, const gw_target *node,
                                         const gw_point *centre) {
    gw_real zero = {0};
    return gw_recentring_factor(gw_centre_excess(metric, node, centre), zero);
}

GW_INLINE gw_complex *gw_node_value(const gw_node_values *values, int64_t tile, int component,
                                    int64_t node) {
    return values->data + tile * values->tile_stride + component * values->component_stride +
           node * values->node_stride;
}

/* The real parts; the imaginary ones follow a plane_stride on. */
GW_INLINE double *gw_child_plane(const gw_recentring *job, int64_t child, int component) {
    return job->planes + (child * job->components + component) * 2 * job->plane_stride;
}

GW_INLINE int gw_leaf_size(const gw_leaf *leaf) {
    return (int)(leaf->planes * leaf->rows * leaf->columns);
}

/* Where a leaf's point of that number is, in the table of points and in the field. */
GW_INLINE int64_t gw_leaf_point(const gw_leaf_sum *sum, const gw_leaf *leaf, unsigned number) {
    unsigned columns = (unsigned)leaf->columns, rows = (unsigned)leaf->rows;
    unsigned line = number / columns;
    return leaf->first + line / rows * sum->plane_stride + line % rows * sum->row_stride +
           number % columns;
}

#endif
