/* `classify`: its samples, through the engine and into their reports. */
#include <stdlib.h>

#include "src/classify/classify_options.h"
#include "src/classify/classify_paths.h"
#include "src/classify/classify_summary.h"
#include "src/classify/read_table.h"
#include "src/classify/result_tables.h"
#include "src/classify/sample_reports.h"
#include "src/classify/sheet_tables.h"
#include "src/reads/source_checks.h"
#include "src/runtime/inputs.h"
#include "src/samples/sample_loop.h"

/* Its inputs, its outputs and their locks. */
enum { SAMPLE_DESCRIPTORS = 16 };

typedef struct {
    seine_classification run;
    seine_sink read_sink;
    seine_outputs outputs; /* the summary's, and those of a sample from the command line */
    seine_outputs tables;  /* a sheet's, which are committed even if some samples fail */
    seine_sample_loop loop;
    seine_layout layout;
} command;

static seine_status open_sample(void *user, seine_feed *feed, seine_error *err) {
    feed->n_outputs = SEINE_CLASSIFY_SLOTS;
    return seine_sample_loop_open(&((command *)user)->loop, feed, err);
}

/* Kraken takes such files as they are, so they get only a warning. */
static void warn_of_source(const command *self, const seine_source_view *view) {
    const seine_classify_options *options = &self->run.options;
    seine_context *context = self->run.context;
    const seine_head *head = view->heads[0];
    if (options->inputs.sequences || head->is_bam || (self->loop.shared && !seine_is_root(context)))
        return;
    if (seine_head_look(head) == SEINE_LOOKS_LIKE_PROTEIN)
        seine_say(context, SEINE_WARNING,
                  "%s looks like protein, but reads are taken as DNA, also for a protein database",
                  view->names[0]);
    if (view->paired && !view->heads[1] && !options->interleaved)
        seine_say(
            context, SEINE_NOTE,
            "%s is interleaved, so it is classified as pairs (--single takes each read alone)",
            view->names[0]);
    if (!view->paired && !options->single && seine_head_is_interleaved(head))
        seine_say(context, SEINE_WARNING,
                  "%s looks interleaved, but is taken as single reads; --interleaved pairs them",
                  view->names[0]);
}

static seine_status check_source(void *user, seine_feed *feed, const seine_source_view *view,
                                 seine_error *err) {
    const command *self = user;
    (void)feed;
    if (view->heads[0]->is_malformed && !view->heads[0]->n_rows) return SEINE_OK;
    warn_of_source(self, view);
    return self->run.settings.check_names ? seine_check_mates_differ(view, err) : SEINE_OK;
}

static seine_status close_sample(void *user, seine_feed *feed, seine_status status,
                                 seine_error *err) {
    command *self = user;
    seine_classification *run = &self->run;
    size_t number = seine_sample_of_feed(&self->loop, feed);
    if (!status && (!self->loop.shared || seine_is_root(run->context)))
        run->counts[number] = seine_sample_counts_make(seine_feed_taxon_counts(feed),
                                                       run->database->files.taxonomy.n_nodes);
    /* For a shared sample, all ranks must close alike, so all_collect_counts finds this. */
    if (!status && !self->loop.shared && !run->counts[number]) status = seine_no_memory(err);
    return seine_sample_loop_close(&self->loop, feed, status, err);
}

static void pack_counts(void *user, size_t number, seine_buffer *packed) {
    seine_sample_counts *counts = ((command *)user)->run.counts[number];
    counts->sample = number;
    seine_buffer_add(packed, counts, seine_sample_counts_bytes(counts->n_nodes));
}

static bool keep_counts(seine_classification *run, size_t number,
                        const seine_sample_counts *counts) {
    size_t size = seine_sample_counts_bytes(counts->n_nodes);
    if ((run->counts[number] = malloc(size))) memcpy(run->counts[number], counts, size);
    return run->counts[number] != NULL;
}

static bool unpack_counts(void *user, size_t number, const seine_buffer *packed) {
    const seine_sample_counts *counts = SEINE_ITEMS(seine_sample_counts, *packed);
    return packed->size >= sizeof *counts &&
           packed->size == seine_sample_counts_bytes(counts->n_nodes) &&
           keep_counts(&((command *)user)->run, number, counts);
}

