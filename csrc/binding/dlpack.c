/* Builds and reads DLPack capsules. _runtime/dlpack.py decides what may be shared. */
#include <stdlib.h>
#include <string.h>

#include "binding.h"

/* The standard's binary layouts. */
typedef struct {
    char *data;
    int32_t device_type, device_index, ndim;
    uint8_t code, bits;
    uint16_t lanes;
    int64_t *shape, *strides; /* strides count elements, and NULL means C order */
    uint64_t byte_offset;
} tensor;

typedef struct legacy_tensor {
    tensor tensor;
    void *context;
    void (*deleter)(struct legacy_tensor *);
} legacy_tensor;

typedef struct versioned_tensor {
    uint32_t major, minor;
    void *context;
    void (*deleter)(struct versioned_tensor *);
    uint64_t flags;
    tensor tensor;
} versioned_tensor;

enum { READ_ONLY = 1, IS_COPIED = 2 };
static const char LEGACY[] = "dltensor", VERSIONED[] = "dltensor_versioned";
static const char KINDS[] = "iuf??cb"; /* NumPy's kind for each of the standard's type codes */

/* ---- Out ---- */

typedef struct {
    legacy_tensor legacy;
    versioned_tensor versioned;
    gw_view layout;
    PyObject *view; /* keeps the memory alive */
} exported;

/* A consumer may let go on any thread, and even after Python has ended. */
static void end_export(exported *ended) {
    if (Py_IsInitialized()) {
        PyGILState_STATE state = PyGILState_Ensure();
        Py_DECREF(ended->view);
        PyGILState_Release(state);
    }
    free(ended);
}

static void delete_legacy(legacy_tensor *managed) {
    end_export(managed->context);
}

static void delete_versioned(versioned_tensor *managed) {
    end_export(managed->context);
}

/* A consumer renames the capsule, and calls the deleter itself. */
static void delete_if_unused(PyObject *capsule) {
    if (PyCapsule_IsValid(capsule, LEGACY))
        delete_legacy(PyCapsule_GetPointer(capsule, LEGACY));
    else if (PyCapsule_IsValid(capsule, VERSIONED))
        delete_versioned(PyCapsule_GetPointer(capsule, VERSIONED));
}

static PyObject *to_dlpack(PyObject *self, PyObject *args) {
    PyObject *view;
    gw_view layout;
    tensor shared = {.lanes = 1};
    int versioned, copied;
    GW_PARSE("O(ii)pp", &view, &shared.device_type, &shared.device_index, &versioned, &copied);
    if (!gw_to_view(view, &layout))
        return NULL;
    shared.data = layout.data;
    for (int axis = 0; axis < layout.ndim; axis++) {
        layout.strides[axis] /= layout.dtype.size;
        if (layout.shape[axis] == 0)
            shared.data = NULL; /* as the standard asks */
    }

    exported *made = malloc(sizeof *made);
    if (!made)
        return PyErr_NoMemory();
    shared.ndim = layout.ndim;
    shared.code = (uint8_t)(strchr(KINDS, layout.dtype.kind) - KINDS);
    shared.bits = (uint8_t)(8 * layout.dtype.size);
    shared.shape = made->layout.shape;
    shared.strides = made->layout.strides;
    *made = (exported){
        .legacy = {shared, made, delete_legacy},
        .versioned = {1, 0, made, delete_versioned, copied ? IS_COPIED : 0, shared},
        .layout = layout,
        .view = Py_NewRef(view),
    };
    PyObject *capsule = versioned ? PyCapsule_New(&made->versioned, VERSIONED, delete_if_unused)
                                  : PyCapsule_New(&made->legacy, LEGACY, delete_if_unused);
    if (!capsule)
        end_export(made);
    return capsule;
}

/* ---- In ---- */

/* Unsigned, so that it wraps: CuPy gives a negative stride as (2^64 + bytes) / item size. */
static PyObject *scaled_tuple(const int64_t *numbers, int count, uint64_t factor) {
    PyObject *tuple = PyTuple_New(count);
    for (int i = 0; tuple && i < count; i++) {
        PyObject *item = PyLong_FromLongLong((int64_t)((uint64_t)numbers[i] * factor));
        if (!item || PyTuple_SetItem(tuple, i, item) < 0)
            Py_CLEAR(tuple);
    }
    return tuple;
}

/* Leaves the capsule unused, so the memory is valid for as long as the capsule lives. */
static PyObject *read_dlpack(PyObject *self, PyObject *args) {
    PyObject *capsule;
    GW_PARSE("O", &capsule);
    const tensor *found;
    uint64_t flags = 0;
    if (PyCapsule_IsValid(capsule, VERSIONED)) {
        const versioned_tensor *managed = PyCapsule_GetPointer(capsule, VERSIONED);
        if (managed->major != 1)
            return PyErr_Format(PyExc_BufferError, "DLPack %u is too new", managed->major);
        found = &managed->tensor;
        flags = managed->flags;
    } else if (PyCapsule_IsValid(capsule, LEGACY)) {
        found = PyCapsule_GetPointer(capsule, LEGACY);
    } else {
        return PyErr_Format(PyExc_BufferError, "__dlpack__ gave no unused DLPack capsule");
    }

    bool known = found->code < strlen(KINDS) && found->lanes == 1 && found->bits % 8 == 0;
    int size = found->bits / 8;
    return Py_BuildValue(
        "NCiNNN", PyLong_FromSize_t((uintptr_t)found->data + found->byte_offset),
        known ? KINDS[found->code] : '?', size, scaled_tuple(found->shape, found->ndim, 1),
        found->strides ? scaled_tuple(found->strides, found->ndim, size) : Py_NewRef(Py_None),
        PyBool_FromLong((flags & (READ_ONLY | IS_COPIED)) == 0));
}

PyMethodDef gw_dlpack_methods[] = {GW_METHOD(to_dlpack), GW_METHOD(read_dlpack), {0}};
