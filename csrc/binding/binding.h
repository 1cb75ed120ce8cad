/* gridwave._core turns Python objects into views, statuses into exceptions, and releases the GIL.
 * It trusts its one caller, the gridwave package; _core.pyi gives the signatures. */
#ifndef GW_BINDING_H
#define GW_BINDING_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "gridwave.h"

typedef struct {
    const gw_backend *backend;
    int index;
} gw_device;

/* Converters for PyArg_ParseTuple's "O&". */
int gw_to_device(PyObject *table_and_index, void *device);
int gw_to_pointer(PyObject *address, void *pointer);
int gw_to_view(PyObject *view_or_none, void *view);
int gw_to_loop(PyObject *tuple_of_views, void *loop);

/* Reads at most `most`; returns how many, or -1. */
int gw_read_integers(PyObject *tuple, int64_t *integers, int most);

int gw_import_numpy(void);

/* Sets the exception that a failure stands for. */
bool gw_succeeded(gw_status status);

/* Runs a call that gives a status, without the GIL; returns NULL from the caller if it fails. */
#define GW_RUN(call)                                                                               \
    do {                                                                                           \
        PyThreadState *thread = PyEval_SaveThread();                                               \
        gw_status outcome = (call);                                                                \
        PyEval_RestoreThread(thread);                                                              \
        if (!gw_succeeded(outcome))                                                                \
            return NULL;                                                                           \
    } while (0)

#define GW_PARSE(...)                                                                              \
    do {                                                                                           \
        if (!PyArg_ParseTuple(args, __VA_ARGS__))                                                  \
            return NULL;                                                                           \
    } while (0)

#define GW_METHOD(name)                                                                            \
    { #name, name, METH_VARARGS, NULL }

extern PyMethodDef gw_array_methods[], gw_dlpack_methods[], gw_runtime_methods[],
    gw_kernel_methods[], gw_particle_methods[], gw_interrupt_methods[];

#endif
