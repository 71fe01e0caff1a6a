#include "src/reads/screener.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "kernels/math/mates.h"
#include "src/base/text.h"
#include "src/runtime/drafts.h"
#include "src/stages/record_writer.h"

enum { RECORDS_TO_SUSPECT = 64 };

static const char SPOOL_NAME[] = "the scratch file of a very long record";

typedef struct {
    seine_text text;
    uint64_t n_letters;
    bool missing_line_end;
} held_record;

struct seine_screener {
    const seine_screening *screening;
    const seine_read_tile *tile;
    const char *const *paths;
    seine_judge judge;
    seine_parser parsers[2];
    seine_drafts drafts;
    seine_buffer records, first_name;
    int spool_fd;
    uint64_t spool_base;
};

static seine_status out_of_step(const seine_screener *self, uint64_t unit, seine_text first,
                                seine_text second, seine_error *err) {
    const seine_source *source = self->tile->source;
    uint64_t number = self->tile->units_before_in_source + unit + 1;
    seine_buffer names = {0};
    seine_add_name(&names, first.bytes, seine_min(first.size, 200));
    seine_buffer_add_text(&names, " and ");
    seine_add_name(&names, second.bytes, seine_min(second.size, 200));
    seine_error_set(err, "mates are out of step: %.*s (--no-name-check skips this check)",
                    (int)names.size, names.data);
    if (source->paths[1])
        seine_error_prefix(err, "%s and %s: record %" PRIu64, source->paths[0], source->paths[1],
                           number);
    else
        seine_error_prefix(err, "%s: record %" PRIu64 " and record %" PRIu64, source->paths[0],
                           2 * number - 1, 2 * number);
    seine_buffer_free(&names);
    return SEINE_FAILED;
}

/* Takes the next record of a side, and compares its name with the one before if `second`. */
static seine_status take_record(seine_screener *self, unsigned side, seine_text *text, bool second,
                                bool *mates, seine_error *err) {
    seine_parser *parser = self->parsers + side;
    SEINE_TRY(seine_parser_take(parser, text, err));
    seine_packer_end_record(&self->judge.packer);
    const seine_parsed_record *record = &parser->record;
    held_record held = {{self->tile->text[side].bytes + record->begin, record->end - record->begin},
                        record->n_letters,
                        record->missing_line_end};
    seine_buffer_add(&self->records, &held, sizeof held);
    if (!mates) return SEINE_OK;
    seine_text name = seine_record_name(record);
    if (second) {
        *mates =
            seine_are_mates((seine_name){self->first_name.data, (uint32_t)self->first_name.size},
                            (seine_name){name.bytes, (uint32_t)name.size});
    } else {
        self->first_name.size = 0;
        seine_buffer_add(&self->first_name, name.bytes, name.size);
    }
    return seine_buffer_check(&self->first_name, err);
}

static seine_status take_pairs(seine_screener *self, seine_error *err) {
    const seine_read_tile *tile = self->tile;
    seine_text texts[2] = {tile->text[0], tile->text[1]};
    unsigned other = tile->source->paths[1] ? 1 : 0;
    bool mates = true, *check = self->screening->options->no_name_check ? NULL : &mates;
    for (uint64_t unit = 0; unit < tile->n_units; unit++) {
        SEINE_TRY(take_record(self, 0, texts, false, check, err));
        SEINE_TRY(take_record(self, other, texts + other, true, check, err));
        if (!mates)
            return out_of_step(self, unit,
                               (seine_text){self->first_name.data, self->first_name.size},
                               seine_record_name(&self->parsers[other].record), err);
        seine_packer_end_piece(&self->judge.packer);
    }
    return SEINE_OK;
}

static seine_status take_singles(seine_screener *self, seine_error *err) {
    const seine_read_tile *tile = self->tile;
    seine_text text = tile->text[0];
    bool all_mates = tile->units_before_in_source == 0 && tile->n_units > 1;
    for (uint64_t unit = 0; unit < tile->n_units; unit++) {
        bool *check = all_mates && unit < RECORDS_TO_SUSPECT ? &all_mates : NULL;
        SEINE_TRY(take_record(self, 0, &text, unit % 2, check, err));
        seine_packer_end_piece(&self->judge.packer);
    }
    tile->result->counts[SEINE_SEEMS_INTERLEAVED] = all_mates && self->first_name.size;
    return SEINE_OK;
}

/* Counts a record, and gives the draft that it goes to, if any. */
static seine_buffer *route(seine_screener *self, bool kept, unsigned mate, uint64_t n_letters) {
    uint64_t *counts = self->tile->result->counts;
    counts[SEINE_SEQS_IN]++;
    counts[SEINE_BASES_IN] += n_letters;
    counts[SEINE_SEQS_OUT] += kept;
    counts[SEINE_BASES_OUT] += kept ? n_letters : 0;
    unsigned slot = kept ? SEINE_OUT : SEINE_REST;
    if (self->paths[slot + mate]) slot += mate;
    return self->paths[slot] ? self->drafts.texts + slot : NULL;
}

