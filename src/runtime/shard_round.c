#include "src/runtime/shard_round.h"

#include <stdlib.h>

/* Fewer items are not worth waking a thread for. */
enum { LEAST_ITEMS_FOR_THREAD = 1 << 14 };

/* What one rank tells another of one outbox, and of itself. */
typedef struct {
    uint32_t n_items;
    uint16_t table;
    seine_round_flags flags;
    bool has_follow_up; /* after these items, in any of the rank's outboxes */
} header;

typedef struct {
    seine_memory items;
    char *answers; /* null if there are none */
    seine_stream *stream;
} inbox;

struct seine_rounds {
    seine_context *context;
    const seine_protocol *protocol;
    void *tables;
    size_t n_headers; /* outboxes_per_round for each rank */
    header *sent, *received;
    seine_message *messages;
    /* Rounds without answers use them in turn, so that serving overlaps the next transfer. */
    inbox inboxes[2], *inbox;
    unsigned most_servers, n_streams;
    seine_stream **streams; /* by thread; the first thread uses the inbox's instead */

    /* Of the items that are under way. */
    bool is_follow_up;
    seine_outbox *outboxes[SEINE_MOST_OUTBOXES_PER_ROUND];
    unsigned n_outboxes, n_servers;
    uint64_t n_received;
};

seine_status seine_rounds_create(seine_context *context, const seine_protocol *protocol,
                                 void *tables, seine_rounds **rounds, seine_error *err) {
    size_t n_headers = protocol->outboxes_per_round * (size_t)context->comm->size;
    if (!n_headers || protocol->outboxes_per_round > SEINE_MOST_OUTBOXES_PER_ROUND)
        return seine_invalid(err, "a round takes 1 to %d outboxes", SEINE_MOST_OUTBOXES_PER_ROUND);
    seine_rounds *self = *rounds = malloc(sizeof *self);
    if (!self) return seine_no_memory(err);
    unsigned most_servers = context->backend->routing->runs_on_caller ? context->n_threads : 1;
    unsigned n_streams = (unsigned)seine_max(most_servers, protocol->outboxes_per_round);
    *self = (seine_rounds){.context = context,
                           .protocol = protocol,
                           .tables = tables,
                           .n_headers = n_headers,
                           .sent = calloc(n_headers, sizeof(header)),
                           .received = calloc(n_headers, sizeof(header)),
                           .messages = calloc(2 * n_headers, sizeof(seine_message)),
                           .inbox = self->inboxes,
                           .most_servers = most_servers,
                           .n_streams = n_streams,
                           .streams = (seine_stream **)calloc(n_streams, sizeof(seine_stream *))};
    if (!self->sent || !self->received || !self->messages || !self->streams)
        return seine_no_memory(err);
    for (unsigned i = 1; i < n_streams; i++)
        SEINE_TRY(seine_stream_open(&context->device, self->streams + i, err));
    size_t n_items = n_headers * seine_bucket_capacity(context, protocol),
           item_bytes = protocol->first->item_bytes;
    for (inbox *one = self->inboxes; one < self->inboxes + 2; one++) {
        SEINE_TRY(seine_stream_open(&context->device, &one->stream, err));
        SEINE_TRY(seine_memory_alloc(&context->allocator, &one->items,
                                     n_items * (item_bytes + protocol->answer_bytes),
                                     SEINE_FOR_WORK, err));
        if (protocol->answer_bytes) one->answers = (char *)one->items.at + n_items * item_bytes;
    }
    return SEINE_OK;
}

void seine_rounds_destroy(seine_rounds *self) {
    if (!self) return;
    const seine_memory_ops *memory = self->context->backend->memory;
    for (inbox *one = self->inboxes; one < self->inboxes + 2; one++) {
        memory->stream_close(one->stream);
        seine_memory_free(&self->context->allocator, &one->items);
    }
    for (unsigned i = 1; self->streams && i < self->n_streams; i++)
        memory->stream_close(self->streams[i]);
    free((void *)self->streams);
    free(self->messages);
    free(self->received);
    free(self->sent);
    free(self);
}

