#include "src/stages/host_records.h"

#include "kernels/cpu/simd.h"
#include "kernels/math/mates.h"
#include "kernels/text/bed_line.h"
#include "src/stages/record_writer.h"

/* Letters wait in a buffer that fits the L1 cache, and are packed from there. */
enum { WAITING_SYMBOLS = 16 * SEINE_GROUP_SYMBOLS };

/* Another core has often written the text, and a walk that skips some of each record defeats the
 * hardware's prefetcher. */
enum { PREFETCH_FRAGMENTS = 8, LINE_BYTES = 64 };

static const seine_record *row_ahead(const seine_fragments *fragments, uint32_t fragment,
                                     uint32_t mate) {
    return seine_mate_of(
        fragments, (uint32_t)seine_min(fragment + PREFETCH_FRAGMENTS, fragments->n_fragments - 1),
        mate);
}

static void prefetch_lines(const char *text, unsigned n_lines) {
    for (size_t i = 0; i < n_lines; i++)
        __builtin_prefetch(text + i * LINE_BYTES);
}

static size_t scratch_bytes(uint64_t text_bytes, uint64_t n_records) {
    (void)text_bytes, (void)n_records;
    return 0;
}

/* A record with gaps to skip, or with a + line that may be over the limit. */
static bool is_for_parser(const seine_frame_job *job, const seine_record *row) {
    const char *letters = job->text + row->letters_begin;
    return row->end - row->letters_end - row->n_letters > SEINE_MAX_HEADER_BYTES ||
           (job->skip_gaps &&
            (memchr(letters, '-', row->n_letters) || memchr(letters, '.', row->n_letters)));
}

/* The parser is as fast on FASTA, whose time goes into its sequence lines. */
static void frame(seine_stream *stream, const seine_frame_job *job) {
    uint32_t n_rows = job->mark == '@'
                          ? stream->device->simd->frame_fastq(job->text, job->begin, job->end,
                                                              job->records, job->max_records)
                          : 0;
    bool may_be_odd = job->skip_gaps || job->end - job->begin > SEINE_MAX_HEADER_BYTES;
    for (uint32_t i = 0; may_be_odd && i < n_rows; i++)
        if (is_for_parser(job, job->records + i)) n_rows = i;
    *job->result = (seine_framed){.n_records = n_rows,
                                  .end = n_rows ? job->records[n_rows - 1].end : job->begin,
                                  .n_lines = 4 * n_rows};
}

static seine_name name_of(const seine_simd *simd, const char *text, const seine_record *row) {
    const char *header = text + row->begin + 1;
    uint32_t size = row->header_end - row->begin - 1;
    uint32_t visible = (uint32_t)simd->visible_run(header, size + SEINE_TEXT_MARGIN / 2);
    if (visible >= size) return (seine_name){.bytes = header, .size = size};
    if (visible && header[visible] == ' ') return (seine_name){.bytes = header, .size = visible};
    return seine_name_in(header, size);
}

static bool are_mates(const seine_simd *simd, const seine_fragments *fragments, uint32_t fragment) {
    for (uint32_t mate = 0; mate < 2; mate++)
        prefetch_lines(fragments->text[mate] + row_ahead(fragments, fragment, mate)->begin, 2);
    seine_name first = name_of(simd, fragments->text[0], seine_mate_of(fragments, fragment, 0));
    seine_name second = name_of(simd, fragments->text[1], seine_mate_of(fragments, fragment, 1));
    return (first.size == second.size && !memcmp(first.bytes, second.bytes, first.size)) ||
           seine_are_mates(first, second);
}

static void lay_out(seine_stream *stream, const seine_layout_job *job) {
    const seine_fragments *fragments = &job->fragments;
    bool codons = job->symbol_bits == SEINE_CODON_BITS;
    seine_measures all = {.first_mismatch = fragments->n_fragments};
    uint32_t *next = job->begins;
    for (uint32_t fragment = 0; fragment < fragments->n_fragments; fragment++) {
        uint32_t begin = all.n_symbols;
        for (uint32_t mate = 0; mate < fragments->n_mates; mate++) {
            uint32_t n_letters = seine_mate_of(fragments, fragment, mate)->n_letters;
            *next++ = all.n_symbols;
            all.n_letters += n_letters;
            all.n_symbols += (codons ? n_letters / 3 : n_letters) + 1;
        }
        all.longest = (uint32_t)seine_max(all.longest, all.n_symbols - begin);
        if (job->check_names && fragments->n_mates == 2 && fragment < all.first_mismatch &&
            !are_mates(stream->device->simd, fragments, fragment))
            all.first_mismatch = fragment;
    }
    *next = all.n_symbols;
    *job->result = all;
}

