/* The stages between text and symbols, and deflate, on a text that stays on the device. */
#include <stdlib.h>

#include "bench/resident.h"
#include "bench/synthetic.h"
#include "src/base/clock.h"
#include "src/io/codecs/bgzf.h"

/* The text is an even number of copies of one piece, so its halves can be mates. */
enum { N_COPIES = 32, READ_RECORD_BYTES = 370, MAX_ARRAYS = 16 };

typedef struct {
    seine_bench *bench;
    seine_resident resident; /* for its copies */
    seine_buffer piece;
    seine_memory arrays[MAX_ARRAYS];
    unsigned n_arrays;
    uint64_t size;
    double copy_speed;
    seine_frame_job frame;
    seine_layout_job layout;
    seine_gather_job gather;
    seine_tabulate_job tabulate;
    seine_deflate_job deflate;
    seine_measures measures;
    uint64_t *words, *gaps;
} stages;

typedef enum { COPY, FRAME, LAY_OUT, PACK, GATHER, TABULATE, DEFLATE } stage;

static void queue(const stages *self, stage which) {
    const seine_backend *backend = self->bench->context->backend;
    seine_stream *stream = self->bench->context->stream;
    if (which == COPY)
        backend->memory->copy(stream, self->gather.out, self->frame.text, self->size);
    if (which == FRAME) backend->records->frame(stream, &self->frame);
    if (which == LAY_OUT) backend->records->lay_out(stream, &self->layout);
    if (which == PACK)
        backend->records->pack(stream, &self->layout, self->measures.n_symbols, self->words,
                               self->gaps);
    if (which == GATHER) backend->records->gather(stream, &self->gather);
    if (which == TABULATE) backend->records->tabulate(stream, &self->tabulate);
    if (which == DEFLATE) backend->deflate->deflate(stream, &self->deflate);
}

/* The median of five runs after one to warm up, with their launches and the wait. */
static seine_status time_stage(stages *self, stage which, const char *work, const char *kind,
                               seine_error *err) {
    enum { REPEATS = 5 };
    seine_context *context = self->bench->context;
    double times[1 + REPEATS];
    for (unsigned i = 0; i <= REPEATS; i++) {
        double began = seine_seconds();
        queue(self, which);
        SEINE_TRY(seine_wait(&context->allocator, context->stream, err));
        times[i] = seine_seconds() - began;
    }
    double speed = 1e-9 * (double)self->size / seine_bench_median(times + 1, REPEATS);
    if (which == COPY)
        self->copy_speed = speed;
    else
        seine_bench_row(self->bench, speed, "GB/s", self->copy_speed, "%s: %s", work, kind);
    return SEINE_OK;
}

/* Null after any failure, which stays in `status`. */
static void *take(stages *self, size_t size, seine_status *status, seine_error *err) {
    seine_memory *memory = self->arrays + self->n_arrays++;
    if (!*status)
        *status =
            seine_memory_alloc(&self->bench->context->allocator, memory, size, SEINE_FOR_WORK, err);
    return memory->at;
}

static seine_status load(stages *self, uint32_t n_records, seine_error *err) {
    const seine_backend *backend = self->bench->context->backend;
    seine_status status = seine_buffer_check(&self->piece, err);
    uint64_t size = self->size = N_COPIES * self->piece.size, room = backend->deflate->bound(size);
    char *text = take(self, size + SEINE_TEXT_MARGIN, &status, err);
    char *out = take(self, room + SEINE_TEXT_MARGIN, &status, err);
    void *result = take(self, sizeof(seine_written), &status, err);
    void *scratch = take(self,
                         seine_max(backend->records->scratch_bytes(size, n_records),
                                   backend->deflate->scratch_bytes(size)),
                         &status, err);
    seine_record *rows = take(self, n_records * sizeof *rows, &status, err);
    uint32_t *begins = take(self, (n_records + 1) * sizeof *begins, &status, err);
    uint8_t *classes = take(self, n_records, &status, err);
    self->words = take(self, 8 * seine_packed_words(size, SEINE_DNA_BITS), &status, err);
    self->gaps = take(self, 8 * seine_plane_words(size), &status, err);
    SEINE_TRY(status);
    seine_fragments fragments = {
        .text = {text}, .records = {rows}, .n_fragments = n_records, .n_mates = 1, .stride = 1};
    self->frame = (seine_frame_job){.text = text,
                                    .end = (uint32_t)size,
                                    .mark = self->piece.data[0],
                                    .records = rows,
                                    .max_records = n_records,
                                    .scratch = scratch,
                                    .result = result};
    self->layout = (seine_layout_job){.fragments = fragments,
                                      .symbol_bits = SEINE_DNA_BITS,
                                      .check_names = true,
                                      .begins = begins,
                                      .scratch = scratch,
                                      .result = result};
    self->gather = (seine_gather_job){.fragments = fragments,
                                      .classes = classes,
                                      .wanted = 1,
                                      .end_mate = 1,
                                      .out = out,
                                      .capacity = room,
                                      .scratch = scratch,
                                      .result = result};
    self->tabulate = (seine_tabulate_job){.fragments = fragments,
                                          .begins = begins,
                                          .starts = self->gaps,
                                          .hits = self->gaps,
                                          .out = out,
                                          .capacity = room,
                                          .scratch = scratch,
                                          .result = result};
    self->deflate = (seine_deflate_job){
        .text = text, .size = size, .out = out, .scratch = scratch, .out_size = result};
    for (unsigned copy = 0; copy < N_COPIES; copy++)
        SEINE_TRY(seine_resident_copy(&self->resident, text + copy * self->piece.size,
                                      copy ? text : self->piece.data, self->piece.size, err));
    return SEINE_OK;
}

