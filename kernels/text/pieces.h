/* Writing records of any length side by side, a warp for each piece of each record. */
#ifndef SEINE_TEXT_PIECES_H
#define SEINE_TEXT_PIECES_H

#include "kernels/text/window.h"

/* A loop whose turns are independent. The lanes of a warp share them out, so that neighbours touch
 * neighbouring bytes; on the host it is a plain loop, which the compiler can vectorise. */
// NOLINTBEGIN(bugprone-macro-parentheses): `i` is the name that it declares
#ifdef __CUDACC__
#define SEINE_ACROSS_WARP(i, begin, end) \
    for (uint32_t i = (begin) + threadIdx.x % SEINE_WARP, end_ = (end); i < end_; i += SEINE_WARP)
#else
#define SEINE_ACROSS_WARP(i, begin, end) for (size_t i = (begin), end_ = (end); i < end_; i++)
#endif
// NOLINTEND(bugprone-macro-parentheses)

enum { PIECE_BYTES = 4096 };

/* A record's output is a few fields. A piece is bytes [begin, begin + PIECE_BYTES) of each. */
typedef struct {
    uint32_t record, begin;
} seine_piece;

/* `offsets` are those of the records in the output, and then its size. A record has one piece, and
 * one more for each multiple of PIECE_BYTES that it reaches. */
SEINE_KERNEL_CODE uint32_t seine_pieces_before(const uint64_t *offsets, uint32_t record) {
    return record + (uint32_t)(offsets[record] / PIECE_BYTES);
}

SEINE_KERNEL_CODE seine_piece seine_find_piece(const uint64_t *offsets, uint32_t n_records,
                                               uint32_t number) {
    uint32_t record = 0;
    for (uint32_t n = n_records; n > 1; n -= n / 2)
        if (seine_pieces_before(offsets, record + n / 2) <= number) record += n / 2;
    seine_piece piece = {record, (number - seine_pieces_before(offsets, record)) * PIECE_BYTES};
    return piece;
}

/* Where a piece ends in a field of that size. */
SEINE_KERNEL_CODE uint32_t seine_piece_end(seine_piece piece, uint32_t size) {
    return seine_lesser(piece.begin + PIECE_BYTES, size);
}

/* Copies the piece of a field, and returns where the next field goes. */
SEINE_KERNEL_CODE char *seine_copy_piece(seine_piece piece, char *__restrict__ to,
                                         const char *__restrict__ from, uint32_t size) {
    SEINE_ACROSS_WARP(i, piece.begin, seine_piece_end(piece, size)) { to[i] = from[i]; }
    return to + size;
}

#endif
