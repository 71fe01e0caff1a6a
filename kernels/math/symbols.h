/* Letters to symbols, and symbols to and from dense-packed words. */
#ifndef SEINE_MATH_SYMBOLS_H
#define SEINE_MATH_SYMBOLS_H

#include "kernels/math/bits.h"

/* An alphabet is known to the kernels by the width of its symbols. */
enum { SEINE_DNA_BITS = 2, SEINE_PROTEIN_BITS = 5, SEINE_CODON_BITS = 6 };

/* Stands for a letter outside the alphabet. */
enum { SEINE_GAP = 64 };

/* A multiple of 64 and of the symbols per word of every alphabet (32, 12 and 10), so packed
 * words and planes can both be cut there. */
enum { SEINE_GROUP_SYMBOLS = 960 };

/* A set of k-mers: packed symbols, and a plane of the positions where one of them starts. */
typedef struct {
    const uint64_t *words;
    const uint64_t *starts;
    uint64_t n_words;
    uint64_t n_positions;
} seine_kmers;

SEINE_INLINE unsigned seine_letters_per_symbol(unsigned bits) {
    return bits == SEINE_CODON_BITS ? 3 : 1;
}

SEINE_INLINE uint64_t seine_packed_words(uint64_t n_symbols, unsigned bits) {
    return seine_div_up(n_symbols, 64 / bits);
}

/* Those of the same symbols that start where another plane says. */
SEINE_INLINE seine_kmers seine_kmers_at(const seine_kmers *kmers, const uint64_t *starts) {
    seine_kmers chosen = *kmers;
    chosen.starts = starts;
    return chosen;
}

/* A=0 C=1 G=2 T=U=3 in either case, so that the complement is the bitwise inverse. */
SEINE_INLINE unsigned seine_base_code(unsigned char letter) {
    unsigned upper = letter & 0xDFU;
    bool valid = (upper == 'A') | (upper == 'C') | (upper == 'G') | (upper == 'T') | (upper == 'U');
    return valid ? ((upper >> 1) ^ (upper >> 2)) & 3 : (unsigned)SEINE_GAP;
}

/* The symbol that starts at `letters`; SEINE_GAP or more when there is none. */
SEINE_INLINE unsigned seine_symbol_code(const char *letters, unsigned bits) {
    const unsigned char *at = (const unsigned char *)letters;
    if (bits == SEINE_DNA_BITS) return seine_base_code(at[0]);
    if (bits == SEINE_CODON_BITS)
        return seine_base_code(at[0]) | seine_base_code(at[1]) << 2 | seine_base_code(at[2]) << 4;
    unsigned index = (at[0] & 0xDFU) - 'A';
    return index < 26 ? index : (unsigned)SEINE_GAP;
}

/* Packed word `word` of a text of n_symbols. Gaps and symbols past the end pack as 0. */
SEINE_INLINE uint64_t seine_pack_word(const char *letters, uint64_t n_symbols, uint64_t word,
                                      unsigned bits) {
    uint64_t first = word * (64 / bits), packed = 0;
    for (unsigned i = 0; i < 64 / bits && first + i < n_symbols; i++) {
        unsigned code =
            seine_symbol_code(letters + (first + i) * seine_letters_per_symbol(bits), bits);
        packed |= (uint64_t)(code < SEINE_GAP ? code : 0) << (i * bits);
    }
    return packed;
}

/* Word `word` of the plane that marks the gaps of that text. */
SEINE_INLINE uint64_t seine_gap_word(const char *letters, uint64_t n_symbols, uint64_t word,
                                     unsigned bits) {
    uint64_t first = word * 64, gaps = 0;
    for (unsigned i = 0; i < 64 && first + i < n_symbols; i++) {
        unsigned code =
            seine_symbol_code(letters + (first + i) * seine_letters_per_symbol(bits), bits);
        gaps |= (uint64_t)(code >= SEINE_GAP) << i;
    }
    return gaps;
}

SEINE_INLINE uint64_t seine_symbol_word(const uint64_t *gaps, uint64_t n_symbols, uint64_t word) {
    if (word * 64 >= n_symbols) return 0;
    return (gaps ? ~gaps[word] : UINT64_MAX) & seine_plane_mask(word, 0, n_symbols);
}

/* Word `word` of the plane of positions where k symbols follow with no gap. `gaps` may be null. */
SEINE_INLINE uint64_t seine_start_word(const uint64_t *gaps, uint64_t n_symbols, uint64_t word,
                                       unsigned k) {
    uint64_t here = seine_symbol_word(gaps, n_symbols, word);
    uint64_t across = here >> 32 | seine_symbol_word(gaps, n_symbols, word + 1) << 32;
    return (uint32_t)seine_all_of_next(here, k) | seine_all_of_next(across, k) << 32;
}

SEINE_INLINE uint64_t seine_word_at(const seine_kmers *kmers, uint64_t word) {
    return word < kmers->n_words ? kmers->words[word] : 0;
}

/* The symbols from `position` on, the first in the lowest bits. Each branch divides by a
 * constant. */
SEINE_INLINE uint64_t seine_window(const seine_kmers *kmers, uint64_t position, unsigned bits) {
    uint64_t word = bits == SEINE_DNA_BITS       ? position / 32
                    : bits == SEINE_PROTEIN_BITS ? position / 12
                                                 : position / 10;
    unsigned per_word = bits == SEINE_DNA_BITS ? 32 : bits == SEINE_PROTEIN_BITS ? 12 : 10;
    unsigned shift = (unsigned)(position - word * per_word) * bits, used = per_word * bits;
    return (seine_word_at(kmers, word) & seine_low_bits(used)) >> shift |
           seine_word_at(kmers, word + 1) << 1 << (used - shift - 1);
}

/* The reverse complement of 16 bases. */
SEINE_INLINE uint32_t seine_reverse16(uint32_t bases) {
#ifdef __CUDA_ARCH__
    uint32_t x = __brev(bases);
    return ~((x >> 1 & 0x55555555U) | (x & 0x55555555U) << 1);
#else
    uint32_t x = __builtin_bswap32(bases);
    x = (x >> 4 & 0x0F0F0F0FU) | (x & 0x0F0F0F0FU) << 4;
    return ~((x >> 2 & 0x33333333U) | (x & 0x33333333U) << 2);
#endif
}

/* The same for the bases in the low n_bits. */
SEINE_INLINE uint64_t seine_reverse_complement(uint64_t bases, unsigned n_bits) {
    uint64_t high = seine_reverse16((uint32_t)bases);
    return (high << 32 | seine_reverse16((uint32_t)(bases >> 32))) >> (64 - n_bits);
}

/* The exact value of the n_bits-wide k-mer in `window`; the lesser strand's if canonical. */
SEINE_INLINE uint64_t seine_kmer_value(uint64_t window, unsigned n_bits, bool canonical) {
    uint64_t forward = window & seine_low_bits(n_bits);
    return canonical ? seine_min(forward, seine_reverse_complement(forward, n_bits)) : forward;
}

#endif
