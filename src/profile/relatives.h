/* Telling whether a genome is an organism of its own, or an echo of a relative that is chosen. */
#ifndef SEINE_PROFILE_RELATIVES_H
#define SEINE_PROFILE_RELATIVES_H

#include "src/profile/evidence.h"

typedef struct {
    uint64_t genome, n_markers;
    seine_histogram held; /* its markers that chosen genomes have */
    seine_fit own;        /* of the rest */
} seine_contender;

/* Whether errors in the relatives' reads could have made all that was found of its own markers. */
bool seine_may_be_errors(const seine_counted_sample *evidence, const seine_contender *contender);

/* `taken` has the markers that each chosen genome holds. */
SEINE_MUST_CHECK seine_status seine_all_tell_from_relatives(const seine_counted_sample *evidence,
                                                            const seine_contender *contender,
                                                            const seine_histogram *taken,
                                                            size_t n_chosen, bool *is_own,
                                                            seine_error *err);

#endif
