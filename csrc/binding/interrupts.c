/* Holds signals back while Python code updates what later calls rely on.
 *
 * A signal's Python handler runs between any two calls, and may raise, as Ctrl-C's and a timeout's
 * do. So no Python code can protect itself. Here each such signal goes to another handler for a
 * while, and is sent again afterwards. */
#include "binding.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { FIRST_REAL_TIME = 32, LAST_SIGNAL = 64 };
#define BIT(number) (UINT64_C(1) << ((number)-1))

/* Removes and returns the lowest signal number in a set that is not empty. */
static int take_lowest(uint64_t *set) {
    int number = __builtin_ffsll((long long)*set);
    *set &= *set - 1;
    return number;
}

static atomic_bool holding; /* the handler may run on any thread */
static _Atomic uint64_t arrived;
static uint64_t held;
static struct sigaction displaced[LAST_SIGNAL + 1];
static _Thread_local int main_thread_or_unknown = -1;

/* Python runs signal handlers only in the main thread. */
static bool in_main_thread(void) {
    if (main_thread_or_unknown < 0)
        main_thread_or_unknown = syscall(SYS_gettid) == getpid();
    return main_thread_or_unknown;
}

/* ---- Which signals Python handles ---- */

static PyObject *getsignal, *signal_numbers[LAST_SIGNAL + 1];
static PyCFunction getsignal_in_c; /* several times as quick as a call through Python */

/* Asking about them all would slow every small call. Real-time signals, which hardly any program
 * handles, and faults, which none can, are looked at only once in each tick of the clock. */
static uint64_t signals_to_ask_about(void) {
    const uint64_t faults = BIT(SIGILL) | BIT(SIGTRAP) | BIT(SIGBUS) | BIT(SIGFPE) | BIT(SIGKILL) |
                            BIT(SIGSEGV) | BIT(SIGSTOP) | BIT(SIGSYS);
    static struct timespec last;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    bool is_new_tick = now.tv_nsec != last.tv_nsec || now.tv_sec != last.tv_sec;
    last = now;
    return is_new_tick ? UINT64_MAX : held | ((BIT(FIRST_REAL_TIME) - 1) & ~faults);
}

static uint64_t handled_by_python(void) {
    PyObject *module = getsignal_in_c ? PyCFunction_GetSelf(getsignal) : NULL;
    uint64_t asked = signals_to_ask_about(), handled = 0;
    while (asked) {
        int number = take_lowest(&asked);
        PyObject *argument = signal_numbers[number];
        PyObject *handler = getsignal_in_c
                                ? getsignal_in_c(module, argument)
                                : PyObject_CallFunctionObjArgs(getsignal, argument, NULL);
        if (!handler)
            PyErr_Clear(); /* this system has fewer signals */
        else if (!PyLong_CheckExact(handler) && handler != Py_None)
            handled |= BIT(number);
        Py_XDECREF(handler);
    }
    return handled;
}

/* ---- Signals that came just before ---- */

/* Their handlers have to run at once. What they raise waits here, to be raised as Python raises a
 * handler's exception: in the caller, and so neither in a finaliser nor out of an __enter__. */
static PyObject *deferred;

static void run_due_handlers(void) {
    while (PyErr_CheckSignals() < 0) {
        PyObject *type, *error, *traceback;
        PyErr_Fetch(&type, &error, &traceback);
        PyErr_NormalizeException(&type, &error, &traceback);
        if (traceback)
            PyException_SetTraceback(error, traceback);
        if (PyList_Append(deferred, error) < 0)
            PyErr_Clear();
        Py_XDECREF(type);
        Py_XDECREF(error);
        Py_XDECREF(traceback);
    }
}

static PyObject *raise_oldest(void) {
    PyObject *error = Py_NewRef(PyList_GetItem(deferred, 0));
    PyList_SetSlice(deferred, 0, 1, NULL);
    PyErr_SetObject((PyObject *)Py_TYPE(error), error);
    Py_DECREF(error);
    return NULL;
}

static int raise_deferred(void *unused) {
    if (holding || PyList_Size(deferred) == 0)
        return 0;
    raise_oldest();
    return -1;
}

/* ---- Holding ---- */

static void hold_signal(int number) {
    atomic_fetch_or(&arrived, BIT(number));
    if (!holding && (atomic_fetch_and(&arrived, ~BIT(number)) & BIT(number)))
        kill(getpid(), number); /* the holding ended while this handler was starting */
}