static seine_stream *stream_of(const seine_rounds *self, unsigned thread) {
    return thread ? self->streams[thread] : self->inbox->stream;
}

static const seine_item_ops *items_of(const seine_rounds *self) {
    return self->is_follow_up ? self->protocol->follow_up : self->protocol->first;
}

/* Whether the outbox has more to send after what is in its buckets. */
static bool has_follow_up(const seine_rounds *self, const seine_outbox *outbox) {
    return self->is_follow_up ? outbox->routed_end < outbox->end : outbox->request.has_follow_up;
}

/* Returns the flags of all ranks joined, and whether any of them has a follow-up. */
static header all_swap_headers(seine_rounds *self, seine_round_flags flags) {
    seine_comm *comm = self->context->comm;
    size_t per_rank = self->protocol->outboxes_per_round;
    header joined = {.flags = flags};
    for (unsigned i = 0; i < self->n_outboxes; i++)
        joined.has_follow_up |= has_follow_up(self, self->outboxes[i]);
    for (size_t i = 0; i < self->n_headers; i++) {
        self->sent[i] = joined;
        if (i % per_rank >= self->n_outboxes) continue;
        const seine_outbox *outbox = self->outboxes[i % per_rank];
        self->sent[i].n_items = seine_outbox_count(outbox, i / per_rank);
        self->sent[i].table = (uint16_t)outbox->request.table;
    }
    comm->ops->swap(comm, self->sent, self->received, per_rank * sizeof(header));
    self->n_received = 0;
    for (const header *one = self->received; one < self->received + self->n_headers; one++) {
        self->n_received += one->n_items;
        joined.flags.busy |= one->flags.busy;
        joined.flags.done &= one->flags.done;
        joined.flags.failed |= one->flags.failed;
        joined.has_follow_up |= one->has_follow_up;
    }
    return joined;
}

/* Moves the items from the outboxes to the inboxes, or their answers back. */
static seine_status all_transfer(seine_rounds *self, bool answers, seine_error *err) {
    seine_comm *comm = self->context->comm;
    size_t size = answers ? self->protocol->answer_bytes : items_of(self)->item_bytes;
    char *held = answers ? self->inbox->answers : self->inbox->items.at;
    seine_message *message = self->messages;
    for (size_t i = 0; i < self->n_headers; held += self->received[i++].n_items * size)
        *message++ = (seine_message){.peer = (int)(i / self->protocol->outboxes_per_round),
                                     .sending = answers,
                                     .bytes = held,
                                     .size = self->received[i].n_items * size};
    /* Each rank starts with itself, so that not all send to one at once. */
    for (size_t step = 0; step < (size_t)comm->size; step++) {
        size_t peer = ((size_t)comm->rank + step) % (size_t)comm->size;
        for (unsigned i = 0; i < self->n_outboxes; i++) {
            const seine_buckets *buckets = &self->outboxes[i]->buckets;
            char *first = answers ? buckets->answers : buckets->items;
            *message++ =
                (seine_message){.peer = (int)peer,
                                .sending = !answers,
                                .bytes = first + peer * buckets->capacity * size,
                                .size = seine_outbox_count(self->outboxes[i], peer) * size};
        }
    }
    return comm->ops->exchange_device(comm, self->inbox->stream, self->messages,
                                      (size_t)(message - self->messages), err);
}

static seine_status serve_range(const seine_rounds *self, seine_stream *stream, unsigned table,
                                uint64_t begin, uint64_t end, seine_error *err) {
    const seine_item_ops *items = items_of(self);
    char *answers = self->inbox->answers;
    if (begin >= end) return SEINE_OK;
    return items->serve(self->tables, table, stream,
                        (char *)self->inbox->items.at + begin * items->item_bytes, end - begin,
                        answers ? answers + begin * self->protocol->answer_bytes : NULL, err);
}

