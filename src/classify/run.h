/* What the stages of the engine know: of a run, of a sample, of a batch and of a thread. */
#ifndef SEINE_CLASSIFY_RUN_H
#define SEINE_CLASSIFY_RUN_H

#include "src/classify/classifier.h"
#include "src/classify/long_read.h"
#include "src/classify/look_ups.h"
#include "src/classify/minimizer_set.h"
#include "src/classify/settings.h"
#include "src/pipeline/consumer.h"

/* The taxonomy as kernels read it. */
typedef struct {
    const seine_taxon_node *nodes;
    const char *names;
    const uint8_t *is_extracted;
} seine_taxa;

/* Arrays of two are for the host's route and then the device's. */
typedef struct {
    seine_context *context;
    const seine_classifier *classifier;
    const seine_classify_settings *settings;
    seine_taxa taxa[2];
    /* Unlike the pipeline's, this route sends no packed bases to a GPU. */
    seine_text_route host_route;
    _Atomic uint64_t minimizer_bytes; /* of all samples' sets */
    _Atomic bool has_failed;          /* in a way that no sample is to blame for */
} seine_classify_run;

/* Any higher minimum masks every base as well. */
static inline int seine_min_quality(const seine_classify_run *run) {
    return (int)seine_min(run->settings->min_base_quality, UINT8_MAX);
}

/* In turns it outlives the pipeline's feed, so it has the command's. */
typedef struct seine_classified_sample {
    seine_feed feed;
    pthread_mutex_t lock; /* guards the counts */
    seine_taxon_counts counts;
    seine_minimizer_set *minimizers; /* null without minimizer data */
    seine_memory seen_minimizers;    /* on the device's route, those that the set has */
    seine_long_read long_read;
    struct seine_classified_sample *next;
} seine_classified_sample;

static inline bool seine_sample_writes(const seine_classified_sample *sample, unsigned slot) {
    return slot < sample->feed.n_outputs && sample->feed.output_paths[slot];
}

static inline bool seine_sample_writes_reads(const seine_classified_sample *sample) {
    return seine_sample_writes(sample, SEINE_CLASSIFIED_SLOT) ||
           seine_sample_writes(sample, SEINE_UNCLASSIFIED_SLOT);
}

/* The arrays of a scanned batch, and then those that only its call needs. The look-up overwrites
 * the words' minimizers, so minimizer data takes a copy. The rows and text are a copy too, which is
 * made if the batch has to outlast the pipeline's. */
typedef enum {
    SEINE_RUN_WORDS,
    SEINE_RUN_LENGTHS,
    SEINE_RUN_BEGINS,
    SEINE_RUN_MINIMIZERS,
    SEINE_COPIED_ROWS,
    SEINE_COPIED_TEXT,
    SEINE_N_SCANNED_ARRAYS,
    SEINE_CALLS = SEINE_N_SCANNED_ARRAYS,
    SEINE_TAXON_COUNTERS,
    SEINE_HIT_TAXA,
    SEINE_CALL_ROWS,
    SEINE_N_BATCH_ARRAYS
} seine_batch_array;

/* Starts zeroed. */
typedef struct {
    seine_allocator *allocators[2];
    seine_memory arrays[2][SEINE_N_BATCH_ARRAYS];
} seine_batch_memory;

/* Fragments and their runs, in the memory of a route. */
typedef struct {
    const seine_text_route *route;
    seine_fragments fragments;
    void *arrays[SEINE_N_SCANNED_ARRAYS];
    size_t sizes[SEINE_N_SCANNED_ARRAYS]; /* in bytes; 0 for an array that is not in use */
} seine_scanned_batch;

static inline uint64_t seine_scanned_runs(const seine_scanned_batch *scanned) {
    return scanned->sizes[SEINE_RUN_LENGTHS];
}

/* A thread's. Starts zeroed. */
typedef struct {
    seine_worker host; /* on the run's host route */
    seine_batch_memory memory;
    seine_run_staging staging;
    seine_mirror downloaded_runs; /* for minimizer data */
    seine_buffer text, rows;      /* of a batch that was brought from the device */
    seine_buffer output;          /* of such a batch, or a table's rows */
} seine_classify_thread;

#endif
