/* gridwave._core turns Python objects into views, statuses into exceptions, and releases the GIL.
 * It trusts its one caller, the gridwave package; _core.pyi gives the signatures. */
#ifndef GW_BINDING_H
#define GW_BINDING_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "gridwave.h"

/* From Python 3.12 on these take no reference, since the objects are immortal there. The same
 * module runs on 3.11, where they are not. */
#undef Py_RETURN_NONE
#undef Py_RETURN_TRUE
#undef Py_RETURN_FALSE
#undef Py_RETURN_NOTIMPLEMENTED
#define Py_RETURN_NONE return Py_NewRef(Py_None)
#define Py_RETURN_TRUE return Py_NewRef(Py_True)
#define Py_RETURN_FALSE return Py_NewRef(Py_False)

/* Before Python 3.13, only this variant takes "#" formats. Later headers no longer choose it, but
 * it stays in the stable ABI. */
#ifndef PyArg_ParseTuple
PyAPI_FUNC(int) _PyArg_ParseTuple_SizeT(PyObject *, const char *, ...); // NOLINT
#define PyArg_ParseTuple _PyArg_ParseTuple_SizeT
#endif

typedef struct {
    const gw_backend *backend;
    int index;
    PyObject *clear_caches; /* a callable that empties its caches; borrowed, or NULL */
} gw_device;

/* The fields of a View, which is a named tuple. */
enum {
    GW_VIEW_PTR,
    GW_VIEW_DTYPE,
    GW_VIEW_SHAPE,
    GW_VIEW_STRIDES,
    GW_VIEW_DEVICE,
    GW_VIEW_OWNER,
    GW_VIEW_FIELDS
};

/* Converters for PyArg_ParseTuple's "O&". */
int gw_to_device(PyObject *handle, void *device);
int gw_to_pointer(PyObject *address, void *pointer);
int gw_to_view(PyObject *view_or_none, void *view);
int gw_to_data(PyObject *view_or_none, void *pointer); /* where only its address matters */
int gw_to_loop(PyObject *tuple_of_views, void *loop);
int gw_to_vector(PyObject *tuple, void *vector);
int gw_to_metric(PyObject *tuple, void *metric);

/* A View like that one, at another address. */
PyObject *gw_moved_view(PyObject *view, void *address);

/* gw_make_loop, which sets an exception if it fails. */
bool gw_loop_over(gw_loop *loop, const gw_view *views, int count);

/* Reads at most `most`; returns how many, or -1. */
int gw_read_integers(PyObject *tuple, int64_t *integers, int most);

int gw_import_numpy(void);
int gw_prepare_interrupts(void);

/* The type lives as long as the process. NULL on failure. */
PyTypeObject *gw_add_type(PyObject *module, PyType_Spec *spec);
bool gw_add_pool_types(PyObject *module);
bool gw_add_lock_type(PyObject *module);

/* object.name(*arguments), with signals held back. It consumes `arguments`, which may be NULL after
 * a failure to build them. */
PyObject *gw_call_method_uninterrupted(PyObject *object, const char *name, PyObject *arguments);

/* Runs the handlers of the signals that have come, held back or not. False if one raised. */
bool gw_answer_signals(void);

/* Sets the exception that a failure stands for. */
bool gw_succeeded(gw_status status);

/* On GW_NO_ROOM, empties the device's caches and returns true: the entry should be called again. */
bool gw_made_room(const gw_device *device, gw_status status);

#define GW_WITHOUT_GIL(statement)                                                                  \
    do {                                                                                           \
        PyThreadState *thread = PyEval_SaveThread();                                               \
        statement;                                                                                 \
        PyEval_RestoreThread(thread);                                                              \
    } while (0)

/* Runs a back-end call without the GIL, and once more after GW_NO_ROOM. It uses the enclosing
 * function's `device`, and returns NULL from that function on failure. */
#define GW_RUN(call)                                                                               \
    do {                                                                                           \
        gw_status outcome;                                                                         \
        GW_WITHOUT_GIL(outcome = (call));                                                          \
        if (gw_made_room(&device, outcome))                                                        \
            GW_WITHOUT_GIL(outcome = (call));                                                      \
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
#define GW_METHOD_OF_ONE(name)                                                                     \
    { #name, name, METH_O, NULL }

extern PyMethodDef gw_array_methods[], gw_dlpack_methods[], gw_runtime_methods[],
    gw_kernel_methods[], gw_screen_methods[], gw_butterfly_methods[], gw_line_fft_methods[],
    gw_particle_methods[], gw_interrupt_methods[], gw_replay_methods[];

#endif
