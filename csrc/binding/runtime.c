/* Devices, threads, memory and transfers. */
#include <fenv.h>

#include "binding.h"
#include "cpu/cpu.h"
#include "cpu/instruction_sets.h"
#include "cpu/threads.h"
#include "ring.h"

static PyObject *count_devices(PyObject *self, PyObject *args) {
    PyObject *table;
    int count;
    GW_PARSE("O", &table);
    gw_device device = {.backend = PyCapsule_GetPointer(table, GW_BACKEND_CAPSULE)};
    if (!device.backend)
        return NULL;
    GW_RUN(device.backend->count(&count));
    return PyLong_FromLong(count);
}

static PyObject *describe(PyObject *self, PyObject *args) {
    gw_device device;
    gw_description found = {0};
    GW_PARSE("O&", gw_to_device, &device);
    GW_RUN(device.backend->describe(device.index, &found));
    return Py_BuildValue("sLLLLLdddL", found.name, found.memory, found.pair_tile,
                         found.matrix_components, found.convolution_run, found.multiprocessors,
                         found.float32_rate, found.float64_rate, found.bandwidth, found.line_bytes);
}

static PyObject *count_pair_tasks(PyObject *self, PyObject *args) {
    gw_device device;
    int is_single;
    int64_t tasks;
    GW_PARSE("O&p", gw_to_device, &device, &is_single);
    GW_RUN(device.backend->count_pair_tasks(device.index, is_single, &tasks));
    return PyLong_FromLongLong(tasks);
}

static PyObject *open_device(PyObject *self, PyObject *args) {
    gw_device device;
    void *stream;
    GW_PARSE("O&", gw_to_device, &device);
    GW_RUN(device.backend->open(device.index, &stream));
    return PyLong_FromVoidPtr(stream);
}

static PyObject *synchronize(PyObject *self, PyObject *args) {
    gw_device device;
    GW_PARSE("O&", gw_to_device, &device);
    GW_RUN(device.backend->synchronize(device.index));
    Py_RETURN_NONE;
}

static PyObject *wait_for_others(PyObject *self, PyObject *args) {
    gw_device device;
    GW_PARSE("O&", gw_to_device, &device);
    GW_RUN(device.backend->wait_for_others(device.index));
    Py_RETURN_NONE;
}

static PyObject *order_streams(PyObject *self, PyObject *args) {
    gw_device device;
    void *earlier, *later;
    GW_PARSE("O&O&O&", gw_to_device, &device, gw_to_pointer, &earlier, gw_to_pointer, &later);
    GW_RUN(device.backend->order_streams(device.index, earlier, later));
    Py_RETURN_NONE;
}

static PyObject *set_threads(PyObject *self, PyObject *args) {
    int count;
    GW_PARSE("i", &count);
    gw_set_threads(count);
    Py_RETURN_NONE;
}

/* Calls function(argument) with its kernels kept to this thread. It is in C so that Ctrl-C cannot
 * skip switching the thread pool back on. */
static PyObject *call_alone(PyObject *self, PyObject *args) {
    PyObject *function, *argument;
    GW_PARSE("OO", &function, &argument);
    gw_work_alone(true);
    PyObject *result = PyObject_CallFunctionObjArgs(function, argument, NULL);
    gw_work_alone(false);
    return result;
}

/* Calls function() with IEEE arithmetic, for a caller that flushes subnormal numbers to zero. A
 * thread that is started in the meantime would inherit that, and keep it for later calls. */
static PyObject *call_with_default_fenv(PyObject *self, PyObject *args) {
    PyObject *function;
    fenv_t callers;
    GW_PARSE("O", &function);
    fegetenv(&callers);
    fesetenv(FE_DFL_ENV);
    PyObject *result = PyObject_CallNoArgs(function);
    fesetenv(&callers);
    return result;
}

