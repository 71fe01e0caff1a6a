/* Telling the drafts of a run that is alive from those that a killed one left. */
#ifndef SEINE_IO_DRAFTS_H
#define SEINE_IO_DRAFTS_H

#include "src/base/error.h"

/* Marks a new draft as in use until all copies of the descriptor are closed, however the process
 * ends. False if it was cleared away first. */
bool seine_draft_hold(int fd, const char *path);

typedef struct {
    uint64_t n_removed;
    uint64_t n_unsure; /* left, because they could not be locked or removed */
} seine_cleared_drafts;

void seine_clear_drafts(const char *folder, seine_cleared_drafts *cleared);

#endif