typedef struct {
    const seine_simd *simd;
    unsigned symbol_bits;
    size_t width, n_waiting;
    uint64_t *words, *gaps;
    char waiting[3 * WAITING_SYMBOLS + SEINE_TEXT_MARGIN];
} packer;

static void pack_waiting(packer *self) {
    uint64_t n_symbols = self->n_waiting / seine_letters_per_symbol(self->symbol_bits);
    self->simd->pack(self->symbol_bits, self->waiting, n_symbols, self->words, self->gaps);
    self->words += seine_packed_words(n_symbols, self->symbol_bits);
    self->gaps += seine_plane_words(n_symbols);
    self->n_waiting = 0;
}

static void pack_record(packer *self, const char *text, const seine_record *row, bool skip_gaps) {
    size_t full = WAITING_SYMBOLS * self->width;
    bool only_letters = row->letters_end - row->letters_begin == row->n_letters;
    for (size_t at = row->letters_begin; at < row->letters_end;) {
        size_t size = seine_min(row->letters_end - at, full - self->n_waiting);
        char *to = self->waiting + self->n_waiting;
        if (only_letters) memcpy(to, text + at, size);
        self->n_waiting +=
            only_letters ? size : self->simd->join_letters(text + at, size, skip_gaps, to);
        at += size;
        if (self->n_waiting == full) pack_waiting(self);
    }
    /* The gap takes the place of an incomplete codon. */
    do
        self->waiting[self->n_waiting++] = '\n';
    while (self->width > 1 && self->n_waiting % 3);
    if (self->n_waiting == full) pack_waiting(self);
}

static void pack(seine_stream *stream, const seine_layout_job *job, uint32_t n_symbols,
                 uint64_t *words, uint64_t *gaps) {
    (void)n_symbols;
    const seine_fragments *fragments = &job->fragments;
    packer self;
    self.simd = stream->device->simd;
    self.symbol_bits = job->symbol_bits;
    self.width = seine_letters_per_symbol(job->symbol_bits);
    self.n_waiting = 0;
    self.words = words;
    self.gaps = gaps;
    for (uint32_t fragment = 0; fragment < fragments->n_fragments; fragment++) {
        for (uint32_t mate = 0; mate < fragments->n_mates; mate++) {
            const char *text = fragments->text[mate];
            prefetch_lines(text + row_ahead(fragments, fragment, mate)->letters_begin, 4);
            pack_record(&self, text, seine_mate_of(fragments, fragment, mate), job->skip_gaps);
        }
    }
    pack_waiting(&self);
}

/* What does not fit is only counted. */
static void append(const seine_gather_job *job, seine_text text, uint64_t *size) {
    if (job->out && *size + text.size <= job->capacity)
        memcpy(job->out + *size, text.bytes, text.size);
    *size += text.size;
}

/* In pieces, so that the buffer on the stack never has to grow. */
static void append_renamed(const seine_gather_job *job, seine_text text, uint64_t number,
                           uint64_t *size) {
    enum { PIECE_BYTES = 4096, NUMBER_BYTES = 64 };
    char bytes[PIECE_BYTES + NUMBER_BYTES];
    seine_record_writer writer = {.number = number};
    for (size_t at = 0; at < text.size; at += PIECE_BYTES) {
        seine_buffer renamed = {.data = bytes, .capacity = sizeof bytes};
        seine_text piece = {.bytes = text.bytes + at,
                            .size = seine_min(text.size - at, PIECE_BYTES)};
        seine_record_write(&writer, piece, &renamed);
        append(job, (seine_text){.bytes = bytes, .size = renamed.size}, size);
    }
}

