/* Saving an index. Each rank of a sharded one writes its own blocks. */
#include <fcntl.h>
#include <unistd.h>

#include "src/index/index.h"
#include "src/runtime/report.h"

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

static seine_index_header header_of(seine_index *index) {
    seine_index_header header = {
        .shape = index->filter.shape,
        .crowded_above = index->filter.crowded_above,
        .sketch_k = index->params.sketch_k,
        .sketch_size = index->params.sketch_size,
        .n_genomes = seine_n_genomes(index),
        .distinct_kmers = index->distinct_kmers,
        .fpr_probes = index->fpr_probes,
        .fpr_false_hits = index->fpr_false_hits,
        .section_bytes = {index->filter.main.n_blocks * SEINE_BLOCK_BYTES,
                          index->filter.overflow.n_blocks * SEINE_BLOCK_BYTES}};
    for (int section = SEINE_SECTION_SKETCHES; section < SEINE_N_SECTIONS; section++)
        header.section_bytes[section] = seine_table_of(index, section)->size;
    return header;
}

/* The other ranks of a sharded filter write into rank 0's temporary file. */
static seine_status write_own_blocks(seine_index *index, seine_index_file *file,
                                     const char *temporary_path, seine_error *err) {
    SEINE_TRY(seine_index_file_begin(file, err));
    if (seine_is_root(index->context))
        return seine_filter_transfer(index, file, SEINE_SAVE, &index->filter, err);
    if (!index->sharded) return SEINE_OK;
    file->fd = open(temporary_path, O_WRONLY | O_CLOEXEC);
    if (file->fd < 0)
        return seine_fail_errno(err, "%s: a sharded index needs a file system that all ranks share",
                                file->name);
    seine_status status = seine_filter_transfer(index, file, SEINE_SAVE, &index->filter, err);
    if (!status) return seine_sync_and_close(&file->fd, file->name, err);
    close(file->fd);
    return status;
}

static seine_status write_tables(seine_index *index, seine_index_file *file, seine_error *err) {
    for (int section = SEINE_SECTION_SKETCHES; section < SEINE_N_SECTIONS; section++) {
        const seine_buffer *table = seine_table_of(index, section);
        SEINE_TRY(
            seine_index_file_write(file, (seine_section)section, 0, table->data, table->size, err));
    }
    return seine_index_file_end(file, err);
}

seine_status seine_all_write_index(seine_index *index, seine_outputs *outputs, const char *path,
                                   seine_error *err) {
    seine_context *context = index->context;
    const seine_output *output = outputs->items;
    seine_index_file file = {.fd = output->fd, .name = path, .header = header_of(index)};
    seine_buffer temporary_path = {0};
    seine_buffer_add_string(&temporary_path,
                            output->temporary_path ? output->temporary_path : path);
    seine_status status = seine_all_broadcast_buffer(&context->group, &temporary_path, 0, err);
    if (!status)
        status = seine_all_agree(&context->group,
                                 write_own_blocks(index, &file, temporary_path.data, err), err);
    if (!status && index->sharded) seine_all_or(&context->group, file.checksums, file.n_chunks);
    if (!status)
        status = seine_all_agree(
            &context->group, seine_is_root(context) ? write_tables(index, &file, err) : SEINE_OK,
            err);
    seine_index_file_free(&file);
    seine_buffer_free(&temporary_path);
    return status;
}

seine_status seine_index_save(seine_index *index, const char *path, seine_error *err) {
    seine_context *context = index->context;
    if (!index->params.no_filter) SEINE_TRY(seine_index_load(index, err));
    seine_outputs outputs = seine_outputs_of(context);
    seine_status status =
        seine_all_agree(&context->group, seine_index_output(context, &outputs, path, err), err);
    if (!status) status = seine_all_write_index(index, &outputs, path, err);
    return seine_all_conclude(context, status, &outputs, json_object(), err);
}
