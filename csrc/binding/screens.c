/* The entries of the screen sums, bound as those in kernels.c are. */
#include "loops.h"

#include <string.h>

static int to_placement(PyObject *tuple, void *placement) {
    gw_placement *p = placement;
    return PyArg_ParseTuple(tuple, "O&(O&O&O&)O&O&ddd", gw_to_vector, p->centre, gw_to_vector,
                            p->axes[0], gw_to_vector, p->axes[1], gw_to_vector, p->axes[2],
                            gw_to_vector, p->shift, gw_to_vector, p->lead, &p->remainder,
                            &p->reference, &p->wavelength);
}

static gw_values values_of(const gw_view *view) {
    return (gw_values){view->data, gw_is_single(view->dtype)};
}

static PyObject *place_points(PyObject *self, PyObject *args) {
    gw_device device;
    gw_loop loop;
    gw_placement p;
    PyObject *operands;
    void *points;
    GW_PARSE("O&OO&", gw_to_device, &device, &operands, to_placement, &p);
    if (!gw_read_tables_and_loop(operands, 1, &points, &loop))
        return NULL;
    RUN_LOOP(place_points(device.index, &loop, &p, points));
    Py_RETURN_NONE;
}

static PyObject *sum_pairs(PyObject *self, PyObject *args) {
    gw_device device;
    gw_pair_sum sum = {0};
    gw_view sums, field;
    int atomic;
    GW_PARSE("O&(O&O&O&O&)LiO&p", gw_to_device, &device, gw_to_view, &sums, gw_to_data,
             &sum.sources, gw_to_data, &sum.targets, gw_to_view, &field, &sum.split_size,
             &sum.kernel, gw_to_metric, &sum.metric, &atomic);
    sum.atomic = atomic;
    sum.is_single = gw_is_single(field.dtype);
    sum.field = field.data;
    sum.components = (int)field.shape[0];
    sum.source_count = field.shape[1];
    sum.field_stride = field.strides[0] / field.dtype.size;
    sum.sums = sums.data;
    sum.split_stride = sums.strides[0] / sums.dtype.size;
    sum.component_stride = sums.strides[1] / sums.dtype.size;
    sum.target_count = sums.shape[2];
    GW_RUN(device.backend->sum_pairs(device.index, &sum));
    Py_RETURN_NONE;
}

static PyObject *fill_table(PyObject *self, PyObject *args) {
    gw_device device;
    gw_wave_table table = {0};
    gw_wave_shape *shape = &table.shape;
    gw_view out, series;
    GW_PARSE("O&(O&O&O&O&)(idddid)", gw_to_device, &device, gw_to_view, &out, gw_to_data,
             &table.rows, gw_to_data, &table.columns, gw_to_view, &series, &shape->kernel,
             &shape->reference, &shape->reach, &shape->pivot, &shape->order, &shape->series_scale);
    table.series = (const gw_complex *)series.data;
    table.length = (int)series.shape[1];
    table.out = values_of(&out);
    table.row_count = out.shape[0];
    table.column_count = out.shape[1];
    table.terms = (int)out.shape[2];
    table.row_stride = out.strides[0] / out.dtype.size;
    table.column_stride = out.strides[1] / out.dtype.size;
    table.term_stride = out.strides[2] / out.dtype.size;
    GW_RUN(device.backend->fill_table(device.index, &table));
    Py_RETURN_NONE;
}

static PyObject *path_weights(PyObject *self, PyObject *args) {
    gw_device device;
    gw_loop loop;
    gw_path_series series;
    GW_PARSE("O&O&ddd", DEVICE_AND_LOOP, &series.wavelength, &series.path, &series.distance);
    RUN_IN_SLABS(path_weights(device.index, &loop, &series));
    Py_RETURN_NONE;
}

static PyObject *check_aliasing(PyObject *self, PyObject *args) {
    gw_device device;
    gw_aliasing_check check;
    gw_checked_axis *y = &check.axis[0], *x = &check.axis[1];
    gw_view field;
    GW_PARSE("O&(O&O&O&O&O&O&O&O&)((LL)(dd)idd)", gw_to_device, &device, gw_to_data, &check.out,
             gw_to_view, &field, gw_to_data, &check.path, gw_to_data, &check.points, gw_to_data,
             &y->nodes, gw_to_data, &y->order, gw_to_data, &x->nodes, gw_to_data, &x->order,
             &y->blocks, &x->blocks, &y->foot, &x->foot, &check.probes, &check.height,
             &check.wavelength);
    check.field = values_of(&field);
    check.frames = field.shape[0];
    y->count = field.shape[1];
    x->count = field.shape[2];
    GW_RUN(device.backend->check_aliasing(device.index, &check));
    Py_RETURN_NONE;
}

