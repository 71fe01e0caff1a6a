/* docs/index-format.md written out again on strings, one k-mer at a time. It shares no code with
 * the kernels. */
#ifndef SEINE_TESTS_ORACLE_H
#define SEINE_TESTS_ORACLE_H

#include <stddef.h>

#include "kernels/math/filter.h"

/* Each takes the letters at which a k-mer starts. */
bool oracle_is_kmer(const seine_shape *shape, const char *letters, size_t n_left);
/* The block that it touches, and the bits that it sets there. */
uint64_t oracle_main(const seine_shape *shape, const char *letters, uint64_t n_blocks,
                     uint64_t bits[4]);
uint64_t oracle_overflow(const seine_shape *shape, const char *letters, uint64_t n_blocks,
                         uint64_t bits[4]);
/* Its bucket, and the value that it offers. */
uint32_t oracle_bucket(const seine_shape *shape, const char *letters, uint32_t n_buckets,
                       uint32_t *value);
/* Its pairs of equal triplets, or of equal residues. */
size_t oracle_repeat_score(const seine_shape *shape, const char *letters);

#endif