static seine_record_writer writer_of(const seine_screener *self, uint64_t unit) {
    return (seine_record_writer){
        self->screening->options->rename ? self->tile->units_before + unit + 1 : 0, 0};
}

static seine_status settle(seine_screener *self, seine_error *err) {
    SEINE_TRY(seine_judge_finish(&self->judge, err));
    self->tile->result->counts[SEINE_KMERS_IN] += self->judge.n_kmers;
    return seine_buffer_check(&self->records, err);
}

static seine_status screen_held(seine_screener *self, seine_error *err) {
    unsigned n_mates = self->tile->source->paths[1] || self->tile->feed->interleaved ? 2 : 1;
    SEINE_TRY(n_mates == 2 ? take_pairs(self, err) : take_singles(self, err));
    SEINE_TRY(settle(self, err));
    const held_record *record = SEINE_ITEMS(held_record, self->records);
    for (uint64_t unit = 0; unit < self->tile->n_units; unit++) {
        for (unsigned mate = 0; mate < n_mates; mate++, record++) {
            seine_buffer *out = route(self, self->judge.kept.data[unit], mate, record->n_letters);
            if (!out) continue;
            seine_record_writer writer = writer_of(self, unit);
            seine_record_write(&writer, record->text, out);
            if (record->missing_line_end) seine_buffer_add_char(out, '\n');
        }
    }
    return SEINE_OK;
}

static seine_status spool(void *user, uint64_t offset, seine_text text, seine_error *err) {
    seine_screener *self = user;
    self->spool_base = seine_min(self->spool_base, offset);
    SEINE_TRY(seine_packer_check(&self->judge.packer, err));
    return seine_write_at(self->spool_fd, SPOOL_NAME, text.bytes, text.size,
                          offset - self->spool_base, err);
}

/* A record too long for memory waits for its verdict in a scratch file. */
static seine_status screen_streamed(seine_screener *self, seine_error *err) {
    const seine_parsed_record *record = &self->parsers[0].record;
    seine_context *context = self->screening->index->context;
    bool found;
    self->spool_base = UINT64_MAX;
    SEINE_TRY(seine_scratch_open(context->options.scratch_folder, &self->spool_fd, err));
    SEINE_TRY(seine_feed_stream(self->tile, self->parsers, spool, self, &found, err));
    if (!found) return SEINE_OK;
    seine_packer_end_record(&self->judge.packer);
    seine_packer_end_piece(&self->judge.packer);
    SEINE_TRY(settle(self, err));
    seine_buffer *out = route(self, self->judge.kept.data[0], 0, record->n_letters);
    seine_record_writer writer = writer_of(self, 0);
    for (uint64_t at = record->begin; out && at < record->end; at += context->tile_bytes) {
        size_t size = seine_min(record->end - at, context->tile_bytes);
        char *piece = seine_buffer_room(&self->records, size);
        if (!piece) return seine_no_memory(err);
        SEINE_TRY(
            seine_read_at(self->spool_fd, SPOOL_NAME, piece, size, at - self->spool_base, err));
        seine_record_write(&writer, (seine_text){piece, size}, out);
        SEINE_TRY(seine_drafts_deliver(&self->drafts, self->tile->result, err));
        SEINE_TRY(seine_turn_hand_in(self->tile->turn, err));
    }
    if (out && record->missing_line_end) seine_buffer_add_char(out, '\n');
    return SEINE_OK;
}

seine_status seine_screener_work(seine_screener **screener, const seine_screening *screening,
                                 unsigned number, const char *const *paths,
                                 const seine_read_tile *tile, seine_error *err) {
    seine_screener *self = *screener;
    if (!self) {
        if (!(self = calloc(1, sizeof *self))) return seine_no_memory(err);
        self->screening = screening;
        for (unsigned side = 0; side < 2; side++)
            self->parsers[side] =
                (seine_parser){.sink = seine_packer_add, .user = &self->judge.packer};
        seine_status status = seine_judge_init(&self->judge, screening, number, err);
        if (status) {
            seine_screener_free(self);
            return status;
        }
        *screener = self;
    }
    self->tile = tile;
    self->paths = paths;
    self->spool_fd = -1;
    self->records.size = 0;
    seine_judge_reset(&self->judge);
    seine_drafts_begin(&self->drafts, paths, SEINE_RESULT_TEXTS);
    for (unsigned side = 0; side < 2; side++)
        seine_parser_start(self->parsers + side, self->screening->index->context->simd,
                           tile->source->paths[side], (seine_parser_place){0});
    seine_status status = tile->streamed ? screen_streamed(self, err) : screen_held(self, err);
    if (self->spool_fd >= 0) close(self->spool_fd);
    return status ? status : seine_drafts_deliver(&self->drafts, tile->result, err);
}

void seine_screener_free(seine_screener *self) {
    if (!self) return;
    seine_judge_free(&self->judge);
    seine_parser_free(self->parsers);
    seine_parser_free(self->parsers + 1);
    seine_drafts_free(&self->drafts);
    seine_buffer_free(&self->records);
    seine_buffer_free(&self->first_name);
    free(self);
}
