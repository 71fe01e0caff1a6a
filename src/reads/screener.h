/* One worker of `filter`: from a tile of reads to the text of its two sides. */
#ifndef SEINE_READS_SCREENER_H
#define SEINE_READS_SCREENER_H

#include "src/reads/judge.h"
#include "src/stages/feed.h"

/* Output slots. A pair whose second slot is not in use is interleaved in the first. */
enum { SEINE_OUT, SEINE_OUT2, SEINE_REST, SEINE_REST2 };

/* A result's counts. Mates count as two sequences. */
enum {
    SEINE_SEQS_IN,
    SEINE_SEQS_OUT,
    SEINE_BASES_IN,
    SEINE_BASES_OUT,
    SEINE_KMERS_IN,
    SEINE_SEEMS_INTERLEAVED
};

typedef struct seine_screener seine_screener;

/* Makes the worker, on workspace `number`, at its first tile. `paths` are the sample's four
 * outputs. */
SEINE_MUST_CHECK seine_status seine_screener_work(seine_screener **screener,
                                                  const seine_screening *screening, unsigned number,
                                                  const char *const *paths,
                                                  const seine_read_tile *tile, seine_error *err);
void seine_screener_free(seine_screener *screener);

#endif
