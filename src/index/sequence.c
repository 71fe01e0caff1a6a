/* Inserting, looking up and sketching sequence that the caller already has in memory. */
#include <stdlib.h>

#include "src/index/extractor.h"
#include "src/index/index.h"
#include "src/index/open_genome.h"
#include "src/index/sizing.h"
#include "src/index/sketching.h"

enum { MAX_BORROWED = 8 };

/* One call's stream and temporary memory. */
typedef struct {
    const seine_backend *backend;
    seine_stream *stream;
    bool in_reach; /* the backend can use the caller's memory as it is */
    bool short_of_memory;
    void *borrowed[MAX_BORROWED];
    unsigned n_borrowed;
    seine_kmers kmers;
    const uint64_t *gaps; /* may be null */
} call;

static void *borrow(call *self, size_t size_bytes) {
    void *memory = self->backend->memory->borrow(self->stream, seine_max(size_bytes, 8));
    self->short_of_memory |= !memory;
    if (memory) self->borrowed[self->n_borrowed++] = memory;
    return memory;
}

/* The caller's memory as the backend can read it. */
static const void *reachable(call *self, const void *memory, size_t size_bytes) {
    if (!memory || self->in_reach) return memory;
    void *copy = borrow(self, size_bytes);
    if (copy) seine_copy(self->stream, copy, memory, size_bytes);
    return copy;
}

static size_t plane_bytes(const call *self) {
    return seine_plane_words(self->kmers.n_positions) * sizeof(uint64_t);
}

static seine_status begin(call *self, seine_context *context, const seine_shape *shape,
                          const seine_sequence *sequence, seine_error *err) {
    if (sequence->length && !sequence->letters == !sequence->words)
        return seine_invalid(err, "a sequence has either letters or packed words");
    self->backend = context->backend;
    self->in_reach = sequence->on_device || !seine_has_device_memory(context);
    SEINE_TRY(self->backend->memory->stream_open(
        &context->device, sequence->on_device ? &sequence->stream : NULL, &self->stream, err));
    seine_kmers *kmers = &self->kmers;
    kmers->n_positions =
        sequence->length / (sequence->letters ? seine_letters_per_symbol(shape->symbol_bits) : 1);
    kmers->n_words = seine_packed_words(kmers->n_positions, shape->symbol_bits);
    const uint64_t *gaps;
    if (sequence->letters) {
        const char *letters = reachable(self, sequence->letters, sequence->length);
        uint64_t *words = borrow(self, kmers->n_words * sizeof *words),
                 *found_gaps = borrow(self, plane_bytes(self));
        if (!self->short_of_memory)
            self->backend->filter->pack(self->stream, shape->symbol_bits, letters,
                                        kmers->n_positions, words, found_gaps);
        kmers->words = words;
        gaps = found_gaps;
    } else {
        kmers->words = reachable(self, sequence->words, kmers->n_words * sizeof(uint64_t));
        gaps = reachable(self, sequence->gaps, plane_bytes(self));
    }
    uint64_t *starts = borrow(self, plane_bytes(self));
    if (self->short_of_memory) return seine_no_memory(err);
    self->backend->filter->mark_starts(self->stream, shape->k, gaps, kmers->n_positions, starts);
    kmers->starts = starts;
    self->gaps = gaps;
    return SEINE_OK;
}

static seine_status end(call *self, seine_status status, bool block, seine_error *err) {
    if (!self->stream) return status;
    while (self->n_borrowed)
        self->backend->memory->give_back(self->stream, self->borrowed[--self->n_borrowed]);
    if (!status)
        status = self->short_of_memory ? seine_no_memory(err)
                                       : self->backend->memory->wait(self->stream, block, err);
    self->backend->memory->stream_close(self->stream);
    return status;
}

static seine_status require_whole_filter(seine_index *index, seine_error *err) {
    if (!seine_is_loaded(index) && !index->params.no_filter && seine_has_peers(index->context))
        return seine_invalid(err, "with several ranks, call seine_index_load first");
    SEINE_TRY(seine_index_load(index, err));
    return index->sharded ? seine_invalid(err, "sequence in memory needs a replicated filter")
                          : SEINE_OK;
}

seine_status seine_index_create(seine_context *context, const seine_params *given,
                                seine_index **index, seine_error *err) {
    SEINE_PUBLIC_CALL(context);
    seine_params params = *given;
    params.no_overflow = true;
    *index = NULL;
    SEINE_TRY(seine_params_resolve(&params, err));
    if (!params.no_filter && !params.size_bytes)
        return seine_invalid(err, "an empty filter needs size_bytes");
    seine_shape shape = seine_filter_shape(&params);
    /* A filter of that size is meant for about a k-mer every three bytes. */
    if (!params.no_filter && !params.minimizer)
        params.minimizer = seine_auto_minimizer(&shape, params.size_bytes / 3);
    seine_status status = seine_index_new(context, &params, index, err);
    if (!status && !params.no_filter)
        status = seine_tier_alloc(*index, SEINE_SECTION_MAIN, params.size_bytes / SEINE_BLOCK_BYTES,
                                  err);
    if (!status) return SEINE_OK;
    seine_index_close(*index);
    *index = NULL;
    return status;
}

seine_status seine_index_insert(seine_index *index, const seine_sequence *sequence,
                                seine_error *err) {
    SEINE_PUBLIC_CALL(index->context);
    SEINE_TRY(require_whole_filter(index, err));
    if (index->filter.overflow.n_blocks)
        return seine_invalid(
            err, "a filter with an overflow tier is sealed: more k-mers would crowd blocks whose "
                 "earlier k-mers are not in that tier");
    SEINE_TRY(seine_index_make_writable(index, err));
    call self = {0};
    seine_status status = begin(&self, index->context, &index->filter.shape, sequence, err);
    if (!status) {
        self.backend->filter->insert(self.stream, &index->filter, &self.kmers);
        index->distinct_kmers = index->fpr_probes = index->fpr_false_hits = 0;
        index->changed = true;
    }
    return end(&self, status, !sequence->on_device, err);
}

