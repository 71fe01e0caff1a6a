#include "src/reads/samples.h"

#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "src/io/claims.h"
#include "src/io/file_kind.h"
#include "src/io/lines.h"
#include "src/io/listing.h"
#include "src/reads/sheet.h"

void seine_samples_free(seine_samples *samples) {
    for (size_t i = 0; i < SEINE_COUNT(char *, samples->strings); i++)
        free(SEINE_ITEMS(char *, samples->strings)[i]);
    seine_buffer_free(&samples->strings);
    seine_buffer_free(&samples->sheet);
    free(samples->items);
    free(samples->lanes);
}

/* A string that lives as long as the samples. Failure shows in `strings`. */
SEINE_PRINTF(2) static const char *keep(seine_samples *samples, const char *format, ...) {
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    bool made = seine_buffer_room(&samples->strings, sizeof text) &&
                vasprintf(&text, format, arguments) >= 0;
    va_end(arguments);
    samples->strings.failed |= !made;
    if (made) seine_buffer_add(&samples->strings, &text, sizeof text);
    return made ? text : "";
}

static seine_status from_options(const seine_screen_options *options, seine_samples *samples,
                                 seine_error *err) {
    if (options->interleaved && options->reads[1])
        return seine_invalid(err, "--interleaved takes one file of reads");
    if (options->rest[1] && !options->rest[0]) return seine_invalid(err, "--rest2 needs --rest");
    if (options->sheet_suffix && !options->bins_folder)
        return seine_invalid(err, "--suffix needs --samples or --bins");
    bool has_only_bins = options->bins_folder && !options->out[1];
    samples->items = calloc(1, sizeof *samples->items);
    samples->lanes = calloc(1, sizeof *samples->lanes);
    if (!samples->items || !samples->lanes) return seine_no_memory(err);
    *samples->lanes =
        (seine_source){{options->reads[0] ? options->reads[0] : "-", options->reads[1]}};
    samples->items[samples->count++] =
        (seine_sample){.lanes = samples->lanes,
                       .n_lanes = 1,
                       .paths = {options->out[0] || has_only_bins ? options->out[0] : "-",
                                 options->out[1], options->rest[0], options->rest[1]}};
    return SEINE_OK;
}

/* From the working folder, as nf-core has it, or else from the sheet's. */
static const char *locate(const char *sheet_path, const char *path, char beside[PATH_MAX]) {
    const char *slash = strrchr(sheet_path, '/');
    if (path[0] == '/' || !slash || access(path, F_OK) == 0) return path;
    (void)snprintf(beside, PATH_MAX, "%.*s/%s", (int)(slash - sheet_path), sheet_path, path);
    return access(beside, F_OK) == 0 ? beside : path;
}

static bool names_reads(const void *sheet_path, const char *cell) {
    char beside[PATH_MAX];
    const char *path = locate(sheet_path, cell, beside);
    struct stat facts;
    if (stat(path, &facts)) return false;
    return S_ISFIFO(facts.st_mode) ||
           (S_ISREG(facts.st_mode) && (seine_named_as_sequence(path) || seine_named_as_bam(path) ||
                                       seine_content_of(path) == SEINE_HOLDS_SEQUENCE));
}

static void name_outputs(seine_samples *samples, const seine_screen_options *options,
                         const char *stem, seine_sample *sample) {
    const char *suffix = options->sheet_suffix ? options->sheet_suffix : ".fastq.gz";
    const char *folders[] = {options->out[0] ? options->out[0] : ".", options->rest[0]},
               *tags[] = {"", ".rest"};
    bool split = sample->lanes->paths[1] != NULL;
    for (unsigned side = 0; side < 2 && folders[side]; side++)
        for (unsigned mate = 0; mate < (split ? 2U : 1U); mate++)
            sample->paths[2 * side + mate] =
                keep(samples, "%s/%s%s%s%s%s", folders[side], stem,
                     !split ? ""
                     : mate ? "_R2"
                            : "_R1",
                     tags[side], *suffix == '.' || !*suffix ? "" : ".", suffix);
    sample->summary_path = keep(samples, "%s/%s.summary_mqc.json", folders[0], sample->name);
}

static void name_bins(seine_samples *samples, const seine_screen_options *options,
                      const seine_panel *panel, seine_sample *sample) {
    const char *suffix = options->sheet_suffix ? options->sheet_suffix : ".fastq.gz";
    bool split = sample->lanes->paths[1] != NULL;
    for (unsigned bin = 0; bin < seine_bin_count(panel); bin++)
        for (unsigned mate = 0; seine_bin_classes(options, bin) && mate < 1U + split; mate++)
            sample->paths[seine_bin_slot(bin) + mate] = keep(
                samples, "%s/%s%s%s%s%s%s", options->bins_folder, sample->name ? sample->name : "",
                sample->name ? "." : "", seine_bin_name(panel, bin),
                !split ? ""
                : mate ? "_R2"
                       : "_R1",
                *suffix == '.' || !*suffix ? "" : ".", suffix);
}

