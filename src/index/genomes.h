/* An index's genomes: their rows and names, which are in memory, and access to the rest. */
#ifndef SEINE_INDEX_GENOMES_H
#define SEINE_INDEX_GENOMES_H

#include "kernels/math/markers.h"
#include "src/index/genome_columns.h"

/* Format 1's row. */
typedef struct {
    uint64_t n_records, n_bases;
} seine_genome_counts;

enum { SEINE_GENOME_IS_READS = 1 };

/* What format 1 does not store is 0. */
typedef struct {
    uint64_t n_records, n_bases, n50, longest, distinct_kmers;
    uint64_t n_contigs, n_markers; /* that are stored: none without markers, or for reads */
    uint32_t marker_level, flags;
} seine_genome;

/* Where a genome's name and items begin. */
typedef struct {
    uint64_t name, label, contig, marker, sparse_marker;
} seine_genome_start;

/* One in this many of a genome's markers is a sparse marker. To be reported, a genome of n markers
 * must show a number that grows as the root of n, so a few sparse ones are expected among them. */
uint64_t seine_sparse_stride(uint64_t n_markers);

typedef struct {
    seine_buffer rows, names; /* as they are stored */
    seine_buffer labels;      /* the names as tables show them */
    seine_buffer starts;      /* of each genome, and then their ends */
} seine_genome_table;

/* Starts and labels the rows that are new, and checks that each has one name. */
SEINE_MUST_CHECK seine_status seine_genome_table_update(seine_genome_table *table, const char *path,
                                                        seine_error *err);
void seine_genome_table_drop_markers(seine_genome_table *table);
void seine_genome_table_free(seine_genome_table *table);

#endif
