/* A rank's packed references, kept so that each file is inflated once: on the device while that has
 * room, and then in an arena. */
#ifndef SEINE_BUILD_PACKED_REFERENCES_H
#define SEINE_BUILD_PACKED_REFERENCES_H

#include "src/build/device_references.h"
#include "src/runtime/arena.h"
#include "src/stages/worker.h"

typedef struct {
    seine_context *context;
    unsigned symbol_bits;
    seine_arena arena;
    seine_device_references on_device;
    pthread_mutex_t lock; /* guards the rest */
    seine_buffer entries; /* of the batches in the arena */
    uint64_t n_symbols;
    size_t next_entry, next_on_device;
    uint64_t next_position; /* in that batch on the device */
} seine_packed_references;

void seine_references_init(seine_packed_references *packed, seine_context *context,
                           unsigned symbol_bits);
/* Accepts a zeroed one. */
void seine_references_free(seine_packed_references *packed);
/* The memory that packed references may take on this rank. */
uint64_t seine_references_budget(const seine_context *context);
/* What that many symbols take. */
uint64_t seine_references_bytes(uint64_t n_symbols, unsigned symbol_bits);

/* From any thread: k-mers in host memory, of any size, none of which reaches past the end. */
SEINE_MUST_CHECK seine_status seine_references_add(seine_packed_references *packed,
                                                   const seine_kmers *kmers, seine_error *err);

/* The same for k-mers in the backend's memory, which stay borrowed until the stream's next wait.
 * `staging` serves if they must go to the host. */
SEINE_MUST_CHECK seine_status seine_references_add_from_device(seine_packed_references *packed,
                                                               seine_stream *stream,
                                                               seine_mirror *staging,
                                                               const seine_kmers *kmers,
                                                               seine_error *err);
/* The same for a worker's k-mers that start where one of its planes says, on either route. */
SEINE_MUST_CHECK seine_status seine_references_add_packed(seine_packed_references *packed,
                                                          seine_worker *worker,
                                                          const uint64_t *plane, seine_error *err);
/* Moves references to the host until they take at most that much of the device. */
SEINE_MUST_CHECK seine_status seine_references_leave_device(seine_packed_references *packed,
                                                            uint64_t most_bytes, seine_error *err);

static inline void seine_references_rewind(seine_packed_references *packed) {
    packed->next_entry = packed->next_on_device = packed->next_position = 0;
}

/* Symbols that a pass has taken, and where they came from. */
typedef struct {
    uint64_t n_symbols;
    seine_kmers on_device;         /* no positions if they came from the arena */
    size_t first_entry, end_entry; /* if they did */
} seine_taken_references;

/* From any thread: queues a copy of up to `room_symbols` of the next symbols to the device's side
 * of `batch`, laid out as by seine_packed_kmers; none at the end. There must be room for a batch.
 */
SEINE_MUST_CHECK seine_status seine_references_next(seine_packed_references *packed,
                                                    seine_stream *stream, const seine_mirror *batch,
                                                    uint64_t room_symbols,
                                                    seine_taken_references *taken,
                                                    seine_error *err);
/* From any thread: keeps the starts as the stream's work leaves them in the batch. */
SEINE_MUST_CHECK seine_status seine_references_put_starts(seine_packed_references *packed,
                                                          seine_stream *stream,
                                                          const seine_mirror *batch,
                                                          const seine_taken_references *taken,
                                                          seine_error *err);
/* Moves the last batch that the host holds into `words`, unless it has more
 * than `most_symbols`. */
SEINE_MUST_CHECK seine_status seine_references_take_last(seine_packed_references *packed,
                                                         uint64_t most_symbols, uint64_t *words,
                                                         uint64_t *n_symbols, seine_error *err);

/* Words, and after them the plane of starts. */
static inline seine_kmers seine_packed_kmers(const uint64_t *words, uint64_t n_symbols,
                                             unsigned symbol_bits) {
    uint64_t n_words = seine_packed_words(n_symbols, symbol_bits);
    return (seine_kmers){
        .words = words, .starts = words + n_words, .n_words = n_words, .n_positions = n_symbols};
}

#endif