typedef struct {
    uint64_t device, inode;
    const seine_sheet_row *row;
    const char *path;
} lane_file;

static seine_status find_lane(seine_samples *samples, const char *sheet_path,
                              const seine_sheet_row *row, seine_source *lane, seine_buffer *files,
                              seine_error *err) {
    for (unsigned mate = 0; mate < 2 && row->paths[mate]; mate++) {
        char beside[PATH_MAX];
        const char *path = locate(sheet_path, row->paths[mate], beside);
        struct stat facts;
        SEINE_TRY(seine_check_listed_path(path, err));
        if (access(path, R_OK) || stat(path, &facts)) return seine_fail_errno(err, "%s", path);
        lane->paths[mate] = path == beside ? keep(samples, "%s", beside) : path;
        lane_file file = {
            .device = facts.st_dev, .inode = facts.st_ino, .row = row, .path = lane->paths[mate]};
        if (!S_ISCHR(facts.st_mode)) seine_buffer_add(files, &file, sizeof file);
    }
    return seine_buffer_check(files, err);
}

static int by_file(const void *left, const void *right) {
    const lane_file *a = left, *b = right;
    if (a->device != b->device) return a->device < b->device ? -1 : 1;
    if (a->inode != b->inode) return a->inode < b->inode ? -1 : 1;
    return (a->row > b->row) - (a->row < b->row);
}

/* A sample's rows are neighbours, so after sorting so are two uses of one file. */
static seine_status check_repeats(const char *sheet_path, seine_buffer *files, seine_error *err) {
    lane_file *all = SEINE_ITEMS(lane_file, *files);
    if (files->size) qsort(all, SEINE_COUNT(lane_file, *files), sizeof *all, by_file);
    for (size_t i = 1; i < SEINE_COUNT(lane_file, *files); i++) {
        const lane_file *a = all + i - 1, *b = all + i;
        if (a->device == b->device && a->inode == b->inode && a->row != b->row &&
            !strcmp(a->row->sample, b->row->sample))
            return seine_fail(err, "%s: line %zu: sample %s has %s twice", sheet_path, b->row->line,
                              b->row->sample, a->path);
    }
    return SEINE_OK;
}

/* The single lanes of a sample that also has paired ones are screened as NAME.single. */
static seine_status from_rows(const seine_screen_options *options, const seine_sheet_row *rows,
                              size_t n_rows, seine_samples *samples, seine_error *err) {
    samples->items = calloc(n_rows, sizeof *samples->items);
    samples->lanes = calloc(n_rows, sizeof *samples->lanes);
    if (!samples->items || !samples->lanes) return seine_no_memory(err);
    seine_buffer files = {0};
    seine_status status = SEINE_OK;
    for (size_t i = 0; i < n_rows && !status; i++) {
        const char *name = rows[i].sample;
        status = find_lane(samples, options->sheet_path, rows + i, samples->lanes + i, &files, err);
        if (status)
            seine_error_prefix(err, "%s: line %zu: sample %s", options->sheet_path, rows[i].line,
                               name);
        bool same_name = i && !strcmp(name, rows[i - 1].sample);
        if (!same_name || (!samples->are_whole && !rows[i].paths[1] != !rows[i - 1].paths[1])) {
            seine_sample *sample = samples->items + samples->count++;
            *sample = (seine_sample){.name = same_name ? keep(samples, "%s.single", name) : name,
                                     .lanes = samples->lanes + i};
            if (!samples->are_whole) name_outputs(samples, options, name, sample);
        }
        samples->items[samples->count - 1].n_lanes++;
    }
    if (!status) status = check_repeats(options->sheet_path, &files, err);
    seine_buffer_free(&files);
    return status ? status : seine_buffer_check(&samples->strings, err);
}

/* Rank 0 reads the sheet, which may be a pipe, and all ranks parse it. */
static seine_status from_sheet(seine_context *context, const seine_screen_options *options,
                               seine_samples *samples, seine_error *err) {
    if (options->reads[0] || options->out[1] || options->rest[1])
        return seine_invalid(
            err, "--samples takes no files of reads, -O or --rest2; -o and --rest name folders");
    char *text = NULL;
    seine_status status =
        seine_is_root(context)
            ? seine_lines_read(options->sheet_path, SEINE_MAX_SHEET_BYTES, &text, err)
            : SEINE_OK;
    if (text) seine_buffer_add_string(&samples->sheet, text);
    free(text);
    SEINE_TRY(seine_all_agree(&context->group, status, err));
    SEINE_TRY(seine_all_broadcast_buffer(&context->group, &samples->sheet, 0, err));
    seine_sheet sheet = {
        .name = options->sheet_path, .names_reads = names_reads, .user = options->sheet_path};
    status = seine_sheet_parse(&sheet, samples->sheet.data, err);
    if (!status)
        status = from_rows(options, SEINE_ITEMS(seine_sheet_row, sheet.rows),
                           SEINE_COUNT(seine_sheet_row, sheet.rows), samples, err);
    if (!status && sheet.n_commented && seine_is_root(context))
        seine_say(context, SEINE_WARNING,
                  "%s: line %zu starts with #, so its reads are left out (%zu such row%s); "
                  "put a sample name that starts with # in quotes",
                  sheet.name, sheet.first_commented_line, sheet.n_commented,
                  sheet.n_commented > 1 ? "s" : "");
    seine_buffer_free(&sheet.rows);
    return status;
}

