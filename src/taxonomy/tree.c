#include "src/taxonomy/tree.h"

#include <stdlib.h>

#include "src/base/text.h"

/* NCBI has said "domain" since 2025, but Kraken before 2.17 and CAMI know only the older word. */
const seine_main_rank seine_main_ranks[SEINE_N_MAIN_RANKS] = {
    {'d', "superkingdom"}, {'p', "phylum"}, {'c', "class"},  {'o', "order"},
    {'f', "family"},       {'g', "genus"},  {'s', "species"}};

void seine_tree_free(seine_taxon_tree *tree) {
    seine_buffer_free(&tree->taxa);
    seine_buffer_free(&tree->names);
    seine_buffer_free(&tree->taxids);
    seine_string_set_free(&tree->ranks);
}

seine_status seine_tree_add(seine_taxon_tree *tree, uint32_t taxid, uint32_t parent,
                            const char *rank, seine_error *err) {
    seine_taxon taxon = {.taxid = taxid,
                         .parent = parent,
                         .rank = seine_string_set_add(&tree->ranks, seine_whole_text(rank))};
    if (!taxon.rank || seine_n_taxa(tree) == INT32_MAX) return seine_no_memory(err);
    seine_buffer_add(&tree->taxa, &taxon, sizeof taxon);
    return seine_buffer_check(&tree->taxa, err);
}

seine_status seine_tree_name(seine_taxon_tree *tree, uint32_t taxon, seine_text name,
                             seine_error *err) {
    if (!tree->names.size) seine_buffer_add_char(&tree->names, '\0');
    if (tree->names.size > UINT32_MAX)
        return seine_fail(err, "the taxonomy's names are over the limit of 4 GiB");
    seine_taxon_at(tree, taxon)->name = (uint32_t)tree->names.size;
    seine_buffer_add(&tree->names, name.bytes, name.size);
    seine_buffer_add_char(&tree->names, '\0');
    return seine_buffer_check(&tree->names, err);
}

static int by_taxid(const void *left, const void *right) {
    const seine_taxid_entry *a = left, *b = right;
    return (a->taxid > b->taxid) - (a->taxid < b->taxid);
}

seine_status seine_tree_index(seine_taxon_tree *tree, uint32_t *repeated, seine_error *err) {
    for (uint32_t taxon = 1; taxon <= seine_n_taxa(tree); taxon++) {
        seine_taxid_entry entry = {.taxid = seine_taxon_at(tree, taxon)->taxid, .taxon = taxon};
        seine_buffer_add(&tree->taxids, &entry, sizeof entry);
    }
    SEINE_TRY(seine_buffer_check(&tree->taxids, err));
    seine_taxid_entry *entries = SEINE_ITEMS(seine_taxid_entry, tree->taxids);
    size_t count = SEINE_COUNT(seine_taxid_entry, tree->taxids);
    qsort(entries, count, sizeof *entries, by_taxid);
    *repeated = 0;
    for (size_t i = 1; i < count && !*repeated; i++)
        if (entries[i].taxid == entries[i - 1].taxid) *repeated = entries[i].taxid;
    return SEINE_OK;
}

uint32_t seine_tree_find(const seine_taxon_tree *tree, uint64_t taxid) {
    seine_taxid_entry wanted = {.taxid = (uint32_t)taxid};
    const seine_taxid_entry *entry =
        bsearch(&wanted, tree->taxids.data, SEINE_COUNT(seine_taxid_entry, tree->taxids),
                sizeof wanted, by_taxid);
    return entry && entry->taxid == taxid ? entry->taxon : 0;
}

void seine_tree_main_taxa(const seine_taxon_tree *tree, uint32_t taxon,
                          uint32_t main_taxa[SEINE_N_MAIN_RANKS]) {
    memset(main_taxa, 0, SEINE_N_MAIN_RANKS * sizeof *main_taxa);
    for (; taxon; taxon = seine_taxon_at(tree, taxon)->parent) {
        const char *rank = seine_rank_of_taxon(tree, taxon);
        if (!strcmp(rank, "domain") || !strcmp(rank, "acellular root")) main_taxa[0] = taxon;
        for (unsigned i = 0; i < SEINE_N_MAIN_RANKS; i++)
            if (!strcmp(rank, seine_main_ranks[i].name)) main_taxa[i] = taxon;
    }
}

void seine_add_lineage(seine_buffer *out, const seine_taxon_tree *tree, uint32_t taxon,
                       bool escapes) {
    uint32_t main_taxa[SEINE_N_MAIN_RANKS];
    seine_tree_main_taxa(tree, taxon, main_taxa);
    for (unsigned i = 0; i < SEINE_N_MAIN_RANKS; i++) {
        const char *name = main_taxa[i] ? seine_name_of_taxon(tree, main_taxa[i]) : "";
        seine_buffer_printf(out, "%s%c__", i ? ";" : "", seine_main_ranks[i].letter);
        if (escapes)
            seine_add_name(out, name, strlen(name));
        else
            seine_buffer_add_text(out, name);
    }
}
