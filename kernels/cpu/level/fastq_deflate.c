/* The encoder of kernels/cpu/fastq_deflate.h. It lists a text's matches first, so that the loop
 * that writes them has few branches to miss. */
#include "kernels/cpu/level/level.h"
#include "kernels/text/deflate_block.h"

enum { SHORTEST_MATCH = 4, LONGEST_MATCH = 256, FARTHEST_MATCH = 32768 };
/* The positions of a window of 64 bytes at which a match can be seen to start. */
enum { WINDOW_STEP = 64 - (SHORTEST_MATCH - 1), LISTED_GROUP = 8 };

SEINE_INLINE uint64_t same_bytes(byte_vector a, byte_vector b) {
#if VECTOR_BYTES == 64
    return _mm512_cmpeq_epi8_mask((__m512i)a, (__m512i)b);
#else
    return byte_signs((byte_vector)(a == b));
#endif
}

/* Which of 64 bytes equal those `distance` before them. None does from `end` on. */
SEINE_INLINE uint64_t equal_bytes(const char *text, size_t at, size_t end, size_t distance) {
    uint64_t equal = 0;
    for (size_t i = 0; i < 64; i += VECTOR_BYTES)
        equal |= same_bytes(load_bytes(text + at + i), load_bytes(text + at + i - distance)) << i;
    return end - at < 64 ? equal & ((1ULL << (end - at)) - 1) : equal;
}

SEINE_INLINE seine_match_edge edge_at(const seine_fastq_job *job, size_t at, size_t distance) {
    deflate_symbol far = symbol_of_token((uint32_t)(TOKEN_DISTANCE + distance - 1));
    uint64_t symbol = far.symbol - DEFLATE_FIRST_DISTANCE;
    if (!job->codes) return symbol << 32 | at;
    seine_deflate_code code = job->codes->distances[symbol];
    return (code.bits | (uint64_t)far.extra << code.count) << 32 |
           (code.count + far.n_extra_bits) << 16 | at;
}

/* Lists the matches of [at, end) that lie at one distance, and returns the list's new end. */
SEINE_INLINE seine_match_edge *list_matches(const seine_fastq_job *job, size_t at, size_t end,
                                            size_t distance, seine_match_edge *list) {
    const char *text = job->text;
    seine_match_edge edge = edge_at(job, 0, distance);
    for (uint64_t before = 0; at < end; at += WINDOW_STEP) {
        uint64_t starts = seine_all_of_next(equal_bytes(text, at, end, distance), SHORTEST_MATCH);
        uint64_t edges = (starts ^ (starts << 1 | before)) & seine_low_bits(WINDOW_STEP);
        seine_match_edge *to = list;
        list += seine_popcount(edges);
        before = starts >> (WINDOW_STEP - 1);
        while (edges)
            for (unsigned i = 0; i < LISTED_GROUP; i++, edges &= edges - 1)
                *to++ = edge + at + seine_lowest_bit(edges | 1ULL << 63);
    }
    return list;
}

/* The first line end from `at` on that is followed by an @, or by anything; else `size`. */
SEINE_INLINE size_t find_line_end(const char *text, size_t at, size_t size, bool before_header) {
    for (byte_vector none = {0}; at < size; at += VECTOR_BYTES) {
        uint64_t found = same_bytes(load_bytes(text + at), none + '\n');
        if (before_header) found &= same_bytes(load_bytes(text + at + 1), none + '@');
        if (found) return seine_min(at + seine_lowest_bit(found), size);
    }
    return size;
}

/* From the line end before it to past its own. */
typedef struct {
    size_t begin, end;
} header;

/* Numbers shift the fields after them, so the two are lined up at their starts and at their ends.
 */
SEINE_INLINE seine_match_edge *list_header(const seine_fastq_job *job, header own, header before,
                                           seine_match_edge *list) {
    size_t at_start = own.begin - before.begin, at_end = own.end - before.end, n_last = 0;
    if (before.end >= 64) {
        uint64_t differ = ~equal_bytes(job->text, own.end - 64, own.end, at_end);
        n_last = seine_min((size_t)__builtin_clzll(differ | 1), own.end - own.begin);
    }
    list = list_matches(job, own.begin, own.end - n_last, at_start, list);
    list[0] = edge_at(job, own.end - n_last, at_end);
    list[1] = own.end - (SHORTEST_MATCH - 1);
    return list + (n_last < SHORTEST_MATCH ? 0 : 2);
}

