/* opts.k2d, the options that a Kraken 2 database was built with. */
#ifndef SEINE_KRAKEN_OPTIONS_H
#define SEINE_KRAKEN_OPTIONS_H

#include "kernels/math/kraken.h"
#include "src/base/buffer.h"
#include "src/io/file.h"

/* Kraken sets no limit, but a longer k-mer would not fit in a short read. */
enum { SEINE_KRAKEN_MOST_K = 1024 };

/* An l-mer has to fit in 62 bits. */
static inline unsigned seine_kraken_most_l(bool is_dna) { return is_dna ? 31 : 15; }

/* The file is a regular one, as for all of a database's readers. */
SEINE_MUST_CHECK seine_status seine_kraken_params_read(const seine_input *file,
                                                       seine_kraken_params *params,
                                                       seine_error *err);
void seine_add_opts_k2d(const seine_kraken_params *params, uint64_t min_hash, seine_buffer *out);

#endif
