/* An exact set of k-mers, for --exclude and --blacklist. An approximate one would drop k-mers that
 * belong in the index. Takes 12 to 24 bytes a k-mer. */
#ifndef SEINE_BUILD_KMER_SET_H
#define SEINE_BUILD_KMER_SET_H

#include "src/runtime/context.h"

/* Starts zeroed but for the shape. */
typedef struct {
    seine_shape shape;
    uint64_t *slots, n_slots, count; /* a slot of 0 is free, so that value has a flag */
    bool has_zero;
} seine_kmer_set;

void seine_kmer_set_free(seine_kmer_set *set);
SEINE_MUST_CHECK seine_status seine_kmer_set_add(seine_kmer_set *set, uint64_t value,
                                                 seine_error *err);
/* Adds every k-mer of these sequence files, folders, or files with a sequence on each line. */
SEINE_MUST_CHECK seine_status seine_kmer_set_read(seine_kmer_set *set, seine_context *context,
                                                  seine_paths paths, seine_error *err);
/* Appends the values in ascending order. */
void seine_kmer_set_list(const seine_kmer_set *set, seine_buffer *values);
/* Clears the starts of the k-mers that are in the set. `starts` is the plane of `kmers`. */
void seine_kmer_set_mask(const seine_kmer_set *set, const seine_kmers *kmers, uint64_t *starts);

#endif