static void look_up(call *self, const seine_filter *filter, uint64_t *hits) {
    uint64_t *found = self->in_reach ? hits : borrow(self, plane_bytes(self)),
             *doubtful = borrow(self, plane_bytes(self));
    if (self->short_of_memory) return;
    self->backend->filter->lookup(self->stream, filter, &self->kmers, found, doubtful);
    if (!self->in_reach) seine_copy(self->stream, hits, found, plane_bytes(self));
}

seine_status seine_index_contains(seine_index *index, const seine_sequence *sequence,
                                  uint64_t *hits, seine_error *err) {
    SEINE_PUBLIC_CALL(index->context);
    SEINE_TRY(require_whole_filter(index, err));
    call self = {0};
    seine_status status = begin(&self, index->context, &index->filter.shape, sequence, err);
    seine_mapping_enter(index->mapped.mapping);
    if (!status) look_up(&self, &index->filter, hits);
    status = seine_mapping_leave(index->mapped.mapping, status, err);
    return end(&self, status, !sequence->on_device, err);
}

static void find_minima(call *self, const seine_shape *shape, seine_segment *segments,
                        uint32_t n_buckets, uint32_t *minima) {
    size_t n_segments =
        (size_t)(seine_cut_segments(segments, 0, self->kmers.n_positions, 0) - segments);
    seine_segment *device_segments = borrow(self, n_segments * sizeof *segments);
    uint32_t *row = borrow(self, n_buckets * sizeof *row);
    if (self->short_of_memory) return;
    seine_copy(self->stream, device_segments, segments, n_segments * sizeof *segments);
    self->backend->memory->fill(self->stream, row, 0xFF, n_buckets * sizeof *row);
    self->backend->sketch->minima(self->stream, shape, &self->kmers, device_segments,
                                  (uint32_t)n_segments, n_buckets, row);
    seine_copy(self->stream, minima, row, n_buckets * sizeof *row);
}

static seine_status find_markers(const call *self, seine_allocator *allocator,
                                 seine_open_genome *genome, seine_error *err) {
    seine_extractor extractor = {.allocator = allocator};
    seine_status status = SEINE_OK;
    uint64_t length = self->kmers.n_positions;
    for (uint64_t first = 0; !status && first < length; first += SEINE_EXTRACTED_AT_ONCE) {
        uint64_t n = seine_min(length - first, SEINE_EXTRACTED_AT_ONCE + SEINE_MARKER_BASES - 1);
        status = seine_extract(&extractor, self->stream, &self->kmers, self->gaps, first,
                               seine_marker_level(first + n), err);
        /* As in a file, a gap follows the record. */
        seine_marked_piece piece = {.n_positions = (uint32_t)n + (first + n == length),
                                    .skipped = first,
                                    .markers = extractor.markers,
                                    .n_markers = extractor.n_markers,
                                    .runs = SEINE_ITEMS(uint32_t, extractor.runs),
                                    .n_runs = (uint32_t)SEINE_COUNT(uint32_t, extractor.runs)};
        if (!status) status = seine_open_genome_add_piece(genome, &piece, err);
    }
    seine_extractor_free(&extractor);
    return status;
}

static seine_status describe(seine_index *index, const seine_sequence *sequence,
                             seine_open_genome *genome, seine_error *err) {
    seine_shape shape = seine_sketch_shape(&index->params);
    uint32_t n_buckets = index->params.sketch_size;
    seine_segment *segments = malloc(seine_most_segments(sequence->length, 1) * sizeof *segments);
    uint32_t *minima = calloc(n_buckets, sizeof *minima);
    uint16_t *sketch = calloc(n_buckets, sizeof *sketch);
    call self = {0};
    seine_status status = segments && minima && sketch
                              ? begin(&self, index->context, &shape, sequence, err)
                              : seine_no_memory(err);
    if (!status) find_minima(&self, &shape, segments, n_buckets, minima);
    if (!status && genome->with_markers)
        status = find_markers(&self, &index->context->allocator, genome, err);
    status = end(&self, status, true, err);
    if (!status) {
        uint64_t n_letters = sequence->length *
                             (sequence->letters ? 1 : seine_letters_per_symbol(shape.symbol_bits));
        seine_open_genome_add_record(genome, n_letters, false);
        seine_sketch_add_minima(minima, n_buckets, sketch);
        status = seine_open_genome_end(genome, sketch, n_buckets, err);
    }
    free(segments);
    free(minima);
    free(sketch);
    return status;
}

seine_status seine_index_add_genome(seine_index *index, const char *name,
                                    const seine_sequence *sequence, seine_error *err) {
    SEINE_PUBLIC_CALL(index->context);
    if (!name) return seine_invalid(err, "a genome needs a name");
    if (index->blacklist.size || index->left_out.size)
        return seine_invalid(err, "an index that leaves k-mers out takes genomes only from files");
    if (!index->params.no_filter) SEINE_TRY(seine_index_insert(index, sequence, err));
    seine_open_genome genome = {.columns = index->columns,
                                .with_markers = seine_has_markers(index)};
    seine_status status = describe(index, sequence, &genome, err);
    if (!status)
        status = seine_index_add_stored(index, name, &genome.row,
                                        SEINE_ITEMS(seine_extent, genome.extents),
                                        SEINE_COUNT(seine_extent, genome.extents), err);
    seine_open_genome_free(&genome);
    return status;
}
