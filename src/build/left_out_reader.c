/* The pipeline's consumer that packs the files of --exclude and --blacklist. */
#include "src/build/left_out.h"
#include "src/io/listing.h"
#include "src/pipeline/device_plan.h"
#include "src/pipeline/pipeline.h"
#include "src/runtime/inputs.h"

typedef struct {
    seine_packed_references *packed;
    unsigned k;
    seine_listing files;
} reading;

typedef struct {
    seine_source source;
    _Atomic bool has_kmers;
} open_file;

static seine_status begin_file(void *user, seine_feed *feed, seine_error *err) {
    (void)err;
    const reading *self = user;
    open_file *file = feed->own;
    file->source.paths[0] = seine_listing_path(&self->files, feed->number);
    feed->sources = &file->source;
    feed->n_sources = 1;
    return SEINE_OK;
}

static seine_status look_for_kmers(seine_worker *worker, const seine_batch *batch,
                                   seine_error *err) {
    open_file *file = batch->feed->own;
    const seine_packed *packed = &worker->packed;
    seine_stream *stream = worker->stream_context.stream;
    uint32_t n_records = batch->fragments.n_fragments;
    const char *marked;
    if (file->has_kmers) return SEINE_OK;
    stream->device->backend->filter->find_marked(stream, packed->starts, packed->begins, n_records,
                                                 packed->classes);
    SEINE_TRY(seine_stream_context_view(&worker->stream_context, packed->classes, n_records,
                                        &marked, err));
    if (memchr(marked, true, n_records)) file->has_kmers = true;
    return SEINE_OK;
}

static seine_status work(void *user, seine_worker *worker, seine_batch *batch, seine_error *err) {
    const reading *self = user;
    seine_packing packing = {
        .symbol_bits = self->packed->symbol_bits, .k = self->k, .skip_gaps = true};
    SEINE_TRY(seine_worker_pack(worker, batch, &packing, err));
    SEINE_TRY(look_for_kmers(worker, batch, err));
    SEINE_TRY(seine_references_add_packed(self->packed, worker, worker->packed.starts, err));
    return seine_wait(worker->allocator, worker->stream, err);
}

static seine_status end_file(void *user, seine_feed *feed, seine_status status, seine_error *err) {
    const reading *self = user;
    const open_file *file = feed->own;
    if (status || file->has_kmers) return status;
    return seine_fail(err, "%s: has no k-mers of length %u to leave out", file->source.paths[0],
                      self->k);
}

seine_status seine_read_left_out(seine_packed_references *packed, unsigned k, seine_paths paths,
                                 seine_error *err) {
    seine_context *context = packed->context;
    reading self = {.packed = packed, .k = k};
    (void)seine_alphabet_of_bits(packed->symbol_bits, &self.files.alphabet);
    seine_status status = seine_listing_make(&(seine_inputs){.paths = paths}, &self.files, err);
    seine_warn_of_odd_files(context, &self.files);
    if (!status && self.files.from_streams && seine_has_peers(context))
        status =
            seine_fail(err, "every rank reads --exclude and --blacklist, so they cannot be pipes");
    seine_consumer consumer = {.context = context,
                               .user = &self,
                               .framing = {.references = true,
                                           .allow_bare_lines = true,
                                           .symbol_bits = packed->symbol_bits,
                                           .overlap = k - 1},
                               .n_feeds = seine_listing_count(&self.files),
                               .most_at_once = context->n_threads,
                               .feed_bytes = sizeof(open_file),
                               .open = begin_file,
                               .work = work,
                               .close = end_file};
    /* The references, which are read next, want the device more. */
    packed->on_device.budget_bytes = seine_plan_device(&consumer).spare_bytes / 4;
    if (!status) status = seine_pipeline_consume(&consumer, err);
    seine_listing_free(&self.files);
    return status;
}
