/* A batch's BAM records as FASTQ, so that no consumer need know of BAM. */
#ifndef SEINE_STAGES_BAM_SPELLING_H
#define SEINE_STAGES_BAM_SPELLING_H

#include "src/stages/framing.h"
#include "src/stages/worker.h"

/* Writes the FASTQ into the worker's memory, and points the batch's fragments at it. The BAM
 * records stay in `unspelled`. */
SEINE_MUST_CHECK seine_status seine_spell_bam(seine_worker *worker, seine_batch *batch,
                                              const seine_framing *how, seine_error *err);

#endif
