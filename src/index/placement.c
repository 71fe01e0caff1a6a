/* Whether a filter is replicated or sharded, and which blocks a rank holds. */
#include <inttypes.h>

#include "src/base/text.h"
#include "src/index/filter_service.h"

_Static_assert((int)SEINE_SHARD_STEP == (int)SEINE_INDEX_PAGE_BLOCKS,
               "a page of the file has one owner");

/* Routing a symbol costs about as much as this many bytes of filter do in clearing a replica and
 * ORing it with the others: `bench scaling` shows the two equally fast at 3 or 4 ranks. */
static const double ROUTING_COST_BYTES = 6;

seine_tier seine_shard_of(uint64_t n_blocks, int rank, int n_ranks) {
    uint64_t scale = seine_owners_of(n_blocks, (uint32_t)n_ranks).scale, ends[2];
    for (int i = 0; i < 2; i++)
        ends[i] =
            seine_min(seine_div_up((uint64_t)(rank + i) << 48, scale) * SEINE_SHARD_STEP, n_blocks);
    if (rank + 1 == n_ranks) ends[1] = n_blocks;
    return (seine_tier){.n_blocks = n_blocks, .first = ends[0], .count = ends[1] - ends[0]};
}

static uint64_t less(uint64_t bytes, uint64_t taken) { return bytes - seine_min(taken, bytes); }

/* The most that any rank holds of other indexes. */
static uint64_t all_most_held(seine_context *context) {
    uint32_t spare_pages =
        UINT32_MAX - (uint32_t)seine_div_up(context->allocator.index_bytes, SEINE_INDEX_PAGE_BYTES);
    seine_all_least(&context->group, &spare_pages, 1);
    return (uint64_t)(UINT32_MAX - spare_pages) * SEINE_INDEX_PAGE_BYTES;
}

static seine_status refuse(const seine_context *context, const seine_filter_need *need,
                           uint64_t held, uint64_t buffer_bytes, seine_error *err) {
    uint64_t cap = context->allocator.cap_bytes, shard_room = less(cap, held + buffer_bytes);
    bool on_cpu = !seine_has_device_memory(context);
    if (shard_room)
        seine_error_set(err, "%" PRIu64 " such %s would hold it, sharded",
                        seine_div_up(need->filter_bytes + need->spare_bytes, shard_room),
                        on_cpu ? "ranks" : "GPUs, with a rank each,");
    else
        seine_error_set(err, "the buffers alone need %s; raise --device-memory or lower -t",
                        seine_format_size(buffer_bytes).text);
    if (held)
        seine_error_prefix(err, "other indexes hold %s of that", seine_format_size(held).text);
    seine_error_prefix(err,
                       "the filter needs %s and does not fit %s in the %s of %s memory that each "
                       "of %d rank%s may use",
                       seine_format_size(need->filter_bytes).text, context->statistics.placement,
                       seine_format_size(cap).text, on_cpu ? "host" : "GPU", context->comm->size,
                       seine_has_peers(context) ? "s" : "");
    return SEINE_NO_MEMORY;
}

seine_status seine_all_choose_placement(seine_context *context, const seine_filter_need *need,
                                        bool *sharded, seine_error *err) {
    seine_placement asked = context->options.placement;
    uint64_t n_ranks = (uint64_t)context->comm->size, held = all_most_held(context);
    uint64_t working = seine_working_bytes(context) +
                       seine_counted_work_bytes(&context->allocator, need->beside_bytes),
             room = less(context->allocator.cap_bytes, held + working);
    uint32_t n_sharing = need->may_be_mapped ? (uint32_t)seine_ranks_sharing_a_mapping(context) : 1;
    seine_all_least(&context->group, &n_sharing, 1);
    uint64_t replica_bytes = need->filter_bytes / n_sharing;
    /* Each tier's shard may be a page above its even share. */
    uint64_t shard_extra =
        2 * SEINE_INDEX_PAGE_BYTES +
        seine_counted_work_bytes(&context->allocator, seine_filter_exchange_bytes(context));
    bool shards_fit = seine_div_up(need->filter_bytes, n_ranks) <= less(room, shard_extra);
    bool shards_pay = need->symbols_to_insert &&
                      ROUTING_COST_BYTES * (double)need->symbols_to_insert / (double)n_ranks <
                          (double)need->filter_bytes;
    *sharded = n_ranks > 1 && (asked == SEINE_PLACE_SHARDED ||
                               (asked != SEINE_PLACE_REPLICATED &&
                                (replica_bytes + need->spare_bytes > room || shards_pay) &&
                                (shards_fit || replica_bytes > room)));
    context->statistics.placement = *sharded ? "sharded" : "replicated";
    if (*sharded ? shards_fit : replica_bytes <= room) return SEINE_OK;
    return refuse(context, need, held, working + shard_extra, err);
}

seine_tier seine_own_blocks(const seine_index *index, uint64_t n_blocks) {
    const seine_comm *comm = index->context->comm;
    return index->sharded ? seine_shard_of(n_blocks, comm->rank, comm->size)
                          : seine_shard_of(n_blocks, 0, 1);
}

seine_status seine_tier_alloc(seine_index *index, seine_section which, uint64_t n_blocks,
                              seine_error *err) {
    seine_memory *memory =
        which == SEINE_SECTION_MAIN ? &index->main_memory : &index->overflow_memory;
    seine_tier *tier = seine_tier_of(index, which);
    seine_memory_free(&index->context->allocator, memory);
    *tier = seine_own_blocks(index, n_blocks);
    if (!n_blocks) return SEINE_OK;
    SEINE_TRY(seine_memory_alloc(&index->context->allocator, memory,
                                 tier->count * SEINE_BLOCK_BYTES, SEINE_FOR_INDEX, err));
    tier->words = memory->at;
    return SEINE_OK;
}
