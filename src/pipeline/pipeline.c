#include "src/pipeline/pipeline.h"

#include <stdlib.h>

#include "src/pipeline/feed_state.h"

typedef struct {
    const seine_consumer *consumer;
    unsigned n_threads, n_states;
    seine_feed_state *states;
    char *feed_memory;
    _Atomic bool has_failed;

    pthread_mutex_t lock; /* guards the rest, the states and the pools */
    pthread_cond_t has_work;
    seine_pools pools;
    size_t n_feeds_begun;
    unsigned n_open, n_computing, n_waiting, n_members, next_home;
    seine_thread *threads;
    seine_status status;
    seine_error err;
} pipeline;

static bool should_stop(void *owner) {
    pipeline *self = owner;
    seine_context *context = self->consumer->context;
    return self->has_failed || seine_should_stop(&context->group) ||
           (self->consumer->over_ranks && seine_should_stop(&context->side_group));
}

static void note_failure(pipeline *self, seine_status status, const seine_error *err) {
    if (!seine_failure_replaces(status, self->status)) return;
    self->status = status;
    self->err = *err;
    self->has_failed = true;
}

static size_t feed_stride(const pipeline *self) {
    return seine_round_up(self->consumer->feed_bytes + 1, 64);
}

static void begin_feed(pipeline *self, seine_feed_state *state) {
    char *own = self->feed_memory + (size_t)(state - self->states) * feed_stride(self);
    *state = (seine_feed_state){
        .pools = &self->pools,
        .stop = {.requested = should_stop, .owner = self},
        .all_threads = self->n_threads,
        .feed = {.number = self->n_feeds_begun++, .own = memset(own, 0, feed_stride(self))}};
    self->n_open++;
}

static void end_feed(pipeline *self, seine_feed_state *state) {
    note_failure(self, state->status, &state->err);
    state->open_bytes = 0;
    self->n_open--;
    if (!self->status && self->n_feeds_begun < self->consumer->n_feeds) begin_feed(self, state);
    if (!self->n_open) pthread_cond_broadcast(&self->has_work);
}

/* A thread keeps to one feed while that has work, whose text is in its cache. */
static seine_feed_state *find_task(pipeline *self, unsigned home, seine_task *task) {
    uint64_t open_bytes = 0;
    for (unsigned i = 0; i < self->n_states; i++)
        open_bytes += self->states[i].open_bytes;
    for (unsigned i = 0; i < self->n_states; i++) {
        seine_feed_state *state = self->states + (home + i) % self->n_states;
        state->n_threads = (unsigned)seine_div_up(self->n_threads, self->n_open);
        state->others_bytes = open_bytes - state->open_bytes;
        if (state->step != SEINE_FEED_IS_CLOSED &&
            seine_schedule_offer(state, self->n_computing < self->n_threads, task))
            return state;
    }
    return NULL;
}

static void wake(void *owner) {
    pipeline *self = owner;
    pthread_mutex_lock(&self->lock);
    pthread_cond_signal(&self->has_work);
    pthread_mutex_unlock(&self->lock);
}

static void serve(void *shared);

/* Keeps n_threads threads beside those that wait. */
static void fill_pool(pipeline *self) {
    while (self->n_members < self->n_threads + self->n_waiting && !self->status) {
        seine_error err;
        seine_status status = seine_thread_start(&self->consumer->context->threads, serve, self,
                                                 &self->threads, &err);
        note_failure(self, status, &err);
        if (status) return;
        self->n_members++;
    }
}

static void serve(void *shared) {
    pipeline *self = shared;
    seine_task task = {0};
    pthread_mutex_lock(&self->lock);
    for (unsigned home = self->next_home++; self->n_open;) {
        seine_feed_state *state = find_task(self, home, &task);
        if (!state) {
            pthread_cond_wait(&self->has_work, &self->lock);
            continue;
        }
        unsigned *n_running = task.waits ? &self->n_waiting : &self->n_computing;
        ++*n_running;
        fill_pool(self);
        /* There may be more to do, and whoever finds some wakes the next. */
        pthread_cond_signal(&self->has_work);
        pthread_mutex_unlock(&self->lock);
        seine_schedule_run(state, &task);
        pthread_mutex_lock(&self->lock);
        --*n_running;
        seine_schedule_finish(state, &task);
        if (state->step == SEINE_FEED_IS_CLOSED) end_feed(self, state);
    }
    pthread_mutex_unlock(&self->lock);
}

seine_status seine_pipeline_consume(const seine_consumer *consumer, seine_error *err) {
    /* A feed on the device needs little of a thread, so as many run as the plan has room for. */
    unsigned on_device =
        seine_plan_device(consumer).n_files / (consumer->framing.references ? 1 : 2);
    uint64_t most_at_once =
        consumer->most_at_once ? seine_max(consumer->most_at_once, on_device) : 1;
    pipeline self = {.consumer = consumer,
                     .n_threads =
                         consumer->n_threads ? consumer->n_threads : consumer->context->n_threads,
                     .n_states = (unsigned)seine_min(most_at_once, consumer->n_feeds),
                     .lock = PTHREAD_MUTEX_INITIALIZER,
                     .has_work = PTHREAD_COND_INITIALIZER};
    self.states = calloc(self.n_states + 1, sizeof *self.states);
    self.feed_memory = calloc(self.n_states + 1, feed_stride(&self));
    if (self.states && self.feed_memory) {
        seine_pools_init(&self.pools, consumer);
        self.pools.wake = (seine_wake){.call = wake, .pool = &self};
        for (unsigned i = 0; i < self.n_states; i++)
            begin_feed(&self, self.states + i);
        self.n_members = 1;
        serve(&self);
        seine_threads_join(&consumer->context->threads, &self.threads);
        seine_pools_free(&self.pools);
    } else {
        /* Other ranks may be waiting for this one's feed. */
        seine_error_set(&self.err, "out of memory");
        self.status = consumer->over_ranks ? SEINE_RANKS_LOST : SEINE_NO_MEMORY;
    }
    free(self.feed_memory);
    free(self.states);
    if (self.status) *err = self.err;
    return self.status;
}
