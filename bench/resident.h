/* Random sequence and a filter that stay on the device, for timing kernels alone. */
#ifndef SEINE_BENCH_RESIDENT_H
#define SEINE_BENCH_RESIDENT_H

#include "bench/bench.h"
#include "src/index/index.h"

/* Starts zeroed but for `bench` and `context`. */
typedef struct {
    seine_bench *bench;
    seine_context *context;
    seine_memory words, starts, hits, doubtful, small;
    seine_kmers kmers;
    seine_index *index;
    unsigned symbol_bits;
    /* What a timed step works on, beside the above. */
    void *argument;
} seine_resident;

SEINE_MUST_CHECK seine_status seine_resident_init(seine_resident *self, unsigned symbol_bits,
                                                  uint64_t n_symbols, seine_error *err);
void seine_resident_free(seine_resident *self);
/* Replaces the first n_words with random ones. */
SEINE_MUST_CHECK seine_status seine_resident_generate(seine_resident *self, uint64_t seed,
                                                      uint64_t n_words, seine_error *err);
/* Copies either way, and waits. */
SEINE_MUST_CHECK seine_status seine_resident_copy(seine_resident *self, void *to, const void *from,
                                                  size_t size, seine_error *err);
/* Replaces `small` with that much zeroed memory. */
SEINE_MUST_CHECK seine_status seine_resident_small(seine_resident *self, size_t size,
                                                   seine_error *err);
SEINE_MUST_CHECK seine_status seine_resident_count(seine_resident *self, const uint64_t *plane,
                                                   uint64_t n_positions, uint64_t *count,
                                                   seine_error *err);

typedef void (*seine_resident_step)(const seine_resident *);
/* The median kernel time of five runs of a step, after one to warm up. */
SEINE_MUST_CHECK seine_status seine_resident_time(seine_resident *self, seine_resident_step step,
                                                  double *seconds, seine_error *err);

/* Builds the index's filter from the sequence, as rows of the report if `label` is not null. */
SEINE_MUST_CHECK seine_status seine_bench_filter(seine_resident *self, seine_params params,
                                                 const char *label, seine_error *err);
/* These two need that filter. */
SEINE_MUST_CHECK seine_status seine_bench_routing(seine_resident *self, const char *setting,
                                                  seine_error *err);
SEINE_MUST_CHECK seine_status seine_bench_screen(seine_resident *self, seine_error *err);
SEINE_MUST_CHECK seine_status seine_bench_sketch(seine_resident *self, seine_error *err);
SEINE_MUST_CHECK seine_status seine_bench_markers(seine_resident *self, seine_error *err);
SEINE_MUST_CHECK seine_status seine_bench_text(seine_bench *bench, seine_error *err);
SEINE_MUST_CHECK seine_status seine_bench_inflate(seine_bench *bench, seine_error *err);
SEINE_MUST_CHECK seine_status seine_bench_pairs(seine_bench *bench, seine_error *err);
SEINE_MUST_CHECK seine_status seine_bench_refine(seine_bench *bench, seine_error *err);

#endif
