/* Gathers the letters of records into batches of a fixed size. A gap follows each record, so no
 * k-mer spans two. A piece is the part of a genome, read or pair that lies in one batch. */
#ifndef SEINE_STAGES_PACKER_H
#define SEINE_STAGES_PACKER_H

#include "kernels/cpu/simd.h"
#include "src/base/buffer.h"

typedef struct {
    uint32_t begin, end; /* positions in the batch */
    uint64_t skipped;    /* symbols of its owner before `begin` */
} seine_piece;

typedef struct {
    const uint64_t *gaps; /* the words are where the packer was told to put them */
    uint32_t n_symbols, n_pieces;
    const seine_piece *pieces;
    bool continues; /* the last piece's owner goes on in the next batch */
} seine_batch;

typedef struct {
    const seine_simd *simd;
    uint64_t *words; /* room for max_symbols; on_batch may point it elsewhere for the next batch */
    unsigned symbol_bits;
    unsigned overlap; /* symbols repeated at a seam: k - 1 puts each k-mer in exactly one batch */
    uint32_t max_symbols, max_pieces;
    seine_status (*on_batch)(void *user, const seine_batch *batch, seine_error *err);
    void *user;
} seine_packer_options;

/* After a failure, which `status` and `err` keep, input is dropped. */
typedef struct {
    seine_packer_options options;
    /* Letters wait in a buffer that fits the L1 cache, and are packed from there. */
    char *letters;
    size_t n_letters, max_letters, width;
    uint64_t *gaps;
    uint32_t n_packed;
    seine_piece *pieces, open;
    uint32_t n_pieces;
    seine_status status;
    seine_error err;
} seine_packer;

SEINE_MUST_CHECK seine_status seine_packer_init(seine_packer *packer,
                                                const seine_packer_options *options,
                                                seine_error *err);
void seine_packer_free(seine_packer *packer);
/* Forgets what is gathered, and any failure. */
void seine_packer_reset(seine_packer *packer);

/* A seine_letters_sink. */
void seine_packer_add(void *packer, const char *letters, size_t size, size_t n_line_ends);
void seine_packer_end_record(seine_packer *packer);
void seine_packer_end_piece(seine_packer *packer);
/* Hands on the ended pieces. */
void seine_packer_flush(seine_packer *packer);

static inline SEINE_MUST_CHECK seine_status seine_packer_check(const seine_packer *packer,
                                                               seine_error *err) {
    if (packer->status) *err = packer->err;
    return packer->status;
}

#endif
