/* Seeded texts, and the ways that zlib can pack them. */
#ifndef SEINE_TESTS_GZIP_SAMPLES_H
#define SEINE_TESTS_GZIP_SAMPLES_H

#include <zlib.h>

#include "tests/unit/support.h"

typedef enum { READS, AMPLICONS, GENOME, NOISE, N_TEXT_KINDS } text_kind;

/* Whatever its kind, it does not begin like a compressed file. */
static inline seine_buffer sample_text(text_kind kind, size_t size) {
    seine_buffer text = {0};
    seine_buffer_add_char(&text, '>');
    for (unsigned n = 0; text.size < size; n++) {
        if (kind == READS) {
            seine_buffer_printf(&text, "@M0123:7:FC:1:%u:%u 1:N:0:ACGT\n", n, roll(0, 9999));
            add_drawn(&text, "ACGT", 100);
            seine_buffer_add_text(&text, "\n+\n");
            add_drawn(&text, "FFFFFFFFFFFF:,", 100);
        } else if (kind == AMPLICONS) {
            seine_buffer_printf(&text, ">%u\n%0*d%s", n / 50, 250, 0, "GTGCCAGCAGCCGCGGTAATACG");
        } else if (kind == GENOME) {
            add_drawn(&text, n % 8 == 3 ? "N" : "ACGT", roll(1, n % 8 == 3 ? 40000 : 3000));
        } else {
            seine_buffer_add_char(&text, (char)(roll(0, 255) >> n / 3000 % 4));
            continue;
        }
        seine_buffer_add_char(&text, '\n');
    }
    text.size = size;
    return text;
}

typedef struct {
    int level, strategy;
    int memory_level;     /* the lower, the shorter the blocks */
    unsigned flush_every; /* or 0; the level and strategy change there too */
    gz_header *header;
} packing;

static inline packing usual_packing(void) {
    return (packing){.level = (int)roll(1, 9), .memory_level = (int)roll(2, 8)};
}

static inline packing any_packing(void) {
    return (packing){.level = (int)roll(0, 9),
                     .strategy = roll(0, 1) ? Z_DEFAULT_STRATEGY : (int)roll(1, Z_FIXED),
                     .memory_level = (int)roll(1, 9),
                     .flush_every = roll(0, 1) ? 0 : roll(100, 20000)};
}

static inline void add_member(seine_buffer *out, const char *text, size_t size, packing how) {
    static const int flushes[] = {Z_PARTIAL_FLUSH, Z_SYNC_FLUSH, Z_FULL_FLUSH, Z_BLOCK};
    z_stream stream = {.next_in = (Bytef *)text, .avail_out = (uInt)(2 * size + 4096)};
    stream.next_out = (Bytef *)seine_buffer_room(out, stream.avail_out);
    assert_int_equal(deflateInit2(&stream, how.level, Z_DEFLATED, 16 + MAX_WBITS, how.memory_level,
                                  how.strategy),
                     Z_OK);
    assert_int_equal(deflateSetHeader(&stream, how.header), Z_OK);
    for (; how.flush_every && size > how.flush_every; size -= how.flush_every) {
        stream.avail_in = how.flush_every;
        assert_int_equal(deflate(&stream, flushes[roll(0, 3)]), Z_OK);
        packing next = any_packing();
        assert_int_equal(deflateParams(&stream, next.level, next.strategy), Z_OK);
    }
    stream.avail_in = (uInt)size;
    assert_int_equal(deflate(&stream, Z_FINISH), Z_STREAM_END);
    out->size += stream.total_out;
    deflateEnd(&stream);
}

static inline void add_bgzf_block(seine_buffer *out, const char *text, size_t size) {
    gz_header header = {.extra = (Bytef *)"BC\2\0\0", .extra_len = 6};
    packing how = usual_packing();
    how.level -= (int)roll(0, 1);
    how.header = &header;
    size_t begin = out->size;
    add_member(out, text, size, how);
    uint16_t last_byte = (uint16_t)(out->size - begin - 1);
    memcpy(out->data + begin + 16, &last_byte, sizeof last_byte);
}

static inline void add_bgzf(seine_buffer *out, const char *text, size_t size) {
    size_t block = roll(0, 2) ? roll(2000, 20000) : 0xFF00;
    for (size_t at = 0; at < size; at += block)
        add_bgzf_block(out, text + at, size - at < block ? size - at : block);
    add_bgzf_block(out, text, 0);
}

typedef enum { ONE_MEMBER, BGZF, USUAL_MEMBERS, ANY_MEMBER, ANY_MEMBERS, N_LAYOUTS } layout;

static inline seine_buffer sample_gzip(const seine_buffer *text, layout kind) {
    seine_buffer out = {0};
    size_t at = 0;
    do {
        bool several = kind == USUAL_MEMBERS || kind == ANY_MEMBERS;
        size_t size = several ? roll(0, (unsigned)text->size / 3 + 1) : text->size;
        size = seine_min(several && !roll(0, 7) ? 0 : size, text->size - at);
        gz_header header = {.name = roll(0, 1) ? (Bytef *)"reads.fastq" : NULL,
                            .comment = roll(0, 3) ? NULL : (Bytef *)"",
                            .hcrc = kind == ANY_MEMBERS && !roll(0, 5),
                            .extra = kind == ANY_MEMBERS && !roll(0, 5) ? (Bytef *)"XY\0" : NULL,
                            .extra_len = 4};
        packing how = kind >= ANY_MEMBER ? any_packing() : usual_packing();
        how.header = &header;
        if (kind == BGZF || (several && !roll(0, 3)))
            add_bgzf(&out, text->data + at, size);
        else
            add_member(&out, text->data + at, size, how);
        at += size;
    } while (at < text->size);
    return out;
}

#endif
