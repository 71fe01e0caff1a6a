#include "src/build/reference_batch.h"

#include "src/base/pages.h"
#include "src/index/sketching.h"

enum { ROWS_AT_ONCE = 1 << 16 };

typedef struct {
    const seine_references *references;
    const seine_params *params;
    seine_shape shape;
    seine_worker *worker;
    seine_sketcher *sketcher;
    const seine_batch *batch;
    seine_findings *found;
    uint32_t n_pieces;
} job;

void seine_findings_free(seine_findings *found) {
    seine_buffer_free(&found->records);
    seine_buffer_free(&found->pieces);
    seine_buffer_free(&found->sketches);
    seine_buffer_free(&found->markers);
    seine_buffer_free(&found->runs);
    seine_buffer_free(&found->names);
}

void seine_sketcher_free(seine_sketcher *sketcher, seine_allocator *allocator) {
    seine_mirror_free(allocator, &sketcher->segments);
    seine_mirror_free(allocator, &sketcher->minima);
    seine_mirror_free(allocator, &sketcher->headers);
    seine_extractor_free(&sketcher->extractor);
}

static seine_status queue_minima(const job *self, seine_error *err) {
    seine_worker *worker = self->worker;
    seine_sketcher *own = self->sketcher;
    const seine_backend *backend = worker->allocator->device->backend;
    uint32_t n_symbols = self->found->n_symbols;
    size_t rows_bytes = (size_t)self->n_pieces * self->params->sketch_size * sizeof(uint32_t);
    SEINE_TRY(seine_mirror_reserve(worker->allocator, &own->minima, rows_bytes, err));
    SEINE_TRY(seine_mirror_reserve(
        worker->allocator, &own->segments,
        seine_most_segments(n_symbols, self->n_pieces) * sizeof(seine_segment), err));
    seine_segment *segments = own->segments.host, *end = segments;
    for (uint32_t i = 0; i < self->n_pieces; i++) {
        const seine_found_piece *piece = SEINE_ITEMS(seine_found_piece, self->found->pieces) + i;
        end = seine_cut_segments(end, seine_piece_begin(self->found, piece),
                                 seine_piece_end(self->found, piece), i);
    }
    seine_upload(worker->allocator, worker->stream, &own->segments, segments,
                 (size_t)(end - segments) * sizeof *segments, SEINE_DIRECT);
    backend->memory->fill(worker->stream, own->minima.device, 0xFF, rows_bytes);
    seine_kmers kmers = seine_worker_kmers(worker, worker->packed.starts);
    backend->sketch->minima(worker->stream, &self->shape, &kmers, own->segments.device,
                            (uint32_t)(end - segments), self->params->sketch_size,
                            own->minima.device);
    seine_download(worker->allocator, worker->stream, &own->minima, own->minima.host, rows_bytes);
    return SEINE_OK;
}

static seine_status take_sketches(const job *self, seine_error *err) {
    const seine_sketcher *own = self->sketcher;
    size_t n_codes = (size_t)self->n_pieces * self->params->sketch_size;
    SEINE_TRY(seine_wait(self->worker->allocator, self->worker->stream, err));
    char *codes = seine_buffer_room(&self->found->sketches, n_codes * sizeof(uint16_t));
    if (!codes) return seine_no_memory(err);
    memset(codes, 0, self->found->sketches.size = n_codes * sizeof(uint16_t));
    seine_sketch_add_minima(own->minima.host, (uint32_t)n_codes, (uint16_t *)codes);
    return SEINE_OK;
}

static bool all_set(const uint64_t *plane, uint64_t begin, uint64_t end) {
    for (uint64_t word = begin / 64; word * 64 < end; word++)
        if (~plane[word] & seine_plane_mask(word, begin, end)) return false;
    return true;
}

/* Of the markers that were extracted from `first` on, drops those that hold a blacklisted k-mer. A
 * marker has no gap, so only the blacklist can have cleared a start in it. */