static bool inflates_to_copies(seine_text packed, const seine_buffer *piece, char *room) {
    void *state = NULL;
    seine_flow flow = {.in = packed.bytes, .in_left = packed.size, .input_ended = true};
    uint64_t at = 0;
    bool same = true;
    while (same && flow.in_left) {
        flow.out = room;
        flow.out_left = SEINE_BGZF_MAX;
        same = seine_gzip.begin(&state) && seine_gzip.decode(state, &flow) == SEINE_FLOW_MEMBER_END;
        for (size_t size; same && room < flow.out; flow.out -= size, at += size) {
            size = seine_min((size_t)(flow.out - room), piece->size - at % piece->size);
            same = memcmp(room, piece->data + at % piece->size, size) == 0;
            memmove(room, room + size, (size_t)(flow.out - room) - size);
        }
    }
    if (state) seine_gzip.close(state);
    return same && at == N_COPIES * piece->size;
}

static seine_status time_deflate(stages *self, const char *kind, seine_error *err) {
    uint64_t size;
    SEINE_TRY(time_stage(self, DEFLATE, "deflate", kind, err));
    SEINE_TRY(
        seine_resident_copy(&self->resident, &size, self->deflate.out_size, sizeof size, err));
    char *packed = malloc(size + SEINE_BGZF_MAX);
    seine_status status =
        packed ? seine_resident_copy(&self->resident, packed, self->deflate.out, size, err)
               : seine_no_memory(err);
    if (!status && !inflates_to_copies((seine_text){.bytes = packed, .size = size}, &self->piece,
                                       packed + size))
        status = seine_bench_wrong(err, "the text does not come back from deflate");
    free(packed);
    return status;
}

static seine_status time_stages(stages *self, uint32_t n_records, uint64_t n_letters,
                                const char *kind, seine_error *err) {
    seine_framed framed;
    seine_written gathered, table;
    SEINE_TRY(load(self, n_records, err));
    SEINE_TRY(time_stage(self, COPY, NULL, NULL, err));
    SEINE_TRY(time_stage(self, FRAME, "frame", kind, err));
    SEINE_TRY(
        seine_resident_copy(&self->resident, &framed, self->frame.result, sizeof framed, err));
    if (framed.n_records != n_records) return seine_bench_wrong(err, "records were not framed");

    seine_fragments singles = self->layout.fragments, *pairs = &self->layout.fragments;
    pairs->n_fragments /= pairs->n_mates = 2;
    pairs->text[1] = pairs->text[0];
    pairs->records[1] = pairs->records[0] + pairs->n_fragments;
    /* It does not read the letters, so on a few long records there is nothing to time. */
    if (n_records > N_COPIES)
        SEINE_TRY(time_stage(self, LAY_OUT, "lay out and compare names", kind, err));
    self->layout.fragments = singles;
    queue(self, LAY_OUT);
    SEINE_TRY(seine_resident_copy(&self->resident, &self->measures, self->layout.result,
                                  sizeof self->measures, err));
    SEINE_TRY(time_stage(self, PACK, "pack", kind, err));
    SEINE_TRY(time_stage(self, TABULATE, "tabulate", kind, err));
    SEINE_TRY(
        seine_resident_copy(&self->resident, &table, self->tabulate.result, sizeof table, err));
    SEINE_TRY(time_stage(self, GATHER, "gather", kind, err));
    SEINE_TRY(
        seine_resident_copy(&self->resident, &gathered, self->gather.result, sizeof gathered, err));
    /* The table counted the plane of gaps, which has one for each record. */
    if (self->measures.n_letters != n_letters || table.n_kmers != n_records ||
        gathered.size != framed.end)
        return seine_bench_wrong(err, "letters or records were lost");
    self->gather.first_number = 1;
    SEINE_TRY(time_stage(self, GATHER, "gather and rename", kind, err));
    return time_deflate(self, kind, err);
}

seine_status seine_bench_text(seine_bench *bench, seine_error *err) {
    uint64_t piece_bytes =
        seine_min(seine_bench_scaled(bench, 1e9, 1 << 19), 1000000000) / N_COPIES;
    seine_status status = SEINE_OK;
    for (int reads = 1; !status && reads >= 0; reads--) {
        stages self = {.bench = bench, .resident = {.context = bench->context}};
        uint32_t n = reads ? (uint32_t)(piece_bytes / READ_RECORD_BYTES) : 1;
        uint64_t length = reads ? SEINE_READ_LENGTH : piece_bytes;
        if (reads)
            seine_synthetic_fastq(n, 0, 1 << 30, &self.piece);
        else
            seine_synthetic_fasta(0, length, &self.piece);
        status = time_stages(&self, N_COPIES * n, N_COPIES * n * length,
                             reads ? "FASTQ of short reads" : "FASTA of 32 records", err);
        for (unsigned i = 0; i < self.n_arrays; i++)
            seine_memory_free(&bench->context->allocator, self.arrays + i);
        seine_buffer_free(&self.piece);
    }
    return status;
}
