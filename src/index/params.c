#include "src/index/params.h"

#include <stddef.h>
#include <strings.h>

#include "src/base/text.h"
#include "src/index/index_file.h"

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
enum {
    N_ALPHABETS = 3,
    MIN_BUCKETS = 64,
    MAX_BUCKETS = 65536,
    DEFAULT_BUCKETS = 4096,
    MIN_BYTES = 1024
};

const char *seine_alphabet_name(seine_alphabet alphabet) { return alphabets[alphabet].name; }

bool seine_alphabet_of_bits(unsigned symbol_bits, seine_alphabet *alphabet) {
    for (int i = 0; i < N_ALPHABETS; i++) {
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
    if ((unsigned)params->alphabet >= N_ALPHABETS)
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

typedef enum { NUMBER, SWITCH, ALPHABET, RATE, SIZE } kind;

typedef struct {
    const char *name;
    kind kind;
    size_t offset;
    const char *valid;
} setting;

#define LENGTHS "1 to 32 for dna, 12 for protein or 10 for codon"
static const setting settings[] = {
    {"alphabet", ALPHABET, 0, "dna, protein or codon"},
    {"k", NUMBER, offsetof(seine_params, k), "from " LENGTHS},
    {"smer", NUMBER, offsetof(seine_params, smer), "from 1 to k"},
    {"minimizer", NUMBER, offsetof(seine_params, minimizer), "from 1 to k, or auto"},
    {"hashes", NUMBER, offsetof(seine_params, hashes), "4, 8, 12 or 16"},
    {"forward", SWITCH, offsetof(seine_params, forward), "true or false"},
    {"fpr", RATE, 0, "from 1e-8 to 0.5"},
    {"size", SIZE, 0, "from 1K to 256T"},
    {"no-overflow", SWITCH, offsetof(seine_params, no_overflow), "true or false"},
    {"no-filter", SWITCH, offsetof(seine_params, no_filter), "true or false"},
    {"no-markers", SWITCH, offsetof(seine_params, no_markers), "true or false"},
    {"per-record", SWITCH, offsetof(seine_params, per_record), "true or false"},
    {"sketch-k", NUMBER, offsetof(seine_params, sketch_k), "from " LENGTHS},
    {"sketch-size", NUMBER, offsetof(seine_params, sketch_size), "from 64 to 65536"},
};
enum { N_SETTINGS = sizeof settings / sizeof settings[0] };

static bool read_switch(const char *value, bool *on) {
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on", "0", "1"};
    for (unsigned i = 0; i < sizeof words / sizeof words[0]; i++) {
        if (strcasecmp(value, words[i]) != 0) continue;
        *on = i % 2;
        return true;
    }
    return false;
}

/* fpr and size each replace the other, so that an option overrides a preset. */
static bool read_value(seine_params *params, const setting *which, const char *value) {
    void *field = (char *)params + which->offset;
    uint64_t number = 0;
    switch (which->kind) {
    case NUMBER:
        if (strcasecmp(value, "auto") != 0 &&
            (!seine_parse_integer(value, &number) || !number || number > UINT32_MAX))
            return false;
        *(unsigned *)field = (unsigned)number;
        return true;
    case SWITCH:
        return read_switch(value, field);
    case RATE:
        params->size_bytes = 0;
        return seine_parse_real(value, &params->fpr) && params->fpr > 0;
    case SIZE:
        params->fpr = 0;
        return seine_parse_size(value, &params->size_bytes);
    default:
        for (int i = 0; i < N_ALPHABETS; i++)
            if (strcasecmp(value, alphabets[i].name) == 0) number = 1U + (unsigned)i;
        if (number) params->alphabet = (seine_alphabet)(number - 1);
        return number != 0;
    }
}

static bool names_match(const char *typed, const char *name) {
    for (; *typed && *name; typed++, name++)
        if ((*typed == '_' ? '-' : *typed | 0x20) != *name) return false;
    return !*typed && !*name;
}

seine_status seine_params_set(seine_params *params, const char *name, const char *value,
                              seine_error *err) {
    for (const setting *which = settings; which < settings + N_SETTINGS; which++) {
        if (!names_match(name, which->name)) continue;
        if (read_value(params, which, value)) return SEINE_OK;
        return seine_invalid(err, "%s is '%.100s', but must be %s", which->name, value,
                             which->valid);
    }
    seine_buffer known = {0};
    for (const setting *which = settings; which < settings + N_SETTINGS; which++)
        seine_buffer_printf(&known, " %s", which->name);
    seine_error_set(err, "unknown parameter '%.100s'; there are:%.*s", name, (int)known.size,
                    known.size ? known.data : "");
    seine_buffer_free(&known);
    return SEINE_INVALID;
}
