#include "src/build/device_references.h"

static bool reserve(seine_device_references *self, size_t size) {
    pthread_mutex_lock(&self->lock);
    bool fits = self->held_bytes + size <= self->budget_bytes;
    if (fits) self->held_bytes += size;
    pthread_mutex_unlock(&self->lock);
    return fits;
}

/* After an allocation has failed, nothing more is kept: the reading needs what is left. */
static bool add_to_list(seine_device_references *self, const seine_device_batch *batch,
                        size_t size) {
    pthread_mutex_lock(&self->lock);
    bool is_kept = batch->memory.at && seine_buffer_room(&self->batches, sizeof *batch);
    if (is_kept) {
        seine_buffer_add(&self->batches, batch, sizeof *batch);
    } else {
        self->held_bytes -= size;
        self->budget_bytes = 0;
    }
    pthread_mutex_unlock(&self->lock);
    return is_kept;
}

bool seine_device_references_keep(seine_device_references *self, seine_stream *stream,
                                  const seine_kmers *kmers) {
    size_t word_bytes = kmers->n_words * sizeof(uint64_t),
           plane_bytes = seine_plane_words(kmers->n_positions) * sizeof(uint64_t);
    if (!reserve(self, word_bytes + plane_bytes)) return false;
    seine_device_batch batch = {.kmers = *kmers};
    seine_error unused;
    if (!seine_memory_alloc(self->allocator, &batch.memory, word_bytes + plane_bytes,
                            SEINE_FOR_WORK, &unused)) {
        batch.kmers.words = batch.memory.at;
        batch.kmers.starts = batch.kmers.words + kmers->n_words;
    }
    if (!add_to_list(self, &batch, word_bytes + plane_bytes)) {
        seine_memory_free(self->allocator, &batch.memory);
        return false;
    }
    seine_copy(stream, batch.memory.at, kmers->words, word_bytes);
    seine_copy(stream, (char *)batch.memory.at + word_bytes, kmers->starts, plane_bytes);
    return true;
}

bool seine_device_references_evict(seine_device_references *self, uint64_t most_bytes,
                                   seine_device_batch *batch) {
    pthread_mutex_lock(&self->lock);
    bool is_over = self->held_bytes > most_bytes;
    if (is_over) {
        self->batches.size -= sizeof *batch;
        memcpy(batch, self->batches.data + self->batches.size, sizeof *batch);
        self->held_bytes -= batch->memory.size_bytes;
    }
    pthread_mutex_unlock(&self->lock);
    return is_over;
}

void seine_device_references_free(seine_device_references *self) {
    for (seine_device_batch batch; seine_device_references_evict(self, 0, &batch);)
        seine_memory_free(self->allocator, &batch.memory);
    seine_buffer_free(&self->batches);
}
