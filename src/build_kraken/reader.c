#include "src/build_kraken/reader.h"

#include <stdlib.h>

#include "src/build/bundling.h"
#include "src/build_kraken/block_writer.h"

/* Each copy from a GPU has to be waited for, so one copy takes all headers within this span. */
enum { VIEW_BYTES = 256 << 10, MOST_BUNDLED_FILES = 1024 };
/* A device's batches are large, and their copies on the host may take some gigabytes. */
static const uint64_t LEAST_DEVICE_ROUTE_BUDGET = 16ULL << 30;

typedef struct {
    seine_blocks *blocks;
    seine_reference_feed *feeds;
    pthread_mutex_t lock; /* guards the list */
    seine_sequence_list *list;
    bool is_dna;
    uint8_t codons[32]; /* for the letters of the alphabet, and then for a stop; else SEINE_GAP */
} reading;

typedef struct {
    const seine_reference_feed *from;
    seine_block_writer writer;
    bool ends_in_stop;
    seine_buffer codons, codon_gaps;
} open_file;

/* A batch on the host. Each record is followed by a gap, unless it goes on in the next batch. */
typedef struct {
    seine_buffer rows, files, names;
    seine_buffer words, gaps;
    bool continues, goes_on;
} packed_batch;

enum { STOP = 31 };

/* Any codon of a residue would do. Kraken reads U and O as stops. */
static void find_codons(uint8_t *codons) {
    static const char residues[] =
        "KNKNTTTTRSRSIIMIQHQHPPPPRRRRLLLLEDEDAAAAGGGGVVVV*Y*YSSSS*CWCLFLF";
    memset(codons, SEINE_GAP, 32);
    for (unsigned codon = 0; codon < 64; codon++)
        codons[residues[codon] == '*' ? STOP : residues[codon] - 'A'] =
            (uint8_t)(codon >> 4 | (codon & 12) | (codon & 3) << 4);
    codons['U' - 'A'] = codons['O' - 'A'] = codons[STOP];
}

static seine_status begin_file(void *user, seine_feed *feed, seine_error *err) {
    (void)err;
    const reading *self = user;
    open_file *file = feed->own;
    file->from = self->feeds + feed->number;
    file->writer.blocks = self->blocks;
    feed->sources = file->from->sources;
    feed->n_sources = file->from->n_sources;
    return SEINE_OK;
}

static seine_status check_alphabet(void *user, seine_feed *feed, const seine_source_view *view,
                                   seine_error *err) {
    (void)feed;
    const reading *self = user;
    seine_look look = seine_head_look(view->heads[0]);
    if (self->is_dna && look == SEINE_LOOKS_LIKE_PROTEIN)
        return seine_fail(err, "%s: looks like protein, not DNA (see --protein)", view->names[0]);
    if (!self->is_dna && look == SEINE_LOOKS_LIKE_DNA)
        seine_say(self->blocks->context, SEINE_WARNING, "%s looks like DNA, but is read as protein",
                  view->names[0]);
    return SEINE_OK;
}

/* BLAST's databases join the headers of equal sequences with byte 1. The first one counts. */
static void add_name(seine_buffer *names, const char *header, uint32_t header_bytes) {
    seine_name name = seine_name_in(header, header_bytes);
    uint32_t size = 0;
    while (size < name.size && (unsigned char)name.bytes[size] > 1)
        size++;
    seine_buffer_add(names, name.bytes, size);
    seine_buffer_add_char(names, '\0');
}

static seine_status take_names(seine_worker *worker, const seine_batch *batch, seine_error *err) {
    const open_file *file = batch->feed->own;
    packed_batch *own = batch->own;
    const seine_record *row = SEINE_ITEMS(seine_record, own->rows) + own->continues;
    const seine_record *end = SEINE_ITEMS(seine_record, own->rows) + batch->fragments.n_fragments;
    for (uint32_t member = 0; row < end;) {
        const seine_record *first = row, *last = row;
        while (last + 1 < end && last[1].header_end - first->begin <= VIEW_BYTES)
            last++;
        const char *view;
        SEINE_TRY(seine_stream_context_view(&worker->stream_context,
                                            batch->fragments.text[0] + first->begin,
                                            last->header_end - first->begin, &view, err));
        for (; row <= last; row++) {
            if (batch->source->bundle)
                member = seine_bundle_file_at(batch->source->bundle, member, row->begin);
            seine_buffer_add(&own->files, &(uint32_t){(uint32_t)file->from->shares[member].item},
                             sizeof(uint32_t));
            add_name(&own->names, view + (row->begin - first->begin) + 1,
                     row->header_end - row->begin - 1);
        }
    }
    SEINE_TRY(seine_buffer_check(&own->files, err));
    return seine_buffer_check(&own->names, err);
}

