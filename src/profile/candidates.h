/* Screening an index by its sparse markers, for the genomes that are worth reading whole. */
#ifndef SEINE_PROFILE_CANDIDATES_H
#define SEINE_PROFILE_CANDIDATES_H

#include "src/profile/chosen.h"

/* Starts zeroed. */
typedef struct {
    seine_buffer genomes; /* as u64, in the index's order */
    /* For each genome of the index, an upper bound at about 95%, or 0 if it is no candidate. */
    float *most_found_shares;
} seine_candidates;

/* Free them after a failure too. */
SEINE_MUST_CHECK seine_status seine_screen_index(const seine_counted_sample *sample,
                                                 seine_candidates *candidates, seine_error *err);
void seine_candidates_free(seine_candidates *candidates);

/* Screens a candidate again, by the sparse markers that no chosen genome has. Most relatives of
 * those then need not be read. `thread` is the caller's number in a parallel-for. */
SEINE_MUST_CHECK seine_status seine_screen_again(const seine_counted_sample *sample,
                                                 const seine_chosen *chosen, unsigned thread,
                                                 uint64_t genome, seine_buffer *scratch,
                                                 seine_buffer *matches, bool *passes,
                                                 seine_error *err);

#endif
