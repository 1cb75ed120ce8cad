/* Atomics and futexes rather than a mutex and a condition: helpers woken together would queue up
 * for the mutex and fall asleep again, and a wake-up costs as much as a short job. */
#include "threads.h"

#include <linux/futex.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "gridwave.h"

enum { POLL_NANOSECONDS = 50 * 1000 }; /* about what going to sleep and waking would cost */

typedef struct {
    gw_task *run;
    void *context;
    int64_t tasks;
    atomic_int_fast64_t next_task;
} job;

typedef struct {
    pthread_mutex_t turn; /* held for the length of a job */
    job *current;
    int helpers;        /* threads started */
    atomic_int seats;   /* helpers that may still join the current job */
    atomic_int working; /* helpers that have joined it, or are trying to */
} thread_pool;

static thread_pool pool = {.turn = PTHREAD_MUTEX_INITIALIZER};
static atomic_int thread_limit = 1;
static _Thread_local bool is_alone;

/* A forked child has none of the helpers, and may have inherited a held lock. */
static void forget_pool(void) {
    pool = (thread_pool){.turn = PTHREAD_MUTEX_INITIALIZER};
}

__attribute__((constructor)) static void watch_for_forks(void) {
    pthread_atfork(NULL, NULL, forget_pool);
}

static int64_t nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

/* Spins for a while, then sleeps until `wake`. It may return before the word has changed. */
static void wait_for_change(atomic_int *word, int seen) {
    for (int64_t start = nanoseconds(); *word == seen;) {
        if (nanoseconds() - start > POLL_NANOSECONDS) {
            syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, seen, NULL);
            return;
        }
    }
}

static void wake(atomic_int *word, int threads) {
    syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, threads);
}

static void take_tasks(job *work) {
    for (int64_t task; (task = atomic_fetch_add(&work->next_task, 1)) < work->tasks;)
        work->run(work->context, task);
}

/* A helper counts as working before it takes a seat, so the job cannot end under it. */
static void *help(void *unused) {
    for (;;) {
        while (pool.seats == 0)
            wait_for_change(&pool.seats, 0);
        pool.working++;
        int seat = pool.seats;
        while (seat > 0 && !atomic_compare_exchange_weak(&pool.seats, &seat, seat - 1))
            continue;
        if (seat > 0) {
            take_tasks(pool.current);
            pool.seats = 0; /* no task is left */
        }
        if (--pool.working == 0)
            wake(&pool.working, 1);
    }
    return unused;
}

/* If the system refuses a thread, the job runs on those that exist. */
static void start_helpers(int wanted) {
    if (pool.helpers >= wanted)
        return;
    sigset_t all, before; /* helpers inherit the mask, which leaves signals to Python's threads */
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    for (pthread_t thread; pool.helpers < wanted; pool.helpers++) {
        if (pthread_create(&thread, NULL, help, NULL) != 0)
            break;
        pthread_detach(thread);
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void gw_set_threads(int count) {
    thread_limit = count;
}

void gw_work_alone(bool alone) {
    is_alone = alone;
}

void gw_parallel_for(int64_t tasks, int max_workers, gw_task *run, void *context) {
    job work = {run, context, tasks, 0};
    int limit = is_alone ? 1 : thread_limit;
    int helpers = (int)GW_MIN(tasks, GW_MIN(max_workers, limit)) - 1;
    if (helpers <= 0) {
        take_tasks(&work);
        return;
    }

    pthread_mutex_lock(&pool.turn);
    start_helpers(helpers);
    pool.current = &work;
    pool.seats = helpers;
    wake(&pool.seats, helpers);

    take_tasks(&work);

    pool.seats = 0;
    for (int working; (working = pool.working) > 0;)
        wait_for_change(&pool.working, working);
    pool.current = NULL;
    pthread_mutex_unlock(&pool.turn);
}

typedef struct {
    int64_t count, size;
    gw_span_function *visit;
    const void *context;
} span_job;

static void run_span(void *context, int64_t task) {
    const span_job *spans = context;
    spans->visit(spans->context, task * spans->size,
                 GW_MIN((task + 1) * spans->size, spans->count));
}

void gw_parallel_spans(int64_t count, int64_t size, gw_span_function *visit, const void *context) {
    span_job spans = {count, size, visit, context};
    gw_parallel_for(GW_CEIL_DIV(count, size), GW_MAX_THREADS, run_span, &spans);
}
