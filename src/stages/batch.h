/* What a consumer is given, and where it leaves its results. */
#ifndef SEINE_STAGES_BATCH_H
#define SEINE_STAGES_BATCH_H

#include "src/io/listed.h"
#include "src/io/output.h"
#include "src/stages/bundle.h"
#include "src/stages/sequence_source.h"

/* One file, or two of mates. */
typedef struct {
    const char *paths[2];
    seine_bundle *bundle;   /* instead of them */
    seine_sequence_run run; /* or this, and the first path is only for messages */
} seine_source;

static inline seine_source seine_listed_source(const seine_listing *listing, size_t i) {
    const seine_listed *file = SEINE_ITEMS(seine_listed, listing->files) + i;
    return (seine_source){.paths = {seine_listing_path(listing, i)},
                          .run = {.sequences = listing->sequences,
                                  .first = file->first_sequence,
                                  .end = file->first_sequence + file->n_sequences}};
}

/* Sources that are read one after another, into the same outputs. */
typedef struct {
    size_t number;
    const seine_source *sources;
    size_t n_sources;
    /* Null for none. With several ranks only rank 0 has them open; the others have the paths. */
    seine_outputs *outputs;
    const char *const *output_paths;
    unsigned n_outputs;
    seine_text header; /* goes before the first result of output 0 */
    void *own;         /* the consumer's */
} seine_feed;

/* Where the encoded bytes for one output lie in their batch's memory. */
typedef struct {
    size_t offset, size;
    bool on_device;
} seine_result;

/* Whole reads or pairs, or else one part of a long record. */
typedef struct seine_batch {
    seine_feed *feed;
    const seine_source *source;
    seine_fragments fragments;
    uint64_t text_bytes[2]; /* at most, of each mate */
    bool is_bam[2];         /* of each file */
    /* If one is: the fragments and their bytes before they were spelled as FASTQ. */
    seine_fragments unspelled;
    uint64_t unspelled_bytes[2];
    uint64_t fragments_before, fragments_before_in_source;
    const seine_part *part;
    /* The results lie end to end, so that their memory does not grow with the number of outputs. */
    seine_result results[SEINE_MAX_OUTPUTS];
    seine_buffer host_results;
    seine_memory device_results;
    void *own; /* the consumer's; unlike the fragments and the part, it lasts until `collect` */

    /* These belong to the pipeline's lock. */
    const seine_text_route *route;
    seine_text_chunk *chunks[2];
    uint64_t unwritten; /* a bit for each output */
    bool worked;
    bool is_shared; /* its results are appended with other ranks' */
    seine_status status;
    seine_error err;
    struct seine_batch *next;
} seine_batch;

typedef struct {
    seine_batch *first, *last;
    unsigned count;
} seine_batch_queue;

static inline void seine_batches_push(seine_batch_queue *queue, seine_batch *batch) {
    batch->next = NULL;
    *(queue->count++ ? &queue->last->next : &queue->first) = batch;
    queue->last = batch;
}

static inline seine_batch *seine_batches_pop(seine_batch_queue *queue) {
    seine_batch *batch = queue->first;
    queue->first = batch->next;
    queue->count--;
    return batch;
}

#endif
