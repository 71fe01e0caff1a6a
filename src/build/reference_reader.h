/* One rank's reading of its reference files: the pipeline's consumer that makes genomes of them. */
#ifndef SEINE_BUILD_REFERENCE_READER_H
#define SEINE_BUILD_REFERENCE_READER_H

#include "src/build/open_reference.h"

/* Reads the files that `shares` name, and adds an entry for each genome, in any order. */
SEINE_MUST_CHECK seine_status seine_read_references(const seine_references *references,
                                                    const seine_assignment *shares, size_t n_shares,
                                                    seine_buffer *entries, seine_error *err);
const char *seine_usability_text(seine_usability usability);

#endif
