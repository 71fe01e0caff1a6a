/* The one reading of the reference files, which sketches them and keeps them packed. */
#ifndef SEINE_BUILD_REFERENCES_H
#define SEINE_BUILD_REFERENCES_H

#include "src/build/kmer_set.h"
#include "src/build/store.h"
#include "src/index/index.h"
#include "src/runtime/inputs.h"

typedef struct {
    seine_index *index;
    const seine_listing *files;
    bool per_record, skip_empty;
    seine_store *store;             /* null without a filter */
    const seine_kmer_set *excluded; /* used with the store */
    seine_buffer *skipped;          /* gets the names of skipped references, as strings */
} seine_references;

/* Deals the files over the ranks, and gives every rank's index all the genomes in the files'
 * order. Collective. */
SEINE_MUST_CHECK seine_status seine_all_read_references(const seine_references *references,
                                                        seine_error *err);

/* ---- reference_reader.c: one worker's part ---- */

typedef enum { SEINE_USABLE, SEINE_NO_KMERS, SEINE_IS_PROTEIN } seine_usability;

/* Followed by its name and, if usable, its sketch, each padded to 8 bytes. */
typedef struct {
    uint64_t file, position, size_bytes, name_bytes, usability;
    seine_genome_counts counts;
} seine_genome_entry;

typedef struct seine_reference_reader seine_reference_reader;

SEINE_MUST_CHECK seine_status seine_reference_reader_open(const seine_references *references,
                                                          const seine_kmer_set *blacklist,
                                                          unsigned worker,
                                                          seine_reference_reader **reader,
                                                          seine_error *err);
void seine_reference_reader_close(seine_reference_reader *reader);
SEINE_MUST_CHECK seine_status seine_reference_reader_read(seine_reference_reader *reader,
                                                          size_t file, unsigned read_ahead_threads,
                                                          seine_error *err);
/* Waits for the last sketches, and gives the entries of all the genomes read. */
SEINE_MUST_CHECK seine_status seine_reference_reader_finish(seine_reference_reader *reader,
                                                            const seine_buffer **entries,
                                                            seine_error *err);
const char *seine_usability_text(seine_usability usability);

#endif
