#include "src/samples/sample_paths.h"

#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "src/io/suffixes.h"

const char *seine_suffix_of_format(seine_read_format format) {
    static const char *const suffixes[] = {[SEINE_FASTQ_READS] = ".fastq.gz",
                                           [SEINE_FASTA_READS] = ".fasta.gz",
                                           [SEINE_BAM_READS] = ".bam"};
    return suffixes[format];
}

void seine_name_reads_outputs(seine_samples *samples, seine_sample *sample, unsigned slot,
                              const char *folder, const char *stem, const char *tag,
                              const char *suffix) {
    bool is_split = sample->lanes->paths[1] != NULL;
    for (unsigned mate = 0; folder && mate < 1U + is_split; mate++)
        sample->paths[slot + mate] =
            seine_samples_keep(samples, "%s/%s%s%s%s%s", folder, stem,
                               !is_split ? ""
                               : mate    ? "_R2"
                                         : "_R1",
                               tag, *suffix == '.' || !*suffix ? "" : ".", suffix);
}

const char *seine_name_after_sheet(seine_samples *samples, const char *folder, const char *ending) {
    const char *path = samples->sheet.name, *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    if (seine_is_dash(path) || seine_is_descriptor(path)) name = "samples";
    size_t size = seine_unpacked_length(name);
    const char *dot = memrchr(name, '.', size);
    if (dot && dot > name) size = (size_t)(dot - name);
    return seine_samples_keep(samples, "%s/%.*s.%s", folder, (int)size, name, ending);
}

seine_status seine_make_folder(const char *path, seine_error *err) {
    char *partial = path ? strdup(path) : NULL;
    for (char *slash = partial; slash && *slash && (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        (void)mkdir(partial, 0777);
    }
    free(partial);
    if (!path || mkdir(path, 0777) == 0 || errno == EEXIST) return SEINE_OK;
    return seine_fail_errno(err, "%s: cannot make the folder", path);
}

/* The whole path of the nearest of `path` and its parents that is a folder. */
static bool find_folder(const char *path, char whole[PATH_MAX]) {
    char copy[PATH_MAX];
    (void)snprintf(copy, sizeof copy, "%s", path);
    char *at = copy;
    while (!seine_is_folder(at) && strcmp(at, ".") != 0 && strcmp(at, "/") != 0)
        at = dirname(at);
    return realpath(at, whole) != NULL;
}

seine_status seine_check_outside_inputs(const seine_samples *samples, const char *output,
                                        seine_error *err) {
    char place[PATH_MAX], input[PATH_MAX];
    if (seine_is_dash(output) || seine_is_descriptor(output) || !find_folder(output, place))
        return SEINE_OK;
    for (size_t i = 0; i < seine_listing_count(&samples->found.folders); i++) {
        const char *folder = seine_listing_path(&samples->found.folders, i);
        size_t size = realpath(folder, input) ? strlen(input) : 0;
        if (size && !strncmp(place, input, size) && (!place[size] || place[size] == '/'))
            return seine_fail(err,
                              "%s is inside %s, where it would be taken for more of that sample's "
                              "reads; put the output elsewhere",
                              output, folder);
    }
    return SEINE_OK;
}

static void add_sample_paths(seine_path_check *check, const seine_sample *sample,
                             uint64_t table_slots) {
    for (const seine_source *lane = sample->lanes; lane < sample->lanes + sample->n_lanes; lane++) {
        if (lane->paths[1] && seine_same_file(lane->paths[0], lane->paths[1]) && !check->status)
            check->status =
                seine_fail(&check->err, "%s and %s are the same file, so they cannot be mates",
                           lane->paths[0], lane->paths[1]);
        for (unsigned mate = 0; mate < 2 && !lane->run.sequences; mate++)
            seine_path_check_input(check, lane->paths[mate]);
    }
    for (unsigned slot = 0; slot < SEINE_SAMPLE_OUTPUTS; slot++)
        if (table_slots >> slot & 1)
            seine_path_check_output(check, sample->paths[slot]);
        else
            seine_path_check_reads_output(check, sample->paths[slot]);
    seine_path_check_output(check, sample->summary_path);
    seine_path_check_output(check, sample->record_path);
}

void seine_path_check_samples(seine_path_check *check, const seine_samples *samples,
                              uint64_t table_slots) {
    seine_path_check_input(check, samples->sheet.name);
    for (size_t i = 0; i < samples->count; i++)
        add_sample_paths(check, samples->items + i, table_slots);
}