static void gather(seine_stream *stream, const seine_gather_job *job) {
    (void)stream;
    const seine_fragments *fragments = &job->fragments;
    seine_written all = {0};
    seine_text waiting = {.bytes = ""}; /* neighbours are copied as one */
    for (uint32_t fragment = 0; fragment < fragments->n_fragments; fragment++) {
        if (!(job->wanted >> job->classes[fragment] & 1)) continue;
        for (uint32_t mate = job->first_mate; mate < job->end_mate; mate++) {
            const seine_record *row = seine_mate_of(fragments, fragment, mate);
            seine_text text = {.bytes = fragments->text[mate] + row->begin,
                               .size = row->end - row->begin};
            all.n_records++;
            all.n_letters += row->n_letters;
            if (job->first_number) {
                append_renamed(job, text, job->first_number + fragment, &all.size);
            } else if (text.bytes == waiting.bytes + waiting.size) {
                waiting.size += text.size;
            } else {
                append(job, waiting, &all.size);
                waiting = text;
            }
        }
    }
    append(job, waiting, &all.size);
    *job->result = all;
}

/* Where `size` bytes go after those that are written; null if they do not fit. */
static char *room_for(const seine_tabulate_job *job, const seine_written *written, uint64_t size) {
    return job->out && written->size + size <= job->capacity ? job->out + written->size : NULL;
}

/* Here and below, text is measured before it is written only near the end of the room. */
static seine_written list_reads(const seine_simd *simd, const seine_tabulate_job *job) {
    seine_written all = {.size = seine_table_head_bytes(job),
                         .n_records = job->fragments.n_fragments};
    for (uint32_t read = 0; read < job->fragments.n_fragments; read++) {
        prefetch_lines(job->fragments.text[0] + row_ahead(&job->fragments, read, 0)->begin, 2);
        const seine_record *row = seine_mate_of(&job->fragments, read, 0);
        uint32_t begin = job->begins[read] + job->n_first_skipped, end = job->begins[read + 1];
        seine_table_line line = {.name = name_of(simd, job->fragments.text[0], row),
                                 .n_letters = row->n_letters,
                                 .n_kmers = (uint32_t)simd->count_bits(job->starts, begin, end),
                                 .n_hits = (uint32_t)simd->count_bits(job->hits, begin, end)};
        uint32_t size = SEINE_ESCAPE_BYTES * line.name.size + job->last_cell.size +
                        SEINE_TABLE_LINE_EXTRA_BYTES;
        if (!room_for(job, &all, size)) size = seine_put_table_line(job, NULL, read, line);
        char *out = room_for(job, &all, size);
        all.size += out ? seine_put_table_line(job, out, read, line) : size;
        all.n_letters += line.n_letters;
        all.n_kmers += line.n_kmers;
        all.n_hits += line.n_hits;
    }
    if (room_for(job, &all, 0)) seine_put_table_head(job, all.size);
    return all;
}

static seine_written list_intervals(const seine_simd *simd, const seine_tabulate_job *job) {
    seine_written all = {0};
    seine_name name = {0};
    for (uint32_t word = 0, n_begun = 0; word < seine_plane_words(seine_bed_end(job)); word++) {
        for (seine_bed_edges edges = seine_bed_edges_in(job, word); edges.all;
             edges.all &= edges.all - 1) {
            uint32_t bit = seine_lowest_bit(edges.all), position = 64 * word + bit;
            if (job->begins[n_begun] <= position) {
                while (job->begins[n_begun] <= position)
                    n_begun++;
                name = name_of(simd, job->fragments.text[0],
                               seine_mate_of(&job->fragments, n_begun - 1, 0));
            }
            bool is_begin = edges.begins >> bit & 1;
            uint32_t offset = position - job->begins[n_begun - 1],
                     size = SEINE_ESCAPE_BYTES * name.size + SEINE_BED_EDGE_EXTRA_BYTES;
            if (!room_for(job, &all, size))
                size = seine_put_bed_edge(job, NULL, is_begin, name, offset);
            char *out = room_for(job, &all, size);
            all.size += out ? seine_put_bed_edge(job, out, is_begin, name, offset) : size;
        }
    }
    return all;
}

static void tabulate(seine_stream *stream, const seine_tabulate_job *job) {
    /* The compiler knows that no store to the output changes a copy. */
    seine_tabulate_job copy = *job;
    *job->result = job->form == SEINE_BED_LINES ? list_intervals(stream->device->simd, &copy)
                                                : list_reads(stream->device->simd, &copy);
}

const seine_records_ops seine_host_records = {.scratch_bytes = scratch_bytes,
                                              .frame = frame,
                                              .lay_out = lay_out,
                                              .pack = pack,
                                              .gather = gather,
                                              .tabulate = tabulate};
