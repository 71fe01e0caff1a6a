/* The samples of a run, with their inputs and outputs. */
#ifndef SEINE_READS_SAMPLES_H
#define SEINE_READS_SAMPLES_H

#include "src/reads/bins.h"
#include "src/runtime/context.h"
#include "src/stages/batch.h"

/* The bins' slots follow these. */
enum { SEINE_OUT, SEINE_OUT2, SEINE_REST, SEINE_REST2 };
enum { SEINE_SAMPLE_OUTPUTS = SEINE_FIRST_BIN_SLOT + 2 * SEINE_MOST_BINS };

typedef struct {
    const char *name; /* null for the one sample of a command line */
    const seine_source *lanes;
    size_t n_lanes;
    const char *paths[SEINE_SAMPLE_OUTPUTS], *summary_path;
    uint64_t size_bytes;
    bool from_stream;
} seine_sample;

/* Starts zeroed. */
typedef struct {
    seine_sample *items;
    size_t count;
    seine_source *lanes;
    seine_buffer sheet, strings;
    bool are_whole; /* each has all its lanes, paired or not, and no outputs */
} seine_samples;

/* From the options or their sheet. Checks every path, and makes the output folders. Collective. */
SEINE_MUST_CHECK seine_status seine_all_make_samples(seine_context *context,
                                                     const seine_screen_options *options,
                                                     const seine_panel *panel,
                                                     seine_samples *samples, seine_error *err);
/* The samples of a sheet, whole. */
SEINE_MUST_CHECK seine_status seine_all_read_whole_samples(seine_context *context,
                                                           const char *sheet_path,
                                                           seine_samples *samples,
                                                           seine_error *err);
void seine_samples_free(seine_samples *samples);

#endif
