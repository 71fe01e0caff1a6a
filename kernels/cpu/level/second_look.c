/* The second look. Nearly all variants fail on any one k-mer, so each is first tried on a single
 * s-mer of the k-mer that has its change nearest an end. Few m-mers there need hashing again, and
 * many variants keep one block. A read has two such sides: its last k-mer, and the reverse
 * complement of its first, each changed near its start. */
#include "kernels/cpu/level/ends.h"

/* Variant 3 * d + c of a side changes base d < 16 in the c-th way. */
enum { SIDE_VARIANTS = SEINE_MOST_VARIANTS / 2, GROUP = VECTOR_LANES < 8 ? 8 : VECTOR_LANES };
enum { MOST_16MERS = 17, IN_FLIGHT = 3 };

/* What variant v does to the folded 16-mer at t is at [SIDE_VARIANTS + v - 3 * t]. */
typedef struct {
    uint32_t heads[2 * SIDE_VARIANTS], tails[2 * SIDE_VARIANTS];
} changes;

typedef struct {
    _Alignas(64) uint32_t seeds[SIDE_VARIANTS];
    const uint64_t *blocks[SIDE_VARIANTS];
    seine_short_read read;
    uint64_t record, kmer;
    uint32_t n_variants;
    bool reversed;
} side;

/* Blocks to prefetch. They go out one at a time amid the hashing, since a burst of them stalls. */
enum { BACKLOG = 64, MOST_WAITING = 12 };
typedef struct {
    const uint64_t *blocks[BACKLOG];
    size_t n_added, n_sent;
} backlog;

static void list_changes(changes *all) {
    memset(all, 0, sizeof *all);
    for (unsigned v = 0; v < SIDE_VARIANTS; v++) {
        uint32_t change = 1 + v % 3, shift = v / 3 * 2;
        all->heads[SIDE_VARIANTS + v] = seine_fold32(change << shift) ^ seine_fold32(0);
        all->tails[SIDE_VARIANTS + v] = seine_fold32(change << (30 - shift)) ^ seine_fold32(0);
    }
}

/* A side's 16-mers, folded. An L-mer at i has heads[i] and tails[i + L - 16]. */
typedef struct {
    uint32_t heads[MOST_16MERS], tails[2 * MOST_16MERS];
} folded;

SEINE_INLINE void fold_16mers(uint64_t kmer, folded *restrict to) {
    uint32_t low = (uint32_t)kmer, high = (uint32_t)(kmer >> 32);
    uint32_t left = seine_reverse16(low), right = seine_reverse16(high);
#pragma GCC unroll 1
    for (unsigned i = 0; i < 16; i++) {
        to->heads[i] = seine_fold32(low >> BASE_SHIFTS[i] | high << 1 << (31 - BASE_SHIFTS[i]));
        to->tails[i] = seine_fold32(left << BASE_SHIFTS[i] | right >> 1 >> (31 - BASE_SHIFTS[i]));
    }
    to->heads[16] = seine_fold32(high);
    to->tails[16] = seine_fold32(right);
}

SEINE_INLINE seine_ends changed_ends(const changes *all, const folded *own, size_t variant,
                                     size_t head, size_t tail) {
    return (seine_ends){
        seine_spread32(own->heads[head] ^ all->heads[SIDE_VARIANTS - 3 * head + variant]),
        seine_spread32(own->tails[tail] ^ all->tails[SIDE_VARIANTS - 3 * tail + variant])};
}

