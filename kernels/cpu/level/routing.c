/* Sorting k-mers by the rank that has their block. */
#include "kernels/cpu/buckets.h"
#include "kernels/cpu/level/listed_kmers.h"
#include "kernels/cpu/level/minimizers.h"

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
    uint16_t positions[MOST_LISTED], owners[SEINE_STRETCH];
} stretch_runs;

SEINE_INLINE unsigned list_runs(const seine_filter *filter, const seine_kmers *kmers,
                                uint64_t first, seine_owners owners, bool is_dna,
                                stretch_runs *restrict out) {
    uint64_t n_blocks = filter->main.n_blocks, bases[SEINE_STRETCH / 32 + 2];
    for (unsigned i = 0; is_dna && i < sizeof bases / sizeof *bases; i++)
        bases[i] = seine_word_at(kmers, first / 32 + i);
    stretch_cuts cuts;
    cut_stretch(&filter->shape, kmers, first / SEINE_STRETCH, NULL, NULL, &cuts);
    unsigned n = list_heads(&cuts, seine_longest_run(&filter->shape), out->positions);
    for (size_t i = 0; i < n; i++) {
        unsigned position = out->positions[i], length = length_at(cuts.lasts, position);
        uint64_t block = block_at(&cuts, position, n_blocks);
        out->runs[i] = is_dna ? run_of_bases(bases, position, length, block)
                              : seine_run_of(kmers, filter->shape.symbol_bits, first + position,
                                             length, block);
        out->owners[i] = (uint16_t)seine_owner(owners, block);
    }
    return n;
}

/* Listing comes first: a store whose address waits for a hash holds up the loads after it. */
SEINE_INLINE void route_runs(const seine_filter *filter, const seine_kmers *kmers,
                             seine_buckets buckets, bool is_dna) {
    seine_owners owners = seine_owners_of(filter->main.n_blocks, buckets.n_ranks);
    stretch_runs found;
    for (uint64_t first = 0; first < kmers->n_positions; first += SEINE_STRETCH) {
        unsigned n_runs = list_runs(filter, kmers, first, owners, is_dna, &found);
        for (unsigned i = 0; i < n_runs; i++)
            seine_bucket_add(&buckets, found.owners[i], (uint32_t)first + found.positions[i],
                             found.runs + i, sizeof(seine_run));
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
    listed_kmers listed;
    for (uint64_t word = 0, end = seine_plane_words(kmers->n_positions); word < end;) {
        word = list_kmers(&filter->shape, kmers, word, end, &listed);
        for (size_t i = 0; i < listed.count; i++)
            seine_bucket_add(buckets, seine_owner(owners, seine_reduce(listed.hashes[i], n_blocks)),
                             (uint32_t)listed.positions[i], listed.hashes + i, sizeof(uint64_t));
    }
}
