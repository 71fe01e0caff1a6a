/* The small text files that people type or save: lists, sheets and settings. */
#ifndef SEINE_IO_LINES_H
#define SEINE_IO_LINES_H

#include "src/base/buffer.h"

enum { SEINE_MAX_LINE_BYTES = 64 << 10 };

/* Reads a whole file as one string to free, with no byte order marks and with LF ending every
 * line. */
SEINE_MUST_CHECK seine_status seine_lines_read(const char *path, size_t max_bytes, char **text,
                                               seine_error *err);
/* Cuts the next line out of the text and trims it; null at the end. */
char *seine_lines_next(char **rest);
/* Drops spaces, tabs and no-break spaces from both ends, in place. */
char *seine_trim(char *text);

#endif
