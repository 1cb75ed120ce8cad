/* One function for each computing entry of the back-end table. Each takes a device, a tuple of
 * Views that has all the memory which it touches, and then constants. */
#include "loops.h"

#include <string.h>

static PyObject *copy(PyObject *self, PyObject *args) {
    gw_device device;
    gw_loop loop;
    GW_PARSE("O&O&", DEVICE_AND_LOOP);
    RUN_IN_SLABS(copy(device.index, &loop));
    Py_RETURN_NONE;
}

static PyObject *multiply_add(PyObject *self, PyObject *args) {
    gw_device device;
    gw_loop loop;
    double factor;
    GW_PARSE("O&O&d", DEVICE_AND_LOOP, &factor);
    RUN_IN_SLABS(multiply_add(device.index, &loop, factor));
    Py_RETURN_NONE;
}

static PyObject *multiply(PyObject *self, PyObject *args) {
    gw_device device;
    gw_loop loop;
    GW_PARSE("O&O&", DEVICE_AND_LOOP);
    RUN_IN_SLABS(multiply(device.index, &loop));
    Py_RETURN_NONE;
}

static PyObject *saturate(PyObject *self, PyObject *args) {
    gw_device device;
    gw_loop loop;
    GW_PARSE("O&O&", DEVICE_AND_LOOP);
    RUN_IN_SLABS(saturate(device.index, &loop));
    Py_RETURN_NONE;
}

static PyObject *add_parts(PyObject *self, PyObject *args) {
    gw_device device;
    gw_loop loop;
    int64_t count, stride;
    GW_PARSE("O&O&LL", DEVICE_AND_LOOP, &count, &stride);
    RUN_LOOP(add_parts(device.index, &loop, count, stride));
    Py_RETURN_NONE;
}

static PyObject *extrema(PyObject *self, PyObject *args) {
    gw_device device;
    gw_loop loop;
    gw_range range = {0, 0};
    GW_PARSE("O&O&", DEVICE_AND_LOOP);
    RUN_LOOP(extrema(device.index, &loop, &range));
    return Py_BuildValue("dd", range.low, range.high);
}

static PyObject *index_offsets(PyObject *self, PyObject *args) {
    gw_device device;
    gw_loop loop;
    int64_t length, stride;
    GW_PARSE("O&O&LL", DEVICE_AND_LOOP, &length, &stride);
    RUN_LOOP(index_offsets(device.index, &loop, length, stride));
    Py_RETURN_NONE;
}

static PyObject *scatter_add(PyObject *self, PyObject *args) {
    gw_device device;
    gw_loop loop;
    GW_PARSE("O&O&", DEVICE_AND_LOOP);
    RUN_LOOP(scatter_add(device.index, &loop));
    Py_RETURN_NONE;
}

static PyObject *add_sums(PyObject *self, PyObject *args) {
    gw_device device;
    gw_loop loop;
    GW_PARSE("O&O&", DEVICE_AND_LOOP);
    RUN_LOOP(add_sums(device.index, &loop));
    Py_RETURN_NONE;
}

static PyObject *reorder(PyObject *self, PyObject *args) {
    gw_device device;
    gw_loop loop;
    int64_t stride;
    int back;
    GW_PARSE("O&O&Lp", DEVICE_AND_LOOP, &stride, &back);
    RUN_IN_SLABS(reorder(device.index, &loop, stride, back));
    Py_RETURN_NONE;
}

static int to_convolved_axes(PyObject *tuple, void *convolution) {
    gw_convolution *job = convolution;
    job->axes = (int)GW_MIN(PyTuple_Size(tuple), GW_MAX_DIMS);
    for (int a = 0; a < job->axes; a++) {
        int64_t n[7] = {0};
        if (gw_read_integers(PyTuple_GetItem(tuple, a), n, 7) < 0)
            return 0;
        job->axis[a] = (gw_convolved_axis){n[0], n[1], n[2], n[3], n[4], n[5], n[6]};
    }
    return job->axes >= 0;
}

static PyObject *convolve(PyObject *self, PyObject *args) {
    gw_device device;
    gw_convolution job;
    gw_tiling *tiling = &job.tiling;
    gw_view out;
    GW_PARSE("O&(O&O&O&)O&(iiiii)LL", gw_to_device, &device, gw_to_view, &out, gw_to_data,
             &job.data, gw_to_data, &job.kernel, to_convolved_axes, &job, &tiling->rows,
             &tiling->columns, &tiling->tap_rows, &tiling->tap_columns, &tiling->pitch,
             &job.first_tile, &job.tiles);
    job.out = out.data;
    job.is_single = gw_is_single(out.dtype);
    job.y = job.axis[job.axes - 2];
    job.x = job.axis[job.axes - 1];
    job.down = GW_CEIL_DIV(job.y.length, tiling->rows);
    job.across = GW_CEIL_DIV(job.x.length, tiling->columns);
    GW_RUN(device.backend->convolve(device.index, &job));
    Py_RETURN_NONE;
}

