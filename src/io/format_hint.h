/* Naming the things that are given as sequence by mistake. */
#ifndef SEINE_IO_FORMAT_HINT_H
#define SEINE_IO_FORMAT_HINT_H

#include "src/base/buffer.h"

/* What a file that starts so seems to be instead of sequence, or null. */
const char *seine_format_hint(seine_text start);

#endif
