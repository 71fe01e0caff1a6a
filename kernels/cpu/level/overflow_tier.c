/* Insert and lookup in the overflow tier, with a ring of k-mers whose blocks are on their way. */
#include "kernels/cpu/level/blocks.h"

enum { IN_FLIGHT = 32 };

typedef struct {
    uint64_t *block;
    uint64_t hash, position;
} request;

/* With null `hits`, inserts. */
SEINE_INLINE void serve(const request *one, uint64_t *hits) {
    if (hits)
        hits[one->position / 64] |= (uint64_t)seine_overflow_has(one->block, one->hash)
                                    << one->position % 64;
    else
        add_to_overflow(one->block, one->hash);
}

SEINE_INLINE void visit(const seine_filter *filter, const seine_kmers *kmers, uint64_t first_word,
                        uint64_t end_word, uint64_t *hits) {
    request ring[IN_FLIGHT];
    uint64_t n_asked = 0;
    for (uint64_t word = first_word; word < end_word; word++) {
        for (uint64_t bits = kmers->starts[word]; bits; bits &= bits - 1) {
            uint64_t position = word * 64 + lowest_bit(bits);
            uint64_t hash = seine_overflow_hash(
                &filter->shape, seine_window(kmers, position, filter->shape.symbol_bits));
            uint64_t block = seine_reduce(hash, filter->overflow.n_blocks);
            request *slot = ring + n_asked % IN_FLIGHT;
            if (n_asked++ >= IN_FLIGHT) serve(slot, hits);
            *slot = (request){seine_tier_block(&filter->overflow, block), hash, position};
            __builtin_prefetch(slot->block);
        }
    }
    for (uint64_t i = 0; i < seine_min(n_asked, IN_FLIGHT); i++)
        serve(ring + i, hits);
}

void LEVEL(insert_overflow)(const seine_filter *filter, const seine_kmers *kmers) {
    visit(filter, kmers, 0, seine_plane_words(kmers->n_positions), NULL);
}

void LEVEL(lookup_overflow)(const seine_filter *filter, const seine_kmers *kmers,
                            uint64_t first_stretch, uint64_t end_stretch, uint64_t *hits) {
    visit(filter, kmers, first_stretch * STRETCH_WORDS,
          seine_min(end_stretch * STRETCH_WORDS, seine_plane_words(kmers->n_positions)), hits);
}
