#include "src/taxonomy/profile_formats.h"

#include <inttypes.h>
#include <stdlib.h>

#include "src/base/text.h"
#include "src/kraken/report.h"
#include "src/taxonomy/pruned_tree.h"

enum { DECIMALS = 4 };

/* 0 for none. */
static uint32_t taxon_of(const seine_profiles *self, uint64_t genome) {
    return self->taxa->index ? self->taxa->genomes[genome].taxon : 0;
}

static void add_text(seine_buffer *out, const char *text) {
    seine_add_name(out, text, strlen(text));
}

seine_status seine_warn_of_unnamed_findings(const seine_profiles *self, seine_error *err) {
    bool *is_found = calloc(seine_n_genomes(self->index) + 1, sizeof *is_found);
    if (!is_found) return seine_no_memory(err);
    for (size_t i = 0; i < self->n_found; i++)
        is_found[self->found[i].genome] = true;
    seine_warn_of_missing_lineages(self->taxa, is_found);
    free(is_found);
    return SEINE_OK;
}

static seine_status print_report(const seine_profiles *self, const seine_taxonomy *taxonomy,
                                 const uint32_t *nodes, seine_buffer *out, seine_error *err) {
    seine_node_counts *counts = calloc(self->n_found + 1, sizeof *counts);
    if (!counts) return seine_no_memory(err);
    counts->reads = self->samples->n_reads;
    for (size_t i = 0; i < self->n_found; i++) {
        counts[i + 1] = (seine_node_counts){.node = nodes[i] ? nodes[i] : SEINE_ROOT_NODE,
                                            .reads = self->found[i].n_reads};
        counts->reads -= seine_min(counts->reads, self->found[i].n_reads);
    }
    seine_report report = {0};
    seine_status status =
        seine_report_make(taxonomy, counts, self->n_found + 1, false, &report, err);
    if (!status) seine_report_print(&report, false, out);
    seine_report_free(&report);
    free(counts);
    return status ? status : seine_buffer_check(out, err);
}

seine_status seine_add_kraken_profile(const seine_profiles *self, seine_buffer *out,
                                      seine_error *err) {
    if (self->samples->has_failed) return SEINE_OK;
    uint32_t *taxa = calloc(self->n_found + 1, sizeof *taxa);
    if (!taxa) return seine_no_memory(err);
    for (size_t i = 0; i < self->n_found; i++)
        taxa[i] = taxon_of(self, self->found[i].genome);
    /* One more taxon gives the tree a root even if nothing was found. */
    taxa[self->n_found] = 1;
    seine_taxonomy pruned;
    seine_status status =
        seine_prune_tree(&self->taxa->tree, taxa, self->n_found + 1, &pruned, err);
    if (!status) status = print_report(self, &pruned, taxa, out, err);
    seine_taxonomy_free(&pruned);
    free(taxa);
    return status;
}

/* A found genome under a key that groups it with others. */
typedef struct {
    uint64_t key;
    const seine_found_genome *found;
} keyed_genome;

static int by_key(const void *left, const void *right) {
    const keyed_genome *a = left, *b = right;
    if (a->key != b->key) return a->key < b->key ? -1 : 1;
    return (a->found > b->found) - (a->found < b->found);
}

/* A bar separates the names in a path, so one within a name becomes a slash. */
static void add_path_name(seine_buffer *out, const char *name) {
    size_t begin = out->size;
    seine_buffer_add_text(out, name);
    for (size_t at = begin; at < out->size; at++)
        if (out->data[at] == '|') out->data[at] = '/';
}

/* The row of a genome's taxon at a main rank or, with SEINE_N_MAIN_RANKS, of the genome. */
static void add_cami_row(const seine_profiles *self, uint64_t genome, unsigned rank,
                         double abundance, seine_buffer *out) {
    const seine_taxon_tree *tree = &self->taxa->tree;
    uint32_t taxon = taxon_of(self, genome), path[SEINE_N_MAIN_RANKS];
    seine_buffer ids = {0}, names = {0};
    size_t own_id = 0;
    seine_tree_main_taxa(tree, taxon, path);
    for (unsigned i = 0; i <= rank; i++) {
        seine_buffer_add_text(&ids, i ? "|" : "");
        seine_buffer_add_text(&names, i ? "|" : "");
        own_id = ids.size;
        if (i == SEINE_N_MAIN_RANKS) {
            seine_buffer_printf(&ids, "%u.%" PRIu64, taxon ? seine_taxon_at(tree, taxon)->taxid : 1,
                                genome + 1);
            add_path_name(&names, seine_given_name_of(self->index, genome));
        } else if (path[i]) {
            seine_add_integer(&ids, seine_taxon_at(tree, path[i])->taxid);
            add_path_name(&names, seine_name_of_taxon(tree, path[i]));
        }
    }
    out->failed |= ids.failed || names.failed;
    if (!out->failed) {
        seine_buffer_add(out, ids.data + own_id, ids.size - own_id);
        seine_buffer_printf(out, "\t%s\t%.*s\t",
                            rank < SEINE_N_MAIN_RANKS ? seine_main_ranks[rank].name : "strain",
                            (int)ids.size, ids.data);
        seine_add_name(out, names.data, names.size);
        seine_buffer_add_char(out, '\t');
        seine_add_decimal(out, abundance, DECIMALS);
        seine_buffer_add_char(out, '\n');
    }
    seine_buffer_free(&ids);
    seine_buffer_free(&names);
}

