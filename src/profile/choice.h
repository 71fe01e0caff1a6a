/* Choosing the genomes that together explain a sample, by stepwise selection. Genomes are added,
 * the best first, while they have markers of their own. Then each is judged again beside all the
 * others, and dropped or exchanged if it adds too little. */
#ifndef SEINE_PROFILE_CHOICE_H
#define SEINE_PROFILE_CHOICE_H

#include "src/profile/partition.h"

/* Starts zeroed, and may serve one sample after another. */
typedef struct {
    seine_chosen chosen;
    seine_buffer misses;    /* a few genomes, as u64, that are nearest to other organisms */
    seine_buffer plausible; /* if asked for: those, as u64, that are present when judged alone */
} seine_choice;

/* `partitions` has one for each thread. */
SEINE_MUST_CHECK seine_status seine_choose_genomes(const seine_counted_sample *sample,
                                                   seine_partition *partitions,
                                                   bool lists_plausible, seine_choice *choice,
                                                   seine_error *err);
void seine_choice_free(seine_choice *choice);

#endif
