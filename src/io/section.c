#include "src/io/section.h"

#include "kernels/backend/inflate.h"
#include "kernels/math/bits.h"

enum { LOAD_BYTES = 256 << 10, MAGIC_BYTES = 8 };

void seine_ring_copy(const seine_section_input *from, uint64_t offset, size_t size, char *to) {
    size_t at = offset % from->ring_bytes, first = seine_min(size, from->ring_bytes - at);
    memcpy(to, from->ring + at, first);
    memcpy(to + first, from->ring, size - first);
}

bool seine_section_load(seine_section *self, size_t size) {
    const seine_section_input *from = self->from;
    uint64_t offset = self->cell_begin + self->input.size;
    size = seine_min(size, self->input_end - offset);
    char *to = size ? seine_buffer_room(&self->input, size + SEINE_INFLATE_SLACK) : NULL;
    if (!to) return false;
    seine_error unused;
    if (!from->input->regular)
        seine_ring_copy(from, offset, size, to);
    else if (seine_read_at(from->input->fd, from->input->name, to, size, offset, &unused))
        size = 0;
    memset(to + size, 0, SEINE_INFLATE_SLACK);
    self->input.size += size;
    return size;
}

/* Moves `*at` on to what looks like a member, if there is one that begins before `end`. */
static bool find_member(seine_section *self, const seine_codec *codec, size_t *at, size_t end) {
    while (*at < end) {
        while (self->input.size <= *at + MAGIC_BYTES)
            if (!seine_section_load(self, LOAD_BYTES)) return false;
        const char *bytes = self->input.data;
        const char *magic =
            memmem(bytes + *at, self->input.size - *at, codec->magic, strlen(codec->magic));
        *at = magic ? (size_t)(magic - bytes) : self->input.size;
        if (*at + MAGIC_BYTES > self->input.size)
            *at = self->input.size - MAGIC_BYTES;
        else if (seine_codec_of_content(magic, MAGIC_BYTES) == codec)
            break;
        else
            ++*at;
    }
    return *at < end;
}

static bool decode_member(seine_section *self, const seine_codec *codec, seine_flow *flow) {
    seine_buffer *text = &self->text;
    if (seine_codec_of_content(flow->in, flow->in_left) != codec ||
        !codec->begin(&self->codec_state))
        return false;
    while (text->size < SEINE_SECTION_MOST_BYTES) {
        flow->out = seine_buffer_room(text, flow->out_left = LOAD_BYTES);
        if (!flow->out) return false;
        seine_flow_state state = codec->decode(self->codec_state, flow);
        text->size += LOAD_BYTES - flow->out_left;
        if (state != SEINE_FLOW_MORE || flow->out_left) return state == SEINE_FLOW_MEMBER_END;
    }
    return false;
}

/* The end is found first, so that no time goes into a member that is too long, or the only one. */
void seine_section_decode_members(seine_section *self, const seine_codec *codec) {
    size_t begin = 0, end = self->cell_end - self->cell_begin;
    if (!self->knows_start && !find_member(self, codec, &begin, end)) return;
    self->start = self->end = (seine_stream_place){.bit = 8 * (self->cell_begin + begin)};
    if (!find_member(self, codec, &end, SIZE_MAX)) return;
    seine_flow flow = {.in = self->input.data + begin, .in_left = end - begin, .input_ended = true};
    size_t whole_bytes = 0;
    while (flow.in_left && decode_member(self, codec, &flow)) {
        self->end.bit = 8 * (self->cell_begin + end - flow.in_left);
        whole_bytes = self->text.size;
    }
    self->text.size = whole_bytes;
}
