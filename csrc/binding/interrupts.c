/* Holds Ctrl-C back while Python code updates what later calls rely on.
 *
 * Python raises KeyboardInterrupt between any two calls, so no Python code can protect itself.
 * Here SIGINT goes to another handler for a while, and is sent again afterwards. */
#include "binding.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { OPEN, HOLDING, HELD };

static atomic_int state = OPEN; /* the handler may run on any thread */
static struct sigaction displaced;
static _Thread_local int main_thread_or_unknown = -1;

/* Python raises KeyboardInterrupt in no other. */
static bool in_main_thread(void) {
    if (main_thread_or_unknown < 0)
        main_thread_or_unknown = syscall(SYS_gettid) == getpid();
    return main_thread_or_unknown;
}

static void hold_signal(int number) {
    int found = HOLDING;
    if (!atomic_compare_exchange_strong(&state, &found, HELD) && found == OPEN)
        kill(getpid(), SIGINT); /* the holding ended while this handler was starting */
}

static void start_holding(void) {
    const struct sigaction holder = {.sa_handler = hold_signal,
                                     .sa_flags = SA_RESTART | SA_ONSTACK};
    state = HOLDING;
    sigaction(SIGINT, &holder, &displaced);
    if (PyOS_InterruptOccurred()) /* it came earlier, but Python has not raised it yet */
        state = HELD;
}

static void stop_holding(void) {
    sigaction(SIGINT, &displaced, NULL);
    if (atomic_exchange(&state, OPEN) == HELD)
        kill(getpid(), SIGINT);
}

static void after_fork_in_child(void) {
    if (main_thread_or_unknown != 1 && state != OPEN) { /* the thread that was holding is gone */
        state = HOLDING;
        stop_holding();
    }
    main_thread_or_unknown = 1;
}

__attribute__((constructor)) static void watch_forks(void) {
    pthread_atfork(NULL, NULL, after_fork_in_child);
}

static PyObject *call_uninterrupted(PyObject *self, PyObject *args) {
    PyObject *function = PyTuple_GetItem(args, 0);
    PyObject *arguments = function ? PyTuple_GetSlice(args, 1, PY_SSIZE_T_MAX) : NULL;
    if (!arguments)
        return NULL;
    bool outermost = in_main_thread() && state == OPEN;
    if (outermost)
        start_holding();
    PyObject *result = PyObject_CallObject(function, arguments);
    Py_DECREF(arguments);
    if (outermost)
        stop_holding();
    return result;
}

/* For a long wait inside call_uninterrupted, at a point where an exception does no harm. */
static PyObject *answer_interrupt(PyObject *self, PyObject *args) {
    if (in_main_thread() && state == HELD) {
        stop_holding();
        int outcome = PyErr_CheckSignals();
        start_holding();
        if (outcome < 0)
            return NULL;
    }
    Py_RETURN_NONE;
}

PyMethodDef gw_interrupt_methods[] = {
    GW_METHOD(call_uninterrupted),
    GW_METHOD(answer_interrupt),
    {0},
};
