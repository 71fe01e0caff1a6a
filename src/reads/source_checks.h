/* What a source's first records show to be wrong with it. */
#ifndef SEINE_READS_SOURCE_CHECKS_H
#define SEINE_READS_SOURCE_CHECKS_H

#include "src/index/index.h"
#include "src/pipeline/consumer.h"

/* Reads of another alphabet would match nothing, which looks like a result. */
SEINE_MUST_CHECK seine_status seine_check_alphabet(const seine_index *index,
                                                   const seine_source_view *view, seine_error *err);
/* Fails for two files that hold the same mates. */
SEINE_MUST_CHECK seine_status seine_check_mates_differ(const seine_source_view *view,
                                                       seine_error *err);

#endif
