/* Insert and lookup in the overflow tier. A list's blocks are prefetched while the next is made. */
#include "kernels/cpu/level/blocks.h"
#include "kernels/cpu/level/listed_kmers.h"

SEINE_INLINE uint64_t *block_of(const seine_tier *tier, uint64_t hash) {
    return seine_tier_block(tier, seine_reduce(hash, tier->n_blocks));
}

/* With null `hits`, inserts. */
SEINE_INLINE void visit(const seine_filter *filter, const seine_kmers *kmers, uint64_t word,
                        uint64_t end_word, uint64_t *hits) {
    seine_tier tier = filter->overflow;
    listed_kmers lists[2];
    lists[1].count = 0;
    for (unsigned turn = 0; word < end_word || lists[!turn].count; turn = !turn) {
        const listed_kmers *before = lists + !turn;
        word = list_kmers(&filter->shape, kmers, word, end_word, lists + turn);
        for (size_t i = 0; i < lists[turn].count; i++)
            prefetch_block(block_of(&tier, lists[turn].hashes[i]));
        for (size_t i = 0; i < before->count; i++) {
            uint64_t hash = before->hashes[i], position = before->positions[i];
            if (hits)
                hits[position / 64] |= (uint64_t)test_overflow(block_of(&tier, hash), hash)
                                       << position % 64;
            else
                add_to_overflow(block_of(&tier, hash), hash);
        }
    }
}

void LEVEL(insert_overflow)(const seine_filter *filter, const seine_kmers *kmers) {
    visit(filter, kmers, 0, seine_plane_words(kmers->n_positions), NULL);
}

void LEVEL(lookup_overflow)(const seine_filter *filter, const seine_kmers *kmers,
                            uint64_t first_stretch, uint64_t end_stretch, uint64_t *hits) {
    visit(filter, kmers, first_stretch * STRETCH_WORDS,
          seine_min(end_stretch * STRETCH_WORDS, seine_plane_words(kmers->n_positions)), hits);
}
