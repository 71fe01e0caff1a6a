#include "src/io/path_check.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "src/io/file.h"
#include "src/io/file_kind.h"
#include "src/io/paths.h"

/* A file that does not exist yet is known by its folder and `leaf`. */
typedef struct {
    uint64_t device, inode;
    char *leaf;
    const char *path;
    bool is_output, is_stream;
} checked_file;

static void add(seine_path_check *check, const char *path, const struct stat *facts, char *leaf,
                bool is_output, bool is_stream) {
    /* Terminals and /dev/null can be named any number of times. */
    if (!leaf && (S_ISCHR(facts->st_mode) || S_ISSOCK(facts->st_mode))) return;
    checked_file entry = {facts->st_dev, facts->st_ino, leaf,
                          path,          is_output,     is_stream || S_ISFIFO(facts->st_mode)};
    checked_file *room = (checked_file *)seine_buffer_room(&check->entries, sizeof entry);
    if (!room) {
        free(leaf);
        return;
    }
    *room = entry;
    check->entries.size += sizeof entry;
}

void seine_path_check_input(seine_path_check *check, const char *path) {
    if (!path || check->status) return;
    struct stat facts;
    bool standard = seine_is_dash(path);
    if (standard ? fstat(STDIN_FILENO, &facts) : stat(path, &facts) || access(path, R_OK))
        check->status = seine_fail_errno(&check->err, "%s", standard ? "stdin" : path);
    else
        add(check, standard ? "stdin" : path, &facts, NULL, false, standard);
}

void seine_path_check_inputs(seine_path_check *check, seine_paths paths) {
    for (size_t i = 0; i < paths.count; i++)
        seine_path_check_input(check, paths.items[i]);
}

static void add_new_file(seine_path_check *check, const char *path) {
    char *folder = seine_resolve_output(path);
    char *slash = folder ? strrchr(folder, '/') : NULL, *leaf = slash ? strdup(slash + 1) : NULL;
    if (slash) slash[1] = '\0';
    struct stat facts;
    if (!leaf || stat(folder, &facts) || access(folder, W_OK)) {
        check->status = seine_fail_errno(&check->err, "%s: cannot create", path);
        free(leaf);
    } else {
        add(check, path, &facts, leaf, true, false);
    }
    free(folder);
}

void seine_path_check_reads_output(seine_path_check *check, const char *path) {
    if (!path || check->status) return;
    struct stat facts;
    if (seine_is_dash(path) || strcmp(path, "/dev/stdout") == 0) {
        if (check->refuse_stdout)
            check->status =
                seine_invalid(&check->err, "with several ranks, name a file with -o: "
                                           "the launcher's stdout is slow and hides write errors");
        else if (fstat(STDOUT_FILENO, &facts))
            check->status = seine_fail_errno(&check->err, "stdout");
        else
            add(check, "stdout", &facts, NULL, true, false);
    } else if (stat(path, &facts)) {
        add_new_file(check, path);
    } else if (S_ISDIR(facts.st_mode)) {
        check->status = seine_fail(&check->err, "%s: is a folder, not a file", path);
    } else {
        add(check, path, &facts, NULL, true, false);
    }
}

void seine_path_check_index_output(seine_path_check *check, const char *path) {
    seine_path_check_reads_output(check, path);
    struct stat facts;
    if (check->status || check->replaced_sequence || seine_is_dash(path) ||
        seine_is_descriptor(path) || stat(path, &facts) || !S_ISREG(facts.st_mode))
        return;
    seine_file_kind kind = seine_file_kind_of(path);
    if (kind == SEINE_FILE_UNREADABLE ? seine_named_as_sequence(path) : kind != SEINE_FILE_OTHER)
        check->replaced_sequence = path;
}

void seine_path_check_output(seine_path_check *check, const char *path) {
    if (path && (seine_named_as_sequence(path) || seine_named_as_bam(path)))
        seine_path_check_index_output(check, path);
    else
        seine_path_check_reads_output(check, path);
}

static int by_file(const void *left, const void *right) {
    const checked_file *a = left, *b = right;
    if (a->device != b->device) return a->device < b->device ? -1 : 1;
    if (a->inode != b->inode) return a->inode < b->inode ? -1 : 1;
    return strcmp(a->leaf ? a->leaf : "", b->leaf ? b->leaf : "");
}

static seine_status check_neighbours(const checked_file *a, const checked_file *b,
                                     seine_error *err) {
    if (by_file(a, b) != 0) return SEINE_OK;
    if (a->is_output && b->is_output)
        return seine_fail(err, "the outputs %s and %s are the same file", a->path, b->path);
    if (a->is_output || b->is_output)
        return seine_fail(err, "the output %s is also the input %s", (a->is_output ? a : b)->path,
                          (a->is_output ? b : a)->path);
    if (a->is_stream && b->is_stream)
        return seine_fail(err, "%s and %s are one stream, which can be read only once", a->path,
                          b->path);
    return SEINE_OK;
}

seine_status seine_path_check_run(seine_path_check *check, seine_error *err) {
    checked_file *entries = SEINE_ITEMS(checked_file, check->entries);
    size_t count = SEINE_COUNT(checked_file, check->entries);
    seine_status status = check->status;
    if (status)
        *err = check->err;
    else
        status = seine_buffer_check(&check->entries, err);
    if (count) qsort(entries, count, sizeof *entries, by_file);
    for (size_t i = 1; i < count && !status; i++)
        status = check_neighbours(entries + i - 1, entries + i, err);
    if (!status && check->replaced_sequence)
        status = seine_fail(err,
                            "%s holds sequence, so it is not replaced; name another output, or "
                            "remove the file first",
                            check->replaced_sequence);
    for (size_t i = 0; i < count; i++)
        free(entries[i].leaf);
    seine_buffer_free(&check->entries);
    return status;
}
