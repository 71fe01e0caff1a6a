/* An index as users are shown it: its facts as JSON, and its genomes in tables. */
#ifndef SEINE_INDEX_DESCRIPTION_H
#define SEINE_INDEX_DESCRIPTION_H

#include "src/index/index.h"
#include "src/runtime/sink.h"

/* Only a file needs escapes. */
static inline const char *seine_name_for_sink(const seine_sink *sink, const seine_index *index,
                                              uint64_t genome) {
    return sink->table ? seine_given_name_of(index, genome) : seine_label_of(index, genome);
}

#endif
