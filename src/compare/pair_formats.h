/* The text formats of `pairs` and `search`. */
#ifndef SEINE_COMPARE_PAIR_FORMATS_H
#define SEINE_COMPARE_PAIR_FORMATS_H

#include "src/compare/matching.h"

void seine_format_heading(const seine_comparison *comparison, seine_format format,
                          seine_buffer *out);
/* One query's lines. For a matrix its matches are in the order of the references. */
void seine_format_query(const seine_comparison *comparison, seine_format format, uint32_t query,
                        const seine_match *matches, size_t count, seine_buffer *out);
/* A tab and the match's ANI; then a tab and each aligned share. The match is refined. */
void seine_format_ani(const seine_match *match, seine_buffer *out);
void seine_format_shares(const seine_match *match, seine_buffer *out);

#endif
