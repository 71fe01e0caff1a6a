/* Saving an index. Each rank writes its share of the filter and of the columns. */
#include <unistd.h>

#include "src/index/sparse_markers.h"
#include "src/runtime/report.h"
#include "src/runtime/shared_output.h"

seine_status seine_index_output(seine_context *context, seine_outputs *outputs, const char *path,
                                seine_error *err) {
    if (!path || !seine_is_root(context)) return SEINE_OK;
    SEINE_TRY(seine_outputs_open(outputs, 0, path, false, err));
    const seine_output *output = outputs->items;
    if (output->temporary_path || strcmp(path, "/dev/null") == 0 || strcmp(path, "/dev/full") == 0)
        return SEINE_OK;
    return seine_fail(err, "%s: an index is written in place by range, so it must be a file",
                      output->name);
}

/* The sections that an index holds in memory as they are stored; null for the others. */
static const seine_buffer *table_of(const seine_index *index, int section) {
    return section == SEINE_SECTION_GENOMES     ? &index->genomes.rows
           : section == SEINE_SECTION_NAMES     ? &index->genomes.names
           : section == SEINE_SECTION_BLACKLIST ? &index->blacklist
           : section == SEINE_SECTION_LEFT_OUT  ? &index->left_out
                                                : NULL;
}

static void list_sections(const seine_index *index, seine_directory *directory) {
    const seine_tier *tiers[] = {&index->filter.main, &index->filter.overflow};
    for (int section = 0; section < SEINE_N_KNOWN_SECTIONS; section++) {
        uint64_t size = section <= SEINE_SECTION_OVERFLOW
                            ? tiers[section]->n_blocks * SEINE_BLOCK_BYTES
                        : table_of(index, section) ? table_of(index, section)->size
                                                   : 0;
        if (size) seine_directory_add(directory, (seine_section)section, size);
    }
    for (int column = 0; column < SEINE_N_COLUMNS; column++)
        if (column == SEINE_SKETCHES || seine_has_markers(index))
            seine_directory_add(
                directory, seine_section_of((seine_genome_column)column),
                seine_column_offset(index, (seine_genome_column)column, seine_n_genomes(index)));
    if (seine_has_markers(index))
        seine_directory_add(directory, SEINE_SECTION_SPARSE_MARKERS,
                            seine_sparse_bytes(index, 0, seine_n_genomes(index)));
}

seine_status seine_index_begin_file(const seine_index *index, const seine_index *source,
                                    seine_index_file *file, seine_error *err) {
    file->directory = (seine_directory){.header = {.shape = index->filter.shape,
                                                   .crowded_above = index->filter.crowded_above,
                                                   .sketch_k = index->params.sketch_k,
                                                   .sketch_size = index->params.sketch_size,
                                                   .n_genomes = seine_n_genomes(index),
                                                   .distinct_kmers = index->distinct_kmers,
                                                   .fpr_probes = index->fpr_probes,
                                                   .fpr_false_hits = index->fpr_false_hits}};
    list_sections(index, &file->directory);
    for (int section = SEINE_N_KNOWN_SECTIONS; source && section < SEINE_MAX_SECTIONS; section++) {
        const seine_section_entry *entry = source->file.directory.sections + section;
        if (!index->changed || entry->flags & SEINE_SECTION_IS_PORTABLE)
            file->directory.sections[section] = *entry;
        else if (entry->tag[0] && seine_is_root(index->context))
            seine_say(index->context, SEINE_WARNING,
                      "%s lacks the section '%s' of %s, which only a newer seine can update",
                      file->name, entry->tag, source->path);
    }
    SEINE_TRY(seine_directory_lay_out(&file->directory, err));
    return seine_index_file_begin(file, err);
}

static seine_status copy_section(const seine_index_file *from, seine_index_file *to,
                                 seine_section section, seine_error *err) {
    char page[SEINE_INDEX_PAGE_BYTES];
    for (uint64_t at = 0; at < seine_section_bytes(to, section); at += sizeof page) {
        size_t size = seine_min(seine_section_bytes(to, section) - at, sizeof page);
        SEINE_TRY(seine_index_file_read(from, section, at, page, size, err));
        SEINE_TRY(seine_index_file_write(to, section, at, page, size, err));
    }
    return SEINE_OK;
}

