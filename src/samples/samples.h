/* The samples of a command, from its files, folder or sheet. Every command that reads samples gets
 * them here. */
#ifndef SEINE_SAMPLES_SAMPLES_H
#define SEINE_SAMPLES_SAMPLES_H

#include "src/base/assign.h"
#include "src/runtime/report.h"
#include "src/samples/run_files.h"
#include "src/stages/batch.h"

/* They come in pairs, for mates, and the last slot is the summary's. */
enum { SEINE_SAMPLE_OUTPUTS = SEINE_MAX_OUTPUTS - 2 };

/* Lanes that share their outputs. A sheet's sample with several kinds of run is several of these,
 * which are neighbours: NAME, and then NAME.single, NAME.long and so on. */
typedef struct {
    const char *name;           /* null only if the request allows it */
    const seine_sheet_run *run; /* the first; null without a sheet */
    const seine_source *lanes;
    size_t n_lanes;
    seine_read_format format;
    const char *paths[SEINE_SAMPLE_OUTPUTS], *summary_path, *record_path;
    uint64_t size_bytes;
    bool from_stream;
} seine_sample;

/* Starts zeroed. */
typedef struct {
    seine_sample *items;
    size_t count;
    seine_source *lanes;
    seine_sheet sheet;
    seine_run_files found;
    const char *clean_sheet_path;
    seine_buffer sheet_text, strings;
} seine_samples;

/* The samples come in the order of their names, with no outputs yet. They borrow from the request's
 * strings. */
SEINE_MUST_CHECK seine_status seine_all_find_samples(seine_context *context,
                                                     const seine_samples_request *request,
                                                     seine_samples *samples, seine_error *err);
/* A string that lives as long as the samples. Failure shows in `strings`. */
SEINE_PRINTF(2) const char *seine_samples_keep(seine_samples *samples, const char *format, ...);
void seine_samples_free(seine_samples *samples);

/* The paths of a sample's files, for a summary. */
json_t *seine_json_sample_inputs(const seine_sample *sample);

/* For dealing the samples over the ranks. Only rank 0 has the streams. */
static inline seine_assignment seine_sample_assignment(const seine_samples *samples,
                                                       size_t number) {
    const seine_sample *sample = samples->items + number;
    return (seine_assignment){
        .item = number, .size = sample->size_bytes, .rank = sample->from_stream ? 0 : -1};
}

/* Whether the dealt samples are best given a thread each. A small one is too few batches to keep
 * two threads busy. */
bool seine_are_many_and_small(const seine_samples *samples, const seine_assignment *dealt,
                              size_t n_dealt, unsigned n_threads);

/* Whether both are kinds of one sample of a sheet. */
static inline bool seine_have_one_sample(const seine_sample *one, const seine_sample *other) {
    return !strcmp(one->run->sample, other->run->sample);
}

#endif
