/* A taxonomy, wherever it was read from. Taxa are known by their places in it, from 1. */
#ifndef SEINE_TAXONOMY_TREE_H
#define SEINE_TAXONOMY_TREE_H

#include "src/taxonomy/string_set.h"

typedef struct {
    uint32_t taxid;
    uint32_t parent; /* 0 for the root */
    uint32_t rank;   /* in `ranks` */
    uint32_t name;   /* an offset in `names`; 0 while it has none */
} seine_taxon;

typedef struct {
    uint32_t taxid, taxon;
} seine_taxid_entry;

/* Starts zeroed. */
typedef struct {
    seine_buffer taxa, names;
    seine_string_set ranks;
    seine_buffer taxids; /* entries in rising order, with those that were merged into another */
} seine_taxon_tree;

/* Of a lineage as GTDB writes it. */
enum { SEINE_N_MAIN_RANKS = 7 };
typedef struct {
    char letter;
    const char *name;
} seine_main_rank;
extern const seine_main_rank seine_main_ranks[SEINE_N_MAIN_RANKS];

void seine_tree_free(seine_taxon_tree *tree);

/* The new taxon is the last. */
SEINE_MUST_CHECK seine_status seine_tree_add(seine_taxon_tree *tree, uint32_t taxid,
                                             uint32_t parent, const char *rank, seine_error *err);
SEINE_MUST_CHECK seine_status seine_tree_name(seine_taxon_tree *tree, uint32_t taxon,
                                              seine_text name, seine_error *err);
/* Enters every taxon's own id in `taxids`, beside those that are there, and sorts them. Gives in
 * `repeated` an id that comes twice, or 0. */
SEINE_MUST_CHECK seine_status seine_tree_index(seine_taxon_tree *tree, uint32_t *repeated,
                                               seine_error *err);
/* 0 if there is none. */
uint32_t seine_tree_find(const seine_taxon_tree *tree, uint64_t taxid);

/* The taxon or ancestor at each main rank; 0 where there is none. */
void seine_tree_main_taxa(const seine_taxon_tree *tree, uint32_t taxon,
                          uint32_t main_taxa[SEINE_N_MAIN_RANKS]);
/* Such as d__Bacteria;p__...;s__Escherichia coli, escaped for a table. */
void seine_add_lineage(seine_buffer *out, const seine_taxon_tree *tree, uint32_t taxon,
                       bool escapes);

static inline uint32_t seine_n_taxa(const seine_taxon_tree *tree) {
    return (uint32_t)SEINE_COUNT(seine_taxon, tree->taxa);
}

static inline seine_taxon *seine_taxon_at(const seine_taxon_tree *tree, uint32_t taxon) {
    return SEINE_ITEMS(seine_taxon, tree->taxa) + taxon - 1;
}

static inline const char *seine_name_of_taxon(const seine_taxon_tree *tree, uint32_t taxon) {
    return tree->names.data + seine_taxon_at(tree, taxon)->name;
}

static inline const char *seine_rank_of_taxon(const seine_taxon_tree *tree, uint32_t taxon) {
    return seine_string_at(&tree->ranks, seine_taxon_at(tree, taxon)->rank);
}

#endif
