/* The text formats of `pairs` and `search`. */
#ifndef SEINE_COMPARE_PAIR_FORMATS_H
#define SEINE_COMPARE_PAIR_FORMATS_H

#include "src/compare/comparison.h"

static inline bool seine_is_matrix(seine_format format) {
    return format == SEINE_PHYLIP || format == SEINE_MATRIX;
}

void seine_format_heading(const seine_comparison *comparison, seine_format format,
                          seine_buffer *out);
/* One query's lines. For a matrix its pairs are in the order of the references. */
void seine_format_query(const seine_comparison *comparison, seine_format format, uint32_t query,
                        const seine_pair *pairs, size_t n_pairs, seine_buffer *out);

#endif
