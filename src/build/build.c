/* Building an index from files. */
#include <inttypes.h>

#include "src/base/text.h"
#include "src/build/dry_run.h"
#include "src/build/left_out.h"
#include "src/build/naming.h"
#include "src/build/references.h"
#include "src/runtime/report.h"

typedef struct {
    seine_context *context;
    const seine_build_options *options;
    seine_index *index;
    seine_listing files;
    seine_outputs outputs;
    seine_packed_references packed, excluded;
    seine_kmer_set blacklist;
    seine_buffer skipped;
    uint64_t n_kmerless; /* records */
    seine_collection_hints hints;
    bool only_for_file;
} build;

static seine_status open_outputs(build *self, seine_error *err) {
    const seine_build_options *options = self->options;
    if (!seine_is_root(self->context)) return SEINE_OK;
    seine_path_check check = {.refuse_stdout = seine_has_peers(self->context)};
    seine_path_check_listing(&check, &options->inputs, &self->files);
    seine_path_check_inputs(&check, options->exclude);
    seine_path_check_inputs(&check, options->blacklist);
    seine_path_check_index_output(&check, options->index_path);
    SEINE_TRY(seine_open_outputs(&self->outputs, &check, NULL, 0, options->summary_path, err));
    return seine_index_output(self->context, &self->outputs, options->index_path, err);
}

/* With a rate to reach, the size depends on how redundant the genomes are, so only a warning can
 * come before they are read. */
static seine_status all_check_fit(build *self, seine_error *err) {
    const seine_params *params = &self->index->params;
    seine_filter_need need = {.filter_bytes =
                                  seine_estimate_build(params, &self->files).filter_bytes};
    bool sharded;
    if (params->no_filter || !seine_all_choose_placement(self->context, &need, &sharded, err))
        return SEINE_OK;
    if (params->size_bytes) return SEINE_NO_MEMORY;
    if (seine_is_root(self->context))
        seine_say(self->context, SEINE_WARNING, "unless the references share many k-mers, %.2000s",
                  err->message);
    return SEINE_OK;
}

static seine_status record_left_out(build *self, seine_error *err) {
    const seine_build_options *options = self->options;
    seine_index *index = self->index;
    for (size_t i = 0; i < options->exclude.count; i++)
        seine_index_note_left_out(index, SEINE_EXCLUDED, options->exclude.items[i]);
    for (size_t i = 0; i < options->blacklist.count; i++)
        seine_index_note_left_out(index, SEINE_BLACKLISTED, options->blacklist.items[i]);
    return seine_buffer_check(&index->left_out, err);
}

/* On the CPU backend, the set of excluded k-mers has half of --memory if that is given. */
static uint64_t memory_for_set(const build *self) {
    if (!self->options->exclude.count || seine_has_device_memory(self->context)) return 0;
    return seine_div_up(self->context->options.memory_bytes, 2);
}

/* The excluded sequences may take half of the rest. Of what they leave, a base takes 3 bits in the
 * packed references, and about 0.8 in the genomes' columns. */
static seine_status share_memory_and_read_left_out(build *self, seine_error *err) {
    seine_index *index = self->index;
    seine_phase_begin(&self->context->statistics, SEINE_PHASE_READ, 0);
    SEINE_TRY(seine_read_blacklist(index, self->options->blacklist, &self->blacklist, err));
    seine_references_init(&self->packed, self->context, index->filter.shape.symbol_bits);
    seine_references_init(&self->excluded, self->context, index->filter.shape.symbol_bits);
    uint64_t total = seine_references_budget(self->context) - memory_for_set(self);
    self->excluded.arena.budget_bytes = total / 2;
    total -= total / 2;
    if (self->options->exclude.count)
        SEINE_TRY(
            seine_read_left_out(&self->excluded, index->params.k, self->options->exclude, err));
    total += self->excluded.arena.budget_bytes; /* what they have left */
    uint64_t for_columns = index->params.no_filter ? total : total / 5;
    index->columns->arena.budget_bytes = for_columns;
    self->packed.arena.budget_bytes = total - for_columns;
    return record_left_out(self, err);
}

static seine_status exclude(build *self, seine_error *err) {
    uint64_t most_bytes = memory_for_set(self) ? memory_for_set(self) : UINT64_MAX, n_excluded;
    SEINE_TRY(
        seine_exclude(self->index, &self->packed, &self->excluded, most_bytes, &n_excluded, err));
    memcpy(self->index->left_out.data, &n_excluded, sizeof n_excluded);
    seine_references_free(&self->excluded);
    return SEINE_OK;
}

static seine_status check_same_params(seine_context *context, const seine_params *params,
                                      seine_error *err) {
    double values[] = {
        params->alphabet,    params->k,          params->smer,     params->minimizer,
        params->hashes,      params->forward,    params->fpr,      (double)params->size_bytes,
        params->no_overflow, params->per_record, params->sketch_k, params->sketch_size,
        params->no_markers};
    return seine_context_check_same(context, values, sizeof values, "the parameters", err);
}

