/* An index in memory: this rank's shard of the filter, and its genomes. */
#ifndef SEINE_INDEX_INDEX_H
#define SEINE_INDEX_INDEX_H

#include "src/index/genomes.h"
#include "src/index/params.h"
#include "src/runtime/mapped_table.h"

struct seine_index {
    seine_context *context;
    seine_params params;

    seine_filter filter;
    seine_memory main_memory, overflow_memory;
    seine_mapped_table mapped; /* instead of them; enter its mapping to read the filter */
    bool sharded;
    uint64_t distinct_kmers, fpr_probes, fpr_false_hits;

    seine_genome_table genomes;
    seine_genome_columns *columns;
    seine_buffer blacklist, left_out; /* as they are stored */

    /* Comparing leaves the sliced sketches here for the next call. Null until then. */
    struct seine_sketch_set *sliced;
    void (*destroy_sliced)(struct seine_sketch_set *);

    /* The file that it was opened from, if any. */
    char *path;
    seine_input input;
    seine_index_file file;
    bool changed; /* since then */
};

/* `params` are resolved. */
SEINE_MUST_CHECK seine_status seine_index_new(seine_context *context, const seine_params *params,
                                              seine_index **index, seine_error *err);

static inline uint64_t seine_n_genomes(const seine_index *index) {
    return SEINE_COUNT(seine_genome, index->genomes.rows);
}

static inline const seine_genome *seine_genome_of(const seine_index *index, uint64_t genome) {
    return SEINE_ITEMS(seine_genome, index->genomes.rows) + genome;
}

/* `genome` may be the number of genomes, which gives the ends. */
static inline const seine_genome_start *seine_start_of(const seine_index *index, uint64_t genome) {
    return SEINE_ITEMS(seine_genome_start, index->genomes.starts) + genome;
}

static inline const char *seine_given_name_of(const seine_index *index, uint64_t genome) {
    return index->genomes.names.data + seine_start_of(index, genome)->name;
}

static inline const char *seine_label_of(const seine_index *index, uint64_t genome) {
    return index->genomes.labels.data + seine_start_of(index, genome)->label;
}

static inline bool seine_has_markers(const seine_index *index) { return !index->params.no_markers; }

static inline uint64_t seine_first_marker(const seine_index *index, uint64_t genome) {
    return seine_start_of(index, genome)->marker;
}

/* The size of the sparse markers of genomes [first, end). */
static inline uint64_t seine_sparse_bytes(const seine_index *index, uint64_t first, uint64_t end) {
    return (seine_start_of(index, end)->sparse_marker -
            seine_start_of(index, first)->sparse_marker) *
           sizeof(uint64_t);
}

static inline uint64_t seine_first_contig(const seine_index *index, uint64_t genome) {
    return seine_start_of(index, genome)->contig;
}

/* Where a genome begins in a column, in bytes. */
uint64_t seine_column_offset(const seine_index *index, seine_genome_column column, uint64_t genome);

/* Both read genomes [first, first + count), end to end, on any thread. */
SEINE_MUST_CHECK seine_status seine_index_read_markers(const seine_index *index, uint64_t first,
                                                       uint64_t count, seine_marker *to,
                                                       seine_error *err);
SEINE_MUST_CHECK seine_status seine_index_read_contigs(const seine_index *index, uint64_t first,
                                                       uint64_t count, uint64_t *lengths,
                                                       seine_error *err);

/* After seine_index_fetch_sketches. */
static inline const uint16_t *seine_sketch_of(const seine_index *index, uint64_t genome) {
    return SEINE_ITEMS(uint16_t, index->columns->sketches) + genome * index->params.sketch_size;
}

/* Adds a genome whose bytes are in some rank's columns. */
SEINE_MUST_CHECK seine_status seine_index_add_stored(seine_index *index, const char *name,
                                                     const seine_genome *row,
                                                     const seine_extent *extents, size_t n_extents,
                                                     seine_error *err);
/* Records a file whose k-mers were left out. Check `left_out` afterwards. */
void seine_index_note_left_out(seine_index *index, seine_left_out kind, const char *path);
/* From now on the index has no markers, and makes none. */
void seine_index_drop_markers(seine_index *index);

/* Fails if a genome is a set of reads, whose errors and gaps would pass for divergence. */
SEINE_MUST_CHECK seine_status seine_index_refuse_reads(const seine_index *index, seine_error *err);
/* Fails unless the two were sketched alike. */
SEINE_MUST_CHECK seine_status seine_index_check_alike(const seine_index *one,
                                                      const seine_index *other, seine_error *err);
