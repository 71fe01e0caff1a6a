#include "src/index/params.h"

#include "src/index/directory.h"

typedef struct {
    const char *name;
    unsigned symbol_bits, k, smer_shortfall, sketch_k;
} alphabet_defaults;

static const alphabet_defaults alphabets[] = {
    [SEINE_DNA] = {.name = "dna",
                   .symbol_bits = SEINE_DNA_BITS,
                   .k = 31,
                   .smer_shortfall = 3,
                   .sketch_k = 21},
    [SEINE_PROTEIN] = {.name = "protein",
                       .symbol_bits = SEINE_PROTEIN_BITS,
                       .k = 12,
                       .smer_shortfall = 2,
                       .sketch_k = 9},
    [SEINE_CODON] = {.name = "codon",
                     .symbol_bits = SEINE_CODON_BITS,
                     .k = 10,
                     .smer_shortfall = 1,
                     .sketch_k = 7},
};
enum { MIN_BUCKETS = 64, MAX_BUCKETS = 65536, DEFAULT_BUCKETS = 4096, MIN_BYTES = 1024 };

const char *seine_alphabet_name(seine_alphabet alphabet) { return alphabets[alphabet].name; }

bool seine_alphabet_of_bits(unsigned symbol_bits, seine_alphabet *alphabet) {
    for (int i = 0; i < SEINE_N_ALPHABETS; i++) {
        *alphabet = (seine_alphabet)i;
        if (alphabets[i].symbol_bits == symbol_bits) return true;
    }
    return false;
}

seine_shape seine_sketch_shape(const seine_params *params) {
    return (seine_shape){
        alphabets[params->alphabet].symbol_bits, !params->forward, params->sketch_k, 0, 0, 0};
}

seine_shape seine_filter_shape(const seine_params *params) {
    return (seine_shape){alphabets[params->alphabet].symbol_bits,
                         !params->forward,
                         params->k,
                         params->smer,
                         params->minimizer,
                         params->hashes};
}

double seine_kmer_space(const seine_shape *shape, unsigned length) {
    double space = shape->canonical ? 0.5 : 1;
    for (unsigned i = 0; i < length; i++)
        space *= shape->symbol_bits == SEINE_PROTEIN_BITS ? 20 : 1U << shape->symbol_bits;
    return space;
}

static seine_status check_range(const char *name, unsigned value, unsigned least, unsigned most,
                                const char *why, seine_error *err) {
    if (value >= least && value <= most) return SEINE_OK;
    return seine_invalid(err, "%s is %u, but must be from %u to %u%s", name, value, least, most,
                         why);
}

static seine_status resolve_filter(seine_params *params, const char *alphabet_note,
                                   seine_error *err) {
    const alphabet_defaults *defaults = alphabets + params->alphabet;
    if (!params->k) params->k = defaults->k;
    SEINE_TRY(check_range("k", params->k, 1, 64 / defaults->symbol_bits, alphabet_note, err));
    if (!params->smer)
        params->smer = params->k - (unsigned)seine_min(defaults->smer_shortfall, params->k / 4);
    SEINE_TRY(check_range("smer", params->smer, 1, params->k, " (k)", err));
    if (params->minimizer)
        SEINE_TRY(check_range("minimizer", params->minimizer, 1, params->k, " (k), or auto", err));
    if (!params->hashes) params->hashes = 4;
    if (params->hashes % 4 || params->hashes > SEINE_MAX_HASHES)
        return seine_invalid(err, "hashes is %u, but must be 4, 8, 12 or 16", params->hashes);
    if (params->size_bytes && params->fpr != 0)
        return seine_invalid(err, "give fpr or size, not both");
    if (params->size_bytes &&
        (params->size_bytes < MIN_BYTES || params->size_bytes > SEINE_MAX_SECTION_BYTES))
        return seine_invalid(err, "size must be from 1K to 256T");
    if (!params->size_bytes && params->fpr == 0) params->fpr = 1e-5;
    if (!params->size_bytes && !(params->fpr >= 1e-8 && params->fpr <= 0.5))
        return seine_invalid(err, "fpr is %g, but must be from 1e-8 to 0.5", params->fpr);
    return SEINE_OK;
}

seine_status seine_params_resolve(seine_params *params, seine_error *err) {
    if ((unsigned)params->alphabet >= SEINE_N_ALPHABETS)
        return seine_invalid(err, "alphabet must be dna, protein or codon");
    static const char *const notes[] = {" for dna", " for protein", " for codon"};
    const alphabet_defaults *defaults = alphabets + params->alphabet;
    params->forward |= params->alphabet == SEINE_PROTEIN;
    params->no_markers |= params->alphabet != SEINE_DNA;
    SEINE_TRY(resolve_filter(params, notes[params->alphabet], err));
    if (params->no_filter) params->k = params->smer = params->minimizer = params->hashes = 0;
    if (!params->sketch_k) params->sketch_k = defaults->sketch_k;
    if (!params->sketch_size) params->sketch_size = DEFAULT_BUCKETS;
    SEINE_TRY(check_range("sketch-k", params->sketch_k, 1, 64 / defaults->symbol_bits,
                          notes[params->alphabet], err));
    return check_range("sketch-size", params->sketch_size, MIN_BUCKETS, MAX_BUCKETS, "", err);
}
