#include "src/reads/screener.h"

#include "src/io/suffixes.h"
#include "src/reads/bam_output.h"
#include "src/samples/mate_checks.h"
#include "src/stages/record_writer.h"

static const char SPOOL_NAME[] = "the scratch file of a very long record";
/* A header may give way to a number of 20 digits, and two tags of a BAM record may get suffixes. */
enum { NUMBER_BYTES = 20, SUFFIXES_BYTES = 2 * SEINE_BAM_SUFFIX_BYTES };

typedef struct {
    const seine_screening *screening;
    seine_sample_run *run;
    seine_worker *worker;
    seine_batch *batch;
    seine_screen_counts counts;
} job;

void seine_screener_free(seine_screener *screener) {
    seine_index_set_state_free(&screener->index_set);
    seine_buffer_free(&screener->piece);
    seine_buffer_free(&screener->renamed);
}

/* A bit for each class that is kept. A read that nothing was learned about is not clean. */
static uint64_t kept_classes(const seine_screen_options *options) {
    uint64_t unmatched = 1 << SEINE_UNMATCHED, unscreened = 1 << SEINE_UNSCREENED;
    return (options->deplete ? unmatched : ~(unmatched | unscreened)) |
           (options->keep_short ? unscreened : 0);
}

/* Of the kept reads, the rest or a bin, by its first slot. */
static uint64_t classes_in(const seine_screen_options *options, unsigned slot) {
    if (slot >= SEINE_FIRST_BIN_SLOT)
        return seine_bin_classes(options, (slot - SEINE_FIRST_BIN_SLOT) / 2);
    return slot == SEINE_OUT ? kept_classes(options) : ~kept_classes(options);
}

static uint64_t first_number(const job *self) {
    return self->screening->options->rename ? self->batch->fragments_before + 1 : 0;
}

/* A negative slot only counts. */
static seine_status gather(const job *self, uint64_t classes, int slot, unsigned first_mate,
                           unsigned end_mate, seine_written *written, seine_error *err) {
    seine_batch *batch = self->batch;
    seine_stream_context *stream_context = &self->worker->stream_context;
    bool as_bam = slot >= 0 && seine_named_as_bam(self->run->sample->paths[slot]);
    seine_gather_job gathering = {.fragments = as_bam ? batch->unspelled : batch->fragments,
                                  .classes = self->worker->packed.classes,
                                  .wanted = classes,
                                  .first_mate = first_mate,
                                  .end_mate = end_mate,
                                  .first_number = slot < 0 ? 0 : first_number(self),
                                  .scratch = stream_context->scratch.at,
                                  .result = stream_context->report.at};
    const uint64_t *text_bytes = as_bam ? batch->unspelled_bytes : batch->text_bytes;
    uint64_t growth = (gathering.first_number ? NUMBER_BYTES : 0) + (as_bam ? SUFFIXES_BYTES : 0);
    for (unsigned mate = first_mate; slot >= 0 && mate < end_mate; mate++)
        gathering.capacity +=
            text_bytes[batch->source->paths[1] ? mate : 0] + growth * batch->fragments.n_fragments;
    if (slot >= 0)
        SEINE_TRY(seine_result_room(self->worker, batch, (unsigned)slot, gathering.capacity,
                                    &gathering.out, err));
    if (as_bam)
        SEINE_TRY(seine_gather_bam(self->worker, batch, &gathering,
                                   &((seine_screener *)self->worker->own)->piece, err));
    else
        stream_context->route->records->gather(stream_context->stream, &gathering);
    SEINE_TRY(
        seine_stream_context_get(stream_context, written, gathering.result, sizeof *written, err));
    return slot < 0 ? SEINE_OK
                    : seine_result_add(self->worker, batch, (unsigned)slot, written->size, err);
}

/* A pair whose second slot is not in use is interleaved in the first. */
static seine_status write_side(job *self, unsigned slot, seine_error *err) {
    const char *const *paths = self->run->sample->paths;
    unsigned n_mates = self->batch->fragments.n_mates, step = paths[slot + 1] ? 1 : n_mates;
    for (unsigned mate = 0; (paths[slot] || slot == SEINE_OUT) && mate < n_mates; mate += step) {
        seine_written written;
        SEINE_TRY(gather(self, classes_in(self->screening->options, slot),
                         paths[slot] ? (int)(slot + mate) : -1, mate, mate + step, &written, err));
        if (slot != SEINE_OUT) continue;
        self->counts.seqs_out += written.n_records;
        self->counts.bp_out += written.n_letters;
    }
    return SEINE_OK;
}

static seine_status write_fragments(job *self, seine_error *err) {
    const seine_fragments *fragments = &self->batch->fragments;
    seine_written unscreened;
    SEINE_TRY(gather(self, 1 << SEINE_UNSCREENED, -1, 0, fragments->n_mates, &unscreened, err));
    self->counts =
        (seine_screen_counts){.seqs_in = (uint64_t)fragments->n_fragments * fragments->n_mates,
                              .seqs_unscreened = unscreened.n_records,
                              .bp_in = self->worker->packed.measures.n_letters};
    for (unsigned slot = 0; slot < self->batch->feed->n_outputs; slot += 2)
        SEINE_TRY(write_side(self, slot, err));
    return SEINE_OK;
}

