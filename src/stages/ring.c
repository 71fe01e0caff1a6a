#include "src/stages/ring.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

#include "kernels/math/bits.h"
#include "src/base/pages.h"

/* One read. Small enough to still be in cache when it is parsed. */
enum { BLOCK_BYTES = 512 << 10, MAX_THREADS = 64 };
/* Only blocks at least this long are framed, so each starts in a cell of its own. */
enum { CELL_BYTES = BLOCK_BYTES / 2 };

static const uint64_t NOWHERE = UINT64_MAX;

/* Text that wraps is also kept in the slack past the ring's end: a block that overhangs is copied
 * to the front, and a view that wraps is completed from it. */
struct seine_ring {
    seine_decoder *decoder;
    seine_ring_options options;
    char *bytes;
    size_t size, mapped_bytes, n_cells;
    seine_frames *cells;

    pthread_mutex_t decoding; /* guards the decoder and these */
    uint64_t claimed;
    bool exhausted;
    pthread_t threads[MAX_THREADS];
    unsigned n_threads;

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t published, has_room;
    uint64_t filled, released;
    uint64_t unfinished[MAX_THREADS]; /* where each thread's block begins; NOWHERE between blocks */
    unsigned n_started;
    uint64_t finished_end, text_end;
    _Atomic bool closing;
    seine_status status;
    seine_error err;
};

static bool should_stop(void *owner) {
    seine_ring *ring = owner;
    return ring->closing || seine_stop_requested(ring->options.stop);
}

static bool begin_block(seine_ring *ring, unsigned thread) {
    pthread_mutex_lock(&ring->lock);
    while (ring->claimed + BLOCK_BYTES > ring->released + ring->size && !ring->closing)
        pthread_cond_wait(&ring->has_room, &ring->lock);
    ring->unfinished[thread] = ring->claimed;
    pthread_mutex_unlock(&ring->lock);
    return !ring->closing;
}

static seine_frames *cell_at(const seine_ring *ring, uint64_t offset) {
    return ring->cells + offset / CELL_BYTES % ring->n_cells;
}

/* A record starts within a few lines of anywhere. */
static void frame_block(const seine_simd *simd, const char *text, size_t size,
                        seine_frames *frames) {
    seine_fastq_frame frame;
    const char *end = text + size;
    frames->n_bounds = 0;
    for (const char *at = text; at < end && frames->n_bounds < SEINE_MAX_FRAMES &&
                                (frames->n_bounds || at < text + 4096);) {
        if (*at == '@' && simd->frame_fastq(at, (size_t)(end - at), &frame)) {
            if (!frames->n_bounds) frames->bounds[frames->n_bounds++] = (uint32_t)(at - text);
            at += frame.end;
            frames->bounds[frames->n_bounds++] = (uint32_t)(at - text);
        } else if (frames->n_bounds || !(at = memchr(at, '\n', (size_t)(end - at)))) {
            break;
        } else {
            at++;
        }
    }
}

/* Blocks finish in any order, so that a thread that lost its core holds up no other. The text is
 * filled up to the first that has not, and ends at the first that failed or was empty. */
static void finish_block(seine_ring *ring, unsigned thread, size_t size, seine_frames *frames,
                         seine_status status, const seine_error *err) {
    pthread_mutex_lock(&ring->lock);
    uint64_t begin = ring->unfinished[thread];
    ring->unfinished[thread] = NOWHERE;
    if (frames) frames->begin = begin, frames->end = begin + size;
    if ((status || !size) && begin < ring->text_end) {
        ring->text_end = begin;
        if ((ring->status = status)) ring->err = *err;
    }
    ring->finished_end = seine_max(ring->finished_end, begin + size);
    ring->filled = seine_min(ring->finished_end, ring->text_end);
    for (unsigned i = 0; i < ring->n_started; i++)
        ring->filled = seine_min(ring->filled, ring->unfinished[i]);
    pthread_cond_broadcast(&ring->published);
    pthread_mutex_unlock(&ring->lock);
}

static void *produce(void *argument) {
    seine_ring *ring = argument;
    seine_decode_job job = {0};
    seine_error err;
    pthread_mutex_lock(&ring->lock);
    unsigned thread = ring->n_started++;
    ring->unfinished[thread] = NOWHERE;
    pthread_mutex_unlock(&ring->lock);
    for (;;) {
        pthread_mutex_lock(&ring->decoding);
        if (ring->exhausted || !begin_block(ring, thread)) break;
        uint64_t begin = ring->claimed;
        size_t at = begin % ring->size, size;
        seine_status status =
            seine_decoder_read(ring->decoder, ring->bytes + at, BLOCK_BYTES, &size, &job, &err);
        ring->claimed += size;
        ring->exhausted = status || !size;
        /* More threads start only once there is work that they can share. */
        if (job.pending && ring->n_threads < seine_min(ring->options.max_threads, MAX_THREADS))
            ring->n_threads +=
                !pthread_create(ring->threads + ring->n_threads, NULL, produce, ring);
        pthread_mutex_unlock(&ring->decoding);

        if (!status) status = seine_decode_finish(ring->decoder, &job, &err);
        if (!status && at + size > ring->size)
            memcpy(ring->bytes, ring->bytes + ring->size, at + size - ring->size);
        /* A thread that decodes alone is the bottleneck, and leaves the framing to the reader. */
        seine_frames *frames = !status && ring->cells && job.pending && size >= CELL_BYTES
                                   ? cell_at(ring, begin)
                                   : NULL;
        if (frames) frame_block(ring->options.framing, ring->bytes + at, size, frames);
        finish_block(ring, thread, size, frames, status, &err);
    }
    pthread_mutex_unlock(&ring->decoding);
    seine_decode_job_free(&job);
    return NULL;
}

