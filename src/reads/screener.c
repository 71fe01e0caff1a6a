#include "src/reads/screener.h"

#include <inttypes.h>
#include <unistd.h>

#include "src/reads/source_checks.h"
#include "src/stages/record_writer.h"

static const char SPOOL_NAME[] = "the scratch file of a very long record";
/* A header may give way to a number of 20 digits. */
enum { NUMBER_BYTES = 20 };

typedef struct {
    const seine_screening *screening;
    seine_sample_run *run;
    seine_worker *worker;
    seine_batch *batch;
    seine_screen_counts counts;
} job;

void seine_screener_free(seine_screener *screener) {
    seine_judge_state_free(&screener->judge);
    seine_buffer_free(&screener->piece);
    seine_buffer_free(&screener->renamed);
}

static const char *format_name(char mark) { return mark == '>' ? "FASTA" : "FASTQ"; }

static seine_status check_formats(seine_sample_run *run, const seine_source_view *view,
                                  seine_error *err) {
    const char *const *paths = run->sample->paths;
    bool mates_apart = paths[SEINE_OUT2] && (!paths[SEINE_REST] || paths[SEINE_REST2]);
    for (unsigned mate = 0; mate < 2 && view->heads[mate]; mate++) {
        unsigned place = mates_apart ? mate : 0;
        char mark = view->heads[mate]->mark;
        if (mark && !run->marks[place]) {
            run->marks[place] = mark;
            run->marked_by[place] = view->names[mate];
        }
        if (mark && mark != run->marks[place])
            return seine_fail(err,
                              "%s is %s and %s is %s, and no program could read one output of "
                              "both; give them outputs of their own, or convert one",
                              run->marked_by[place], format_name(run->marks[place]),
                              view->names[mate], format_name(mark));
    }
    return SEINE_OK;
}

seine_status seine_screen_source(const seine_screening *screening, seine_sample_run *run,
                                 const seine_source_view *view, seine_error *err) {
    const seine_screen_options *options = screening->options;
    const char *const *paths = run->sample->paths;
    if (view->heads[0]->is_malformed && !view->heads[0]->n_rows) return SEINE_OK;
    SEINE_TRY(seine_check_alphabet(screening->index, view, err));
    if (!options->no_name_check) SEINE_TRY(seine_check_mates_differ(view, err));
    if (!view->paired && view->heads[0]->mark && (paths[SEINE_OUT2] || paths[SEINE_REST2]))
        return seine_invalid(
            err, "-O and --rest2 need pairs: give two files of reads, or --interleaved");
    if (view->paired && !view->heads[1] && !options->interleaved)
        seine_say(screening->index->context, SEINE_NOTE,
                  "%s is interleaved, so it is screened as pairs (--single judges each read alone)",
                  view->names[0]);
    return check_formats(run, view, err);
}

static const char *file_name(const seine_batch *batch, unsigned mate) {
    const char *path = batch->source->paths[batch->source->paths[1] ? mate : 0];
    return seine_is_dash(path) ? "stdin" : path;
}

static uint64_t record_number(const seine_batch *batch, uint32_t unit, unsigned mate) {
    uint32_t stride = batch->units.stride;
    return (batch->units_before_in_source + unit) * stride + mate % stride + 1;
}

static seine_status out_of_step(const job *self, uint32_t unit, seine_error *err) {
    const seine_batch *batch = self->batch;
    seine_buffer *names = &((seine_screener *)self->worker->own)->piece;
    names->size = 0;
    for (unsigned mate = 0; mate < 2; mate++) {
        size_t most = names->size + 200;
        SEINE_TRY(seine_port_add_name(&self->worker->port, batch->units.text[mate],
                                      seine_mate_of(&batch->units, unit, mate), names, err));
        names->size = seine_min(names->size, most);
        if (!mate) seine_buffer_add_text(names, " and ");
    }
    bool guessed = !batch->source->paths[1] && !self->screening->options->interleaved;
    seine_error_set(err, "mates are out of step: %.*s (%s)", (int)names->size, names->data,
                    guessed ? "the file starts as pairs; --single judges each read alone"
                            : "--no-name-check skips this check");
    if (batch->source->paths[1])
        seine_error_prefix(err, "%s and %s: record %" PRIu64, file_name(batch, 0),
                           file_name(batch, 1), record_number(batch, unit, 0));
    else
        seine_error_prefix(err, "%s: record %" PRIu64 " and record %" PRIu64, file_name(batch, 0),
                           record_number(batch, unit, 0), record_number(batch, unit, 1));
    return SEINE_FAILED;
}