static seine_status spool_part(const job *self, seine_error *err) {
    seine_sample_run *run = self->run;
    const seine_part *part = self->batch->part;
    seine_context *context = self->screening->index->context;
    if (run->spool_fd < 0)
        SEINE_TRY(seine_scratch_open(context->options.scratch_folder, &run->spool_fd, err));
    for (size_t at = part->text_begin, size; at < part->text_end; at += size) {
        const char *text;
        size = seine_min(part->text_end - at, context->chunk_bytes);
        SEINE_TRY(seine_stream_context_view(&self->worker->stream_context,
                                            self->batch->fragments.text[0] + at, size, &text, err));
        SEINE_TRY(seine_write_at(run->spool_fd, SPOOL_NAME, text, size, run->spooled_bytes, err));
        run->spooled_bytes += size;
    }
    run->spooled_letters += self->worker->packed.measures.n_letters - part->n_repeated;
    return SEINE_OK;
}

static seine_status copy_spooled(job *self, unsigned slot, seine_error *err) {
    seine_screener *own = self->worker->own;
    uint64_t record_bytes = self->batch->part->record_bytes;
    seine_record_writer writer = {.number = first_number(self)};
    for (uint64_t at = 0, size; at < record_bytes; at += size) {
        size = seine_min(record_bytes - at, self->screening->index->context->chunk_bytes);
        char *piece = seine_buffer_room(&own->piece, size);
        if (!piece) return seine_no_memory(err);
        SEINE_TRY(seine_read_at(self->run->spool_fd, SPOOL_NAME, piece, size, at, err));
        seine_record_write(&writer, (seine_text){.bytes = piece, .size = size}, &own->renamed);
        SEINE_TRY(seine_result_add_text(self->worker, self->batch, slot, &own->renamed, err));
        SEINE_TRY(seine_results_write(self->worker, self->batch, 1ULL << slot, err));
    }
    return SEINE_OK;
}

static seine_status write_spooled(job *self, seine_error *err) {
    const seine_screen_options *options = self->screening->options;
    seine_sample_run *run = self->run;
    uint8_t class;
    SEINE_TRY(seine_stream_context_get(&self->worker->stream_context, &class,
                                       self->worker->packed.classes, 1, err));
    bool kept = kept_classes(options) >> class & 1;
    self->counts = (seine_screen_counts){.seqs_in = 1,
                                         .seqs_out = kept,
                                         .seqs_unscreened = class == SEINE_UNSCREENED,
                                         .bp_in = run->spooled_letters,
                                         .bp_out = kept ? run->spooled_letters : 0};
    for (unsigned slot = 0; slot < self->batch->feed->n_outputs; slot += 2)
        if (run->sample->paths[slot] && classes_in(options, slot) >> class & 1)
            SEINE_TRY(copy_spooled(self, slot, err));
    return SEINE_OK;
}

static seine_status check_pairs(const seine_screening *screening, seine_worker *worker,
                                const seine_batch *batch, seine_error *err) {
    bool guessed = !batch->source->paths[1] && !screening->options->interleaved;
    return seine_check_mates(worker, batch,
                             guessed ? "the file starts as pairs; --single judges each read alone"
                                     : "--no-name-check skips this check",
                             err);
}

seine_status seine_screen_batch(const seine_screening *screening, seine_worker *worker,
                                seine_batch *batch, seine_error *err) {
    const seine_part *part = batch->part;
    seine_sample_run *run = batch->feed->own;
    seine_index_set_state *index_set = &((seine_screener *)worker->own)->index_set;
    job self = {.screening = screening, .run = run, .worker = worker, .batch = batch};
    if (part && part->is_first) run->spooled_bytes = run->spooled_letters = 0;
    SEINE_TRY(seine_index_set_pack(&screening->index_set, worker, batch, err));
    SEINE_TRY(check_pairs(screening, worker, batch, err));
    if (part) SEINE_TRY(spool_part(&self, err));
    SEINE_TRY(
        seine_index_set_judge(&screening->index_set, index_set, worker, batch, run->evidence, err));
    if (!part) SEINE_TRY(write_fragments(&self, err));
    if (part && part->is_last) SEINE_TRY(write_spooled(&self, err));
    pthread_mutex_lock(&run->lock);
    seine_screen_counts_add(&run->counts, &self.counts);
    for (size_t i = 0; i < SEINE_COUNT(seine_index_counts, index_set->counts); i++)
        seine_index_counts_add(run->of_indexes + i,
                               SEINE_ITEMS(seine_index_counts, index_set->counts) + i);
    pthread_mutex_unlock(&run->lock);
    return SEINE_OK;
}
