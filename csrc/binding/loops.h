/* For binding the entries whose operands make a loop. */
#ifndef GW_BINDING_LOOPS_H
#define GW_BINDING_LOOPS_H

#include "binding.h"
#include "cpu/cpu.h"
#include "loop.h"

/* The Views of most entries make a loop, and there is nothing to do if that is empty. */
#define DEVICE_AND_LOOP gw_to_device, &device, gw_to_loop, &loop
#define RUN_LOOP(call) GW_RUN(loop.size > 0 ? device.backend->call : gw_success())

/* For entries that treat each element alone. On the CPU, Ctrl-C is answered between slabs. */
enum { CPU_SLAB = 1 << 22 };
#define RUN_IN_SLABS(call) RUN_IN_SLABS_OF(CPU_SLAB, call)
#define RUN_IN_SLABS_OF(size, call)                                                                \
    do {                                                                                           \
        int64_t most = device.backend == &gw_cpu_backend ? (size) : INT64_MAX;                     \
        for (gw_slabs slabs = gw_slabs_of(&loop, most); gw_next_slab(&slabs);) {                   \
            GW_RUN(device.backend->call);                                                          \
            if (PyErr_CheckSignals() < 0)                                                          \
                return NULL;                                                                       \
        }                                                                                          \
    } while (0)

/* For operands that start with `count` tables, which are no part of the loop. */
static inline bool gw_read_tables_and_loop(PyObject *operands, int count, void **tables,
                                           gw_loop *loop) {
    for (int i = 0; i < count; i++) {
        PyObject *table = PyTuple_GetItem(operands, i);
        if (!table || !gw_to_data(table, &tables[i]))
            return false;
    }
    PyObject *others = PyTuple_GetSlice(operands, count, PY_SSIZE_T_MAX);
    bool is_read = others && gw_to_loop(others, loop);
    Py_XDECREF(others);
    return is_read;
}

#endif
