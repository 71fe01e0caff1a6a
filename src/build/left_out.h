/* The k-mers that --exclude keeps out of the filter, and --blacklist out of sketches and markers.
 * Every rank reads all of them, so none of these is collective. */
#ifndef SEINE_BUILD_LEFT_OUT_H
#define SEINE_BUILD_LEFT_OUT_H

#include "src/build/kmer_set.h"

/* Packs the k-mers of sequence files, folders, or files with a sequence on each line. */
SEINE_MUST_CHECK seine_status seine_read_left_out(seine_packed_references *packed, unsigned k,
                                                  seine_paths paths, seine_error *err);

/* Takes the `excluded` k-mers out of `packed`, and counts the distinct ones. If their set needs
 * more than `most_bytes` or the backend's room, it is made and applied a partition at a time. */
SEINE_MUST_CHECK seine_status seine_exclude(seine_index *index, seine_packed_references *packed,
                                            seine_packed_references *excluded, uint64_t most_bytes,
                                            uint64_t *n_excluded, seine_error *err);

/* Makes the set of these files' k-mers, and lists them in the index. */
SEINE_MUST_CHECK seine_status seine_read_blacklist(seine_index *index, seine_paths paths,
                                                   seine_kmer_set *set, seine_error *err);
/* Makes the set of those that the index lists. */
SEINE_MUST_CHECK seine_status seine_load_blacklist(seine_index *index, seine_kmer_set *set,
                                                   seine_error *err);

#endif
