/* The pipeline's consumer: it scans each batch, has it looked up at once or in turns, and calls it.
 */
#include "src/classify/engine.h"

#include <stdlib.h>

#include "src/classify/backlog.h"
#include "src/classify/batch_memory.h"
#include "src/classify/calling.h"
#include "src/classify/scanning.h"
#include "src/pipeline/pipeline.h"
#include "src/stages/host_records.h"

/* Samples that wait for a sweep keep their outputs open. */
enum { MOST_WAITING_SAMPLES = 15 };

typedef struct {
    seine_classify_run run;
    const seine_consumer *command;
    seine_resident_table table;
    seine_device cpu;
    seine_allocator host_allocator;
    seine_memory is_extracted;       /* a GPU's copy */
    seine_classified_sample *shared; /* the one sample of all ranks, if so */

    /* In turns. The pipeline then reads one feed at a time, and writes nothing itself. */
    bool in_turns, keeps_order;
    pthread_mutex_t lock; /* guards the rest */
    seine_backlog backlog;
    seine_classified_sample *waiting, **last_waiting; /* read to their ends, but not yet swept */
    unsigned n_waiting;
} engine;

/* In turns, a batch's own: it is scanned in any order, and joins the backlog in input order. */
typedef struct {
    seine_batch_memory memory;
    seine_scanned_batch scanned;
} scanned_ahead;

static seine_classified_sample *sample_of(const seine_feed *feed) {
    return *(seine_classified_sample *const *)feed->own;
}

const seine_taxon_counts *seine_feed_taxon_counts(const seine_feed *feed) {
    return &((const seine_classified_sample *)feed)->counts;
}

static void destroy_sample(const engine *self, seine_classified_sample *sample) {
    seine_memory_free(&self->run.context->allocator, &sample->seen_minimizers);
    seine_minimizer_set_destroy(sample->minimizers);
    seine_buffer_free(&sample->long_read.text);
    free(sample->counts.fragments);
    free(sample->feed.own);
    free(sample);
}

/* How many numbers a sample's arrays of counts have together. */
static size_t n_counts(const engine *self) {
    return 3 * (size_t)self->run.classifier->files->taxonomy.n_nodes;
}

/* The sample is null only if the command's `open` was not called. */
static seine_status open_sample(engine *self, size_t number, seine_classified_sample **opened,
                                seine_error *err) {
    seine_classified_sample *sample = malloc(sizeof *sample);
    *opened = NULL;
    if (!sample) return seine_no_memory(err);
    *sample = (seine_classified_sample){
        .feed = {.number = number, .own = calloc(1, self->command->feed_bytes + 1)},
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .counts = {.fragments = calloc(n_counts(self), sizeof(uint64_t))}};
    seine_taxon_counts *counts = &sample->counts;
    bool is_whole = sample->feed.own && counts->fragments;
    if (is_whole && self->run.settings->minimizer_data) {
        sample->minimizers =
            seine_minimizer_set_create(self->run.context, &self->run.minimizer_bytes);
        is_whole = sample->minimizers != NULL;
    }
    if (!is_whole) {
        destroy_sample(self, sample);
        return seine_no_memory(err);
    }
    counts->hit_groups = counts->fragments + n_counts(self) / 3;
    counts->distinct_minimizers = counts->hit_groups + n_counts(self) / 3;
    *opened = sample;
    return self->command->open(self->command->user, &sample->feed, err);
}

/* Hands the sample to the command, and frees it. */
static seine_status close_sample(engine *self, seine_classified_sample *sample, seine_status status,
                                 seine_error *err) {
    const seine_consumer *command = self->command;
    seine_error stopped;
    if (!status && sample->minimizers && sample != self->shared)
        status = seine_minimizer_set_count(sample->minimizers, &sample->counts, err);
    if (status && self->run.has_failed)
        (void)command->close(command->user, &sample->feed, seine_stopped(&stopped), &stopped);
    else
        status = command->close(command->user, &sample->feed, status, err);
    destroy_sample(self, sample);
    return status;
}

/* After a failure, that is the reason why the others are not finished. */
static seine_status close_waiting(engine *self, seine_status status, seine_error *err) {
    for (seine_classified_sample *sample; (sample = self->waiting);) {
        seine_error stopped;
        self->waiting = sample->next;
        if (status)
            (void)close_sample(self, sample, seine_stopped(&stopped), &stopped);
        else
            status = close_sample(self, sample, SEINE_OK, err);
    }
    self->last_waiting = &self->waiting;
    self->n_waiting = 0;
    return status;
}

static seine_status flush(engine *self, seine_error *err) {
    seine_status status = close_waiting(self, seine_backlog_flush(&self->backlog, err), err);
    if (status) self->run.has_failed = true;
    return status;
}

