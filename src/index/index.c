#include "src/index/index.h"

#include <stdlib.h>

#include "src/base/text.h"
#include "src/index/sketching.h"

seine_status seine_index_new(seine_context *context, const seine_params *params, seine_index **made,
                             seine_error *err) {
    seine_index *index = *made = calloc(1, sizeof *index);
    if (!index) return seine_no_memory(err);
    index->context = context;
    index->params = *params;
    index->filter.shape = seine_filter_shape(params);
    index->filter.crowded_above = SEINE_BLOCK_BITS;
    if (!(index->columns = seine_columns_create(context, &index->file)))
        return seine_no_memory(err);
    return seine_genome_table_update(&index->genomes, NULL, err);
}

seine_status seine_index_new_like(const seine_index *model, seine_index **index, seine_error *err) {
    seine_params params = {.alphabet = model->params.alphabet,
                           .forward = model->params.forward,
                           .no_filter = true,
                           .sketch_k = model->params.sketch_k,
                           .sketch_size = model->params.sketch_size,
                           .no_markers = model->params.no_markers};
    SEINE_TRY(seine_index_new(model->context, &params, index, err));
    seine_buffer_add(&(*index)->blacklist, model->blacklist.data, model->blacklist.size);
    return seine_buffer_check(&(*index)->blacklist, err);
}

void seine_index_close(seine_index *index) {
    if (!index) return;
    SEINE_PUBLIC_CALL(index->context);
    seine_index_unload(index);
    if (index->sliced) index->destroy_sliced(index->sliced);
    seine_genome_table_free(&index->genomes);
    seine_columns_destroy(index->columns);
    seine_buffer_free(&index->blacklist);
    seine_buffer_free(&index->left_out);
    seine_index_file_free(&index->file);
    seine_input_close(&index->input);
    free(index->path);
    free(index);
}

uint64_t seine_column_offset(const seine_index *index, seine_genome_column column,
                             uint64_t genome) {
    return column == SEINE_SKETCHES  ? genome * index->params.sketch_size * sizeof(uint16_t)
           : column == SEINE_CONTIGS ? seine_first_contig(index, genome) * sizeof(uint64_t)
                                     : seine_first_marker(index, genome) * sizeof(seine_marker);
}

static seine_status read_genomes(const seine_index *index, seine_genome_column column,
                                 uint64_t first, uint64_t count, void *to, seine_error *err) {
    uint64_t offset = seine_column_offset(index, column, first);
    return seine_columns_read(index->columns, column, offset, to,
                              seine_column_offset(index, column, first + count) - offset, err);
}

seine_status seine_index_read_markers(const seine_index *index, uint64_t first, uint64_t count,
                                      seine_marker *to, seine_error *err) {
    return read_genomes(index, SEINE_MARKERS, first, count, to, err);
}

seine_status seine_index_read_contigs(const seine_index *index, uint64_t first, uint64_t count,
                                      uint64_t *lengths, seine_error *err) {
    return read_genomes(index, SEINE_CONTIGS, first, count, lengths, err);
}

seine_status seine_index_fetch_sketches(const seine_index *index, seine_error *err) {
    seine_buffer *fetched = &index->columns->sketches;
    size_t size = index->columns->sizes[SEINE_SKETCHES] - fetched->size;
    if (!size) return SEINE_OK;
    char *room = seine_buffer_room(fetched, size);
    if (!room)
        return seine_fail_as(SEINE_NO_MEMORY, err, "out of memory for %s of sketches",
                             seine_format_size(size).text);
    SEINE_TRY(seine_columns_read(index->columns, SEINE_SKETCHES, fetched->size, room, size, err));
    fetched->size += size;
    return SEINE_OK;
}

seine_status seine_index_add_stored(seine_index *index, const char *name, const seine_genome *row,
                                    const seine_extent *extents, size_t n_extents,
                                    seine_error *err) {
    index->changed = true;
    SEINE_TRY(seine_columns_extend(index->columns, extents, n_extents, err));
    seine_buffer_add(&index->genomes.rows, row, sizeof *row);
    seine_buffer_add_string(&index->genomes.names, name);
    return seine_genome_table_update(&index->genomes, index->path, err);
}

void seine_index_drop_markers(seine_index *index) {
    if (seine_has_markers(index)) seine_genome_table_drop_markers(&index->genomes);
    index->params.no_markers = true;
}

seine_status seine_index_refuse_reads(const seine_index *index, seine_error *err) {
    for (uint64_t genome = 0; genome < seine_n_genomes(index); genome++) {
        if (!(seine_genome_of(index, genome)->flags & SEINE_GENOME_IS_READS)) continue;
        seine_error_set(err,
                        "%.1000s holds reads, not an assembly, so its ANI would be too low; `seine "
                        "profile` tells which genomes reads hold%s",
                        seine_label_of(index, genome),
                        index->path ? ", and `seine merge --remove` takes it out" : "");
        if (index->path) seine_error_prefix(err, "%s", index->path);
        return SEINE_FAILED;
    }
    return SEINE_OK;
}

