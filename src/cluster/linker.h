/* Finding the relatives of a few chosen genomes among all of an index. */
#ifndef SEINE_CLUSTER_LINKER_H
#define SEINE_CLUSTER_LINKER_H

#include "src/compare/match.h"
#include "src/compare/strip_runner.h"

enum { SEINE_MOST_CHOSEN = 1024 };

/* Starts zeroed. The chosen are the references of each strip, so that every rank keeps to its own
 * share of the index and reads only that share's markers. */
typedef struct {
    seine_comparison comparison;
    seine_criteria criteria;
    seine_refiner *refiner; /* null without markers */
    seine_sketch_subset chosen;
    seine_strip_runner *runners;
    seine_buffer *found; /* by each runner */
    unsigned n_runners;
    uint32_t strip_rows;
} seine_linker;

SEINE_MUST_CHECK seine_status seine_linker_init(seine_linker *linker, const seine_index *index,
                                                seine_criteria criteria, bool refines,
                                                seine_error *err);
void seine_linker_free(seine_linker *linker);

/* Drops from the list each genome that might meet the criteria against an earlier one, going by
 * the sketches. */
SEINE_MUST_CHECK seine_status seine_keep_unlinked(seine_linker *linker, uint32_t *genomes,
                                                  uint32_t *count, seine_error *err);
/* Replaces `matches` with those of a chosen genome, as the query, to one with a later place. They
 * are sorted by query and then reference. Each meets the criteria, or meets their ANI over enough
 * of the query to show a contaminant. */
SEINE_MUST_CHECK seine_status seine_all_link(seine_linker *linker, const uint32_t *chosen,
                                             uint32_t count, const uint64_t *places,
                                             seine_buffer *matches, seine_error *err);

#endif