static seine_status open_feed(void *user, seine_feed *feed, seine_error *err) {
    engine *self = user;
    seine_classified_sample **sample = feed->own;
    *sample = self->shared;
    if (!self->shared) SEINE_TRY(open_sample(self, feed->number, sample, err));
    *feed = (*sample)->feed;
    feed->own = (void *)sample;
    if (self->in_turns) feed->n_outputs = 0;
    return SEINE_OK;
}

static seine_status check(void *user, seine_feed *feed, const seine_source_view *view,
                          seine_error *err) {
    const seine_consumer *command = ((const engine *)user)->command;
    return command->check ? command->check(command->user, &sample_of(feed)->feed, view, err)
                          : SEINE_OK;
}

static seine_status add_to_backlog(void *user, seine_batch *batch, seine_error *err) {
    engine *self = user;
    const seine_scanned_batch *scanned = &((scanned_ahead *)batch->own)->scanned;
    if (!scanned->fragments.n_fragments) return SEINE_OK;
    pthread_mutex_lock(&self->lock);
    seine_status status = self->run.has_failed ? seine_stopped(err) : SEINE_OK;
    if (!status && !seine_backlog_has_room(&self->backlog, scanned)) status = flush(self, err);
    if (!status) status = seine_backlog_add(&self->backlog, sample_of(batch->feed), scanned, err);
    pthread_mutex_unlock(&self->lock);
    return status;
}

static seine_status work_in_turns(void *user, seine_worker *worker, seine_batch *batch,
                                  seine_error *err) {
    engine *self = user;
    scanned_ahead *own = batch->own;
    SEINE_TRY(seine_classify_thread_open(worker->own, &self->run, err));
    SEINE_TRY(seine_scan_batch(&self->run, sample_of(batch->feed), worker, batch, &own->memory,
                               &own->scanned, err));
    SEINE_TRY(seine_stream_context_wait(&worker->stream_context, err));
    return self->keeps_order ? SEINE_OK : add_to_backlog(self, batch, err);
}

static seine_status work(void *user, seine_worker *worker, seine_batch *batch, seine_error *err) {
    engine *self = user;
    seine_classified_sample *sample = sample_of(batch->feed);
    seine_classify_thread *thread = worker->own;
    seine_scanned_batch scanned;
    SEINE_TRY(seine_classify_thread_open(thread, &self->run, err));
    SEINE_TRY(seine_scan_batch(&self->run, sample, worker, batch, &thread->memory, &scanned, err));
    if (!scanned.fragments.n_fragments) return SEINE_OK;
    uint64_t *runs = scanned.arrays[SEINE_RUN_WORDS], n_runs = seine_scanned_runs(&scanned);
    SEINE_TRY(
        scanned.route->on_device
            ? seine_look_up_runs(&self->table, worker->stream_context.stream, runs, n_runs, err)
            : seine_look_up_host_runs(&self->table, &thread->staging, runs, n_runs, err));
    return seine_call_batch(&self->run, sample, &scanned, worker, batch, err);
}

/* The device's route ends with the pipeline, so the last sweep is made here. */
static seine_status close_feed(void *user, seine_feed *feed, seine_status status,
                               seine_error *err) {
    engine *self = user;
    seine_classified_sample *sample = sample_of(feed);
    if (!sample) return status;
    if (self->shared) return status || !self->in_turns ? status : flush(self, err);
    if (!self->in_turns) return close_sample(self, sample, status, err);
    if (status) {
        seine_backlog_drop(&self->backlog, sample);
        SEINE_TRY(close_sample(self, sample, status, err));
    } else {
        *self->last_waiting = sample;
        self->last_waiting = &sample->next;
        self->n_waiting++;
    }
    bool is_last = feed->number + 1 == self->command->n_feeds;
    return is_last || self->n_waiting == MOST_WAITING_SAMPLES ? flush(self, err) : SEINE_OK;
}

static void free_worker(void *user, void *own) {
    seine_classify_thread_close(own, &((engine *)user)->run);
}

static void free_batch(void *own) { seine_batch_memory_free(&((scanned_ahead *)own)->memory); }

/* In turns, results are written long after ranks would have agreed on their places. So a shared
 * sample that has outputs is left to rank 0. */
static bool is_idle(const engine *self) {
    return !self->command->n_feeds ||
           (self->keeps_order && self->shared && !seine_is_root(self->run.context));
}

