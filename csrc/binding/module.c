#include "binding.h"
#include "cpu/cpu.h"
#include "cpu/threads.h"
#include "ring.h"

#include <stdlib.h>

static PyObject *device_error;

bool gw_succeeded(gw_status status) {
    if (status.code != GW_OK && !PyErr_Occurred())
        PyErr_SetString(status.code == GW_DEVICE_ERROR ? device_error : PyExc_MemoryError,
                        status.message);
    return status.code == GW_OK;
}

bool gw_made_room(const gw_device *device, gw_status status) {
    if (status.code != GW_NO_ROOM || !device->clear_caches)
        return false;
    PyObject *result = PyObject_CallNoArgs(device->clear_caches);
    Py_XDECREF(result);
    return !PyErr_Occurred();
}

int gw_to_device(PyObject *handle, void *device) {
    gw_device *out = device;
    PyObject *index = PyTuple_GetItem(handle, 1);
    if (!index)
        return 0;
    out->backend = PyCapsule_GetPointer(PyTuple_GetItem(handle, 0), GW_BACKEND_CAPSULE);
    out->index = (int)PyLong_AsLong(index);
    out->clear_caches = PyTuple_Size(handle) > 2 ? PyTuple_GetItem(handle, 2) : NULL;
    return !PyErr_Occurred();
}

int gw_to_pointer(PyObject *address, void *pointer) {
    *(void **)pointer = PyLong_AsVoidPtr(address);
    return !PyErr_Occurred();
}

PyTypeObject *gw_add_type(PyObject *module, PyType_Spec *spec) {
    PyTypeObject *type = (PyTypeObject *)PyType_FromSpec(spec);
    return type && PyModule_AddType(module, type) == 0 ? type : NULL;
}

static PyObject *get_environment(PyObject *self, PyObject *name) {
    const char *key = PyUnicode_AsUTF8AndSize(name, NULL);
    if (!key)
        return NULL;
    const char *value = getenv(key);
    return value ? PyUnicode_DecodeFSDefault(value) : Py_NewRef(Py_None);
}

static PyMethodDef methods[] = {{"getenv", get_environment, METH_O, NULL}, {0}};

static bool add_constants(PyObject *module) {
    const struct {
        const char *name;
        long value;
    } constants[] = {
        {"MAX_DIMS", GW_MAX_DIMS},
        {"MAX_FFT_AXES", GW_MAX_FFT_AXES},
        {"SPACE", GW_SPACE},
        {"MAX_COMPONENTS", GW_MAX_COMPONENTS},
        {"LEAF_COMPONENTS", GW_LEAF_COMPONENTS},
        {"MAX_THREADS", GW_MAX_THREADS},
        {"MAX_PARAMETERS", GW_MAX_PARAMETERS},
        {"RING_SLOTS", GW_RING_SLOTS},
        {"SLOT_BYTES", GW_SLOT_BYTES},
        {"IN_ORDER", GW_IN_ORDER},
        {"AHEAD", GW_AHEAD},
        {"BEHIND", GW_BEHIND},
        {"POINT_BYTES", sizeof(gw_point)},
        {"TILE_RUNS", GW_TILE_RUNS},
        {"STAGED_TILES", GW_STAGED_TILES},
        {"STAGED_TAPS", GW_STAGED_TAPS},
        {"STAGED_ROWS", GW_STAGED_ROWS},
        {"SPHERICAL", GW_SPHERICAL},
        {"SPHERICAL_TRANSPOSED", GW_SPHERICAL_TRANSPOSED},
        {"RAYLEIGH", GW_RAYLEIGH},
        {"E_OF_J", GW_E_OF_J},
        {"EH_OF_J", GW_EH_OF_J},
        {"E_OF_JM", GW_E_OF_JM},
        {"EH_OF_JM", GW_EH_OF_JM},
        {"IN_SPECTRUM", GW_IN_SPECTRUM},
        {"AT_INFINITY", GW_AT_INFINITY},
        {"BEHIND_LENS", GW_BEHIND_LENS},
        {"NEAR", GW_NEAR},
        {"FAR", GW_FAR},
        {"PARAXIAL", GW_PARAXIAL},
        {"FFT_REAL", GW_FFT_REAL},
        {"FFT_REAL_INVERSE", GW_FFT_REAL_INVERSE},
        {"FFT_COMPLEX", GW_FFT_COMPLEX},
        {"FFT_COMPLEX_INVERSE", GW_FFT_COMPLEX_INVERSE},
        {"FLAT_TWIDDLE", GW_FLAT_TWIDDLE},
        {"FLAT_BINS", GW_FLAT_BINS},
    };
    for (size_t i = 0; i < sizeof constants / sizeof constants[0]; i++)
        if (PyModule_AddIntConstant(module, constants[i].name, constants[i].value) < 0)
            return false;
    return true;
}

static const char device_error_doc[] =
    "A GPU that was asked for cannot be used, or has failed.\n"
    "\n"
    "The message gives the cause. It is a RuntimeError, and also a MemoryError if the GPU is too\n"
    "full to open.\n"
    "\n"
    "See Also\n"
    "--------\n"
    "devices : Those that can be used.\n"
    "\n"
    "Examples\n"
    "--------\n"
    ">>> import gridwave as gw\n"
    ">>> gw.zeros(3, device=\"cuda:99\")\n"
    "Traceback (most recent call last):\n"
    "    ...\n"
    "gridwave.DeviceError: cannot use 'cuda:99': ...\n";

static bool fill_module(PyObject *module) {
    device_error = PyErr_NewExceptionWithDoc("gridwave.DeviceError", device_error_doc,
                                             PyExc_RuntimeError, NULL);
    if (PyModule_AddObjectRef(module, "DeviceError", device_error) < 0)
        return false;

    PyObject *table = PyCapsule_New((void *)&gw_cpu_backend, GW_BACKEND_CAPSULE, NULL);
    int added = PyModule_AddObjectRef(module, "CPU_TABLE", table);
    Py_XDECREF(table);
    return added == 0 && add_constants(module) && gw_add_pool_types(module) &&
           gw_add_lock_type(module) && PyModule_AddFunctions(module, gw_replay_methods) == 0 &&
           PyModule_AddFunctions(module, gw_array_methods) == 0 &&
           PyModule_AddFunctions(module, gw_dlpack_methods) == 0 &&
           PyModule_AddFunctions(module, gw_runtime_methods) == 0 &&
           PyModule_AddFunctions(module, gw_kernel_methods) == 0 &&
           PyModule_AddFunctions(module, gw_screen_methods) == 0 &&
           PyModule_AddFunctions(module, gw_butterfly_methods) == 0 &&
           PyModule_AddFunctions(module, gw_line_fft_methods) == 0 &&
           PyModule_AddFunctions(module, gw_particle_methods) == 0 &&
           PyModule_AddFunctions(module, gw_interrupt_methods) == 0;
}

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "gridwave._core", .m_size = -1,
                                 .m_methods = methods};

PyMODINIT_FUNC PyInit__core(void) {
    if (gw_import_numpy() < 0 || gw_prepare_interrupts() < 0)
        return NULL;
    PyObject *module = PyModule_Create(&definition);
    if (module && !fill_module(module))
        Py_CLEAR(module);
    return module;
}
