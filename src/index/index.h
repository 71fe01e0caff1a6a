/* An index in memory: this rank's shard of the filter, and every genome's sketch. */
#ifndef SEINE_INDEX_INDEX_H
#define SEINE_INDEX_INDEX_H

#include "src/index/index_file.h"
#include "src/index/params.h"
#include "src/runtime/context.h"

struct seine_index {
    seine_context *context;
    seine_params params;

    seine_filter filter;
    seine_memory main_memory, overflow_memory;
    bool sharded;
    uint64_t distinct_kmers, fpr_probes, fpr_false_hits;

    /* The sections of the file, as they are stored. */
    seine_buffer sketches, genomes, names, blacklist;
    /* The names as tables show them, and where each starts. */
    seine_buffer labels, label_offsets;
    size_t labelled_bytes; /* of `names` */

    /* The file that it was opened from, if any. */
    char *path;
    seine_input input;
    seine_index_file file;
};

/* `params` are resolved. */
SEINE_MUST_CHECK seine_status seine_index_new(seine_context *context, const seine_params *params,
                                              seine_index **index, seine_error *err);

static inline uint64_t seine_n_genomes(const seine_index *index) {
    return SEINE_COUNT(seine_genome_counts, index->genomes);
}

/* The buffer of a section past the filter's. */
static inline seine_buffer *seine_table_of(seine_index *index, int section) {
    return section == SEINE_SECTION_SKETCHES  ? &index->sketches
           : section == SEINE_SECTION_GENOMES ? &index->genomes
           : section == SEINE_SECTION_NAMES   ? &index->names
                                              : &index->blacklist;
}

static inline const uint16_t *seine_sketch_of(const seine_index *index, uint64_t genome) {
    return SEINE_ITEMS(uint16_t, index->sketches) + genome * index->params.sketch_size;
}

static inline const char *seine_label_of(const seine_index *index, uint64_t genome) {
    return index->labels.data + SEINE_ITEMS(size_t, index->label_offsets)[genome];
}

SEINE_MUST_CHECK seine_status seine_index_add_row(seine_index *index, const char *name,
                                                  seine_genome_counts counts,
                                                  const uint16_t *sketch, seine_error *err);
/* Makes labels for the names that have none yet, and checks that every genome has one name. */
SEINE_MUST_CHECK seine_status seine_index_label(seine_index *index, seine_error *err);
/* Fails unless the two were sketched alike. */
SEINE_MUST_CHECK seine_status seine_index_check_alike(const seine_index *one,
                                                      const seine_index *other, seine_error *err);
SEINE_MUST_CHECK seine_status seine_index_append(seine_index *index, const seine_index *more,
                                                 seine_error *err);
/* An index with no genomes and no filter that sketches as `model` does. */
SEINE_MUST_CHECK seine_status seine_index_new_like(const seine_index *model, seine_index **index,
                                                   seine_error *err);

/* Reads with bases but no k-mers at all were most likely meant for another index. */
void seine_warn_of_no_kmers(const seine_index *index, uint64_t n_bases, uint64_t n_kmers);

/* ---- placement.c ---- */

/* Sets `sharded` for a filter of that size, or fails with what it would take. `spare_bytes` more
 * may follow, which only tips the automatic choice. Gives the same answer on every rank. */
SEINE_MUST_CHECK seine_status seine_choose_placement(seine_context *context, uint64_t filter_bytes,
                                                     uint64_t spare_bytes, bool *sharded,
                                                     seine_error *err);
/* The blocks that a rank holds. Shards end at the file's chunks, so each is read and checked alone.
 */
seine_tier seine_shard_of(uint64_t n_blocks, int rank, int n_ranks);
/* Replaces this rank's part of a tier with zeros. Not collective. */
SEINE_MUST_CHECK seine_status seine_tier_alloc(seine_index *index, seine_section tier,
                                               uint64_t n_blocks, seine_error *err);

static inline seine_tier *seine_tier_of(seine_index *index, seine_section tier) {
    return tier == SEINE_SECTION_MAIN ? &index->filter.main : &index->filter.overflow;
}

/* ---- filter_transfer.c ---- */

typedef enum { SEINE_LOAD, SEINE_SAVE, SEINE_VERIFY } seine_direction;
/* Moves, or only checks, the blocks that `filter` has of each tier. Not collective. */
SEINE_MUST_CHECK seine_status seine_filter_transfer(seine_index *index, seine_index_file *file,
                                                    seine_direction way, const seine_filter *filter,
                                                    seine_error *err);

/* ---- index_save.c ---- */

/* Opens slot 0 on rank 0 for an index. Not collective. */
SEINE_MUST_CHECK seine_status seine_index_output(seine_context *context, seine_outputs *outputs,
                                                 const char *path, seine_error *err);
/* Writes into that slot; the caller commits. Collective. */
SEINE_MUST_CHECK seine_status seine_all_write_index(seine_index *index, seine_outputs *outputs,
                                                    const char *path, seine_error *err);

#endif
