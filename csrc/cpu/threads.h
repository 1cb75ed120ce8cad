/* One pool of pthreads. OpenMP is avoided because libgomp hangs in a forked child. */
#ifndef GW_THREADS_H
#define GW_THREADS_H

#include <stdbool.h>
#include <stdint.h>

enum { GW_MAX_THREADS = 1024 };

typedef void gw_task(void *context, int64_t task);

void gw_set_threads(int count);
/* While `alone`, the calling thread runs its jobs without the pool's threads. */
void gw_work_alone(bool alone);

/* Returns when every task has run. The caller works too; jobs from several callers take turns. */
void gw_parallel_for(int64_t tasks, int max_workers, gw_task *run, void *context);

/* The same over 0 to count - 1, in spans of `size`. */
typedef void gw_span_function(const void *context, int64_t begin, int64_t end);
void gw_parallel_spans(int64_t count, int64_t size, gw_span_function *visit, const void *context);

#endif
