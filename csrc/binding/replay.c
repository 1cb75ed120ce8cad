/* The part of _runtime/replay.py that runs for every operand of every replayed launch. */
#include "binding.h"
#include "formula/element.h"

/* For a RecordedView, whose View has an offset in place of its address. */
static PyObject *place(PyObject *recorded, PyObject *arrays) {
    PyObject *view = PyTuple_GetItem(recorded, 1), *number = PyTuple_GetItem(recorded, 0);
    if (!view || !number || number == Py_None)
        return number ? Py_XNewRef(view) : NULL;
    PyObject *array = PyList_GetItem(arrays, PyLong_AsSsize_t(number));
    if (!array || view == Py_None)
        return Py_XNewRef(array);
    void *start, *offset;
    if (!gw_to_data(array, &start) || !gw_to_data(view, &offset))
        return NULL;
    return gw_moved_view(view, gw_offset(start, (intptr_t)offset));
}

static PyObject *placed(PyObject *self, PyObject *args) {
    PyObject *recorded, *arrays;
    if (!PyArg_UnpackTuple(args, "placed", 2, 2, &recorded, &arrays))
        return NULL;
    Py_ssize_t count = PyList_Size(recorded);
    PyObject *operands = count < 0 ? NULL : PyTuple_New(count);
    for (Py_ssize_t i = 0; operands && i < count; i++) {
        PyObject *operand = place(PyList_GetItem(recorded, i), arrays);
        if (!operand || PyTuple_SetItem(operands, i, operand) < 0)
            Py_CLEAR(operands);
    }
    return operands;
}

PyMethodDef gw_replay_methods[] = {GW_METHOD(placed), {0}};
