#include "src/kraken/options.h"

#include <inttypes.h>

/* Older files end sooner, and what they lack is 0. Kraken does not clear the padding. */
typedef struct {
    uint64_t k, l, seed_mask, toggle_mask;
    uint8_t is_dna, padding[7];
    uint64_t min_hash;
    uint32_t revcom_version, unused[3];
} stored_options;
_Static_assert(sizeof(stored_options) == 64, "the layout of opts.k2d");

enum { OLDEST_BYTES = 40 };

seine_status seine_kraken_params_read(const seine_input *file, seine_kraken_params *params,
                                      seine_error *err) {
    stored_options stored = {0};
    uint64_t size = file->size_bytes;
    if (size < OLDEST_BYTES || size > sizeof stored || size % 8)
        return seine_fail(err, "%s: has %" PRIu64 " bytes, where Kraken 2 writes 40, 48, 56 or 64",
                          file->name, size);
    SEINE_TRY(seine_read_at(file->fd, file->name, &stored, size, 0, err));
    if (stored.is_dna > 1 || stored.revcom_version > 1)
        return seine_fail(err, "%s: is not the options of a Kraken 2 database", file->name);
    unsigned most_l = seine_kraken_most_l(stored.is_dna);
    if (!stored.l || stored.l > most_l || stored.k < stored.l || stored.k > SEINE_KRAKEN_MOST_K)
        return seine_fail(err,
                          "%s: has k = %" PRIu64 " and l = %" PRIu64
                          ", but l must be from 1 to %u, and k from l to %d",
                          file->name, stored.k, stored.l, most_l, SEINE_KRAKEN_MOST_K);
    *params = (seine_kraken_params){.k = (uint32_t)stored.k,
                                    .l = (uint32_t)stored.l,
                                    .seed_mask = stored.seed_mask,
                                    .toggle_mask = stored.toggle_mask,
                                    .min_hash = stored.min_hash,
                                    .revcom_version = stored.revcom_version,
                                    .is_dna = stored.is_dna};
    return SEINE_OK;
}

void seine_add_opts_k2d(const seine_kraken_params *params, uint64_t min_hash, seine_buffer *out) {
    stored_options stored = {.k = params->k,
                             .l = params->l,
                             .seed_mask = params->seed_mask,
                             .toggle_mask = params->toggle_mask,
                             .is_dna = params->is_dna,
                             .min_hash = min_hash,
                             .revcom_version = params->revcom_version};
    seine_buffer_add(out, &stored, sizeof stored);
}
