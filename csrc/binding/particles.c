/* The particle entries of the back-end table. No slab is empty. */
#include "binding.h"

static int to_positions(PyObject *view, void *slab) {
    gw_slab *out = slab;
    gw_view positions;
    if (!gw_to_view(view, &positions))
        return 0;
    out->data = positions.data;
    out->count = positions.shape[0];
    out->dims = (int)positions.shape[1];
    out->stride = positions.strides[0];
    out->axis_stride = positions.strides[1];
    return 1;
}

#define DEVICE_AND_SLAB                                                                            \
    gw_to_device, &device, to_positions, &job.slab, gw_to_data, &job.slab.findings

static int to_ruler(PyObject *tuple, void *ruler) {
    gw_ruler *out = ruler;
    return PyArg_ParseTuple(tuple, "ddd", &out->origin, &out->spacing, &out->shift);
}

static int to_rulers(PyObject *tuple, void *rulers) {
    gw_ruler *each = rulers;
    return PyArg_ParseTuple(tuple, "O&|O&O&", to_ruler, each, to_ruler, each + 1, to_ruler,
                            each + 2);
}

static int to_mesh_axis(PyObject *tuple, void *axis) {
    gw_mesh_axis *out = axis;
    int periodic = 0;
    int parsed = PyArg_ParseTuple(tuple, "O&dLp", to_ruler, &out->ruler, &out->upper, &out->count,
                                  &periodic);
    out->periodic = periodic;
    return parsed;
}

static int to_mesh(PyObject *tuple, void *mesh) {
    gw_mesh *out = mesh;
    PyObject *axes;
    int drops;
    if (!PyArg_ParseTuple(tuple, "Op", &axes, &drops))
        return 0;
    out->drops = drops;
    return PyArg_ParseTuple(axes, "O&|O&O&", to_mesh_axis, out->axis, to_mesh_axis, out->axis + 1,
                            to_mesh_axis, out->axis + 2);
}

static int to_bin_axis(PyObject *tuple, void *axis) {
    gw_bin_axis *out = axis;
    return PyArg_ParseTuple(tuple, "LLL", &out->count, &out->step, &out->reach);
}

static int to_bins(PyObject *tuple, void *bins) {
    gw_bins *out = bins;
    PyObject *axes;
    if (!PyArg_ParseTuple(tuple, "OLLii", &axes, &out->copies, &out->copy_size, &out->bits,
                          &out->exponent))
        return 0;
    out->dims = (int)PyTuple_Size(axes);
    out->axis[1] = out->axis[2] = (gw_bin_axis){.count = 1};
    return PyArg_ParseTuple(axes, "O&|O&O&", to_bin_axis, out->axis, to_bin_axis, out->axis + 1,
                            to_bin_axis, out->axis + 2);
}

static PyObject *locate(PyObject *self, PyObject *args) {
    gw_device device;
    gw_cell_search job = {0};
    GW_PARSE("O&(O&O&O&O&)LO&", DEVICE_AND_SLAB, gw_to_data, &job.index, gw_to_data, &job.offset,
             &job.slab.remaining, to_rulers, job.ruler);
    GW_RUN(device.backend->locate(device.index, &job));
    Py_RETURN_NONE;
}

static PyObject *deposit(PyObject *self, PyObject *args) {
    gw_device device;
    gw_deposit job = {0};
    gw_view weights;
    GW_PARSE("O&(O&O&O&O&)LO&O&", DEVICE_AND_SLAB, gw_to_data, &job.bins.words, gw_to_view,
             &weights, &job.slab.remaining, to_mesh, &job.mesh, to_bins, &job.bins);
    job.weights = weights.data;
    job.weight_stride = weights.strides[0];
    GW_RUN(device.backend->deposit(device.index, &job));
    Py_RETURN_NONE;
}

static PyObject *drain(PyObject *self, PyObject *args) {
    gw_device device;
    gw_drain job = {0};
    gw_view out;
    GW_PARSE("O&(O&O&O&)O&L", gw_to_device, &device, gw_to_view, &out, gw_to_data, &job.bins.words,
             gw_to_data, &job.carried, to_bins, &job.bins, &job.nodes);
    job.out = out.data;
    job.out_stride = out.strides[0];
    GW_RUN(device.backend->drain(device.index, &job));
    Py_RETURN_NONE;
}

static PyObject *gather(PyObject *self, PyObject *args) {
    gw_device device;
    gw_gather job = {0};
    gw_view field, out;
    GW_PARSE("O&(O&O&O&O&)LO&", DEVICE_AND_SLAB, gw_to_view, &field, gw_to_view, &out,
             &job.slab.remaining, to_mesh, &job.mesh);
    job.field = field.data;
    job.components = field.shape[0];
    job.field_stride = field.strides[0];
    job.node_stride = field.strides[1];
    job.is_complex = field.dtype.kind == 'c';
    job.out = out.data;
    job.out_stride = out.strides[0];
    GW_RUN(device.backend->gather(device.index, &job));
    Py_RETURN_NONE;
}

static PyObject *sum_gravity(PyObject *self, PyObject *args) {
    gw_device device;
    gw_gravity_sum sum = {0};
    gw_view sums, sources;
    GW_PARSE("O&(O&O&O&)LLd", gw_to_device, &device, gw_to_view, &sums, gw_to_view, &sources,
             gw_to_data, &sum.targets, &sum.split_size, &sum.self, &sum.softening_square);
    sum.sources = (const gw_body *)sources.data;
    sum.source_count = sources.shape[0];
    sum.sums = (double *)sums.data;
    sum.dims = (int)sums.shape[1];
    sum.target_count = sums.shape[2];
    sum.split_stride = sums.strides[0] / sums.dtype.size;
    sum.axis_stride = sums.strides[1] / sums.dtype.size;
    sum.target_stride = sums.strides[2] / sums.dtype.size;
    GW_RUN(device.backend->sum_gravity(device.index, &sum));
    Py_RETURN_NONE;
}

PyMethodDef gw_particle_methods[] = {
    GW_METHOD(locate), GW_METHOD(deposit),     GW_METHOD(drain),
    GW_METHOD(gather), GW_METHOD(sum_gravity), {0},
};
