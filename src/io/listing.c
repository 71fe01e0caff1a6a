#include "src/io/listing.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "src/base/text.h"
#include "src/io/file.h"
#include "src/io/lines.h"

enum { MAX_LIST_BYTES = 1 << 30 };

static seine_status add_path(seine_listing *listing, const char *path, seine_error *err) {
    struct stat facts;
    if (seine_is_dash(path)) {
        seine_listing_add(listing, "-", SEINE_STREAM_SIZE);
        return SEINE_OK;
    }
    if (stat(path, &facts)) return seine_fail_errno(err, "%s", path);
    if (S_ISDIR(facts.st_mode)) return seine_listing_add_folder(listing, path, err);
    seine_listing_add(listing, path, seine_size_from_stat(path, &facts));
    return SEINE_OK;
}

/* A line is a path if there is such a file. Else it may be a comment, or a path in quotes, and a
 * tab and a name may follow. */
static seine_status add_line(seine_listing *listing, char *line, seine_error *err) {
    if (!*line) return SEINE_OK;
    char *name = strchr(line, '\t') && access(line, F_OK) ? strchr(line, '\t') : NULL;
    if (name) *name++ = '\0';
    line = seine_trim(line);
    if (strchr("#\"'>@", line[0]) && access(line, F_OK)) {
        if (line[0] == '#') return SEINE_OK;
        if (line[0] == '>' || line[0] == '@')
            return seine_fail(err, "this is sequence, not a list of paths; give it without -l");
        line = seine_unquoted(line);
    }
    SEINE_TRY(seine_check_listed_path(line, err));
    size_t before = seine_listing_count(listing);
    SEINE_TRY(add_path(listing, line, err));
    if (!name) return SEINE_OK;
    name = seine_unquoted(seine_trim(name));
    if (strchr(name, '\t')) return seine_fail(err, "a list has two columns at most: path and name");
    if (!listing->files.failed &&
        seine_listing_count(listing) > before + seine_listing_genome_files(listing, before))
        return seine_fail(err, "%s is a folder of several files, so it cannot take a name", line);
    seine_listing_set_name(listing, before, name);
    return SEINE_OK;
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
    if (inputs->sequences) return seine_invalid(err, "this call takes no sequences in memory");
    if (!inputs->paths.count && !inputs->lists.count) SEINE_TRY(add_path(listing, "-", err));
    for (size_t i = 0; i < inputs->paths.count; i++)
        SEINE_TRY(add_path(listing, inputs->paths.items[i], err));
    for (size_t i = 0; i < inputs->lists.count; i++)
        SEINE_TRY(add_list(listing, inputs->lists.items[i], err));
    SEINE_TRY(seine_buffer_check(&listing->files, err));
    return seine_buffer_check(&listing->paths, err);
}

static void add_sequences(seine_listing *listing, const char *label, size_t first, size_t end) {
    uint64_t size = 0;
    for (size_t i = first; i < end; i++)
        size += seine_sequence_length(listing->sequences, i);
    seine_listing_add(listing, label, size);
    if (listing->files.failed) return;
    seine_listed *file =
        SEINE_ITEMS(seine_listed, listing->files) + seine_listing_count(listing) - 1;
    file->first_sequence = first;
    file->n_sequences = end - first;
}

static void add_genomes(seine_listing *listing) {
    const char *const *names = listing->sequences->names;
    for (size_t first = 0, end, count = listing->sequences->count; first < count; first = end) {
        char number[24], label[256];
        (void)snprintf(number, sizeof number, "%zu", first + 1);
        const char *name = names ? names[first] : number;
        for (end = first + 1; names && end < count && !strcmp(names[end], name);)
            end++;
        (void)snprintf(label, sizeof label, "genome '%.200s' in memory", name);
        add_sequences(listing, label, first, end);
        seine_listing_set_name(listing, seine_listing_count(listing) - 1, name);
    }
}

seine_status seine_listing_of_sequences(const seine_inputs *inputs, seine_listing *listing,
                                        seine_error *err) {
    if (inputs->paths.count || inputs->lists.count)
        return seine_invalid(err, "give files or sequences in memory, not both");
    listing->sequences = inputs->sequences;
    if (listing->of_reads)
        add_sequences(listing, "reads in memory", 0, inputs->sequences->count);
    else if (inputs->sequences->count)
        add_genomes(listing);
    else
        return seine_invalid(err, "no genome is given");
    SEINE_TRY(seine_buffer_check(&listing->files, err));
    return seine_buffer_check(&listing->paths, err);
}
