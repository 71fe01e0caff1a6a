#include "src/core/screener.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "src/base/text.h"
#include "src/io/drafts.h"
#include "src/io/mates.h"
#include "src/io/record_writer.h"

enum { DEFAULT_MIN_HITS = 8, DEFAULT_BILLIONTHS = 5000000, BILLION = 1000000000 };
enum { MAX_PIECES = 1 << 14, RECORDS_TO_SUSPECT = 64 };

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
    seine_lane *lane;
    seine_memory scratch;
    seine_parser parsers[2];
    seine_packer packer;
    seine_drafts drafts;
    seine_buffer records, verdicts, first_name;
    uint64_t *thresholds;
    uint64_t carried_kmers, carried_hits; /* of a unit that began in an earlier batch */
    int spool_fd;
    uint64_t spool_base;
};

seine_status seine_match_rule_of(const seine_screen_options *options, seine_match_rule *rule,
                                 seine_error *err) {
    if (!(options->min_fraction <= 1))
        return seine_invalid(err, "the least fraction of hits must be from 0 to 1");
    *rule = (seine_match_rule){
        options->min_hits ? options->min_hits : DEFAULT_MIN_HITS, !options->min_hits,
        options->min_fraction < 0   ? 0
        : options->min_fraction > 0 ? (uint64_t)llround(options->min_fraction * BILLION)
                                    : DEFAULT_BILLIONTHS};
    return SEINE_OK;
}

uint64_t seine_hits_needed(const seine_match_rule *rule, uint64_t n_kmers) {
    uint64_t by_count =
        rule->short_reads_need_all ? seine_min(rule->min_hits, n_kmers) : rule->min_hits;
    uint64_t by_fraction = n_kmers / BILLION * rule->min_billionths +
                           seine_div_up(n_kmers % BILLION * rule->min_billionths, BILLION);
    return seine_max(1, seine_max(by_count, by_fraction));
}

/* Sets each unit's `needed`, and returns the longest one's length. */
static uint32_t make_units(seine_screener *self, const seine_batch *batch, seine_unit *units) {
    const seine_lane *lane = self->lane;
    uint64_t longest = 0;
    for (uint32_t i = 0; i < batch->n_pieces; i++) {
        const seine_piece *piece = batch->pieces + i;
        uint64_t n_kmers = lane->context->simd->count_bits(lane->starts, piece->begin, piece->end),
                 needed = n_kmers;
        self->tile->result->counts[SEINE_KMERS_IN] += n_kmers;
        self->carried_kmers += n_kmers;
        /* Until a unit ends its threshold is unknown, so all its hits are counted. */
        if (!batch->continues || i + 1 < batch->n_pieces) {
            self->thresholds[i] = seine_hits_needed(&self->screening->rule, self->carried_kmers);
            needed =
                self->thresholds[i] - seine_min(self->thresholds[i], i ? 0 : self->carried_hits);
            self->carried_kmers = 0;
        }
        units[i] = (seine_unit){piece->begin, piece->end, needed <= n_kmers ? (uint32_t)needed : 0};
        longest = seine_max(longest, piece->end - piece->begin);
    }
    return (uint32_t)longest;
}

/* Shards have no whole filter to exit early on: every k-mer is looked up, and scored here. */
static seine_status count_on_shards(seine_screener *self, const seine_unit *units, uint32_t n_units,
                                    uint32_t *counts, seine_error *err) {
    const seine_screening *screening = self->screening;
    seine_lane *lane = self->lane;
    SEINE_TRY(seine_filter_apply(screening->service, lane, err));
    SEINE_TRY(seine_lane_fetch_hits(lane, err));
    seine_kmers kmers = seine_lane_host_kmers(lane);
    const seine_shape *scored =
        screening->options->count_low_complexity ? NULL : &screening->index->filter.shape;
    for (uint32_t i = 0; i < n_units; i++)
        counts[i] = lane->context->simd->count_hits(scored, &kmers, lane->hits, units[i]);
    return SEINE_OK;
}

static seine_status count_on_replica(seine_screener *self, const seine_unit *units,
                                     uint32_t n_units, uint32_t longest, uint32_t *counts,
                                     seine_error *err) {
    const seine_screen_options *options = self->screening->options;
    seine_lane *lane = self->lane;
    seine_kmers kmers = seine_lane_kmers(lane, lane->starts);
    seine_screen_job job = {seine_on_device(&lane->extra, units),
                            n_units,
                            longest,
                            !options->no_early_exit,
                            options->count_low_complexity,
                            seine_on_device(&lane->batch, lane->hits),
                            seine_on_device(&lane->batch, lane->doubtful),
                            self->scratch.at,
                            seine_on_device(&lane->extra, counts)};
    seine_upload(lane->context, lane->stream, &lane->extra, units, n_units * sizeof *units,
                 SEINE_DIRECT);
    lane->context->backend->screen(lane->stream, &self->screening->index->filter, &kmers, &job);
    seine_download(lane->context, lane->stream, &lane->extra, counts, n_units * sizeof *counts);
    return seine_wait(lane->context, lane->stream, err);
}

