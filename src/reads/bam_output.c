#include "src/reads/bam_output.h"

#include "src/base/text.h"
#include "src/io/bam_header.h"
#include "src/io/file_kind.h"
#include "src/io/paths.h"

static bool is_bam_slot(const seine_feed *feed, unsigned slot) {
    return feed->output_paths[slot] && seine_named_as_bam(feed->output_paths[slot]);
}

const char *seine_first_bam_output(const seine_feed *feed) {
    for (unsigned slot = 0; slot < feed->n_outputs; slot++)
        if (is_bam_slot(feed, slot)) return feed->output_paths[slot];
    return NULL;
}

/* A file that is no BAM is refused when its turn comes. */
static seine_status merge_header_of(seine_bam_merger *merger, const char *path,
                                    const seine_head *head, seine_stop stop,
                                    seine_bam_renames **renames, seine_error *err) {
    if (head)
        return seine_bam_merge_header(merger, seine_buffer_text(&head->text), path, renames, err);
    if (seine_size_of(path) == SEINE_STREAM_SIZE)
        return seine_fail(err, "%s is a pipe; one BAM can join only files", path);
    seine_sniffed file;
    seine_status status = seine_sniff(path, 1, stop, &file, err);
    if (!status && file.kind == SEINE_FILE_BAM)
        status = seine_bam_merge_header(merger, seine_buffer_text(&file.text), path, renames, err);
    seine_buffer_free(&file.text);
    return status;
}

/* Sets the sample's renames. `first` is null unless the first source is open. */
static seine_status merge_headers(seine_bam_merger *merger, const seine_feed *feed,
                                  const seine_source_view *first, seine_error *err) {
    seine_sample_run *run = feed->own;
    json_t *all = json_array();
    seine_status status = SEINE_OK;
    for (size_t i = 0; !status && i < 2 * feed->n_sources; i++) {
        const char *path = first && i < 2 ? first->names[i] : feed->sources[i / 2].paths[i % 2];
        seine_bam_renames *renames = NULL;
        if (path)
            status = merge_header_of(merger, path, first && i < 2 ? first->heads[i] : NULL,
                                     feed->outputs->stop, &renames, err);
        if (json_array_append_new(all, renames ? renames : json_null()))
            status = seine_no_memory(err);
    }
    if (!status) run->bam_renames = json_incref(all);
    json_decref(all);
    return status;
}

static void describe_command(const seine_index_set *index_set, bool deplete, seine_buffer *out) {
    seine_buffer_add_text(out, deplete ? "seine filter -d" : "seine filter");
    for (size_t i = 0; i < index_set->count; i++) {
        const char *path = index_set->indexes[i]->path;
        const char *name = path ? path : index_set->members[i].name;
        seine_buffer_add_text(out, i ? " --also " : " ");
        seine_add_name(out, name, strlen(name));
    }
    seine_buffer_add_char(out, '\0');
}

seine_status seine_write_bam_headers(const seine_screening *screening, const seine_feed *feed,
                                     const seine_source_view *first, seine_error *err) {
    seine_bam_merger merger = {0};
    seine_buffer command = {0}, header = {0}, encoded = {0};
    seine_text texts[SEINE_MAX_OUTPUTS] = {{0}};
    describe_command(&screening->index_set, screening->options->deplete, &command);
    seine_status status = seine_buffer_check(&command, err);
    if (!status) status = merge_headers(&merger, feed, first, err);
    if (!status)
        status = seine_bam_merger_finish(&merger, command.data, screening->options->rename, &header,
                                         err);
    if (!status) status = seine_encode(&seine_gzip, seine_buffer_text(&header), &encoded, err);
    for (unsigned slot = 0; slot < feed->n_outputs; slot++)
        if (is_bam_slot(feed, slot)) texts[slot] = seine_buffer_text(&encoded);
    if (!status) status = seine_outputs_write(feed->outputs, texts, feed->n_outputs, err);
    seine_bam_merger_free(&merger);
    seine_buffer_free(&command);
    seine_buffer_free(&header);
    seine_buffer_free(&encoded);
    return status;
}

/* A rank that has not written the header merges the files' headers for itself. */
static seine_status learn_renames(const seine_feed *feed, seine_error *err) {
    seine_sample_run *run = feed->own;
    seine_bam_merger merger = {0};
    pthread_mutex_lock(&run->lock);
    seine_status status = run->bam_renames ? SEINE_OK : merge_headers(&merger, feed, NULL, err);
    pthread_mutex_unlock(&run->lock);
    seine_bam_merger_free(&merger);
    return status;
}

/* Appends a file's renames as the kernel takes them. A new ID is the old one and a suffix. */
static void list_renames(seine_bam_renames *renames, seine_buffer *out) {
    const char *key;
    const json_t *id;
    json_object_foreach(renames, key, id) {
        uint32_t size = (uint32_t)strlen(key) + 1;
        seine_buffer_add(out, &size, sizeof size);
        seine_buffer_printf(out, "%.2sZ%s", key, json_string_value(id));
    }
}

seine_status seine_gather_bam(seine_worker *worker, const seine_batch *batch, seine_gather_job *job,
                              seine_buffer *spare, seine_error *err) {
    const seine_sample_run *run = batch->feed->own;
    seine_stream_context *stream_context = &worker->stream_context;
    const seine_records_ops *ops = stream_context->stream->device->backend->records;
    size_t first_file = 2 * (size_t)(batch->source - batch->feed->sources), ends[2];
    SEINE_TRY(learn_renames(batch->feed, err));
    for (unsigned mate = 0; mate < 2; mate++) {
        size_t file = first_file + (batch->source->paths[1] ? mate : 0);
        list_renames(json_array_get(run->bam_renames, file), spare);
        ends[mate] = spare->size;
    }
    spare->size = 0;
    SEINE_TRY(seine_buffer_check(spare, err));
    size_t scratch_bytes = ops->scratch_bytes(0, 2ULL * batch->fragments.n_fragments);
    SEINE_TRY(seine_route_reserve(stream_context->route, &stream_context->scratch,
                                  scratch_bytes + ends[1], err));
    char *sent = (char *)stream_context->scratch.at + scratch_bytes;
    SEINE_TRY(seine_stream_context_put(stream_context, sent, spare->data, ends[1], err));
    seine_name renames[] = {{.bytes = sent, .size = (uint32_t)ends[0]},
                            {.bytes = sent + ends[0], .size = (uint32_t)(ends[1] - ends[0])}};
    job->scratch = stream_context->scratch.at;
    ops->gather_bam(stream_context->stream, job, renames);
    return SEINE_OK;
}
