#include "src/samples/samples.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "src/io/lines.h"

/* A sample's kinds are compared each with each, so their number is limited. */
enum { MOST_KINDS = 32 };

void seine_samples_free(seine_samples *samples) {
    for (size_t i = 0; i < SEINE_COUNT(char *, samples->strings); i++)
        free(SEINE_ITEMS(char *, samples->strings)[i]);
    seine_buffer_free(&samples->strings);
    seine_buffer_free(&samples->sheet_text);
    seine_sheet_free(&samples->sheet);
    seine_run_files_free(&samples->found);
    free(samples->items);
    free(samples->lanes);
}

const char *seine_samples_keep(seine_samples *samples, const char *format, ...) {
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    bool made = seine_buffer_room(&samples->strings, sizeof text) &&
                vasprintf(&text, format, arguments) >= 0;
    va_end(arguments);
    samples->strings.failed |= !made;
    if (made) seine_buffer_add(&samples->strings, (const void *)&text, sizeof text);
    return made ? text : "";
}

/* A run, and what decides which others it is joined with. */
typedef struct {
    const seine_sheet_run *run;
    const seine_found_run *found;
    const char *platform;
    unsigned kind;
} sorted_run;

static sorted_run sort_key(const seine_sheet_run *run, const seine_found_run *found,
                           seine_joining by) {
    sorted_run key = {.run = run, .found = found, .platform = ""};
    if (by == SEINE_JOIN_ALL) return key;
    key.platform = run->platform;
    key.kind = (unsigned)run->is_long << 12 | (unsigned)run->column << 8 |
               (unsigned)!found->is_paired << 4 |
               (by == SEINE_JOIN_BY_KIND ? 0 : (unsigned)found->format);
    return key;
}

static int by_kind(const sorted_run *a, const sorted_run *b) {
    int order = strcmp(a->run->sample, b->run->sample);
    if (!order) order = (a->kind > b->kind) - (a->kind < b->kind);
    return order ? order : strcasecmp(a->platform, b->platform);
}

static int by_kind_and_place(const void *left, const void *right) {
    const sorted_run *a = left, *b = right;
    int order = by_kind(a, b);
    return order ? order : (a->run > b->run) - (a->run < b->run);
}

static const char *tag_of(const seine_sample *sample) {
    if (sample->run->is_long) return "long";
    if (sample->format != SEINE_FASTQ_READS)
        return sample->format == SEINE_BAM_READS ? "bam" : "fasta";
    return sample->lanes->paths[1] ? "paired" : "single";
}

static int by_sheet_name(const void *name, const void *sample) {
    return strcmp(name, ((const seine_sample *)sample)->run->sample);
}

/* By a sample of the sheet, or by a kind from `first` up to `sample`. */
static bool is_taken(const seine_samples *samples, const seine_sample *first,
                     const seine_sample *sample, const char *name) {
    for (; first < sample; first++)
        if (!strcmp(first->name, name)) return true;
    return bsearch(name, samples->items, samples->count, sizeof *sample, by_sheet_name) != NULL;
}

static seine_status name_kind(seine_samples *samples, seine_sample *sample, seine_error *err) {
    const char *name = sample->run->sample, *tag = tag_of(sample);
    const seine_sample *first = sample;
    while (first > samples->items && seine_have_one_sample(first - 1, sample))
        first--;
    if (sample - first >= MOST_KINDS)
        return seine_fail(err, "%s: line %zu: sample %s has over %d kinds of run",
                          samples->sheet.name, sample->run->line, name, MOST_KINDS);
    sample->name = first == sample ? name : seine_samples_keep(samples, "%s.%s", name, tag);
    for (unsigned number = 2; first != sample && is_taken(samples, first, sample, sample->name);
         number++)
        sample->name = seine_samples_keep(samples, "%s.%s%u", name, tag, number);
    return seine_buffer_check(&samples->strings, err);
}

