#include "bench/resident.h"

#include <stdlib.h>

#include "src/base/random.h"

enum { PIECE_WORDS = 1 << 20 };

seine_status seine_resident_init(seine_resident *self, unsigned symbol_bits, uint64_t n_symbols,
                                 seine_error *err) {
    seine_context *context = self->context;
    uint64_t n_words = seine_packed_words(n_symbols, symbol_bits);
    seine_memory *planes[] = {&self->starts, &self->hits, &self->doubtful};
    for (unsigned i = 0; i < 3; i++)
        SEINE_TRY(seine_memory_alloc(&context->allocator, planes[i],
                                     seine_plane_words(n_symbols) * sizeof(uint64_t),
                                     SEINE_FOR_WORK, err));
    SEINE_TRY(seine_memory_alloc(&context->allocator, &self->words, n_words * sizeof(uint64_t),
                                 SEINE_FOR_WORK, err));
    self->symbol_bits = symbol_bits;
    self->kmers = (seine_kmers){self->words.at, self->starts.at, n_words, n_symbols};
    return seine_resident_generate(self, 1, n_words, err);
}

void seine_resident_free(seine_resident *self) {
    seine_memory *all[] = {&self->words, &self->starts, &self->hits, &self->doubtful, &self->small};
    for (unsigned i = 0; i < 5; i++)
        seine_memory_free(&self->context->allocator, all[i]);
    seine_index_close(self->index);
}

seine_status seine_resident_copy(seine_resident *self, void *to, const void *from, size_t size,
                                 seine_error *err) {
    self->context->backend->memory->copy(self->context->stream, to, from, size);
    return seine_wait(&self->context->allocator, self->context->stream, err);
}

seine_status seine_resident_small(seine_resident *self, size_t size, seine_error *err) {
    seine_memory_free(&self->context->allocator, &self->small);
    return seine_memory_alloc(&self->context->allocator, &self->small, size, SEINE_FOR_WORK, err);
}

seine_status seine_resident_generate(seine_resident *self, uint64_t seed, uint64_t n_words,
                                     seine_error *err) {
    uint64_t *piece = malloc(PIECE_WORDS * sizeof *piece);
    seine_status status = piece ? SEINE_OK : seine_no_memory(err);
    seine_random random = seine_random_seed(seed);
    for (uint64_t at = 0; !status && at < n_words; at += PIECE_WORDS) {
        uint64_t n = seine_min(n_words - at, PIECE_WORDS);
        seine_random_symbols(&random, self->symbol_bits, piece, n);
        status = seine_resident_copy(self, (uint64_t *)self->words.at + at, piece,
                                     n * sizeof *piece, err);
    }
    free(piece);
    return status;
}

seine_status seine_resident_count(seine_resident *self, const uint64_t *plane, uint64_t n_positions,
                                  uint64_t *count, seine_error *err) {
    uint64_t *piece = malloc(PIECE_WORDS * sizeof *piece);
    seine_status status = piece ? SEINE_OK : seine_no_memory(err);
    *count = 0;
    for (uint64_t at = 0; !status && at < n_positions; at += 64ULL * PIECE_WORDS) {
        uint64_t n = seine_min(n_positions - at, 64ULL * PIECE_WORDS);
        status = seine_resident_copy(self, piece, plane + at / 64,
                                     seine_plane_words(n) * sizeof *piece, err);
        *count += self->context->simd->count_bits(piece, 0, n);
    }
    free(piece);
    return status;
}

seine_status seine_resident_time(seine_resident *self, seine_resident_step step, double *seconds,
                                 seine_error *err) {
    enum { REPEATS = 5 };
    seine_stream *stream = self->context->stream;
    double times[1 + REPEATS];
    SEINE_TRY(seine_wait(&self->context->allocator, stream, err));
    for (unsigned i = 0; i <= REPEATS; i++) {
        stream->kernel_seconds = 0;
        step(self);
        SEINE_TRY(self->context->backend->memory->wait(stream, true, err));
        times[i] = stream->kernel_seconds;
    }
    *seconds = seine_bench_median(times + 1, REPEATS);
    return SEINE_OK;
}
