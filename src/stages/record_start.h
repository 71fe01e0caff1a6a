/* Guessing where a record starts, in text from the middle of a file. */
#ifndef SEINE_STAGES_RECORD_START_H
#define SEINE_STAGES_RECORD_START_H

#include "src/stages/framer.h"

#define SEINE_NEEDS_MORE_TEXT SIZE_MAX

/* The first read or pair after a line end, in a file like `model`'s. More text never changes the
 * answer, which is the text's size if it is the file's `last` and has none. */
size_t seine_guess_record_start(const seine_framer *model, seine_text text, bool last);

#endif
