/* Sorting k-mers by the rank that has their block. */
#include "kernels/cpu/level/minimizers.h"

/* There are more buckets than streams that a CPU prefetches by itself. */
enum { NO_SLOT = -1, PREFETCH_SLOTS = 32 };

SEINE_INLINE void prefetch_slot(const void *slot, size_t size) {
    __builtin_prefetch((const char *)slot + PREFETCH_SLOTS * size, 1);
}

SEINE_INLINE ptrdiff_t take_slot(const seine_buckets *buckets, uint32_t owner, uint64_t position) {
    uint32_t count = buckets->counts[owner * SEINE_COUNT_STRIDE]++;
    if (count >= buckets->capacity) return NO_SLOT;
    size_t slot = (size_t)owner * buckets->capacity + count;
    if (buckets->positions) {
        buckets->positions[slot] = (uint32_t)position;
        prefetch_slot(buckets->positions + slot, sizeof(uint32_t));
    }
    return (ptrdiff_t)slot;
}

/* As seine_run_of, from a stretch's own copy of its bases. */
SEINE_INLINE seine_run run_of_bases(const uint64_t *bases, unsigned position, unsigned length,
                                    uint64_t block) {
    __uint128_t symbols;
    memcpy(&symbols, (const char *)bases + position / 4, sizeof symbols);
    symbols >>= 2 * (position % 4);
    return seine_run_from((uint64_t)symbols, (uint64_t)(symbols >> 64), length, block);
}

typedef struct {
    seine_run runs[SEINE_STRETCH];
    uint16_t positions[SEINE_STRETCH], owners[SEINE_STRETCH];
} stretch_runs;

SEINE_INLINE unsigned list_runs(const seine_filter *filter, const seine_kmers *kmers,
                                uint64_t first, seine_owners owners, bool is_dna,
                                stretch_runs *restrict out) {
    uint64_t n_blocks = filter->main.n_blocks, bases[SEINE_STRETCH / 32 + 2];
    unsigned longest = seine_longest_run(&filter->shape), bits = filter->shape.symbol_bits, n = 0;
    for (unsigned i = 0; is_dna && i < sizeof bases / sizeof *bases; i++)
        bases[i] = seine_word_at(kmers, first / 32 + i);
    stretch_cuts cuts;
    cut_stretch(&filter->shape, kmers, first / SEINE_STRETCH, NULL, &cuts);
    for (unsigned word = 0; word < cuts.n_words; word++) {
        for (uint64_t heads = cuts.heads[word]; heads; heads &= heads - 1) {
            unsigned position = 64 * word + lowest_bit(heads);
            uint64_t block = block_at(&cuts, position, n_blocks);
            for (bool more = true; more; position += longest, n++) {
                unsigned length = length_at(&cuts, position, longest, &more);
                out->runs[n] = is_dna ? run_of_bases(bases, position, length, block)
                                      : seine_run_of(kmers, bits, first + position, length, block);
                out->positions[n] = (uint16_t)position;
                out->owners[n] = (uint16_t)seine_owner(owners, block);
            }
        }
    }
    return n;
}

/* Listing comes first: a store whose address waits for a hash holds up the loads after it. */
SEINE_INLINE void route_runs(const seine_filter *filter, const seine_kmers *kmers,
                             seine_buckets buckets, bool is_dna) {
    seine_owners owners = seine_owners_of(filter->main.n_blocks, buckets.n_ranks);
    stretch_runs found;
    for (uint64_t first = 0; first < kmers->n_positions; first += SEINE_STRETCH) {
        for (unsigned i = 0, n = list_runs(filter, kmers, first, owners, is_dna, &found); i < n;
             i++) {
            ptrdiff_t slot = take_slot(&buckets, found.owners[i], first + found.positions[i]);
            if (slot == NO_SLOT) continue;
            seine_run *to = (seine_run *)buckets.items + slot;
            *to = found.runs[i];
            prefetch_slot(to, sizeof *to);
        }
    }
}

void LEVEL(route_runs)(const seine_filter *filter, const seine_kmers *kmers,
                       const seine_buckets *buckets) {
    if (filter->shape.symbol_bits == SEINE_DNA_BITS)
        route_runs(filter, kmers, *buckets, true);
    else
        route_runs(filter, kmers, *buckets, false);
}

void LEVEL(route_hashes)(const seine_filter *filter, const seine_kmers *kmers,
                         const seine_buckets *buckets) {
    uint64_t n_blocks = filter->overflow.n_blocks;
    seine_owners owners = seine_owners_of(n_blocks, buckets->n_ranks);
    for (uint64_t word = 0; word < seine_plane_words(kmers->n_positions); word++) {
        for (uint64_t bits = kmers->starts[word]; bits; bits &= bits - 1) {
            uint64_t position = word * 64 + lowest_bit(bits);
            uint64_t hash = seine_overflow_hash(
                &filter->shape, seine_window(kmers, position, filter->shape.symbol_bits));
            ptrdiff_t slot =
                take_slot(buckets, seine_owner(owners, seine_reduce(hash, n_blocks)), position);
            if (slot != NO_SLOT) ((uint64_t *)buckets->items)[slot] = hash;
        }
    }
}