/* Groups go from the last to the first, and leave more and more m-mers unchanged. */
static void request_blocks(const seine_filter *filter, const changes *restrict all,
                           side *restrict own, backlog *restrict waiting) {
    size_t m_tail = filter->shape.m - 16, s_tail = filter->shape.s - 16;
    size_t n_changed = filter->shape.k - filter->shape.m + 1;
    seine_tier tier = filter->main;
    size_t n_added = waiting->n_added, n_sent = waiting->n_sent;
    folded ends = {0};
    fold_16mers(own->kmer, &ends);
    uint32_t majors[MOST_16MERS], minors[MOST_16MERS], kept_major = UINT32_MAX,
                                                       kept_minor = UINT32_MAX;
#pragma GCC unroll 1
    for (size_t i = 1; i < MOST_16MERS; i++) {
        seine_ends mmer = {seine_spread32(ends.heads[i]), seine_spread32(ends.tails[i + m_tail])};
        majors[i] = seine_major_key(mmer);
        minors[i] = seine_minor_key(mmer);
    }
    for (size_t end = own->n_variants, first; end; end = first) {
        first = (end - 1) / GROUP * GROUP;
        while (3 * (n_changed - 1) >= end) {
            kept_major = seine_lesser(kept_major, majors[--n_changed]);
            kept_minor = seine_lesser(kept_minor, minors[n_changed]);
        }
        uint32_t major[GROUP], minor[GROUP];
#pragma GCC unroll 1
        for (size_t i = 0; i < GROUP; i++) {
            major[i] = kept_major;
            minor[i] = kept_minor;
            own->seeds[first + i] = seine_smer_seed(changed_ends(all, &ends, first + i, 0, s_tail));
        }
        for (size_t at = 0; at < n_changed; at++) {
            __builtin_prefetch(waiting->blocks[n_sent % BACKLOG]);
            n_sent += n_sent < n_added;
#pragma GCC unroll 1
            for (size_t i = 0; i < GROUP; i++) {
                seine_ends mmer = changed_ends(all, &ends, first + i, at, at + m_tail);
                major[i] = seine_lesser(major[i], seine_major_key(mmer));
                minor[i] = seine_lesser(minor[i], seine_minor_key(mmer));
            }
        }
        while (n_added - n_sent > MOST_WAITING)
            __builtin_prefetch(waiting->blocks[n_sent++ % BACKLOG]);
        for (size_t i = 0; i < end - first; i++) {
            own->blocks[first + i] =
                seine_tier_block(&tier, seine_main_block(major[i], minor[i], tier.n_blocks));
            waiting->blocks[n_added++ % BACKLOG] = own->blocks[first + i];
        }
    }
    waiting->n_added = n_added;
    waiting->n_sent = n_sent;
}

static void try_variant(const seine_filter *filter, const seine_verdict_job *job, uint64_t record,
                        seine_short_read read, uint32_t variant) {
    if (seine_variant_matches(&job->rule, filter, seine_variant_of(read, variant)))
        seine_doubted_read_matches(job, record);
}

SEINE_INLINE bool block_has(const uint64_t *block, uint32_t seed) {
#ifdef __AVX2__
    __m256i chosen = _mm256_cvtepu8_epi64(_mm_cvtsi32_si128((int)(seed & 0x3F3F3F3FU)));
    return _mm256_testc_si256(_mm256_loadu_si256((const __m256i *)block),
                              _mm256_sllv_epi64(_mm256_set1_epi64x(1), chosen));
#else
    return seine_block_has(block, seed);
#endif
}

static void test_side(const seine_filter *filter, const seine_verdict_job *job, const side *own) {
    uint64_t passed = 0;
    for (unsigned i = own->n_variants; i--;)
        passed = 2 * passed + block_has(own->blocks[i], own->seeds[i]);
    for (; passed; passed &= passed - 1) {
        unsigned i = seine_lowest_bit(passed), base = i / 3;
        uint64_t kmer = own->kmer ^ (uint64_t)(1 + i % 3) << 2 * base;
        if (!seine_block_has_kmer(&filter->shape, own->blocks[i], kmer)) continue;
        if (own->reversed) base = filter->shape.k - own->read.n_kmers - base;
        try_variant(filter, job, own->record, own->read, 3 * base + i % 3);
    }
}

void LEVEL(look_again)(const seine_filter *filter, const seine_verdict_job *job) {
    const seine_shape *shape = &filter->shape;
    bool by_sides = shares_ends(shape, (unsigned)seine_min(shape->m, shape->s));
    changes all;
    list_changes(&all);
    side ring[IN_FLIGHT];
    backlog waiting = {0};
    uint64_t n_asked = 0;
    for (uint64_t record = 0; record < (uint64_t)*job->n_doubts * job->batch.n_mates; record++) {
        seine_short_read read = seine_doubted_read(job, record);
        uint32_t n_variants = seine_count_variants(&job->rule, read);
        for (uint32_t variant = 0; !by_sides && variant < n_variants; variant++)
            try_variant(filter, job, record, read, variant);
        for (unsigned reversed = 0; by_sides && n_variants && reversed < 2; reversed++) {
            side *own = ring + n_asked % IN_FLIGHT;
            if (n_asked++ >= IN_FLIGHT) test_side(filter, job, own);
            own->read = read;
            own->record = record;
            own->reversed = reversed;
            own->kmer = reversed ? seine_reverse_complement(read.low, 2 * shape->k)
                                 : seine_short_window(read, read.n_kmers - 1);
            own->n_variants = (n_variants / 3 + reversed) / 2 * 3;
            request_blocks(filter, &all, own, &waiting);
        }
    }
    for (uint64_t i = 0; i < seine_min(n_asked, IN_FLIGHT); i++)
        test_side(filter, job, ring + i);
}
