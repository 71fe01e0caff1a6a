#include "src/io/output.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "src/base/clock.h"
#include "src/io/mapping.h"
#include "src/io/paths.h"
#include "src/io/replace.h"
#include "src/io/suffixes.h"

/* Where a file system has no hard links, each lock takes a descriptor. Past this many, outputs are
 * locked only while they are open. */
enum { MOST_RESERVING_DESCRIPTORS = 128 };

/* With the mutex held. */
static void remove_hidden_files(seine_outputs *outputs) {
    for (unsigned i = 0; i < SEINE_MAX_OUTPUTS; i++)
        if (outputs->items[i].temporary_path) unlink(outputs->items[i].temporary_path);
    seine_locks_release(&outputs->locks, outputs->registry->run);
}

void seine_output_registry_abandon(seine_output_registry *registry) {
    pthread_mutex_lock(&registry->lock);
    registry->abandoned = true;
    for (seine_outputs *outputs = registry->first; outputs; outputs = outputs->next)
        remove_hidden_files(outputs);
    pthread_mutex_unlock(&registry->lock);
}

/* The pointer to these outputs in the context's list, or the null that ends it. */
static seine_outputs **place_in_list(const seine_outputs *outputs) {
    seine_outputs **place = &outputs->registry->first;
    while (*place && *place != outputs)
        place = &(*place)->next;
    return place;
}

/* With the mutex held. */
static seine_status try_lock(seine_outputs *outputs, const char *path, const char *name,
                             bool *is_busy, seine_error *err) {
    uint64_t *run = &outputs->registry->run;
    if (outputs->registry->abandoned) return seine_stopped(err);
    if (!*run && getrandom(run, sizeof *run, 0) < 0) return seine_fail_errno(err, "%s", name);
    *place_in_list(outputs) = outputs;
    return seine_lock_try(&outputs->locks, *run, path, name, is_busy, err);
}

/* Waits a second or two, for a run that is just ending. The limit is random, so that of two runs
 * that wait for each other, one gives up first and the other goes on. */
static seine_status lock_output(seine_outputs *outputs, const char *path, const char *name,
                                seine_error *err) {
    if (!path) return seine_fail_errno(err, "%s: cannot create", name);
    for (unsigned n_tries = 0;; n_tries++) {
        bool is_busy = false;
        pthread_mutex_lock(&outputs->registry->lock);
        seine_status status = try_lock(outputs, path, name, &is_busy, err);
        pthread_mutex_unlock(&outputs->registry->lock);
        if (!is_busy || n_tries > 100 + outputs->registry->run % 100) return status;
        seine_sleep(0.01);
    }
}

/* Whether it is a stream or a device, which is neither locked nor replaced. */
static bool is_direct(const char *path) {
    struct stat facts;
    return seine_is_dash(path) ||
           (!stat(path, &facts) && (!S_ISREG(facts.st_mode) || seine_is_descriptor(path)));
}

seine_status seine_outputs_reserve(seine_outputs *outputs, const char *path, seine_error *err) {
    pthread_mutex_lock(&outputs->registry->lock);
    bool has_room = SEINE_COUNT(int, outputs->locks.fds) < MOST_RESERVING_DESCRIPTORS;
    pthread_mutex_unlock(&outputs->registry->lock);
    if (!has_room || is_direct(path)) return SEINE_OK;
    char *final_path = seine_resolve_output(path);
    seine_status status = lock_output(outputs, final_path, path, err);
    free(final_path);
    return status;
}

seine_status seine_outputs_remove_older(seine_outputs *outputs, const char *path,
                                        seine_error *err) {
    if (is_direct(path) || access(path, F_OK)) return SEINE_OK;
    char *final_path = seine_resolve_output(path);
    seine_status status = lock_output(outputs, final_path, path, err);
    /* A file that may not be replaced is not removed either. */
    if (!status && final_path && (access(final_path, W_OK) || unlink(final_path)) &&
        errno != ENOENT)
        status = seine_fail_errno(err, "%s is from an earlier run, and cannot be removed", path);
    free(final_path);
    return status;
}

