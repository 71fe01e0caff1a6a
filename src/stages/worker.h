/* From a batch's record table to its k-mers in the backend's memory, on either route. */
#ifndef SEINE_STAGES_WORKER_H
#define SEINE_STAGES_WORKER_H

#include "src/stages/batch.h"

/* The pointers lie in the route's memory. On the host's route to a GPU each has a twin there. */
typedef struct {
    seine_measures measures;
    uint32_t *begins; /* see seine_layout_job */
    uint8_t *classes; /* a byte for each fragment, for the consumer */
    uint64_t *words, *starts, *gaps, *hits, *doubtful;
    uint64_t n_words;
} seine_packed;

/* What a task works with. Starts zeroed but for the stream context's route and the allocator. */
typedef struct seine_worker {
    seine_stream_context stream_context;
    seine_allocator *allocator; /* the backend's */
    seine_stream *stream;       /* the backend's; on the device's route, the stream context's */
    seine_packed packed;
    seine_mirror fragments, symbols;                  /* hold `packed` */
    seine_memory unencoded, encoded, deflate_scratch; /* for one output after another */
    seine_memory spelled;                             /* a batch of BAM as FASTQ */
    void *own;                                        /* the consumer's */
    struct seine_worker *next;
} seine_worker;

void seine_worker_free(seine_worker *worker);

typedef struct {
    unsigned symbol_bits, k;
    bool skip_gaps, check_names;
} seine_packing;

/* Fills `packed`, but for its hits, doubtful and classes, and queues what a GPU needs of it. */
SEINE_MUST_CHECK seine_status seine_worker_pack(seine_worker *worker, const seine_batch *batch,
                                                const seine_packing *packing, seine_error *err);
/* Queues the marking of where k-mers of another length start, in one of the planes. */
void seine_worker_mark_starts(seine_worker *worker, unsigned k, uint64_t *plane);

/* The backend's address for one of the pointers of `packed`. */
void *seine_worker_on_backend(const seine_worker *worker, const void *at);
/* The k-mers that start where one of the planes says, in the backend's memory. */
seine_kmers seine_worker_kmers(const seine_worker *worker, const uint64_t *plane);
/* Queues a copy of some of `packed` to its twin. */
void seine_worker_send(seine_worker *worker, const void *at, size_t size_bytes);
/* Brings some of `packed` back from its twin, ready for the stream context's next job. */
SEINE_MUST_CHECK seine_status seine_worker_fetch(seine_worker *worker, void *at, size_t size_bytes,
                                                 seine_error *err);

/* The k-mers that start where one of the planes says, in the route's memory. */
static inline seine_kmers seine_worker_own_kmers(const seine_worker *worker,
                                                 const uint64_t *plane) {
    return (seine_kmers){.words = worker->packed.words,
                         .starts = plane,
                         .n_words = worker->packed.n_words,
                         .n_positions = worker->packed.measures.n_symbols};
}

static inline size_t seine_worker_plane_bytes(const seine_worker *worker) {
    return seine_plane_words(worker->packed.measures.n_symbols) * sizeof(uint64_t);
}

#endif
