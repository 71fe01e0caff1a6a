/* Making a block's Huffman codes, which settles its size. Reads have few distinct symbols, so one
 * lane can do what is sequential. */
#ifndef SEINE_TEXT_DEFLATE_CODES_H
#define SEINE_TEXT_DEFLATE_CODES_H

#include "kernels/text/deflate_block.h"

/* The lengths of the codes are written in a code of their own, which also has runs of zeros. */
enum { LENGTH_SYMBOLS = 19, SHORT_ZEROS = 17, LONG_ZEROS = 18, MOST_CODE_BITS = 15 };

typedef struct {
    uint32_t counts[DEFLATE_SYMBOLS + LENGTH_SYMBOLS];
    uint8_t lengths[DEFLATE_SYMBOLS + LENGTH_SYMBOLS];
    uint32_t length_codes[LENGTH_SYMBOLS];
    uint16_t sorted[DEFLATE_FIRST_DISTANCE];
    /* The leaves in that order, then the inner nodes: weights, then parents, and then depths. */
    uint32_t nodes[2 * DEFLATE_FIRST_DISTANCE];
    uint16_t next_codes[MOST_CODE_BITS + 1];
} code_work;

/* Returns the greatest depth. Leaves and inner nodes both come in order of weight. */
SEINE_KERNEL_CODE uint32_t grow_tree(uint32_t *nodes, uint32_t n_leaves) {
    uint32_t root = 2 * n_leaves - 2;
    for (uint32_t leaf = 0, inner = n_leaves, made = n_leaves; made <= root; made++) {
        uint32_t weight = 0;
        for (unsigned child = 0; child < 2; child++) {
            bool is_leaf = leaf < n_leaves && (inner == made || nodes[leaf] <= nodes[inner]);
            uint32_t lightest = is_leaf ? leaf++ : inner++;
            weight += nodes[lightest];
            nodes[lightest] = made;
        }
        nodes[made] = weight;
    }
    nodes[root] = 0;
    for (uint32_t node = root; node--;)
        nodes[node] = nodes[nodes[node]] + 1;
    return nodes[0];
}

/* Gives n symbols from `first` on their lengths, and their codes in `codes`. */
SEINE_KERNEL_CODE void make_code(code_work *work, uint32_t first, uint32_t n, uint32_t most_bits,
                                 uint32_t *codes) {
    const uint32_t *counts = work->counts + first;
    uint8_t *lengths = work->lengths + first;
    SEINE_PER_THREAD(uint32_t, n_own, SEINE_WARP);
    SEINE_EACH(lane, SEINE_WARP) {
        SEINE_OWN(n_own, lane) = 0;
        for (uint32_t symbol = lane; symbol < n; symbol += SEINE_WARP) {
            lengths[symbol] = 0;
            codes[symbol] = 0;
            if (!counts[symbol]) continue;
            uint32_t rank = 0, own = counts[symbol];
            for (uint32_t other = 0; other < n; other++)
                rank += counts[other] - 1 < own - (other >= symbol);
            work->sorted[rank] = (uint16_t)symbol;
            SEINE_OWN(n_own, lane)++;
        }
    }
    uint32_t n_used = seine_warp_scan(n_own, n_own);
    SEINE_EACH(lane, SEINE_WARP) {
        if (lane) continue;
        /* Not every decoder takes a code of fewer than two symbols. */
        if (!n_used) work->sorted[0] = 0;
        if (n_used < 2) work->sorted[1] = !work->sorted[0];
        uint32_t n_leaves = n_used < 2 ? 2 : n_used;
        /* Raising the rarest symbols' weights flattens a tree that is too deep. */
        uint32_t least = 1;
        do {
            for (uint32_t i = 0; i < n_leaves; i++)
                work->nodes[i] = (uint32_t)seine_max(counts[work->sorted[i]], least);
            least *= 2;
        } while (grow_tree(work->nodes, n_leaves) > most_bits);
        uint16_t *next = work->next_codes;
        for (unsigned length = 0; length <= MOST_CODE_BITS; length++)
            next[length] = 0;
        for (uint32_t i = 0; i < n_leaves; i++)
            next[lengths[work->sorted[i]] = (uint8_t)work->nodes[i]]++;
        for (uint32_t length = 1, code = 0; length <= MOST_CODE_BITS; length++) {
            uint32_t count = next[length];
            next[length] = (uint16_t)code;
            code = (code + count) * 2;
        }
        for (uint32_t symbol = 0; symbol < n; symbol++) {
            uint32_t length = lengths[symbol];
            if (length)
                codes[symbol] = seine_reverse32(next[length]++) >> (32 - length) << 8 | length;
        }
    }
}

/* The symbol for the code lengths from `*at` on, which moves past those that it stands for. */
SEINE_KERNEL_CODE deflate_symbol next_length_symbol(const uint8_t *lengths, uint32_t *at) {
    uint32_t n = 0;
    while (n < 138 && *at + n < DEFLATE_SYMBOLS && !lengths[*at + n])
        n++;
    deflate_symbol made = {.symbol = lengths[*at], .extra = 0, .n_extra_bits = 0};
    if (n >= 3) {
        made.symbol = n < 11 ? SHORT_ZEROS : LONG_ZEROS;
        made.extra = n - (n < 11 ? 3 : 11);
        made.n_extra_bits = n < 11 ? 3 : 7;
    }
    *at += n >= 3 ? n : 1;
    return made;
}