/* With the mutex held. */
static seine_status create_temporary(const seine_output_registry *registry, seine_output *output,
                                     mode_t mode, seine_error *err) {
    char path[PATH_MAX];
    if (registry->abandoned) return seine_stopped(err);
    if (!seine_temporary_path(output->final_path, registry->run, path) ||
        (output->fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode)) < 0)
        return seine_fail_errno(err, "%s: cannot create", output->name);
    if ((output->temporary_path = strdup(path))) return SEINE_OK;
    unlink(path);
    return seine_no_memory(err);
}

static seine_status open_temporary(seine_outputs *outputs, seine_output *output, seine_error *err) {
    output->final_path = seine_resolve_output(output->name);
    SEINE_TRY(lock_output(outputs, output->final_path, output->name, err));
    struct stat old;
    bool exists = stat(output->name, &old) == 0;
    if (exists && access(output->name, W_OK))
        return seine_fail_errno(err, "%s: cannot replace", output->name);
    pthread_mutex_lock(&outputs->registry->lock);
    seine_status status = create_temporary(outputs->registry, output, exists ? 0600 : 0666, err);
    pthread_mutex_unlock(&outputs->registry->lock);
    if (!status && exists) seine_inherit_access(output->fd, output->final_path, &old);
    return status;
}

/* Does not wait for a FIFO's reader, which may be reading another output first. */
static seine_status open_direct(seine_output *output, seine_error *err) {
    output->fd = open(output->name, O_WRONLY | O_NONBLOCK | O_CLOEXEC | O_APPEND);
    struct stat facts;
    if (output->fd < 0 && errno == ENXIO && !stat(output->name, &facts) && S_ISFIFO(facts.st_mode))
        return SEINE_OK;
    if (output->fd < 0) return seine_fail_errno(err, "%s: cannot open", output->name);
    (void)fcntl(output->fd, F_SETPIPE_SZ, 1 << 20);
    return SEINE_OK;
}

seine_status seine_outputs_open_descriptor(seine_outputs *outputs, unsigned slot, int fd,
                                           const char *name, seine_error *err) {
    struct stat facts;
    seine_output *output = outputs->items + slot;
    output->name = name;
    output->fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    if (output->fd < 0 || fstat(output->fd, &facts)) return seine_fail_errno(err, "%s", name);
    output->may_block = S_ISFIFO(facts.st_mode) || S_ISSOCK(facts.st_mode);
    (void)fcntl(output->fd, F_SETPIPE_SZ, 1 << 20);
    return SEINE_OK;
}

/* A name must not promise a format that the file will not have. */
static seine_status check_suffix(const char *path, bool compress, seine_error *err) {
    const char *suffix = strrchr(path, '.');
    if (!compress && seine_codec_of_suffix(path))
        return seine_invalid(err, "%s: this file is never compressed; name it without %s", path,
                             suffix);
    char unpacked[PATH_MAX];
    (void)snprintf(unpacked, sizeof unpacked, "%.*s", (int)seine_unpacked_length(path), path);
    if (seine_has_suffix(unpacked, ".@(bam|ubam|cram|sam|sra|2bit|zip|7z|lz4|lzma|tar|tgz)"))
        return seine_invalid(err,
                             "%s: seine does not write this as %s; tables are text, plain or "
                             "as .gz, .zst or .xz, and reads are that or BAM",
                             path, path + (strrchr(unpacked, '.') - unpacked));
    return SEINE_OK;
}

const seine_codec *seine_codec_of_output(const char *path) {
    return seine_named_as_bam(path) ? &seine_gzip : seine_codec_of_suffix(path);
}

static seine_status open_output(seine_outputs *outputs, unsigned slot, const char *path,
                                seine_error *err) {
    if (seine_is_dash(path) || strcmp(path, "/dev/stdout") == 0)
        return seine_outputs_open_descriptor(outputs, slot, STDOUT_FILENO,
                                             seine_is_dash(path) ? "stdout" : path, err);
    seine_output *output = outputs->items + slot;
    output->name = path;
    output->fd = -1;
    output->codec = seine_codec_of_output(path);
    SEINE_TRY(seine_codec_require(output->codec, path, err));
    return is_direct(path) ? open_direct(output, err) : open_temporary(outputs, output, err);
}

