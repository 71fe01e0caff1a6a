/* What a rank counts and times, and the progress that it reports. */
#ifndef SEINE_RUNTIME_STATISTICS_H
#define SEINE_RUNTIME_STATISTICS_H

#include <pthread.h>

#include "seine.h"

// clang-format off
#define SEINE_PHASES(X) \
    X(START, "start") \
    X(READ, "read") \
    X(BALANCE, "balance") \
    X(COUNT, "count") \
    X(INSERT, "insert") \
    X(REDUCE, "reduce") \
    X(OVERFLOW, "overflow") \
    X(MEASURE, "measure") \
    X(WRITE, "write") \
    X(LOAD, "load") \
    X(QUERY, "query") \
    X(SCREEN, "screen") \
    X(PROFILE, "profile") \
    X(CLASSIFY, "classify") \
    X(COMPARE, "compare")

#define SEINE_COUNTERS(X) \
    X(FILES, "files") \
    X(INPUT_BYTES, "input_bytes") \
    X(OUTPUT_BYTES, "output_bytes") \
    X(HASHED_KMERS, "hashed_kmers") \
    X(DEVICE_INFLATED_BYTES, "device_inflated_bytes") \
    X(HOST_INFLATED_BYTES, "host_inflated_bytes") \
    X(DEVICE_TEXT_BYTES, "device_text_bytes") \
    X(HOST_TEXT_BYTES, "host_text_bytes") \
    X(BATCHES, "batches") \
    X(SYMBOLS, "symbols") \
    X(TRANSFERS, "transfers") \
    X(DIRECT_BYTES, "direct_bytes") \
    X(DIRECT_CHUNKS, "direct_chunks") \
    X(STAGED_BYTES, "staged_bytes") \
    X(STAGED_CHUNKS, "staged_chunks") \
    X(DOWNLOADED_BYTES, "downloaded_bytes") \
    X(PINNED_BUFFERS, "pinned_buffers") \
    X(PINNED_BUFFERS_ON_NODE, "pinned_buffers_on_node") \
    X(STAGING_CAPACITY_BYTES, "staging_capacity_bytes") \
    X(DEVICE_PEAK_BYTES, "device_peak_bytes") \
    X(MAPPED_BYTES, "mapped_bytes") \
    X(SCRATCH_BYTES, "scratch_bytes") \
    X(INSERTED_SYMBOLS, "inserted_symbols") \
    X(SHARD_ROUNDS, "shard_rounds") \
    X(SERVED_RUNS, "served_runs") \
    X(SERVED_HASHES, "served_hashes") \
    X(TABLE_BYTES, "table_bytes") \
    X(TABLE_SWEEPS, "table_sweeps") \
    X(REDUCED_BYTES, "reduced_bytes") \
    X(PAIRS, "pairs_compared")
// clang-format on

#define SEINE_PHASE_CONSTANT(id, name) SEINE_PHASE_##id,
#define SEINE_COUNTER_CONSTANT(id, name) SEINE_COUNT_##id,
typedef enum { SEINE_PHASES(SEINE_PHASE_CONSTANT) SEINE_N_PHASES } seine_phase;
typedef enum { SEINE_COUNTERS(SEINE_COUNTER_CONSTANT) SEINE_N_COUNTERS } seine_counter;

extern const char *const seine_phase_names[SEINE_N_PHASES];

typedef struct {
    const seine_context_options *listener; /* has the callbacks */
    pthread_mutex_t lock;                  /* one callback at a time; guards the peaks too */

    _Atomic uint64_t counters[SEINE_N_COUNTERS];
    _Atomic uint64_t kernel_nanoseconds;
    double phase_seconds[SEINE_N_PHASES];
    const char *placement;

    bool in_phase;
    seine_phase phase;
    double phase_began, last_report;
    uint64_t total_bytes;
    _Atomic uint64_t done_bytes; /* of the phase; readers add to it */
} seine_statistics;

void seine_count(seine_statistics *statistics, seine_counter counter, uint64_t amount);
void seine_count_peak(seine_statistics *statistics, seine_counter counter, uint64_t value);

/* On the calling thread, while no workers run. Beginning a phase ends the last. */
void seine_phase_begin(seine_statistics *statistics, seine_phase phase, uint64_t total_bytes);
void seine_phase_end(seine_statistics *statistics);
/* From any thread: reports progress if it is time to. */
void seine_progress_tick(seine_statistics *statistics);

#endif
