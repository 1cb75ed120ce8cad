/* Between ndarrays, Python's View and gw_view. The only file that uses the NumPy C API. */
#include "binding.h"
#include "loop.h"

#define NPY_NO_DEPRECATED_API NPY_1_25_API_VERSION
#define NPY_TARGET_VERSION NPY_1_25_API_VERSION
#include <numpy/arrayobject.h>

int gw_import_numpy(void) {
    return PyArray_ImportNumPyAPI();
}

int gw_read_integers(PyObject *tuple, int64_t *integers, int most) {
    Py_ssize_t count = PyTuple_Size(tuple);
    if (count > most) {
        PyErr_Format(PyExc_ValueError, "an array can have at most %d axes", most);
        return -1;
    }
    for (Py_ssize_t i = 0; i < count; i++) {
        integers[i] = PyLong_AsLongLong(PyTuple_GetItem(tuple, i));
        if (integers[i] == -1 && PyErr_Occurred())
            return -1;
    }
    return (int)count;
}

/* `dtype` is borrowed from the View. */
static bool read_view(PyObject *object, gw_view *view, PyArray_Descr **dtype) {
    PyObject *strides = PyTuple_GetItem(object, GW_VIEW_STRIDES);
    if (!strides || !gw_to_pointer(PyTuple_GetItem(object, GW_VIEW_PTR), &view->data))
        return false;
    *dtype = (PyArray_Descr *)PyTuple_GetItem(object, GW_VIEW_DTYPE);
    if (!PyArray_DescrCheck((PyObject *)*dtype)) {
        PyErr_SetString(PyExc_TypeError, "a View's dtype must be a numpy.dtype");
        return false;
    }
    view->dtype = (gw_dtype){(*dtype)->kind, (int)PyDataType_ELSIZE(*dtype)};
    view->ndim = gw_read_integers(PyTuple_GetItem(object, GW_VIEW_SHAPE), view->shape, GW_MAX_DIMS);
    return view->ndim >= 0 && gw_read_integers(strides, view->strides, GW_MAX_DIMS) >= 0;
}

int gw_to_view(PyObject *view_or_none, void *view) {
    PyArray_Descr *dtype;
    *(gw_view *)view = (gw_view){0};
    return view_or_none == Py_None || read_view(view_or_none, view, &dtype);
}

int gw_to_data(PyObject *view_or_none, void *pointer) {
    *(void **)pointer = NULL;
    if (view_or_none == Py_None)
        return 1;
    PyObject *address = PyTuple_GetItem(view_or_none, GW_VIEW_PTR);
    return address && gw_to_pointer(address, pointer);
}

bool gw_loop_over(gw_loop *loop, const gw_view *views, int count) {
    if (gw_make_loop(loop, views, count))
        return true;
    PyErr_SetString(PyExc_ValueError, "the operands do not broadcast to the shape of the first");
    return false;
}

int gw_to_loop(PyObject *tuple_of_views, void *loop) {
    gw_view views[GW_MAX_OPERANDS];
    Py_ssize_t count = PyTuple_Size(tuple_of_views);
    if (count < 1 || count > GW_MAX_OPERANDS) {
        PyErr_Format(PyExc_TypeError, "a loop takes a tuple of 1 to %d Views", GW_MAX_OPERANDS);
        return 0;
    }
    for (Py_ssize_t k = 0; k < count; k++)
        if (!gw_to_view(PyTuple_GetItem(tuple_of_views, k), &views[k]))
            return 0;
    return gw_loop_over(loop, views, (int)count);
}

static int read_doubles(PyObject *tuple, double *values, int count) {
    for (int i = 0; i < count && !PyErr_Occurred(); i++) {
        PyObject *item = PyTuple_GetItem(tuple, i);
        values[i] = item ? PyFloat_AsDouble(item) : 0;
    }
    return !PyErr_Occurred();
}

int gw_to_vector(PyObject *tuple, void *vector) {
    return read_doubles(tuple, vector, 3);
}

int gw_to_metric(PyObject *tuple, void *metric) {
    gw_pair_metric *out = metric;
    PyObject *series;
    return PyArg_ParseTuple(tuple, "iddO&dOd", &out->regime, &out->reference, &out->wavenumber,
                            gw_to_vector, out->lead, &out->contact, &series, &out->quantum) &&
           (out->regime != GW_PARAXIAL || read_doubles(series, out->series, GW_SERIES_TERMS));
}