seine_status seine_outputs_open(seine_outputs *outputs, unsigned slot, const char *path,
                                bool compress, seine_error *err) {
    if (!path) return SEINE_OK;
    SEINE_TRY(check_suffix(path, compress, err));
    return open_output(outputs, slot, path, err);
}

seine_status seine_outputs_open_reads(seine_outputs *outputs, unsigned slot, const char *path,
                                      seine_error *err) {
    if (!path || !seine_named_as_bam(path))
        return seine_outputs_open(outputs, slot, path, true, err);
    return open_output(outputs, slot, path, err);
}

/* Stdout's flags are shared with other processes, so it cannot be made non-blocking. One reader may
 * take it in step with another pipe, so this writes no more than it can without blocking. */
static ssize_t write_what_fits(int fd, const char *bytes, size_t size) {
    size_t done = 0;
    for (struct pollfd ready = {fd, POLLOUT, 0}; done < size && poll(&ready, 1, 0) > 0;) {
        ssize_t put = write(fd, bytes + done, size - done < PIPE_BUF ? size - done : PIPE_BUF);
        if (put < 0) return done ? (ssize_t)done : put;
        done += (size_t)put;
    }
    return (ssize_t)done;
}

static seine_status write_some(seine_output *output, const seine_text *text, bool among_pipes,
                               size_t *done, seine_error *err) {
    if (output->fd < 0) SEINE_TRY(open_direct(output, err));
    if (output->fd < 0 || *done == text->size) return SEINE_OK;
    ssize_t put = among_pipes && output->may_block
                      ? write_what_fits(output->fd, text->bytes + *done, text->size - *done)
                      : write(output->fd, text->bytes + *done, text->size - *done);
    if (put >= 0) *done += (size_t)put;
    if (put >= 0 || errno == EINTR || errno == EAGAIN) return SEINE_OK;
    seine_status status = seine_fail_errno(err, "%s: cannot write", output->name);
    return errno == EPIPE ? SEINE_CLOSED_PIPE : status;
}

static seine_status write_all(seine_outputs *outputs, const seine_text *texts, unsigned n_texts,
                              bool need_readers, seine_error *err) {
    size_t done[SEINE_MAX_OUTPUTS] = {0};
    unsigned n_direct = 0;
    for (unsigned i = 0; i < n_texts; i++)
        n_direct += outputs->items[i].name && !outputs->items[i].final_path;
    for (;;) {
        struct pollfd waiting[SEINE_MAX_OUTPUTS];
        nfds_t n_waiting = 0;
        for (unsigned i = 0; i < n_texts; i++) {
            seine_output *output = outputs->items + i;
            if (!output->name || output->is_finished) continue;
            SEINE_TRY(write_some(output, texts + i, n_direct > 1, done + i, err));
            if (done[i] < texts[i].size || (need_readers && output->fd < 0))
                waiting[n_waiting++] = (struct pollfd){output->fd, POLLOUT, 0};
        }
        if (!n_waiting) return SEINE_OK;
        if (poll(waiting, n_waiting, SEINE_POLL_MILLISECONDS) <= 0 &&
            seine_stop_requested(outputs->stop))
            return seine_stopped(err);
    }
}

seine_status seine_outputs_write(seine_outputs *outputs, const seine_text *texts, unsigned n_texts,
                                 seine_error *err) {
    SEINE_TRY(seine_check_mappings(outputs->registry, false, err));
    return write_all(outputs, texts, n_texts, false, err);
}

seine_status seine_encode(const seine_codec *codec, seine_text text, seine_buffer *out,
                          seine_error *err) {
    if (codec && text.size)
        codec->encode(text.bytes, text.size, out);
    else
        seine_buffer_add(out, text.bytes, text.size);
    return seine_buffer_check(out, err);
}

