/* Inflating reads that are already on the device, CRC included, beside one thread of the host. */
#include <stdlib.h>

#include "bench/input_files.h"
#include "bench/resident.h"
#include "bench/synthetic.h"
#include "src/base/clock.h"
#include "src/inflate/device_decoder.h"
#include "src/inflate/inflater.h"

enum { UNIT_READS = 11000, N_RUNS = 5, SPAN_BYTES = 128 << 20 };

typedef struct {
    seine_bench *bench;
    seine_buffer unit, packed; /* the second holds n_copies of the first */
    uint64_t n_copies;
    seine_inflater inflater;
    seine_memory input, text;
} inflating;

/* Span by span, as a file is read. */
static seine_status inflate_all(inflating *self, seine_seeking seeking, seine_error *err) {
    seine_inflater *inflater = &self->inflater;
    seine_gzip_place place = {.kind = SEINE_AT_MEMBER};
    uint64_t n_text = 0;
    for (size_t base = 0; base + place.bit / 8 < self->packed.size;) {
        seine_inflater_begin(inflater, (const char *)self->input.at + base);
        seine_inflater_add_file(
            inflater, place,
            (uint32_t)seine_min(self->packed.size - base, inflater->sizes.span_bytes), seeking);
        SEINE_TRY(seine_inflater_survey(inflater, err));
        seine_section_chain_end end = seine_inflater_follow(inflater, place, true);
        if (end.place.bit == place.bit) return seine_bench_wrong(err, "inflate is stuck");
        for (size_t size; seine_inflater_has_more(inflater); n_text += size) {
            const seine_checkpoint *wrong;
            SEINE_TRY(seine_inflater_produce(inflater, self->text.at, self->text.size_bytes, &size,
                                             &wrong, err));
            if (wrong) return seine_bench_wrong(err, "the inflated text has the wrong CRC");
        }
        base += end.place.bit / 32 * sizeof(uint32_t);
        place = (seine_gzip_place){.bit = end.place.bit % 32, .kind = end.place.kind};
    }
    return n_text == self->n_copies * self->unit.size && place.kind != SEINE_AT_BLOCK
               ? SEINE_OK
               : seine_bench_wrong(err, "the inflated text has the wrong size");
}

static seine_status time_device(inflating *self, seine_seeking seeking, const char *kind,
                                seine_error *err) {
    seine_context *context = self->bench->context;
    SEINE_TRY(seine_buffer_check(&self->packed, err));
    seine_memory_free(&context->allocator, &self->input);
    SEINE_TRY(seine_memory_alloc(&context->allocator, &self->input,
                                 self->packed.size + SEINE_INFLATE_SLACK, SEINE_FOR_WORK, err));
    context->backend->memory->copy(context->stream, self->input.at, self->packed.data,
                                   self->packed.size);
    double seconds[1 + N_RUNS], text_bytes = (double)(self->n_copies * self->unit.size);
    for (unsigned run = 0; run <= N_RUNS; run++) {
        double began = seine_seconds();
        SEINE_TRY(inflate_all(self, seeking, err));
        seconds[run] = seine_seconds() - began;
    }
    seine_bench_row(self->bench, 1e-9 * text_bytes / seine_bench_median(seconds + 1, N_RUNS),
                    "GB/s", 0, "inflate with CRC: %s of reads, packed %.1f times", kind,
                    text_bytes / (double)self->packed.size);
    return SEINE_OK;
}

static seine_status time_host(inflating *self, seine_error *err) {
    char *text = malloc(self->unit.size);
    void *state = NULL;
    double seconds[N_RUNS];
    bool whole = text != NULL;
    for (unsigned run = 0; run < N_RUNS; run++) {
        seine_flow flow = {.in = self->packed.data,
                           .in_left = seine_min(self->packed.size, self->unit.size),
                           .out = text,
                           .out_left = self->unit.size};
        double began = seine_seconds();
        whole = whole && seine_gzip.begin(&state) &&
                seine_gzip.decode(state, &flow) <= SEINE_FLOW_MEMBER_END && !flow.out_left;
        seconds[run] = seine_seconds() - began;
    }
    whole = whole && !memcmp(text, self->unit.data, self->unit.size);
    if (state) seine_gzip.close(state);
    free(text);
    if (!whole) return seine_bench_wrong(err, "the host did not inflate the reads");
    seine_bench_row(self->bench,
                    1e-9 * (double)self->unit.size / seine_bench_median(seconds, N_RUNS), "GB/s", 0,
                    "inflate with CRC: gzip, by one thread of the host");
    return SEINE_OK;
}

static seine_status run(inflating *self, seine_error *err) {
    seine_allocator *allocator = &self->bench->context->allocator;
    SEINE_TRY(seine_inflater_reserve(&self->inflater, err));
    SEINE_TRY(seine_memory_alloc(allocator, &self->text, self->inflater.sizes.job_bytes,
                                 SEINE_FOR_WORK, err));
    seine_synthetic_fastq(UNIT_READS, 0, 3100000000, &self->unit);
    seine_bench_gzip(&self->unit, self->n_copies, &self->packed);
    SEINE_TRY(time_device(self, SEINE_SEEK_ANY, "gzip", err));
    SEINE_TRY(time_host(self, err));
    self->packed.size = 0;
    seine_bench_bgzf(&self->unit, self->n_copies, &self->packed);
    return time_device(self, SEINE_SEEK_BGZF, "BGZF", err);
}

seine_status seine_bench_inflate(seine_bench *bench, seine_error *err) {
    size_t span_bytes = seine_min(seine_bench_scaled(bench, SPAN_BYTES, 1 << 20), SPAN_BYTES);
    inflating self = {.bench = bench,
                      .n_copies = seine_bench_scaled(bench, 600, 1),
                      .inflater = {.allocator = &bench->context->allocator,
                                   .stream = bench->context->stream,
                                   .sizes = seine_inflate_sizes_of(span_bytes)}};
    seine_status status = run(&self, err);
    seine_inflater_free(&self.inflater);
    seine_memory_free(self.inflater.allocator, &self.input);
    seine_memory_free(self.inflater.allocator, &self.text);
    seine_buffer_free(&self.unit);
    seine_buffer_free(&self.packed);
    return status;
}
