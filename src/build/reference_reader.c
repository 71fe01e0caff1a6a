/* One worker's reading of reference files. A batch never spans two files. The worker fills one
 * workspace while the device sketches the other. */
#include <stdlib.h>

#include "src/build/references.h"
#include "src/index/sketching.h"
#include "src/stages/sequence_file.h"

enum { ROWS_BYTES = 2 << 20 };

/* In `targets`: the row belongs to the genome that has not ended, or to one that is skipped. */
static const size_t OPEN_GENOME = SIZE_MAX, NOWHERE = SIZE_MAX - 1;

struct seine_reference_reader {
    const seine_references *references;
    const seine_kmer_set *blacklist;
    seine_shape sketch_shape;
    uint32_t n_buckets;
    unsigned needed_k; /* a genome must have a k-mer of this length */
    seine_workspace *workspace, *busy_workspace;
    seine_buffer targets; /* for each row of the busy workspace, where in `entries` its sketch is */
    seine_packer packer;
    uint16_t *open_sketch;
    uint64_t *filter_starts;
    seine_buffer entries;

    /* Of the current file. `ended` has the entries, with names, of genomes not yet in a batch. */
    size_t file;
    uint64_t n_genomes;
    seine_letters_sample sample;
    bool sampled, is_protein, has_kmers;
    seine_genome_counts counts;
    seine_buffer ended;
};

const char *seine_usability_text(seine_usability usability) {
    return usability == SEINE_IS_PROTEIN
               ? "looks like protein, not DNA (see --alphabet)"
               : "has no k-mers: it is empty, shorter than k, or all gaps";
}

static const char *path_of(const seine_reference_reader *self) {
    return seine_listing_path(self->references->files, self->file);
}

/* A quarter of all residues are letters that no nucleotide code uses. */
static void judge_sample(seine_reference_reader *self) {
    unsigned bits = self->sketch_shape.symbol_bits;
    size_t n_letters = 0, n_protein = 0, n_bases = 0;
    for (size_t i = 0; i < self->sample.size; i++) {
        char upper = (char)(self->sample.letters[i] & 0xDF);
        if (upper < 'A' || upper > 'Z') continue;
        n_letters++;
        n_protein += strchr("EFILPQ", upper) != NULL;
        n_bases += strchr("ACGTUN", upper) != NULL;
    }
    self->sampled = true;
    self->is_protein = bits != SEINE_PROTEIN_BITS && n_protein * 10 > n_letters;
    if (bits == SEINE_PROTEIN_BITS && n_letters >= 200 && n_bases == n_letters)
        seine_say(self->references->index->context, SEINE_WARNING,
                  "%s looks like DNA, but is read as protein", path_of(self));
}

static seine_status queue_sketches(seine_reference_reader *self, const seine_batch *batch,
                                   seine_error *err) {
    seine_workspace *workspace = self->workspace;
    seine_context *context = self->references->index->context;
    size_t rows_bytes =
        seine_round_up((size_t)batch->n_pieces * self->n_buckets * sizeof(uint32_t), 8);
    SEINE_TRY(seine_mirror_reserve(
        &context->allocator, &workspace->extra,
        rows_bytes + seine_most_spans(context->workspaces.batch_symbols, batch->n_pieces) *
                         sizeof(seine_span),
        err));
    seine_span *spans = (seine_span *)((char *)workspace->extra.host + rows_bytes), *end = spans;
    memset(workspace->extra.host, 0xFF, rows_bytes);
    for (uint32_t i = 0; i < batch->n_pieces; i++)
        end = seine_cut_spans(end, batch->pieces[i].begin, batch->pieces[i].end, i);

    seine_kmers kmers = seine_workspace_host_kmers(workspace);
    seine_kmer_set_mask(self->blacklist, &kmers, workspace->starts);
    seine_workspace_upload(workspace, SEINE_DIRECT);
    seine_upload(&context->allocator, workspace->stream, &workspace->extra, workspace->extra.host,
                 (size_t)((char *)end - (char *)workspace->extra.host), SEINE_DIRECT);
    kmers = seine_workspace_kmers(workspace, workspace->starts);
    context->backend->sketch->minima(
        workspace->stream, &self->sketch_shape, &kmers, seine_on_device(&workspace->extra, spans),
        (uint32_t)(end - spans), self->n_buckets, workspace->extra.device);
    seine_download(&context->allocator, workspace->stream, &workspace->extra, workspace->extra.host,
                   rows_bytes);
    return SEINE_OK;
}

