#include "src/stages/reads.h"

#include <inttypes.h>
#include <stdlib.h>

#include "src/base/text.h"

typedef struct {
    seine_ring *ring;
    seine_parser parser;
    seine_text unread; /* peeked, from the parser's offset on */
    bool ended;
    const seine_frames *frames; /* of `unread` */
    uint32_t next_frame;
    const char *skipped; /* the last record, if the parser did not see it */
} side;

struct seine_read_cutter {
    seine_reads_options options;
    side sides[2];
    uint64_t n_units;
    /* A failure waits while the records before it are handed out, which may hold an earlier one. */
    seine_status status;
    seine_error err;
};

typedef enum { FOUND, NONE_LEFT, TOO_LONG } outcome;

seine_status seine_reads_open(const seine_reads_options *options, seine_read_cutter **opened,
                              seine_error *err) {
    seine_read_cutter *reads = *opened = calloc(1, sizeof *reads);
    if (!reads) return seine_no_memory(err);
    reads->options = *options;
    unsigned n_sides = options->paths[1] ? 2 : 1;
    size_t longest_tile =
        options->tile_bytes + (size_t)SEINE_MAX_HELD_RECORD * (options->interleaved ? 2 : 1);
    seine_ring_options ring = {.size_bytes = longest_tile +
                                             options->tile_bytes * options->n_tiles_held / n_sides,
                               .longest_view = longest_tile,
                               .max_threads = (options->max_threads + n_sides - 1) / n_sides,
                               .stop = options->stop,
                               .bytes_read = options->bytes_read,
                               .framing = options->simd};
    for (unsigned i = 0; i < n_sides; i++) {
        side *one = reads->sides + i;
        SEINE_TRY(seine_ring_open(options->paths[i], &ring, &one->ring, err));
        seine_parser_start(&one->parser, options->simd, seine_ring_name(one->ring),
                           (seine_parser_place){0});
    }
    return SEINE_OK;
}

void seine_reads_close(seine_read_cutter *reads) {
    for (unsigned i = 0; reads && i < 2; i++) {
        seine_ring_close(reads->sides[i].ring);
        seine_parser_free(&reads->sides[i].parser);
    }
    free(reads);
}

static seine_status refill(side *one, uint64_t offset, seine_error *err) {
    if (one->unread.size || one->ended) return SEINE_OK;
    SEINE_TRY(seine_ring_peek(one->ring, offset, &one->unread, &one->frames, err));
    one->next_frame = 0;
    one->ended = !one->unread.size;
    return SEINE_OK;
}

static void go_to(side *one, const seine_simd *simd, seine_parser_place place) {
    seine_parser_start(&one->parser, simd, seine_ring_name(one->ring), place);
    one->unread.size = 0;
    one->ended = false;
}

/* Cutting is the one serial step, so it passes over records that were framed in parallel. */
static bool skip_framed_record(side *one) {
    seine_parser_place *place = &one->parser.place;
    const seine_frames *frames = one->frames;
    if (!frames || !one->unread.size || place->mark != '@') return false;
    while (one->next_frame + 1 < frames->n_bounds &&
           frames->begin + frames->bounds[one->next_frame] < place->offset)
        one->next_frame++;
    if (one->next_frame + 1 >= frames->n_bounds ||
        frames->begin + frames->bounds[one->next_frame] != place->offset)
        return false;
    size_t size = frames->bounds[one->next_frame + 1] - frames->bounds[one->next_frame];
    if (size > one->unread.size) return false;
    one->skipped = one->unread.bytes;
    one->unread = (seine_text){one->unread.bytes + size, one->unread.size - size};
    *place =
        (seine_parser_place){place->offset + size, place->n_lines + 4, place->n_records + 1, '@'};
    return true;
}

static seine_text last_name(const side *one) {
    return one->skipped ? (seine_text){one->skipped + 1, strcspn(one->skipped + 1, " \t\r\n")}
                        : seine_record_name(&one->parser.record);
}

