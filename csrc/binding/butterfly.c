/* The butterfly method's entries, bound as those in kernels.c are. */
#include "binding.h"

static PyObject *fill_matrix(PyObject *self, PyObject *args) {
    gw_device device;
    gw_interpolation_matrix matrix;
    gw_view out;
    GW_PARSE("O&(O&O&O&O&)", gw_to_device, &device, gw_to_view, &out, gw_to_data, &matrix.nodes,
             gw_to_data, &matrix.weights, gw_to_data, &matrix.samples);
    matrix.out = (double *)out.data;
    matrix.node_count = out.shape[0];
    matrix.sample_count = out.shape[1];
    GW_RUN(device.backend->fill_matrix(device.index, &matrix));
    Py_RETURN_NONE;
}

static int64_t step_along(const gw_view *view, int axis) {
    return view->strides[axis] / view->dtype.size;
}

static gw_node_values node_values(const gw_view *view) {
    return (gw_node_values){view->data, step_along(view, 0), step_along(view, 1),
                            step_along(view, 2)};
}

static PyObject *recentre(PyObject *self, PyObject *args) {
    gw_device device;
    gw_recentring job = {0};
    gw_view planes, values;
    int transposed, adds;
    GW_PARSE("O&(O&O&O&O&O&)O&pp", gw_to_device, &device, gw_to_view, &planes, gw_to_view, &values,
             gw_to_data, &job.nodes, gw_to_data, &job.parents, gw_to_data, &job.children,
             gw_to_metric, &job.metric, &transposed, &adds);
    job.transposed = transposed;
    job.adds = adds;
    job.values = node_values(&values);
    job.parent_count = values.shape[0];
    job.components = (int)values.shape[1];
    job.node_count = values.shape[2];
    job.is_single = gw_is_single(values.dtype);
    job.planes = planes.data;
    job.family = planes.shape[0] / job.parent_count;
    job.plane_stride = step_along(&planes, 2);
    GW_RUN(device.backend->recentre(device.index, &job));
    Py_RETURN_NONE;
}

static PyObject *sum_leaves(PyObject *self, PyObject *args) {
    gw_device device;
    gw_leaf_sum sum = {0};
    gw_view field, values;
    int transposed;
    GW_PARSE("O&(O&O&O&O&O&O&)iO&O&Lp", gw_to_device, &device, gw_to_view, &field, gw_to_view,
             &values, gw_to_data, &sum.nodes, gw_to_data, &sum.points, gw_to_data, &sum.centres,
             gw_to_data, &sum.leaves, &sum.kernel, gw_to_metric, &sum.metric, gw_to_vector,
             sum.middle, &sum.largest, &transposed);
    sum.transposed = transposed;
    sum.values = node_values(&values);
    sum.leaf_count = values.shape[0];
    sum.components = (int)(transposed ? field.shape[0] : values.shape[1]);
    sum.node_count = values.shape[2];
    sum.is_single = gw_is_single(values.dtype);
    sum.field = field.data;
    sum.field_stride = step_along(&field, 0);
    sum.plane_stride = step_along(&field, 1);
    sum.row_stride = step_along(&field, 2);
    GW_RUN(device.backend->sum_leaves(device.index, &sum));
    Py_RETURN_NONE;
}

static PyObject *project_points(PyObject *self, PyObject *args) {
    gw_device device;
    gw_projection job;
    gw_view points;
    GW_PARSE("O&(O&O&)O&(O&O&O&)", gw_to_device, &device, gw_to_data, &job.out, gw_to_view, &points,
             gw_to_vector, job.centre, gw_to_vector, job.axes[0], gw_to_vector, job.axes[1],
             gw_to_vector, job.axes[2]);
    job.points = (const double *)points.data;
    job.count = points.shape[0];
    GW_RUN(device.backend->project_points(device.index, &job));
    Py_RETURN_NONE;
}

static PyObject *split_tiles(PyObject *self, PyObject *args) {
    gw_device device;
    gw_tree_level level;
    gw_view points;
    GW_PARSE("O&(O&O&O&)i", gw_to_device, &device, gw_to_data, &level.out, gw_to_data,
             &level.bounds, gw_to_view, &points, &level.depth);
    level.points = (const gw_tree_point *)points.data;
    level.count = points.shape[0];
    GW_RUN(device.backend->split_tiles(device.index, &level));
    Py_RETURN_NONE;
}

PyMethodDef gw_butterfly_methods[] = {GW_METHOD(fill_matrix), GW_METHOD(recentre),
                                      GW_METHOD(sum_leaves),  GW_METHOD(project_points),
                                      GW_METHOD(split_tiles), {0}};