static seine_status take_batch(void *user, const seine_batch *batch, seine_error *err) {
    seine_screener *self = user;
    const seine_index *index = self->screening->index;
    seine_unit *units = self->lane->extra.host;
    uint32_t *counts = (uint32_t *)(units + MAX_PIECES);
    seine_lane_take(self->lane, batch, index->params.k);
    seine_lane_upload(self->lane, SEINE_DIRECT);
    uint32_t longest = make_units(self, batch, units);
    SEINE_TRY(index->sharded
                  ? count_on_shards(self, units, batch->n_pieces, counts, err)
                  : count_on_replica(self, units, batch->n_pieces, longest, counts, err));
    for (uint32_t i = 0; i < batch->n_pieces; i++) {
        self->carried_hits += counts[i];
        if (batch->continues && i + 1 == batch->n_pieces) break;
        bool kept =
            (self->carried_hits >= self->thresholds[i]) != self->screening->options->deplete;
        seine_buffer_add_char(&self->verdicts, (char)kept);
        self->carried_hits = 0;
    }
    return SEINE_OK;
}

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
    seine_packer_end_record(&self->packer);
    const seine_record *record = &parser->record;
    held_record held = {{self->tile->text[side].bytes + record->begin, record->end - record->begin},
                        record->n_letters,
                        record->missing_line_end};
    seine_buffer_add(&self->records, &held, sizeof held);
    if (!mates) return SEINE_OK;
    seine_text name = seine_record_name(record);
    if (second) {
        *mates = seine_are_mates((seine_text){self->first_name.data, self->first_name.size}, name);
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
        seine_packer_end_piece(&self->packer);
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
        seine_packer_end_piece(&self->packer);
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
    seine_packer_flush(&self->packer);
    SEINE_TRY(seine_packer_check(&self->packer, err));
    return self->records.failed || self->verdicts.failed ? seine_no_memory(err) : SEINE_OK;
}

static seine_status screen_held(seine_screener *self, seine_error *err) {
    unsigned n_mates = self->tile->source->paths[1] || self->tile->feed->interleaved ? 2 : 1;
    SEINE_TRY(n_mates == 2 ? take_pairs(self, err) : take_singles(self, err));
    SEINE_TRY(settle(self, err));
    const held_record *record = SEINE_ITEMS(held_record, self->records);
    for (uint64_t unit = 0; unit < self->tile->n_units; unit++) {
        for (unsigned mate = 0; mate < n_mates; mate++, record++) {
            seine_buffer *out = route(self, self->verdicts.data[unit], mate, record->n_letters);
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
    SEINE_TRY(seine_packer_check(&self->packer, err));
    return seine_write_at(self->spool_fd, SPOOL_NAME, text.bytes, text.size,
                          offset - self->spool_base, err);
}

/* A record too long for memory waits for its verdict in a scratch file. */
static seine_status screen_streamed(seine_screener *self, seine_error *err) {
    const seine_record *record = &self->parsers[0].record;
    seine_context *context = self->lane->context;
    bool found;
    self->spool_base = UINT64_MAX;
    SEINE_TRY(seine_scratch_open(context->options.scratch_folder, &self->spool_fd, err));
    SEINE_TRY(seine_feed_stream(self->tile, self->parsers, spool, self, &found, err));
    if (!found) return SEINE_OK;
    seine_packer_end_record(&self->packer);
    seine_packer_end_piece(&self->packer);
    SEINE_TRY(settle(self, err));
    seine_buffer *out = route(self, self->verdicts.data[0], 0, record->n_letters);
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

static seine_status set_up(seine_screener *self, unsigned number, seine_error *err) {
    seine_context *context = self->screening->index->context;
    const seine_shape *shape = &self->screening->index->filter.shape;
    SEINE_TRY(seine_lane_get(context, number, shape->symbol_bits, &self->lane, err));
    seine_packer_options packing =
        seine_lane_packing(self->lane, shape->k, MAX_PIECES, take_batch, self);
    for (unsigned side = 0; side < 2; side++)
        self->parsers[side] = (seine_parser){.sink = seine_packer_add, .user = &self->packer};
    if (!(self->thresholds = malloc(MAX_PIECES * sizeof *self->thresholds)))
        return seine_no_memory(err);
    SEINE_TRY(seine_packer_init(&self->packer, &packing, err));
    SEINE_TRY(seine_mirror_reserve(context, &self->lane->extra,
                                   MAX_PIECES * (sizeof(seine_unit) + sizeof(uint32_t)), err));
    return seine_memory_alloc(context, &self->scratch,
                              seine_screen_scratch_words(context->batch_symbols, MAX_PIECES) *
                                  sizeof(uint32_t),
                              SEINE_FOR_WORK, err);
}

seine_status seine_screener_work(seine_screener **screener, const seine_screening *screening,
                                 unsigned number, const char *const *paths,
                                 const seine_read_tile *tile, seine_error *err) {
    seine_screener *self = *screener;
    if (!self) {
        if (!(self = calloc(1, sizeof *self))) return seine_no_memory(err);
        self->screening = screening;
        seine_status status = set_up(self, number, err);
        if (status) {
            seine_screener_free(self);
            return status;
        }
        *screener = self;
    }
    self->tile = tile;
    self->paths = paths;
    self->spool_fd = -1;
    self->records.size = self->verdicts.size = self->carried_kmers = self->carried_hits = 0;
    seine_packer_reset(&self->packer);
    seine_drafts_begin(&self->drafts, paths, SEINE_RESULT_TEXTS);
    for (unsigned side = 0; side < 2; side++)
        seine_parser_start(self->parsers + side, self->lane->context->simd,
                           tile->source->paths[side], (seine_parser_place){0});
    seine_status status = tile->streamed ? screen_streamed(self, err) : screen_held(self, err);
    if (self->spool_fd >= 0) close(self->spool_fd);
    return status ? status : seine_drafts_deliver(&self->drafts, tile->result, err);
}

void seine_screener_free(seine_screener *self) {
    if (!self) return;
    seine_memory_free(self->screening->index->context, &self->scratch);
    seine_parser_free(self->parsers);
    seine_parser_free(self->parsers + 1);
    seine_packer_free(&self->packer);
    seine_drafts_free(&self->drafts);
    seine_buffer_free(&self->records);
    seine_buffer_free(&self->verdicts);
    seine_buffer_free(&self->first_name);
    free(self->thresholds);
    free(self);
}
