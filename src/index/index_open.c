/* Opening, loading and verifying an index. Each rank reads only the blocks that it holds. */
#include "src/index/index.h"

/* A header with a good checksum may still have been written by something else. */
static seine_status adopt_header(seine_index *index, seine_error *err) {
    const seine_index_header *header = &index->file.header;
    const seine_shape *shape = &header->shape;
    uint64_t main_bytes = header->section_bytes[SEINE_SECTION_MAIN];
    uint64_t overflow_bytes = header->section_bytes[SEINE_SECTION_OVERFLOW];
    seine_params *params = &index->params;
    *params = (seine_params){.k = shape->k,
                             .smer = shape->s,
                             .minimizer = shape->m,
                             .hashes = shape->hashes,
                             .forward = !shape->canonical,
                             .no_filter = !main_bytes,
                             .no_overflow = !overflow_bytes,
                             .sketch_k = header->sketch_k,
                             .sketch_size = header->sketch_size};
    bool sound = seine_alphabet_of_bits(shape->symbol_bits, &params->alphabet) &&
                 !seine_params_resolve(params, err);
    index->filter = (seine_filter){seine_filter_shape(params),
                                   {.n_blocks = main_bytes / SEINE_BLOCK_BYTES},
                                   {.n_blocks = overflow_bytes / SEINE_BLOCK_BYTES},
                                   header->crowded_above};
    sound = sound && !memcmp(&index->filter.shape, shape, sizeof *shape) && header->sketch_k &&
            header->sketch_size && (main_bytes ? shape->m != 0 : !overflow_bytes) &&
            (overflow_bytes ? header->crowded_above <= SEINE_BLOCK_BITS
                            : header->crowded_above == SEINE_BLOCK_BITS);
    if (!sound)
        return seine_fail(err, "%s: damaged: the header's parameters are out of range",
                          index->path);
    index->distinct_kmers = header->distinct_kmers;
    index->fpr_probes = header->fpr_probes;
    index->fpr_false_hits = header->fpr_false_hits;
    return SEINE_OK;
}

static seine_status read_tables(seine_index *index, const char *path, seine_error *err) {
    if (!(index->path = strdup(path))) return seine_no_memory(err);
    SEINE_TRY(seine_input_open(index->path, (seine_stop){0}, &index->input, err));
    SEINE_TRY(seine_index_file_open(&index->file, &index->input, err));
    SEINE_TRY(adopt_header(index, err));
    for (int section = SEINE_SECTION_SKETCHES; section < SEINE_N_SECTIONS; section++) {
        size_t size = index->file.header.section_bytes[section];
        char *room = seine_buffer_room(seine_table_of(index, section), size);
        if (!room) return seine_fail(err, "%s: out of memory for its sketches and names", path);
        SEINE_TRY(seine_index_file_read(&index->file, (seine_section)section, 0, room, size, err));
        seine_table_of(index, section)->size = size;
    }
    return seine_index_label(index, err);
}

seine_status seine_index_open(seine_context *context, const char *path, seine_index **index,
                              seine_error *err) {
    seine_phase_begin(&context->statistics, SEINE_PHASE_LOAD, 0);
    seine_status status = seine_index_new(context, &(seine_params){0}, index, err);
    if (!status) status = read_tables(*index, path, err);
    status = seine_all_agree(&context->group, status, err);
    if (!status)
        status =
            seine_context_check_same(context, &(*index)->file.header, sizeof(seine_index_header),
                                     "the contents of the index", err);
    seine_phase_end(&context->statistics);
    if (!status) return SEINE_OK;
    seine_index_close(*index);
    *index = NULL;
    return status;
}

static seine_status load_filter(seine_index *index, seine_error *err) {
    uint64_t n_main = index->filter.main.n_blocks, n_overflow = index->filter.overflow.n_blocks;
    SEINE_TRY(seine_choose_placement(index->context, (n_main + n_overflow) * SEINE_BLOCK_BYTES, 0,
                                     &index->sharded, err));
    SEINE_TRY(seine_tier_alloc(index, SEINE_SECTION_MAIN, n_main, err));
    SEINE_TRY(seine_tier_alloc(index, SEINE_SECTION_OVERFLOW, n_overflow, err));
    return seine_filter_transfer(index, &index->file, SEINE_LOAD, &index->filter, err);
}

seine_status seine_index_load(seine_index *index, seine_error *err) {
    if (index->params.no_filter)
        return seine_fail(
            err, "%s has no filter, only sketches: it was merged, or built with --no-filter",
            index->path ? index->path : "the index");
    if (index->main_memory.at) return SEINE_OK;
    seine_status status = seine_all_agree(&index->context->group, load_filter(index, err), err);
    seine_phase_end(&index->context->statistics);
    if (status) {
        seine_memory_free(&index->context->allocator, &index->main_memory);
        seine_memory_free(&index->context->allocator, &index->overflow_memory);
    }
    return status;
}

seine_status seine_index_verify(seine_index *index, seine_error *err) {
    if (!index->path) return seine_invalid(err, "the index was not opened from a file");
    const seine_comm *comm = index->context->comm;
    seine_filter share = {
        .main = seine_shard_of(index->filter.main.n_blocks, comm->rank, comm->size),
        .overflow = seine_shard_of(index->filter.overflow.n_blocks, comm->rank, comm->size)};
    seine_status status = seine_filter_transfer(index, &index->file, SEINE_VERIFY, &share, err);
    seine_phase_end(&index->context->statistics);
    return seine_all_agree(&index->context->group, status, err);
}
