/* Bringing a range of a table's cells from its file into the backend's memory, on all threads. */
#ifndef SEINE_CLASSIFY_SHARD_LOADER_H
#define SEINE_CLASSIFY_SHARD_LOADER_H

#include "src/kraken/database.h"
#include "src/runtime/mapped_table.h"

/* What a shard takes beside its range, unless the table is nearly full. */
enum { SEINE_SHARD_SLACK_BYTES = 16 << 10 };

/* Starts zeroed but for the first three fields. */
typedef struct {
    seine_context *context;
    const seine_kraken_files *files;
    bool is_resident; /* so it is loaded once, as the phase whose progress is shown */
    seine_table_shard shard;
    seine_memory memory;
    seine_mapped_table mapped;           /* instead of it; enter its mapping to read the shard */
    struct seine_loader_thread *threads; /* kept for the next range, since pinning is slow */
} seine_shard_loader;

/* How much of the backend's memory loading takes, beside the shard. */
uint64_t seine_shard_loader_bytes(const seine_context *context);

/* Tries seine_all_map_instead_of_shards. If `mapped` is set then, load all cells as the shard. */
SEINE_MUST_CHECK seine_status seine_all_map_whole_table(seine_shard_loader *loader,
                                                        seine_error *err);
/* Replaces the shard. */
SEINE_MUST_CHECK seine_status seine_load_shard(seine_shard_loader *loader, uint64_t first,
                                               uint64_t count, seine_error *err);
void seine_shard_loader_free(seine_shard_loader *loader);

#endif
