/* One list of input files for all ranks. */
#ifndef SEINE_RUNTIME_INPUTS_H
#define SEINE_RUNTIME_INPUTS_H

#include "src/io/listing.h"
#include "src/io/path_check.h"
#include "src/runtime/context.h"

/* Rank 0's list. With `all_read`, every rank must see the same files. Collective. */
SEINE_MUST_CHECK seine_status seine_all_list_inputs(seine_context *context,
                                                    const seine_inputs *inputs, bool all_read,
                                                    seine_listing *listing, seine_error *err);
/* Warns of what the folders held beside the listed files, and of compressed files of 0 bytes. */
void seine_warn_of_odd_files(seine_context *context, const seine_listing *listing);
void seine_path_check_listing(seine_path_check *check, const seine_inputs *inputs,
                              const seine_listing *listing);
/* For a consumer: waking every thread would take longer than a few reads in memory do. */
unsigned seine_threads_for_listing(const seine_context *context, const seine_listing *listing);
/* 0 if any is a stream. */
uint64_t seine_listing_bytes(const seine_listing *listing);

#endif
