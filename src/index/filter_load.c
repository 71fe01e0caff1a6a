/* Loading an opened index's filter: mapped where that suits, and else copied. Each rank reads only
 * the blocks that it holds. */
#include <sys/stat.h>

#include "src/index/index.h"

static const seine_section tiers[] = {SEINE_SECTION_MAIN, SEINE_SECTION_OVERFLOW};

static uint64_t filter_bytes(const seine_index *index) {
    return (index->filter.main.n_blocks + index->filter.overflow.n_blocks) * SEINE_BLOCK_BYTES;
}

static bool is_intact(const void *user) {
    const seine_index_file *file = &((const seine_index *)user)->file;
    char page[SEINE_INDEX_PAGE_BYTES];
    seine_error unused;
    for (int i = 0; i < 2; i++)
        for (uint64_t at = 0, size = seine_section_bytes(file, tiers[i]); at < size;
             at += sizeof page)
            if (seine_index_file_read(file, tiers[i], at, page, seine_min(size - at, sizeof page),
                                      &unused))
                return false;
    return true;
}

/* One mapping covers both tiers. The format allows them to start anywhere, but a block must not. */
static void all_try_mapping(seine_index *index) {
    uint64_t begin = UINT64_MAX, end = 0;
    for (int i = 0; i < 2; i++) {
        const seine_section_entry *entry = index->file.directory.sections + tiers[i];
        if (!entry->size_bytes) continue;
        if (entry->offset % SEINE_BLOCK_BYTES) return;
        begin = seine_min(begin, entry->offset);
        end = seine_max(end, entry->offset + entry->size_bytes);
    }
    seine_mapping_request request = {.input = &index->input,
                                     .offset = begin,
                                     .size_bytes = end - begin,
                                     .is_intact = is_intact,
                                     .user = index};
    if (index->sharded)
        index->sharded = !seine_all_map_instead_of_shards(index->context, request, &index->mapped);
    else
        seine_map_table(index->context, request, &index->mapped);
}

typedef struct {
    const seine_index_file *file;
    seine_section section;
    const char *bytes;
    uint64_t n_checkers, checker; /* that many ranks take the pages in turn */
} mapped_tier;

/* Whether every rank has mapped the very same file, on one host. */
static bool all_have_one_mapping(const seine_index *index) {
    seine_group *group = &index->context->group;
    struct stat facts = {0};
    bool is_mapped = index->mapped.mapping && !fstat(index->input.fd, &facts);
    uint64_t own[] = {facts.st_dev, facts.st_ino}, roots[] = {own[0], own[1]};
    seine_all_broadcast(group, roots, sizeof roots, 0);
    uint32_t is_same = is_mapped && !group->comm->host && !memcmp(own, roots, sizeof own);
    seine_all_least(group, &is_same, 1);
    return is_same;
}

/* Checks the pages that start in the range. */
static seine_status check_pages(const void *user, uint64_t begin, uint64_t end, seine_error *err) {
    const mapped_tier *tier = user;
    for (uint64_t at = seine_round_up(begin, SEINE_INDEX_PAGE_BYTES); at < end;
         at += SEINE_INDEX_PAGE_BYTES)
        if (at / SEINE_INDEX_PAGE_BYTES % tier->n_checkers == tier->checker)
            SEINE_TRY(
                seine_index_file_check_page(tier->file, tier->section, at, tier->bytes + at, err));
    return SEINE_OK;
}

static seine_status fetch_mapped(seine_index *index, bool is_shared, seine_error *err) {
    const seine_comm *comm = index->context->comm;
    seine_phase_begin(&index->context->statistics, SEINE_PHASE_LOAD, filter_bytes(index));
    for (int i = 0; i < 2; i++) {
        const seine_section_entry *entry = index->file.directory.sections + tiers[i];
        seine_tier *tier = seine_tier_of(index, tiers[i]);
        *tier = seine_own_blocks(index, tier->n_blocks);
        if (!entry->size_bytes) continue;
        tier->words = (uint64_t *)seine_mapping_at(index->mapped.mapping, entry->offset);
        mapped_tier checked = {.file = &index->file,
                               .section = tiers[i],
                               .bytes = (char *)tier->words,
                               .n_checkers = is_shared ? (uint64_t)comm->size : 1,
                               .checker = is_shared ? (uint64_t)comm->rank : 0};
        SEINE_TRY(seine_fetch_mapped(index->context, index->mapped.mapping, entry->offset,
                                     entry->size_bytes, check_pages, &checked, err));
    }
    return SEINE_OK;
}

static seine_status copy(seine_index *index, seine_error *err) {
    for (int i = 0; i < 2; i++)
        SEINE_TRY(seine_tier_alloc(index, tiers[i], seine_tier_of(index, tiers[i])->n_blocks, err));
    return seine_filter_transfer(index, &index->file, SEINE_LOAD, &index->filter, err);
}

/* A shard is not mapped, since other ranks would commit its answers without checking its file. */
static seine_status all_load(seine_index *index, seine_error *err) {
    seine_filter_need need = {.filter_bytes = filter_bytes(index), .may_be_mapped = true};
    SEINE_TRY(seine_all_choose_placement(index->context, &need, &index->sharded, err));
    all_try_mapping(index);
    bool is_shared = all_have_one_mapping(index);
    return index->mapped.mapping ? fetch_mapped(index, is_shared, err) : copy(index, err);
}

static void free_copy(seine_index *index) {
    seine_memory_free(&index->context->allocator, &index->main_memory);
    seine_memory_free(&index->context->allocator, &index->overflow_memory);
}

void seine_index_unload(seine_index *index) {
    free_copy(index);
    seine_unmap_table(index->context, &index->mapped);
}

seine_status seine_index_load(seine_index *index, seine_error *err) {
    SEINE_PUBLIC_CALL(index->context);
    if (index->params.no_filter)
        return seine_fail(
            err, "%s has no filter, only sketches: it was merged, or built with --no-filter",
            index->path ? index->path : "the index");
    if (seine_is_loaded(index)) return SEINE_OK;
    seine_status status = seine_all_agree(&index->context->group, all_load(index, err), err);
    seine_phase_end(&index->context->statistics);
    if (status) seine_index_unload(index);
    return status;
}

seine_status seine_index_make_writable(seine_index *index, seine_error *err) {
    if (!index->mapped.mapping) return SEINE_OK;
    seine_filter mapped = index->filter;
    /* The copy takes the mapping's place under the cap. */
    seine_uncount_table(index->context, &index->mapped);
    seine_status status = copy(index, err);
    seine_phase_end(&index->context->statistics);
    /* No agreement follows that would clear this, and the next call must not stop for it. */
    index->context->group.failed = false;
    if (status) {
        free_copy(index);
        index->filter = mapped;
    } else {
        seine_unmap_table(index->context, &index->mapped);
    }
    return status;
}
