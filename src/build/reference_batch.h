/* What one batch of references gives, in any order: sketches and markers of its pieces, and packed
 * symbols for the filter. A piece is as much of one genome as lies in the batch. */
#ifndef SEINE_BUILD_REFERENCE_BATCH_H
#define SEINE_BUILD_REFERENCE_BATCH_H

#include "src/base/assign.h"
#include "src/build/collection_hint.h"
#include "src/build/kmer_set.h"
#include "src/build/packed_references.h"
#include "src/index/extractor.h"
#include "src/index/index.h"
#include "src/io/listing.h"
#include "src/stages/worker.h"

typedef struct {
    seine_index *index;
    const seine_listing *files;
    bool per_record, skip_empty;
    bool only_for_file; /* the index will only be written, so ranks need not share columns */
    seine_packed_references *packed; /* null without a filter */
    const seine_kmer_set *blacklist; /* null to make it from the index's list */
    uint64_t *n_kmerless;            /* if not null, gets the count of records with no k-mer */
    seine_buffer *skipped;           /* gets the names of skipped references, as strings */
    seine_collection_hints *hints;   /* null to give none */
} seine_references;

/* A record, or a part of one. */
typedef struct {
    uint32_t n_letters; /* without those that a part repeats */
    uint32_t begin;     /* its first position in the batch */
    bool has_kmers;
} seine_found_record;

typedef struct {
    uint32_t first_record, end_record;
    uint32_t first_marker, n_markers;
    uint32_t first_run, n_runs;
    uint32_t file; /* in the batch's bundle, if it has one; else 0 */
} seine_found_piece;

/* A batch has a piece for each of its files, or with per_record for each record. Starts zeroed, and
 * is used again. */
typedef struct {
    seine_buffer records, pieces;
    seine_buffer sketches; /* one for each piece */
    seine_buffer markers;  /* of a level dense enough, and placed within their pieces */
    seine_buffer runs;     /* of N, as seine_find_n_runs gives them, and placed within the batch */
    seine_buffer names;    /* with per_record, a string for each record */
    unsigned densest_level;
    uint32_t n_symbols;
    bool is_part;
    bool is_whole; /* each piece is a genome */
    seine_part part;
} seine_findings;

void seine_findings_free(seine_findings *found);

static inline uint32_t seine_piece_begin(const seine_findings *found,
                                         const seine_found_piece *piece) {
    return SEINE_ITEMS(seine_found_record, found->records)[piece->first_record].begin;
}

static inline uint32_t seine_piece_end(const seine_findings *found,
                                       const seine_found_piece *piece) {
    return piece->end_record < SEINE_COUNT(seine_found_record, found->records)
               ? seine_piece_begin(found, piece + 1)
               : found->n_symbols;
}

/* A worker's. Starts zeroed. */
typedef struct {
    seine_mirror segments, minima, headers;
    seine_extractor extractor;
} seine_sketcher;

void seine_sketcher_free(seine_sketcher *sketcher, seine_allocator *allocator);

/* A genome must have a k-mer of this length. */
static inline unsigned seine_needed_k(const seine_references *references) {
    const seine_params *params = &references->index->params;
    return references->packed ? params->k : params->sketch_k;
}

/* With `packs`, the batch's k-mers are kept for the filter. */
SEINE_MUST_CHECK seine_status seine_reference_batch_work(const seine_references *references,
                                                         bool packs, seine_worker *worker,
                                                         seine_sketcher *sketcher,
                                                         const seine_batch *batch,
                                                         seine_findings *found, seine_error *err);

#endif
