#include "src/io/packer.h"

#include <stdlib.h>

seine_status seine_packer_init(seine_packer *packer, const seine_packer_options *options,
                               seine_error *err) {
    packer->options = *options;
    packer->width = seine_letters_per_symbol(options->symbol_bits);
    packer->max_letters = options->max_symbols * packer->width;
    packer->letters = malloc(packer->max_letters);
    packer->pieces = malloc(options->max_pieces * sizeof *packer->pieces);
    seine_packer_reset(packer);
    return packer->letters && packer->pieces ? SEINE_OK : seine_no_memory(err);
}

void seine_packer_free(seine_packer *packer) {
    free(packer->letters);
    free(packer->pieces);
}

void seine_packer_reset(seine_packer *packer) {
    packer->n_letters = packer->n_pieces = 0;
    packer->open = (seine_piece){0};
    packer->status = SEINE_OK;
}

static uint32_t n_symbols(const seine_packer *packer) {
    return (uint32_t)(packer->width == 1 ? packer->n_letters : packer->n_letters / 3);
}

static void hand_on(seine_packer *packer, bool continues) {
    seine_batch batch = {packer->letters, n_symbols(packer), packer->n_pieces, packer->pieces, continues};
    if (!packer->status)
        packer->status = packer->options.on_batch(packer->options.user, &batch, &packer->err);
    packer->n_letters = packer->n_pieces = packer->open.begin = 0;
}

static void cut_open_piece(seine_packer *packer) {
    packer->open.end = packer->options.max_symbols;
    packer->pieces[packer->n_pieces++] = packer->open;
    uint32_t length = packer->open.end - packer->open.begin;
    uint32_t kept = (uint32_t)seine_min(length, packer->options.overlap);
    hand_on(packer, true);
    packer->open.skipped += length - kept;
    packer->n_letters = kept * packer->width;
    memmove(packer->letters, packer->letters + packer->max_letters - packer->n_letters,
            packer->n_letters);
}

void seine_packer_add(void *user, const char *letters, size_t size) {
    seine_packer *packer = user;
    while (size) {
        if (packer->n_letters == packer->max_letters) cut_open_piece(packer);
        size_t part = seine_min(size, packer->max_letters - packer->n_letters);
        memcpy(packer->letters + packer->n_letters, letters, part);
        packer->n_letters += part;
        letters += part;
        size -= part;
    }
}

void seine_packer_end_record(seine_packer *packer) {
    if (packer->n_letters == packer->max_letters) cut_open_piece(packer);
    /* The gap takes the place of an incomplete codon. */
    do
        packer->letters[packer->n_letters++] = '\n';
    while (packer->width > 1 && packer->n_letters % 3);
}

void seine_packer_end_piece(seine_packer *packer) {
    packer->open.end = n_symbols(packer);
    packer->pieces[packer->n_pieces++] = packer->open;
    packer->open = (seine_piece){.begin = packer->open.end};
    if (packer->n_pieces == packer->options.max_pieces) hand_on(packer, false);
}

void seine_packer_flush(seine_packer *packer) {
    if (packer->n_pieces) hand_on(packer, false);
}