/* Serves an equal share of the inbox, in as few calls as its items' tables allow. */
static seine_status serve_share(const seine_iteration *at, seine_error *err) {
    const seine_rounds *self = at->shared;
    seine_stream *stream = stream_of(self, at->thread);
    uint64_t begin = self->n_received * at->item / self->n_servers,
             end = self->n_received * (at->item + 1) / self->n_servers, offset = 0;
    unsigned table = 0;
    for (const header *one = self->received; one < self->received + self->n_headers;
         offset += one++->n_items) {
        if (!one->n_items || one->table == table) continue;
        SEINE_TRY(serve_range(self, stream, table, begin, seine_min(offset, end), err));
        begin = seine_max(begin, offset);
        table = one->table;
    }
    SEINE_TRY(serve_range(self, stream, table, begin, end, err));
    return at->thread ? seine_wait(&self->context->allocator, stream, err) : SEINE_OK;
}

static seine_status all_send_and_serve(seine_rounds *self, seine_error *err) {
    SEINE_TRY(all_transfer(self, false, err));
    self->n_servers =
        (unsigned)seine_min(self->most_servers, self->n_received / LEAST_ITEMS_FOR_THREAD + 1);
    seine_loop loop = {.n_items = self->n_servers,
                       .n_threads = self->n_servers,
                       .body = serve_share,
                       .shared = self};
    return seine_parallel_for(&self->context->threads, &loop, err);
}

/* Places an outbox's answers. Then it is filled with its follow-up, or else leaves the round. */
static seine_status place_and_refill(const seine_iteration *at, seine_error *err) {
    seine_rounds *self = at->shared;
    seine_outbox *outbox = self->outboxes[at->item];
    seine_stream *stream = stream_of(self, at->thread);
    items_of(self)->place(outbox->request.inputs, stream, outbox->routed_begin, &outbox->buckets);
    if (has_follow_up(self, outbox))
        return seine_outbox_fill(outbox, self->context, self->protocol, true, stream,
                                 self->is_follow_up ? outbox->routed_end : outbox->routed_begin,
                                 err);
    self->outboxes[at->item] = NULL;
    return seine_wait(&self->context->allocator, stream, err);
}

static seine_status all_take_answers(seine_rounds *self, seine_error *err) {
    SEINE_TRY(all_transfer(self, true, err));
    seine_loop loop = {.n_items = self->n_outboxes,
                       .n_threads = self->n_outboxes,
                       .body = place_and_refill,
                       .shared = self};
    SEINE_TRY(seine_parallel_for(&self->context->threads, &loop, err));
    self->n_outboxes = 0;
    for (unsigned i = 0; i < loop.n_items; i++)
        if (self->outboxes[i]) self->outboxes[self->n_outboxes++] = self->outboxes[i];
    return SEINE_OK;
}

seine_status seine_all_run_round(seine_rounds *self, seine_outbox *outboxes,
                                 seine_round_flags *flags, seine_error *err) {
    self->is_follow_up = false;
    for (self->n_outboxes = 0; outboxes; outboxes = outboxes->next)
        self->outboxes[self->n_outboxes++] = outboxes;
    header joined = all_swap_headers(self, *flags);
    *flags = joined.flags;
    for (inbox *one = self->inboxes; flags->done && one < self->inboxes + 2; one++)
        SEINE_TRY(seine_wait(&self->context->allocator, one->stream, err));
    if (!flags->busy) return SEINE_OK;

    seine_count(&self->context->statistics, SEINE_COUNT_SHARD_ROUNDS, 1);
    if (!self->protocol->answer_bytes) {
        self->inbox = self->inboxes + (self->inbox == self->inboxes);
        return all_send_and_serve(self, err);
    }
    for (;; joined = all_swap_headers(self, *flags)) {
        SEINE_TRY(all_send_and_serve(self, err));
        SEINE_TRY(all_take_answers(self, err));
        if (!joined.has_follow_up) return SEINE_OK;
        self->is_follow_up = true;
    }
}
