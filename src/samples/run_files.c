#include "src/samples/run_files.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "src/io/file_kind.h"
#include "src/runtime/inputs.h"
#include "src/samples/one_sample.h"

typedef struct {
    uint64_t device, inode;
    const seine_sheet_run *run;
    size_t number; /* in the listing */
} used_file;

typedef struct {
    seine_context *context;
    const seine_samples_request *request;
    seine_run_files *found;
    seine_buffer used; /* the sheet's files */
} finder;

void seine_run_files_free(seine_run_files *found) {
    seine_buffer_free(&found->runs);
    seine_listing_free(&found->files);
    seine_listing_free(&found->folders);
}

/* From the working folder, as nf-core has it, or else from the sheet's. */
static const char *locate(const char *sheet_path, const char *path, char beside[PATH_MAX]) {
    const char *slash = strrchr(sheet_path, '/');
    if (!path || path[0] == '/' || !slash || access(path, F_OK) == 0) return path;
    (void)snprintf(beside, PATH_MAX, "%.*s/%s", (int)(slash - sheet_path), sheet_path, path);
    return access(beside, F_OK) == 0 ? beside : path;
}

bool seine_cell_names_reads(const void *sheet_path, const char *cell) {
    char beside[PATH_MAX];
    const char *path = locate(sheet_path, cell, beside);
    struct stat facts;
    if (stat(path, &facts)) return false;
    if (!S_ISREG(facts.st_mode)) return S_ISFIFO(facts.st_mode);
    if (seine_named_as_sequence(path) || seine_named_as_bam(path)) return true;
    seine_file_kind kind = seine_file_kind_of(path);
    return kind != SEINE_FILE_OTHER && kind != SEINE_FILE_UNREADABLE;
}

bool seine_cell_names_folder(const void *sheet_path, const char *cell) {
    char beside[PATH_MAX];
    return seine_is_folder(locate(sheet_path, cell, beside));
}

/* `run` is null for a command line, whose files are checked with its outputs. */
static seine_status add_file(finder *self, const seine_sheet_run *run, const char *path,
                             seine_error *err) {
    seine_listing *files = &self->found->files;
    if (path && run) {
        struct stat facts;
        SEINE_TRY(seine_check_listed_path(path, err));
        if (access(path, R_OK) || stat(path, &facts)) return seine_fail_errno(err, "%s", path);
        used_file file = {.device = facts.st_dev,
                          .inode = facts.st_ino,
                          .run = run,
                          .number = seine_listing_count(files)};
        if (!S_ISCHR(facts.st_mode)) seine_buffer_add(&self->used, &file, sizeof file);
    }
    seine_listing_add(files, path ? path : "", path ? seine_size_of(path) : 0);
    return files->files.failed || files->paths.failed || self->used.failed ? seine_no_memory(err)
                                                                           : SEINE_OK;
}

/* Replaces the lanes with the files in their order, alone or in twos. */
static seine_status take_in_order(const seine_listing *files, size_t n_mates, seine_buffer *lanes,
                                  seine_error *err) {
    if (seine_listing_count(files) % n_mates)
        return seine_invalid(err, "pairs need an even number of files");
    lanes->size = 0;
    for (size_t i = 0; i < seine_listing_count(files); i += n_mates)
        seine_buffer_add(lanes, &(seine_lane_files){.first = i, .second = i + n_mates - 1},
                         sizeof(seine_lane_files));
    return seine_buffer_check(lanes, err);
}

static seine_status check_mixing(const finder *self, const seine_listing *files,
                                 const seine_buffer *lanes, seine_error *err) {
    if (self->request->mixing == SEINE_POOL_MIXED) return SEINE_OK;
    seine_error why;
    seine_status status = seine_check_one_sample(files, lanes, &why);
    if (status != SEINE_FAILED) return status ? seine_no_memory(err) : SEINE_OK;
    if (self->request->mixing == SEINE_REFUSE_MIXED)
        return seine_fail(err,
                          "%s; list each sample's files in a sheet, for --samples, or give --pool "
                          "if they are one sample",
                          why.message);
    seine_say(self->context, SEINE_WARNING, "%s; they are taken as one sample", why.message);
    return SEINE_OK;
}

/* Even files that stay unpaired are paired for the check, which must tell a mate's number from a
 * sample's. */
