#include "src/stages/packer.h"

#include <stdlib.h>

enum { WAITING_SYMBOLS = 16 * SEINE_GROUP_SYMBOLS, MARGIN_BYTES = 128 };

seine_status seine_packer_init(seine_packer *packer, const seine_packer_options *options,
                               seine_error *err) {
    packer->options = *options;
    packer->width = seine_letters_per_symbol(options->symbol_bits);
    packer->letters = malloc(WAITING_SYMBOLS * packer->width + MARGIN_BYTES);
    packer->gaps = malloc(seine_plane_words(options->max_symbols) * sizeof *packer->gaps);
    packer->pieces = malloc(options->max_pieces * sizeof *packer->pieces);
    seine_packer_reset(packer);
    return packer->letters && packer->gaps && packer->pieces ? SEINE_OK : seine_no_memory(err);
}

void seine_packer_free(seine_packer *packer) {
    free(packer->letters);
    free(packer->gaps);
    free(packer->pieces);
}

static void set_packed(seine_packer *packer, uint32_t n_packed) {
    packer->n_packed = n_packed;
    packer->n_letters = 0;
    packer->max_letters =
        seine_min(WAITING_SYMBOLS, packer->options.max_symbols - n_packed) * packer->width;
}

void seine_packer_reset(seine_packer *packer) {
    set_packed(packer, 0);
    packer->n_pieces = 0;
    packer->open = (seine_piece){0};
    packer->status = SEINE_OK;
}

static uint32_t n_symbols(const seine_packer *packer) {
    return packer->n_packed +
           (uint32_t)(packer->width == 1 ? packer->n_letters : packer->n_letters / 3);
}

static void pack_waiting(seine_packer *packer) {
    const seine_packer_options *options = &packer->options;
    if (!packer->status)
        options->simd->pack(
            options->symbol_bits, packer->letters, n_symbols(packer) - packer->n_packed,
            options->words + seine_packed_words(packer->n_packed, options->symbol_bits),
            packer->gaps + packer->n_packed / 64);
    set_packed(packer, n_symbols(packer));
}

static void hand_on(seine_packer *packer, bool continues) {
    pack_waiting(packer);
    seine_batch batch = {packer->gaps, packer->n_packed, packer->n_pieces, packer->pieces,
                         continues};
    if (!packer->status)
        packer->status = packer->options.on_batch(packer->options.user, &batch, &packer->err);
    packer->n_pieces = packer->open.begin = 0;
    set_packed(packer, 0);
}

/* Letters wait in whole groups, which are longer than any overlap. */
static void cut_open_piece(seine_packer *packer) {
    const char *end = packer->letters + packer->n_letters;
    packer->open.end = packer->options.max_symbols;
    packer->pieces[packer->n_pieces++] = packer->open;
    uint32_t length = packer->open.end - packer->open.begin;
    uint32_t kept = (uint32_t)seine_min(length, packer->options.overlap);
    hand_on(packer, true);
    packer->open.skipped += length - kept;
    packer->n_letters = kept * packer->width;
    memmove(packer->letters, end - packer->n_letters, packer->n_letters);
}

static void make_room(seine_packer *packer) {
    if (packer->n_letters < packer->max_letters) return;
    if (n_symbols(packer) == packer->options.max_symbols)
        cut_open_piece(packer);
    else
        pack_waiting(packer);
}

void seine_packer_add(void *user, const char *letters, size_t size, size_t n_line_ends) {
    seine_packer *packer = user;
    while (size) {
        make_room(packer);
        size_t part = seine_min(size, packer->max_letters - packer->n_letters);
        char *to = packer->letters + packer->n_letters;
        if (!n_line_ends) memcpy(to, letters, part);
        packer->n_letters +=
            n_line_ends ? packer->options.simd->join_lines(letters, part, to) : part;
        letters += part;
        size -= part;
    }
}

void seine_packer_end_record(seine_packer *packer) {
    make_room(packer);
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
