#include "bench/synthetic_host.h"

#include "bench/synthetic.h"

enum { BLOCK_BASES = 320, FIRST_FAMILY = 1 << 30 };

/* Each block of the genome is a changed copy of a piece of one of these. */
static const struct {
    unsigned percent, n_families;
    uint64_t family_bases;
    double divergence;
} kinds[] = {{10, 3, 300, 0.10},      /* like Alu */
             {17, 20, 6000, 0.08},    /* like LINE-1 */
             {3, 10, 171, 0.02},      /* satellites */
             {1, 12, 2, 0.03},        /* simple repeats */
             {5, 1, 30000000, 0.01},  /* segmental duplications */
             {64, 1, 1ULL << 56, 0}}; /* unique sequence */

static void make_block(uint64_t block, char *to) {
    seine_random random = seine_random_seed(block);
    size_t kind = 0;
    for (uint64_t draw = seine_random_below(&random, 100); draw >= kinds[kind].percent; kind++)
        draw -= kinds[kind].percent;
    uint64_t family =
        FIRST_FAMILY + 100 * kind + seine_random_below(&random, kinds[kind].n_families);
    uint64_t period = kinds[kind].family_bases, from = seine_random_below(&random, period);
    for (size_t done = 0, count; done < BLOCK_BASES; done += count, from = 0) {
        count = seine_min(BLOCK_BASES - done, period - from);
        seine_synthetic_bases(family, from, count, to + done);
    }
    seine_synthetic_mutate(&random, kinds[kind].divergence, BLOCK_BASES, to);
}

void seine_synthetic_host(uint64_t position, size_t count, char *to) {
    for (size_t done = 0, size; done < count; done += size) {
        char block[BLOCK_BASES];
        size_t offset = (position + done) % BLOCK_BASES;
        size = seine_min(count - done, BLOCK_BASES - offset);
        make_block((position + done) / BLOCK_BASES, block);
        memcpy(to + done, block + offset, size);
    }
}
