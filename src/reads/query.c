/* The command `query`: its inputs, outputs and summary. */
#include <stdlib.h>

#include "src/pipeline/pipeline.h"
#include "src/reads/query_batch.h"
#include "src/reads/source_checks.h"
#include "src/runtime/inputs.h"
#include "src/runtime/report.h"

static const seine_column columns[SEINE_QUERY_COLUMNS] = {
    [SEINE_QUERY_NAME] = {"name", SEINE_TEXTS},
    [SEINE_QUERY_LENGTH] = {"length", SEINE_INTEGERS},
    [SEINE_QUERY_KMERS] = {"kmers", SEINE_INTEGERS},
    [SEINE_QUERY_HITS] = {"hits", SEINE_INTEGERS},
    [SEINE_QUERY_FILE] = {"file", SEINE_TEXTS}};

typedef struct {
    seine_index *index;
    const seine_query_options *options;
    const char *paths[SEINE_QUERY_OUTPUTS];
    seine_listing files;
    seine_source *sources;
    seine_sink sink;
    seine_buffer header;
    seine_outputs outputs;
    seine_querying querying;
} query;

static seine_status open_feed(void *user, seine_feed *feed, seine_error *err) {
    (void)err;
    query *self = user;
    feed->sources = self->sources;
    feed->n_sources = seine_listing_count(&self->files);
    feed->outputs = &self->outputs;
    feed->output_paths = self->paths;
    feed->n_outputs = SEINE_QUERY_OUTPUTS;
    feed->header = seine_buffer_text(&self->header);
    return SEINE_OK;
}

static seine_status check(void *user, seine_feed *feed, const seine_source_view *view,
                          seine_error *err) {
    (void)feed;
    return seine_check_alphabet(((const query *)user)->index, view, err);
}

static seine_status work(void *user, seine_worker *worker, seine_batch *batch, seine_error *err) {
    return seine_query_batch_run(&((query *)user)->querying, worker, batch, err);
}

static void free_worker(void *user, void *own) {
    (void)user;
    seine_query_buffers_free(own);
}

static seine_status consume(seine_service *service, void *user, seine_error *err) {
    query *self = user;
    self->querying.service = service;
    seine_consumer consumer = {.context = self->index->context,
                               .user = self,
                               .framing = seine_query_framing(&self->index->filter.shape),
                               .n_feeds = 1,
                               .n_threads =
                                   seine_threads_for_listing(self->index->context, &self->files),
                               .over_ranks = true,
                               .worker_bytes = sizeof(seine_query_buffers),
                               .open = open_feed,
                               .check = check,
                               .work = work,
                               .free_worker = free_worker};
    return seine_pipeline_consume(&consumer, err);
}

static seine_status prepare(query *self, seine_error *err) {
    seine_context *context = self->index->context;
    size_t n_files = seine_listing_count(&self->files);
    if (!(self->sources = calloc(n_files, sizeof *self->sources))) return seine_no_memory(err);
    for (size_t i = 0; i < n_files; i++)
        self->sources[i] = seine_listed_source(&self->files, i);
    if (!seine_is_root(context)) return SEINE_OK;
    seine_sink_add_header(&self->sink, &self->header);
    SEINE_TRY(seine_buffer_check(&self->header, err));
    seine_path_check check = {.refuse_stdout = seine_has_peers(context)};
    seine_path_check_input(&check, self->index->path);
    seine_path_check_listing(&check, &self->options->inputs, &self->files);
    seine_path_check_output(&check, self->paths[SEINE_QUERY_BED]);
    SEINE_TRY(seine_sink_open(&self->sink, context, &check, self->options->summary_path,
                              &self->outputs, err));
    return seine_outputs_open(&self->outputs, SEINE_QUERY_BED, self->paths[SEINE_QUERY_BED], true,
                              err);
}

static seine_status run(query *self, seine_error *err) {
    seine_context *context = self->index->context;
    self->files.of_reads = true;
    SEINE_TRY(seine_all_list_inputs(context, &self->options->inputs, false, &self->files, err));
    SEINE_TRY(seine_all_agree(&context->group, prepare(self, err), err));
    SEINE_TRY(seine_index_load(self->index, err));
    seine_phase_begin(&context->statistics, SEINE_PHASE_QUERY, seine_listing_bytes(&self->files));
    SEINE_TRY(seine_all_serve_filter(self->index, SEINE_LOOK_UP, consume, self, err));
    seine_query_counts *total = &self->querying.total;
    seine_all_sum(&context->group, &total->n_reads, sizeof *total / sizeof(uint64_t));
    if (seine_is_root(context))
        seine_warn_of_no_kmers(self->index, total->n_letters, total->n_kmers);
    return SEINE_OK;
}

seine_status seine_query(seine_index *index, const seine_query_options *options, seine_error *err) {
    seine_context *context = index->context;
    SEINE_PUBLIC_CALL(context);
    query self = {.index = index,
                  .options = options,
                  .outputs = seine_outputs_of(context),
                  .sink = {.columns = columns,
                           .n_columns = options->with_file ? SEINE_QUERY_COLUMNS : SEINE_QUERY_FILE,
                           .path = options->table_path,
                           .table = options->table},
                  .querying = {.shape = &index->filter.shape,
                               .sink = &self.sink,
                               .lock = PTHREAD_MUTEX_INITIALIZER}};
    const seine_query_counts *total = &self.querying.total;
    self.paths[SEINE_QUERY_TABLE] = seine_sink_path(&self.sink);
    self.paths[SEINE_QUERY_BED] = options->bed_path;
    seine_status status = run(&self, err);
    json_t *summary = json_pack(
        "{s:s, s:o, s:o, s:o, s:o, s:o}", "command", "query", "index", seine_json_name(index->path),
        "seqs_in", seine_json_count(total->n_reads), "bp_in", seine_json_count(total->n_letters),
        "kmers", seine_json_count(total->n_kmers), "hits", seine_json_count(total->n_hits));
    status = seine_all_conclude(context, status, &self.outputs, summary, err);
    free(self.sources);
    seine_buffer_free(&self.querying.long_reads);
    seine_buffer_free(&self.header);
    seine_listing_free(&self.files);
    return seine_all_close_sink(&self.sink, context, status, err);
}