static PyObject *carry_waves(PyObject *self, PyObject *args) {
    gw_device device;
    gw_plane_waves job;
    gw_view waves, spectrum;
    int damped, transposed, adds;
    GW_PARSE("O&(O&O&O&O&O&)ppp", gw_to_device, &device, gw_to_view, &waves, gw_to_view, &spectrum,
             gw_to_data, &job.row_sines, gw_to_data, &job.column_sines, gw_to_data, &job.layers,
             &damped, &transposed, &adds);
    job.waves = values_of(&waves);
    job.spectrum = values_of(&spectrum);
    job.depth = waves.shape[0];
    job.rows = spectrum.shape[1];
    job.lines = spectrum.shape[0] * job.rows;
    job.columns = spectrum.shape[2];
    job.damped = damped;
    job.summed = waves.shape[3] < job.columns;
    job.transposed = transposed;
    job.adds = adds;
    GW_RUN(device.backend->carry_waves(device.index, &job));
    Py_RETURN_NONE;
}

static PyObject *apply_obliquity(PyObject *self, PyObject *args) {
    gw_device device;
    gw_loop loop;
    gw_wave_kind kind;
    GW_PARSE("O&O&i", DEVICE_AND_LOOP, &kind);
    RUN_IN_SLABS(apply_obliquity(device.index, &loop, kind));
    Py_RETURN_NONE;
}

/* Leaves a view of its first component, and returns the stride between those, in elements. */
static int64_t drop_components(gw_view *view) {
    int64_t stride = view->strides[0] / view->dtype.size;
    size_t others = (size_t)--view->ndim * sizeof(int64_t);
    memmove(view->shape, view->shape + 1, others);
    memmove(view->strides, view->strides + 1, others);
    return stride;
}

static PyObject *polarise(PyObject *self, PyObject *args) {
    gw_device device;
    gw_loop loop;
    gw_polarising job = {0};
    gw_view views[GW_MAX_OPERANDS];
    const char *projections;
    Py_ssize_t size;
    int damped, transposed;
    GW_PARSE("O&(O&O&O&O&)y#ipp", gw_to_device, &device, gw_to_view, &views[0], gw_to_view,
             &views[1], gw_to_view, &views[2], gw_to_view, &views[3], &projections, &size,
             &job.kind, &damped, &transposed);
    memcpy(job.projections, projections, GW_MIN((size_t)size, sizeof job.projections));
    job.components = (int)views[transposed].shape[0];
    job.result_stride = drop_components(&views[0]);
    job.given_stride = drop_components(&views[1]);
    job.damped = damped;
    job.transposed = transposed;
    if (!gw_loop_over(&loop, views, GW_MAX_OPERANDS))
        return NULL;
    RUN_IN_SLABS(polarise(device.index, &loop, &job));
    Py_RETURN_NONE;
}

static PyObject *mix_components(PyObject *self, PyObject *args) {
    gw_device device;
    gw_loop loop;
    gw_mixing job = {0};
    gw_view views[GW_MAX_OPERANDS], in, gains;
    const char *terms;
    Py_ssize_t size;
    int azimuthal;
    GW_PARSE("O&(O&O&O&O&O&O&)y#O&p", gw_to_device, &device, gw_to_view, &views[0], gw_to_view, &in,
             gw_to_view, &gains, gw_to_view, &views[1], gw_to_view, &views[2], gw_to_view,
             &views[3], &terms, &size, to_placement, &job.placement, &azimuthal);
    memcpy(job.terms, terms, GW_MIN((size_t)size, sizeof job.terms));
    job.out = values_of(&views[0]);
    job.in = values_of(&in);
    job.gains = values_of(&gains);
    job.gain_count = gains.shape[0];
    job.outputs = (int)views[0].shape[0];
    job.inputs = (int)in.shape[0];
    job.component_stride = drop_components(&views[0]);
    job.azimuthal = azimuthal;
    if (!gw_loop_over(&loop, views, GW_MAX_OPERANDS))
        return NULL;
    RUN_IN_SLABS(mix_components(device.index, &loop, &job));
    Py_RETURN_NONE;
}

static PyObject *fold(PyObject *self, PyObject *args) {
    gw_device device;
    gw_folding job;
    gw_view parts, samples;
    int back;
    GW_PARSE("O&(O&O&O&O&)p", gw_to_device, &device, gw_to_view, &parts, gw_to_view, &samples,
             gw_to_data, &job.row_gains, gw_to_data, &job.column_gains, &back);
    job.parts = values_of(&parts);
    job.samples = values_of(&samples);
    job.frames = samples.shape[0];
    job.rows = samples.shape[1];
    job.columns = samples.shape[2];
    job.back = back;
    GW_RUN(device.backend->fold(device.index, &job));
    Py_RETURN_NONE;
}

PyMethodDef gw_screen_methods[] = {
    GW_METHOD(place_points),
    GW_METHOD(sum_pairs),
    GW_METHOD(fill_table),
    GW_METHOD(path_weights),
    GW_METHOD(check_aliasing),
    GW_METHOD(carry_waves),
    GW_METHOD(apply_obliquity),
    GW_METHOD(polarise),
    GW_METHOD(mix_components),
    GW_METHOD(fold),
    {0},
};