static seine_status make_folder(const char *path, seine_error *err) {
    char *partial = path ? strdup(path) : NULL;
    for (char *slash = partial; slash && *slash && (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        (void)mkdir(partial, 0777);
    }
    free(partial);
    if (!path || mkdir(path, 0777) == 0 || errno == EEXIST) return SEINE_OK;
    return seine_fail_errno(err, "%s: cannot make the folder", path);
}

static void claim_sample(seine_claims *claims, seine_sample *sample) {
    for (const seine_source *lane = sample->lanes; lane < sample->lanes + sample->n_lanes; lane++) {
        if (lane->paths[1] && seine_same_file(lane->paths[0], lane->paths[1]) && !claims->status)
            claims->status =
                seine_fail(&claims->err, "%s and %s are the same file, so they cannot be mates",
                           lane->paths[0], lane->paths[1]);
        for (unsigned mate = 0; mate < 2; mate++)
            seine_claim_input(claims, lane->paths[mate]);
    }
    for (unsigned slot = 0; slot < SEINE_SAMPLE_OUTPUTS; slot++)
        seine_claim_reads_output(claims, sample->paths[slot]);
    seine_claim_output(claims, sample->summary_path);
}

static seine_status check_paths(const seine_context *context, const seine_screen_options *options,
                                const seine_panel *panel, const seine_samples *samples,
                                seine_error *err) {
    seine_claims claims = {.refuse_stdout = seine_has_peers(context)};
    if (options->sheet_path) {
        SEINE_TRY(make_folder(options->out[0], err));
        SEINE_TRY(make_folder(options->rest[0], err));
    }
    SEINE_TRY(make_folder(options->bins_folder, err));
    for (size_t i = 0; i < panel->count; i++)
        seine_claim_input(&claims, panel->indexes[i]->path);
    seine_claim_input(&claims, options->sheet_path);
    seine_claim_output(&claims, options->summary_path);
    for (size_t i = 0; i < samples->count; i++)
        claim_sample(&claims, samples->items + i);
    return seine_claims_check(&claims, err);
}

/* Sizes decide the deal, so all ranks take rank 0's. */
static void measure(seine_context *context, seine_sample *sample) {
    uint64_t size = 0;
    for (size_t i = 0;
         seine_is_root(context) && i < 2 * sample->n_lanes && size != SEINE_STREAM_SIZE; i++) {
        const char *path = sample->lanes[i / 2].paths[i % 2];
        uint64_t more = path ? seine_size_of(path) : 0;
        size = more == SEINE_STREAM_SIZE ? more : size + more;
    }
    seine_all_broadcast(&context->group, &size, sizeof size, 0);
    sample->from_stream = size == SEINE_STREAM_SIZE;
    sample->size_bytes = sample->from_stream ? 0 : size;
}

seine_status seine_all_make_samples(seine_context *context, const seine_screen_options *options,
                                    const seine_panel *panel, seine_samples *samples,
                                    seine_error *err) {
    seine_status status = options->sheet_path ? from_sheet(context, options, samples, err)
                                              : from_options(options, samples, err);
    for (size_t i = 0; !status && i < samples->count; i++)
        name_bins(samples, options, panel, samples->items + i);
    if (!status) status = seine_buffer_check(&samples->strings, err);
    if (!status && seine_is_root(context))
        status = check_paths(context, options, panel, samples, err);
    SEINE_TRY(seine_all_agree(&context->group, status, err));
    for (size_t i = 0; i < samples->count; i++)
        measure(context, samples->items + i);
    return SEINE_OK;
}

seine_status seine_all_read_whole_samples(seine_context *context, const char *sheet_path,
                                          seine_samples *samples, seine_error *err) {
    seine_screen_options options = {.sheet_path = sheet_path};
    samples->are_whole = true;
    SEINE_TRY(seine_all_agree(&context->group, from_sheet(context, &options, samples, err), err));
    for (size_t i = 0; i < samples->count; i++)
        measure(context, samples->items + i);
    return SEINE_OK;
}
