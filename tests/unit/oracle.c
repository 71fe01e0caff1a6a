#include "tests/unit/oracle.h"

#include <string.h>

static bool is_protein(const seine_shape *shape) { return shape->symbol_bits == 5; }
static size_t width(const seine_shape *shape) { return shape->symbol_bits == 6 ? 3 : 1; }

/* Negative for a letter outside the alphabet. */
static int code_of(const seine_shape *shape, char letter) {
    static const int bases[256] = {['A'] = 1, ['C'] = 2, ['G'] = 3, ['T'] = 4, ['U'] = 4};
    int upper = letter >= 'a' ? letter - 'a' + 'A' : (unsigned char)letter;
    if (!is_protein(shape)) return bases[upper] - 1;
    return upper >= 'A' && upper <= 'Z' ? upper - 'A' : -1;
}

bool oracle_is_kmer(const seine_shape *shape, const char *letters, size_t n_left) {
    for (size_t i = 0; i < shape->k * width(shape); i++)
        if (i >= n_left || code_of(shape, letters[i]) < 0) return false;
    return true;
}

static uint32_t mix32(uint32_t x) {
    x ^= (x >> 16) ^ 0x9E3779B9U;
    x *= 0x7FEB352DU;
    x ^= x >> 15;
    return x * 0x846CA68BU;
}

static uint64_t mix64(uint64_t x) {
    x ^= x >> 30;
    x *= 0xBF58476D1CE4E5B9ULL;
    x ^= x >> 27;
    x *= 0x94D049BB133111EBULL;
    return x ^ (x >> 31);
}

static void hash_ends(const seine_shape *shape, const char *letters, unsigned length,
                      uint32_t *head, uint32_t *tail) {
    size_t n_letters = length * width(shape), letter_bits = is_protein(shape) ? 5 : 2;
    uint64_t forward = 0, reverse = 0;
    for (size_t i = 0; i < n_letters; i++) {
        forward |= (uint64_t)code_of(shape, letters[i]) << (i * letter_bits);
        reverse |= (uint64_t)(3 - code_of(shape, letters[n_letters - 1 - i])) << (i * letter_bits);
    }
    size_t n_bits = n_letters * letter_bits;
    if (!shape->canonical)
        reverse =
            (n_bits >= 32 ? forward >> (n_bits - 32) : forward << (32 - n_bits)) ^ 0x5BD1E995U;
    *head = mix32((uint32_t)forward);
    *tail = mix32((uint32_t)reverse);
}

static uint64_t scale(uint64_t hash, uint64_t n) { return (uint64_t)((__uint128_t)hash * n >> 64); }

uint64_t oracle_main(const seine_shape *shape, const char *letters, uint64_t n_blocks,
                     uint64_t bits[4]) {
    uint32_t head, tail, major = UINT32_MAX, minor = UINT32_MAX;
    for (unsigned i = 0; i + shape->m <= shape->k; i++) {
        hash_ends(shape, letters + i * width(shape), shape->m, &head, &tail);
        uint32_t sum = head + tail, other = sum / 65536 * 65536 + head * tail / 65536;
        major = sum < major ? sum : major;
        minor = other < minor ? other : minor;
    }
    memset(bits, 0, 32);
    for (unsigned i = 0; i + shape->s <= shape->k; i++) {
        hash_ends(shape, letters + i * width(shape), shape->s, &head, &tail);
        uint64_t product = (uint64_t)head * tail;
        uint32_t seed = (uint32_t)(product ^ product >> 32);
        for (unsigned h = 0; h < shape->hashes; h++) {
            bits[h % 4] |= 1ULL << (seed >> (8 * (h % 4))) % 64;
            if (h % 4 == 3) seed = mix32(seed);
        }
    }
    return scale(mix64((uint64_t)major * 65536 + minor % 65536), n_blocks);
}

uint64_t oracle_overflow(const seine_shape *shape, const char *letters, uint64_t n_blocks,
                         uint64_t bits[4]) {
    uint32_t head, tail;
    hash_ends(shape, letters, shape->k, &head, &tail);
    uint64_t hash = mix64(head < tail ? (uint64_t)head << 32 | tail : (uint64_t)tail << 32 | head);
    uint64_t fields = (hash ^ hash >> 32) * 0x9E3779B97F4A7C15ULL >> 24;
    memset(bits, 0, 32);
    for (unsigned half = 0; half < 8; half++, fields /= 32)
        bits[half / 2] |= 1ULL << (32 * (half % 2) + fields % 32);
    return scale(hash, n_blocks);
}

uint32_t oracle_bucket(const seine_shape *shape, const char *letters, uint32_t n_buckets,
                       uint32_t *value) {
    uint32_t head, tail;
    hash_ends(shape, letters, shape->k, &head, &tail);
    *value = head + tail;
    return (uint32_t)scale((uint64_t)(uint32_t)(head * tail) << 32, n_buckets);
}

size_t oracle_repeat_score(const seine_shape *shape, const char *letters) {
    size_t word = is_protein(shape) ? 1 : 3, n_letters = shape->k * width(shape), n_equal = 0;
    int words[64] = {0};
    for (size_t i = 0; i + word <= n_letters; i++) {
        for (size_t at = i; at < i + word; at++)
            words[i] = 32 * words[i] + code_of(shape, letters[at]);
        for (size_t j = 0; j < i; j++)
            n_equal += words[i] == words[j];
    }
    return n_equal;
}
