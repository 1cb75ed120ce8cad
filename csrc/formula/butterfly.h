/* The butterfly method's formulas. Lengths are multiplied by k, as in spherical.h.
 *
 * Seen from a tile of points with centre c, a wave from s is exp(i|c - s|) times a factor that is
 * smooth in s. So the tile keeps the field times exp(i|c - s|), gathered onto a few nodes by the
 * transpose of an interpolation. A smaller tile within it needs fewer nodes still. The smallest
 * tiles, the leaves, sum their nodes' waves directly. */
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
GW_INLINE gw_doubles gw_centre_excess(const gw_pair_metric *metric, const gw_target *node,
                                      const gw_point *centre) {
    gw_doubles square_excess = metric->regime == GW_NEAR
                                   ? gw_square_excess(metric, GW_NEAR, node, centre)
                                   : gw_square_excess(metric, GW_FAR, node, centre);
    return gw_root_excess(square_excess, metric->reference);
}

GW_INLINE gw_value *gw_node_value(const gw_node_values *values, int64_t tile, int component,
                                  int64_t node) {
    return (gw_value *)values->data + tile * values->tile_stride +
           component * values->component_stride + node * values->node_stride;
}

/* The real parts; the imaginary ones follow a plane_stride on. */
GW_INLINE gw_scalar *gw_child_plane(const gw_recentring *job, int64_t child, int component) {
    return (gw_scalar *)job->planes + (child * job->components + component) * 2 * job->plane_stride;
}

/* A leaf's members are its nodes and its points. gw_place_member makes one into the end of a ray,
 * and returns the phase by which its value is turned, if GW_IS_TURNED. */
#define GW_IS_TURNED(is_node) ((is_node) != GW_IS_SINGLE)

#ifdef GW_SINGLE

/* The nodes keep the centre's long phase, and each point has its own; see single_rays.h. */
typedef struct {
    gw_sight sight;
    double centre[3], scale; /* from a position to radians */
} gw_leaf_frame;

GW_INLINE gw_leaf_frame gw_frame_of(const gw_leaf_sum *sum, int64_t leaf) {
    const gw_point *centre = &sum->centres[leaf];
    double scale = sum->metric.regime == GW_NEAR ? sum->metric.wavenumber : 1, square = 0;
    gw_leaf_frame frame = {{{0}, {0}, 0}, {centre->x, centre->y, centre->z}, scale};
    gw_sight *sight = &frame.sight;
    GW_UNROLL
    for (int a = 0; a < 3; a++) {
        double lead = sum->transposed ? -sum->metric.lead[a] : sum->metric.lead[a];
        sight->vector[a] = (frame.centre[a] - sum->middle[a]) * scale + lead;
        square += sight->vector[a] * sight->vector[a];
    }
    sight->length = sqrt(square);
    GW_UNROLL
    for (int a = 0; a < 3; a++)
        sight->direction[a] = sight->vector[a] * (1 / sight->length);
    return frame;
}

GW_INLINE gw_doubles gw_place_member(gw_end *end, int part, const gw_leaf_sum *sum,
                                     const gw_leaf_frame *frame, const gw_target *at,
                                     bool is_node) {
    gw_doubles offset[3] = {at->x, at->y, at->z};
    GW_UNROLL
    for (int a = 0; a < 3; a++)
        offset[a] = (offset[a] - (is_node ? sum->middle[a] : frame->centre[a])) * frame->scale;
    return gw_place_far_end(end, part, &frame->sight, offset, at->reach - sum->metric.reference,
                            !is_node);
}

#else

/* The nodes lose the centre's phase, and their rays are those of a direct sum. */
typedef const gw_point *gw_leaf_frame;

GW_INLINE gw_leaf_frame gw_frame_of(const gw_leaf_sum *sum, int64_t leaf) {
    return &sum->centres[leaf];
}

GW_INLINE gw_doubles gw_place_member(gw_end *end, int part, const gw_leaf_sum *sum,
                                     const gw_leaf_frame *frame, const gw_target *at,
                                     bool is_node) {
    gw_doubles zero = {0};
    *end = *at;
    return is_node ? zero - gw_centre_excess(&sum->metric, at, *frame) : zero;
}

#endif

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