static seine_match_edge *list_all(const seine_fastq_job *restrict job) {
    const char *text = job->text;
    size_t size = job->size;
    seine_match_edge *list = job->edges;
    header before = {0};
    for (size_t at = 1; at < size;) {
        header own = {.begin = find_line_end(text, at, size, true)};
        list = list_matches(job, at, own.begin, 1, list);
        at = own.end = seine_min(find_line_end(text, own.begin + 1, size, false) + 1, size);
        if (before.end && own.begin < size && own.end - before.begin <= FARTHEST_MATCH)
            list = list_header(job, own, before, list);
        before = own;
    }
    return list;
}

typedef struct {
    uint64_t bits, count;
} codes;

SEINE_INLINE codes joined(codes first, codes second) {
    return (codes){first.bits | second.bits << first.count, first.count + second.count};
}

enum { MOST_BITS = 56 };

typedef struct {
    uint8_t *out;
    uint64_t waiting, n_waiting;
} bit_writer;

SEINE_INLINE void put(bit_writer *self, codes some) {
    self->waiting |= some.bits << self->n_waiting;
    self->n_waiting += some.count;
    memcpy(self->out, &self->waiting, sizeof self->waiting);
    self->out += self->n_waiting / 8;
    self->waiting >>= self->n_waiting & 56;
    self->n_waiting %= 8;
}

/* Of the two low bytes. */
SEINE_INLINE codes pair_codes(const seine_fastq_codes *all, uint64_t bytes) {
#ifdef __BMI2__
    size_t pair = _pext_u64(bytes, 0x7F7F);
#else
    size_t pair = (bytes & 0x7F) | (bytes >> 1 & 0x3F80);
#endif
    return (codes){all->pair_bits[pair], all->pair_counts[pair]};
}

/* Four literals and then `more`, in one go unless their codes are very long. */
SEINE_INLINE void put_four(bit_writer *self, const seine_fastq_codes *all, uint64_t bytes,
                           codes more) {
    codes low = pair_codes(all, bytes), high = pair_codes(all, bytes >> 16);
    if (__builtin_expect(low.count + high.count + more.count <= MOST_BITS, 1)) {
        put(self, joined(joined(low, high), more));
        return;
    }
    put(self, low);
    put(self, high);
    put(self, more);
}

SEINE_INLINE uint64_t bytes_at(const char *at) {
    uint64_t bytes;
    memcpy(&bytes, at, sizeof bytes);
    return bytes;
}

/* Puts eight literals at a time while it can, which is less far where codes are long. */
SEINE_INLINE const char *put_eights(bit_writer *self, const seine_fastq_codes *all, const char *at,
                                    const char *end) {
    for (; at + 8 <= end; at += 8) {
        codes a = pair_codes(all, bytes_at(at)), b = pair_codes(all, bytes_at(at + 2));
        codes c = pair_codes(all, bytes_at(at + 4)), d = pair_codes(all, bytes_at(at + 6));
        if (__builtin_expect(a.count + b.count + c.count + d.count > MOST_BITS, 0)) break;
        put(self, joined(joined(joined(a, b), c), d));
    }
    return at;
}

