#include "src/build/left_out.h"

enum { LEAST_SET_BYTES = 1 << 20 };

static uint64_t room_for_set(const seine_context *context) {
    uint64_t room = seine_min(seine_work_room(context), context->allocator.cap_bytes);
    /* A GPU's driver rounds each allocation up. */
    return (room - seine_min(room, seine_working_bytes(context))) / 8 * 7;
}

static seine_status mask_batch(void *user, seine_pass_worker *worker, const seine_kmers *kmers,
                               seine_error *err) {
    (void)err;
    seine_kmer_set_mask(user, worker->stream, kmers, seine_plane_after(kmers, 1),
                        seine_plane_after(kmers, 2));
    return SEINE_OK;
}

seine_status seine_exclude(seine_index *index, seine_packed_references *packed,
                           seine_packed_references *excluded, uint64_t most_bytes,
                           uint64_t *n_excluded, seine_error *err) {
    uint64_t room = seine_max(seine_min(most_bytes, room_for_set(index->context)), LEAST_SET_BYTES);
    seine_passes passes = {.index = index, .packed = excluded};
    seine_kmer_set set = {0};
    seine_kmer_set_plan plan = {.shape = index->filter.shape};
    seine_phase_begin(&index->context->statistics, SEINE_PHASE_COUNT, 0);
    seine_status status = seine_count_kmers(&passes, &plan.shape, &plan.n_kmers, err);
    plan.n_partitions = plan.n_kmers * SEINE_SET_BYTES_PER_KMER / room + 1;
    plan.n_kmers /= plan.n_partitions;
    for (*n_excluded = 0; !status && plan.partition < plan.n_partitions; plan.partition++) {
        passes.packed = excluded;
        status = seine_kmer_set_fill(&set, plan, &passes, err);
        *n_excluded += set.count;
        passes.packed = packed;
        if (!status)
            status = seine_visit_references(&passes, mask_batch, &set, SEINE_CHANGES_STARTS, err);
    }
    seine_passes_end(&passes);
    seine_kmer_set_free(&set);
    return status;
}

/* Sketches are made as the references are read, so this set must be whole. It leaves half of a
 * GPU's room to the reading. */
static seine_status fill_blacklist(seine_index *index, seine_packed_references *packed,
                                   seine_kmer_set *set, seine_error *err) {
    uint64_t room = room_for_set(index->context) / 2;
    seine_passes passes = {.index = index, .packed = packed};
    seine_kmer_set_plan plan = {.shape = seine_sketch_shape(&index->params),
                                .n_kmers = SEINE_COUNT(uint64_t, index->blacklist),
                                .n_partitions = 1};
    seine_status status =
        plan.n_kmers ? SEINE_OK : seine_count_kmers(&passes, &plan.shape, &plan.n_kmers, err);
    plan.on_host =
        seine_has_device_memory(index->context) && plan.n_kmers * SEINE_SET_BYTES_PER_KMER > room;
    if (!status) status = seine_kmer_set_fill(set, plan, &passes, err);
    seine_passes_end(&passes);
    return status;
}

seine_status seine_read_blacklist(seine_index *index, seine_paths paths, seine_kmer_set *set,
                                  seine_error *err) {
    if (!paths.count) return SEINE_OK;
    seine_packed_references packed;
    seine_references_init(&packed, index->context, index->filter.shape.symbol_bits);
    seine_status status = seine_read_left_out(&packed, index->params.sketch_k, paths, err);
    if (!status) status = fill_blacklist(index, &packed, set, err);
    seine_references_free(&packed);
    return status ? status : seine_kmer_set_list(set, &index->blacklist, err);
}

/* A value is a packed word with a k-mer at its start. */
static seine_status pack_values(seine_packed_references *packed, const uint64_t *values,
                                size_t count, seine_error *err) {
    enum { AT_ONCE = 8 * SEINE_GROUP_SYMBOLS };
    uint64_t per_word = 64 / packed->symbol_bits;
    seine_status status = SEINE_OK;
    for (size_t first = 0; !status && first < count; first += AT_ONCE) {
        uint64_t starts[AT_ONCE / 2] = {0}, n_words = seine_min(count - first, AT_ONCE);
        seine_kmers kmers = {.words = values + first,
                             .starts = starts,
                             .n_words = n_words,
                             .n_positions = n_words * per_word};
        for (uint64_t at = 0; at < kmers.n_positions; at += per_word)
            starts[at / 64] |= 1ULL << at % 64;
        status = seine_references_add(packed, &kmers, err);
    }
    return status;
}

seine_status seine_load_blacklist(seine_index *index, seine_kmer_set *set, seine_error *err) {
    if (!index->blacklist.size) return SEINE_OK;
    seine_packed_references packed;
    seine_references_init(&packed, index->context, index->filter.shape.symbol_bits);
    seine_status status = pack_values(&packed, SEINE_ITEMS(uint64_t, index->blacklist),
                                      SEINE_COUNT(uint64_t, index->blacklist), err);
    if (!status) status = fill_blacklist(index, &packed, set, err);
    seine_references_free(&packed);
    return status;
}
