/* Making genomes of the pieces that batches give. */
#ifndef SEINE_BUILD_OPEN_REFERENCE_H
#define SEINE_BUILD_OPEN_REFERENCE_H

#include "src/build/reference_batch.h"
#include "src/index/open_genome.h"

typedef enum { SEINE_USABLE, SEINE_NO_KMERS, SEINE_IS_PROTEIN } seine_usability;

/* Followed by its name, padded to 8 bytes, and by the extents of its bytes in the columns. */
typedef struct {
    uint64_t file, position, size_bytes, name_bytes, usability;
    uint64_t n_kmerless; /* records */
    seine_genome row;
} seine_genome_entry;

typedef struct {
    bool is_protein, is_fastq;
} seine_reference_kind;

/* A genome that has not ended. It serves one after another. */
typedef struct {
    const seine_references *references;
    seine_reference_kind kind; /* of the file that is being added */
    seine_buffer name;
    uint16_t *sketch;
    seine_open_genome genome;
    uint64_t record_letters; /* of a record in parts, so far */
    uint64_t n_kmerless;
    bool has_kmers, record_has_kmers;
} seine_open_reference;

/* Takes a zeroed one, and does nothing to one that it has begun. */
SEINE_MUST_CHECK seine_status seine_open_reference_begin(seine_open_reference *reference,
                                                         const seine_references *references,
                                                         seine_error *err);
void seine_open_reference_free(seine_open_reference *reference);

/* Adds a batch's pieces, and to `entries` each genome that ends in it, with no position yet. The
 * batch's files are those that `shares` name. */
SEINE_MUST_CHECK seine_status seine_open_reference_add(seine_open_reference *reference,
                                                       seine_findings *found,
                                                       const seine_assignment *shares,
                                                       seine_buffer *entries, seine_error *err);
/* Ends the genome that is a whole file, likewise. */
SEINE_MUST_CHECK seine_status seine_open_reference_end_file(seine_open_reference *reference,
                                                            size_t file, seine_buffer *entries,
                                                            seine_error *err);

#endif
