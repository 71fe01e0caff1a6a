/* What a build will need, from file sizes alone. It takes every k-mer to be distinct. */
#ifndef SEINE_BUILD_DRY_RUN_H
#define SEINE_BUILD_DRY_RUN_H

#include "src/io/listing.h"

typedef struct {
    uint64_t n_symbols, n_streams, filter_bytes;
    unsigned minimizer;
} seine_build_estimate;

seine_build_estimate seine_estimate_build(const seine_params *params, const seine_listing *files);

#endif