static PyObject *split_limb(PyObject *self, PyObject *args) {
    gw_device device;
    gw_loop loop;
    int shift, bits;
    GW_PARSE("O&O&ii", DEVICE_AND_LOOP, &shift, &bits);
    RUN_IN_SLABS(split_limb(device.index, &loop, shift, bits));
    Py_RETURN_NONE;
}

static PyObject *join_limb(PyObject *self, PyObject *args) {
    gw_device device;
    gw_loop loop;
    int shift;
    GW_PARSE("O&O&i", DEVICE_AND_LOOP, &shift);
    RUN_IN_SLABS(join_limb(device.index, &loop, shift));
    Py_RETURN_NONE;
}

static int to_grid_axis(PyObject *tuple, void *grid_axis) {
    gw_grid_axis *axis = grid_axis;
    return PyArg_ParseTuple(tuple, "LddL", &axis->count, &axis->lowest, &axis->highest,
                            &axis->stride);
}

static PyObject *find_places(PyObject *self, PyObject *args) {
    gw_device device;
    gw_loop loop;
    gw_grid_axis axis;
    PyObject *operands;
    void *nodes;
    GW_PARSE("O&OO&", gw_to_device, &device, &operands, to_grid_axis, &axis);
    if (!gw_read_tables_and_loop(operands, 1, &nodes, &loop))
        return NULL;
    axis.nodes = nodes;
    RUN_IN_SLABS(find_places(device.index, &loop, &axis));
    Py_RETURN_NONE;
}

static PyObject *interpolate(PyObject *self, PyObject *args) {
    gw_device device;
    gw_loop loop;
    gw_grid grid;
    PyObject *operands;
    void *nodes[2];
    GW_PARSE("O&OO&O&dd", gw_to_device, &device, &operands, to_grid_axis, &grid.x, to_grid_axis,
             &grid.y, &grid.fill.re, &grid.fill.im);
    if (!gw_read_tables_and_loop(operands, 2, nodes, &loop))
        return NULL;
    grid.x.nodes = nodes[0];
    grid.y.nodes = nodes[1];
    RUN_IN_SLABS(interpolate(device.index, &loop, &grid));
    Py_RETURN_NONE;
}

static PyObject *flat_step(PyObject *self, PyObject *args) {
    gw_device device;
    gw_flat_step step;
    gw_view rows;
    int inverse;
    GW_PARSE("O&(O&O&)i(pLLLL)", gw_to_device, &device, gw_to_view, &rows, gw_to_data, &step.other,
             &step.stage, &inverse, &step.batch, &step.m, &step.n, &step.pairs);
    step.rows = rows.data;
    step.inverse = inverse;
    step.is_single = gw_is_single(rows.dtype);
    GW_RUN(device.backend->flat_step(device.index, &step));
    Py_RETURN_NONE;
}

static PyObject *load_blas(PyObject *self, PyObject *args) {
    gw_device device;
    const char *library;
    GW_PARSE("O&s", gw_to_device, &device, &library);
    GW_RUN(device.backend->load_blas(library));
    Py_RETURN_NONE;
}

static PyObject *matmul(PyObject *self, PyObject *args) {
    gw_device device;
    gw_view out, left, right;
    int terms_vary;
    GW_PARSE("O&(O&O&O&)p", gw_to_device, &device, gw_to_view, &out, gw_to_view, &left, gw_to_view,
             &right, &terms_vary);
    int size = out.dtype.size;
    bool has_lefts = left.ndim == 3;
    const int64_t *left_shape = left.shape + has_lefts, *left_strides = left.strides + has_lefts;
    bool left_by_columns = left_shape[1] > 1 && left_strides[1] != size;
    bool right_by_columns = right.shape[2] > 1 && right.strides[2] != size;
    /* A single row may come with any stride, but cuBLAS wants a pitch that would hold it. */
    int64_t left_length = left_shape[!left_by_columns],
            right_length = right.shape[2 - right_by_columns];
    gw_product p = {
        .out = out.data,
        .left = left.data,
        .right = right.data,
        .batch = out.shape[0],
        .rows = out.shape[1],
        .inner = left_shape[1],
        .columns = out.shape[2],
        .out_pitch = out.strides[1] / size,
        .left_pitch = GW_MAX(left_strides[left_by_columns] / size, left_length),
        .right_pitch = GW_MAX(right.strides[1 + right_by_columns] / size, right_length),
        .left_by_columns = left_by_columns,
        .right_by_columns = right_by_columns,
        .out_stride = out.strides[0] / size,
        .left_stride = has_lefts ? left.strides[0] / size : 0,
        .right_stride = right.strides[0] / size,
        .is_complex = out.dtype.kind == 'c',
        .is_single = gw_is_single(out.dtype),
        .terms_vary = terms_vary,
    };
    GW_RUN(device.backend->matmul(device.index, &p));
    Py_RETURN_NONE;
}