static seine_status find_lanes(const finder *self, const seine_listing *files,
                               seine_file_pairing pairing, seine_buffer *lanes, seine_error *err) {
    SEINE_TRY(pairing == SEINE_FILES_IN_PAIRS ? take_in_order(files, 2, lanes, err)
                                              : seine_pair_files(files, lanes, err));
    SEINE_TRY(check_mixing(self, files, lanes, err));
    if (pairing != SEINE_FILES_UNPAIRED) return SEINE_OK;
    for (size_t i = 0;
         self->request->mixing == SEINE_WARN_OF_MIXED && i < SEINE_COUNT(seine_lane_files, *lanes);
         i++) {
        seine_lane_files lane = SEINE_ITEMS(seine_lane_files, *lanes)[i];
        if (lane.first != lane.second && seine_listing_size(files, lane.first) != SEINE_STREAM_SIZE)
            seine_say(self->context, SEINE_WARNING,
                      "%s and %s seem to be mates, but are taken as single reads",
                      seine_listing_path(files, lane.first),
                      seine_listing_path(files, lane.second));
    }
    return take_in_order(files, 1, lanes, err);
}

static seine_status find_in_folder(finder *self, const char *folder, seine_listing *files,
                                   seine_buffer *lanes, seine_error *err) {
    const seine_samples_request *request = self->request;
    seine_listing *folders = &self->found->folders;
    seine_listing_add(folders, folder, 0);
    if (folders->files.failed || folders->paths.failed) return seine_no_memory(err);
    SEINE_TRY(seine_list_sample_folder(folder, request->mixing == SEINE_POOL_MIXED, files, err));
    SEINE_TRY(find_lanes(
        self, files, request->unpaired_folders ? SEINE_FILES_UNPAIRED : SEINE_FILES_PAIRED_BY_READS,
        lanes, err));
    return request->unpaired_folders || request->joining == SEINE_JOIN_ALL
               ? SEINE_OK
               : seine_check_all_paired_or_none(files, lanes, err);
}

static seine_status refuse_folders(const char *const *paths, size_t count, seine_error *err) {
    for (size_t i = 0; i < count; i++)
        if (seine_is_folder(paths[i]))
            return seine_fail(err,
                              "%s is a folder, which is a whole sample and has its mates inside; "
                              "give it alone, or list several samples in a sheet, for --samples",
                              paths[i]);
    return SEINE_OK;
}

static seine_status find_in_command_line(finder *self, seine_listing *files, seine_buffer *lanes,
                                         seine_error *err) {
    const seine_samples_request *request = self->request;
    seine_paths paths = request->inputs.paths;
    if (paths.count == 1 && !request->inputs.lists.count && seine_is_folder(paths.items[0]))
        return find_in_folder(self, paths.items[0], files, lanes, err);
    bool as_given = request->pairing != SEINE_FILES_PAIRED_BY_READS;
    if (as_given) SEINE_TRY(refuse_folders(paths.items, paths.count, err));
    SEINE_TRY(seine_listing_make(&request->inputs, files, err));
    /* A command that is told one file or one pair joins nothing. */
    size_t n_mates = request->pairing == SEINE_FILES_IN_PAIRS ? 2 : 1;
    if (as_given && seine_listing_count(files) == n_mates)
        return take_in_order(files, n_mates, lanes, err);
    return find_lanes(self, files, request->pairing, lanes, err);
}

static seine_status find_in_row(finder *self, const seine_sheet_run *run, seine_listing *files,
                                seine_buffer *lanes, seine_error *err) {
    char beside[2][PATH_MAX];
    const char *paths[] = {locate(self->request->sheet_path, run->paths[0], beside[0]),
                           locate(self->request->sheet_path, run->paths[1], beside[1])};
    size_t count = paths[1] ? 2 : 1;
    if (count == 1 && seine_is_folder(paths[0])) {
        SEINE_TRY(find_in_folder(self, paths[0], files, lanes, err));
        return run->column != SEINE_CELL_READS &&
                       SEINE_COUNT(seine_lane_files, *lanes) < seine_listing_count(files)
                   ? seine_fail(err, "%s holds pairs, so it belongs under fastq_1", paths[0])
                   : SEINE_OK;
    }
    SEINE_TRY(refuse_folders(paths, count, err));
    for (size_t i = 0; i < count; i++)
        seine_listing_add(files, paths[i], 0);
    if (files->files.failed || files->paths.failed) return seine_no_memory(err);
    return take_in_order(files, count, lanes, err);
}