static void add_cami_rank(const seine_profiles *self, keyed_genome *genomes, size_t count,
                          unsigned rank, seine_buffer *out) {
    const seine_taxon_tree *tree = &self->taxa->tree;
    for (size_t i = 0; i < count; i++) {
        uint32_t path[SEINE_N_MAIN_RANKS];
        seine_tree_main_taxa(tree, taxon_of(self, genomes[i].found->genome), path);
        genomes[i].key = rank == SEINE_N_MAIN_RANKS ? genomes[i].found->genome + 1
                         : path[rank]               ? seine_taxon_at(tree, path[rank])->taxid
                                                    : 0;
    }
    qsort(genomes, count, sizeof *genomes, by_key);
    for (size_t first = 0, end = 0; first < count; first = end) {
        double abundance = 0;
        for (; end < count && genomes[end].key == genomes[first].key; end++)
            abundance += genomes[end].found->abundance;
        if (genomes[first].key)
            add_cami_row(self, genomes[first].found->genome, rank, abundance, out);
    }
}

seine_status seine_add_cami_profiles(const seine_profiles *self, seine_buffer *out,
                                     seine_error *err) {
    keyed_genome *genomes = calloc(self->n_found + 1, sizeof *genomes);
    if (!genomes) return seine_no_memory(err);
    for (size_t sample = 0, next = 0; sample < self->n_samples; sample++) {
        size_t count = 0;
        while (next < self->n_found && self->found[next].sample == sample)
            genomes[count++].found = self->found + next++;
        if (self->samples[sample].has_failed) continue;
        seine_buffer_add_text(out, out->size ? "\n@SampleID:" : "@SampleID:");
        add_text(out, self->samples[sample].name);
        seine_buffer_add_text(out, "\n@Version:0.9.1\n@Ranks:");
        for (unsigned rank = 0; rank < SEINE_N_MAIN_RANKS; rank++)
            seine_buffer_printf(out, "%s|", seine_main_ranks[rank].name);
        seine_buffer_add_text(out, "strain\n@@TAXID\tRANK\tTAXPATH\tTAXPATHSN\tPERCENTAGE\n");
        for (unsigned rank = 0; rank <= SEINE_N_MAIN_RANKS; rank++)
            add_cami_rank(self, genomes, count, rank, out);
    }
    free(genomes);
    return seine_buffer_check(out, err);
}

/* The genomes share a key, and are in the order of their samples. */
static void add_wide_row(const seine_profiles *self, const keyed_genome *genomes, size_t count,
                         seine_buffer *out) {
    uint64_t genome = genomes->found->genome;
    uint32_t taxon = taxon_of(self, genome);
    add_text(out, taxon ? seine_name_of_taxon(&self->taxa->tree, taxon)
                        : seine_given_name_of(self->index, genome));
    seine_value cells[SEINE_N_TAXON_COLUMNS] = {seine_text_value("NA"), seine_text_value("NA")};
    seine_taxon_cells(self->taxa, genome, cells);
    if (self->taxa->index)
        seine_buffer_printf(out, "\t%s\t%s", cells[0].text.bytes, cells[1].text.bytes);
    for (size_t sample = 0, next = 0; sample < self->n_samples; sample++) {
        double abundance = 0;
        for (; next < count && genomes[next].found->sample == sample; next++)
            abundance += genomes[next].found->abundance;
        seine_buffer_add_text(out, self->samples[sample].has_failed ? "\tNA" : "\t");
        if (!self->samples[sample].has_failed) seine_add_decimal(out, abundance, DECIMALS);
    }
    seine_buffer_add_char(out, '\n');
}

seine_status seine_add_wide_table(const seine_profiles *self, seine_buffer *out, seine_error *err) {
    keyed_genome *genomes = calloc(self->n_found + 1, sizeof *genomes);
    if (!genomes) return seine_no_memory(err);
    for (size_t i = 0; i < self->n_found; i++) {
        uint32_t taxon = taxon_of(self, self->found[i].genome);
        genomes[i].found = self->found + i;
        genomes[i].key = taxon ? seine_taxon_at(&self->taxa->tree, taxon)->taxid
                               : (1ULL << 32) + self->found[i].genome;
    }
    qsort(genomes, self->n_found, sizeof *genomes, by_key);
    seine_buffer_add_text(out, self->taxa->index ? "name\ttaxid\tlineage" : "genome");
    for (size_t sample = 0; sample < self->n_samples; sample++) {
        seine_buffer_add_char(out, '\t');
        add_text(out, self->samples[sample].name);
    }
    seine_buffer_add_char(out, '\n');
    for (size_t first = 0, end = 0; first < self->n_found; first = end) {
        while (end < self->n_found && genomes[end].key == genomes[first].key)
            end++;
        add_wide_row(self, genomes + first, end - first, out);
    }
    free(genomes);
    return seine_buffer_check(out, err);
}