/* Puts common literals, such as bases, a vector at a time while there are many in a row. */
SEINE_INLINE const char *put_common(bit_writer *self, const seine_fastq_codes *all, const char *at,
                                    const char *end) {
#ifdef __AVX2__
    enum { FEWEST = 16 };
    static const int64_t first_bytes[16] = {-1, -1, -1, -1, -1, -1, -1, -1};
    for (size_t n; at + FEWEST <= end; at += n) {
        lane_vector text = (lane_vector)load_bytes(at);
        uint64_t others =
            ~same_bytes((byte_vector)look_up_bytes(all->common, text), (byte_vector)text);
        n = seine_min(others ? seine_lowest_bit(others) : 64, (size_t)(end - at));
        if (n < FEWEST) break;
        lane_vector taken = (lane_vector)load_bytes((const char *)first_bytes + 64 - n);
        lane_vector bits = look_up_bytes(all->common_bits, text) & taken;
        lane_vector sums = (look_up_bytes(all->common_counts, text) & taken) * 0x01010101U;
        word_vector fours = (word_vector)((bits & 0xFF) | (bits >> 8 & 0xFF) << (sums & 0xFF) |
                                          (bits >> 16 & 0xFF) << (sums >> 8 & 0xFF) |
                                          bits >> 24 << (sums >> 16 & 0xFF));
        word_vector counts = (word_vector)(sums >> 24), n_low = counts & UINT32_MAX;
        /* Loads are cheaper than taking each word from its register. */
        volatile word_vector eights = (fours & UINT32_MAX) | fours >> 32 << n_low,
                             n_bits = n_low + (counts >> 32);
        for (unsigned i = 0; i < VECTOR_BYTES / 8; i++)
            put(self, (codes){eights[i], n_bits[i]});
    }
#else
    (void)self, (void)all, (void)end;
#endif
    return at;
}

/* Any number of literals, and then `more`. */
SEINE_INLINE void put_literals(bit_writer *self, const seine_fastq_codes *all, const char *at,
                               const char *end, codes more) {
    at = put_common(self, all, at, end);
    while (__builtin_expect(at + 4 < end, 0) && (at = put_eights(self, all, at, end)) + 4 < end) {
        put_four(self, all, bytes_at(at), (codes){0});
        at += 4;
    }
    put_four(self, all, bytes_at(at) & ((1ULL << (8 * (end - at) & 63)) - 1), more);
}

static void count_literals(const seine_fastq_job *job, size_t begin, size_t end) {
    for (size_t at = begin; at < end; at++)
        job->literal_and_length_counts[(uint8_t)job->text[at]]++;
}

SEINE_INLINE void encode(seine_fastq_job *job, const seine_match_edge *end, bool counts) {
    const seine_fastq_codes *all = job->codes;
    const char *text = job->text;
    bit_writer writer = {
        .out = job->out, .waiting = counts ? 0 : *job->out, .n_waiting = job->n_bits};
    size_t done = 0;
    for (const seine_match_edge *edge = job->edges; edge < end; edge += 2) {
        size_t begin = edge[0] & 0xFFFF, stop = (edge[1] & 0xFFFF) + SHORTEST_MATCH - 1;
        codes far = {.bits = edge[0] >> 32, .count = (uint8_t)(edge[0] >> 16)};
        /* What a very long match leaves over may be too short for another, and so be literals. */
        do {
            size_t length = seine_min(stop - begin, LONGEST_MATCH);
            if (counts) {
                count_literals(job, done, begin);
                job->literal_and_length_counts
                    [symbol_of_token((uint32_t)(TOKEN_LENGTH + length - 3)).symbol]++;
                job->distance_counts[far.bits]++;
            } else {
                seine_deflate_code code = all->lengths[length - 3];
                put_literals(&writer, all, text + done, text + begin,
                             joined((codes){code.bits, code.count}, far));
            }
            done = begin += length;
        } while (begin + SHORTEST_MATCH <= stop);
    }
    if (counts) {
        count_literals(job, done, job->size);
        return;
    }
    put_literals(&writer, all, text + done, text + job->size,
                 (codes){all->end.bits, all->end.count});
    job->out = writer.out + (writer.n_waiting > 0);
}

bool LEVEL(deflate_fastq)(seine_fastq_job *job) {
    uint8_t high_bits = 0;
    for (size_t i = 0; i < job->size; i++)
        high_bits |= (uint8_t)job->text[i] | (uint8_t)(job->text[i] - 1);
    if (high_bits >= SEINE_ASCII) return false;
    const seine_match_edge *end = list_all(job);
    if (job->codes)
        encode(job, end, false);
    else
        encode(job, end, true);
    return true;
}
