#include "src/pipeline/range_split.h"

#include <stdlib.h>

#include "src/base/checksum.h"
#include "src/pipeline/mate_exchange.h"

/* A round must outlast its syncs, and keep all of a rank's threads busy. */
enum { LEAST_RUN = 22, RANGES_PER_THREAD = 2 };

typedef struct seine_range_report {
    seine_point from, to;
    uint64_t n_records, n_lines;
    bool refused, failed;
} range_report;

static uint64_t fingerprint_of(const seine_batcher *batcher) {
    uint64_t print = 1;
    for (unsigned mate = 0; mate < seine_batcher_files(batcher); mate++) {
        const seine_reader *reader = batcher->readers[mate];
        if (!seine_reader_has_ranges(reader)) return 0;
        print = seine_checksum(reader->framer.head.text.data, reader->framer.head.text.size,
                               print + reader->source.input->size_bytes);
    }
    return print | 1;
}

seine_range_split_plan seine_range_split_plan_for(const seine_context *context,
                                                  const seine_batcher *batcher,
                                                  uint64_t device_chunk_bytes) {
    seine_range_split_plan plan = {.fingerprint = fingerprint_of(batcher),
                                   .device_chunk_bytes = device_chunk_bytes};
    uint64_t n_ranks = (uint64_t)context->comm->size;
    if (!plan.fingerprint) return plan;
    for (unsigned mate = 0; mate < seine_batcher_files(batcher); mate++)
        plan.n_ranges = seine_max(plan.n_ranges, batcher->readers[mate]->source.ranges.n_ranges);
    /* A range's size is only an estimate, so it takes half of a device's chunk. */
    if (device_chunk_bytes)
        plan.n_ranges = seine_div_up(2 * plan.n_ranges * context->chunk_bytes, device_chunk_bytes);
    /* Ranges shrink a little, so that every round is full. */
    uint64_t each = seine_div_up(plan.n_ranges, n_ranks);
    uint64_t n_rounds = seine_div_up(
        each, device_chunk_bytes ? 1 : LEAST_RUN + RANGES_PER_THREAD * context->most_threads);
    plan.run = seine_div_up(each, n_rounds);
    plan.n_ranges = n_rounds * plan.run * n_ranks;
    return plan;
}

bool seine_range_split_fits(const seine_range_split_plan *plan, const seine_batcher *batcher,
                            const seine_device_plan *device) {
    return plan->fingerprint == fingerprint_of(batcher) &&
           device->chunk_bytes >= plan->device_chunk_bytes / 4 * 3;
}

seine_status seine_all_begin_range_split(seine_range_split *self, seine_pools *pools,
                                         seine_route_pool *route_pool,
                                         const seine_range_split_plan *plan, seine_batcher *batcher,
                                         seine_feed *feed, seine_error *err) {
    seine_context *context = pools->consumer->context;
    size_t n_ranks = (size_t)context->comm->size;
    *self = (seine_range_split){.pools = pools,
                                .route_pool = route_pool,
                                .group = &context->side_group,
                                .plan = *plan,
                                .n_files = seine_batcher_files(batcher),
                                .rows_per_fragment = seine_batcher_is_interleaved(batcher) ? 2 : 1,
                                .n_rounds = plan->n_ranges / plan->run / n_ranks};
    for (unsigned mate = 0; mate < self->n_files; mate++) {
        seine_reader *reader = batcher->readers[mate];
        reader->is_shared = true;
        reader->source.ranges.n_ranges = plan->n_ranges;
        reader->share = (seine_range_share){.first = plan->run * (uint64_t)context->comm->rank,
                                            .run = plan->run,
                                            .stride = plan->run * n_ranks};
    }
    seine_status status =
        seine_all_alloc(self->group, n_ranks + 1, sizeof *self->bounds, &self->bounds, err);
    if (!status)
        status = seine_all_alloc(self->group, n_ranks, sizeof *self->reports, &self->reports, err);
    if (!status)
        status = seine_all_shared_output_open(&self->shared_output, context, self->group,
                                              feed->outputs, feed->n_outputs, err);
    self->failure_is_agreed = status != SEINE_OK;
    return status;
}

static bool take_run(seine_range_split *self, seine_reader *reader) {
    uint64_t n_framed = 0;
    for (const seine_text_chunk *chunk = reader->queue.first;
         chunk && chunk->state == SEINE_CHUNK_FRAMED; chunk = chunk->next)
        n_framed++;
    if (n_framed < self->plan.run) return false;
    while (self->counting.count < self->plan.run)
        seine_chunks_push(&self->counting, seine_chunks_pop(&reader->queue));
    if (self->n_files == 2 && !self->mates)
        self->mates = seine_chunk_take(&self->route_pool->mates);
    return true;
}