static seine_status next_record(side *one, outcome *result, seine_error *err) {
    *result = FOUND;
    if (skip_framed_record(one)) return SEINE_OK;
    seine_parser *parser = &one->parser;
    seine_parser_place start = parser->place;
    for (;;) {
        size_t allowed = start.offset + SEINE_MAX_HELD_RECORD - parser->place.offset;
        if (!allowed) {
            go_to(one, parser->simd, start);
            *result = TOO_LONG;
            return SEINE_OK;
        }
        SEINE_TRY(refill(one, parser->place.offset, err));
        seine_text text = {one->unread.bytes, seine_min(one->unread.size, allowed)};
        bool found;
        SEINE_TRY(seine_parser_feed(parser, &text, one->ended, &found, err));
        one->unread.size -= (size_t)(text.bytes - one->unread.bytes);
        one->unread.bytes = text.bytes;
        *result = found ? FOUND : NONE_LEFT;
        if (found) one->skipped = NULL;
        if (found || one->ended) return SEINE_OK;
    }
}

static seine_status next_unit(seine_read_cutter *reads, outcome *result, seine_error *err) {
    side *first = reads->sides, *second = reads->options.paths[1] ? first + 1 : first;
    SEINE_TRY(next_record(first, result, err));
    if (first == second && !reads->options.interleaved) return SEINE_OK;
    outcome mate = TOO_LONG;
    if (*result != TOO_LONG) SEINE_TRY(next_record(second, &mate, err));
    if (mate == TOO_LONG) {
        const seine_parser *parser = *result == TOO_LONG ? &first->parser : &second->parser;
        return seine_fail(err, "%s: record %" PRIu64 ": a mate is longer than the limit of %s",
                          parser->name, parser->place.n_records + 1,
                          seine_format_size(SEINE_MAX_HELD_RECORD).text);
    }
    if (mate == *result) return SEINE_OK;
    const seine_parser *longer = *result == FOUND ? &first->parser : &second->parser;
    seine_buffer name = {0};
    seine_text raw = last_name(*result == FOUND ? first : second);
    seine_add_name(&name, raw.bytes, seine_min(raw.size, 80));
    if (first == second)
        seine_error_set(err, "the interleaved input has an odd number of records");
    else
        seine_error_set(err, "%s ends after %" PRIu64 " records",
                        (*result == FOUND ? second : first)->parser.name, reads->n_units);
    seine_error_prefix(err, "%s: record %" PRIu64 " (%.*s) has no mate", longer->name,
                       longer->place.n_records, (int)name.size, name.size ? name.data : "");
    seine_buffer_free(&name);
    return SEINE_FAILED;
}

seine_status seine_reads_next(seine_read_cutter *reads, seine_reads_tile *tile, seine_error *err) {
    uint64_t begins[2] = {reads->sides[0].parser.place.offset, reads->sides[1].parser.place.offset};
    *tile = (seine_reads_tile){.first_unit = reads->n_units, .ends = {begins[0], begins[1]}};
    outcome result = NONE_LEFT;
    while (!reads->status &&
           tile->ends[0] - begins[0] + tile->ends[1] - begins[1] < reads->options.tile_bytes) {
        reads->status = next_unit(reads, &result, &reads->err);
        if (reads->status || result != FOUND) break;
        reads->n_units++;
        tile->n_units++;
        for (unsigned i = 0; i < 2; i++)
            tile->ends[i] = reads->sides[i].parser.place.offset;
    }
    if (!tile->n_units) {
        tile->streamed = result == TOO_LONG && !reads->status;
        if (reads->status) *err = reads->err;
        return reads->status;
    }
    for (unsigned i = 0; i < 2 && reads->sides[i].ring; i++)
        tile->text[i] = seine_ring_view(reads->sides[i].ring, begins[i], tile->ends[i]);
    return SEINE_OK;
}

void seine_reads_release(seine_read_cutter *reads, const uint64_t ends[2]) {
    for (unsigned i = 0; i < 2 && reads->sides[i].ring; i++)
        seine_ring_release(reads->sides[i].ring, ends[i]);
}

seine_status seine_reads_stream(seine_read_cutter *reads, seine_parser *parser,
                                seine_text_sink on_text, void *user, bool *found,
                                seine_error *err) {
    side *one = reads->sides;
    seine_parser_start(parser, reads->options.simd, one->parser.name, one->parser.place);
    for (*found = false; !*found && !one->ended;) {
        uint64_t offset = parser->place.offset;
        SEINE_TRY(refill(one, offset, err));
        seine_text fed = one->unread;
        SEINE_TRY(seine_parser_feed(parser, &one->unread, one->ended, found, err));
        fed.size -= one->unread.size;
        SEINE_TRY(on_text(user, offset, fed, err));
        seine_ring_release(one->ring, parser->place.offset);
    }
    reads->n_units += *found;
    go_to(one, reads->options.simd, parser->place);
    return SEINE_OK;
}
