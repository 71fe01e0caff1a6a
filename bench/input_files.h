/* Compressing and writing the benchmarks' inputs. To keep the set-up short, a large input repeats a
 * smaller one; that changes no cost of reading, inflating or parsing. */
#ifndef SEINE_BENCH_INPUT_FILES_H
#define SEINE_BENCH_INPUT_FILES_H

#include "src/base/buffer.h"

/* Appends one member as gzip(1) writes it, of `n_copies` of the text, which is deflated only once.
 */
void seine_bench_gzip(const seine_buffer *text, uint64_t n_copies, seine_buffer *out);
/* The same as bgzip does by default, but without the end block. */
void seine_bench_bgzf(const seine_buffer *text, uint64_t n_copies, seine_buffer *out);

typedef enum { SEINE_AS_GZIP, SEINE_AS_BGZF, SEINE_AS_PLAIN } seine_bench_packing;

/* Writes a file of `n_copies` of the text, and frees the text. */
SEINE_MUST_CHECK seine_status seine_bench_write(const char *path, seine_buffer *text,
                                                uint64_t n_copies, seine_bench_packing packing,
                                                seine_error *err);

#endif