seine_status seine_ring_open(const char *path, const seine_ring_options *options,
                             seine_ring **opened, seine_error *err) {
    seine_ring *ring = *opened = calloc(1, sizeof *ring);
    if (!ring) return seine_no_memory(err);
    ring->options = *options;
    ring->text_end = NOWHERE;
    ring->size = options->size_bytes +
                 (size_t)BLOCK_BYTES * (1 + seine_min(options->max_threads, MAX_THREADS));
    ring->mapped_bytes = ring->size + seine_max(options->longest_view, BLOCK_BYTES);
    pthread_mutex_init(&ring->decoding, NULL);
    pthread_mutex_init(&ring->lock, NULL);
    pthread_cond_init(&ring->published, NULL);
    pthread_cond_init(&ring->has_room, NULL);
    SEINE_TRY(seine_decoder_open(path, (seine_stop){should_stop, ring}, options->bytes_read,
                                 &ring->decoder, err));
    if (!(ring->bytes = seine_pages_alloc(ring->mapped_bytes))) return seine_no_memory(err);
    ring->n_cells = ring->size / CELL_BYTES + 4;
    if (options->framing && !(ring->cells = calloc(ring->n_cells, sizeof *ring->cells)))
        return seine_no_memory(err);
    pthread_mutex_lock(&ring->decoding);
    int refusal = pthread_create(ring->threads, NULL, produce, ring);
    ring->n_threads = !refusal;
    pthread_mutex_unlock(&ring->decoding);
    errno = refusal;
    return refusal ? seine_fail_errno(err, "cannot start a thread") : SEINE_OK;
}

void seine_ring_close(seine_ring *ring) {
    if (!ring) return;
    pthread_mutex_lock(&ring->lock);
    ring->closing = true;
    pthread_cond_broadcast(&ring->has_room);
    pthread_mutex_unlock(&ring->lock);
    /* Whoever takes this lock after us sees `closing` and starts no thread. */
    pthread_mutex_lock(&ring->decoding);
    unsigned n_threads = ring->n_threads;
    pthread_mutex_unlock(&ring->decoding);
    for (unsigned i = 0; i < n_threads; i++)
        pthread_join(ring->threads[i], NULL);
    seine_decoder_close(ring->decoder);
    seine_pages_free(ring->bytes, ring->mapped_bytes);
    free(ring->cells);
    free(ring);
}

const char *seine_ring_name(const seine_ring *ring) { return seine_decoder_name(ring->decoder); }

seine_status seine_ring_peek(seine_ring *ring, uint64_t offset, seine_text *text,
                             const seine_frames **frames, seine_error *err) {
    seine_status status = SEINE_OK;
    pthread_mutex_lock(&ring->lock);
    while (ring->filled == offset && offset != ring->text_end && !status) {
        struct timespec until;
        clock_gettime(CLOCK_MONOTONIC, &until);
        until.tv_nsec += SEINE_POLL_MILLISECONDS * 1000000L;
        until.tv_sec += until.tv_nsec / 1000000000L;
        until.tv_nsec %= 1000000000L;
        if (pthread_cond_clockwait(&ring->published, &ring->lock, CLOCK_MONOTONIC, &until) &&
            should_stop(ring))
            status = seine_stopped(err);
    }
    size_t at = offset % ring->size;
    *frames = NULL;
    for (uint64_t back = 0; ring->cells && back <= seine_min(BLOCK_BYTES, offset) && !*frames;
         back += CELL_BYTES) {
        const seine_frames *cell = cell_at(ring, offset - back);
        if (cell->begin <= offset && offset < cell->end) *frames = cell;
    }
    uint64_t end = *frames ? (*frames)->end : offset + CELL_BYTES;
    *text = (seine_text){ring->bytes + at,
                         seine_min(seine_min(ring->filled, end) - offset, ring->size - at)};
    if (!status && !text->size && (status = ring->status)) *err = ring->err;
    pthread_mutex_unlock(&ring->lock);
    return status;
}

seine_text seine_ring_view(seine_ring *ring, uint64_t begin, uint64_t end) {
    size_t at = begin % ring->size, size = end - begin;
    if (at + size > ring->size)
        memcpy(ring->bytes + ring->size, ring->bytes, at + size - ring->size);
    return (seine_text){ring->bytes + at, size};
}

void seine_ring_release(seine_ring *ring, uint64_t offset) {
    pthread_mutex_lock(&ring->lock);
    ring->released = seine_max(ring->released, offset);
    pthread_cond_signal(&ring->has_room);
    pthread_mutex_unlock(&ring->lock);
}