static void add_lanes(const seine_listing *files, const seine_found_run *found,
                      seine_sample *sample, seine_source *to) {
    for (size_t i = 0; i < 2 * found->n_lanes; i++) {
        const char *path = seine_listing_path(files, 2 * found->first_lane + i);
        uint64_t size = seine_listing_size(files, 2 * found->first_lane + i);
        if (*path) to[i / 2].paths[i % 2] = path;
        sample->from_stream |= size == SEINE_STREAM_SIZE;
        sample->size_bytes = sample->from_stream ? 0 : sample->size_bytes + size;
    }
    sample->n_lanes += found->n_lanes;
}

/* Whether the runs that are joined should agree in a column. Files and run IDs need not. */
static bool describes_sample(const seine_sheet *sheet, size_t place, seine_joining by) {
    for (unsigned kind = 0; kind < SEINE_CELL_KINDS; kind++)
        if (sheet->places[kind] == place) return kind > SEINE_CELL_SAMPLE && by == SEINE_JOIN_ALL;
    const char *name = seine_sheet_row(sheet, 0)[place];
    return !strcasestr(name, "run") && !strcasestr(name, "lane") && !strcasestr(name, "md5");
}

/* Once for each column, with the first rows that differ in it. */
static void warn_of_conflicts(seine_context *context, const seine_sheet *sheet,
                              const sorted_run *sorted, size_t n_runs, seine_joining by) {
    for (size_t place = 0; place < sheet->n_columns; place++) {
        if (!describes_sample(sheet, place, by)) continue;
        for (const sorted_run *first = sorted, *one = sorted; one < sorted + n_runs; one++) {
            const char *given = seine_sheet_row(sheet, first->run->row)[place],
                       *own = seine_sheet_row(sheet, one->run->row)[place];
            if (by_kind(first, one) || !*given) first = one;
            if (first == one || !*own || !strcasecmp(given, own)) continue;
            seine_say(context, SEINE_WARNING,
                      "%s: lines %zu and %zu are joined as sample %s, but their %.100s is '%.100s' "
                      "and '%.100s'; give them different sample names to keep them apart",
                      sheet->name, first->run->line, one->run->line, one->run->sample,
                      seine_sheet_row(sheet, 0)[place], given, own);
            break;
        }
    }
}

static seine_status join_runs(seine_context *context, seine_joining by, seine_samples *samples,
                              seine_error *err) {
    const seine_sheet_run *runs = SEINE_ITEMS(seine_sheet_run, samples->sheet.runs);
    size_t n_runs = SEINE_COUNT(seine_sheet_run, samples->sheet.runs);
    sorted_run *sorted = calloc(n_runs, sizeof *sorted);
    if (!sorted) return seine_no_memory(err);
    for (size_t i = 0; i < n_runs; i++)
        sorted[i] = sort_key(runs + i, SEINE_ITEMS(seine_found_run, samples->found.runs) + i, by);
    qsort(sorted, n_runs, sizeof *sorted, by_kind_and_place);
    if (seine_is_root(context)) warn_of_conflicts(context, &samples->sheet, sorted, n_runs, by);
    seine_source *next = samples->lanes;
    for (size_t i = 0; i < n_runs; next += sorted[i++].found->n_lanes) {
        if (!i || by_kind(sorted + i - 1, sorted + i))
            samples->items[samples->count++] = (seine_sample){
                .run = sorted[i].run, .lanes = next, .format = sorted[i].found->format};
        add_lanes(&samples->found.files, sorted[i].found, samples->items + samples->count - 1,
                  next);
    }
    free(sorted);
    for (size_t i = 0; i < samples->count; i++)
        SEINE_TRY(name_kind(samples, samples->items + i, err));
    return SEINE_OK;
}

static void make_only_sample(const seine_samples_request *request, seine_samples *samples) {
    const seine_found_run *found = SEINE_ITEMS(seine_found_run, samples->found.runs);
    const char *name = request->name;
    const char *input = seine_listing_name(&samples->found.files, 0);
    if (!name && !request->may_be_unnamed) name = seine_is_dash(input) ? "stdin" : input;
    samples->items[samples->count++] =
        (seine_sample){.name = name, .lanes = samples->lanes, .format = found->format};
    add_lanes(&samples->found.files, found, samples->items, samples->lanes);
}

