/* Guessing where the first record starts in text from the middle of a file. */
#ifndef SEINE_STAGES_FIRST_RECORD_H
#define SEINE_STAGES_FIRST_RECORD_H

#include "src/stages/framing.h"

#define SEINE_NEEDS_MORE_TEXT SIZE_MAX

/* The first read or pair, in a file whose head `model` has. More text never changes the answer,
 * which is the text's size if it is the file's `last` and has none. */
size_t seine_guess_first_record(const seine_framer *model, seine_text text, bool last);

#endif
