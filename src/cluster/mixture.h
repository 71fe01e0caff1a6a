/* Telling an assembly that mixes two genomes from one that is simply the most complete. */
#ifndef SEINE_CLUSTER_MIXTURE_H
#define SEINE_CLUSTER_MIXTURE_H

#include "src/cluster/linker.h"

/* `members` are the matches of one genome, which is their query. Runs as that worker. */
SEINE_MUST_CHECK seine_status seine_looks_mixed(const seine_linker *linker, unsigned worker,
                                                const seine_match *members, size_t count,
                                                bool *mixed, seine_error *err);

#endif
