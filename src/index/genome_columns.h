/* The bulk of an index's genomes: sketches, contig lengths and markers. Each is a column of bytes
 * in the genomes' order, whose extents lie in the index's file or in an arena.
 * So a command reads only what it needs, and a build holds no more than it may. */
#ifndef SEINE_INDEX_GENOME_COLUMNS_H
#define SEINE_INDEX_GENOME_COLUMNS_H

#include "src/index/index_file.h"
#include "src/runtime/arena.h"

typedef enum { SEINE_SKETCHES, SEINE_CONTIGS, SEINE_MARKERS, SEINE_N_COLUMNS } seine_genome_column;

static inline seine_section seine_section_of(seine_genome_column column) {
    return column == SEINE_SKETCHES  ? SEINE_SECTION_SKETCHES
           : column == SEINE_CONTIGS ? SEINE_SECTION_CONTIGS
                                     : SEINE_SECTION_MARKERS;
}

/* Consecutive bytes of a column. Ranks copy these to tell each other what they hold. */
typedef struct {
    uint64_t start, size_bytes; /* in its column */
    seine_arena_address address;
    int32_t rank; /* that holds it */
    uint16_t column;
    bool is_in_file; /* at `start` in its section, and not in the arena */
} seine_extent;

typedef struct {
    seine_context *context;
    const seine_index_file *file;
    seine_buffer extents[SEINE_N_COLUMNS];
    uint64_t sizes[SEINE_N_COLUMNS];
    /* Set on all ranks once their columns have extents that only one of them holds. */
    bool scattered;
    /* The first sketches, once they have been fetched. They need no extents. */
    seine_buffer sketches;
    seine_arena arena;
} seine_genome_columns;

/* Null when out of memory. The budget starts as all that the rank may keep in memory. */
seine_genome_columns *seine_columns_create(seine_context *context, const seine_index_file *file);
/* Accepts null. */
void seine_columns_destroy(seine_genome_columns *columns);

/* Keeps a copy of the bytes, and adds its extent to `extents`. From any thread. */
SEINE_MUST_CHECK seine_status seine_columns_put(seine_genome_columns *columns,
                                                seine_genome_column column, const void *bytes,
                                                size_t size, seine_buffer *extents,
                                                seine_error *err);
/* Adds the extent of bytes that the arena has adopted to `extents`. */
SEINE_MUST_CHECK seine_status seine_columns_put_adopted(const seine_genome_columns *columns,
                                                        seine_genome_column column, void *bytes,
                                                        size_t size, seine_buffer *extents,
                                                        seine_error *err);
/* Puts extents at the ends of their columns. */
SEINE_MUST_CHECK seine_status seine_columns_extend(seine_genome_columns *columns,
                                                   const seine_extent *extents, size_t count,
                                                   seine_error *err);
/* Keeps a copy of the bytes at the end of a column. */
SEINE_MUST_CHECK seine_status seine_columns_add(seine_genome_columns *columns,
                                                seine_genome_column column, const void *bytes,
                                                size_t size, seine_error *err);
/* Adds a whole column of another index. */
SEINE_MUST_CHECK seine_status seine_columns_copy(seine_genome_columns *columns,
                                                 const seine_genome_columns *from,
                                                 seine_genome_column column, seine_error *err);

/* From any thread. Passes over the bytes that another rank holds. */
SEINE_MUST_CHECK seine_status seine_columns_read(const seine_genome_columns *columns,
                                                 seine_genome_column column, uint64_t offset,
                                                 void *to, size_t size, seine_error *err);

/* How much of a column is moved at a time: whole pages. */
enum { SEINE_COLUMNS_RANGE_BYTES = 4 << 20 };

/* ---- genome_columns_ranks.c ---- */

/* Writes the columns that the file lists. Rank 0 does, unless they are scattered and `by_all`. */
SEINE_MUST_CHECK seine_status seine_all_write_columns(const seine_genome_columns *columns,
                                                      seine_index_file *file, bool by_all,
                                                      seine_error *err);
/* Gives every rank its own copy of what is scattered. */
SEINE_MUST_CHECK seine_status seine_all_share_columns(seine_genome_columns *columns,
                                                      seine_error *err);

/* The first extent of the column that ends past `offset`, or the end of them all. */
const seine_extent *seine_columns_find(const seine_genome_columns *columns,
                                       seine_genome_column column, uint64_t offset);

static inline const seine_extent *seine_columns_end(const seine_genome_columns *columns,
                                                    seine_genome_column column) {
    const seine_buffer *extents = columns->extents + column;
    return extents->size ? (const seine_extent *)(extents->data + extents->size) : NULL;
}

#endif