static seine_status consume(seine_shard_exchange *exchange, void *user, seine_error *err) {
    engine *self = user;
    const seine_consumer *command = self->command;
    seine_consumer consumer = {.context = self->run.context,
                               .user = self,
                               .framing = {.layout = command->framing.layout,
                                           .bare_mate_names = command->framing.bare_mate_names,
                                           .symbol_bits = SEINE_DNA_BITS},
                               .n_feeds = command->n_feeds,
                               .most_at_once = self->in_turns ? 0 : command->most_at_once,
                               .n_threads = command->n_threads,
                               .over_ranks = self->shared && !self->keeps_order,
                               .feed_bytes = sizeof(seine_classified_sample *),
                               .worker_bytes = sizeof(seine_classify_thread),
                               .batch_bytes = sizeof(scanned_ahead),
                               .open = open_feed,
                               .check = check,
                               .work = self->in_turns ? work_in_turns : work,
                               .collect = self->keeps_order ? add_to_backlog : NULL,
                               .close = close_feed,
                               .free_worker = free_worker,
                               .free_batch = free_batch};
    self->table.exchange = exchange;
    if (is_idle(self)) return SEINE_OK;
    return close_waiting(self, seine_pipeline_consume(&consumer, err), err);
}

static seine_status prepare(engine *self, seine_error *err) {
    seine_classify_run *run = &self->run;
    seine_context *context = run->context;
    const seine_taxonomy *taxonomy = &run->classifier->files->taxonomy;
    const uint8_t *is_extracted = run->settings->is_extracted;
    seine_cpu_open(&self->cpu);
    run->host_route = (seine_text_route){.allocator = &self->host_allocator,
                                         .records = &seine_host_records,
                                         .chunk_bytes = context->chunk_bytes};
    run->taxa[0] = run->taxa[1] = (seine_taxa){
        .nodes = taxonomy->nodes, .names = taxonomy->names, .is_extracted = is_extracted};
    if (self->command->over_ranks) SEINE_TRY(open_sample(self, 0, &self->shared, err));
    self->keeps_order = self->in_turns && (!self->shared || seine_feed_slots(&self->shared->feed));
    if (self->in_turns && !is_idle(self))
        SEINE_TRY(seine_backlog_init(
            &self->backlog, run, !self->shared || seine_sample_writes_reads(self->shared), err));
    if (!seine_has_device_memory(context)) return SEINE_OK;
    seine_taxa *on_gpu = run->taxa + 1;
    on_gpu->nodes =
        (const seine_taxon_node *)((seine_taxonomy_header *)run->classifier->taxonomy.at + 1);
    on_gpu->names = (const char *)(on_gpu->nodes + taxonomy->n_nodes);
    if (!is_extracted) return SEINE_OK;
    SEINE_TRY(seine_memory_alloc(&context->allocator, &self->is_extracted, taxonomy->n_nodes,
                                 SEINE_FOR_WORK, err));
    on_gpu->is_extracted = self->is_extracted.at;
    seine_copy(context->stream, self->is_extracted.at, is_extracted, taxonomy->n_nodes);
    return seine_wait(&context->allocator, context->stream, err);
}

static seine_status all_sum_shared(engine *self, seine_error *err) {
    seine_group *group = &self->run.context->group;
    seine_taxon_counts *counts = &self->shared->counts;
    if (self->shared->minimizers)
        SEINE_TRY(seine_all_count_minimizer_sets(self->shared->minimizers, counts, err));
    seine_all_sum(group, &counts->n_fragments, 3);
    seine_all_sum(group, counts->fragments, n_counts(self));
    return SEINE_OK;
}

static seine_status all_run(engine *self, seine_error *err) {
    seine_context *context = self->run.context;
    SEINE_TRY(seine_all_agree(&context->group, prepare(self, err), err));
    if (self->run.classifier->place == SEINE_TABLE_SHARDED) {
        SEINE_TRY(seine_all_serve_table(context, self->table.shard, consume, self, err));
    } else {
        seine_mapping *mapping = self->run.classifier->table.mapped.mapping;
        seine_mapping_enter(mapping);
        seine_status status = seine_mapping_leave(mapping, consume(NULL, self, err), err);
        SEINE_TRY(seine_all_agree(&context->group, status, err));
    }
    return self->shared ? all_sum_shared(self, err) : SEINE_OK;
}

seine_status seine_all_classify_feeds(seine_classifier *classifier,
                                      const seine_classify_settings *settings,
                                      const seine_consumer *consumer, seine_error *err) {
    seine_context *context = classifier->context;
    engine self = {.run = {.context = context, .classifier = classifier, .settings = settings},
                   .command = consumer,
                   .table = {.context = context, .shard = &classifier->table.shard},
                   .cpu = {.simd = context->simd},
                   .host_allocator = {.device = &self.cpu, .statistics = &context->statistics},
                   .in_turns = classifier->place == SEINE_TABLE_IN_TURNS,
                   .lock = PTHREAD_MUTEX_INITIALIZER,
                   .last_waiting = &self.waiting};
    seine_status status = all_run(&self, err);
    if (self.shared) status = close_sample(&self, self.shared, status, err);
    if (status == SEINE_RANKS_LOST) return status;
    seine_backlog_free(&self.backlog);
    seine_memory_free(&context->allocator, &self.is_extracted);
    return consumer->over_ranks ? seine_all_agree(&context->group, status, err) : status;
}
