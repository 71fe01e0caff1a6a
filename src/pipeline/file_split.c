#include "src/pipeline/file_split.h"

#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "src/io/paths.h"
#include "src/runtime/shared_output.h"

enum { PIECE_BYTES = 32 << 20 };

uint64_t seine_source_bytes(const seine_source *source) {
    uint64_t total = 0;
    for (unsigned mate = 0; mate < 2 && source->paths[mate]; mate++) {
        uint64_t size = seine_size_of(source->paths[mate]);
        if (size == SEINE_STREAM_SIZE || !size) return 0;
        total += size;
    }
    return total;
}

/* A source goes to the rank in whose share of all the bytes its middle lies. */
static size_t first_of_rank(const seine_buffer *sizes, uint64_t rank, uint64_t n_ranks) {
    const uint64_t *each = SEINE_ITEMS(uint64_t, *sizes);
    size_t count = SEINE_COUNT(uint64_t, *sizes), first = 0;
    __uint128_t total = 0, before = 0;
    for (size_t i = 0; i < count; i++)
        total += each[i];
    while (first < count && (before + each[first] / 2) * n_ranks < total * rank)
        before += each[first++];
    return first;
}

/* The output's file system must have room for these bytes anyway. */
static seine_status hold_outputs(seine_file_split *self, seine_feed *feed, seine_error *err) {
    if (!feed->outputs) return SEINE_OK;
    self->outputs = feed->outputs;
    self->held = (seine_outputs){.stop = feed->outputs->stop};
    feed->outputs = &self->held;
    for (unsigned slot = 0; slot < feed->n_outputs; slot++) {
        char folder[PATH_MAX];
        const char *path = feed->output_paths[slot];
        seine_output *output = self->held.items + slot;
        if (!path) continue;
        (void)snprintf(folder, sizeof folder, "%s", path);
        *output = (seine_output){.name = path, .temporary_path = (char *)path, .fd = -1};
        SEINE_TRY(seine_scratch_open(dirname(folder), &output->fd, err));
    }
    return SEINE_OK;
}

void seine_file_split_free(seine_file_split *self, seine_feed *feed) {
    for (unsigned slot = 0; slot < SEINE_MAX_OUTPUTS; slot++)
        if (self->held.items[slot].name && self->held.items[slot].fd >= 0)
            close(self->held.items[slot].fd);
    if (self->outputs) feed->outputs = self->outputs;
    *self = (seine_file_split){.is_impossible = self->is_impossible};
}

seine_status seine_all_begin_file_split(seine_file_split *self, seine_context *context,
                                        seine_feed *feed, seine_buffer *sizes, size_t *first,
                                        seine_error *err) {
    uint64_t rank = (uint64_t)context->comm->rank, n_ranks = (uint64_t)context->comm->size;
    SEINE_TRY(seine_all_broadcast_buffer(&context->side_group, sizes, 0, err));
    size_t begin = first_of_rank(sizes, rank, n_ranks),
           end = first_of_rank(sizes, rank + 1, n_ranks);
    uint64_t n_unable = rank && begin < end && hold_outputs(self, feed, err);
    for (size_t i = begin; i < end; i++)
        n_unable +=
            seine_source_bytes(feed->sources + *first + i) != SEINE_ITEMS(uint64_t, *sizes)[i];
    seine_all_sum(&context->side_group, &n_unable, 1);
    if ((self->is_impossible = n_unable > 0)) {
        seine_file_split_free(self, feed);
        return SEINE_OK;
    }
    self->own_end = *first + end;
    self->end = *first + SEINE_COUNT(uint64_t, *sizes);
    *first += begin;
    return SEINE_OK;
}

static seine_status map_held(const seine_file_split *self, seine_text *texts, seine_buffer *pieces,
                             seine_error *err) {
    for (unsigned slot = 0; slot < SEINE_MAX_OUTPUTS; slot++) {
        const seine_output *output = self->held.items + slot;
        off_t size = output->name ? lseek(output->fd, 0, SEEK_CUR) : 0;
        void *bytes =
            size > 0 ? mmap(NULL, (size_t)size, PROT_READ, MAP_SHARED, output->fd, 0) : NULL;
        if (size < 0 || bytes == MAP_FAILED)
            return seine_fail_errno(err, "%s: cannot read back this rank's part", output->name);
        texts[slot] = (seine_text){.bytes = bytes, .size = (size_t)size};
        for (size_t at = 0; at < texts[slot].size; at += PIECE_BYTES) {
            seine_shared_output_piece piece = {0};
            piece.texts[slot] = (seine_text){.bytes = texts[slot].bytes + at,
                                             .size = seine_min(texts[slot].size - at, PIECE_BYTES)};
            seine_buffer_add(pieces, &piece, sizeof piece);
        }
    }
    return seine_buffer_check(pieces, err);
}

seine_status seine_all_end_file_split(seine_file_split *self, seine_context *context,
                                      seine_feed *feed, seine_error *err) {
    seine_shared_output *output = NULL;
    seine_text texts[SEINE_MAX_OUTPUTS] = {{0}};
    seine_buffer pieces = {0};
    seine_status status = seine_all_shared_output_open(&output, context, &context->side_group,
                                                       feed->outputs, feed->n_outputs, err);
    if (!status) {
        status = map_held(self, texts, &pieces, err);
        status = seine_all_shared_output_append(
            output, SEINE_ITEMS(seine_shared_output_piece, pieces),
            SEINE_COUNT(seine_shared_output_piece, pieces), status, err);
    }
    status = seine_all_shared_output_close(output, status, err);
    for (unsigned slot = 0; slot < SEINE_MAX_OUTPUTS; slot++)
        if (texts[slot].bytes) munmap((void *)texts[slot].bytes, texts[slot].size);
    seine_buffer_free(&pieces);
    seine_file_split_free(self, feed);
    return status;
}