seine_status seine_index_end_file(const seine_index *index, const seine_index *source,
                                  seine_index_file *file, seine_error *err) {
    for (int section = 0; section < SEINE_N_KNOWN_SECTIONS; section++) {
        const seine_buffer *table = table_of(index, section);
        if (table)
            SEINE_TRY(seine_index_file_write(file, (seine_section)section, 0, table->data,
                                             table->size, err));
    }
    for (int section = SEINE_N_KNOWN_SECTIONS; source && section < SEINE_MAX_SECTIONS; section++)
        SEINE_TRY(copy_section(&source->file, file, (seine_section)section, err));
    return seine_index_file_end(file, err);
}

static seine_tier share_of(const seine_tier *held, const seine_comm *comm) {
    seine_tier share = seine_shard_of(held->n_blocks, comm->rank, comm->size);
    if (share.count) share.words = seine_tier_block(held, share.first);
    return share;
}

/* Tiers and the ranks' shares start at pages, so no two ranks write to one page. */
static seine_status all_write_filter(seine_index *index, seine_index_file *file, bool by_all,
                                     seine_error *err) {
    seine_context *context = index->context;
    /* Replicas may differ after seine_index_insert, which clears the measured rate. Rank 0's is
     * then saved. */
    uint64_t n_altered = !index->fpr_probes;
    seine_all_sum(&context->group, &n_altered, 1);
    seine_filter own = {0};
    if (by_all && (index->sharded || !n_altered))
        own = (seine_filter){.main = share_of(&index->filter.main, context->comm),
                             .overflow = share_of(&index->filter.overflow, context->comm)};
    else if (seine_is_root(context))
        own = index->filter;
    SEINE_TRY(seine_all_agree(&context->group,
                              seine_filter_transfer(index, file, SEINE_SAVE, &own, err), err));
    return index->sharded && !by_all ? seine_all_pass_shards(index, file, err) : SEINE_OK;
}

/* Every rank writes, if all can see the file. */
static seine_status all_write_bulk(seine_index *index, const seine_output *output,
                                   seine_index_file *file, seine_error *err) {
    _Static_assert((int)SEINE_INDEX_PAGE_BYTES % (int)SEINE_PAGE_BYTES == 0,
                   "a page has one writer");
    seine_group *group = &index->context->group;
    int fd = seine_all_open_temporary(group, output);
    bool by_all = fd >= 0, opened_here = by_all && !seine_is_root(index->context);
    if (opened_here) file->fd = fd;
    seine_status status = all_write_filter(index, file, by_all, err);
    if (!status) status = seine_all_write_columns(index->columns, file, by_all, err);
    if (!status) status = seine_all_write_sparse_markers(index, file, err);
    if (status && opened_here) close(fd);
    SEINE_TRY(status);
    SEINE_TRY(seine_all_agree(
        group, opened_here ? seine_sync_and_close(&fd, file->name, err) : SEINE_OK, err));
    seine_all_or(group, file->checksums, file->directory.n_pages);
    return SEINE_OK;
}

seine_status seine_all_write_index(seine_index *index, seine_outputs *outputs, const char *path,
                                   seine_error *err) {
    seine_context *context = index->context;
    seine_index_file file = {.fd = outputs->items->fd, .name = path};
    seine_status status =
        seine_all_agree(&context->group, seine_index_begin_file(index, index, &file, err), err);
    /* seine_index_add_genome is not collective, and ranks with different layouts would hang. */
    if (!status)
        status = seine_all_check_same(&context->group, file.directory.sections,
                                      sizeof file.directory.sections,
                                      "the genomes of the index to save", err);
    if (!status) status = all_write_bulk(index, outputs->items, &file, err);
    if (!status)
        status = seine_all_agree(
            &context->group,
            seine_is_root(context) ? seine_index_end_file(index, index, &file, err) : SEINE_OK,
            err);
    seine_index_file_free(&file);
    return status;
}

seine_status seine_index_save(seine_index *index, const char *path, seine_error *err) {
    seine_context *context = index->context;
    SEINE_PUBLIC_CALL(context);
    if (!path) return seine_invalid(err, "the index needs a path to be saved to");
    seine_path_check check = {0};
    if (seine_is_root(context)) seine_path_check_index_output(&check, path);
    SEINE_TRY(seine_all_agree(&context->group, seine_path_check_run(&check, err), err));
    if (!index->params.no_filter) SEINE_TRY(seine_index_load(index, err));
    seine_outputs outputs = seine_outputs_of(context);
    seine_status status =
        seine_all_agree(&context->group, seine_index_output(context, &outputs, path, err), err);
    if (!status) status = seine_all_write_index(index, &outputs, path, err);
    return seine_all_conclude(context, status, &outputs, json_object(), err);
}