static void start_holding(void) {
    const struct sigaction holder = {.sa_handler = hold_signal,
                                     .sa_flags = SA_RESTART | SA_ONSTACK};
    run_due_handlers(); /* first, since one may change the handlers */
    held = handled_by_python();
    holding = true;
    for (uint64_t left = held; left;) {
        int number = take_lowest(&left);
        sigaction(number, &holder, &displaced[number]);
    }
    run_due_handlers();
}

static void restore_handlers(void) {
    for (uint64_t left = held; left;) {
        int number = take_lowest(&left);
        sigaction(number, &displaced[number], NULL);
    }
    holding = false;
}

static void stop_holding(void) {
    restore_handlers();
    for (uint64_t due = atomic_exchange(&arrived, 0); due;)
        kill(getpid(), take_lowest(&due));
    for (Py_ssize_t i = PyList_Size(deferred); i > 0; i--)
        Py_AddPendingCall(raise_deferred, NULL);
}

static void after_fork_in_child(void) {
    if (main_thread_or_unknown != 1 && holding) /* the thread that was holding is gone */
        restore_handlers();
    arrived = 0;
    main_thread_or_unknown = 1;
}

int gw_prepare_interrupts(void) {
    PyObject *module = PyImport_ImportModule("_signal"); /* `signal` wraps it in Python code */
    getsignal = module ? PyObject_GetAttrString(module, "getsignal") : NULL;
    Py_XDECREF(module);
    deferred = getsignal ? PyList_New(0) : NULL;
    if (!deferred)
        return -1;
    if (PyCFunction_Check(getsignal) && PyCFunction_GetFlags(getsignal) == METH_O)
        getsignal_in_c = PyCFunction_GetFunction(getsignal);
    for (int number = 1; number <= LAST_SIGNAL; number++)
        signal_numbers[number] = PyLong_FromLong(number);
    pthread_atfork(NULL, NULL, after_fork_in_child);
    return PyErr_Occurred() ? -1 : 0;
}

static PyObject *call_holding(PyObject *function, PyObject *arguments) {
    bool outermost = in_main_thread() && !holding;
    if (outermost)
        start_holding();
    PyObject *result = PyObject_CallObject(function, arguments);
    if (outermost)
        stop_holding();
    return result;
}

PyObject *gw_call_method_uninterrupted(PyObject *object, const char *name, PyObject *arguments) {
    PyObject *method = arguments ? PyObject_GetAttrString(object, name) : NULL;
    PyObject *result = method ? call_holding(method, arguments) : NULL;
    Py_XDECREF(method);
    Py_XDECREF(arguments);
    return result;
}

static PyObject *call_uninterrupted(PyObject *self, PyObject *args) {
    PyObject *function = PyTuple_GetItem(args, 0);
    PyObject *arguments = function ? PyTuple_GetSlice(args, 1, PY_SSIZE_T_MAX) : NULL;
    PyObject *result = arguments ? call_holding(function, arguments) : NULL;
    Py_XDECREF(arguments);
    return result;
}

bool gw_answer_signals(void) {
    if (!in_main_thread())
        return true;
    if (!holding)
        return PyErr_CheckSignals() == 0;
    if (arrived) {
        stop_holding();
        start_holding(); /* which runs the handlers */
    }
    if (PyList_Size(deferred) == 0)
        return true;
    raise_oldest();
    return false;
}

/* For long work inside call_uninterrupted, at a point where an exception does no harm. */
static PyObject *answer_interrupt(PyObject *self, PyObject *args) {
    return gw_answer_signals() ? Py_NewRef(Py_None) : NULL;
}

/* Calls enter(), and returns the result that it is given. An __enter__ written in Python could be
 * interrupted between the two, and its __exit__ would never run. */
static PyObject *enter_and_return(PyObject *self, PyObject *args) {
    PyObject *enter, *result;
    if (!PyArg_UnpackTuple(args, "enter_and_return", 2, 2, &enter, &result))
        return NULL;
    PyObject *entered = PyObject_CallNoArgs(enter);
    if (!entered)
        return NULL;
    Py_DECREF(entered);
    return Py_NewRef(result);
}

PyMethodDef gw_interrupt_methods[] = {
    GW_METHOD(call_uninterrupted),
    GW_METHOD(answer_interrupt),
    GW_METHOD(enter_and_return),
    {0},
};
