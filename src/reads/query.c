/* Counting each read's k-mers and hits, and listing the intervals that they cover. */
#include <stdlib.h>

#include "src/base/text.h"
#include "src/index/filter_service.h"
#include "src/runtime/drafts.h"
#include "src/runtime/inputs.h"
#include "src/runtime/report.h"
#include "src/stages/feed.h"

enum { TABLE, BED, N_TEXTS };
enum { READS, BASES, KMERS, HITS };
enum { MAX_PIECES = 1 << 16 };

typedef struct query query;

/* A record that has ended; its escaped name is in `names`. */
typedef struct {
    size_t name_end;
    uint64_t n_letters;
} ended_read;

typedef struct {
    query *owner;
    const seine_read_tile *tile;
    seine_workspace *workspace;
    seine_parser parser;
    seine_packer packer;
    seine_drafts drafts;
    seine_buffer ended, names;
    /* Of the read in hand, which may span batches. The interval is in symbols. */
    uint64_t n_kmers, n_hits, interval_begin, interval_end;
} worker;

struct query {
    seine_index *index;
    const seine_query_options *options;
    const char *paths[N_TEXTS];
    seine_listing files;
    seine_source *sources;
    seine_outputs outputs;
    seine_feed feed;
    seine_service *service;
    worker *workers;
};

static void end_interval(worker *self, seine_text name) {
    seine_buffer *out = self->drafts.texts + BED;
    unsigned width = seine_letters_per_symbol(self->workspace->symbol_bits);
    if (self->interval_end) {
        seine_buffer_add(out, name.bytes, name.size);
        seine_buffer_add_char(out, '\t');
        seine_add_integer(out, self->interval_begin * width);
        seine_buffer_add_char(out, '\t');
        seine_add_integer(out, self->interval_end * width);
        seine_buffer_add_char(out, '\n');
    }
    self->interval_end = 0;
}

/* Hits whose k-mers overlap or touch make one interval. */
static void add_intervals(worker *self, const seine_piece *piece, seine_text name) {
    for (uint64_t word = piece->begin / 64; word * 64 < piece->end; word++) {
        uint64_t bits =
            self->workspace->hits[word] & seine_plane_mask(word, piece->begin, piece->end);
        while (bits) {
            uint64_t later = bits & (bits + (bits & -bits));
            uint64_t begin =
                word * 64 + (unsigned)__builtin_ctzll(bits) - piece->begin + piece->skipped;
            if (!self->interval_end || begin > self->interval_end) {
                end_interval(self, name);
                self->interval_begin = begin;
            }
            self->interval_end =
                begin + seine_popcount(bits ^ later) + self->owner->index->params.k - 1;
            bits = later;
        }
    }
}

static void end_read(worker *self, seine_text name, uint64_t n_letters) {
    seine_buffer *out = self->drafts.texts + TABLE;
    uint64_t values[] = {
        [READS] = 1, [BASES] = n_letters, [KMERS] = self->n_kmers, [HITS] = self->n_hits};
    seine_buffer_add(out, name.bytes, name.size);
    for (unsigned i = READS; i <= HITS; i++) {
        self->tile->result->counts[i] += values[i];
        if (i == READS) continue;
        seine_buffer_add_char(out, '\t');
        seine_add_integer(out, values[i]);
    }
    seine_buffer_add_char(out, '\n');
    end_interval(self, name);
    self->n_kmers = self->n_hits = 0;
}

static void note_read(worker *self) {
    seine_text name = seine_record_name(&self->parser.record);
    seine_add_name(&self->names, name.bytes, name.size);
    ended_read read = {self->names.size, self->parser.record.n_letters};
    seine_buffer_add(&self->ended, &read, sizeof read);
}

static seine_status take_batch(void *user, const seine_batch *batch, seine_error *err) {
    worker *self = user;
    seine_workspace *workspace = self->workspace;
    const seine_simd *simd = workspace->simd;
    seine_workspace_take(workspace, batch, self->owner->index->params.k);
    seine_workspace_upload(workspace, SEINE_DIRECT);
    seine_kmers on_device = seine_workspace_kmers(workspace, workspace->starts);
    SEINE_TRY(seine_filter_apply(self->owner->service, workspace->stream, &on_device,
                                 seine_on_device(&workspace->batch, workspace->hits),
                                 seine_on_device(&workspace->batch, workspace->doubtful), err));
    SEINE_TRY(seine_workspace_fetch_hits(workspace, err));
    if (batch->continues) note_read(self);
    if (self->ended.failed || !seine_buffer_room(&self->names, 1) || self->names.failed)
        return seine_no_memory(err);

    const ended_read *reads = SEINE_ITEMS(ended_read, self->ended);
    for (uint32_t i = 0; i < batch->n_pieces; i++) {
        const seine_piece *piece = batch->pieces + i;
        size_t name_begin = i ? reads[i - 1].name_end : 0;
        seine_text name = {self->names.data + name_begin, reads[i].name_end - name_begin};
        self->n_kmers += simd->count_bits(workspace->starts, piece->begin, piece->end);
        self->n_hits += simd->count_bits(workspace->hits, piece->begin, piece->end);
        if (self->owner->paths[BED]) add_intervals(self, piece, name);
        if (!batch->continues || i + 1 < batch->n_pieces) end_read(self, name, reads[i].n_letters);
    }
    self->ended.size = self->names.size = 0;
    if (!self->tile->streamed) return SEINE_OK;
    SEINE_TRY(seine_drafts_deliver(&self->drafts, self->tile->result, err));
    return seine_turn_hand_in(self->tile->turn, err);
}

