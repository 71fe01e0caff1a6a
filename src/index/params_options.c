/* Setting parameters by name, from text, as a command's options give them. */
#include <stddef.h>
#include <strings.h>

#include "src/base/text.h"
#include "src/index/params.h"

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
        for (int i = 0; i < SEINE_N_ALPHABETS; i++) {
            if (strcasecmp(value, seine_alphabet_name((seine_alphabet)i)) != 0) continue;
            params->alphabet = (seine_alphabet)i;
            return true;
        }
        return false;
    }
}

/* Case is ignored, and _ stands for -. */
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