/* Rank 0 reads the sheet, which may be a pipe, and all ranks parse it. */
static seine_status all_read_sheet(seine_context *context, const char *path, seine_samples *samples,
                                   seine_error *err) {
    seine_sheet *sheet = &samples->sheet;
    char *text = NULL;
    seine_status status = seine_is_root(context)
                              ? seine_lines_read(path, SEINE_MAX_SHEET_BYTES, &text, err)
                              : SEINE_OK;
    if (text) seine_buffer_add_string(&samples->sheet_text, text);
    free(text);
    SEINE_TRY(seine_all_agree(&context->group, status, err));
    SEINE_TRY(seine_all_broadcast_buffer(&context->group, &samples->sheet_text, 0, err));
    *sheet = (seine_sheet){.name = path,
                           .names_reads = seine_cell_names_reads,
                           .names_folder = seine_cell_names_folder,
                           .user = path};
    SEINE_TRY(seine_all_agree(&context->group,
                              seine_sheet_parse(sheet, samples->sheet_text.data, err), err));
    if (sheet->n_commented && seine_is_root(context))
        seine_say(context, SEINE_WARNING,
                  "%s: line %zu starts with #, so its reads are left out (%zu such row%s); "
                  "put a sample name that starts with # in quotes",
                  path, sheet->first_commented_line, sheet->n_commented,
                  sheet->n_commented > 1 ? "s" : "");
    return seine_all_check_same(&context->group, &sheet->runs.size, sizeof sheet->runs.size,
                                "the sheet's rows", err);
}

seine_status seine_all_find_samples(seine_context *context, const seine_samples_request *request,
                                    seine_samples *samples, seine_error *err) {
    seine_group *group = &context->group;
    const seine_run_files *found = &samples->found;
    if (request->sheet_path && (request->inputs.paths.count || request->inputs.lists.count))
        return seine_invalid(err, "--samples takes no files of reads");
    if (request->sheet_path && request->name)
        return seine_invalid(err, "--name is for a single sample, and a sheet names its own");
    if (request->name && !*request->name) return seine_invalid(err, "--name cannot be empty");
    if (request->sheet_path) SEINE_TRY(all_read_sheet(context, request->sheet_path, samples, err));
    SEINE_TRY(seine_all_find_runs(context, request, &samples->sheet, &samples->found, err));
    SEINE_TRY(seine_all_alloc(group, SEINE_COUNT(seine_found_run, found->runs),
                              sizeof *samples->items, &samples->items, err));
    SEINE_TRY(seine_all_alloc(group, seine_listing_count(&found->files) / 2, sizeof *samples->lanes,
                              &samples->lanes, err));
    if (request->sheet_path)
        return seine_all_agree(group, join_runs(context, request->joining, samples, err), err);
    make_only_sample(request, samples);
    return SEINE_OK;
}

json_t *seine_json_sample_inputs(const seine_sample *sample) {
    json_t *inputs = json_array();
    for (size_t i = 0; i < 2 * sample->n_lanes; i++)
        if (sample->lanes[i / 2].paths[i % 2])
            json_array_append_new(inputs, seine_json_name(sample->lanes[i / 2].paths[i % 2]));
    return inputs;
}

bool seine_are_many_and_small(const seine_samples *samples, const seine_assignment *dealt,
                              size_t n_dealt, unsigned n_threads) {
    enum { SMALL_BYTES = 8 << 20 };
    for (size_t i = 0; i < n_dealt; i++) {
        const seine_sample *sample = samples->items + dealt[i].item;
        if (sample->from_stream || sample->size_bytes > SMALL_BYTES) return false;
    }
    return n_dealt >= 2ULL * n_threads;
}
