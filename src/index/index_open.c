/* Opening and verifying an index. */
#include <stdlib.h>

#include "src/index/index.h"

enum { VERIFIED_AT_ONCE = 16 * SEINE_INDEX_PAGE_BYTES };

/* A header with a good checksum may still have been written by something else. */
static seine_status adopt_header(seine_index *index, seine_error *err) {
    const seine_index_header *header = &index->file.directory.header;
    const seine_shape *shape = &header->shape;
    uint64_t main_bytes = seine_section_bytes(&index->file, SEINE_SECTION_MAIN);
    uint64_t overflow_bytes = seine_section_bytes(&index->file, SEINE_SECTION_OVERFLOW);
    seine_params *params = &index->params;
    *params = (seine_params){.k = shape->k,
                             .smer = shape->s,
                             .minimizer = shape->m,
                             .hashes = shape->hashes,
                             .forward = !shape->canonical,
                             .no_filter = !main_bytes,
                             .no_overflow = !overflow_bytes,
                             .sketch_k = header->sketch_k,
                             .sketch_size = header->sketch_size,
                             .no_markers =
                                 !seine_has_section(&index->file.directory, SEINE_SECTION_MARKERS)};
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

static seine_status read_section(const seine_index *index, seine_section section, seine_buffer *to,
                                 seine_error *err) {
    size_t size = seine_section_bytes(&index->file, section);
    if (!seine_buffer_room(to, size))
        return seine_fail_as(SEINE_NO_MEMORY, err, "%s: out of memory for its %s", index->path,
                             index->file.directory.sections[section].tag);
    to->size = size;
    return seine_index_file_read(&index->file, section, 0, to->data, size, err);
}

static seine_status read_rows(seine_index *index, seine_error *err) {
    seine_buffer *rows = &index->genomes.rows, counts = {0};
    if (index->file.directory.header.version > 1)
        return read_section(index, SEINE_SECTION_GENOMES, rows, err);
    seine_status status = read_section(index, SEINE_SECTION_GENOMES, &counts, err);
    for (size_t i = 0; !status && i < SEINE_COUNT(seine_genome_counts, counts); i++) {
        const seine_genome_counts *old = SEINE_ITEMS(seine_genome_counts, counts) + i;
        seine_genome row = {.n_records = old->n_records, .n_bases = old->n_bases};
        seine_buffer_add(rows, &row, sizeof row);
    }
    seine_buffer_free(&counts);
    return status;
}

static seine_status sizes_differ(const seine_index *index, seine_error *err) {
    return seine_fail(err, "%s: damaged: the header's sizes do not agree", index->path);
}

static seine_status read_tables(seine_index *index, seine_error *err) {
    const seine_index_file *file = &index->file;
    const seine_index_header *header = &file->directory.header;
    size_t row_bytes = header->version > 1 ? sizeof(seine_genome) : sizeof(seine_genome_counts);
    if (seine_section_bytes(file, SEINE_SECTION_MAIN) % SEINE_BLOCK_BYTES ||
        seine_section_bytes(file, SEINE_SECTION_OVERFLOW) % SEINE_BLOCK_BYTES ||
        seine_section_bytes(file, SEINE_SECTION_GENOMES) != header->n_genomes * row_bytes ||
        seine_section_bytes(file, SEINE_SECTION_BLACKLIST) % sizeof(uint64_t))
        return sizes_differ(index, err);
    SEINE_TRY(read_rows(index, err));
    SEINE_TRY(read_section(index, SEINE_SECTION_NAMES, &index->genomes.names, err));
    SEINE_TRY(read_section(index, SEINE_SECTION_BLACKLIST, &index->blacklist, err));
    SEINE_TRY(read_section(index, SEINE_SECTION_LEFT_OUT, &index->left_out, err));
    const seine_buffer *list = &index->left_out;
    if (list->size && (list->size <= sizeof(uint64_t) || list->data[list->size - 1]))
        return sizes_differ(index, err);
    if (!seine_has_markers(index)) seine_genome_table_drop_markers(&index->genomes);
    return seine_genome_table_update(&index->genomes, index->path, err);
}

/* The columns stay in the file until they are asked for. */
static seine_status find_columns(seine_index *index, seine_error *err) {
    for (int column = 0; column < SEINE_N_COLUMNS; column++) {
        if (column != SEINE_SKETCHES && !seine_has_markers(index)) continue;
        seine_extent whole = {.size_bytes = seine_section_bytes(
                                  &index->file, seine_section_of((seine_genome_column)column)),
                              .rank = index->context->comm->rank,
                              .column = (uint16_t)column,
                              .is_in_file = true};
        if (whole.size_bytes !=
            seine_column_offset(index, (seine_genome_column)column, seine_n_genomes(index)))
            return sizes_differ(index, err);
        SEINE_TRY(seine_columns_extend(index->columns, &whole, 1, err));
    }
    bool has_sparse = seine_has_section(&index->file.directory, SEINE_SECTION_SPARSE_MARKERS);
    if (has_sparse && seine_section_bytes(&index->file, SEINE_SECTION_SPARSE_MARKERS) !=
                          seine_sparse_bytes(index, 0, seine_n_genomes(index)))
        return sizes_differ(index, err);
    return SEINE_OK;
}

seine_status seine_index_open_alone(seine_context *context, const char *path, seine_index **opened,
                                    seine_error *err) {
    SEINE_TRY(seine_index_new(context, &(seine_params){0}, opened, err));
    seine_index *index = *opened;
    if (!path) return seine_invalid(err, "the index to open needs a path");
    if (!(index->path = strdup(path))) return seine_no_memory(err);
    SEINE_TRY(seine_input_open(index->path, (seine_stop){0}, &index->input, err));
    SEINE_TRY(seine_index_file_open(&index->file, &index->input, err));
    SEINE_TRY(adopt_header(index, err));
    SEINE_TRY(read_tables(index, err));
    return find_columns(index, err);
}

seine_status seine_index_open(seine_context *context, const char *path, seine_index **index,
                              seine_error *err) {
    SEINE_PUBLIC_CALL(context);
    seine_phase_begin(&context->statistics, SEINE_PHASE_LOAD, 0);
    seine_status status = seine_index_open_alone(context, path, index, err);
    status = seine_all_agree(&context->group, status, err);
    if (!status)
        status =
            seine_context_check_same(context, &(*index)->file.directory, sizeof(seine_directory),
                                     "the contents of the index", err);
    seine_phase_end(&context->statistics);
    if (!status) return SEINE_OK;
    seine_index_close(*index);
    *index = NULL;
    return status;
}

typedef struct {
    const seine_index *index;
    seine_section section;
} verification;

/* Ranks take a section's pages in turn, several at a time. */
static seine_status verify_pages(const seine_iteration *at, seine_error *err) {
    const verification *self = at->shared;
    const seine_comm *comm = self->index->context->comm;
    uint64_t size = seine_section_bytes(&self->index->file, self->section),
             offset = (at->item * (uint64_t)comm->size + (uint64_t)comm->rank) * VERIFIED_AT_ONCE;
    if (offset >= size) return SEINE_OK;
    return seine_index_file_read(&self->index->file, self->section, offset, at->local,
                                 seine_min(size - offset, VERIFIED_AT_ONCE), err);
}

static seine_status verify_section(const seine_index *index, seine_section section,
                                   seine_error *err) {
    seine_context *context = index->context;
    seine_loop loop = {.n_items = seine_div_up(seine_section_bytes(&index->file, section),
                                               (uint64_t)context->comm->size * VERIFIED_AT_ONCE),
                       .n_threads = context->n_threads,
                       .body = verify_pages,
                       .shared = &(verification){index, section},
                       .local_bytes = VERIFIED_AT_ONCE};
    return seine_parallel_for(&context->threads, &loop, err);
}

seine_status seine_index_verify(seine_index *index, seine_error *err) {
    SEINE_PUBLIC_CALL(index->context);
    if (!index->path) return seine_invalid(err, "the index was not opened from a file");
    const seine_comm *comm = index->context->comm;
    seine_filter share = {
        .main = seine_shard_of(index->filter.main.n_blocks, comm->rank, comm->size),
        .overflow = seine_shard_of(index->filter.overflow.n_blocks, comm->rank, comm->size)};
    seine_status status = seine_filter_transfer(index, &index->file, SEINE_VERIFY, &share, err);
    for (int section = SEINE_SECTION_SKETCHES; !status && section < SEINE_MAX_SECTIONS; section++)
        status = verify_section(index, (seine_section)section, err);
    if (!status && !comm->rank) status = seine_index_file_check_padding(&index->file, err);
    seine_phase_end(&index->context->statistics);
    return seine_all_agree(&index->context->group, status, err);
}
