#include "src/stages/worker.h"

#include "src/stages/framing.h"

static bool on_device(const seine_worker *worker) {
    return worker->stream_context.route->on_device;
}

static seine_status reserve(seine_worker *worker, seine_mirror *mirror, size_t size_bytes,
                            seine_error *err) {
    if (mirror->host && mirror->size_bytes >= size_bytes) return SEINE_OK;
    size_bytes =
        seine_max(size_bytes + size_bytes / 8, worker->stream_context.route->chunk_bytes / 8);
    return on_device(worker)
               ? seine_mirror_reserve_device(worker->allocator, mirror, size_bytes, err)
               : seine_mirror_reserve(worker->allocator, mirror, size_bytes, err);
}

void seine_worker_free(seine_worker *worker) {
    if (worker->stream != worker->stream_context.stream)
        worker->allocator->device->backend->memory->stream_close(worker->stream);
    seine_stream_context_close(&worker->stream_context);
    seine_mirror_free(worker->allocator, &worker->fragments);
    seine_mirror_free(worker->allocator, &worker->symbols);
    seine_memory_free(worker->stream_context.route->allocator, &worker->unencoded);
    seine_memory_free(worker->stream_context.route->allocator, &worker->spelled);
    seine_memory_free(worker->allocator, &worker->encoded);
    seine_memory_free(worker->allocator, &worker->deflate_scratch);
}

static const seine_mirror *mirror_of(const seine_worker *worker, const void *at) {
    bool in_fragments =
        (uintptr_t)at - (uintptr_t)worker->fragments.host < worker->fragments.size_bytes;
    return in_fragments ? &worker->fragments : &worker->symbols;
}

void *seine_worker_on_backend(const seine_worker *worker, const void *at) {
    return seine_on_device(mirror_of(worker, at), at);
}

seine_kmers seine_worker_kmers(const seine_worker *worker, const uint64_t *plane) {
    return (seine_kmers){.words = seine_worker_on_backend(worker, worker->packed.words),
                         .starts = seine_worker_on_backend(worker, plane),
                         .n_words = worker->packed.n_words,
                         .n_positions = worker->packed.measures.n_symbols};
}

void seine_worker_send(seine_worker *worker, const void *at, size_t size_bytes) {
    if (!on_device(worker))
        seine_upload(worker->allocator, worker->stream, mirror_of(worker, at), at, size_bytes,
                     SEINE_DIRECT);
}

seine_status seine_worker_fetch(seine_worker *worker, void *at, size_t size_bytes,
                                seine_error *err) {
    if (on_device(worker)) return SEINE_OK;
    seine_download(worker->allocator, worker->stream, mirror_of(worker, at), at, size_bytes);
    return seine_wait(worker->allocator, worker->stream, err);
}

void seine_worker_mark_starts(seine_worker *worker, unsigned k, uint64_t *plane) {
    seine_stream *stream = worker->stream_context.stream;
    stream->device->backend->filter->mark_starts(stream, k, worker->packed.gaps,
                                                 worker->packed.measures.n_symbols, plane);
}

static seine_status lay_out_symbols(seine_worker *worker, unsigned symbol_bits, seine_error *err) {
    seine_packed *packed = &worker->packed;
    /* An even count keeps every plane aligned for the widest loads. */
    uint64_t plane_words = seine_round_up(seine_plane_words(packed->measures.n_symbols), 2);
    packed->n_words = seine_packed_words(packed->measures.n_symbols, symbol_bits);
    uint64_t n_words = seine_round_up(packed->n_words, 2);
    SEINE_TRY(reserve(worker, &worker->symbols,
                      (n_words + 4 * plane_words) * sizeof(uint64_t) + SEINE_TEXT_MARGIN, err));
    packed->words = worker->symbols.host;
    packed->starts = packed->words + n_words;
    packed->gaps = packed->starts + plane_words;
    packed->hits = packed->gaps + plane_words;
    packed->doubtful = packed->hits + plane_words;
    return SEINE_OK;
}

/* The framer refuses only a mate that a chunk's end cuts, and the result must not depend on where
 * chunks end. Mates that are out of step earlier in the batch are the consumer's to report. */
static seine_status check_mate_sizes(seine_worker *worker, const seine_batch *batch,
                                     seine_error *err) {
    const seine_fragments *fragments = &batch->fragments;
    const seine_measures *measures = &worker->packed.measures;
    /* A symbol is up to three letters. */
    if (fragments->n_mates == 1 || measures->longest <= SEINE_MAX_MATE_LETTERS / 3) return SEINE_OK;
    uint32_t stride = fragments->stride, n_good = measures->first_mismatch;
    seine_status status = SEINE_OK;
    for (unsigned mate = 0; mate < 2 && n_good; mate++) {
        const char *view, *path = batch->source->paths[stride == 1 ? mate : 0];
        SEINE_TRY(seine_stream_context_view(&worker->stream_context, fragments->records[mate],
                                            ((n_good - 1ULL) * stride + 1) * sizeof(seine_record),
                                            &view, err));
        for (uint32_t i = 0; i < n_good; i++) {
            const seine_record *row = (const seine_record *)view + (size_t)i * stride;
            if (!seine_is_too_long_for_mate(row->n_letters, row->end - row->begin)) continue;
            n_good = i;
            status = seine_mate_too_long(err, seine_is_dash(path) ? "stdin" : path,
                                         (batch->fragments_before_in_source + i) * stride +
                                             mate % stride + 1);
        }
    }
    return status;
}

seine_status seine_worker_pack(seine_worker *worker, const seine_batch *batch,
                               const seine_packing *packing, seine_error *err) {
    seine_stream_context *stream_context = &worker->stream_context;
    seine_packed *packed = &worker->packed;
    uint64_t n_records = (uint64_t)batch->fragments.n_fragments * batch->fragments.n_mates;
    if (on_device(worker)) worker->stream = stream_context->stream;
    SEINE_TRY(seine_stream_open(worker->allocator->device, &worker->stream, err));
    SEINE_TRY(reserve(worker, &worker->fragments, (n_records + 1) * 5 + SEINE_TEXT_MARGIN, err));
    SEINE_TRY(seine_stream_context_ready(
        stream_context, batch->text_bytes[0] + batch->text_bytes[1], n_records, err));
    packed->begins = worker->fragments.host;
    packed->classes = (uint8_t *)(packed->begins + n_records + 1);
    seine_layout_job job = {.fragments = batch->fragments,
                            .symbol_bits = packing->symbol_bits,
                            .skip_gaps = packing->skip_gaps,
                            .check_names = packing->check_names,
                            .begins = packed->begins,
                            .scratch = stream_context->scratch.at,
                            .result = stream_context->report.at};
    stream_context->route->records->lay_out(stream_context->stream, &job);
    SEINE_TRY(seine_stream_context_get(stream_context, &packed->measures, job.result,
                                       sizeof packed->measures, err));
    SEINE_TRY(check_mate_sizes(worker, batch, err));
    SEINE_TRY(lay_out_symbols(worker, packing->symbol_bits, err));
    stream_context->route->records->pack(stream_context->stream, &job, packed->measures.n_symbols,
                                         packed->words, packed->gaps);
    seine_worker_mark_starts(worker, packing->k, packed->starts);
    seine_worker_send(worker, packed->words,
                      (size_t)(packed->gaps - packed->words) * sizeof(uint64_t));
    seine_count(worker->allocator->statistics, SEINE_COUNT_BATCHES, 1);
    seine_count(worker->allocator->statistics, SEINE_COUNT_SYMBOLS, packed->measures.n_symbols);
    return SEINE_OK;
}