static seine_status drop_blacklisted(const job *self, uint64_t first, seine_error *err) {
    if (!self->references->blacklist->count || self->shape.k > SEINE_MARKER_BASES) return SEINE_OK;
    seine_extractor *extractor = &self->sketcher->extractor;
    uint64_t *starts = self->worker->packed.starts + first / 64;
    size_t size = seine_plane_words(seine_min(self->found->n_symbols - first,
                                              SEINE_EXTRACTED_AT_ONCE + SEINE_MARKER_BASES)) *
                  sizeof *starts;
    const char *view;
    SEINE_TRY(seine_worker_fetch(self->worker, starts, size, err));
    SEINE_TRY(seine_stream_context_view(&self->worker->stream_context, starts, size, &view, err));
    uint32_t n_kept = 0, n_starts = SEINE_MARKER_BASES + 1 - self->shape.k;
    for (uint32_t i = 0; i < extractor->n_markers; i++) {
        seine_marker marker = extractor->markers[n_kept] = extractor->markers[i];
        n_kept += all_set((const uint64_t *)view, marker.position, marker.position + n_starts);
    }
    extractor->n_markers = n_kept;
    return SEINE_OK;
}

/* The level at which to extract from `first` on. Short genomes need denser levels, and none is
 * shorter than its piece, so the shortest piece there decides. */
static unsigned level_from(const job *self, uint64_t first) {
    const seine_findings *found = self->found;
    uint64_t shortest = found->n_symbols;
    for (uint32_t i = 0; i < self->n_pieces; i++) {
        const seine_found_piece *piece = SEINE_ITEMS(seine_found_piece, found->pieces) + i;
        uint64_t begin = seine_piece_begin(found, piece), end = seine_piece_end(found, piece);
        if (end > first && begin < first + SEINE_EXTRACTED_AT_ONCE)
            shortest = seine_min(shortest, end - begin);
    }
    return seine_marker_level(found->part.letters_before + shortest - 1);
}

/* Gives the markers that were extracted from `first` on to their pieces, starting at `*piece`. */
static seine_status keep_markers(seine_findings *found, const seine_extractor *extractor,
                                 uint32_t first, seine_found_piece **piece, seine_error *err) {
    const seine_marker *from = extractor->markers, *end = from + extractor->n_markers;
    seine_marker *to =
        (void *)seine_buffer_room(&found->markers, extractor->n_markers * sizeof *to);
    if (!to) return seine_no_memory(err);
    while (from < end) {
        while (first + from->position >= seine_piece_end(found, *piece))
            (++*piece)->first_marker = (uint32_t)SEINE_COUNT(seine_marker, found->markers);
        uint32_t shift = first - seine_piece_begin(found, *piece),
                 limit = seine_piece_end(found, *piece) - first, count = 0;
        for (; from < end && from->position < limit; from++) {
            to[count] = *from;
            to[count++].position += shift;
        }
        to += count;
        (*piece)->n_markers += count;
        found->markers.size += count * sizeof *to;
    }
    return SEINE_OK;
}

/* The same for its runs of N. */
static void keep_runs(seine_findings *found, const seine_extractor *extractor, uint32_t first,
                      seine_found_piece **piece) {
    for (size_t i = 0; i < SEINE_COUNT(uint32_t, extractor->runs); i++) {
        uint32_t base = first + SEINE_ITEMS(uint32_t, extractor->runs)[i];
        while (base >= seine_piece_end(found, *piece))
            (++*piece)->first_run = (uint32_t)SEINE_COUNT(uint32_t, found->runs);
        seine_buffer_add(&found->runs, &base, sizeof base);
        (*piece)->n_runs++;
    }
}

