/* A table of genomes' names and scores, as people type it or save it from a spreadsheet. */
#ifndef SEINE_CLUSTER_PRIORITY_H
#define SEINE_CLUSTER_PRIORITY_H

#include "src/index/index.h"

/* Sets the scores of the genomes that the table gives one. They start as NaN. */
SEINE_MUST_CHECK seine_status seine_priority_read(const char *path, const seine_index *index,
                                                  double *scores, seine_error *err);

#endif