seine_status seine_index_check_alike(const seine_index *one, const seine_index *other,
                                     seine_error *err) {
    const seine_params *a = &one->params, *b = &other->params;
    bool same_blacklist =
        one->blacklist.size == other->blacklist.size &&
        (!one->blacklist.size ||
         !memcmp(one->blacklist.data, other->blacklist.data, one->blacklist.size));
    const char *difference = a->alphabet != b->alphabet         ? "alphabet"
                             : a->forward != b->forward         ? "strands (--forward)"
                             : a->sketch_k != b->sketch_k       ? "sketch-k"
                             : a->sketch_size != b->sketch_size ? "sketch-size"
                             : !same_blacklist                  ? "blacklist"
                                                                : NULL;
    if (!difference) return SEINE_OK;
    return seine_fail(
        err,
        "%s differs from the first index in %s: it has %s, sketch-k %u and sketch-size %u, "
        "against %s, %u and %u",
        other->path ? other->path : "the other index", difference, seine_alphabet_name(b->alphabet),
        b->sketch_k, b->sketch_size, seine_alphabet_name(a->alphabet), a->sketch_k, a->sketch_size);
}

seine_status seine_index_append(seine_index *index, const seine_index *more, seine_error *err) {
    SEINE_TRY(seine_index_check_alike(index, more, err));
    if (!seine_has_markers(more)) seine_index_drop_markers(index);
    for (int column = 0; column < SEINE_N_COLUMNS; column++)
        if (column == SEINE_SKETCHES || seine_has_markers(index))
            SEINE_TRY(seine_columns_copy(index->columns, more->columns, (seine_genome_column)column,
                                         err));
    seine_genome_table *table = &index->genomes;
    seine_buffer_add(&table->rows, more->genomes.rows.data, more->genomes.rows.size);
    seine_buffer_add(&table->names, more->genomes.names.data, more->genomes.names.size);
    if (!seine_has_markers(index)) seine_genome_table_drop_markers(table);
    index->changed = true;
    return seine_genome_table_update(table, more->path, err);
}

void seine_warn_of_no_kmers(const seine_index *index, uint64_t n_bases, uint64_t n_kmers) {
    if (n_bases && !n_kmers)
        seine_say(index->context, SEINE_WARNING,
                  "no read has a %s k-mer of length %u, so none can match",
                  seine_alphabet_name(index->params.alphabet), index->params.k);
}

seine_index_info seine_index_describe(const seine_index *index) {
    seine_index_info info = {
        .format_version = index->path ? index->file.directory.header.version : SEINE_FORMAT_VERSION,
        .params = index->params,
        .n_genomes = seine_n_genomes(index),
        .n_blacklisted = SEINE_COUNT(uint64_t, index->blacklist),
        .distinct_kmers = index->distinct_kmers,
        .main_bytes = index->filter.main.n_blocks * SEINE_BLOCK_BYTES,
        .overflow_bytes = index->filter.overflow.n_blocks * SEINE_BLOCK_BYTES,
        .crowded_above = index->filter.crowded_above,
        .fpr_probes = index->fpr_probes,
        .fpr = index->fpr_probes ? (double)index->fpr_false_hits / (double)index->fpr_probes : 0,
        .n_markers = seine_first_marker(index, seine_n_genomes(index))};
    if (index->left_out.size) memcpy(&info.n_excluded, index->left_out.data, sizeof(uint64_t));
    info.params.fpr = 0;
    info.params.size_bytes = 0;
    return info;
}

seine_genome_info seine_index_genome(const seine_index *index, uint64_t position) {
    if (position >= seine_n_genomes(index)) return (seine_genome_info){0};
    const seine_genome *row = seine_genome_of(index, position);
    seine_genome_info info = {.name = seine_label_of(index, position),
                              .n_records = row->n_records,
                              .n_bases = row->n_bases,
                              .distinct_kmers = row->distinct_kmers,
                              .n50 = row->n50,
                              .n_markers = row->n_markers,
                              .is_reads = row->flags & SEINE_GENOME_IS_READS};
    /* Format 1 does not store it. */
    seine_error unused;
    if (!info.distinct_kmers && !seine_index_fetch_sketches(index, &unused))
        info.distinct_kmers =
            seine_sketch_distinct(seine_sketch_of(index, position), index->params.sketch_size);
    return info;
}

/* The section starts with the count of excluded k-mers. */
void seine_index_note_left_out(seine_index *index, seine_left_out kind, const char *path) {
    if (!index->left_out.size) seine_buffer_add(&index->left_out, &(uint64_t){0}, sizeof(uint64_t));
    seine_buffer_add_char(&index->left_out, (char)kind);
    seine_buffer_add_string(&index->left_out, path);
}

const char *seine_index_left_out(const seine_index *index, seine_left_out kind, uint64_t position) {
    const seine_buffer *list = &index->left_out;
    for (size_t at = sizeof(uint64_t); at < list->size; at += strlen(list->data + at) + 1)
        if (list->data[at] == (char)kind && !position--) return list->data + at + 1;
    return NULL;
}