static seine_status take_markers(const job *self, seine_error *err) {
    seine_worker *worker = self->worker;
    seine_findings *found = self->found;
    seine_extractor *extractor = &self->sketcher->extractor;
    extractor->allocator = worker->allocator;
    seine_worker_send(worker, worker->packed.gaps, seine_worker_plane_bytes(worker));
    seine_kmers kmers = seine_worker_kmers(worker, worker->packed.starts);
    const uint64_t *gaps = seine_worker_on_backend(worker, worker->packed.gaps);
    size_t usual_bytes = kmers.n_positions / (SEINE_MARKER_SPACING - 8) * sizeof(seine_marker);
    if (!seine_buffer_room(&found->markers, usual_bytes)) return seine_no_memory(err);
    if (usual_bytes >= 2 * SEINE_HUGE_PAGE_BYTES)
        seine_want_huge_pages(found->markers.data, found->markers.capacity);
    seine_found_piece *piece = SEINE_ITEMS(seine_found_piece, found->pieces), *run_piece = piece;
    for (uint64_t first = 0; first < kmers.n_positions; first += SEINE_EXTRACTED_AT_ONCE) {
        unsigned level = level_from(self, first);
        found->densest_level = (unsigned)seine_max(found->densest_level, level);
        SEINE_TRY(seine_extract(extractor, worker->stream, &kmers, gaps, first, level, err));
        SEINE_TRY(drop_blacklisted(self, first, err));
        SEINE_TRY(keep_markers(found, extractor, (uint32_t)first, &piece, err));
        keep_runs(found, extractor, (uint32_t)first, &run_piece);
    }
    return seine_buffer_check(&found->runs, err);
}

/* Adds record i to the last piece, or to a new one. */
static void place_record(const job *self, uint32_t i, const seine_record *row) {
    const seine_bundle *bundle = self->batch->source->bundle;
    seine_buffer *pieces = &self->found->pieces;
    seine_found_piece *last =
        pieces->size ? (seine_found_piece *)(pieces->data + pieces->size) - 1 : NULL;
    seine_found_piece piece = {
        .first_record = i, .end_record = i + 1, .file = last ? last->file : 0};
    if (bundle) piece.file = seine_bundle_file_at(bundle, piece.file, row->begin);
    if (last && last->file == piece.file && !self->references->per_record)
        last->end_record++;
    else
        seine_buffer_add(pieces, &piece, sizeof piece);
}

static uint32_t header_bytes(const seine_record *row) { return row->header_end - row->begin - 1; }

static void add_name(seine_buffer *names, const char *header, const seine_record *row) {
    /* A name is stored as a string, so it ends at a zero byte. */
    seine_name name = seine_name_in(header, header_bytes(row));
    seine_buffer_add(names, name.bytes, strnlen(name.bytes, name.size));
    seine_buffer_add_char(names, '\0');
}

/* Adds the names of `count` records from `first` on. `rows` is the host's view of them. */
static seine_status list_names(const job *self, uint32_t first, uint32_t count,
                               const seine_record *rows, seine_error *err) {
    seine_worker *worker = self->worker;
    const seine_fragments *fragments = &self->batch->fragments;
    if (!worker->stream_context.route->on_device) {
        for (const seine_record *row = rows; row < rows + count; row++)
            add_name(&self->found->names, fragments->text[0] + row->begin + 1, row);
        return SEINE_OK;
    }
    seine_mirror *mirror = &self->sketcher->headers;
    size_t offset_bytes = count * sizeof(uint32_t), text_bytes = 0;
    for (uint32_t i = 0; i < count; i++)
        text_bytes += header_bytes(rows + i);
    SEINE_TRY(seine_mirror_reserve(worker->allocator, mirror, offset_bytes + text_bytes, err));
    uint32_t *offsets = mirror->host;
    char *headers = (char *)(offsets + count);
    for (uint32_t i = 0, at = 0; i < count; at += header_bytes(rows + i++))
        offsets[i] = at;
    seine_upload(worker->allocator, worker->stream, mirror, offsets, offset_bytes, SEINE_DIRECT);
    seine_headers_job copying = {.text = fragments->text[0],
                                 .records = fragments->records[0] + first,
                                 .offsets = mirror->device,
                                 .n_records = count,
                                 .out = seine_on_device(mirror, headers)};
    worker->stream->device->backend->build->copy_headers(worker->stream, &copying);
    seine_download(worker->allocator, worker->stream, mirror, headers, text_bytes);
    SEINE_TRY(seine_wait(worker->allocator, worker->stream, err));
    for (uint32_t i = 0; i < count; i++)
        add_name(&self->found->names, headers + offsets[i], rows + i);
    return SEINE_OK;
}