/* Merges the busy workspace's rows into their sketches. */
static seine_status collect_sketches(seine_reference_reader *self, seine_error *err) {
    SEINE_TRY(seine_buffer_check(&self->targets, err));
    if (!self->targets.size) return SEINE_OK;
    SEINE_TRY(seine_wait(self->busy_workspace->allocator, self->busy_workspace->stream, err));
    for (size_t row = 0; row < SEINE_COUNT(size_t, self->targets); row++) {
        size_t target = SEINE_ITEMS(size_t, self->targets)[row];
        if (target == NOWHERE) continue;
        seine_sketch_add_minima(
            (const uint32_t *)self->busy_workspace->extra.host + row * self->n_buckets,
            self->n_buckets,
            target == OPEN_GENOME ? self->open_sketch : (uint16_t *)(self->entries.data + target));
    }
    self->targets.size = 0;
    return SEINE_OK;
}

static seine_status add_entry(seine_reference_reader *self, const seine_genome_entry *ended,
                              seine_error *err) {
    size_t sketch_bytes = seine_round_up(self->n_buckets * sizeof(uint16_t), 8);
    seine_usability usability = self->is_protein  ? SEINE_IS_PROTEIN
                                : self->has_kmers ? SEINE_USABLE
                                                  : SEINE_NO_KMERS;
    if (usability && !self->references->skip_empty) {
        seine_error_set(err, "%s; --skip-empty passes over such references",
                        seine_usability_text(usability));
        if (self->references->per_record && ended->counts.n_records)
            seine_error_prefix(err, "record %llu (%.80s)", (unsigned long long)ended->position + 1,
                               (const char *)(ended + 1));
        seine_error_prefix(err, "%s", seine_is_dash(path_of(self)) ? "stdin" : path_of(self));
        return SEINE_FAILED;
    }
    seine_genome_entry entry = *ended;
    entry.size_bytes += usability ? 0 : sketch_bytes;
    entry.usability = usability;
    seine_buffer_add(&self->entries, &entry, sizeof entry);
    seine_buffer_add(&self->entries, ended + 1, ended->name_bytes);
    seine_buffer_add(&self->targets, usability ? &NOWHERE : &self->entries.size, sizeof(size_t));
    if (!usability) seine_buffer_add(&self->entries, self->open_sketch, sketch_bytes);
    memset(self->open_sketch, 0, sketch_bytes);
    self->has_kmers = false;
    return seine_buffer_check(&self->entries, err);
}

static seine_status add_entries(seine_reference_reader *self, const seine_batch *batch,
                                seine_error *err) {
    const char *ended = self->ended.data;
    for (uint32_t i = 0; i < batch->n_pieces; i++) {
        self->has_kmers = self->has_kmers ||
                          self->workspace->simd->count_bits(
                              self->filter_starts, batch->pieces[i].begin, batch->pieces[i].end);
        if (batch->continues && i + 1 == batch->n_pieces) {
            seine_buffer_add(&self->targets, &OPEN_GENOME, sizeof(size_t));
            break;
        }
        SEINE_TRY(add_entry(self, (const seine_genome_entry *)ended, err));
        ended += ((const seine_genome_entry *)ended)->size_bytes;
    }
    self->ended.size = 0;
    return SEINE_OK;
}

static seine_status take_batch(void *user, const seine_batch *batch, seine_error *err) {
    seine_reference_reader *self = user;
    const seine_references *references = self->references;
    seine_workspace *workspace = self->workspace;
    SEINE_TRY(seine_buffer_check(&self->ended, err));
    if (!self->sampled) judge_sample(self);
    seine_workspace_take(workspace, batch, self->sketch_shape.k);
    SEINE_TRY(queue_sketches(self, batch, err));
    SEINE_TRY(collect_sketches(self, err));
    workspace->simd->mark_starts(self->needed_k, batch->gaps, batch->n_symbols,
                                 self->filter_starts);
    SEINE_TRY(add_entries(self, batch, err));
    self->workspace = self->busy_workspace;
    self->busy_workspace = workspace;
    self->packer.options.words = self->workspace->batch.host;

    if (!references->store || self->is_protein || !batch->n_symbols) return SEINE_OK;
    seine_kmers kmers = {workspace->words, self->filter_starts, workspace->n_words,
                         workspace->n_symbols};
    seine_kmer_set_mask(references->excluded, &kmers, self->filter_starts);
    return seine_store_add(references->store, &kmers, err);
}

