#include "src/base/threads.h"

#include <errno.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/math/bits.h"
#include "src/base/buffer.h"

enum { CACHE_LINE_BYTES = 64 };

struct seine_thread {
    pthread_t id;
    sem_t has_job, is_done;
    void (*function)(void *argument); /* null ends the thread */
    void *argument;
    seine_thread *next; /* among the idle, or in its starter's list */
};

static void await(sem_t *semaphore) {
    while (sem_wait(semaphore) && errno == EINTR) {
    }
}

static void *serve(void *argument) {
    seine_thread *self = argument;
    for (await(&self->has_job); self->function; await(&self->has_job)) {
        self->function(self->argument);
        sem_post(&self->is_done);
    }
    return NULL;
}

static void push(seine_thread **list, seine_thread *thread) {
    thread->next = *list;
    *list = thread;
}

static seine_thread *pop(seine_thread **list) {
    seine_thread *thread = *list;
    if (thread) *list = thread->next;
    return thread;
}

/* Moves an idle thread, or a new one, to the front of `list`. */
static seine_status take(seine_thread_pool *pool, seine_thread **list, seine_error *err) {
    pthread_mutex_lock(&pool->lock);
    seine_thread *thread = pop(&pool->idle);
    pthread_mutex_unlock(&pool->lock);
    if (!thread) {
        if (!(thread = calloc(1, sizeof *thread))) return seine_no_memory(err);
        sem_init(&thread->has_job, 0, 0);
        sem_init(&thread->is_done, 0, 0);
        int refusal = pthread_create(&thread->id, NULL, serve, thread);
        if (refusal) {
            free(thread);
            errno = refusal;
            return seine_fail_errno(err, "cannot start a thread");
        }
    }
    push(list, thread);
    return SEINE_OK;
}

static void give_back(seine_thread_pool *pool, seine_thread **list) {
    pthread_mutex_lock(&pool->lock);
    for (seine_thread *thread; (thread = pop(list));)
        push(&pool->idle, thread);
    pthread_mutex_unlock(&pool->lock);
}

static void give_job(seine_thread *thread, void (*function)(void *), void *argument) {
    thread->function = function;
    thread->argument = argument;
    sem_post(&thread->has_job);
}

void seine_thread_pool_free(seine_thread_pool *pool) {
    for (seine_thread *thread; (thread = pop(&pool->idle));) {
        give_job(thread, NULL, NULL);
        pthread_join(thread->id, NULL);
        free(thread);
    }
}

seine_status seine_thread_start(seine_thread_pool *pool, void (*function)(void *), void *argument,
                                seine_thread **running, seine_error *err) {
    SEINE_TRY(take(pool, running, err));
    give_job(*running, function, argument);
    return SEINE_OK;
}

void seine_threads_join(seine_thread_pool *pool, seine_thread **running) {
    for (seine_thread *thread = *running; thread; thread = thread->next)
        await(&thread->is_done);
    give_back(pool, running);
}

typedef struct {
    const seine_loop *loop;
    _Atomic uint64_t next_item;
    _Atomic bool has_failed;
} loop_state;

typedef struct {
    loop_state *state;
    seine_iteration at;
    seine_status status;
    seine_error err;
} thread_state;

static void run_items(void *argument) {
    thread_state *self = argument;
    loop_state *state = self->state;
    const seine_loop *loop = state->loop;
    do
        self->status = loop->body(&self->at, &self->err);
    while (!self->status && !state->has_failed &&
           (self->at.item = state->next_item++) < loop->n_items);
    if (self->status) state->has_failed = true;
    if (self->status && loop->failed) *loop->failed = true;
    if (loop->finish) self->status = loop->finish(&self->at, self->status, &self->err);
}

static seine_status first_failure(const thread_state *threads, unsigned count, seine_error *err) {
    const thread_state *first = threads;
    for (const thread_state *one = threads + 1; one < threads + count; one++)
        if (seine_failure_replaces(one->status, first->status) ||
            (one->status && one->status != SEINE_STOPPED && one->at.item < first->at.item))
            first = one;
    if (first->status) *err = first->err;
    return first->status;
}

seine_status seine_parallel_for(seine_thread_pool *pool, const seine_loop *loop, seine_error *err) {
    unsigned n_threads = (unsigned)seine_min(seine_max(loop->n_threads, 1), loop->n_items);
    if (!n_threads) return SEINE_OK;
    loop_state state = {.loop = loop, .next_item = n_threads};
    size_t stride = seine_round_up(loop->local_bytes + 1, CACHE_LINE_BYTES);
    thread_state *threads = malloc(n_threads * sizeof *threads);
    char *locals = calloc(n_threads, stride);
    seine_thread *others = NULL;
    seine_status status = threads && locals ? SEINE_OK : seine_no_memory(err);
    for (unsigned i = 0; !status && i < n_threads; i++) {
        threads[i].state = &state;
        threads[i].at = (seine_iteration){
            .shared = loop->shared, .local = locals + i * stride, .item = i, .thread = i};
        if (i) status = take(pool, &others, err);
    }
    if (status) {
        /* Other ranks may be waiting for items that never ran. */
        give_back(pool, &others);
        status = SEINE_RANKS_LOST;
    } else {
        thread_state *next = threads + 1;
        for (seine_thread *thread = others; thread; thread = thread->next)
            give_job(thread, run_items, next++);
        run_items(threads);
        seine_threads_join(pool, &others);
        status = first_failure(threads, n_threads, err);
    }
    free(threads);
    free(locals);
    return status;
}

seine_status seine_free_local_buffer(const seine_iteration *at, seine_status status,
                                     seine_error *err) {
    (void)err;
    seine_buffer_free(at->local);
    return status;
}