/* A chunk may happen to hold a mate that is over the limit, which must not decide its fate. */
static seine_status check_pairs(const job *self, seine_error *err) {
    const seine_measures *measures = &self->worker->packed.measures;
    const seine_units *units = &self->batch->units;
    if (units->n_mates == 1) return SEINE_OK;
    bool has_long = measures->longest > SEINE_MAX_HELD_RECORD / 8;
    for (uint32_t i = 0; has_long && i < 2 * measures->first_stranger; i++) {
        seine_record row;
        SEINE_TRY(seine_port_get(&self->worker->port, &row, seine_mate_of(units, i / 2, i % 2),
                                 sizeof row, err));
        if (row.end - row.begin > SEINE_MAX_HELD_RECORD)
            return seine_mate_too_long(err, file_name(self->batch, i % 2),
                                       record_number(self->batch, i / 2, i % 2));
    }
    return measures->first_stranger < units->n_units
               ? out_of_step(self, measures->first_stranger, err)
               : SEINE_OK;
}

static seine_status judge(const job *self, seine_error *err) {
    seine_worker *worker = self->worker;
    const seine_packed *packed = &worker->packed;
    const seine_units *units = &self->batch->units;
    const seine_part *part = self->batch->part;
    seine_judge_state *own = &((seine_screener *)worker->own)->judge;
    seine_judged judged = {.kmers = seine_worker_kmers(worker, packed->starts),
                           .hits = seine_worker_twin(worker, packed->hits),
                           .doubtful = seine_worker_twin(worker, packed->doubtful),
                           .begins = seine_worker_twin(worker, packed->begins),
                           .n_units = units->n_units,
                           .n_mates = units->n_mates,
                           .longest = packed->measures.longest,
                           .verdicts = seine_worker_twin(worker, packed->classes)};
    seine_worker_send(worker, packed->begins,
                      ((size_t)units->n_units * units->n_mates + 1) * sizeof *packed->begins);
    const seine_screening *screening = self->screening;
    SEINE_TRY(part ? seine_verdicts_add_part(own, &screening->rule, screening->service,
                                             worker->stream, &judged, &self->run->evidence,
                                             part->is_last, err)
                   : seine_verdicts_give(own, &screening->rule, screening->service, worker->stream,
                                         &judged, err));
    return seine_worker_fetch(worker, packed->classes, units->n_units, err);
}

/* A bit for each verdict that is kept. A read that nothing was learned about is not clean. */
static uint64_t kept_verdicts(const seine_screen_options *options) {
    return 1ULL << (options->deplete ? SEINE_UNMATCHED : SEINE_MATCHED) |
           (uint64_t)options->keep_short << SEINE_UNSCREENED;
}

static uint64_t first_number(const job *self) {
    return self->screening->options->rename ? self->batch->units_before + 1 : 0;
}

/* A negative slot only counts. */
static seine_status gather(const job *self, uint64_t verdicts, int slot, unsigned first_mate,
                           unsigned end_mate, seine_written *written, seine_error *err) {
    seine_batch *batch = self->batch;
    seine_port *port = &self->worker->port;
    seine_gather_job gathering = {.units = batch->units,
                                  .classes = self->worker->packed.classes,
                                  .wanted = verdicts,
                                  .first_mate = first_mate,
                                  .end_mate = end_mate,
                                  .first_number = slot < 0 ? 0 : first_number(self),
                                  .scratch = port->scratch.at,
                                  .result = port->report.at};
    for (unsigned mate = first_mate; slot >= 0 && mate < end_mate; mate++)
        gathering.capacity += batch->text_bytes[mate % (batch->source->paths[1] ? 2 : 1)] +
                              (gathering.first_number ? NUMBER_BYTES * batch->units.n_units : 0);
    if (slot >= 0)
        SEINE_TRY(seine_result_room(self->worker, batch, (unsigned)slot, gathering.capacity,
                                    &gathering.out, err));
    port->route->records->gather(port->stream, &gathering);
    SEINE_TRY(seine_port_get(port, written, gathering.result, sizeof *written, err));
    if (slot < 0) return SEINE_OK;
    if (written->size > gathering.capacity) return seine_no_memory(err);
    return seine_result_add(self->worker, batch, (unsigned)slot, written->size, err);
}

