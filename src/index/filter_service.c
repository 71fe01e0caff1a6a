#include "src/index/filter_service.h"

#include <stdlib.h>

#include "src/base/clock.h"

typedef struct {
    seine_kmers kmers;
    uint64_t *hits, *doubtful;
} planes;

typedef struct request {
    planes batch;
    struct request *next;
    bool served;
} request;

typedef struct {
    uint64_t n_symbols;
    bool done, failed;
} round_report;

struct seine_service {
    seine_index *index;
    seine_filter_op op;
    seine_service_body body;
    void *user;

    /* Only for shards. */
    seine_exchange exchange;
    seine_memory gathered;
    round_report *reports;
    planes round;
    bool second_step;
    pthread_mutex_t lock;
    pthread_cond_t answered;
    request *first, **last;
    bool body_done, body_failed;
};

/* The main tier first; then, once `doubtful` is known from all shards, the overflow tier. */
static void run_step(const seine_service *self, seine_stream *stream, const planes *batch,
                     bool second) {
    const seine_backend *backend = self->index->context->backend;
    const seine_filter *filter = &self->index->filter;
    seine_kmers doubtful = batch->kmers;
    doubtful.starts = batch->doubtful;
    if (!second && self->op == SEINE_INSERT)
        backend->filter->insert(stream, filter, &batch->kmers);
    else if (!second)
        backend->filter->lookup_main(stream, filter, &batch->kmers, batch->hits, batch->doubtful);
    else if (self->op == SEINE_INSERT_CROWDED)
        backend->filter->insert_overflow(stream, filter, &doubtful);
    else if (self->op == SEINE_LOOK_UP && filter->overflow.n_blocks)
        backend->filter->lookup_overflow(stream, filter, &doubtful, batch->hits);
}

seine_status seine_filter_apply(seine_service *self, seine_stream *stream, const seine_kmers *kmers,
                                uint64_t *hits, uint64_t *doubtful, seine_error *err) {
    seine_context *context = self->index->context;
    planes batch = {.kmers = *kmers, .hits = hits, .doubtful = doubtful};
    if (!self->index->sharded && self->op == SEINE_LOOK_UP) {
        context->backend->filter->lookup(stream, &self->index->filter, kmers, hits, doubtful);
        return SEINE_OK;
    }
    if (!self->index->sharded) {
        run_step(self, stream, &batch, false);
        run_step(self, stream, &batch, true);
        return SEINE_OK;
    }
    SEINE_TRY(seine_wait(&context->allocator, stream, err));
    unsigned bits = self->index->filter.shape.symbol_bits;
    uint64_t step = context->workspaces.batch_symbols;
    for (uint64_t at = 0; at < kmers->n_positions; at += step) {
        uint64_t first_word = seine_packed_words(at, bits);
        request own = {
            .batch = {.kmers = {.words = kmers->words + first_word,
                                .starts = kmers->starts + at / 64,
                                .n_words =
                                    seine_min(kmers->n_words - first_word,
                                              seine_packed_words(step + SEINE_GROUP_SYMBOLS, bits)),
                                .n_positions = seine_min(kmers->n_positions - at, step)},
                      .hits = hits ? hits + at / 64 : NULL,
                      .doubtful = doubtful ? doubtful + at / 64 : NULL}};
        pthread_mutex_lock(&self->lock);
        *self->last = &own;
        self->last = &own.next;
        while (!own.served)
            pthread_cond_wait(&self->answered, &self->lock);
        pthread_mutex_unlock(&self->lock);
    }
    return SEINE_OK;
}

/* The CPU backend works on the calling thread, so a round is split among several. */
static seine_status run_part(void *shared, unsigned part, seine_error *err) {
    seine_service *self = shared;
    seine_context *context = self->index->context;
    uint64_t n_groups = self->round.kmers.n_positions / SEINE_GROUP_SYMBOLS;
    uint64_t begin = n_groups * part / context->n_threads * SEINE_GROUP_SYMBOLS;
    uint64_t end = n_groups * (part + 1) / context->n_threads * SEINE_GROUP_SYMBOLS;
    uint64_t first_word = seine_packed_words(begin, self->index->filter.shape.symbol_bits);
    planes own = {{self->round.kmers.words + first_word, self->round.kmers.starts + begin / 64,
                   self->round.kmers.n_words - first_word, end - begin},
                  self->round.hits + begin / 64,
                  self->round.doubtful + begin / 64};
    seine_stream stream = {.device = &context->device};
    run_step(self, &stream, &own, self->second_step);
    return seine_wait(&context->allocator, &stream, err);
}

static seine_status run_round_step(seine_service *self, bool second, seine_error *err) {
    seine_context *context = self->index->context;
    self->second_step = second;
    if (context->backend->uses_host_memory)
        return seine_team_run(context->n_threads, run_part, self, err);
    run_step(self, context->stream, &self->round, second);
    return seine_wait(&context->allocator, context->stream, err);
}

/* Every rank's batch is gathered into one, in slots of equal size. Each rank touches its own
 * blocks, and the planes of answers are ORed. */
