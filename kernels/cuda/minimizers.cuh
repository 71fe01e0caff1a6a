// The first half of the main-tier kernels: a warp hashes one stretch of a batch. Each lane ends
// with the least keys of its 32 k-mers in registers, and the s-mer seeds lie in shared memory.
#pragma once

#include "kernels/cuda/launch.cuh"

namespace seine {

constexpr int LANE_KMERS = 32;

// Per-position arrays have one spare slot after every 32, which keeps the lanes on different
// banks. In the seeds it repeats the next position's, so a run can be read straight across it.
__device__ inline unsigned slot_of(unsigned position) { return position + position / LANE_KMERS; }
constexpr int SLOTS = (WARP + 1) * (LANE_KMERS + 1);

struct LeastKeys {
    uint32_t major[LANE_KMERS], minor[LANE_KMERS];
};

// 64 consecutive bases as a source of 16-mers. Offsets are constants once loops unroll.
struct Bases {
    uint32_t part[4];

    __device__ Bases(uint64_t low, uint64_t high)
        : part{(uint32_t)low, (uint32_t)(low >> 32), (uint32_t)high, (uint32_t)(high >> 32)} {}
    __device__ uint32_t forward(int at) const {
        return __funnelshift_r(part[at / 16], part[at / 16 + 1], 2 * (at % 16));
    }
    __device__ uint32_t reverse(int at) const {
        return __funnelshift_l(seine_reverse16(part[at / 16 + 1]), seine_reverse16(part[at / 16]),
                               2 * (at % 16));
    }
};

// The default k, s and H on both strands of DNA. All lengths are 16 to 32 bases, so m-mers and
// s-mers share one head and one tail hash per position.
template <int M> struct DefaultShape {
    static constexpr int K = 31, S = 28, WINDOW = K - M + 1;
    static constexpr unsigned SYMBOL_BITS = SEINE_DNA_BITS;
    static constexpr int WARPS = 4, MIN_BLOCKS = 4;
    // The most seeds that a run has, spare slot included, unless a repeat ties its minimizer.
    static constexpr int USUAL_SEEDS = WINDOW + K - S + 1;
    struct Scratch {};

    static bool fits(const seine_shape &shape) {
        return shape.symbol_bits == SEINE_DNA_BITS && shape.canonical && shape.k == K &&
               shape.s == S && shape.m == M && shape.hashes == SEINE_BLOCK_WORDS;
    }
    __device__ static unsigned smers(const seine_shape &) { return K - S + 1; }
    __device__ static unsigned rounds(const seine_shape &) { return 1; }

    // van Herk's method: a window is a suffix of one group of WINDOW keys and a prefix of the next.
    __device__ static void slide(const uint32_t (&keys)[LANE_KMERS + WINDOW - 1],
                                 uint32_t (&least)[LANE_KMERS]) {
#pragma unroll
        for (int group = 0; group < LANE_KMERS; group += WINDOW) {
            uint32_t suffix = UINT32_MAX, prefix = UINT32_MAX;
#pragma unroll
            for (int i = WINDOW - 1; i >= 0; i--) {
                suffix = min(suffix, keys[group + i]);
                if (group + i < LANE_KMERS) least[group + i] = suffix;
            }
#pragma unroll
            for (int i = 1; i < WINDOW; i++) {
                if (group + i >= LANE_KMERS) continue;
                prefix = min(prefix, keys[group + WINDOW + i - 1]);
                least[group + i] = min(least[group + i], prefix);
            }
        }
    }

    __device__ static void hash(const seine_shape &, const seine_kmers &kmers, uint64_t stretch,
                                Scratch &, uint32_t *seeds, LeastKeys &least) {
        constexpr int N_ENDS = LANE_KMERS + K - 16, N_KEYS = LANE_KMERS + WINDOW - 1;
        uint64_t word = stretch * WARP + lane();
        Bases bases(seine_word_at(&kmers, word), seine_word_at(&kmers, word + 1));
        uint32_t heads[N_ENDS], majors[N_KEYS], minors[N_KEYS];
        uint32_t *own = seeds + slot_of(lane() * LANE_KMERS);
        uint32_t beyond[K - S];
#pragma unroll
        for (int i = 0; i < N_ENDS; i++) {
            heads[i] = seine_mix32(bases.forward(i));
            uint32_t tail = seine_mix32(bases.reverse(i));
            int mmer = i - (M - 16), smer = i - (S - 16);
            if (mmer >= 0) {
                majors[mmer] = seine_major_key({heads[mmer], tail});
                minors[mmer] = seine_minor_key({heads[mmer], tail});
            }
            if (smer < 0) continue;
            uint32_t seed = seine_smer_seed({heads[smer], tail});
            if (smer <= LANE_KMERS) own[smer] = seed;
            if (smer >= LANE_KMERS) beyond[smer - LANE_KMERS] = seed;
        }
        slide(majors, least.major);
        slide(minors, least.minor);
        // Only the last lane's matter. The others go where nothing reads them, since a branch here
        // would keep every hash alive across it.
        uint32_t *past = seeds + (lane() == WARP - 1 ? slot_of(SEINE_STRETCH) : SLOTS + 3 * lane());
#pragma unroll
        for (int i = 0; i < K - S; i++)
            past[i] = beyond[i];
    }
};

// Every other setting of an alphabet. Lanes hash positions in turn, then slide over their own.
template <unsigned BITS> struct AnyShape {
    static constexpr unsigned SYMBOL_BITS = BITS;
    static constexpr int WARPS = 2, MIN_BLOCKS = 7;
    static constexpr int USUAL_SEEDS = 0;
    static constexpr int MAX_WINDOW = 64 / BITS, N_KEYS = LANE_KMERS + MAX_WINDOW - 1;
    struct Scratch {
        uint32_t majors[SLOTS], minors[SLOTS];
    };

    static bool fits(const seine_shape &shape) { return shape.symbol_bits == BITS; }
    __device__ static unsigned smers(const seine_shape &shape) { return shape.k - shape.s + 1; }
    __device__ static unsigned rounds(const seine_shape &shape) {
        return shape.hashes / SEINE_BLOCK_WORDS;
    }

    template <int STEP> __device__ static void widen(uint32_t (&keys)[N_KEYS], bool wanted) {
        if (!wanted) return;
#pragma unroll
        for (int i = 0; i + STEP < N_KEYS; i++)
            keys[i] = min(keys[i], keys[i + STEP]);
    }

    // Registers need constant offsets, so the window doubles and then grows by the bits left.
    __device__ static void slide(const uint32_t *shared, unsigned window,
                                 uint32_t (&least)[LANE_KMERS]) {
        const uint32_t *own = shared + slot_of(lane() * LANE_KMERS);
        uint32_t keys[N_KEYS];
#pragma unroll
        for (int i = 0; i < N_KEYS; i++)
            keys[i] = own[i + i / LANE_KMERS];
        widen<1>(keys, window >= 2);
        widen<2>(keys, window >= 4);
        widen<4>(keys, window >= 8);
        widen<8>(keys, window >= 16);
        widen<16>(keys, window >= 32);
        unsigned left = window - (1U << (31 - __clz((int)window)));
        widen<8>(keys, left & 8);
        widen<4>(keys, left & 4);
        widen<2>(keys, left & 2);
        widen<1>(keys, left & 1);
#pragma unroll
        for (int i = 0; i < LANE_KMERS; i++)
            least[i] = keys[i];
    }

    template <bool CANONICAL>
    __device__ static void hash_positions(const seine_shape &shape, const seine_kmers &kmers,
                                          uint64_t stretch, Scratch &scratch, uint32_t *seeds) {
        // Counting from the stretch's first word keeps the divisions in 32 bits.
        uint64_t first_word = stretch * SEINE_STRETCH / MAX_WINDOW;
        unsigned skipped = (unsigned)(stretch * SEINE_STRETCH % MAX_WINDOW);
        seine_kmers local = kmers;
        local.words += first_word;
        local.n_words = (uint32_t)seine_min(kmers.n_words - first_word, SEINE_STRETCH);
#pragma unroll 3
        for (unsigned position = lane(); position < SEINE_STRETCH + WARP; position += WARP) {
            uint64_t window = seine_window(&local, skipped + position, BITS);
            seine_ends mmer = seine_ends_of(window, shape.m * BITS, CANONICAL);
            uint32_t seed = seine_smer_seed(seine_ends_of(window, shape.s * BITS, CANONICAL));
            unsigned slot = slot_of(position);
            scratch.majors[slot] = seine_major_key(mmer);
            scratch.minors[slot] = seine_minor_key(mmer);
            seeds[slot] = seed;
            if (lane() == 0 && position) seeds[slot - 1] = seed;
        }
    }

    __device__ static void hash(const seine_shape &shape, const seine_kmers &kmers,
                                uint64_t stretch, Scratch &scratch, uint32_t *seeds,
                                LeastKeys &least) {
        if (BITS != SEINE_PROTEIN_BITS && shape.canonical)
            hash_positions<true>(shape, kmers, stretch, scratch, seeds);
        else
            hash_positions<false>(shape, kmers, stretch, scratch, seeds);
        __syncwarp();
        slide(scratch.majors, shape.k - shape.m + 1, least.major);
        slide(scratch.minors, shape.k - shape.m + 1, least.minor);
    }
};

} // namespace seine
