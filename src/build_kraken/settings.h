/* The options of a build, checked and with their defaults. */
#ifndef SEINE_BUILD_KRAKEN_SETTINGS_H
#define SEINE_BUILD_KRAKEN_SETTINGS_H

#include "kernels/backend/kraken_build.h"
#include "seine_build_kraken.h"

/* Padding is zeroed, so that ranks can compare the bytes. */
typedef struct {
    seine_kraken_params params;
    double load_factor;
    uint64_t max_size_bytes;
    uint32_t n_read_lengths, read_lengths[SEINE_MOST_READ_LENGTHS]; /* rising */
    bool masks;
} seine_kraken_settings;

SEINE_MUST_CHECK seine_status seine_kraken_settings_of(const seine_build_kraken_options *options,
                                                       seine_kraken_settings *settings,
                                                       seine_error *err);

#endif