seine_status seine_outputs_write_text(seine_outputs *outputs, unsigned slot,
                                      const seine_buffer *text, seine_error *err) {
    seine_text texts[SEINE_MAX_OUTPUTS] = {{0}};
    seine_buffer encoded = {0};
    SEINE_TRY(seine_buffer_check(text, err));
    seine_status status =
        seine_encode(outputs->items[slot].codec, seine_buffer_text(text), &encoded, err);
    texts[slot] = seine_buffer_text(&encoded);
    if (!status) status = seine_outputs_write(outputs, texts, slot + 1, err);
    seine_buffer_free(&encoded);
    return status;
}

seine_status seine_outputs_finish(seine_outputs *outputs, seine_error *err) {
    seine_buffer endings[SEINE_MAX_OUTPUTS] = {{0}};
    seine_text texts[SEINE_MAX_OUTPUTS];
    seine_status status = SEINE_OK;
    for (unsigned i = 0; i < SEINE_MAX_OUTPUTS; i++) {
        if (outputs->items[i].codec) outputs->items[i].codec->encode(NULL, 0, endings + i);
        if (endings[i].failed) status = seine_no_memory(err);
        texts[i] = seine_buffer_text(endings + i);
    }
    if (!status) status = write_all(outputs, texts, SEINE_MAX_OUTPUTS, true, err);
    for (unsigned i = 0; i < SEINE_MAX_OUTPUTS; i++) {
        seine_output *output = outputs->items + i;
        seine_buffer_free(endings + i);
        if (status || !output->name || output->is_finished) continue;
        status = seine_sync_and_close(&output->fd, output->name, err);
        output->is_finished = true;
    }
    return status;
}

/* Makes a rename last. The data is safe already, and not every file system syncs folders. */
static void sync_folder(const char *path) {
    char copy[PATH_MAX];
    (void)snprintf(copy, sizeof copy, "%s", path);
    int fd = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0) return;
    (void)fsync(fd);
    close(fd);
}

/* With the mutex held. */
static seine_status put_in_place(seine_outputs *outputs, seine_error *err) {
    seine_replacement files[SEINE_MAX_OUTPUTS];
    unsigned count = 0;
    for (unsigned i = 0; i < SEINE_MAX_OUTPUTS; i++) {
        const seine_output *output = outputs->items + i;
        if (!output->temporary_path) continue;
        if (outputs->registry->abandoned) return seine_stopped(err);
        SEINE_TRY(seine_lock_check(outputs->registry->run, output->final_path, output->name, err));
        files[count++] = (seine_replacement){
            .name = output->name, .from = output->temporary_path, .to = output->final_path};
    }
    SEINE_TRY(seine_locks_check(&outputs->locks, outputs->registry->run, err));
    return seine_replace_all(files, count, err);
}

seine_status seine_outputs_commit(seine_outputs *outputs, seine_error *err) {
    SEINE_TRY(seine_check_mappings(outputs->registry, true, err));
    SEINE_TRY(seine_outputs_finish(outputs, err));
    pthread_mutex_lock(&outputs->registry->lock);
    seine_status status = put_in_place(outputs, err);
    pthread_mutex_unlock(&outputs->registry->lock);
    for (unsigned i = 0; i < SEINE_MAX_OUTPUTS && !status; i++)
        if (outputs->items[i].final_path) sync_folder(outputs->items[i].final_path);
    return status;
}

void seine_outputs_close(seine_outputs *outputs) {
    seine_output *end = outputs->items + SEINE_MAX_OUTPUTS;
    for (seine_output *output = outputs->items; output < end; output++)
        if (output->name && output->fd >= 0) close(output->fd);
    if (outputs->registry) {
        pthread_mutex_lock(&outputs->registry->lock);
        seine_outputs **place = place_in_list(outputs);
        if (*place) *place = outputs->next;
        remove_hidden_files(outputs);
        pthread_mutex_unlock(&outputs->registry->lock);
    }
    for (seine_output *output = outputs->items; output < end; output++) {
        free(output->final_path);
        free(output->temporary_path);
    }
    *outputs = (seine_outputs){.registry = outputs->registry, .stop = outputs->stop};
}
