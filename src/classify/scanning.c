#include "src/classify/scanning.h"

#include "src/classify/batch_memory.h"
#include "src/classify/parallel_scan.h"
#include "src/samples/mate_checks.h"

/* One thread of a GPU calls a read, some 16 times slower than a core would. So a batch goes to the
 * host if that share of it is one fragment, unless the fragment is too short to matter. */
enum { DEVICE_THREAD_SLOWNESS = 16, LEAST_SLOW_BASES = 1 << 20 };
/* No ordinary batch of the host has as many tokens as this many chunks have bytes. */
enum { LARGE_BATCH_CHUNKS = 8 };

typedef struct {
    const seine_classify_run *run;
    seine_worker *worker; /* the pipeline's on the device's route, else the thread's own */
    seine_batch batch;
    seine_batch_memory *memory;
    seine_scanned_batch *scanned;
} scanning;

static uint64_t most_runs(const scanning *self) {
    return self->worker->packed.measures.n_letters *
           (self->run->classifier->files->params.is_dna ? 1 : 2);
}

static seine_status pack(const scanning *self, seine_error *err) {
    seine_packing packing = {
        .symbol_bits = SEINE_DNA_BITS, .k = 1, .check_names = self->run->settings->check_names};
    *self->scanned = (seine_scanned_batch){.route = self->worker->stream_context.route,
                                           .fragments = self->batch.fragments};
    SEINE_TRY(seine_worker_pack(self->worker, &self->batch, &packing, err));
    return seine_ready_kraken_scratch(self->run, &self->worker->stream_context,
                                      &self->batch.fragments,
                                      self->worker->packed.measures.n_symbols, err);
}

static seine_status copy_text(const scanning *self, seine_format_kind kind, seine_error *err) {
    seine_stream_context *stream_context = &self->worker->stream_context;
    seine_scanned_batch *scanned = self->scanned;
    seine_format_job job = {.of = {.fragments = scanned->fragments}, .kind = kind};
    uint64_t n_rows = (uint64_t)scanned->fragments.n_fragments * scanned->fragments.n_mates, size;
    SEINE_TRY(seine_measure_text(stream_context, &job, &size, err));
    SEINE_TRY(seine_scanned_reserve(scanned, self->memory, SEINE_COPIED_TEXT, size, err));
    SEINE_TRY(seine_scanned_reserve(scanned, self->memory, SEINE_COPIED_ROWS,
                                    n_rows * sizeof(seine_record), err));
    job.out = scanned->arrays[SEINE_COPIED_TEXT];
    job.rows = scanned->arrays[SEINE_COPIED_ROWS];
    seine_kraken_ops_of(stream_context)->write_text(stream_context->stream, &job);
    seine_scanned_use_copy(scanned);
    return SEINE_OK;
}

/* About how much memory the batch's runs will take. A window of w l-mers gets a new minimizer at
 * 2 / (w + 1) of its steps. */
static uint64_t likely_run_bytes(const scanning *self) {
    const seine_kraken_params *params = &self->run->classifier->files->params;
    uint64_t run_bytes = 1 + sizeof(uint64_t) * (self->run->settings->minimizer_data ? 2 : 1);
    return most_runs(self) * 2 / (params->k - params->l + 2) * run_bytes;
}

/* The pipeline plans for the runs of FASTQ and the usual databases, which take about as much as
 * their text. Far more may be had only while the GPU has plenty left. */
static bool suits_device(const scanning *self) {
    const seine_measures *measures = &self->worker->packed.measures;
    uint64_t size = likely_run_bytes(self), planned = 4 * self->scanned->route->chunk_bytes;
    if (size > planned && size > seine_work_room(self->run->context) / 4) return false;
    return measures->longest < LEAST_SLOW_BASES ||
           measures->longest < measures->n_symbols / DEVICE_THREAD_SLOWNESS;
}

static seine_status move_to_host(scanning *self, seine_classify_thread *thread, seine_error *err) {
    seine_scanned_batch *scanned = self->scanned;
    SEINE_TRY(copy_text(self, SEINE_FORMAT_RECORDS, err));
    for (unsigned array = SEINE_COPIED_ROWS; array <= SEINE_COPIED_TEXT; array++) {
        seine_buffer *buffer = array == SEINE_COPIED_ROWS ? &thread->rows : &thread->text;
        buffer->size = 0;
        if (!seine_buffer_room(buffer, scanned->sizes[array] + SEINE_TEXT_MARGIN))
            return seine_no_memory(err);
        SEINE_TRY(seine_stream_context_append(&self->worker->stream_context, buffer,
                                              scanned->arrays[array], scanned->sizes[array], err));
        scanned->arrays[array] = buffer->data;
    }
    seine_scanned_use_copy(scanned);
    self->batch.fragments = scanned->fragments;
    self->worker = &thread->host;
    return pack(self, err);
}

static seine_status reserve_runs(const scanning *self, seine_scan_job *job, uint64_t n_runs,
                                 seine_error *err) {
    seine_scanned_batch *scanned = self->scanned;
    SEINE_TRY(seine_scanned_reserve(scanned, self->memory, SEINE_RUN_WORDS,
                                    n_runs * sizeof(uint64_t), err));
    SEINE_TRY(seine_scanned_reserve(scanned, self->memory, SEINE_RUN_LENGTHS, n_runs, err));
    job->runs.words = scanned->arrays[SEINE_RUN_WORDS];
    job->runs.lengths = scanned->arrays[SEINE_RUN_LENGTHS];
    return SEINE_OK;
}

