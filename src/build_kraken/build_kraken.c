/* Building a Kraken 2 database from files. */
#include <inttypes.h>

#include "src/base/text.h"
#include "src/build_kraken/first_pass.h"
#include "src/build_kraken/folder.h"
#include "src/build_kraken/sequence_taxa.h"
#include "src/build_kraken/windows.h"
#include "src/kraken/options.h"
#include "src/runtime/inputs.h"
#include "src/runtime/report.h"
#include "src/taxonomy/assignment.h"

typedef struct {
    seine_context *context;
    const seine_build_kraken_options *options;
    seine_kraken_settings settings;
    seine_listing files;
    seine_database_folder folder;
    seine_outputs outputs;
    seine_blocks blocks;
    seine_sequence_list list;
    seine_sequence_taxa taxa;
    seine_built_table table;
    seine_window_counts distributions;
} build;

static seine_status open_outputs(build *self, seine_error *err) {
    const seine_build_kraken_options *options = self->options;
    if (!seine_is_root(self->context)) return SEINE_OK;
    seine_path_check check = {.refuse_stdout = seine_has_peers(self->context)};
    seine_path_check_listing(&check, &options->inputs, &self->files);
    seine_taxonomy_files taxonomy = {.taxonomy = options->taxonomy, .taxids = options->taxids};
    seine_path_check_taxonomy(&check, &taxonomy);
    return seine_database_folder_open(&self->folder, options, &self->settings, &check,
                                      &self->outputs, err);
}

static seine_status write_file(build *self, unsigned slot, seine_error *err) {
    seine_buffer made = {0};
    if (slot == SEINE_SLOT_OPTS)
        seine_add_opts_k2d(&self->settings.params, self->table.min_hash, &made);
    if (slot == SEINE_SLOT_TAXO) seine_add_taxo_k2d(&self->taxa.taxonomy, &made);
    if (slot == SEINE_SLOT_NODES) seine_add_nodes_dmp(&self->taxa.taxonomy, &made);
    if (slot == SEINE_SLOT_NAMES) seine_add_names_dmp(&self->taxa.taxonomy, &made);
    if (slot >= SEINE_SLOT_DISTRIBUTIONS)
        seine_add_kmer_distrib(&self->distributions, slot - SEINE_SLOT_DISTRIBUTIONS, &made);
    seine_status status = seine_buffer_check(&made, err);
    if (!status)
        status = seine_outputs_write_text(&self->outputs, slot,
                                          slot == SEINE_SLOT_MAP ? &self->taxa.map : &made, err);
    seine_buffer_free(&made);
    return status;
}

/* The table is synced first, so that a full disk shows before any old file is removed. */
static seine_status write_small_files(build *self, seine_error *err) {
    if (!seine_is_root(self->context)) return SEINE_OK;
    for (unsigned slot = SEINE_SLOT_OPTS; slot < SEINE_N_DATABASE_SLOTS; slot++)
        if (self->folder.paths[slot]) SEINE_TRY(write_file(self, slot, err));
    SEINE_TRY(seine_sync_file(self->outputs.items[SEINE_SLOT_HASH].fd,
                              self->folder.paths[SEINE_SLOT_HASH], err));
    return seine_remove_other_distributions(&self->folder, &self->outputs, err);
}

static seine_status all_read(build *self, seine_error *err) {
    seine_context *context = self->context;
    seine_group *group = &context->group;
    SEINE_TRY(
        seine_all_agree(group, seine_kraken_settings_of(self->options, &self->settings, err), err));
    SEINE_TRY(seine_context_check_same(context, &self->settings, sizeof self->settings,
                                       "the parameters", err));
    self->files.alphabet = self->options->protein ? SEINE_PROTEIN : SEINE_DNA;
    if (self->options->inputs.sequences)
        return seine_invalid(err, "a database is built from files, not from sequences in memory");
    SEINE_TRY(seine_all_list_inputs(context, &self->options->inputs, true, &self->files, err));
    SEINE_TRY(seine_all_agree(group, open_outputs(self, err), err));
    seine_blocks_init(&self->blocks, context, &self->settings);
    seine_status status = seine_read_into_blocks(&self->files, &self->blocks, &self->list, err);
    seine_phase_end(&context->statistics);
    SEINE_TRY(seine_all_agree(group, status, err));
    seine_all_sum(group, &self->list.n_letters, 1);
    seine_phase_begin(&context->statistics, SEINE_PHASE_LOAD, 0);
    return seine_all_find_sequence_taxa(context, self->options, &self->files, &self->list,
                                        &self->taxa, err);
}

