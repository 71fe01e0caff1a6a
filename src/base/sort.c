/* American flag sort (McIlroy, Bostic and McIlroy, 1993). */
#include "src/base/sort.h"

enum { DIGIT_BITS = 8, N_DIGITS = 1 << DIGIT_BITS, FEW = 48 };

static void sort_few(uint64_t *values, size_t count) {
    for (size_t i = 1, at; i < count; i++) {
        uint64_t value = values[i];
        for (at = i; at && values[at - 1] > value; at--)
            values[at] = values[at - 1];
        values[at] = value;
    }
}

// NOLINTNEXTLINE(misc-no-recursion): at most eight levels deep
void seine_sort_words(uint64_t *values, size_t count, unsigned n_bits) {
    if (count <= FEW) {
        sort_few(values, count);
        return;
    }
    unsigned shift = n_bits > DIGIT_BITS ? n_bits - DIGIT_BITS : 0;
    size_t next[N_DIGITS], ends[N_DIGITS] = {0};
    for (size_t i = 0; i < count; i++)
        ends[(values[i] >> shift) % N_DIGITS]++;
    for (size_t digit = 0, sum = 0; digit < N_DIGITS; digit++) {
        next[digit] = sum;
        ends[digit] = sum += ends[digit];
    }
    for (size_t digit = 0, begin = 0; digit < N_DIGITS; begin = ends[digit++]) {
        /* Each swap puts one value in its place. Those of a sweep do not wait for each other. */
        while (next[digit] < ends[digit]) {
            for (size_t i = next[digit]; i < ends[digit]; i++) {
                uint64_t value = values[i], *place = values + next[(value >> shift) % N_DIGITS]++;
                values[i] = *place;
                *place = value;
            }
        }
        if (shift) seine_sort_words(values + begin, ends[digit] - begin, shift);
    }
}