/* Each thread needs its own staging on a GPU, and shards take only the pipeline's threads. */
static bool can_look_up_pieces(const seine_classify_run *run) {
    return run->classifier->place == SEINE_TABLE_REPLICATED && !run->settings->minimizer_data &&
           2 * seine_look_up_bytes(run->context) <= seine_work_room(run->context);
}

static seine_status find_runs_in_parallel(const scanning *self, seine_scan_job *job,
                                          seine_error *err) {
    const seine_classify_run *run = self->run;
    seine_resident_table table = {.context = run->context, .shard = &run->classifier->table.shard};
    seine_parallel_scan scan = {.context = run->context,
                                .job = job,
                                .table = can_look_up_pieces(run) ? &table : NULL,
                                .min_hit_groups = run->settings->min_hit_groups};
    seine_status status = seine_parallel_scan_run(&scan, err);
    if (!status) status = reserve_runs(self, job, *job->n_runs, err);
    if (!status) seine_parallel_scan_gather(&scan);
    seine_parallel_scan_free(&scan);
    return status;
}

static seine_status find_runs(const scanning *self, seine_error *err) {
    seine_stream_context *stream_context = &self->worker->stream_context;
    const seine_packed *packed = &self->worker->packed;
    const seine_fragments *fragments = &self->scanned->fragments;
    seine_scan_job job = {.params = self->run->classifier->files->params,
                          .fragments = *fragments,
                          .positions = packed->begins,
                          .bases = seine_worker_own_kmers(self->worker, NULL),
                          .gaps = packed->gaps,
                          .min_quality = seine_min_quality(self->run),
                          .scratch = stream_context->scratch.at,
                          .n_runs = stream_context->report.at};
    SEINE_TRY(seine_scanned_reserve(self->scanned, self->memory, SEINE_RUN_BEGINS,
                                    (seine_scanned_frames(&job) + 1ULL) * sizeof(uint32_t), err));
    job.runs.begins = self->scanned->arrays[SEINE_RUN_BEGINS];
    if (!stream_context->route->on_device) {
        /* One pass needs room for a run for each token. */
        if (most_runs(self) > LARGE_BATCH_CHUNKS * stream_context->route->chunk_bytes)
            return find_runs_in_parallel(self, &job, err);
        SEINE_TRY(reserve_runs(self, &job, most_runs(self), err));
        self->run->context->simd->find_token_runs(&job);
        return reserve_runs(self, &job, *job.n_runs, err);
    }
    uint32_t n_runs;
    seine_kraken_ops_of(stream_context)->count_runs(stream_context->stream, &job);
    SEINE_TRY(seine_stream_context_get(stream_context, &n_runs, job.n_runs, sizeof n_runs, err));
    SEINE_TRY(reserve_runs(self, &job, n_runs, err));
    seine_kraken_ops_of(stream_context)->write_runs(stream_context->stream, &job);
    return SEINE_OK;
}

static seine_status copy_minimizers(const scanning *self, seine_error *err) {
    seine_scanned_batch *scanned = self->scanned;
    size_t size = scanned->sizes[SEINE_RUN_WORDS];
    SEINE_TRY(seine_scanned_reserve(scanned, self->memory, SEINE_RUN_MINIMIZERS, size, err));
    seine_copy(self->worker->stream_context.stream, scanned->arrays[SEINE_RUN_MINIMIZERS],
               scanned->arrays[SEINE_RUN_WORDS], size);
    return SEINE_OK;
}

static void count_input(seine_classified_sample *sample, const scanning *self) {
    const seine_fragments *fragments = &self->scanned->fragments;
    pthread_mutex_lock(&sample->lock);
    sample->counts.n_fragments += fragments->n_fragments;
    sample->counts.n_sequences += (uint64_t)fragments->n_fragments * fragments->n_mates;
    sample->counts.n_letters += self->worker->packed.measures.n_letters;
    pthread_mutex_unlock(&sample->lock);
}

seine_status seine_scan_batch(const seine_classify_run *run, seine_classified_sample *sample,
                              seine_worker *worker, const seine_batch *batch,
                              seine_batch_memory *memory, seine_scanned_batch *scanned,
                              seine_error *err) {
    seine_classify_thread *thread = worker->own;
    scanning self = {.run = run,
                     .worker = batch->route->on_device && !batch->part ? worker : &thread->host,
                     .batch = {.source = batch->source,
                               .fragments = batch->fragments,
                               .text_bytes = {batch->text_bytes[0], batch->text_bytes[1]}},
                     .memory = memory,
                     .scanned = scanned};
    *scanned = (seine_scanned_batch){0};
    if (batch->part)
        SEINE_TRY(
            seine_long_read_add(&sample->long_read, worker, batch, &self.batch.fragments, err));
    if (!self.batch.fragments.n_fragments) return SEINE_OK;
    SEINE_TRY(pack(&self, err));
    SEINE_TRY(seine_check_mates(self.worker, batch, "--no-name-check skips this check", err));
    if (scanned->route->on_device && !suits_device(&self))
        SEINE_TRY(move_to_host(&self, thread, err));
    count_input(sample, &self);
    SEINE_TRY(find_runs(&self, err));
    if (sample->minimizers) SEINE_TRY(copy_minimizers(&self, err));
    if (run->classifier->place != SEINE_TABLE_IN_TURNS) return SEINE_OK;
    if (seine_sample_writes_reads(sample)) return copy_text(&self, SEINE_FORMAT_RECORDS, err);
    return seine_sample_writes(sample, SEINE_LINES_SLOT)
               ? copy_text(&self, SEINE_FORMAT_HEADERS, err)
               : SEINE_OK;
}