static seine_status work(void *user, seine_worker *worker, seine_batch *batch, seine_error *err) {
    const reading *self = user;
    packed_batch *own = batch->own;
    seine_stream_context *stream_context = &worker->stream_context;
    seine_packing packing = {.symbol_bits = self->is_dna ? SEINE_DNA_BITS : SEINE_PROTEIN_BITS,
                             .k = 1,
                             .skip_gaps = true};
    own->rows.size = own->files.size = own->names.size = own->words.size = own->gaps.size = 0;
    own->continues = batch->part && !batch->part->is_first;
    own->goes_on = batch->part && !batch->part->is_last;
    SEINE_TRY(seine_worker_pack(worker, batch, &packing, err));
    SEINE_TRY(seine_wait(worker->allocator, worker->stream, err));
    SEINE_TRY(seine_stream_context_append(stream_context, &own->words, worker->packed.words,
                                          worker->packed.n_words * sizeof(uint64_t), err));
    SEINE_TRY(seine_stream_context_append(stream_context, &own->gaps, worker->packed.gaps,
                                          seine_worker_plane_bytes(worker), err));
    SEINE_TRY(seine_stream_context_append(stream_context, &own->rows, batch->fragments.records[0],
                                          batch->fragments.n_fragments * sizeof(seine_record),
                                          err));
    return take_names(worker, batch, err);
}

static void put_codon(open_file *file, uint64_t letter, unsigned codon) {
    for (uint64_t base = 3 * letter; base < 3 * letter + 3; base++) {
        SEINE_ITEMS(uint64_t, file->codons)
        [base / 32] |= (uint64_t)(codon >> 2 * (base % 3) & 3) << base % 32 * 2;
        SEINE_ITEMS(uint64_t, file->codon_gaps)
        [base / 64] |= (uint64_t)(codon == SEINE_GAP) << base % 64;
    }
}

/* The packer makes a gap of a star. Kraken ends a protein with a stop if it has none, and that
 * takes the place of the gap after it. */
static seine_status add_as_codons(const reading *self, open_file *file, const packed_batch *own,
                                  uint64_t n_letters, seine_error *err) {
    size_t plane_bytes = seine_plane_words(3 * n_letters) * sizeof(uint64_t);
    if (!seine_buffer_room(&file->codons, 2 * plane_bytes) ||
        !seine_buffer_room(&file->codon_gaps, plane_bytes))
        return seine_no_memory(err);
    memset(file->codons.data, 0, 2 * plane_bytes);
    memset(file->codon_gaps.data, 0, plane_bytes);
    const seine_kmers letters = {.words = SEINE_ITEMS(uint64_t, own->words),
                                 .n_words = SEINE_COUNT(uint64_t, own->words)};
    const seine_record *row = SEINE_ITEMS(seine_record, own->rows);
    for (uint64_t at = 0, begin = 0; at < n_letters; at++) {
        bool is_gap = SEINE_ITEMS(uint64_t, own->gaps)[at / 64] >> at % 64 & 1;
        bool is_after = at == begin + row->n_letters;
        unsigned codon =
            self->codons[is_gap ? STOP : seine_window(&letters, at, SEINE_PROTEIN_BITS) & 31];
        put_codon(file, at, is_after && file->ends_in_stop ? SEINE_GAP : codon);
        file->ends_in_stop = is_gap;
        if (is_after) begin = at + 1, row++;
    }
    return seine_block_writer_add(&file->writer, SEINE_ITEMS(uint64_t, file->codons),
                                  SEINE_ITEMS(uint64_t, file->codon_gaps), n_letters, err);
}