static seine_status check_packer(void *user, uint64_t offset, seine_text text, seine_error *err) {
    (void)offset, (void)text;
    return seine_packer_check(&((worker *)user)->packer, err);
}

static void end_record(worker *self) {
    seine_packer_end_record(&self->packer);
    note_read(self);
    seine_packer_end_piece(&self->packer);
}

static seine_status work(void *user, unsigned number, const seine_read_tile *tile,
                         seine_error *err) {
    query *owner = user;
    worker *self = owner->workers + number;
    seine_context *context = owner->index->context;
    const seine_shape *shape = &owner->index->filter.shape;
    SEINE_TRY(seine_workspace_get(&context->workspaces, number, shape->symbol_bits,
                                  &self->workspace, err));
    if (!self->owner) {
        seine_packer_options packing =
            seine_workspace_packing(self->workspace, shape->k, MAX_PIECES, take_batch, self);
        SEINE_TRY(seine_packer_init(&self->packer, &packing, err));
        self->parser = (seine_parser){.sink = seine_packer_add, .user = &self->packer};
        self->owner = owner;
    }
    self->tile = tile;
    seine_drafts_begin(&self->drafts, owner->paths, N_TEXTS);
    bool found = false;
    if (tile->streamed)
        SEINE_TRY(seine_feed_stream(tile, &self->parser, check_packer, self, &found, err));
    if (found) end_record(self);
    seine_text text = tile->text[0];
    seine_parser_start(&self->parser, context->simd, tile->source->paths[0],
                       (seine_parser_place){0});
    for (uint64_t i = 0; i < tile->n_units; i++) {
        SEINE_TRY(seine_parser_take(&self->parser, &text, err));
        end_record(self);
    }
    seine_packer_flush(&self->packer);
    SEINE_TRY(seine_packer_check(&self->packer, err));
    return seine_drafts_deliver(&self->drafts, tile->result, err);
}

static seine_status run_feed(seine_service *service, void *user, seine_error *err) {
    query *self = user;
    static const char heading[] = "name\tlength\tkmers\thits\n";
    self->service = service;
    self->feed.heading = (seine_text){heading, sizeof heading - 1};
    return seine_feed_run(&self->feed, err);
}

static seine_status prepare(query *self, seine_error *err) {
    seine_context *context = self->index->context;
    size_t n_files = seine_listing_count(&self->files);
    self->sources = calloc(n_files, sizeof *self->sources);
    self->workers = calloc(context->n_threads, sizeof *self->workers);
    if (!self->sources || !self->workers) return seine_no_memory(err);
    for (size_t i = 0; i < n_files; i++)
        self->sources[i].paths[0] = seine_listing_path(&self->files, i);
    self->feed = (seine_feed){
        context,      self->sources, n_files, .spread = true, .outputs = &self->outputs,
        .work = work, .user = self};
    if (!seine_is_root(context)) return SEINE_OK;
    seine_claims claims = {.refuse_stdout = seine_has_peers(context)};
    seine_claim_input(&claims, self->index->path);
    seine_claim_listing(&claims, &self->options->inputs, &self->files);
    return seine_open_outputs(&self->outputs, &claims, self->paths, N_TEXTS,
                              self->options->summary_path, err);
}

static seine_status run(query *self, seine_error *err) {
    seine_context *context = self->index->context;
    SEINE_TRY(seine_all_list_inputs(context, &self->options->inputs, false, &self->files, err));
    SEINE_TRY(seine_all_agree(&context->group, prepare(self, err), err));
    SEINE_TRY(seine_index_load(self->index, err));
    seine_phase_begin(&context->statistics, SEINE_PHASE_QUERY, seine_listing_bytes(&self->files));
    SEINE_TRY(seine_all_serve_filter(self->index, SEINE_LOOK_UP, run_feed, self, err));
    seine_warn_of_no_kmers(self->index, self->feed.counts[BASES], self->feed.counts[KMERS]);
    return SEINE_OK;
}

seine_status seine_query(seine_index *index, const seine_query_options *options, seine_error *err) {
    seine_context *context = index->context;
    query self = {.index = index,
                  .options = options,
                  .outputs = seine_outputs_of(context),
                  .paths = {options->table_path ? options->table_path : "-", options->bed_path}};
    seine_status status = run(&self, err);
    const uint64_t *counts = self.feed.counts;
    json_t *summary = json_pack(
        "{s:s, s:o, s:o, s:o, s:o, s:o}", "command", "query", "index", seine_json_name(index->path),
        "seqs_in", seine_json_count(counts[READS]), "bp_in", seine_json_count(counts[BASES]),
        "kmers", seine_json_count(counts[KMERS]), "hits", seine_json_count(counts[HITS]));
    status = seine_all_conclude(context, status, &self.outputs, summary, err);
    for (worker *one = self.workers; one && one < self.workers + context->n_threads; one++) {
        seine_parser_free(&one->parser);
        seine_packer_free(&one->packer);
        seine_drafts_free(&one->drafts);
        seine_buffer_free(&one->ended);
        seine_buffer_free(&one->names);
    }
    free(self.workers);
    free(self.sources);
    seine_listing_free(&self.files);
    return status;
}
