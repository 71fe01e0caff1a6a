/* From the files, folders and lists that a user names to a list of files. */
#ifndef SEINE_IO_LISTING_H
#define SEINE_IO_LISTING_H

#include "src/io/listed.h"

SEINE_MUST_CHECK seine_status seine_listing_make(const seine_inputs *inputs, seine_listing *listing,
                                                 seine_error *err);

/* Of one path, as a listing would give it; 0 if it cannot be seen. */
uint64_t seine_size_of(const char *path);

#endif
