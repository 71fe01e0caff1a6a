/* Deflate for FASTQ on the host. Bases and qualities hardly gain from a search for matches, so the
 * only ones used are runs of one byte, and what a header shares with the header before it. */
#ifndef SEINE_CPU_FASTQ_DEFLATE_H
#define SEINE_CPU_FASTQ_DEFLATE_H

#include <stdint.h>

/* A text has this many readable bytes past its end. */
enum { SEINE_FASTQ_MARGIN = 128, SEINE_ASCII = 128 };

typedef struct {
    uint32_t bits, count;
} seine_deflate_code;

typedef struct {
    /* Of literals a and b, at a + SEINE_ASCII * b. A NUL stands for no literal. */
    uint32_t pair_bits[SEINE_ASCII * SEINE_ASCII];
    uint8_t pair_counts[SEINE_ASCII * SEINE_ASCII];
    /* By its low four bits, the literal with the shortest code, or 0 if none has under 8 bits. */
    uint8_t common[16], common_bits[16], common_counts[16];
    seine_deflate_code lengths[256]; /* from 3 on, with their extra bits */
    seine_deflate_code distances[30], end;
} seine_fastq_codes;

/* A match has two, whose low 16 bits say where it begins and where its last three bytes do. Above
 * them the first has its distance: the count of its bits, and from bit 32 on those, or its symbol.
 */
typedef uint64_t seine_match_edge;

typedef struct {
    const char *text;
    uint32_t size;           /* at most 0xFF00 */
    seine_match_edge *edges; /* room for size / 2 + SEINE_FASTQ_MARGIN */
    /* With null codes, the symbols of RFC 1951 are only counted. */
    const seine_fastq_codes *codes;
    uint64_t *literal_and_length_counts, *distance_counts;
    /* Where the codes go on from: a byte that holds `n_bits` already, and zeros above them. A byte
     * of text takes at most two of room. Out: the end of the block. */
    uint8_t *out;
    uint32_t n_bits;
} seine_fastq_job;

#endif
