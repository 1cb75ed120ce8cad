/* A GPU's lock, as a base class of _runtime/gpu.py's Gpu. A thread may take it many times over.
 *
 * It is in C so that no signal's handler can run between taking it and the `with` block that gives
 * it back. The GIL guards the fields. */
#include "binding.h"

#include <pthread.h>
#include <structmember.h>
#include <time.h>

enum { SECOND = 1000000000, PATIENCE = SECOND / 20 }; /* after which a waiter looks for Ctrl-C */

typedef struct {
    PyObject ob_base;
    pthread_mutex_t mutex; /* all zeros is Linux's initial state */
    pthread_t holder;
    int depth;
    bool must_wait; /* for the stream, when the outermost `with` ends */
    char is_lost_in_fork;
} stream_lock;

static bool wait_briefly(pthread_mutex_t *mutex) {
    struct timespec end;
    clock_gettime(CLOCK_REALTIME, &end);
    end.tv_sec += (end.tv_nsec + PATIENCE) / SECOND;
    end.tv_nsec = (end.tv_nsec + PATIENCE) % SECOND;
    int error;
    GW_WITHOUT_GIL(error = pthread_mutex_timedlock(mutex, &end));
    return error == 0;
}

static PyObject *take(PyObject *self, bool must_wait) {
    stream_lock *lock = (stream_lock *)self;
    if (lock->is_lost_in_fork)
        return PyObject_CallMethod(self, "check_usable", NULL); /* which raises */
    bool is_ours = lock->depth > 0 && pthread_equal(lock->holder, pthread_self());
    if (!is_ours && pthread_mutex_trylock(&lock->mutex) != 0)
        while (!wait_briefly(&lock->mutex))
            if (!gw_answer_signals())
                return NULL;
    lock->holder = pthread_self();
    lock->depth++;
    lock->must_wait |= must_wait;
    Py_RETURN_NONE;
}

static PyObject *enter(PyObject *self, PyObject *unused) {
    return take(self, true);
}

static PyObject *enter_queueing(PyObject *self, PyObject *unused) {
    return take(self, false);
}

/* Holding signals back takes system calls, so that is left until a handler may have cut in. */
static bool synchronize(PyObject *self) {
    static PyObject *name;
    if (!name)
        name = PyUnicode_InternFromString("synchronize");
    PyObject *result = name ? PyObject_CallMethodObjArgs(self, name, NULL) : NULL;
    if (result) {
        Py_DECREF(result);
        return true;
    }
    PyObject *type, *error, *traceback;
    PyErr_Fetch(&type, &error, &traceback);
    Py_XDECREF(gw_call_method_uninterrupted(self, "synchronize", PyTuple_New(0)));
    PyErr_Restore(type, error, traceback);
    return false;
}

static PyObject *leave(PyObject *self, PyObject *exception) {
    stream_lock *lock = (stream_lock *)self;
    bool succeeded = true;
    if (lock->depth == 1 && lock->must_wait) {
        lock->must_wait = false;
        succeeded = synchronize(self);
    }
    if (--lock->depth == 0)
        pthread_mutex_unlock(&lock->mutex);
    return succeeded ? Py_NewRef(Py_None) : NULL;
}

static PyMemberDef members[] = {
    {"_depth", T_INT, offsetof(stream_lock, depth), READONLY, NULL},
    {"is_lost_in_fork", T_BOOL, offsetof(stream_lock, is_lost_in_fork), 0, NULL},
    {0},
};
static PyMethodDef methods[] = {
    {"__enter__", enter, METH_NOARGS, NULL},
    {"enter_queueing", enter_queueing, METH_NOARGS, NULL},
    {"__exit__", leave, METH_VARARGS, NULL},
    {0},
};
static PyType_Slot slots[] = {{Py_tp_members, members}, {Py_tp_methods, methods}, {0}};
static PyType_Spec spec = {"gridwave._core.StreamLock", sizeof(stream_lock), 0, Py_TPFLAGS_BASETYPE,
                           slots};

bool gw_add_lock_type(PyObject *module) {
    return gw_add_type(module, &spec) != NULL;
}