/* A kernel's parameter: the address of a View, or the value of a NumPy scalar. */
typedef union {
    void *address;
    double widest[2];
} parameter;

static bool read_parameter(PyObject *operand, parameter *value) {
    if (PyTuple_Check(operand))
        return gw_to_data(operand, &value->address);
    Py_buffer number;
    if (PyObject_GetBuffer(operand, &number, PyBUF_SIMPLE) < 0)
        return false;
    memcpy(value, number.buf, GW_MIN((size_t)number.len, sizeof *value));
    PyBuffer_Release(&number);
    return true;
}

/* The kernel's parameters are the bytes of `first`, and then the operands. */
static PyObject *run_compiled(PyObject *self, PyObject *args) {
    gw_device device;
    PyObject *operands;
    void *kernel, *parameters[1 + GW_MAX_PARAMETERS];
    parameter values[GW_MAX_PARAMETERS];
    int blocks, threads;
    Py_ssize_t first_size;
    GW_PARSE("O&O!O&iiy#", gw_to_device, &device, &PyTuple_Type, &operands, gw_to_pointer, &kernel,
             &blocks, &threads, &parameters[0], &first_size);
    Py_ssize_t count = PyTuple_Size(operands);
    if (count > GW_MAX_PARAMETERS)
        return PyErr_Format(PyExc_ValueError, "a kernel cannot take %zd operands", count);
    for (Py_ssize_t i = 0; i < count; i++) {
        parameters[1 + i] = &values[i];
        if (!read_parameter(PyTuple_GetItem(operands, i), &values[i]))
            return NULL;
    }
    GW_RUN(device.backend->run_compiled(device.index, kernel, blocks, threads, parameters));
    Py_RETURN_NONE;
}

static PyObject *load_fft(PyObject *self, PyObject *args) {
    gw_device device;
    const char *library;
    GW_PARSE("O&s", gw_to_device, &device, &library);
    GW_RUN(device.backend->load_fft(library));
    Py_RETURN_NONE;
}

static PyObject *plan_fft(PyObject *self, PyObject *args) {
    gw_device device;
    gw_fft_shape shape;
    PyObject *lengths;
    int columns, is_single, plan;
    int64_t work_bytes;
    GW_PARSE("O&(iOLpp)", gw_to_device, &device, &shape.kind, &lengths, &shape.batch, &columns,
             &is_single);
    shape.columns = columns;
    shape.is_single = is_single;
    shape.axes = gw_read_integers(lengths, shape.lengths, GW_MAX_FFT_AXES);
    if (shape.axes < 0)
        return NULL;
    GW_RUN(device.backend->plan_fft(device.index, &shape, &plan, &work_bytes));
    return Py_BuildValue("iL", plan, work_bytes);
}

static PyObject *run_fft(PyObject *self, PyObject *args) {
    gw_device device;
    int plan, kind, is_single;
    void *in, *out, *work;
    GW_PARSE("O&(O&O&O&)iip", gw_to_device, &device, gw_to_data, &in, gw_to_data, &out, gw_to_data,
             &work, &plan, &kind, &is_single);
    GW_RUN(
        device.backend->run_fft(device.index, plan, (gw_fft_kind)kind, is_single, in, out, work));
    Py_RETURN_NONE;
}

static PyObject *destroy_fft(PyObject *self, PyObject *args) {
    gw_device device;
    int plan;
    GW_PARSE("O&i", gw_to_device, &device, &plan);
    GW_RUN(device.backend->destroy_fft(device.index, plan));
    Py_RETURN_NONE;
}

PyMethodDef gw_kernel_methods[] = {
    GW_METHOD(copy),          GW_METHOD(multiply_add), GW_METHOD(multiply),
    GW_METHOD(saturate),      GW_METHOD(add_parts),    GW_METHOD(extrema),
    GW_METHOD(index_offsets), GW_METHOD(scatter_add),  GW_METHOD(add_sums),
    GW_METHOD(convolve),      GW_METHOD(split_limb),   GW_METHOD(join_limb),
    GW_METHOD(find_places),   GW_METHOD(interpolate),  GW_METHOD(flat_step),
    GW_METHOD(load_blas),     GW_METHOD(matmul),       GW_METHOD(run_compiled),
    GW_METHOD(load_fft),      GW_METHOD(plan_fft),     GW_METHOD(run_fft),
    GW_METHOD(destroy_fft),   GW_METHOD(reorder),      {0},
};
