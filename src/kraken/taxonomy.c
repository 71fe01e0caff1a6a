#include "src/kraken/taxonomy.h"

#include <inttypes.h>
#include <stdlib.h>

/* NCBI's whole taxonomy takes under 300 MiB. */
static const uint64_t MOST_BYTES = UINT32_MAX;

static seine_status read_header(const seine_input *file, seine_taxonomy_header *header,
                                seine_error *err) {
    uint64_t size = file->size_bytes;
    if (size >= sizeof *header)
        SEINE_TRY(seine_read_at(file->fd, file->name, header, sizeof *header, 0, err));
    if (memcmp(header->magic, SEINE_TAXONOMY_MAGIC, sizeof header->magic) != 0)
        return seine_fail(err, "%s: is not the taxonomy of a Kraken 2 database", file->name);
    if (size > MOST_BYTES) return seine_fail(err, "%s: is over the limit of 4 GiB", file->name);
    if (header->n_nodes > MOST_BYTES || header->name_bytes > MOST_BYTES ||
        header->rank_bytes > MOST_BYTES)
        return seine_fail(err, "%s: is damaged: its header has impossible sizes", file->name);
    uint64_t wanted = sizeof *header + header->n_nodes * sizeof(seine_taxon_node) +
                      header->name_bytes + header->rank_bytes;
    if (size != wanted)
        return seine_fail(err, "%s: is %s: it has %" PRIu64 " bytes, and its header says %" PRIu64,
                          file->name, size < wanted ? "cut short" : "damaged", size, wanted);
    if (header->n_nodes <= SEINE_ROOT_NODE) return seine_fail(err, "%s: has no taxa", file->name);
    return SEINE_OK;
}

/* Gives the children their depths, which count from 1. Null, or what is wrong with the node. */
static const char *check_node(const seine_taxonomy *self, uint32_t number, uint16_t *depths) {
    const seine_taxon_node *node = self->nodes + number;
    if (node->name_offset >= self->header->name_bytes ||
        node->rank_offset >= self->header->rank_bytes)
        return "has no name or rank";
    if (number == SEINE_ROOT_NODE && node->parent) return "is the root, but has a parent";
    if (!node->n_children) return NULL;
    if (node->first_child <= number || node->first_child >= self->n_nodes ||
        node->n_children > self->n_nodes - node->first_child)
        return "has children out of range";
    if (depths[number] > SEINE_MOST_DEPTH) return "lies too deep in the tree";
    for (uint64_t child = node->first_child; child < node->first_child + node->n_children;
         child++) {
        if (self->nodes[child].parent != number) return "has a child with another parent";
        depths[child] = depths[number] + 1;
    }
    return NULL;
}

/* Kraken leaves such nodes uninitialised. The last byte of a pool is an empty string. */
static void detach(const seine_taxonomy *self, seine_taxon_node *node) {
    *node = (seine_taxon_node){
        .name_offset = seine_min(node->name_offset, self->header->name_bytes - 1),
        .rank_offset = seine_min(node->rank_offset, self->header->rank_bytes - 1),
        .taxid = node->taxid};
}

static seine_status check_tree(seine_taxonomy *self, const char *name, seine_error *err) {
    uint16_t *depths = calloc(self->n_nodes, sizeof *depths);
    if (!depths) return seine_no_memory(err);
    depths[SEINE_ROOT_NODE] = 1;
    self->nodes[0] = (seine_taxon_node){0};
    seine_status status = SEINE_OK;
    for (uint32_t number = SEINE_ROOT_NODE; !status && number < self->n_nodes; number++) {
        const char *fault = depths[number] ? check_node(self, number, depths) : NULL;
        if (fault) status = seine_fail(err, "%s: is damaged: node %u %s", name, number, fault);
        if (depths[number]) continue;
        detach(self, self->nodes + number);
        self->n_orphans++;
    }
    free(depths);
    return status;
}

seine_status seine_taxonomy_read(const seine_input *file, seine_taxonomy *self, seine_error *err) {
    seine_taxonomy_header header = {0};
    *self = (seine_taxonomy){0};
    SEINE_TRY(read_header(file, &header, err));
    if (!(self->header = malloc(file->size_bytes))) return seine_no_memory(err);
    *self->header = header;
    self->n_nodes = (uint32_t)header.n_nodes;
    self->nodes = (seine_taxon_node *)(self->header + 1);
    self->names = (const char *)(self->nodes + self->n_nodes);
    self->ranks = self->names + header.name_bytes;
    SEINE_TRY(seine_read_at(file->fd, file->name, self->nodes, file->size_bytes - sizeof header,
                            sizeof header, err));
    if (!header.name_bytes || self->names[header.name_bytes - 1] || !header.rank_bytes ||
        self->ranks[header.rank_bytes - 1])
        return seine_fail(err, "%s: is damaged: its names or ranks do not end", file->name);
    return check_tree(self, file->name, err);
}

void seine_taxonomy_free(seine_taxonomy *self) {
    free(self->header);
    *self = (seine_taxonomy){0};
}

void seine_add_taxo_k2d(const seine_taxonomy *taxonomy, seine_buffer *out) {
    const char *end = taxonomy->ranks + taxonomy->header->rank_bytes;
    seine_buffer_add(out, taxonomy->header, (size_t)(end - (const char *)taxonomy->header));
}

/* With all 13 columns of NCBI's, which some readers count on. */
void seine_add_nodes_dmp(const seine_taxonomy *taxonomy, seine_buffer *out) {
    const seine_taxon_node *nodes = taxonomy->nodes;
    for (uint32_t node = SEINE_ROOT_NODE; node < taxonomy->n_nodes; node++)
        seine_buffer_printf(
            out,
            "%" PRIu64 "\t|\t%" PRIu64
            "\t|\t%s\t|\t\t|\t0\t|\t0\t|\t1\t|\t0\t|\t0\t|\t0\t|\t0\t|\t0\t|\t\t|\n",
            nodes[node].taxid, nodes[seine_max(nodes[node].parent, SEINE_ROOT_NODE)].taxid,
            seine_taxon_rank(taxonomy, node));
}

void seine_add_names_dmp(const seine_taxonomy *taxonomy, seine_buffer *out) {
    for (uint32_t node = SEINE_ROOT_NODE; node < taxonomy->n_nodes; node++)
        seine_buffer_printf(out, "%" PRIu64 "\t|\t%s\t|\t\t|\tscientific name\t|\n",
                            taxonomy->nodes[node].taxid, seine_taxon_name(taxonomy, node));
}
