/* Seeded inputs for the benchmarks. */
#ifndef SEINE_BENCH_SYNTHETIC_H
#define SEINE_BENCH_SYNTHETIC_H

#include "src/base/random.h"
#include "src/index/index.h"

/* Clustered is shaped like RefSeq's bacteria, whose r-th largest species has a share of 0.1 / r.
 * Redundant is four species of equal size. Members lie in random order, at about 99% ANI. */
typedef enum { SEINE_UNRELATED, SEINE_CLUSTERED, SEINE_REDUNDANT } seine_collection;

typedef struct {
    uint64_t n_all, n_top_five;
} seine_related_pairs;

/* Adds sketches like those of 4 Mb genomes. A name starts with its species' number and a dot. */
SEINE_MUST_CHECK seine_status seine_synthetic_sketches(seine_index *index, uint64_t n_rows,
                                                       seine_collection kind,
                                                       seine_related_pairs *related,
                                                       seine_error *err);

/* The random genome that the benchmarks screen against. */
#define SEINE_HOST_GENOME UINT32_MAX

/* Any stretch of a random genome can be made on its own. */
void seine_synthetic_bases(uint64_t genome, uint64_t position, size_t count, char *to);
/* Changes about that share of the bases. */
void seine_synthetic_mutate(seine_random *random, double share, size_t count, char *bases);
/* Appends letters as lines of that width. */
void seine_synthetic_wrap(const char *letters, size_t count, size_t width, seine_buffer *out);
/* Appends a FASTA record of random genome number `genome`, in lines of 80. */
void seine_synthetic_fasta(uint64_t genome, uint64_t n_bases, seine_buffer *out);

enum { SEINE_READ_LENGTH = 150 };
/* Gives a read the four binned qualities of a NovaSeq, and errors where they are lowest. */
void seine_synthetic_novaseq(seine_random *noise, char *bases, char *qualities);
/* Appends one mate of each pair as Illumina's FASTQ. Every hundredth pair is the host's; the
 * others come from the first n_bases of genome 0, with sequencing errors. */
void seine_synthetic_fastq(uint64_t n_pairs, unsigned mate, uint64_t n_bases, seine_buffer *out);

#endif
