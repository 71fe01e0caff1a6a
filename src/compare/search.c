/* Gathering the queries of a search, from sequence files and indexes, in the order given. */
#include "src/build/naming.h"
#include "src/build/references.h"
#include "src/compare/compare_table.h"
#include "src/runtime/report.h"

static seine_status add_index(seine_index *queries, const char *path, seine_error *err) {
    seine_index *more = NULL;
    SEINE_TRY(seine_index_open(queries->context, path, &more, err));
    seine_status status = seine_index_append(queries, more, err);
    seine_index_close(more);
    return seine_all_agree(&queries->context->group, status, err);
}

/* Sketches the listed files, and empties the list. */
static seine_status add_files(seine_index *queries, seine_listing *files, bool per_record,
                              seine_error *err) {
    seine_status status = seine_all_agree(
        &queries->context->group,
        files->files.failed || files->paths.failed ? seine_no_memory(err) : SEINE_OK, err);
    seine_references references = {.index = queries, .files = files, .per_record = per_record};
    if (!status && seine_listing_count(files)) status = seine_all_read_references(&references, err);
    seine_listing_free(files);
    return status;
}

static seine_status add_queries(seine_index *queries, const seine_listing *all, bool per_record,
                                seine_error *err) {
    seine_listing files = {0};
    seine_buffer is_index = {0};
    for (size_t i = 0; seine_is_root(queries->context) && i < seine_listing_count(all); i++)
        seine_buffer_add_char(&is_index, (char)(seine_listing_size(all, i) != SEINE_STREAM_SIZE &&
                                                seine_is_index_file(seine_listing_path(all, i))));
    seine_status status = seine_all_broadcast_buffer(&queries->context->group, &is_index, 0, err);
    for (size_t i = 0; !status && i < is_index.size; i++) {
        if (!is_index.data[i]) {
            seine_listing_add_from(&files, all, i);
            continue;
        }
        status = add_files(queries, &files, per_record, err);
        if (!status) status = add_index(queries, seine_listing_path(all, i), err);
    }
    seine_buffer_free(&is_index);
    return status ? status : add_files(queries, &files, per_record, err);
}

seine_status seine_search(seine_index *index, const seine_inputs *inputs, bool per_record,
                          const seine_compare_options *options, seine_error *err) {
    seine_context *context = index->context;
    SEINE_PUBLIC_CALL(context);
    seine_pair_table table;
    seine_listing files = {.alphabet = index->params.alphabet};
    seine_path_check check = {0};
    seine_index *queries = NULL;
    seine_status status = seine_pair_table_init(&table, index, options, true, err);
    if (!status) status = seine_all_list_inputs(context, inputs, true, &files, err);
    if (!status && options->short_names)
        status = seine_all_agree(&context->group, seine_name_files(&files, true, err), err);
    if (!status && seine_is_root(context)) seine_path_check_listing(&check, inputs, &files);
    if (!status) status = seine_all_open_table(&table, &check, err);
    if (!status)
        status = seine_all_agree(&context->group, seine_index_new_like(index, &queries, err), err);
    if (!status && options->no_refine) seine_index_drop_markers(queries);
    if (!status)
        status = files.sequences ? add_files(queries, &files, per_record, err)
                                 : add_queries(queries, &files, per_record, err);
    status = seine_all_write_table(&table, queries, status, err);
    seine_index_close(queries);
    seine_listing_free(&files);
    return status;
}
