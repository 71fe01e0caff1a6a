#include "src/runtime/pipeline.h"

#include <pthread.h>
#include <stdlib.h>

#include "src/base/team.h"
#include "src/runtime/pipeline_link.h"

typedef struct pipeline pipeline;

typedef struct {
    seine_turn base;
    pipeline *owner;
    uint64_t number;
    seine_tile tile;
    seine_result result;
    bool worked;
    seine_status status;
    seine_error err;
} slot;

struct pipeline {
    const seine_stages *stages;
    seine_comm *comm;
    const unsigned *workers;
    slot *slots;
    unsigned window;

    pthread_mutex_t lock;
    pthread_cond_t can_draw, advanced;
    uint64_t n_drawn, n_retired;
    slot *exclusive; /* drawn by a stand-in, and waiting for a worker of rank 0 */
    bool drawing, exhausted, retiring;
    seine_status status;
    seine_error err;
};

unsigned seine_pipeline_window(const unsigned *workers, int n_ranks) {
    unsigned total = 0;
    for (int rank = 0; rank < n_ranks; rank++)
        total += workers[rank];
    return total + total / 2 + 1;
}

/* The functions from here to `drive` hold the lock, except around the stages. */

static void halt(pipeline *self, seine_status status, const seine_error *err) {
    if (self->status) return;
    self->status = status;
    self->err = *err;
    self->stages->cancel(self->stages->user);
    pthread_cond_broadcast(&self->can_draw);
    pthread_cond_broadcast(&self->advanced);
}

static seine_status wait_for_turn(slot *own, seine_error *err) {
    pipeline *self = own->owner;
    while (self->n_retired != own->number && !self->status)
        pthread_cond_wait(&self->advanced, &self->lock);
    return self->status ? seine_stopped(err) : SEINE_OK;
}

static seine_status retire(slot *own, bool whole, seine_error *err) {
    const seine_stages *stages = own->owner->stages;
    pthread_mutex_unlock(&own->owner->lock);
    seine_status status = stages->retire(stages->user, &own->tile, &own->result, whole, err);
    seine_result_clear(&own->result);
    pthread_mutex_lock(&own->owner->lock);
    return status;
}

/* Whoever finishes the oldest tile retires it and those after it that are ready. */
static void retire_ready(pipeline *self) {
    if (self->retiring) return;
    self->retiring = true;
    for (slot *oldest;
         !self->status && (oldest = self->slots + self->n_retired % self->window)->worked;) {
        if (!oldest->status) oldest->status = retire(oldest, true, &oldest->err);
        if (oldest->status) halt(self, oldest->status, &oldest->err);
        oldest->worked = false;
        self->n_retired++;
        pthread_cond_broadcast(&self->advanced);
        pthread_cond_signal(&self->can_draw);
    }
    self->retiring = false;
}

static void end_drawing(pipeline *self) {
    self->drawing = false;
    if (self->exhausted)
        pthread_cond_broadcast(&self->can_draw);
    else
        pthread_cond_signal(&self->can_draw);
}

/* Null when there is no more work. A failure to draw takes its place in the order as a tile. */
static slot *take_tile(pipeline *self, bool on_rank_0) {
    while (!self->status && !self->exhausted) {
        if (self->exclusive && on_rank_0) {
            slot *own = self->exclusive;
            self->exclusive = NULL;
            return own;
        }
        if (self->drawing || self->n_drawn - self->n_retired == self->window) {
            pthread_cond_wait(&self->can_draw, &self->lock);
            continue;
        }
        self->drawing = true;
        slot *own = self->slots + self->n_drawn % self->window;
        own->number = self->n_drawn;
        own->tile = (seine_tile){0};
        bool none_left = false;
        pthread_mutex_unlock(&self->lock);
        own->status = self->stages->draw(self->stages->user, &own->tile, &none_left, &own->err);
        pthread_mutex_lock(&self->lock);
        self->exhausted = own->status || none_left;
        if (self->exhausted) own->tile.exclusive = false;
        if (!own->tile.exclusive) end_drawing(self);
        if (none_left && !own->status) break;
        self->n_drawn++;
        if (!own->tile.exclusive || on_rank_0) return own;
        self->exclusive = own;
        pthread_cond_broadcast(&self->can_draw);
    }
    return NULL;
}

static seine_status hand_in_here(seine_turn *turn, seine_error *err) {
    slot *own = (slot *)turn;
    pthread_mutex_lock(&own->owner->lock);
    seine_status status = wait_for_turn(own, err);
    if (!status) status = retire(own, false, err);
    pthread_mutex_unlock(&own->owner->lock);
    return status;
}

static seine_link link_of(const pipeline *self, unsigned member) {
    seine_link link = {self->comm, 0, (int)member};
    while ((unsigned)link.channel >= self->workers[link.peer])
        link.channel -= (int)self->workers[link.peer++];
    return link;
}

static seine_status drive(void *shared, unsigned member, seine_error *unused) {
    (void)unused;
    pipeline *self = shared;
    const seine_stages *stages = self->stages;
    seine_link link = link_of(self, member);
    pthread_mutex_lock(&self->lock);
    for (slot *own; (own = take_tile(self, link.peer == 0));) {
        if (own->tile.exclusive) own->status = wait_for_turn(own, &own->err);
        pthread_mutex_unlock(&self->lock);
        if (!own->status)
            own->status = link.peer ? seine_link_work(link, &own->tile, &own->base, &own->err)
                                    : stages->work(stages->user, member, &own->tile, &own->result,
                                                   &own->base, &own->err);
        pthread_mutex_lock(&self->lock);
        self->exhausted |= own->status && own->tile.exclusive;
        if (own->tile.exclusive) end_drawing(self);
        own->worked = true;
        retire_ready(self);
    }
    pthread_mutex_unlock(&self->lock);
    if (link.peer) seine_link_dismiss(link);
    return SEINE_OK;
}

static seine_status serve(void *shared, unsigned member, seine_error *unused) {
    (void)unused;
    const pipeline *self = shared;
    seine_link_serve((seine_link){self->comm, 0, (int)member}, self->stages);
    return SEINE_OK;
}

seine_status seine_turn_hand_in(seine_turn *turn, seine_error *err) {
    return turn->hand_in(turn, err);
}

seine_status seine_pipeline_run(const seine_stages *stages, seine_comm *comm,
                                const unsigned *workers, seine_error *err) {
    pipeline self = {.stages = stages,
                     .comm = comm,
                     .workers = workers,
                     .lock = PTHREAD_MUTEX_INITIALIZER,
                     .can_draw = PTHREAD_COND_INITIALIZER,
                     .advanced = PTHREAD_COND_INITIALIZER};
    if (comm && comm->rank) return seine_team_run(workers[comm->rank], serve, &self, err);
    int n_ranks = comm ? comm->size : 1;
    unsigned n_members = 0;
    for (int rank = 0; rank < n_ranks; rank++)
        n_members += workers[rank];
    self.window = seine_pipeline_window(workers, n_ranks);
    self.slots = calloc(self.window, sizeof *self.slots);
    if (!self.slots) {
        seine_error_set(err, "out of memory");
        return SEINE_RANKS_LOST;
    }
    for (slot *one = self.slots; one < self.slots + self.window; one++) {
        one->base = (seine_turn){hand_in_here, &one->result};
        one->owner = &self;
    }
    seine_status status = seine_team_run(n_members, drive, &self, err);
    if (!status && (status = self.status)) *err = self.err;
    for (unsigned i = 0; i < self.window; i++)
        seine_result_free(&self.slots[i].result);
    free(self.slots);
    return status;
}
