/* `filter` on one batch: from its verdicts to the text of its two sides. */
#ifndef SEINE_READS_SCREENER_H
#define SEINE_READS_SCREENER_H

#include "src/reads/samples.h"
#include "src/reads/verdicts.h"
#include "src/stages/consumer.h"

/* Mates count as two sequences. */
typedef struct {
    uint64_t seqs_in, seqs_out, seqs_unscreened, bp_in, bp_out;
    uint64_t has_failed;
} seine_screen_counts;

static inline void seine_screen_counts_add(seine_screen_counts *sum,
                                           const seine_screen_counts *more) {
    sum->seqs_in += more->seqs_in;
    sum->seqs_out += more->seqs_out;
    sum->seqs_unscreened += more->seqs_unscreened;
    sum->bp_in += more->bp_in;
    sum->bp_out += more->bp_out;
}

typedef struct {
    seine_index *index;
    const seine_screen_options *options;
    seine_rule rule;
    seine_service *service;
} seine_screening;

/* A feed's `own`. */
typedef struct {
    const seine_sample *sample;
    seine_outputs outputs;
    /* For each mate, the format that its outputs have begun in, and the file that began it. */
    char marks[2];
    const char *marked_by[2];

    pthread_mutex_t lock; /* guards the counts */
    seine_screen_counts counts;

    /* A read whose parts are coming waits for its verdict in a scratch file. */
    int spool_fd;
    uint64_t spooled_bytes, spooled_letters;
    seine_evidence evidence;
} seine_sample_run;

/* A worker's `own`. */
typedef struct {
    seine_judge_state judge;
    seine_buffer piece, renamed;
} seine_screener;

void seine_screener_free(seine_screener *screener);

/* A consumer's `check` and `work`. */
SEINE_MUST_CHECK seine_status seine_screen_source(const seine_screening *screening,
                                                  seine_sample_run *run,
                                                  const seine_source_view *view, seine_error *err);
SEINE_MUST_CHECK seine_status seine_screen_batch(const seine_screening *screening,
                                                 seine_worker *worker, seine_batch *batch,
                                                 seine_error *err);

#endif
