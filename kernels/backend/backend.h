/* The table of what a CPU and a GPU do differently. */
#ifndef SEINE_BACKEND_BACKEND_H
#define SEINE_BACKEND_BACKEND_H

#include "kernels/math/screening.h"
#include "kernels/math/similarity.h"
#include "src/base/error.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct seine_backend seine_backend;
struct seine_simd;

typedef struct {
    const seine_backend *backend;
    const struct seine_simd *simd; /* the host's vector code, whichever the backend */
    int ordinal;
    char name[128], bus_id[32];
    uint64_t free_bytes; /* at opening; 0 for host memory */
} seine_device;

/* A queue of work, used by one thread at a time. Backends extend it. */
typedef struct {
    const seine_device *device;
    void *native;          /* the cudaStream_t, if any */
    double kernel_seconds; /* of the kernels that `wait` has seen end */
} seine_stream;

typedef struct {
    const seine_unit *units;
    uint32_t n_units, longest;
    bool early_exit, count_low_complexity;
    /* Two planes, and seine_screen_scratch_words() more, to work in. */
    uint64_t *hits, *doubtful;
    uint32_t *scratch;
    /* Out: each unit's hits that count, up to its `needed`. */
    uint32_t *counts;
} seine_screen_job;

/* Kernels walk a batch in stretches of this many positions. */
enum { SEINE_STRETCH = 1024 };

static inline uint64_t seine_screen_scratch_words(uint64_t n_positions, uint64_t n_units) {
    return 3 * seine_div_up(n_positions, SEINE_STRETCH) + 2 * n_units + 8;
}

/* Functions that return nothing queue work, whose pointers are the backend's memory and stay
 * borrowed until `wait`, which also reports any failure of theirs. */
struct seine_backend {
    const char *name;
    bool uses_host_memory;
    unsigned sliced_copies; /* layouts that `slice` writes, one after the other */

    void *(*alloc)(const seine_device *, size_t size_bytes); /* zeroed; null when full */
    void (*release)(const seine_device *, void *memory, size_t size_bytes);
    bool (*pin)(const seine_device *, void *host, size_t size_bytes);
    void (*unpin)(const seine_device *, void *host);

    /* `borrowed` points at the caller's own stream handle; null makes a new stream. */
    seine_status (*stream_open)(const seine_device *, void *const *borrowed, seine_stream **,
                                seine_error *);
    void (*stream_close)(seine_stream *);
    /* Without `block`, only reports work that could not be queued. */
    seine_status (*wait)(seine_stream *, bool block, seine_error *);
    /* Memory that is valid in stream order, for callers who must not block. */
    void *(*borrow)(seine_stream *, size_t size_bytes);
    void (*give_back)(seine_stream *, void *memory);

    void (*copy)(seine_stream *, void *to, const void *from, size_t size_bytes);
    void (*fill)(seine_stream *, void *to, int byte, size_t size_bytes);
    /* ORs n_slices consecutive slices of n_words each into `to`. */
    void (*or_words)(seine_stream *, uint64_t *to, const uint64_t *slices, unsigned n_slices,
                     uint64_t n_words);

    void (*pack)(seine_stream *, unsigned symbol_bits, const char *letters, uint64_t n_symbols,
                 uint64_t *words, uint64_t *gaps);
    void (*mark_starts)(seine_stream *, unsigned k, const uint64_t *gaps, uint64_t n_symbols,
                        uint64_t *starts);

    /* The filter kernels pass over k-mers whose block is outside the shard. */
    void (*insert)(seine_stream *, const seine_filter *, const seine_kmers *);
    /* Writes two planes of the k-mers that pass the main tier: `doubtful` if the block is
     * crowded, else `hits`. */
    void (*lookup)(seine_stream *, const seine_filter *, const seine_kmers *, uint64_t *hits,
                   uint64_t *doubtful);
    void (*insert_overflow)(seine_stream *, const seine_filter *, const seine_kmers *);
    /* Adds the k-mers that pass to `hits`. */
    void (*lookup_overflow)(seine_stream *, const seine_filter *, const seine_kmers *,
                            uint64_t *hits);
    /* Adds each block to histogram[bits set]. */
    void (*count_fill)(seine_stream *, const uint64_t *blocks, uint64_t n_blocks,
                       uint64_t *histogram);
    /* Needs the whole filter. */
    void (*screen)(seine_stream *, const seine_filter *, const seine_kmers *,
                   const seine_screen_job *);

    /* Lowers each span's row of n_buckets minima by the span's k-mers. */
    void (*minima)(seine_stream *, const seine_shape *, const seine_kmers *, const seine_span *,
                   uint32_t n_spans, uint32_t n_buckets, uint32_t *rows);
    /* Turns rows [first, first + count) of a set of n_rows, given as codes, into planes. */
    void (*slice)(seine_stream *, const uint16_t *codes, uint32_t n_buckets, uint32_t first,
                  uint32_t count, uint32_t n_rows, uint32_t *planes);
    void (*compare)(seine_stream *, const seine_strip *);
    /* Lists the kept pairs of a compared strip in order, from first_row on, as many whole rows as
     * fit. */
    void (*collect)(seine_stream *, const seine_strip *, uint32_t first_row, uint32_t max_pairs,
                    seine_pair *pairs);

    /* For benchmarks: n reads of, or ORs into, random blocks, and nothing else. */
    void (*touch_blocks)(seine_stream *, uint64_t *blocks, uint64_t n_blocks, uint64_t n,
                         bool write);
};

void seine_cpu_open(seine_device *device);

/* Opens visible GPU number local_rank, modulo their count. `suspect` tells a GPU that should have
 * worked from a machine that has none. */
SEINE_MUST_CHECK seine_status seine_cuda_open(seine_device *device, unsigned local_rank,
                                              bool *suspect, seine_error *err);
/* Such as "13.0, for sm_90"; null in a build without CUDA. */
const char *seine_cuda_details(void);

#ifdef __cplusplus
}
#endif
#endif