static seine_status list_records(job *self, seine_error *err) {
    const seine_fragments *fragments = &self->batch->fragments;
    seine_findings *found = self->found;
    for (uint32_t first = 0, begin = 0; first < fragments->n_fragments; first += ROWS_AT_ONCE) {
        uint32_t count = (uint32_t)seine_min(fragments->n_fragments - first, ROWS_AT_ONCE);
        const char *view;
        SEINE_TRY(seine_stream_context_view(&self->worker->stream_context,
                                            fragments->records[0] + first,
                                            count * sizeof(seine_record), &view, err));
        const seine_record *rows = (const seine_record *)view;
        for (uint32_t i = 0; i < count; i++) {
            seine_found_record record = {.n_letters = rows[i].n_letters - found->part.n_repeated,
                                         .begin = begin};
            seine_buffer_add(&found->records, &record, sizeof record);
            begin += rows[i].n_letters / seine_letters_per_symbol(self->shape.symbol_bits) + 1;
            place_record(self, first + i, rows + i);
        }
        if (self->references->per_record) SEINE_TRY(list_names(self, first, count, rows, err));
    }
    self->n_pieces = (uint32_t)SEINE_COUNT(seine_found_piece, found->pieces);
    SEINE_TRY(seine_buffer_check(&found->pieces, err));
    SEINE_TRY(seine_buffer_check(&found->names, err));
    return seine_buffer_check(&found->records, err);
}

/* Marks in `hits` where the filter's k-mers start, and in `classes` which records have any. */
static void queue_kmers(const job *self) {
    seine_worker *worker = self->worker;
    const seine_packed *packed = &worker->packed;
    seine_stream *stream = worker->stream_context.stream;
    seine_worker_mark_starts(worker, seine_needed_k(self->references), packed->hits);
    stream->device->backend->filter->find_marked(
        stream, packed->hits, packed->begins, self->batch->fragments.n_fragments, packed->classes);
}

static seine_status note_kmers(const job *self, seine_error *err) {
    seine_found_record *records = SEINE_ITEMS(seine_found_record, self->found->records);
    uint32_t count = self->batch->fragments.n_fragments;
    for (uint32_t first = 0; first < count; first += ROWS_AT_ONCE) {
        const char *marked;
        size_t n_rows = seine_min(count - first, ROWS_AT_ONCE);
        SEINE_TRY(seine_stream_context_view(&self->worker->stream_context,
                                            self->worker->packed.classes + first, n_rows, &marked,
                                            err));
        for (size_t i = 0; i < n_rows; i++)
            records[first + i].has_kmers = marked[i];
    }
    return SEINE_OK;
}

seine_status seine_reference_batch_work(const seine_references *references, bool packs,
                                        seine_worker *worker, seine_sketcher *sketcher,
                                        const seine_batch *batch, seine_findings *found,
                                        seine_error *err) {
    job self = {.references = references,
                .params = &references->index->params,
                .shape = seine_sketch_shape(&references->index->params),
                .worker = worker,
                .sketcher = sketcher,
                .batch = batch,
                .found = found};
    seine_packing packing = {
        .symbol_bits = self.shape.symbol_bits, .k = self.shape.k, .skip_gaps = true};
    SEINE_TRY(seine_worker_pack(worker, batch, &packing, err));
    found->records.size = found->pieces.size = found->sketches.size = found->names.size = 0;
    found->markers.size = found->runs.size = found->densest_level = 0;
    found->n_symbols = worker->packed.measures.n_symbols;
    found->is_part = batch->part != NULL;
    found->part = batch->part ? *batch->part : (seine_part){0};
    found->is_whole = batch->source->bundle || (references->per_record && !batch->part);
    if (references->blacklist->count) {
        seine_kmers kmers = seine_worker_kmers(worker, worker->packed.starts);
        seine_kmer_set_mask(references->blacklist, worker->stream, &kmers,
                            seine_worker_on_backend(worker, worker->packed.hits),
                            seine_worker_on_backend(worker, worker->packed.doubtful));
    }
    SEINE_TRY(list_records(&self, err));
    SEINE_TRY(queue_minima(&self, err));
    queue_kmers(&self);
    if (packs)
        SEINE_TRY(
            seine_references_add_packed(references->packed, worker, worker->packed.hits, err));
    if (seine_has_markers(references->index)) SEINE_TRY(take_markers(&self, err));
    SEINE_TRY(note_kmers(&self, err));
    return take_sketches(&self, err);
}
