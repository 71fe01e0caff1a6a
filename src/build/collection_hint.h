/* Noticing a FASTA file of many small genomes, such as viruses, that is being built as one. */
#ifndef SEINE_BUILD_COLLECTION_HINT_H
#define SEINE_BUILD_COLLECTION_HINT_H

#include "src/index/index.h"
#include "src/io/listed.h"

/* One build's. Starts zeroed. */
typedef struct {
    unsigned n_sniffed, n_given;
    uint64_t sniffed_bytes;
} seine_collection_hints;

/* Suggests --per-record if the lengths or the headers make it plain that the records of this file,
 * which gave `genome`, are genomes of their own. */
void seine_hint_at_collection(seine_collection_hints *hints, const seine_index *index,
                              const seine_listing *files, size_t file, const seine_genome *genome);

#endif