static void end_genome(seine_reference_reader *self, seine_text name) {
    static const char zeros[8];
    /* A name is stored as a string, so it ends at a zero byte. */
    size_t length = name.size ? strnlen(name.bytes, name.size) : 0,
           name_bytes = seine_round_up(length + 1, 8);
    seine_genome_entry entry = {
        self->file, self->n_genomes++, sizeof entry + name_bytes, name_bytes, 0, self->counts};
    seine_buffer_add(&self->ended, &entry, sizeof entry);
    seine_buffer_add(&self->ended, name.bytes, length);
    seine_buffer_add(&self->ended, zeros, name_bytes - length);
    self->counts = (seine_genome_counts){0};
    seine_packer_end_piece(&self->packer);
}

static void take_record(void *user, const seine_parsed_record *record) {
    seine_reference_reader *self = user;
    self->counts.n_records++;
    self->counts.n_bases += record->n_letters;
    if (self->references->per_record) end_genome(self, seine_record_name(record));
}

seine_status seine_reference_reader_read(seine_reference_reader *self, size_t file,
                                         unsigned read_ahead_threads, seine_error *err) {
    seine_context *context = self->references->index->context;
    seine_sequence_file how = {context->simd,
                               seine_stop_of(&context->group),
                               &context->statistics.done_bytes,
                               read_ahead_threads,
                               false,
                               &self->packer,
                               take_record,
                               self,
                               &self->sample};
    self->file = file;
    self->n_genomes = self->sample.size = 0;
    self->sampled = false;
    seine_count(&context->statistics, SEINE_COUNT_FILES, 1);
    SEINE_TRY(seine_sequence_file_read(&how, path_of(self), err));
    if (!self->n_genomes) end_genome(self, (seine_text){path_of(self), strlen(path_of(self))});
    seine_packer_flush(&self->packer);
    return seine_packer_check(&self->packer, err);
}

seine_status seine_reference_reader_finish(seine_reference_reader *self,
                                           const seine_buffer **entries, seine_error *err) {
    *entries = &self->entries;
    return collect_sketches(self, err);
}

seine_status seine_reference_reader_open(const seine_references *references,
                                         const seine_kmer_set *blacklist, unsigned worker,
                                         seine_reference_reader **opened, seine_error *err) {
    seine_reference_reader *self = *opened = calloc(1, sizeof *self);
    if (!self) return seine_no_memory(err);
    seine_context *context = references->index->context;
    const seine_params *params = &references->index->params;
    size_t row_bytes = params->sketch_size * sizeof(uint32_t);
    self->references = references;
    self->blacklist = blacklist;
    self->sketch_shape = seine_sketch_shape(params);
    self->needed_k = references->store ? params->k : params->sketch_k;
    self->n_buckets = params->sketch_size;
    self->open_sketch = calloc(seine_round_up(self->n_buckets, 4), sizeof *self->open_sketch);
    self->filter_starts = malloc(context->workspaces.batch_symbols / 8);
    if (!self->open_sketch || !self->filter_starts) return seine_no_memory(err);
    SEINE_TRY(seine_workspace_get(&context->workspaces, worker, self->sketch_shape.symbol_bits,
                                  &self->workspace, err));
    SEINE_TRY(seine_workspace_get(&context->workspaces, worker + context->n_threads,
                                  self->sketch_shape.symbol_bits, &self->busy_workspace, err));
    /* A k-mer of the shorter length may be seen twice at a seam, which changes nothing. */
    seine_packer_options packing = seine_workspace_packing(
        self->workspace, (unsigned)seine_max(self->needed_k, params->sketch_k),
        (uint32_t)(ROWS_BYTES / row_bytes), take_batch, self);
    return seine_packer_init(&self->packer, &packing, err);
}

void seine_reference_reader_close(seine_reference_reader *self) {
    if (!self) return;
    /* After a failure the device may still be using the workspaces, which outlive this reader. */
    seine_error unused;
    for (unsigned i = 0; self->packer.letters && i < 2; i++)
        (void)!seine_wait(self->workspace->allocator,
                          (i ? self->workspace : self->busy_workspace)->stream, &unused);
    seine_packer_free(&self->packer);
    seine_buffer_free(&self->ended);
    seine_buffer_free(&self->entries);
    seine_buffer_free(&self->targets);
    free(self->open_sketch);
    free(self->filter_starts);
    free(self);
}
