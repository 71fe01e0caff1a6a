// The entry points of chains.cu.
#pragma once

#include "kernels/backend/markers.h"

namespace seine {

void prepare_loci(seine_stream *, const seine_preparation *, uint32_t n_genomes);
void chain(seine_stream *, const seine_chain_pair *, uint32_t n_pairs, seine_chain_sums *);

} // namespace seine