/* Gives the number of the batch's first new sequence. */
static seine_status list_sequences(reading *self, const packed_batch *own, uint64_t *number,
                                   seine_error *err) {
    seine_sequence_list *list = self->list;
    pthread_mutex_lock(&self->lock);
    *number = SEINE_COUNT(uint32_t, list->files);
    seine_buffer_add(&list->files, own->files.data, own->files.size);
    seine_buffer_add(&list->names, own->names.data, own->names.size);
    for (size_t i = 0; i < SEINE_COUNT(seine_record, own->rows); i++)
        list->n_letters += SEINE_ITEMS(seine_record, own->rows)[i].n_letters;
    bool has_failed = list->files.failed || list->names.failed;
    pthread_mutex_unlock(&self->lock);
    return has_failed ? seine_no_memory(err) : SEINE_OK;
}

static seine_status collect(void *user, seine_batch *batch, seine_error *err) {
    reading *self = user;
    open_file *file = batch->feed->own;
    const packed_batch *own = batch->own;
    seine_buffer *ranges = &file->writer.ranges;
    uint64_t number, at = file->writer.n_letters;
    SEINE_TRY(list_sequences(self, own, &number, err));
    for (size_t i = 0; i < SEINE_COUNT(seine_record, own->rows); i++) {
        uint64_t end = at + SEINE_ITEMS(seine_record, own->rows)[i].n_letters;
        seine_sequence_range range = {
            .begin = at, .end = end + (!self->is_dna && !own->goes_on), .number = number++};
        if (own->continues)
            ((seine_sequence_range *)(void *)(ranges->data + ranges->size))[-1].end = range.end;
        else
            seine_buffer_add(ranges, &range, sizeof range);
        at = end + !own->goes_on;
    }
    uint64_t n_letters = at - file->writer.n_letters;
    if (!self->is_dna) return add_as_codons(self, file, own, n_letters, err);
    return seine_block_writer_add(&file->writer, SEINE_ITEMS(uint64_t, own->words),
                                  SEINE_ITEMS(uint64_t, own->gaps), n_letters, err);
}

static seine_status end_file(void *user, seine_feed *feed, seine_status status, seine_error *err) {
    (void)user;
    open_file *file = feed->own;
    if (!status) status = seine_block_writer_finish(&file->writer, err);
    seine_block_writer_free(&file->writer);
    seine_buffer_free(&file->codons);
    seine_buffer_free(&file->codon_gaps);
    return status;
}

static void free_batch(void *batch) {
    packed_batch *own = batch;
    seine_buffer_free(&own->rows);
    seine_buffer_free(&own->files);
    seine_buffer_free(&own->names);
    seine_buffer_free(&own->words);
    seine_buffer_free(&own->gaps);
}

seine_status seine_read_into_blocks(const seine_listing *files, seine_blocks *blocks,
                                    seine_sequence_list *list, seine_error *err) {
    reading self = {.blocks = blocks,
                    .lock = PTHREAD_MUTEX_INITIALIZER,
                    .list = list,
                    .is_dna = blocks->settings->params.is_dna};
    find_codons(self.codons);
    uint64_t budget = blocks->context->options.memory_bytes;
    seine_consumer consumer = {
        .context = blocks->context,
        .user = &self,
        .framing = {.references = true,
                    .symbol_bits = self.is_dna ? SEINE_DNA_BITS : SEINE_PROTEIN_BITS},
        .most_at_once = blocks->context->n_threads,
        .host_only = budget && budget < LEAST_DEVICE_ROUTE_BUDGET,
        .feed_bytes = sizeof(open_file),
        .batch_bytes = sizeof(packed_batch),
        .open = begin_file,
        .check = check_alphabet,
        .work = work,
        .collect = collect,
        .close = end_file,
        .free_batch = free_batch};
    seine_assignment *shares;
    size_t n_shares;
    seine_status status = seine_begin_own_files(blocks->context, files, &shares, &n_shares, err);
    if (!status && n_shares)
        status = seine_consume_files(&consumer, files, shares, n_shares,
                                     self.is_dna ? MOST_BUNDLED_FILES : 0, &self.feeds, err);
    free(shares);
    return status;
}
