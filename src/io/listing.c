#include "src/io/listing.h"

#include <errno.h>
#include <fts.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "src/io/claims.h"
#include "src/io/decoder.h"
#include "src/io/lines.h"

enum { MAX_LIST_BYTES = 1 << 30 };

void seine_listing_add(seine_listing *listing, const char *path, uint64_t size_bytes) {
    seine_listed file = {listing->paths.size, size_bytes};
    seine_buffer_add(&listing->files, &file, sizeof file);
    seine_buffer_add_string(&listing->paths, path);
    listing->from_streams |= size_bytes == SEINE_STREAM_SIZE;
}

void seine_listing_free(seine_listing *listing) {
    seine_buffer_free(&listing->files);
    seine_buffer_free(&listing->paths);
}

static uint64_t size_given(const char *path, const struct stat *facts) {
    return S_ISREG(facts->st_mode) && !seine_is_descriptor(path) ? (uint64_t)facts->st_size
                                                                 : SEINE_STREAM_SIZE;
}

uint64_t seine_size_of(const char *path) {
    struct stat facts;
    if (seine_is_dash(path) || seine_is_descriptor(path)) return SEINE_STREAM_SIZE;
    return stat(path, &facts) ? 0 : size_given(path, &facts);
}

static bool named_as_sequence(const char *name) {
    static const char *const suffixes[] = {".fa",  ".fasta", ".fna", ".faa", ".ffn",  ".fas",
                                           ".fsa", ".frn",   ".mfa", ".fq",  ".fastq"};
    size_t size = seine_codec_of_suffix(name) ? (size_t)(strrchr(name, '.') - name) : strlen(name);
    for (size_t i = 0; i < sizeof suffixes / sizeof suffixes[0]; i++) {
        size_t length = strlen(suffixes[i]);
        if (size > length && strncasecmp(name + size - length, suffixes[i], length) == 0)
            return true;
    }
    return false;
}

/* A file that cannot be read is taken, so that reading it says what is wrong. */
static bool starts_as_sequence(const char *path) {
    seine_decoder *decoder = NULL;
    seine_error unused;
    char start[64] = "";
    size_t size;
    bool readable = !seine_decoder_open(path, (seine_stop){0}, NULL, &decoder, &unused) &&
                    !seine_decoder_read(decoder, start, sizeof start - 1, &size, NULL, &unused);
    seine_decoder_close(decoder);
    char first = start[strspn(start, " \t\r\n\xEF\xBB\xBF")];
    return !readable || first == '>' || first == '@';
}

static int by_name(const FTSENT **a, const FTSENT **b) {
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static seine_status add_entry(seine_listing *listing, const FTSENT *entry, seine_error *err) {
    const char *path = entry->fts_path;
    bool named = named_as_sequence(entry->fts_name);
    if (entry->fts_info == FTS_D || entry->fts_info == FTS_DP || entry->fts_info == FTS_DC)
        return SEINE_OK;
    if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR || entry->fts_info == FTS_NS ||
        (entry->fts_info == FTS_SLNONE && named)) {
        errno = entry->fts_errno ? entry->fts_errno : ENOENT;
        return seine_fail_errno(err, "%s", path);
    }
    if (named || (entry->fts_info == FTS_F && starts_as_sequence(path)))
        seine_listing_add(listing, path, size_given(path, entry->fts_statp));
    else if (!listing->n_ignored++)
        (void)snprintf(listing->first_ignored, sizeof listing->first_ignored, "%s", path);
    return SEINE_OK;
}

static seine_status add_folder(seine_listing *listing, const char *folder, seine_error *err) {
    char *roots[] = {(char *)folder, NULL};
    FTS *walk = fts_open(roots, FTS_LOGICAL | FTS_NOCHDIR, by_name);
    if (!walk) return seine_fail_errno(err, "%s", folder);
    size_t before = seine_listing_count(listing);
    seine_status status = SEINE_OK;
    while (!status) {
        errno = 0;
        FTSENT *entry = fts_read(walk);
        if (!entry && errno) status = seine_fail_errno(err, "%s", folder);
        if (!entry) break;
        if (entry->fts_level > 0 && entry->fts_name[0] == '.')
            fts_set(walk, entry, FTS_SKIP);
        else
            status = add_entry(listing, entry, err);
    }
    fts_close(walk);
    if (!status && seine_listing_count(listing) == before)
        return seine_fail(err, "%s: the folder has no FASTA or FASTQ files", folder);
    return status;
}

static seine_status add_path(seine_listing *listing, const char *path, seine_error *err) {
    struct stat facts;
    if (seine_is_dash(path)) {
        seine_listing_add(listing, "-", SEINE_STREAM_SIZE);
        return SEINE_OK;
    }
    if (stat(path, &facts)) return seine_fail_errno(err, "%s", path);
    if (S_ISDIR(facts.st_mode)) return add_folder(listing, path, err);
    seine_listing_add(listing, path, size_given(path, &facts));
    return SEINE_OK;
}

/* A line is a path if there is such a file; else it may be a comment, or a path in quotes. */
static seine_status add_line(seine_listing *listing, char *line, seine_error *err) {
    size_t size = strlen(line);
    if (!size) return SEINE_OK;
    if (strchr("#\"'>@", line[0]) && access(line, F_OK)) {
        if (line[0] == '#') return SEINE_OK;
        if (line[0] == '>' || line[0] == '@')
            return seine_fail(err, "this is sequence, not a list of paths; give it without -l");
        if (size > 2 && line[size - 1] == line[0]) {
            line[size - 1] = '\0';
            line++;
        }
    }
    return add_path(listing, line, err);
}

static seine_status add_list(seine_listing *listing, const char *path, seine_error *err) {
    char *text = NULL;
    listing->from_streams |= seine_size_of(path) == SEINE_STREAM_SIZE;
    SEINE_TRY(seine_lines_read(path, MAX_LIST_BYTES, &text, err));
    size_t before = seine_listing_count(listing), number = 0;
    seine_status status = SEINE_OK;
    for (char *rest = text, *line; !status && (line = seine_lines_next(&rest)); number++)
        status = add_line(listing, line, err);
    free(text);
    if (status) seine_error_prefix(err, "%s: line %zu", path, number);
    if (!status && seine_listing_count(listing) == before)
        return seine_fail(err, "%s: the list names no files", path);
    return status;
}

seine_status seine_listing_make(const seine_inputs *inputs, seine_listing *listing,
                                seine_error *err) {
    if (!inputs->paths.count && !inputs->lists.count) SEINE_TRY(add_path(listing, "-", err));
    for (size_t i = 0; i < inputs->paths.count; i++)
        SEINE_TRY(add_path(listing, inputs->paths.items[i], err));
    for (size_t i = 0; i < inputs->lists.count; i++)
        SEINE_TRY(add_list(listing, inputs->lists.items[i], err));
    SEINE_TRY(seine_buffer_check(&listing->files, err));
    return seine_buffer_check(&listing->paths, err);
}
