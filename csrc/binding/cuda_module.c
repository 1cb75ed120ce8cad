/* gridwave._cuda: hands the CUDA back end's table to gridwave._core, and does nothing else. */
#include <Python.h>

#include "gridwave.h"

extern const gw_backend gw_cuda_backend;
extern const int gw_cuda_version;

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "gridwave._cuda", .m_size = -1};

PyMODINIT_FUNC PyInit__cuda(void) {
    PyObject *module = PyModule_Create(&definition);
    PyObject *table = PyCapsule_New((void *)&gw_cuda_backend, GW_BACKEND_CAPSULE, NULL);
    if (module && (PyModule_AddObjectRef(module, "TABLE", table) < 0 ||
                   PyModule_AddIntConstant(module, "VERSION", gw_cuda_version) < 0))
        Py_CLEAR(module);
    Py_XDECREF(table);
    return module;
}