static seine_status all_build(build *self, seine_error *err) {
    seine_context *context = self->context;
    const seine_buffer *nodes = &self->taxa.nodes;
    uint64_t n_minimizers;
    seine_phase_begin(&context->statistics, SEINE_PHASE_COUNT, 0);
    seine_status status =
        seine_window_counts_init(&self->distributions, nodes, self->settings.n_read_lengths, err);
    if (!status) status = seine_blocks_start_workers(&self->blocks, err);
    SEINE_TRY(seine_all_agree(&context->group, status, err));
    SEINE_TRY(seine_all_first_pass(&self->blocks, SEINE_ITEMS(uint32_t, self->taxa.own_nodes),
                                   &self->distributions, &n_minimizers, err));
    self->table =
        seine_plan_table(&self->settings, n_minimizers, SEINE_COUNT(seine_taxon_node, *nodes));
    SEINE_TRY(seine_all_write_hash_file(&self->blocks, nodes, &self->table, &self->outputs, err));
    if (self->settings.n_read_lengths) {
        seine_phase_begin(&context->statistics, SEINE_PHASE_MEASURE, 0);
        SEINE_TRY(seine_all_count_windows(&self->blocks, &self->table,
                                          self->outputs.items + SEINE_SLOT_HASH,
                                          &self->distributions, err));
    }
    seine_phase_begin(&context->statistics, SEINE_PHASE_WRITE, 0);
    return seine_all_agree(&context->group, write_small_files(self, err), err);
}

static uint64_t n_taxa(const build *self) {
    return SEINE_COUNT(seine_taxon_node, self->taxa.nodes) - 1;
}

static json_t *summary_of(const build *self) {
    return json_pack("{s:s, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o}", "command", "build-kraken",
                     "database", seine_json_name(self->options->folder), "sequences",
                     seine_json_count(self->taxa.n_sequences), "unmapped_sequences",
                     seine_json_count(self->taxa.n_unmapped), "letters",
                     seine_json_count(self->list.n_letters), "taxa", seine_json_count(n_taxa(self)),
                     "minimizers", seine_json_count(self->table.n_occupied), "cells",
                     seine_json_count(self->table.shape.capacity), "passes",
                     seine_json_count(self->table.n_passes));
}

seine_status seine_build_kraken(seine_context *context, const seine_build_kraken_options *options,
                                seine_error *err) {
    SEINE_PUBLIC_CALL(context);
    build self = {.context = context, .options = options, .outputs = seine_outputs_of(context)};
    seine_status status = all_read(&self, err);
    if (!status) status = all_build(&self, err);
    status =
        seine_all_conclude(context, status, &self.outputs, status ? NULL : summary_of(&self), err);
    if (!status)
        status =
            seine_all_agree(&context->group, seine_database_folder_name(&self.folder, err), err);
    if (!status && seine_is_root(context))
        seine_say(context, SEINE_NOTE,
                  "built a table of %s: %" PRIu64 " minimizers of %" PRIu64 " taxa",
                  seine_format_size(self.table.shape.capacity * sizeof(uint32_t)).text,
                  self.table.n_occupied, n_taxa(&self));
    seine_database_folder_close(&self.folder);
    seine_window_counts_free(&self.distributions);
    seine_sequence_taxa_free(&self.taxa);
    seine_buffer_free(&self.list.files);
    seine_buffer_free(&self.list.names);
    seine_blocks_free(&self.blocks);
    seine_listing_free(&self.files);
    return status;
}
