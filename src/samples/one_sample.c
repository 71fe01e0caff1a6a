#include "src/samples/one_sample.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "src/io/file.h"
#include "src/io/file_kind.h"
#include "src/io/path_check.h"
#include "src/samples/sample_folder.h"
#include "src/samples/sample_names.h"

/* The sample that the first file names, and the one that the current file names. */
typedef struct {
    const char *first_path;
    seine_buffer first, own;
} comparison;

static bool agrees(comparison *self, const char *path) {
    if (!self->first_path) {
        self->first_path = path;
        seine_buffer_add(&self->first, self->own.data, self->own.size);
    }
    return self->first.failed || self->own.failed ||
           (self->first.size == self->own.size &&
            (!self->own.size || !memcmp(self->first.data, self->own.data, self->own.size)));
}

static seine_status end_comparison(comparison *self, seine_status status, seine_error *err) {
    if (self->first.failed || self->own.failed) status = seine_no_memory(err);
    seine_buffer_free(&self->first);
    seine_buffer_free(&self->own);
    return status;
}

typedef struct {
    comparison words;
    char folder[PATH_MAX], real_folder[PATH_MAX]; /* of the last file */
    long first_number;
    const char *other_number; /* a file that differs from the first in its last number alone */
    bool has_zero, has_one;
} name_check;

/* Folders count too, as in patientA/reads.fq, however the path to them is spelled. */
static bool name_agrees(name_check *self, const char *path, const char *mate_path) {
    if (seine_is_dash(path) || seine_is_descriptor(path)) return true;
    char folder[PATH_MAX], whole[2 * PATH_MAX];
    const char *name = basename(path);
    (void)snprintf(folder, sizeof folder, "%.*s.", (int)(name - path), path);
    if (strcmp(folder, self->folder) != 0) {
        memcpy(self->folder, folder, sizeof folder);
        if (!realpath(folder, self->real_folder)) memcpy(self->real_folder, folder, sizeof folder);
    }
    (void)snprintf(whole, sizeof whole, "%s/%s", self->real_folder, name);
    self->words.own.size = 0;
    long number =
        seine_add_sample_words(whole, mate_path ? basename(mate_path) : NULL, &self->words.own);
    if (!self->words.first_path) self->first_number = number;
    if (number != self->first_number && !self->other_number) self->other_number = path;
    self->has_zero |= number == 0;
    self->has_one |= number == 1;
    return agrees(&self->words, path);
}

static const char *find_other_name(name_check *self, const seine_listing *files,
                                   const seine_buffer *lanes) {
    for (size_t i = 0; i < SEINE_COUNT(seine_lane_files, *lanes); i++) {
        seine_lane_files lane = SEINE_ITEMS(seine_lane_files, *lanes)[i];
        const char *first = seine_listing_path(files, lane.first),
                   *second = seine_listing_path(files, lane.second);
        /* Mates are of one sample, whatever the second file is called. */
        bool are_mates = lane.second != lane.first && !lane.is_guess;
        if (!name_agrees(self, first, are_mates ? second : NULL)) return first;
        if (lane.is_guess && !name_agrees(self, second, NULL)) return second;
    }
    /* Programs count chunks from 0, and people count samples from 1. */
    return self->has_zero && self->has_one ? NULL : self->other_number;
}

static seine_status check_names(const seine_listing *files, const seine_buffer *lanes,
                                seine_error *err) {
    name_check self = {0};
    const char *other = find_other_name(&self, files, lanes);
    return end_comparison(&self.words,
                          other ? seine_fail(err,
                                             "%s and %s seem to be different samples, as their "
                                             "names differ by more than mate, lane, run or chunk",
                                             self.words.first_path, other)
                                : SEINE_OK,
                          err);
}

/* Cuts up `lines`, the text of a BAM header. */
static seine_status compare_read_groups(comparison *self, const char *path, char *lines,
                                        seine_error *err) {
    for (char *line; (line = strsep(&lines, "\n"));) {
        char *sample = strncmp(line, "@RG\t", 4) ? NULL : strstr(line, "\tSM:");
        if (!sample) continue;
        sample += strlen("\tSM:");
        sample[strcspn(sample, "\t\r")] = '\0';
        self->own.size = 0;
        seine_buffer_add_string(&self->own, sample);
        if (*sample && !agrees(self, path))
            return seine_fail(err, "%s has the sample %.200s (SM) and %s has %.200s",
                              self->first_path, self->first.data, path, sample);
    }
    return SEINE_OK;
}

static seine_status check_read_groups(const seine_listing *files, seine_error *err) {
    comparison self = {0};
    seine_status status = SEINE_OK;
    for (size_t i = 0; !status && i < seine_listing_count(files); i++) {
        const char *path = seine_listing_path(files, i);
        if (seine_listing_size(files, i) == SEINE_STREAM_SIZE ||
            seine_read_format_of(path, SEINE_FASTQ_READS) != SEINE_BAM_READS)
            continue;
        seine_sniffed start;
        seine_error unused; /* what is wrong with the file is told when it is read */
        bool has_room = seine_sniff(path, 1, (seine_stop){0}, &start, &unused) != SEINE_NO_MEMORY;
        seine_text text = seine_sniffed_bam_lines(&start);
        char *lines = has_room ? strndup(text.bytes, text.size) : NULL;
        status = lines ? compare_read_groups(&self, path, lines, err) : seine_no_memory(err);
        free(lines);
        seine_buffer_free(&start.text);
    }
    return end_comparison(&self, status, err);
}

seine_status seine_check_one_sample(const seine_listing *files, const seine_buffer *lanes,
                                    seine_error *err) {
    SEINE_TRY(check_read_groups(files, err));
    return check_names(files, lanes, err);
}