/* Markers are kept only if both have them. */
SEINE_MUST_CHECK seine_status seine_index_append(seine_index *index, const seine_index *more,
                                                 seine_error *err);
/* An index with no genomes and no filter that sketches and marks as `model` does. */
SEINE_MUST_CHECK seine_status seine_index_new_like(const seine_index *model, seine_index **index,
                                                   seine_error *err);

/* Reads with bases but no k-mers at all were most likely meant for another index. */
void seine_warn_of_no_kmers(const seine_index *index, uint64_t n_bases, uint64_t n_kmers);

/* ---- placement.c ---- */

typedef struct {
    uint64_t filter_bytes;
    uint64_t spare_bytes;  /* that it may grow by; only the automatic choice counts them */
    uint64_t beside_bytes; /* that every rank needs beside it for a while, sharded or not */
    /* By all ranks, in a build that may be sharded just to save time; else 0. */
    uint64_t symbols_to_insert;
    bool may_be_mapped; /* from its file, so that the replicas of a host are one */
} seine_filter_need;

/* Sets `sharded`, or fails with what the filter would take, the same on every rank. */
SEINE_MUST_CHECK seine_status seine_all_choose_placement(seine_context *context,
                                                         const seine_filter_need *need,
                                                         bool *sharded, seine_error *err);
/* A rank's shard. It ends at a page of the file, so that it can be read and checked alone. */
seine_tier seine_shard_of(uint64_t n_blocks, int rank, int n_ranks);
/* What this rank holds of a tier: its shard, or all. */
seine_tier seine_own_blocks(const seine_index *index, uint64_t n_blocks);
/* Replaces this rank's part of a tier with zeros. Not collective. */
SEINE_MUST_CHECK seine_status seine_tier_alloc(seine_index *index, seine_section tier,
                                               uint64_t n_blocks, seine_error *err);

static inline seine_tier *seine_tier_of(seine_index *index, seine_section tier) {
    return tier == SEINE_SECTION_MAIN ? &index->filter.main : &index->filter.overflow;
}

/* ---- filter_load.c ---- */

static inline bool seine_is_loaded(const seine_index *index) {
    return index->main_memory.at || index->mapped.mapping;
}
/* Replaces a mapped filter by this rank's own copy. */
SEINE_MUST_CHECK seine_status seine_index_make_writable(seine_index *index, seine_error *err);
void seine_index_unload(seine_index *index);

/* ---- filter_transfer.c ---- */

typedef enum { SEINE_LOAD, SEINE_SAVE, SEINE_VERIFY } seine_direction;
/* Moves, or only checks, the blocks that `filter` has of each tier. Not collective. */
SEINE_MUST_CHECK seine_status seine_filter_transfer(seine_index *index, seine_index_file *file,
                                                    seine_direction way, const seine_filter *filter,
                                                    seine_error *err);
/* Rank 0 writes the other ranks' shards, for a file that they cannot see. */
SEINE_MUST_CHECK seine_status seine_all_pass_shards(seine_index *index, seine_index_file *file,
                                                    seine_error *err);

/* ---- index_open.c ---- */

/* As seine_index_open, on this rank alone. Close the index after a failure too. */
SEINE_MUST_CHECK seine_status seine_index_open_alone(seine_context *context, const char *path,
                                                     seine_index **index, seine_error *err);

/* ---- index_save.c ---- */

/* Opens slot 0 on rank 0 for an index. Not collective. */
SEINE_MUST_CHECK seine_status seine_index_output(seine_context *context, seine_outputs *outputs,
                                                 const char *path, seine_error *err);
/* Lays out the index's file and readies its checksums. The sections that `source` has and this
 * version does not know are kept if they are still true. `source` may be null. */
SEINE_MUST_CHECK seine_status seine_index_begin_file(const seine_index *index,
                                                     const seine_index *source,
                                                     seine_index_file *file, seine_error *err);
/* Writes all but the filter and the columns, and ends the file. */
SEINE_MUST_CHECK seine_status seine_index_end_file(const seine_index *index,
                                                   const seine_index *source,
                                                   seine_index_file *file, seine_error *err);
/* Writes into that slot; the caller commits. Collective. */
SEINE_MUST_CHECK seine_status seine_all_write_index(seine_index *index, seine_outputs *outputs,
                                                    const char *path, seine_error *err);

#endif
