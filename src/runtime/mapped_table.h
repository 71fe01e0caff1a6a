/* A filter or a Kraken table that the CPU backend reads where the page cache holds it, so that the
 * jobs and ranks of a host share one copy. */
#ifndef SEINE_RUNTIME_MAPPED_TABLE_H
#define SEINE_RUNTIME_MAPPED_TABLE_H

#include "src/io/mapping.h"
#include "src/runtime/context.h"

/* Starts zeroed. */
typedef struct {
    seine_mapping *mapping;
    uint64_t counted_bytes; /* against this rank's cap */
} seine_mapped_table;

/* How many ranks would have one mapping between them, and so count a share of it each. */
uint64_t seine_ranks_sharing_a_mapping(const seine_context *context);

/* Leaves `mapping` null where the table should be copied instead. The request needs no owner. */
void seine_map_table(seine_context *context, seine_mapping_request request,
                     seine_mapped_table *table);
/* For a table that would be sharded. If all ranks can share one mapping, that takes no more memory
 * than their shards, and they need send nothing. Maps it on all ranks or on none, and says which.
 */
bool seine_all_map_instead_of_shards(seine_context *context, seine_mapping_request request,
                                     seine_mapped_table *table);
/* Brings `size_bytes` from `offset` on into memory, on all threads. `check` may be null, and gets
 * each part of the range that lies in one huge page of the file, counted from the range's start. */
typedef seine_status seine_mapped_check(const void *user, uint64_t begin, uint64_t end,
                                        seine_error *);
SEINE_MUST_CHECK seine_status seine_fetch_mapped(seine_context *context, seine_mapping *mapping,
                                                 uint64_t offset, uint64_t size_bytes,
                                                 seine_mapped_check *check, const void *user,
                                                 seine_error *err);
/* Gives back its room under the cap, for a copy that is about to replace it. */
void seine_uncount_table(seine_context *context, seine_mapped_table *table);
void seine_unmap_table(seine_context *context, seine_mapped_table *table);

#endif