/* A pair whose second slot is not in use is interleaved in the first. */
static seine_status write_side(job *self, int slot, uint64_t verdicts, seine_error *err) {
    const char *const *paths = self->run->sample->paths;
    unsigned n_mates = self->batch->units.n_mates, step = paths[slot + 1] ? 1 : n_mates;
    for (unsigned mate = 0; paths[slot] && mate < n_mates; mate += step) {
        seine_written written;
        SEINE_TRY(gather(self, verdicts, slot + (int)mate, mate, mate + step, &written, err));
        if (slot != SEINE_OUT) continue;
        self->counts.seqs_out += written.n_records;
        self->counts.bp_out += written.n_letters;
    }
    return SEINE_OK;
}

static seine_status write_units(job *self, seine_error *err) {
    const seine_units *units = &self->batch->units;
    uint64_t kept = kept_verdicts(self->screening->options);
    seine_written unscreened;
    SEINE_TRY(gather(self, 1 << SEINE_UNSCREENED, -1, 0, units->n_mates, &unscreened, err));
    self->counts = (seine_screen_counts){.seqs_in = (uint64_t)units->n_units * units->n_mates,
                                         .seqs_unscreened = unscreened.n_records,
                                         .bp_in = self->worker->packed.measures.n_letters};
    SEINE_TRY(write_side(self, SEINE_OUT, kept, err));
    return write_side(self, SEINE_REST, ~kept, err);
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
        SEINE_TRY(seine_port_view(&self->worker->port, self->batch->units.text[0] + at, size, &text,
                                  err));
        SEINE_TRY(seine_write_at(run->spool_fd, SPOOL_NAME, text, size, run->spooled_bytes, err));
        run->spooled_bytes += size;
    }
    run->spooled_letters += self->worker->packed.measures.n_letters - part->n_repeated;
    return SEINE_OK;
}

static seine_status write_spooled(job *self, seine_error *err) {
    seine_screener *own = self->worker->own;
    seine_sample_run *run = self->run;
    uint64_t record_bytes = self->batch->part->record_bytes;
    uint8_t verdict;
    SEINE_TRY(seine_port_get(&self->worker->port, &verdict, self->worker->packed.classes, 1, err));
    bool kept = kept_verdicts(self->screening->options) >> verdict & 1;
    self->counts = (seine_screen_counts){.seqs_in = 1,
                                         .seqs_out = kept,
                                         .seqs_unscreened = verdict == SEINE_UNSCREENED,
                                         .bp_in = run->spooled_letters,
                                         .bp_out = kept ? run->spooled_letters : 0};
    unsigned slot = kept ? SEINE_OUT : SEINE_REST;
    seine_record_writer writer = {.number = first_number(self)};
    for (uint64_t at = 0, size; run->sample->paths[slot] && at < record_bytes; at += size) {
        size = seine_min(record_bytes - at, self->screening->index->context->chunk_bytes);
        own->piece.size = own->renamed.size = 0;
        char *piece = seine_buffer_room(&own->piece, size);
        if (!piece) return seine_no_memory(err);
        SEINE_TRY(seine_read_at(run->spool_fd, SPOOL_NAME, piece, size, at, err));
        seine_record_write(&writer, (seine_text){.bytes = piece, .size = size}, &own->renamed);
        SEINE_TRY(seine_buffer_check(&own->renamed, err));
        seine_text text = {.bytes = own->renamed.data, .size = own->renamed.size};
        SEINE_TRY(seine_result_add_text(self->batch, slot, text, err));
        SEINE_TRY(seine_results_write(self->worker, self->batch, 1ULL << slot, err));
    }
    return SEINE_OK;
}

seine_status seine_screen_batch(const seine_screening *screening, seine_worker *worker,
                                seine_batch *batch, seine_error *err) {
    const seine_shape *shape = &screening->index->filter.shape;
    const seine_part *part = batch->part;
    seine_sample_run *run = batch->feed->own;
    job self = {.screening = screening, .run = run, .worker = worker, .batch = batch};
    seine_packing packing = {.symbol_bits = shape->symbol_bits,
                             .k = shape->k,
                             .check_names = !screening->options->no_name_check};
    if (part && part->is_first) {
        run->spooled_bytes = run->spooled_letters = 0;
        run->evidence = (seine_evidence){0};
    }
    SEINE_TRY(seine_worker_pack(worker, batch, &packing, err));
    SEINE_TRY(check_pairs(&self, err));
    SEINE_TRY(judge(&self, err));
    SEINE_TRY(part ? spool_part(&self, err) : write_units(&self, err));
    if (part && part->is_last) SEINE_TRY(write_spooled(&self, err));
    pthread_mutex_lock(&run->lock);
    seine_screen_counts_add(&run->counts, &self.counts);
    pthread_mutex_unlock(&run->lock);
    return SEINE_OK;
}