static seine_status add_lanes(finder *self, const seine_sheet_run *run, const seine_listing *files,
                              const seine_buffer *lanes, seine_error *err) {
    const seine_lane_files *first = SEINE_ITEMS(seine_lane_files, *lanes);
    seine_cell_kind column = run ? run->column : SEINE_CELL_READS;
    seine_found_run found = {
        .first_lane = seine_listing_count(&self->found->files) / 2,
        .n_lanes = SEINE_COUNT(seine_lane_files, *lanes),
        .format = seine_read_format_of(seine_listing_path(files, first->first),
                                       column == SEINE_CELL_FASTA ? SEINE_FASTA_READS
                                       : column == SEINE_CELL_BAM ? SEINE_BAM_READS
                                                                  : SEINE_FASTQ_READS),
        .is_paired = first->second != first->first};
    for (const seine_lane_files *lane = first; lane < first + found.n_lanes; lane++) {
        bool is_pair = lane->second != lane->first;
        SEINE_TRY(add_file(self, run, seine_listing_path(files, lane->first), err));
        SEINE_TRY(
            add_file(self, run, is_pair ? seine_listing_path(files, lane->second) : NULL, err));
    }
    seine_listing *all = &self->found->files;
    const seine_listing *named =
        seine_listing_count(&self->found->folders) ? &self->found->folders : files;
    if (!run) seine_listing_set_name(all, 0, seine_listing_name(named, 0));
    seine_buffer_add(&self->found->runs, &found, sizeof found);
    return all->paths.failed ? seine_no_memory(err) : seine_buffer_check(&self->found->runs, err);
}

static seine_status add_run(finder *self, const seine_sheet_run *run, seine_error *err) {
    seine_listing files = {.of_reads = true};
    seine_buffer lanes = {0};
    seine_status status = run ? find_in_row(self, run, &files, &lanes, err)
                              : find_in_command_line(self, &files, &lanes, err);
    if (!status) seine_warn_of_odd_files(self->context, &files);
    if (!status) status = add_lanes(self, run, &files, &lanes, err);
    if (status && run)
        seine_error_prefix(err, "%s: line %zu: sample %s", self->request->sheet_path, run->line,
                           run->sample);
    seine_listing_free(&files);
    seine_buffer_free(&lanes);
    return status;
}

static int by_file_and_sample(const void *left, const void *right) {
    const used_file *a = left, *b = right;
    if (a->device != b->device) return a->device < b->device ? -1 : 1;
    if (a->inode != b->inode) return a->inode < b->inode ? -1 : 1;
    int order = strcmp(a->run->sample, b->run->sample);
    return order ? order : (a->number > b->number) - (a->number < b->number);
}

/* One file given as both mates is left to the check of paths, which has a message for that. */
static seine_status check_repeats(finder *self, seine_error *err) {
    used_file *all = SEINE_ITEMS(used_file, self->used);
    size_t count = SEINE_COUNT(used_file, self->used);
    if (count) qsort(all, count, sizeof *all, by_file_and_sample);
    const used_file *first = NULL;
    for (size_t i = 1; i < count; i++) {
        const used_file *a = all + i - 1, *b = all + i;
        if (a->device == b->device && a->inode == b->inode && a->number / 2 != b->number / 2 &&
            !strcmp(a->run->sample, b->run->sample) && (!first || b->number < first->number))
            first = b;
    }
    if (!first) return SEINE_OK;
    return seine_fail(err, "%s: line %zu: sample %s has %s twice", self->request->sheet_path,
                      first->run->line, first->run->sample,
                      seine_listing_path(&self->found->files, first->number));
}

static seine_status find_runs(finder *self, const seine_sheet *sheet, seine_error *err) {
    if (!self->request->sheet_path) return add_run(self, NULL, err);
    for (size_t i = 0; i < SEINE_COUNT(seine_sheet_run, sheet->runs); i++)
        SEINE_TRY(add_run(self, SEINE_ITEMS(seine_sheet_run, sheet->runs) + i, err));
    return check_repeats(self, err);
}

seine_status seine_all_find_runs(seine_context *context, const seine_samples_request *request,
                                 const seine_sheet *sheet, seine_run_files *found,
                                 seine_error *err) {
    finder self = {.context = context, .request = request, .found = found};
    seine_status status = seine_is_root(context) ? find_runs(&self, sheet, err) : SEINE_OK;
    seine_buffer_free(&self.used);
    SEINE_TRY(seine_all_agree(&context->group, status, err));
    SEINE_TRY(seine_all_broadcast_buffer(&context->group, &found->runs, 0, err));
    SEINE_TRY(seine_all_broadcast_buffer(&context->group, &found->files.files, 0, err));
    return seine_all_broadcast_buffer(&context->group, &found->files.paths, 0, err);
}