static bool take_round(seine_range_split *self, seine_batch_queue *batches) {
    uint64_t n_fragments = 0;
    unsigned count = 0;
    for (const seine_batch *batch = batches->first;
         n_fragments < self->own_fragments[0] && batch && batch->worked;
         batch = batch->next, count++)
        n_fragments += batch->fragments.n_fragments;
    if (self->n_unappended && n_fragments < self->own_fragments[0]) return false;
    while (count--)
        seine_batches_push(&self->appending, seine_batches_pop(batches));
    return true;
}

bool seine_range_split_offer(seine_range_split *self, seine_batcher *batcher,
                             seine_batch_queue *batches) {
    return self->next == SEINE_APPEND
               ? take_round(self, batches)
               : take_run(self, batcher->readers[self->next == SEINE_COUNT_SECONDS]);
}

static seine_status all_close(seine_range_split *self, seine_status status, seine_error *err) {
    status = seine_all_shared_output_close(self->shared_output, status, err);
    self->shared_output = NULL;
    self->failure_is_agreed = status != SEINE_OK;
    return status;
}

static range_report report_on(const seine_chunk_queue *run) {
    range_report report = {.from = run->first->from, .to = run->first->from};
    for (const seine_text_chunk *chunk = run->first; chunk; chunk = chunk->next) {
        report.refused |= chunk->status || !seine_same_point(chunk->from, report.to);
        report.to = chunk->to;
        report.n_records += chunk->n_records;
        report.n_lines += chunk->n_lines;
    }
    return report;
}

/* Whether any rank has failed. */
static bool all_report(seine_range_split *self, range_report own) {
    self->reports[self->group->comm->rank] = own;
    seine_all_gather(self->group, self->reports, sizeof own);
    for (int rank = 0; rank < self->group->comm->size; rank++)
        if (self->reports[rank].failed) return true;
    return false;
}

/* Numbers the records of a round's ranges; false if they are not the file's next. */
static bool number_round(seine_range_split *self, unsigned mate) {
    const seine_comm *comm = self->group->comm;
    seine_range_split_file *file = self->files + mate;
    seine_bookmark at = file->counted;
    uint64_t n_before = 0;
    for (int rank = 0; rank < comm->size; rank++) {
        const range_report *report = self->reports + rank;
        if (report->refused || !seine_same_point(report->from, at.point)) return false;
        if (rank == comm->rank) n_before = at.n_records;
        if (!mate) self->bounds[rank] = at.n_records;
        at.point = report->to;
        at.n_lines += report->n_lines;
        at.n_records += report->n_records;
    }
    if (!mate) self->bounds[comm->size] = at.n_records;
    if (mate) self->second_rounds[self->n_second_rounds++] = file->counted;
    file->counted = at;
    file->n_rounds_counted++;
    for (seine_text_chunk *chunk; (chunk = seine_chunks_pop(&self->counting));) {
        seine_range_count(chunk, &self->pools->consumer->context->statistics);
        chunk->records_before = n_before;
        n_before += chunk->n_records;
        seine_chunks_push(&file->held, chunk);
    }
    return true;
}

static void end_rounds(seine_range_split *self) {
    self->is_ending = true;
    self->next = SEINE_APPEND;
}

/* Forgets the rounds of second mates that all have their first. */
static void drop_second_rounds(seine_range_split *self) {
    unsigned n_dropped = 0, count = self->n_second_rounds;
    while (n_dropped < count &&
           (n_dropped + 1 < count ? self->second_rounds[n_dropped + 1] : self->files[1].counted)
                   .n_records <= self->firsts_paired.n_records)
        n_dropped++;
    self->n_second_rounds -= n_dropped;
    memmove(self->second_rounds, self->second_rounds + n_dropped,
            self->n_second_rounds * sizeof *self->second_rounds);
}

/* A round is appended while the next is worked on, so that no rank waits idle for the slowest. */
static void hand_on(seine_range_split *self) {
    int rank = self->group->comm->rank;
    self->hands_on = true;
    self->firsts_paired = self->files[0].counted;
    drop_second_rounds(self);
    self->own_fragments[self->n_unappended++] =
        (self->bounds[rank + 1] - self->bounds[rank]) / self->rows_per_fragment;
    self->next = self->n_unappended == 2 ? SEINE_APPEND : SEINE_COUNT_FIRSTS;
    if (self->files[0].n_rounds_counted == self->n_rounds) end_rounds(self);
}