static seine_status run_round(seine_service *self, const planes *batch, uint64_t slot_symbols,
                              seine_error *err) {
    seine_context *context = self->index->context;
    const seine_backend *backend = context->backend;
    seine_comm *comm = context->comm;
    uint64_t slot_words = seine_packed_words(slot_symbols, self->index->filter.shape.symbol_bits);
    uint64_t slot_plane = slot_symbols / 64, n_ranks = (uint64_t)comm->size,
             own = (uint64_t)comm->rank;
    uint64_t *words = self->gathered.at, *starts = words + n_ranks * slot_words,
             plane_words = n_ranks * slot_plane;
    self->round = (planes){{words, starts, n_ranks * slot_words, n_ranks * slot_symbols},
                           starts + plane_words,
                           starts + 2 * plane_words};
    planes mine = batch ? *batch : self->round;
    size_t own_plane_bytes =
        batch ? seine_plane_words(batch->kmers.n_positions) * sizeof(uint64_t) : 0;

    backend->memory->fill(context->stream, starts + own * slot_plane, 0,
                          slot_plane * sizeof *starts);
    backend->memory->copy(context->stream, starts + own * slot_plane, mine.kmers.starts,
                          own_plane_bytes);
    backend->memory->copy(context->stream, words + own * slot_words, mine.kmers.words,
                          batch ? batch->kmers.n_words * sizeof *words : 0);
    SEINE_TRY(comm->table->gather_device(comm, &self->exchange, words, slot_words, err));
    SEINE_TRY(comm->table->gather_device(comm, &self->exchange, starts, slot_plane, err));
    SEINE_TRY(run_round_step(self, false, err));
    if (self->op == SEINE_INSERT) return SEINE_OK;
    if (self->op != SEINE_LOOK_UP || self->index->filter.overflow.n_blocks) {
        SEINE_TRY(
            comm->table->or_device(comm, &self->exchange, self->round.doubtful, plane_words, err));
        SEINE_TRY(run_round_step(self, true, err));
    }
    if (self->op == SEINE_LOOK_UP)
        SEINE_TRY(
            comm->table->or_device(comm, &self->exchange, self->round.hits, plane_words, err));
    backend->memory->copy(context->stream, mine.hits, self->round.hits + own * slot_plane,
                          own_plane_bytes);
    backend->memory->copy(context->stream, mine.doubtful, self->round.doubtful + own * slot_plane,
                          own_plane_bytes);
    return seine_wait(&context->allocator, context->stream, err);
}

static request *take_request(seine_service *self, round_report *report) {
    pthread_mutex_lock(&self->lock);
    request *taken = self->first;
    if (taken && !(self->first = taken->next)) self->last = &self->first;
    *report = (round_report){taken ? taken->batch.kmers.n_positions : 0, self->body_done,
                             self->body_failed};
    pthread_mutex_unlock(&self->lock);
    return taken;
}

/* Goes on, idle or not, until every rank's body has ended. */
static seine_status run_rounds(seine_service *self, seine_error *err) {
    seine_context *context = self->index->context;
    for (bool all_done = false; !all_done;) {
        request *taken = take_request(self, self->reports + context->comm->rank);
        seine_all_gather(&context->group, self->reports, sizeof *self->reports);
        uint64_t longest = 0;
        all_done = true;
        for (int rank = 0; rank < context->comm->size; rank++) {
            longest = seine_max(longest, self->reports[rank].n_symbols);
            all_done &= self->reports[rank].done;
            if (self->reports[rank].failed) context->group.failed = true;
        }
        if (!longest) {
            seine_sleep(2e-4);
        } else if (run_round(self, taken ? &taken->batch : NULL,
                             seine_round_up(longest, SEINE_GROUP_SYMBOLS) + SEINE_GROUP_SYMBOLS,
                             err)) {
            /* The body may be waiting on a peer that will never answer. */
            seine_say(context, SEINE_FATAL, "%s", err->message);
            return SEINE_RANKS_LOST;
        }
        pthread_mutex_lock(&self->lock);
        if (taken) taken->served = true;
        pthread_cond_broadcast(&self->answered);
        pthread_mutex_unlock(&self->lock);
    }
    return SEINE_OK;
}

static seine_status run_side(void *shared, unsigned member, seine_error *err) {
    seine_service *self = shared;
    if (member == 0) return run_rounds(self, err);
    seine_status status = self->body(self, self->user, err);
    if (status == SEINE_RANKS_LOST)
        seine_say(self->index->context, SEINE_FATAL, "%s", err->message);
    pthread_mutex_lock(&self->lock);
    self->body_done = true;
    self->body_failed = status != SEINE_OK;
    pthread_mutex_unlock(&self->lock);
    return status;
}

seine_status seine_all_serve_filter(seine_index *index, seine_filter_op op, seine_service_body body,
                                    void *user, seine_error *err) {
    seine_context *context = index->context;
    seine_service self = {.index = index,
                          .op = op,
                          .body = body,
                          .user = user,
                          .lock = PTHREAD_MUTEX_INITIALIZER,
                          .answered = PTHREAD_COND_INITIALIZER};
    if (!index->sharded) return seine_all_agree(&context->group, body(&self, user, err), err);
    self.last = &self.first;
    size_t n_ranks = (size_t)context->comm->size;
    uint64_t slot_symbols = context->workspaces.batch_symbols + SEINE_GROUP_SYMBOLS;
    size_t slot_words = seine_packed_words(slot_symbols, index->filter.shape.symbol_bits) +
                        3 * seine_plane_words(slot_symbols);
    SEINE_TRY(seine_all_ready_exchange(context, &self.exchange, err));
    SEINE_TRY(seine_all_alloc(&context->group, n_ranks, sizeof *self.reports, &self.reports, err));
    seine_status status =
        seine_memory_alloc(&context->allocator, &self.gathered,
                           n_ranks * slot_words * sizeof(uint64_t), SEINE_FOR_WORK, err);
    status = seine_all_agree(&context->group, status, err);
    if (!status)
        status = seine_all_agree(&context->group, seine_team_run(2, run_side, &self, err), err);
    seine_memory_free(&context->allocator, &self.gathered);
    free(self.reports);
    return status;
}
