/* The passes of a build over packed references. All are collective. */
#ifndef SEINE_BUILD_PASSES_H
#define SEINE_BUILD_PASSES_H

#include "src/build/store.h"
#include "src/index/index.h"
#include "src/index/sizing.h"

/* Estimates, within 0.4%, the distinct k-mers: all, or those in crowded blocks. */
SEINE_MUST_CHECK seine_status seine_all_count_kmers(seine_index *index, seine_store *store,
                                                    bool only_crowded, uint64_t *n_distinct,
                                                    seine_error *err);
/* Fills a tier, and ORs the replicas. */
SEINE_MUST_CHECK seine_status seine_all_insert(seine_index *index, seine_store *store,
                                               seine_section tier, seine_error *err);
SEINE_MUST_CHECK seine_status seine_all_count_fills(seine_index *index, seine_fill_histogram fills,
                                                    seine_error *err);
/* Looks up seeded random k-mers, about as many as asked for. */
SEINE_MUST_CHECK seine_status seine_all_probe(seine_index *index, uint64_t *n_probes,
                                              uint64_t *n_hits, seine_error *err);

/* Sizes and fills the filter, and measures its false-positive rate. */
SEINE_MUST_CHECK seine_status seine_all_build_filter(seine_index *index, seine_store *store,
                                                     seine_error *err);

#endif
