/* Telling sequence files from others, by name or by their first bytes. */
#ifndef SEINE_IO_FILE_KIND_H
#define SEINE_IO_FILE_KIND_H

#include "src/io/suffixes.h"

typedef enum {
    SEINE_HOLDS_OTHER,
    SEINE_HOLDS_SEQUENCE,
    SEINE_HOLDS_BAM,
    SEINE_UNREADABLE
} seine_content;
/* Only for regular files: it would take bytes from a pipe. */
seine_content seine_content_of(const char *path);
/* Also gives the '>' or '@' that sequence starts with. */
seine_content seine_content_and_mark_of(const char *path, char *mark);

#endif
