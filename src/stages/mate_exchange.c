#include "src/stages/mate_exchange.h"

#include <stdlib.h>

/* Consecutive records of one chunk, whose rows and text follow as two parcels. */
typedef struct {
    uint64_t first_record;
    uint32_t n_records, text_begin, text_bytes;
    uint32_t landing; /* where the receiver puts the text */
} label;

typedef struct {
    seine_group *group;
    const uint64_t *bounds;
    seine_text_chunk *mates;
    seine_buffer labels_out, labels_in, parcels;
    seine_text *outgoing;
    uint64_t *sizes;
} exchange;

static void add_parcels(exchange *self, int peer, bool sending, const label *piece,
                        seine_record *rows, char *text) {
    seine_parcel both[] = {
        {.peer = peer, .sending = sending, .bytes = rows, .size = piece->n_records * sizeof *rows},
        {.peer = peer, .sending = sending, .bytes = text, .size = piece->text_bytes}};
    seine_buffer_add(&self->parcels, both, sizeof both);
}

/* Records rise with the chunks and with the ranks, so the labels come out in rank order. */
static void list_outgoing(exchange *self, const seine_chunk_queue *held) {
    int peer = 0, n_ranks = self->group->comm->size;
    for (const seine_text_chunk *chunk = held->first; chunk; chunk = chunk->next) {
        uint64_t end = seine_min(chunk->records_before + chunk->n_records, self->bounds[n_ranks]);
        for (uint64_t at = seine_max(chunk->records_before, self->bounds[0]); at < end;) {
            while (self->bounds[peer + 1] <= at)
                peer++;
            seine_record *rows = seine_chunk_rows(chunk) + (at - chunk->records_before);
            uint32_t count = (uint32_t)(seine_min(end, self->bounds[peer + 1]) - at);
            label piece = {.first_record = at,
                           .n_records = count,
                           .text_begin = rows->begin,
                           .text_bytes = rows[count - 1].end - rows->begin};
            seine_buffer_add(&self->labels_out, &piece, sizeof piece);
            self->outgoing[peer].size += sizeof piece;
            add_parcels(self, peer, true, &piece, rows, seine_chunk_text(chunk) + rows->begin);
            at += count;
        }
    }
    const char *next = self->labels_out.data;
    for (peer = 0; next && peer < n_ranks; next += self->outgoing[peer++].size)
        self->outgoing[peer].bytes = next;
}

static seine_record *rows_for(const exchange *self, const label *piece) {
    return seine_chunk_rows(self->mates) + (piece->first_record - self->mates->records_before);
}

static seine_status list_incoming(exchange *self, seine_port *port, seine_error *err) {
    const seine_comm *comm = self->group->comm;
    seine_text_chunk *mates = self->mates;
    label *pieces = SEINE_ITEMS(label, self->labels_in);
    size_t count = SEINE_COUNT(label, self->labels_in);
    uint64_t text_bytes = 0, n_records = self->bounds[comm->rank + 1] - self->bounds[comm->rank];
    /* A batch's text must lie in the order of its rows. There are few pieces. */
    for (size_t i = 0; i < count; text_bytes += pieces[i++].text_bytes)
        for (size_t j = 0; j < count; j++)
            if (pieces[j].first_record < pieces[i].first_record)
                pieces[i].landing += pieces[j].text_bytes;
    if (text_bytes > INT32_MAX) return seine_no_memory(err);
    SEINE_TRY(seine_port_open(port, err));
    SEINE_TRY(seine_chunk_make_room(mates, port, 0, text_bytes, err));
    SEINE_TRY(seine_chunk_room_for_rows(mates, port, n_records, err));
    mates->end = (uint32_t)text_bytes;
    mates->n_records = (uint32_t)n_records;
    mates->records_before = self->bounds[comm->rank];
    for (int peer = 0; peer < comm->size; peer++)
        for (uint64_t left = self->sizes[peer] / sizeof *pieces; left--; pieces++)
            add_parcels(self, peer, false, pieces, rows_for(self, pieces),
                        seine_chunk_text(mates) + pieces->landing);
    return seine_buffer_check(&self->parcels, err);
}

static void move_rows(const exchange *self) {
    for (size_t i = 0; i < SEINE_COUNT(label, self->labels_in); i++) {
        const label *piece = SEINE_ITEMS(label, self->labels_in) + i;
        seine_record *rows = rows_for(self, piece);
        for (uint32_t row = 0; row < piece->n_records; row++)
            rows[row] = seine_row_moved(rows[row], piece->landing - piece->text_begin);
    }
}

seine_status seine_all_send_mates(seine_group *group, const uint64_t *bounds,
                                  const seine_chunk_queue *held, seine_text_chunk *mates,
                                  seine_worker *worker, seine_error *err) {
    size_t n_ranks = (size_t)group->comm->size;
    exchange self = {.group = group,
                     .bounds = bounds,
                     .mates = mates,
                     .outgoing = calloc(n_ranks, sizeof *self.outgoing),
                     .sizes = calloc(n_ranks, sizeof *self.sizes)};
    bool has_memory = self.outgoing && self.sizes && mates && worker;
    if (has_memory) list_outgoing(&self, held);
    has_memory = has_memory && !self.labels_out.failed;
    seine_status status = seine_all_agree(group, has_memory ? SEINE_OK : seine_no_memory(err), err);
    if (!status) status = seine_all_to_all(group, self.outgoing, &self.labels_in, self.sizes, err);
    if (!status && has_memory)
        status = seine_all_agree(group, list_incoming(&self, &worker->port, err), err);
    if (!status && has_memory) {
        seine_all_exchange(group, SEINE_ITEMS(seine_parcel, self.parcels),
                           SEINE_COUNT(seine_parcel, self.parcels));
        move_rows(&self);
    }
    seine_buffer_free(&self.labels_out);
    seine_buffer_free(&self.labels_in);
    seine_buffer_free(&self.parcels);
    free(self.outgoing);
    free(self.sizes);
    return status;
}