static seine_status run(build *self, seine_params params, seine_error *err) {
    seine_context *context = self->context;
    const seine_build_options *options = self->options;
    seine_status status = seine_params_resolve(&params, err);
    if (!status && params.no_filter && options->exclude.count)
        status = seine_invalid(
            err, "--exclude acts on the filter; --blacklist keeps k-mers out of sketches");
    if (!status) status = seine_index_new(context, &params, &self->index, err);
    SEINE_TRY(seine_all_agree(&context->group, status, err));
    SEINE_TRY(check_same_params(context, &params, err));
    self->files.alphabet = params.alphabet;
    SEINE_TRY(seine_all_list_inputs(context, &options->inputs, true, &self->files, err));
    SEINE_TRY(seine_all_agree(&context->group,
                              seine_name_files(&self->files, options->short_names, err), err));
    SEINE_TRY(all_check_fit(self, err));
    SEINE_TRY(seine_all_agree(&context->group, open_outputs(self, err), err));
    SEINE_TRY(seine_all_agree(&context->group, share_memory_and_read_left_out(self, err), err));

    seine_references references = {.only_for_file = self->only_for_file,
                                   .index = self->index,
                                   .files = &self->files,
                                   .per_record = params.per_record,
                                   .skip_empty = options->skip_empty,
                                   .packed = params.no_filter ? NULL : &self->packed,
                                   .blacklist = &self->blacklist,
                                   .n_kmerless = &self->n_kmerless,
                                   .skipped = &self->skipped,
                                   .hints = seine_is_root(context) ? &self->hints : NULL};
    SEINE_TRY(seine_all_read_references(&references, err));
    seine_kmer_set_free(&self->blacklist);
    if (!seine_n_genomes(self->index)) return seine_fail(err, "no reference has any k-mers");
    if (options->exclude.count)
        SEINE_TRY(seine_all_agree(&context->group, exclude(self, err), err));
    if (!params.no_filter)
        SEINE_TRY(seine_all_build_filter(self->index, &self->packed, self->only_for_file, err));
    seine_references_free(&self->packed);
    return options->index_path
               ? seine_all_write_index(self->index, &self->outputs, options->index_path, err)
               : SEINE_OK;
}

static json_t *summary_of(const build *self) {
    seine_index_info info = seine_index_describe(self->index);
    json_t *skipped = json_array();
    for (size_t at = 0; at < self->skipped.size; at += strlen(self->skipped.data + at) + 1)
        json_array_append_new(skipped, seine_json_name(self->skipped.data + at));
    return json_pack(
        "{s:s, s:o, s:o, s:o, s:o, s:f, s:o, s:o}", "command", "build", "index",
        seine_json_name(self->options->index_path), "genomes", seine_json_count(info.n_genomes),
        "distinct_kmers", seine_json_count(info.distinct_kmers), "filter_bytes",
        seine_json_count(info.main_bytes + info.overflow_bytes), "fpr", info.fpr, "skipped",
        skipped, "records_without_kmers", seine_json_count(self->n_kmerless));
}

static void say_result(const build *self) {
    seine_index_info info = seine_index_describe(self->index);
    const char *plural = info.n_genomes > 1 ? "s" : "";
    if (self->n_kmerless)
        seine_say(self->context, SEINE_WARNING,
                  "%" PRIu64 " record%s gave no k-mer of length %u, so nothing can match %s",
                  self->n_kmerless, self->n_kmerless > 1 ? "s" : "",
                  info.params.no_filter ? info.params.sketch_k : info.params.k,
                  self->n_kmerless > 1 ? "them" : "it");
    double share =
        (double)info.distinct_kmers / seine_kmer_space(&self->index->filter.shape, info.params.k);
    if (!info.params.no_filter && share > 0.001)
        seine_say(self->context, SEINE_WARNING,
                  "the references hold %.3g%% of all possible %u-mers, so unrelated reads hit that "
                  "often, whatever the false-positive rate; a larger -k screens better",
                  share < 1 ? 100 * share : 100, info.params.k);
    if (info.params.no_filter)
        seine_say(self->context, SEINE_NOTE, "sketched %" PRIu64 " genome%s", info.n_genomes,
                  plural);
    else
        seine_say(self->context, SEINE_NOTE,
                  "indexed %" PRIu64 " genome%s: %" PRIu64
                  " distinct k-mers in %s, false-positive rate %.2g",
                  info.n_genomes, plural, info.distinct_kmers,
                  seine_format_size(info.main_bytes + info.overflow_bytes).text, info.fpr);
}

seine_status seine_index_build(seine_context *context, const seine_params *params,
                               const seine_build_options *options, seine_index **index,
                               seine_error *err) {
    SEINE_PUBLIC_CALL(context);
    build self = {.context = context,
                  .options = options,
                  .outputs = seine_outputs_of(context),
                  .only_for_file = !index};
    seine_status status = run(&self, *params, err);
    status =
        seine_all_conclude(context, status, &self.outputs, status ? NULL : summary_of(&self), err);
    if (!status && seine_is_root(context)) say_result(&self);
    seine_references_free(&self.packed);
    seine_references_free(&self.excluded);
    seine_kmer_set_free(&self.blacklist);
    seine_listing_free(&self.files);
    seine_buffer_free(&self.skipped);
    if (status || !index) seine_index_close(self.index);
    if (index) *index = status ? NULL : self.index;
    return status;
}
