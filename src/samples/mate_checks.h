/* Checking that the pairs in a batch are mates. */
#ifndef SEINE_SAMPLES_MATE_CHECKS_H
#define SEINE_SAMPLES_MATE_CHECKS_H

#include "src/stages/worker.h"

/* Fails if the mates of a packed batch are out of step. `advice` tells the user how the command can
 * take such reads anyway. */
SEINE_MUST_CHECK seine_status seine_check_mates(seine_worker *worker, const seine_batch *batch,
                                                const char *advice, seine_error *err);

#endif