static PyObject *instruction_sets(PyObject *self, PyObject *args) {
    const gw_instruction_set *sets;
    int count = gw_instruction_sets(&sets);
    PyObject *names = PyList_New(count);
    for (int i = 0; names && i < count; i++) {
        PyObject *name = PyUnicode_FromString(sets[i].name);
        if (!name || PyList_SetItem(names, i, name) < 0)
            Py_CLEAR(names);
    }
    return names;
}

static PyObject *choose_instruction_set(PyObject *self, PyObject *args) {
    const char *name;
    GW_PARSE("s", &name);
    if (!gw_choose_instruction_set(name))
        return PyErr_Format(PyExc_ValueError, "this processor cannot run %s kernels", name);
    Py_RETURN_NONE;
}

static PyObject *allocate(PyObject *self, PyObject *args) {
    gw_device device;
    int64_t bytes;
    void *block;
    GW_PARSE("O&L", gw_to_device, &device, &bytes);
    GW_RUN(device.backend->allocate(device.index, bytes, &block));
    return PyLong_FromVoidPtr(block);
}

typedef struct {
    void *start;
    int64_t bytes;
} memory_block;
#define DEVICE_AND_BLOCK gw_to_device, &device, gw_to_pointer, &block.start, &block.bytes

static PyObject *release(PyObject *self, PyObject *args) {
    gw_device device;
    memory_block block;
    GW_PARSE("O&O&L", DEVICE_AND_BLOCK);
    GW_RUN(device.backend->release(device.index, block.start, block.bytes));
    Py_RETURN_NONE;
}

static PyObject *pin(PyObject *self, PyObject *args) {
    gw_device device;
    memory_block block;
    GW_PARSE("O&O&L", DEVICE_AND_BLOCK);
    GW_WITHOUT_GIL(gw_touch_pages(block.start, block.bytes));
    GW_RUN(device.backend->pin(device.index, block.start, block.bytes));
    Py_RETURN_NONE;
}

static PyObject *unpin(PyObject *self, PyObject *args) {
    gw_device device;
    memory_block block;
    GW_PARSE("O&O&L", DEVICE_AND_BLOCK);
    GW_RUN(device.backend->unpin(device.index, block.start, block.bytes));
    Py_RETURN_NONE;
}

static PyObject *move_rows(PyObject *self, PyObject *args) {
    gw_device device;
    gw_row_move move;
    GW_PARSE("O&(O&L)(O&L)LLi", gw_to_device, &device, gw_to_pointer, &move.to, &move.to_pitch,
             gw_to_pointer, &move.from, &move.from_pitch, &move.width, &move.count, &move.order);
    GW_RUN(device.backend->move_rows(device.index, &move, GW_NO_SLOT));
    Py_RETURN_NONE;
}

static PyObject *ring_transfer(PyObject *self, PyObject *args) {
    gw_device device;
    gw_ring ring;
    gw_pitched rows;
    gw_loop host;
    int upload;
    GW_PARSE("O&(O&ii)(O&LL)O&p", gw_to_device, &device, gw_to_pointer, &ring.slots,
             &ring.first_slot, &ring.order, gw_to_pointer, &rows.data, &rows.width, &rows.pitch,
             gw_to_loop, &host, &upload);
    ring.backend = device.backend;
    ring.device = device.index;
    GW_RUN(gw_ring_transfer(&ring, &rows, &host, upload));
    Py_RETURN_NONE;
}

PyMethodDef gw_runtime_methods[] = {
    GW_METHOD(count_devices),
    GW_METHOD(describe),
    GW_METHOD(count_pair_tasks),
    GW_METHOD(open_device),
    GW_METHOD(synchronize),
    GW_METHOD(wait_for_others),
    GW_METHOD(order_streams),
    GW_METHOD(set_threads),
    GW_METHOD(call_alone),
    GW_METHOD(call_with_default_fenv),
    GW_METHOD(instruction_sets),
    GW_METHOD(choose_instruction_set),
    GW_METHOD(allocate),
    GW_METHOD(release),
    GW_METHOD(pin),
    GW_METHOD(unpin),
    GW_METHOD(move_rows),
    GW_METHOD(ring_transfer),
    {0},
};