typedef struct {
    uint8_t *bytes;
    uint32_t waiting, n_bits;
} header_writer;

SEINE_KERNEL_CODE void put_header_bits(header_writer *writer, uint32_t bits, uint32_t n) {
    writer->waiting |= bits << writer->n_bits % 8;
    for (uint32_t at = writer->n_bits / 8; at < (writer->n_bits + n) / 8; writer->waiting >>= 8)
        writer->bytes[at++] = (uint8_t)writer->waiting;
    writer->n_bits += n;
}

/* Returns its bits. It declares every symbol, since unused ones cost next to nothing. */
SEINE_KERNEL_CODE uint32_t write_dynamic_header(const code_work *work, uint8_t *bytes) {
    enum { LAST_AND_DYNAMIC = 5 };
    header_writer writer = {.bytes = bytes, .waiting = 0, .n_bits = 0};
    put_header_bits(&writer, LAST_AND_DYNAMIC, 3);
    put_header_bits(&writer, DEFLATE_FIRST_DISTANCE - 257, 5);
    put_header_bits(&writer, DEFLATE_SYMBOLS - DEFLATE_FIRST_DISTANCE - 1, 5);
    put_header_bits(&writer, LENGTH_SYMBOLS - 4, 4);
    for (unsigned i = 0; i < LENGTH_SYMBOLS; i++) {
        /* 16, 17, 18, 0, 8, 7, 9, 6, 10 and so on. */
        unsigned symbol = i < 3 ? 16 + i : i == 3 ? 0 : i % 2 ? 8 - (i - 3) / 2 : 6 + i / 2;
        put_header_bits(&writer, work->lengths[DEFLATE_SYMBOLS + symbol], 3);
    }
    for (uint32_t at = 0; at < DEFLATE_SYMBOLS;) {
        deflate_symbol next = next_length_symbol(work->lengths, &at);
        uint32_t code = work->length_codes[next.symbol];
        put_header_bits(&writer, code >> 8, code & 0xFF);
        put_header_bits(&writer, next.extra, next.n_extra_bits);
    }
    bytes[writer.n_bits / 8] = (uint8_t)writer.waiting;
    return writer.n_bits;
}

SEINE_INLINE uint32_t extra_bits_of(uint32_t symbol) {
    uint32_t doublings = symbol >= DEFLATE_FIRST_DISTANCE ? (symbol - DEFLATE_FIRST_DISTANCE) / 2
                         : symbol > DEFLATE_END           ? (symbol - DEFLATE_END - 1) / 4
                                                          : 0;
    return doublings ? doublings - 1 : 0;
}

SEINE_KERNEL_CODE void choose_codes(const deflate_round *round, uint32_t number) {
    SEINE_WARP_MEMORY(code_work, work);
    SEINE_PER_THREAD(uint32_t, n_bits, SEINE_WARP);
    deflate_block *block = round->blocks + number;
    uint32_t n_tokens = block->n_tokens;
    SEINE_EACH(lane, SEINE_WARP) {
        for (uint32_t i = lane; i < DEFLATE_SYMBOLS + LENGTH_SYMBOLS; i += SEINE_WARP)
            work->counts[i] = 0;
    }
    SEINE_EACH(lane, SEINE_WARP) {
        for (uint32_t at = lane * TOKENS_PER_LANE; at < n_tokens;
             at += SEINE_WARP * TOKENS_PER_LANE) {
            seine_text_window window = seine_load_window((const char *)(block->tokens + at));
            for (unsigned i = 0; i < TOKENS_PER_LANE; i++)
                if (at + i < n_tokens)
                    seine_atomic_add(work->counts + symbol_of_token(token_in(window, i)).symbol, 1);
        }
    }
    make_code(work, 0, DEFLATE_FIRST_DISTANCE, MOST_CODE_BITS, block->codes);
    make_code(work, DEFLATE_FIRST_DISTANCE, DEFLATE_SYMBOLS - DEFLATE_FIRST_DISTANCE,
              MOST_CODE_BITS, block->codes + DEFLATE_FIRST_DISTANCE);
    SEINE_EACH(lane, SEINE_WARP) {
        SEINE_OWN(n_bits, lane) = 0;
        for (uint32_t i = lane; i < DEFLATE_SYMBOLS; i += SEINE_WARP)
            SEINE_OWN(n_bits, lane) += work->counts[i] * (work->lengths[i] + extra_bits_of(i));
        for (uint32_t at = 0; !lane && at < DEFLATE_SYMBOLS;)
            work->counts[DEFLATE_SYMBOLS + next_length_symbol(work->lengths, &at).symbol]++;
    }
    uint32_t n_token_bits = seine_warp_scan(n_bits, n_bits);
    make_code(work, DEFLATE_SYMBOLS, LENGTH_SYMBOLS, 7, work->length_codes);
    SEINE_EACH(lane, SEINE_WARP) {
        if (lane) continue;
        block->n_header_bits = write_dynamic_header(work, block->dynamic_header);
        round->offsets[number] = DEFLATE_HEADER + DEFLATE_TRAILER +
                                 seine_lesser((block->n_header_bits + n_token_bits + 7) / 8,
                                              DEFLATE_STORED + size_of_block(round, number));
    }
}

#endif
