/* From the parameters that a user gave to the ones in force. */
#ifndef SEINE_INDEX_PARAMS_H
#define SEINE_INDEX_PARAMS_H

#include "kernels/math/filter.h"
#include "src/base/error.h"

enum { SEINE_N_ALPHABETS = 3 };

/* Fills in the defaults, but for an automatic minimizer, and checks every range. */
SEINE_MUST_CHECK seine_status seine_params_resolve(seine_params *params, seine_error *err);

seine_shape seine_filter_shape(const seine_params *params);
seine_shape seine_sketch_shape(const seine_params *params);
const char *seine_alphabet_name(seine_alphabet alphabet);
/* False if no alphabet has symbols of that width. */
bool seine_alphabet_of_bits(unsigned symbol_bits, seine_alphabet *alphabet);

/* How many different k-mers of that length random sequence can have. */
double seine_kmer_space(const seine_shape *shape, unsigned length);

#endif
