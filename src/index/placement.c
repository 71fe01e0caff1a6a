/* Whether a filter is replicated or sharded, and which blocks a rank holds. */
#include <inttypes.h>

#include "src/base/text.h"
#include "src/index/index.h"

seine_tier seine_shard_of(uint64_t n_blocks, int rank, int n_ranks) {
    uint64_t n_chunks = seine_div_up(n_blocks, SEINE_CHUNK_BLOCKS), ends[2];
    for (int i = 0; i < 2; i++)
        ends[i] = seine_min(
            n_chunks * (uint64_t)(rank + i) / (uint64_t)n_ranks * SEINE_CHUNK_BLOCKS, n_blocks);
    return (seine_tier){.n_blocks = n_blocks, .first = ends[0], .count = ends[1] - ends[0]};
}

seine_status seine_choose_placement(seine_context *context, uint64_t filter_bytes,
                                    uint64_t spare_bytes, bool *sharded, seine_error *err) {
    seine_placement asked = context->options.placement;
    uint64_t working = seine_working_bytes(context), n_ranks = (uint64_t)context->comm->size;
    uint64_t room = context->allocator.cap_bytes - seine_min(working, context->allocator.cap_bytes);
    /* Each tier's shard may be a chunk above its even share. */
    uint64_t shard_room = room - seine_min(room, 2 * SEINE_CHUNK_BYTES);
    *sharded = n_ranks > 1 && (asked == SEINE_PLACE_SHARDED ||
                               (asked == SEINE_PLACE_AUTO && filter_bytes + spare_bytes > room));
    context->statistics.placement = *sharded ? "sharded" : "replicated";
    if (filter_bytes <= room || (*sharded && seine_div_up(filter_bytes, n_ranks) <= shard_room))
        return SEINE_OK;

    bool on_cpu = context->backend->uses_host_memory;
    if (shard_room)
        seine_error_set(err, "%" PRIu64 " such %s would hold it, sharded",
                        seine_div_up(filter_bytes + spare_bytes, shard_room),
                        on_cpu ? "ranks" : "GPUs, with a rank each,");
    else
        seine_error_set(err, "the buffers alone need %s; raise --device-memory or lower -t",
                        seine_format_size(working + 2 * SEINE_CHUNK_BYTES).text);
    seine_error_prefix(
        err,
        "the filter needs %s and does not fit %s in the %s of %s memory that each of %" PRIu64
        " rank%s may use",
        seine_format_size(filter_bytes).text, context->statistics.placement,
        seine_format_size(context->allocator.cap_bytes).text, on_cpu ? "host" : "GPU", n_ranks,
        n_ranks > 1 ? "s" : "");
    return SEINE_FAILED;
}

seine_status seine_tier_alloc(seine_index *index, seine_section which, uint64_t n_blocks,
                              seine_error *err) {
    const seine_comm *comm = index->context->comm;
    seine_memory *memory =
        which == SEINE_SECTION_MAIN ? &index->main_memory : &index->overflow_memory;
    seine_tier *tier = seine_tier_of(index, which);
    seine_memory_free(&index->context->allocator, memory);
    *tier = index->sharded ? seine_shard_of(n_blocks, comm->rank, comm->size)
                           : seine_shard_of(n_blocks, 0, 1);
    if (!n_blocks) return SEINE_OK;
    SEINE_TRY(seine_memory_alloc(&index->context->allocator, memory,
                                 tier->count * SEINE_BLOCK_BYTES, SEINE_FOR_INDEX, err));
    tier->words = memory->at;
    return SEINE_OK;
}
