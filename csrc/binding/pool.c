/* A memory pool's accounts, and its blocks. _runtime/pool.py adds what calls on the system.
 *
 * The GIL is the lock, and no signal's handler runs in C. So the accounts must be right wherever
 * Python code is called, since that may let in another thread, a finaliser or a fork. */
#include "binding.h"

#include <string.h>
#include <structmember.h>

enum { MOST_CACHED_BLOCKS = 256 };

typedef struct {
    void *ptr;
    long long size;
} allocation;

typedef struct {
    PyObject ob_base;
    long long capacity, cache_cap, used_bytes, cached_bytes;
    long long generation, cached_generation;
    long long shared_returns; /* blocks that came back after another library had seen them */
    long long awaited;        /* how many of those that library is known to have finished with */
    int count;
    allocation cached[MOST_CACHED_BLOCKS]; /* oldest first */
} ledger;

typedef struct {
    PyObject ob_base;
    ledger *pool;
    allocation memory; /* its ptr is NULL if the pool only counts it */
    long long generation;
    PyObject *array; /* which owns such memory */
    char shared;
} block;

static PyTypeObject *block_type;

/* ---- The cache ---- */

static allocation remove_cached(ledger *pool, int place) {
    allocation removed = pool->cached[place];
    pool->cached_bytes -= removed.size;
    pool->count--;
    memmove(pool->cached + place, pool->cached + place + 1,
            (size_t)(pool->count - place) * sizeof removed);
    return removed;
}

/* It cannot fail, since a finaliser may be the caller, even while an exception is on its way. */
static void release(ledger *pool, allocation memory) {
    PyObject *type, *error, *traceback;
    PyErr_Fetch(&type, &error, &traceback);
    PyObject *arguments = Py_BuildValue("NL", PyLong_FromVoidPtr(memory.ptr), memory.size);
    PyObject *result = gw_call_method_uninterrupted((PyObject *)pool, "_free", arguments);
    if (!result)
        PyErr_WriteUnraisable((PyObject *)pool);
    Py_XDECREF(result);
    PyErr_Restore(type, error, traceback);
}

static void evict(ledger *pool, long long keep_bytes) {
    while (pool->count > 0 && pool->cached_bytes > keep_bytes)
        release(pool, remove_cached(pool, 0));
}

static void drop_retired(ledger *pool) {
    while (pool->count > 0 && pool->cached_generation != pool->generation)
        release(pool, remove_cached(pool, 0));
    pool->cached_generation = pool->generation;
}

static void take_back(ledger *pool, allocation memory, long long generation) {
    drop_retired(pool);
    if (memory.size > pool->cache_cap || generation != pool->generation) {
        release(pool, memory);
        return;
    }
    allocation oldest = {0};
    if (pool->count == MOST_CACHED_BLOCKS)
        oldest = remove_cached(pool, 0);
    pool->cached[pool->count++] = memory;
    pool->cached_bytes += memory.size;
    if (oldest.ptr)
        release(pool, oldest);
    evict(pool, pool->cache_cap);
}

/* ---- Blocks ---- */

/* Its size counts as in use from now on. */
static block *new_block(ledger *pool, long long size) {
    block *made = (block *)PyType_GenericAlloc(block_type, 0);
    if (!made)
        return NULL;
    made->pool = (ledger *)Py_NewRef((PyObject *)pool);
    made->memory.size = size;
    made->generation = pool->generation;
    pool->used_bytes += size;
    return made;
}

static void end_block(PyObject *self) {
    block *ended = (block *)self;
    ledger *pool = ended->pool;
    pool->used_bytes -= ended->memory.size;
    if (ended->memory.ptr && Py_IsInitialized()) { /* at exit, the pool's code may be gone */
        pool->shared_returns += ended->shared;
        take_back(pool, ended->memory, ended->generation);
    }
    Py_XDECREF(ended->array);
    Py_DECREF((PyObject *)pool);
    PyObject_Free(self);
    Py_DECREF((PyObject *)block_type);
}

