#include "src/build_kraken/settings.h"

#include "src/kraken/options.h"

enum { MOST_READ_LENGTH = 10000, LEAST_SIZE_BYTES = 64 << 10, DNA_SPACES = 7 };
static const uint64_t TOGGLE_MASK = 0xE37E28C4271B5A2DULL;

/* Every other one of the last positions is a space, and the very last is not. */
static uint64_t seed_mask_of(const seine_kraken_params *params, unsigned n_spaces) {
    uint64_t mask = seine_lmer_mask(params);
    unsigned bits = seine_kraken_letter_bits(params);
    for (unsigned space = 0; space < n_spaces; space++)
        mask &= ~(seine_low_bits(bits) << (2 * space + 1) * bits);
    return mask;
}

static seine_status choose_params(const seine_build_kraken_options *options,
                                  seine_kraken_params *params, seine_error *err) {
    bool is_dna = params->is_dna = !options->protein;
    unsigned most_l = seine_kraken_most_l(is_dna);
    params->k = options->k ? options->k : is_dna ? 35 : 15;
    params->l = options->minimizer ? options->minimizer : is_dna ? 31 : 12;
    if (params->l > most_l) return seine_invalid(err, "--minimizer-len can be at most %u", most_l);
    if (params->k < params->l || params->k > SEINE_KRAKEN_MOST_K)
        return seine_invalid(err, "--kmer-len must be from --minimizer-len, which is %u, to %d",
                             params->l, SEINE_KRAKEN_MOST_K);
    unsigned n_spaces = options->spaces > 0          ? (unsigned)options->spaces
                        : !options->spaces && is_dna ? DNA_SPACES
                                                     : 0;
    if (n_spaces > params->l / 4)
        return seine_invalid(
            err, "--minimizer-spaces is %u, but can be at most %u for a minimizer of %u", n_spaces,
            params->l / 4, params->l);
    params->seed_mask = seed_mask_of(params, n_spaces);
    params->toggle_mask = TOGGLE_MASK;
    params->revcom_version = 1;
    return SEINE_OK;
}

static seine_status add_read_length(seine_kraken_settings *self, unsigned length,
                                    seine_error *err) {
    if (length < self->params.k || length > MOST_READ_LENGTH)
        return seine_invalid(err, "--read-lengths must be from k, which is %u, to %d",
                             self->params.k, MOST_READ_LENGTH);
    uint32_t at = 0;
    while (at < self->n_read_lengths && self->read_lengths[at] < length)
        at++;
    if (at < self->n_read_lengths && self->read_lengths[at] == length) return SEINE_OK;
    if (self->n_read_lengths == SEINE_MOST_READ_LENGTHS)
        return seine_invalid(err, "--read-lengths takes at most %d lengths",
                             SEINE_MOST_READ_LENGTHS);
    memmove(self->read_lengths + at + 1, self->read_lengths + at,
            (self->n_read_lengths++ - at) * sizeof *self->read_lengths);
    self->read_lengths[at] = length;
    return SEINE_OK;
}

static seine_status choose_read_lengths(const seine_build_kraken_options *options,
                                        seine_kraken_settings *self, seine_error *err) {
    static const unsigned usual[] = {50, 75, 100, 150, 200, 250, 300};
    if (options->protein && options->n_read_lengths)
        return seine_invalid(err, "--read-lengths is for DNA; Bracken has no model for --protein");
    if (options->protein || options->no_distributions) return SEINE_OK;
    for (size_t i = 0; i < options->n_read_lengths; i++)
        SEINE_TRY(add_read_length(self, options->read_lengths[i], err));
    for (size_t i = 0; !options->n_read_lengths && i < sizeof usual / sizeof *usual; i++)
        if (usual[i] >= self->params.k) SEINE_TRY(add_read_length(self, usual[i], err));
    return SEINE_OK;
}

seine_status seine_kraken_settings_of(const seine_build_kraken_options *options,
                                      seine_kraken_settings *self, seine_error *err) {
    memset(self, 0, sizeof *self);
    if (!options->folder || !*options->folder || seine_is_dash(options->folder))
        return seine_invalid(err, "a database needs a folder to be written in");
    if (!options->taxonomy) return seine_invalid(err, "name the taxonomy with --taxonomy");
    self->masks = !options->no_masking;
    self->load_factor = options->load_factor != 0 ? options->load_factor : 0.7;
    if (!(self->load_factor >= 0.01 && self->load_factor <= 0.9))
        return seine_invalid(err, "--load-factor must be from 0.01 to 0.9");
    self->max_size_bytes = options->max_size_bytes;
    if (self->max_size_bytes && self->max_size_bytes < LEAST_SIZE_BYTES)
        return seine_invalid(err, "--max-size must be at least 64K");
    SEINE_TRY(choose_params(options, &self->params, err));
    return choose_read_lengths(options, self, err);
}