static PyObject *address_of(PyObject *self, PyObject *args) {
    PyArrayObject *array;
    GW_PARSE("O!", &PyArray_Type, &array);
    return PyLong_FromVoidPtr(PyArray_DATA(array));
}

/* Consumes the tuple of fields, which may be NULL after a failure to build it. */
static PyObject *new_view(PyTypeObject *type, PyObject *fields) {
    newfunc new_tuple = (newfunc)PyType_GetSlot(&PyTuple_Type, Py_tp_new);
    PyObject *arguments = fields ? PyTuple_Pack(1, fields) : NULL;
    PyObject *view = arguments ? new_tuple(type, arguments, NULL) : NULL;
    Py_XDECREF(arguments);
    Py_XDECREF(fields);
    return view;
}

PyObject *gw_moved_view(PyObject *view, void *address) {
    PyObject *fields = PyTuple_New(GW_VIEW_FIELDS);
    for (int i = 0; fields && i < GW_VIEW_FIELDS; i++) {
        PyObject *field =
            i == GW_VIEW_PTR ? PyLong_FromVoidPtr(address) : Py_XNewRef(PyTuple_GetItem(view, i));
        if (!field || PyTuple_SetItem(fields, i, field) < 0)
            Py_CLEAR(fields);
    }
    return new_view(Py_TYPE(view), fields);
}

static PyObject *view_of(PyObject *self, PyObject *args) {
    PyObject *type, *device, *object;
    if (!PyArg_UnpackTuple(args, "view_of", 3, 3, &type, &device, &object))
        return NULL;
    if (!PyArray_Check(object))
        return PyErr_Format(PyExc_TypeError, "only an ndarray can be borrowed, not %R",
                            Py_TYPE(object));
    PyArrayObject *array = (PyArrayObject *)object;
    PyObject *ptr = PyLong_FromVoidPtr(PyArray_DATA(array));
    PyObject *shape = PyArray_IntTupleFromIntp(PyArray_NDIM(array), PyArray_DIMS(array));
    PyObject *strides = PyArray_IntTupleFromIntp(PyArray_NDIM(array), PyArray_STRIDES(array));
    PyObject *fields = NULL;
    if (ptr && shape && strides)
        fields =
            PyTuple_Pack(GW_VIEW_FIELDS, ptr, PyArray_DESCR(array), shape, strides, device, array);
    Py_XDECREF(ptr);
    Py_XDECREF(shape);
    Py_XDECREF(strides);
    return new_view((PyTypeObject *)type, fields);
}

/* Whether it is an ndarray of single or double precision that kernels can read in place. */
static PyObject *holds_plain_floats(PyObject *self, PyObject *object) {
    if (!PyArray_CheckExact(object))
        Py_RETURN_FALSE;
    PyArrayObject *array = (PyArrayObject *)object;
    int type = PyArray_TYPE(array);
    bool is_float =
        type == NPY_DOUBLE || type == NPY_CDOUBLE || type == NPY_FLOAT || type == NPY_CFLOAT;
    return PyBool_FromLong(is_float && PyArray_ISBEHAVED_RO(array) &&
                           PyArray_NDIM(array) <= GW_MAX_DIMS);
}

/* The result's base is a second array, whose base is the View, which holds the memory. NumPy lets
 * an array become writable again only if it has a writable base. */
static PyObject *as_ndarray(PyObject *self, PyObject *object) {
    gw_view view;
    PyArray_Descr *dtype;
    if (!read_view(object, &view, &dtype))
        return NULL;

    Py_INCREF((PyObject *)dtype);
    PyObject *array =
        PyArray_NewFromDescr(&PyArray_Type, dtype, view.ndim, (const npy_intp *)view.shape,
                             (const npy_intp *)view.strides, view.data, NPY_ARRAY_WRITEABLE, NULL);
    if (array && PyArray_SetBaseObject((PyArrayObject *)array, Py_NewRef(object)) < 0)
        Py_CLEAR(array);
    PyObject *result = array ? PyArray_View((PyArrayObject *)array, NULL, NULL) : NULL;
    Py_XDECREF(array);
    return result;
}

PyMethodDef gw_array_methods[] = {
    GW_METHOD(address_of),
    GW_METHOD(view_of),
    GW_METHOD_OF_ONE(holds_plain_floats),
    GW_METHOD_OF_ONE(as_ndarray),
    {0},
};