static seine_status all_count(seine_range_split *self, seine_worker *worker, seine_error *err) {
    const seine_range_split_file *seconds = self->files + 1;
    if (all_report(self, report_on(&self->counting))) return all_close(self, SEINE_OK, err);
    if (!number_round(self, self->next == SEINE_COUNT_SECONDS)) {
        end_rounds(self);
    } else if (self->n_files == 2 &&
               seconds->counted.n_records < self->files[0].counted.n_records) {
        self->next = SEINE_COUNT_SECONDS;
        if (seconds->n_rounds_counted == self->n_rounds ||
            self->n_second_rounds ==
                (self->plan.device_chunk_bytes ? SEINE_HELD_DEVICE_ROUNDS : SEINE_HELD_ROUNDS))
            end_rounds(self);
    } else {
        seine_status status = self->n_files == 2
                                  ? seine_all_send_mates(self->group, self->bounds, &seconds->held,
                                                         self->mates, worker, err)
                                  : SEINE_OK;
        if (status) return all_close(self, status, err);
        hand_on(self);
    }
    return SEINE_OK;
}

static seine_status all_append(seine_range_split *self, seine_status status, seine_error *err) {
    seine_shared_output_piece *pieces = calloc(self->appending.count + 1, sizeof *pieces);
    size_t n_pieces = 0;
    if (!status && !pieces) status = seine_no_memory(err);
    for (const seine_batch *batch = self->appending.first; batch && !status; batch = batch->next) {
        if ((status = batch->status)) *err = batch->err;
        for (unsigned slot = 0; slot < SEINE_MAX_OUTPUTS; slot++)
            pieces[n_pieces].texts[slot] = seine_result_bytes(batch, slot);
        n_pieces++;
    }
    status = seine_all_shared_output_append(self->shared_output, pieces, n_pieces, status, err);
    free(pieces);
    self->own_fragments[0] = self->own_fragments[1];
    self->n_unappended -= self->n_unappended > 0;
    if (!self->is_ending) self->next = SEINE_COUNT_FIRSTS;
    return status || (self->is_ending && !self->n_unappended) ? all_close(self, status, err)
                                                              : SEINE_OK;
}

seine_status seine_all_sync(seine_range_split *self, seine_worker *worker, seine_error *err) {
    return self->next == SEINE_APPEND ? all_append(self, SEINE_OK, err)
                                      : all_count(self, worker, err);
}

seine_status seine_all_abandon_range_split(seine_range_split *self, seine_status status,
                                           seine_error *err) {
    if (self->next == SEINE_APPEND) return all_append(self, status, err);
    all_report(self, (range_report){.failed = true});
    return all_close(self, status, err);
}

void seine_range_split_finish(seine_range_split *self, seine_batcher *batcher) {
    seine_chunk_queue *seconds = &self->files[1].held;
    while (self->appending.count)
        seine_batch_return(self->pools, seine_batches_pop(&self->appending));
    while (self->hands_on && self->files[0].held.count)
        seine_chunks_push(batcher->ready, seine_chunks_pop(&self->files[0].held));
    if (self->hands_on && self->mates) {
        seine_chunks_push(batcher->ready + 1, self->mates);
        self->mates = NULL;
    }
    self->hands_on = false;
    while (seconds->count && seconds->first->records_before + seconds->first->n_records <=
                                 self->firsts_paired.n_records)
        seine_chunk_release(seine_chunks_pop(seconds));
    if (self->shared_output) return;
    seine_bookmark second = self->n_second_rounds ? self->second_rounds[0] : self->files[1].counted;
    seine_reader_resume(batcher->readers[0], self->firsts_paired, 0);
    if (self->n_files == 2)
        seine_reader_resume(batcher->readers[1], second,
                            self->firsts_paired.n_records - second.n_records);
    seine_range_split_free(self);
}

void seine_range_split_free(seine_range_split *self) {
    seine_chunks_release(&self->counting);
    seine_chunks_release(&self->files[0].held);
    seine_chunks_release(&self->files[1].held);
    seine_chunk_release(self->mates);
    free(self->bounds);
    free(self->reports);
    *self = (seine_range_split){.failure_is_agreed = self->failure_is_agreed};
}
