/* taxo.k2d, the tree of a Kraken 2 database. */
#ifndef SEINE_KRAKEN_TAXONOMY_H
#define SEINE_KRAKEN_TAXONOMY_H

#include "kernels/math/taxa.h"
#include "src/base/buffer.h"
#include "src/io/file.h"

#define SEINE_TAXONOMY_MAGIC "K2TAXDAT"

/* The file has this header, the nodes, the names and then the ranks. */
typedef struct {
    char magic[8];
    uint64_t n_nodes, name_bytes, rank_bytes;
} seine_taxonomy_header;

/* Node 0 stands for "unclassified". No node lies deeper than SEINE_MOST_DEPTH below the root. */
enum { SEINE_ROOT_NODE = 1, SEINE_MOST_DEPTH = 1000 };

/* Every number and offset of every node is in bounds. An orphan is a node that no walk from the
 * root reaches. Like node 0, it has parent 0 and no children. */
typedef struct {
    seine_taxonomy_header *header; /* the whole file, which the rest points into */
    uint32_t n_nodes, n_orphans;
    seine_taxon_node *nodes;
    const char *names, *ranks;
} seine_taxonomy;

/* Free it after a failure too. */
SEINE_MUST_CHECK seine_status seine_taxonomy_read(const seine_input *file, seine_taxonomy *taxonomy,
                                                  seine_error *err);
void seine_taxonomy_free(seine_taxonomy *taxonomy);

/* The tree as that file, and as the two files of NCBI's dump. */
void seine_add_taxo_k2d(const seine_taxonomy *taxonomy, seine_buffer *out);
void seine_add_nodes_dmp(const seine_taxonomy *taxonomy, seine_buffer *out);
void seine_add_names_dmp(const seine_taxonomy *taxonomy, seine_buffer *out);

static inline const char *seine_taxon_name(const seine_taxonomy *taxonomy, uint64_t node) {
    return taxonomy->names + taxonomy->nodes[node].name_offset;
}

static inline const char *seine_taxon_rank(const seine_taxonomy *taxonomy, uint64_t node) {
    return taxonomy->ranks + taxonomy->nodes[node].rank_offset;
}

#endif
