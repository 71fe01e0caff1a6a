#include "src/reads/sample_checks.h"

#include "src/reads/bam_output.h"
#include "src/reads/source_checks.h"

static const char *format_name(char mark) { return mark == '>' ? "FASTA" : "FASTQ"; }

static seine_status check_formats(seine_sample_run *run, const seine_source_view *view,
                                  seine_error *err) {
    const char *const *paths = run->sample->paths;
    bool mates_apart = true;
    for (unsigned slot = 0; slot < SEINE_SAMPLE_OUTPUTS; slot += 2)
        mates_apart &= !paths[slot] || paths[slot + 1];
    for (unsigned mate = 0; mate < 2 && view->heads[mate]; mate++) {
        unsigned place = mates_apart ? mate : 0;
        char mark = view->heads[mate]->mark;
        if (mark && !run->marks[place]) {
            run->marks[place] = mark;
            run->marked_by[place] = view->names[mate];
        }
        if (mark && mark != run->marks[place])
            return seine_fail(err,
                              "%s is %s and %s is %s, and no program could read one output of "
                              "both; give them outputs of their own, or convert one",
                              run->marked_by[place], format_name(run->marks[place]),
                              view->names[mate], format_name(mark));
    }
    return SEINE_OK;
}

static seine_status check_bam(const seine_screening *screening, const seine_feed *feed,
                              const seine_source_view *view, seine_error *err) {
    const char *path = seine_first_bam_output(feed);
    for (unsigned mate = 0; path && mate < 2 && view->heads[mate]; mate++)
        if (!view->heads[mate]->is_bam)
            return seine_fail(err,
                              "%s: BAM is written only from BAM, and %s is none; name the output "
                              ".fastq.gz, or convert with `samtools import`",
                              path, view->names[mate]);
    if (!path || view->source != feed->sources || !((seine_sample_run *)feed->own)->begins_outputs)
        return SEINE_OK;
    return seine_write_bam_headers(screening, feed, view, err);
}

seine_status seine_check_sample_source(const seine_screening *screening, seine_feed *feed,
                                       const seine_source_view *view, seine_error *err) {
    seine_sample_run *run = feed->own;
    const seine_screen_options *options = screening->options;
    const char *const *paths = run->sample->paths;
    if (view->heads[0]->is_malformed && !view->heads[0]->n_rows) return SEINE_OK;
    SEINE_TRY(seine_check_alphabet(screening->index, view, err));
    if (!options->no_name_check) SEINE_TRY(seine_check_mates_differ(view, err));
    if (!view->paired && view->heads[0]->mark && (paths[SEINE_OUT2] || paths[SEINE_REST2]))
        return seine_invalid(
            err, "-O and --rest2 need pairs: give two files of reads, or --interleaved");
    if (view->paired && !view->heads[1] && !options->interleaved && !view->heads[0]->is_bam)
        seine_say(screening->index->context, SEINE_NOTE,
                  "%s is interleaved, so it is screened as pairs (--single judges each read alone)",
                  view->names[0]);
    SEINE_TRY(check_formats(run, view, err));
    return check_bam(screening, feed, view, err);
}
