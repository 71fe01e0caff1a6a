#include "src/taxonomy/pruned_tree.h"

#include <stdlib.h>

/* A cell of 32 bits then still has 8 for its key. */
enum { MOST_NODES = 1 << 24 };

typedef struct {
    uint32_t depth, taxid, taxon;
    uint32_t parent; /* a node, once the level above is numbered */
} kept_taxon;

typedef struct {
    const seine_taxon_tree *tree;
    uint32_t *node_of; /* for each taxon; at first only a mark */
    seine_buffer kept; /* in the end, from node 1 on */
    seine_buffer ranks;
    uint32_t *ranks_in_order, *rank_offsets;
} pruning;

static seine_status keep_lineage(pruning *self, uint32_t taxon, seine_error *err) {
    uint32_t depth = 0;
    if (!taxon || self->node_of[taxon]) return SEINE_OK;
    for (uint32_t at = taxon; at; at = seine_taxon_at(self->tree, at)->parent)
        if (++depth > SEINE_MOST_DEPTH)
            return seine_fail(err, "taxid %u lies more than %d levels below the root",
                              seine_taxon_at(self->tree, taxon)->taxid, SEINE_MOST_DEPTH);
    for (; taxon && !self->node_of[taxon]; taxon = seine_taxon_at(self->tree, taxon)->parent) {
        kept_taxon kept = {
            .depth = depth--, .taxid = seine_taxon_at(self->tree, taxon)->taxid, .taxon = taxon};
        seine_buffer_add(&self->kept, &kept, sizeof kept);
        self->node_of[taxon] = 1;
    }
    if (SEINE_COUNT(kept_taxon, self->kept) >= MOST_NODES)
        return seine_fail(err, "the references have more taxa than the limit of %d", MOST_NODES);
    return seine_buffer_check(&self->kept, err);
}

static int breadth_first(const void *left, const void *right) {
    const kept_taxon *a = left, *b = right;
    if (a->depth != b->depth) return a->depth < b->depth ? -1 : 1;
    if (a->parent != b->parent) return a->parent < b->parent ? -1 : 1;
    return (a->taxid > b->taxid) - (a->taxid < b->taxid);
}

static void number_nodes(pruning *self) {
    kept_taxon *kept = SEINE_ITEMS(kept_taxon, self->kept);
    uint32_t count = (uint32_t)SEINE_COUNT(kept_taxon, self->kept);
    qsort(kept, count, sizeof *kept, breadth_first);
    for (uint32_t first = 0, end = 0; first < count; first = end) {
        for (; end < count && kept[end].depth == kept[first].depth; end++)
            kept[end].parent = self->node_of[seine_taxon_at(self->tree, kept[end].taxon)->parent];
        qsort(kept + first, end - first, sizeof *kept, breadth_first);
        for (uint32_t i = first; i < end; i++)
            self->node_of[kept[i].taxon] = SEINE_ROOT_NODE + i;
    }
}

static int by_rank_name(const void *left, const void *right, void *ranks) {
    return strcmp(seine_string_at(ranks, *(const uint32_t *)left),
                  seine_string_at(ranks, *(const uint32_t *)right));
}

static void list_ranks(pruning *self) {
    const seine_string_set *ranks = &self->tree->ranks;
    for (uint32_t i = 0; i < ranks->count; i++)
        self->ranks_in_order[i] = i + 1;
    qsort_r(self->ranks_in_order, ranks->count, sizeof(uint32_t), by_rank_name, (void *)ranks);
    for (uint32_t i = 0; i < ranks->count; i++) {
        self->rank_offsets[self->ranks_in_order[i]] = (uint32_t)self->ranks.size;
        seine_buffer_add_string(&self->ranks, seine_string_at(ranks, self->ranks_in_order[i]));
    }
}

static seine_status make_nodes(const pruning *self, seine_taxonomy *pruned, seine_error *err) {
    const kept_taxon *kept = SEINE_ITEMS(kept_taxon, self->kept);
    uint32_t count = (uint32_t)SEINE_COUNT(kept_taxon, self->kept);
    seine_taxonomy_header header = {.n_nodes = SEINE_ROOT_NODE + count,
                                    .rank_bytes = self->ranks.size};
    memcpy(header.magic, SEINE_TAXONOMY_MAGIC, sizeof header.magic);
    for (uint32_t i = 0; i < count; i++)
        header.name_bytes += strlen(seine_name_of_taxon(self->tree, kept[i].taxon)) + 1;
    size_t size_bytes = sizeof header + header.n_nodes * sizeof(seine_taxon_node) +
                        header.name_bytes + header.rank_bytes;
    if (self->ranks.failed || !(pruned->header = calloc(1, size_bytes)))
        return seine_no_memory(err);
    *pruned->header = header;
    pruned->n_nodes = (uint32_t)header.n_nodes;
    pruned->nodes = (seine_taxon_node *)(pruned->header + 1);
    char *name = (char *)(pruned->nodes + pruned->n_nodes);
    pruned->names = name;
    /* Kraken gives a leaf the number that its first child would have had. */
    for (uint32_t i = 0, next = 1; i < count; i++) {
        seine_taxon_node *node = pruned->nodes + SEINE_ROOT_NODE + i;
        *node = (seine_taxon_node){
            .parent = kept[i].parent,
            .first_child = SEINE_ROOT_NODE + next,
            .name_offset = (uint64_t)(name - pruned->names),
            .rank_offset = self->rank_offsets[seine_taxon_at(self->tree, kept[i].taxon)->rank],
            .taxid = kept[i].taxid};
        for (; next < count && kept[next].parent == SEINE_ROOT_NODE + i; next++)
            node->n_children++;
        name = stpcpy(name, seine_name_of_taxon(self->tree, kept[i].taxon)) + 1;
    }
    pruned->ranks = memcpy(name, self->ranks.data, self->ranks.size);
    return SEINE_OK;
}

seine_status seine_prune_tree(const seine_taxon_tree *tree, uint32_t *taxa, size_t n_taxa,
                              seine_taxonomy *pruned, seine_error *err) {
    *pruned = (seine_taxonomy){0};
    pruning self = {.tree = tree,
                    .node_of = calloc(seine_n_taxa(tree) + 1ULL, sizeof(uint32_t)),
                    .ranks_in_order = calloc(tree->ranks.count, sizeof(uint32_t)),
                    .rank_offsets = calloc(tree->ranks.count + 1ULL, sizeof(uint32_t))};
    seine_status status =
        self.node_of && self.ranks_in_order && self.rank_offsets ? SEINE_OK : seine_no_memory(err);
    for (size_t i = 0; !status && i < n_taxa; i++)
        status = keep_lineage(&self, taxa[i], err);
    if (!status) {
        number_nodes(&self);
        list_ranks(&self);
        for (size_t i = 0; i < n_taxa; i++)
            taxa[i] = self.node_of[taxa[i]];
        status = make_nodes(&self, pruned, err);
    }
    free(self.node_of);
    free(self.ranks_in_order);
    free(self.rank_offsets);
    seine_buffer_free(&self.kept);
    seine_buffer_free(&self.ranks);
    return status;
}
