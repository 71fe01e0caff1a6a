/* A context's threads, which last from one job to the next, and the parallel-for on them. */
#ifndef SEINE_BASE_THREADS_H
#define SEINE_BASE_THREADS_H

#include <pthread.h>

#include "src/base/stop.h"

typedef struct seine_thread seine_thread;

/* Starts zeroed but for the lock. It grows to the most threads that have been busy at once, so a
 * job never waits for a thread and may start jobs of its own. */
typedef struct {
    pthread_mutex_t lock;
    seine_thread *idle;
} seine_thread_pool;

/* Every job must have been joined. */
void seine_thread_pool_free(seine_thread_pool *pool);

/* Runs a function on another thread, and adds that to the list `running`, which starts null. */
SEINE_MUST_CHECK seine_status seine_thread_start(seine_thread_pool *pool,
                                                 void (*function)(void *argument), void *argument,
                                                 seine_thread **running, seine_error *err);
/* Waits until the functions of a list have returned, and empties it. */
void seine_threads_join(seine_thread_pool *pool, seine_thread **running);

/* What a loop's body is called with. */
typedef struct {
    void *shared;
    void *local; /* this thread's `local_bytes`, zeroed at the start of the loop */
    uint64_t item;
    unsigned thread; /* from 0, which is the caller's */
} seine_iteration;

typedef struct {
    uint64_t n_items;
    unsigned n_threads; /* at most */
    seine_status (*body)(const seine_iteration *, seine_error *);
    void *shared;
    size_t local_bytes;
    /* May be null. Each thread's last call, which frees `local` and gives the thread's status. */
    seine_status (*finish)(const seine_iteration *, seine_status, seine_error *);
    _Atomic bool *failed; /* may be null; a failure sets it, which other threads may wait for */
} seine_loop;

/* The `finish` of a loop whose `local` is a seine_buffer. */
seine_status seine_free_local_buffer(const seine_iteration *at, seine_status status,
                                     seine_error *err);

/* Thread t starts with item t, so the first n_threads items run at once and may wait for each
 * other. The rest are taken in rising order, until one fails. Gives the failure of the lowest item.
 * If the threads cannot be had, no item runs, which is SEINE_RANKS_LOST. */
SEINE_MUST_CHECK seine_status seine_parallel_for(seine_thread_pool *pool, const seine_loop *loop,
                                                 seine_error *err);

#endif