/* Brings the counts of the other ranks' samples to rank 0. */
static seine_status all_collect_counts(command *self, seine_error *err) {
    seine_classification *run = &self->run;
    bool root = seine_is_root(run->context);
    seine_buffer all = {0};
    for (size_t i = 0; !root && i < run->samples.count; i++)
        if (run->counts[i]) pack_counts(self, i, &all);
    seine_status status = seine_all_gather_buffers(&run->context->group, &all, err);
    bool has_memory = !root || !self->loop.shared || run->counts[self->loop.pending->item];
    for (size_t at = 0; !status && root && at < all.size;) {
        const seine_sample_counts *counts = (const void *)(all.data + at);
        has_memory &= keep_counts(run, counts->sample, counts);
        at += seine_sample_counts_bytes(counts->n_nodes);
    }
    seine_buffer_free(&all);
    SEINE_TRY(status);
    return seine_all_agree(&run->context->group, has_memory ? SEINE_OK : seine_no_memory(err), err);
}

static seine_status all_load(void *user, seine_error *err) {
    return seine_kraken_load(((command *)user)->run.database, err);
}

static seine_status all_open_read_sink(command *self, seine_error *err) {
    seine_context *context = self->run.context;
    self->run.settings.writes_rows = true;
    self->run.samples.items->paths[SEINE_LINES_SLOT] = seine_sink_path(&self->read_sink);
    seine_status status = seine_is_root(context)
                              ? seine_sink_open(&self->read_sink, context, &(seine_path_check){0},
                                                NULL, &self->outputs, err)
                              : SEINE_OK;
    return seine_all_agree(&context->group, status, err);
}

static seine_status all_classify(void *user, seine_error *err) {
    command *self = user;
    seine_classification *run = &self->run;
    if (self->read_sink.table) SEINE_TRY(all_open_read_sink(self, err));
    const seine_sample *first = run->samples.items;
    seine_consumer consumer = {
        .context = run->context,
        .user = self,
        .framing = {.layout = self->layout,
                    .bare_mate_names = first->paths[SEINE_CLASSIFIED_SLOT + 1] != NULL},
        .n_feeds = self->loop.n_pending,
        .most_at_once = seine_samples_at_once(&self->loop, SAMPLE_DESCRIPTORS),
        .n_threads = seine_threads_for_listing(run->context, &run->samples.found.files),
        .over_ranks = self->loop.shared != NULL,
        .open = open_sample,
        .check = check_source,
        .close = close_sample};
    SEINE_TRY(seine_all_classify_feeds(run->database->classifier, &run->settings, &consumer, err));
    return all_collect_counts(self, err);
}

static seine_status write_reports(void *user, size_t number, seine_outputs *outputs,
                                  seine_error *err) {
    return seine_write_sample_reports(&((command *)user)->run, number, outputs, err);
}

static json_t *summarise(void *user, size_t number) {
    return seine_classify_summary(&((command *)user)->run, number, 1);
}

static seine_status write_tables(void *user, seine_error *err) {
    command *self = user;
    return seine_write_sheet_tables(&self->run, &self->tables, err);
}

static const seine_sample_ops ops = {.all_load = all_load,
                                     .all_read = all_classify,
                                     .write_reports = write_reports,
                                     .summarise = summarise,
                                     .pack_counts = pack_counts,
                                     .unpack_counts = unpack_counts,
                                     .write_totals = write_tables};

static seine_status all_take_sequences(command *self, seine_error *err) {
    seine_context *context = self->run.context;
    seine_classify_options *options = &self->run.options;
    seine_samples *samples = &self->run.samples;
    seine_listing *listing = &samples->found.files;
    listing->of_reads = true;
    SEINE_TRY(seine_all_list_inputs(context, &options->inputs, false, listing, err));
    SEINE_TRY(seine_all_alloc(&context->group, 1, sizeof *samples->items, &samples->items, err));
    SEINE_TRY(seine_all_alloc(&context->group, 1, sizeof *samples->lanes, &samples->lanes, err));
    *samples->lanes = seine_listed_source(listing, 0);
    samples->lanes->run.mates = options->mates;
    samples->items[samples->count++] = (seine_sample){
        .name = "reads", .lanes = samples->lanes, .n_lanes = 1, .format = SEINE_FASTA_READS};
    options->interleaved |= options->mates != NULL;
    self->layout = options->interleaved ? SEINE_INTERLEAVED : SEINE_SINGLE;
    return SEINE_OK;
}

/* Files of text on a command line are taken as Kraken takes them. Sheets, folders and BAM, which
 * Kraken does not read, are taken as `filter` takes them. */
