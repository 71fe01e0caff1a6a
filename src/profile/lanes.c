#include "src/profile/lanes.h"

#include <ctype.h>
#include <stdlib.h>

#include "kernels/math/mates.h"
#include "src/io/decoder.h"
#include "src/runtime/inputs.h"

typedef struct {
    const char *path;
    uint64_t size_bytes;
    char header[512]; /* the first, without its mark; empty if it cannot be seen */
} file;

/* Whatever is wrong with the file is told when it is read. */
static void peek(file *self) {
    seine_decoder *decoder = NULL;
    seine_error unused;
    char start[sizeof self->header] = "";
    size_t size = 1, total = 0;
    bool readable = self->size_bytes != SEINE_STREAM_SIZE &&
                    !seine_decoder_open(self->path, (seine_stop){0}, NULL, &decoder, &unused);
    while (readable && size && total < sizeof start - 1) {
        readable = !seine_decoder_read(decoder, start + total, sizeof start - 1 - total, &size,
                                       NULL, &unused);
        total += readable ? size : 0;
    }
    seine_decoder_close(decoder);
    const char *mark = start + strcspn(start, "@>");
    if (*mark) memcpy(self->header, mark + 1, strcspn(mark + 1, "\r\n"));
}

static seine_name header_of(const file *self) {
    return (seine_name){.bytes = self->header, .size = (uint32_t)strlen(self->header)};
}

/* Such as a_1.fq and a_2.fq, or a_R1_001.fq and a_R2_001.fq. */
static bool are_named_as_mates(const char *first, const char *second) {
    size_t at = 0;
    while (first[at] && first[at] == second[at])
        at++;
    return at && first[at] == '1' && second[at] == '2' &&
           !strcmp(first + at + 1, second + at + 1) &&
           (!isalnum((unsigned char)first[at - 1]) || toupper((unsigned char)first[at - 1]) == 'R');
}

/* Simulators count each run's reads from the start, so a plain name that two files share needs one
 * more sign. */
static bool are_mates(const file *first, const file *second) {
    seine_name one = header_of(first), other = header_of(second);
    if (!one.size || !seine_headers_are_mates(one, other) || seine_are_same_mate(one, other))
        return false;
    uint64_t least = seine_min(first->size_bytes, second->size_bytes);
    return seine_mate_number(one) || !seine_have_one_name(one, other) || seine_sra_spot_end(one) ||
           strchr(first->header, ':') || are_named_as_mates(first->path, second->path) ||
           first->size_bytes + second->size_bytes - 2 * least <= least / 100;
}

/* The files of a lane; one of single reads has the same twice. */
typedef struct {
    uint64_t first, second;
} lane;

static void pair(file *files, size_t count, seine_buffer *lanes) {
    /* Pipes cannot be looked into. Two files alone are mates, as they are for `filter`. */
    bool unseen_pair = count == 2 && (files[0].size_bytes == SEINE_STREAM_SIZE ||
                                      files[1].size_bytes == SEINE_STREAM_SIZE);
    for (size_t i = 0; i < count; i++) {
        if (!files[i].path) continue;
        lane found = {.first = i, .second = unseen_pair ? 1 : i};
        for (size_t j = i + 1; j < count && found.first == found.second; j++) {
            if (files[j].path && are_mates(files + i, files + j))
                found.second = j;
            else if (files[j].path && are_mates(files + j, files + i))
                found.first = j;
        }
        files[found.first].path = files[found.second].path = NULL;
        seine_buffer_add(lanes, &found, sizeof found);
    }
}

static seine_status list_lanes(const seine_listing *listing, seine_buffer *lanes,
                               seine_error *err) {
    size_t count = seine_listing_count(listing);
    file *files = calloc(count, sizeof *files);
    if (!files) return seine_no_memory(err);
    for (size_t i = 0; i < count; i++) {
        files[i].path = seine_listing_path(listing, i);
        files[i].size_bytes = seine_listing_size(listing, i);
        if (count > 1) peek(files + i);
    }
    pair(files, count, lanes);
    free(files);
    return seine_buffer_check(lanes, err);
}

static seine_status make_sample(const seine_listing *files, const seine_buffer *lanes,
                                seine_samples *samples, seine_error *err) {
    size_t count = SEINE_COUNT(lane, *lanes);
    samples->items = calloc(1, sizeof *samples->items);
    samples->lanes = calloc(count + 1, sizeof *samples->lanes);
    if (!samples->items || !samples->lanes) return seine_no_memory(err);
    for (size_t i = 0; i < count; i++) {
        lane one = SEINE_ITEMS(lane, *lanes)[i];
        samples->lanes[i].paths[0] = seine_listing_path(files, one.first);
        if (one.second != one.first)
            samples->lanes[i].paths[1] = seine_listing_path(files, one.second);
    }
    const char *name = seine_listing_name(files, 0);
    samples->items[samples->count++] = (seine_sample){.name = seine_is_dash(name) ? "stdin" : name,
                                                      .lanes = samples->lanes,
                                                      .n_lanes = count,
                                                      .size_bytes = seine_listing_bytes(files),
                                                      .from_stream = files->from_streams};
    return SEINE_OK;
}

seine_status seine_all_find_lanes(seine_context *context, const seine_listing *files,
                                  seine_samples *samples, seine_error *err) {
    seine_group *group = &context->group;
    seine_buffer lanes = {0};
    seine_status status = seine_all_agree(
        group, seine_is_root(context) ? list_lanes(files, &lanes, err) : SEINE_OK, err);
    if (!status) status = seine_all_broadcast_buffer(group, &lanes, 0, err);
    if (!status) status = seine_all_agree(group, make_sample(files, &lanes, samples, err), err);
    seine_buffer_free(&lanes);
    return status;
}