static bool wait_for_others(ledger *pool) {
    long long returns = pool->shared_returns;
    if (pool->awaited == returns)
        return true;
    PyObject *result = PyObject_CallMethod((PyObject *)pool, "_wait_for_others", NULL);
    if (!result)
        return false;
    Py_DECREF(result);
    pool->awaited = GW_MAX(pool->awaited, returns);
    return true;
}

/* Gives it the newest cached memory of its size, or else fresh memory. */
static bool fill(block *empty) {
    ledger *pool = empty->pool;
    for (int place = pool->count - 1; place >= 0; place--) {
        if (pool->cached[place].size == empty->memory.size) {
            empty->memory = remove_cached(pool, place);
            return wait_for_others(pool);
        }
    }
    evict(pool, pool->capacity - pool->used_bytes);
    PyObject *arguments = Py_BuildValue("(L)", empty->memory.size);
    PyObject *address = gw_call_method_uninterrupted((PyObject *)pool, "_fresh", arguments);
    bool is_filled = address && gw_to_pointer(address, &empty->memory.ptr);
    Py_XDECREF(address);
    return is_filled;
}

/* ---- The ledger's methods ---- */

static PyObject *take_exactly(PyObject *self, PyObject *bytes) {
    ledger *pool = (ledger *)self;
    int overflow;
    long long size = PyLong_AsLongLongAndOverflow(bytes, &overflow);
    if (PyErr_Occurred())
        return NULL;
    drop_retired(pool);
    if (overflow || size > pool->capacity - pool->used_bytes)
        return PyObject_CallMethod(self, "_refuse", "OL", bytes, pool->used_bytes);
    block *taken = new_block(pool, size);
    if (taken && !fill(taken))
        Py_CLEAR(taken);
    return (PyObject *)taken;
}

static PyObject *adopt(PyObject *self, PyObject *args) {
    PyObject *array;
    long long size;
    GW_PARSE("OL", &array, &size);
    block *owner = new_block((ledger *)self, size);
    if (owner)
        owner->array = Py_NewRef(array);
    return (PyObject *)owner;
}

static PyObject *usage(PyObject *self, PyObject *args) {
    ledger *pool = (ledger *)self;
    drop_retired(pool);
    return Py_BuildValue("LL", pool->used_bytes, pool->cached_bytes);
}

static PyObject *clear(PyObject *self, PyObject *args) {
    evict((ledger *)self, 0);
    Py_RETURN_NONE;
}

/* ---- The types ---- */

static PyMemberDef block_members[] = {
    {"pool", T_OBJECT, offsetof(block, pool), READONLY, NULL},
    {"ptr", T_ULONG, offsetof(block, memory.ptr), READONLY, NULL},
    {"size", T_LONGLONG, offsetof(block, memory.size), READONLY, NULL},
    {"generation", T_LONGLONG, offsetof(block, generation), READONLY, NULL},
    {"shared", T_BOOL, offsetof(block, shared), 0, NULL},
    {0},
};
static PyType_Slot block_slots[] = {
    {Py_tp_dealloc, end_block}, {Py_tp_members, block_members}, {0}};
static PyType_Spec block_spec = {"gridwave._core.Block", sizeof(block), 0,
                                 Py_TPFLAGS_DISALLOW_INSTANTIATION, block_slots};

static PyMemberDef ledger_members[] = {
    {"capacity", T_LONGLONG, offsetof(ledger, capacity), 0, NULL},
    {"cache_cap", T_LONGLONG, offsetof(ledger, cache_cap), 0, NULL},
    {"generation", T_LONGLONG, offsetof(ledger, generation), 0, NULL},
    {0},
};
static PyMethodDef ledger_methods[] = {
    GW_METHOD_OF_ONE(take_exactly), GW_METHOD(adopt), GW_METHOD(usage), GW_METHOD(clear), {0}};
static PyType_Slot ledger_slots[] = {
    {Py_tp_members, ledger_members}, {Py_tp_methods, ledger_methods}, {0}};
static PyType_Spec ledger_spec = {"gridwave._core.Ledger", sizeof(ledger), 0, Py_TPFLAGS_BASETYPE,
                                  ledger_slots};

bool gw_add_pool_types(PyObject *module) {
    block_type = gw_add_type(module, &block_spec);
    return block_type && gw_add_type(module, &ledger_spec);
}
