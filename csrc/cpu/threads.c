#include "threads.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>

#include "gridwave.h"

typedef struct {
    gw_task *run;
    void *context;
    int64_t tasks;
    atomic_int_fast64_t next_task;
} job;

typedef struct {
    pthread_mutex_t turn; /* held for the length of a job */
    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t posted, finished;
    job *current;
    int helpers; /* threads started */
    int seats;   /* helpers that may still join the current job */
    int working;
} thread_pool;

#define EMPTY_POOL                                                                                 \
    {                                                                                              \
        .turn = PTHREAD_MUTEX_INITIALIZER, .lock = PTHREAD_MUTEX_INITIALIZER,                      \
        .posted = PTHREAD_COND_INITIALIZER, .finished = PTHREAD_COND_INITIALIZER                   \
    }

static thread_pool pool = EMPTY_POOL;
static atomic_int thread_limit = 1;

/* A forked child has none of the helpers, and may have inherited a held lock. */
static void forget_pool(void) {
    pool = (thread_pool)EMPTY_POOL;
}

__attribute__((constructor)) static void watch_for_forks(void) {
    pthread_atfork(NULL, NULL, forget_pool);
}

static void take_tasks(job *work, int worker) {
    for (int64_t task; (task = atomic_fetch_add(&work->next_task, 1)) < work->tasks;)
        work->run(work->context, task, worker);
}

static void *help(void *unused) {
    pthread_mutex_lock(&pool.lock);
    for (;;) {
        while (pool.seats == 0)
            pthread_cond_wait(&pool.posted, &pool.lock);
        job *work = pool.current;
        int worker = pool.seats--;
        pool.working++;
        pthread_mutex_unlock(&pool.lock);

        take_tasks(work, worker);

        pthread_mutex_lock(&pool.lock);
        pool.seats = 0; /* no task is left */
        if (--pool.working == 0)
            pthread_cond_signal(&pool.finished);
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

void gw_parallel_for(int64_t tasks, int max_workers, gw_task *run, void *context) {
    job work = {run, context, tasks, 0};
    int limit = thread_limit;
    int helpers = (int)GW_MIN(tasks, GW_MIN(max_workers, limit)) - 1;
    if (helpers <= 0) {
        take_tasks(&work, 0);
        return;
    }

    pthread_mutex_lock(&pool.turn);
    pthread_mutex_lock(&pool.lock);
    start_helpers(helpers);
    pool.current = &work;
    pool.seats = helpers;
    pthread_cond_broadcast(&pool.posted);
    pthread_mutex_unlock(&pool.lock);

    take_tasks(&work, 0);

    pthread_mutex_lock(&pool.lock);
    pool.seats = 0;
    while (pool.working > 0)
        pthread_cond_wait(&pool.finished, &pool.lock);
    pool.current = NULL;
    pthread_mutex_unlock(&pool.lock);
    pthread_mutex_unlock(&pool.turn);
}
