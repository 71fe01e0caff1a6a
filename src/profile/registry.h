/* An index's markers in the backend's memory: a table of their keys, and each genome's slots in it.
 * A split registry has on each rank the keys that hash to that rank. */
#ifndef SEINE_PROFILE_REGISTRY_H
#define SEINE_PROFILE_REGISTRY_H

#include "src/index/index.h"

/* Starts zeroed but for the index. */
typedef struct {
    const seine_index *index;
    bool split;
    uint32_t n_parts, part;
    unsigned level;      /* the densest of any genome */
    seine_census census; /* with no slots: each sample has its own */
    seine_roll *rolls;
    seine_memory keys, device_rolls;
    seine_buffer pieces; /* hold the rolls' places */
} seine_registry;

/* Splits it if the placement says so or it does not fit, or else if that is `preferred`. */
SEINE_MUST_CHECK seine_status seine_all_load_registry(seine_registry *registry, bool preferred,
                                                      seine_error *err);
void seine_registry_free(seine_registry *registry);

static inline bool seine_registry_has(const seine_registry *registry, uint64_t key) {
    return !registry->split || seine_census_rank(key, registry->n_parts) == registry->part;
}

#endif
