/* What a run of `filter` knows, as a whole and of each sample. */
#ifndef SEINE_READS_SCREENING_H
#define SEINE_READS_SCREENING_H

#include <jansson.h>

#include "src/pipeline/consumer.h"
#include "src/reads/bins.h"
#include "src/samples/samples.h"

/* Mates count as two sequences. */
typedef struct {
    uint64_t seqs_in, seqs_out, seqs_unscreened, bp_in, bp_out;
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
    seine_index *index; /* the index set's first */
    const seine_screen_options *options;
    seine_index_set index_set;
} seine_screening;

/* A feed's `own`. */
typedef struct {
    const seine_sample *sample;
    bool begins_outputs; /* whether this rank writes the outputs' headers */
    /* For each mate, the format that its outputs have begun in, and the file that began it. */
    char marks[2];
    const char *marked_by[2];

    pthread_mutex_t lock; /* guards the counts, and the making of bam_renames */
    seine_screen_counts counts;
    seine_index_counts *of_indexes;
    json_t *bam_renames; /* a seine_bam_renames or null for each of the two paths of each source */

    /* A read whose parts are coming waits for its verdict in a scratch file. */
    int spool_fd;
    uint64_t spooled_bytes, spooled_letters;
    seine_evidence *evidence; /* of each index */
} seine_sample_run;

#endif