static seine_status all_find_samples(command *self, seine_error *err) {
    seine_classification *run = &self->run;
    const seine_classify_options *options = &run->options;
    seine_paths paths = options->inputs.paths;
    bool as_kraken = !options->sheet_path && !(paths.count == 1 && seine_is_folder(paths.items[0]));
    seine_all_broadcast(&run->context->group, &as_kraken, sizeof as_kraken, 0);
    seine_samples_request request = {.inputs = options->inputs,
                                     .sheet_path = options->sheet_path,
                                     .pairing = options->paired ? SEINE_FILES_IN_PAIRS
                                                                : SEINE_FILES_UNPAIRED,
                                     .unpaired_folders = options->single || options->interleaved,
                                     .joining = SEINE_JOIN_BY_KIND_AND_FORMAT,
                                     .mixing = options->pool ? SEINE_POOL_MIXED
                                               : as_kraken   ? SEINE_WARN_OF_MIXED
                                                             : SEINE_REFUSE_MIXED};
    SEINE_TRY(seine_all_find_samples(run->context, &request, &run->samples, err));
    as_kraken &= run->samples.items->format != SEINE_BAM_READS;
    self->layout = options->interleaved           ? SEINE_INTERLEAVED
                   : options->single || as_kraken ? SEINE_SINGLE
                                                  : SEINE_AS_IT_LOOKS;
    return SEINE_OK;
}

static seine_status all_run(command *self, seine_error *err) {
    seine_classification *run = &self->run;
    const seine_classify_options *options = &run->options;
    seine_group *group = &run->context->group;
    SEINE_TRY(seine_all_agree(group, seine_resolve_classify_options(run, err), err));
    SEINE_TRY(options->inputs.sequences ? all_take_sequences(self, err)
                                        : all_find_samples(self, err));
    SEINE_TRY(seine_all_name_classify_outputs(run, err));
    bool has_tables = options->sheet_path && seine_is_root(run->context);
    SEINE_TRY(seine_all_agree(
        group, has_tables ? seine_open_sheet_tables(options, &self->tables, err) : SEINE_OK, err));
    SEINE_TRY(seine_all_alloc(group, run->samples.count, sizeof(seine_sample_counts *),
                              (void *)&run->counts, err));
    self->loop = (seine_sample_loop){
        .ops = &ops,
        .user = self,
        .sheet = {.context = run->context,
                  .samples = &run->samples,
                  .summary_path = options->summary_path,
                  .totals_paths = {options->report_path, options->abundance_path},
                  .outputs = &self->outputs},
        .phase = SEINE_PHASE_CLASSIFY,
        .settings = seine_checksum_of_classify_options(run),
        .resumes = options->resume};
    SEINE_TRY(seine_all_loop_over_samples(&self->loop, err));
    return seine_all_make_result_tables(run, err);
}

static void free_command(command *self) {
    seine_classification *run = &self->run;
    for (size_t i = 0; run->counts && i < run->samples.count; i++)
        free(run->counts[i]);
    free((void *)run->counts);
    free((void *)run->settings.is_extracted);
    seine_outputs_close(&self->tables);
    seine_node_index_free(&run->taxids);
    seine_distributions_free(&run->distributions);
    seine_samples_free(&run->samples);
    seine_sample_loop_free(&self->loop);
}

static void clear_tables(const seine_classify_options *options, bool frees) {
    seine_table **tables[] = {options->read_table, options->report_table, options->abundance_table};
    for (size_t i = 0; i < sizeof tables / sizeof *tables; i++) {
        if (!tables[i]) continue;
        if (frees) seine_table_free(*tables[i]);
        *tables[i] = NULL;
    }
}

seine_status seine_classify(seine_kraken *database, const seine_classify_options *options,
                            seine_error *err) {
    seine_context *context = database->context;
    SEINE_PUBLIC_CALL(context);
    command self = {.run = {.database = database,
                            .context = context,
                            .options = *options,
                            .distributions.lock = PTHREAD_MUTEX_INITIALIZER},
                    .read_sink = seine_read_sink(options->read_table),
                    .outputs = seine_outputs_of(context),
                    .tables = seine_outputs_of(context)};
    clear_tables(options, false);
    seine_status status = all_run(&self, err);
    bool reports = !status && seine_is_root(context);
    status = seine_all_conclude(
        context, status, &self.outputs,
        reports ? seine_classify_summary(&self.run, 0, self.run.samples.count) : NULL, err);
    status = seine_all_close_sink(&self.read_sink, context, status, err);
    if (!status && reports) seine_say_classified(&self.run);
    if (status) clear_tables(options, true);
    free_command(&self);
    return status;
}
