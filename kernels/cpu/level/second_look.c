/* The second look. Nearly all variants fail on any one k-mer, so a group of them is hashed with
 * vector code for one k-mer each, and tested when its blocks have arrived. */
#include "kernels/cpu/level/ends.h"

enum { GROUP = 16, IN_FLIGHT = 4 };

typedef struct {
    _Alignas(64) uint32_t low[GROUP];
    uint32_t high[GROUP], reverse_low[GROUP], reverse_high[GROUP];
    uint32_t seeds[GROUP]; /* of the first s-mer */
    const uint64_t *blocks[GROUP];
    seine_short_read read;
    uint64_t record;
    uint32_t first_variant, n_variants;
} group;

/* A k-mer, and its reverse complement. */
typedef struct {
    uint64_t forward, reverse;
} strands;

SEINE_INLINE strands strands_of(uint64_t window, unsigned k) {
    uint64_t reverse = (uint64_t)seine_reverse16((uint32_t)window) << 32 |
                       seine_reverse16((uint32_t)(window >> 32));
    return (strands){window, reverse >> (64 - 2 * k)};
}

/* Of the first k-mer and the last, a variant takes the one that has its change nearer an end,
 * where it is the likelier to keep the minimizer, and so the block, of its neighbours. */
SEINE_INLINE void choose_kmers(group *restrict own, strands first, strands last, unsigned k) {
    uint32_t n_more = own->read.n_kmers - 1, first_variant = own->first_variant;
    for (uint32_t i = 0; i < GROUP; i++) {
        uint32_t variant = first_variant + i, in_last = variant * 171 >> 9; /* variant / 3 */
        uint64_t change = 1 + variant - 3 * in_last;
        bool from_last = 2 * in_last + n_more < k;
        uint64_t at = from_last ? in_last : in_last + n_more;
        uint64_t forward = (from_last ? last.forward : first.forward) ^ change << (2 * at & 63);
        uint64_t reverse =
            (from_last ? last.reverse : first.reverse) ^ change << (2 * (k - 1 - at) & 63);
        own->low[i] = (uint32_t)forward;
        own->high[i] = (uint32_t)(forward >> 32);
        own->reverse_low[i] = (uint32_t)reverse;
        own->reverse_high[i] = (uint32_t)(reverse >> 32);
    }
}

/* The 16 bases from `position` <= 16. */
SEINE_INLINE uint32_t bases_at(uint32_t low, uint32_t high, unsigned position) {
    return low >> position >> position | high << (16 - position) << (16 - position);
}

SEINE_INLINE seine_ends ends_at(const group *own, unsigned i, unsigned position, unsigned length,
                                unsigned k) {
    return (seine_ends){
        seine_mix32(bases_at(own->low[i], own->high[i], position)),
        seine_mix32(bases_at(own->reverse_low[i], own->reverse_high[i], k - length - position))};
}

SEINE_INLINE void request_blocks(const seine_filter *filter, group *restrict own) {
    seine_shape shape = filter->shape;
    uint32_t major[GROUP], minor[GROUP];
    memset(major, 0xFF, sizeof major);
    memset(minor, 0xFF, sizeof minor);
    for (unsigned position = 0; position + shape.m <= shape.k; position++) {
#pragma GCC unroll 1
        for (unsigned i = 0; i < GROUP; i++) {
            seine_ends mmer = ends_at(own, i, position, shape.m, shape.k);
            major[i] = seine_major_key(mmer) < major[i] ? seine_major_key(mmer) : major[i];
            minor[i] = seine_minor_key(mmer) < minor[i] ? seine_minor_key(mmer) : minor[i];
        }
    }
    for (unsigned i = 0; i < GROUP; i++)
        own->seeds[i] = seine_smer_seed(ends_at(own, i, 0, shape.s, shape.k));
    seine_tier tier = filter->main;
    for (unsigned i = 0; i < own->n_variants; i++) {
        own->blocks[i] =
            seine_tier_block(&tier, seine_main_block(major[i], minor[i], tier.n_blocks));
        __builtin_prefetch(own->blocks[i]);
    }
}

static void try_variant(const seine_filter *filter, const seine_verdict_job *job, uint64_t record,
                        seine_short_read read, uint32_t variant) {
    if (seine_variant_matches(&job->rule, filter, seine_variant_of(read, variant)))
        seine_doubted_read_matches(job, record);
}

static void test_group(const seine_filter *filter, const seine_verdict_job *job, const group *own) {
    uint32_t passed = 0;
    for (unsigned i = 0; i < own->n_variants; i++)
        passed |= seine_block_has(own->blocks[i], own->seeds[i]) << i;
    for (; passed; passed &= passed - 1) {
        unsigned i = lowest_bit(passed);
        uint64_t window = (uint64_t)own->high[i] << 32 | own->low[i];
        if (seine_block_has_kmer(&filter->shape, own->blocks[i], window))
            try_variant(filter, job, own->record, own->read, own->first_variant + i);
    }
}

void LEVEL(look_again)(const seine_filter *filter, const seine_verdict_job *job) {
    const seine_shape *shape = &filter->shape;
    bool in_groups = shares_ends(shape, (unsigned)seine_min(shape->m, shape->s));
    group ring[IN_FLIGHT];
    uint64_t n_asked = 0;
    for (uint64_t record = 0; record < (uint64_t)*job->n_doubts * job->batch.n_mates; record++) {
        seine_short_read read = seine_doubted_read(job, record);
        uint32_t n_variants = seine_count_variants(&job->rule, read);
        for (uint32_t variant = 0; !in_groups && variant < n_variants; variant++)
            try_variant(filter, job, record, read, variant);
        if (!in_groups || !n_variants) continue;
        strands first = strands_of(read.low, shape->k),
                last = strands_of(seine_short_window(read, read.n_kmers - 1), shape->k);
        for (uint32_t variant = 0; variant < n_variants; variant += GROUP) {
            group *own = ring + n_asked % IN_FLIGHT;
            if (n_asked++ >= IN_FLIGHT) test_group(filter, job, own);
            own->read = read;
            own->record = record;
            own->first_variant = variant;
            own->n_variants = (uint32_t)seine_min(n_variants - variant, GROUP);
            choose_kmers(own, first, last, shape->k);
            request_blocks(filter, own);
        }
    }
    for (uint64_t i = 0; i < seine_min(n_asked, IN_FLIGHT); i++)
        test_group(filter, job, ring + i);
}
