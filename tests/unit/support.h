/* What the unit tests share. SEINE_TEST_BACKEND and SEINE_SIMD say what they run on. */
#ifndef SEINE_TESTS_SUPPORT_H
#define SEINE_TESTS_SUPPORT_H

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

#include "kernels/math/symbols.h"
#include "src/base/random.h"
#include "src/runtime/context.h"

enum { EXIT_SKIPPED = 77 };

extern seine_context *context;
extern seine_error failure;
extern seine_random dice;

#define assert_ok(call)                                          \
    do {                                                         \
        if ((call) != SEINE_OK) fail_msg("%s", failure.message); \
    } while (0)

/* cmocka's assert_float_equal takes NaN for equal to anything. */
#define assert_near(value, expected, tolerance)                               \
    do {                                                                      \
        double actual = (value);                                              \
        if (!(fabs(actual - (expected)) <= (tolerance)))                      \
            fail_msg("%s is %g, not %g", #value, actual, (double)(expected)); \
    } while (0)

/* Opens `context`, or exits as skipped where the backend or SIMD level is not to be had. */
void open_context(void);
/* Closes it, and passes on the tests' result. */
int finish(int n_failed);

/* Both end the tests if they fail. The second fills in the pattern's XXXXXX, as mkstemp does. */
FILE *open_stream(const char *path, const char *mode);
FILE *open_temporary_stream(char *pattern);

static inline unsigned roll(unsigned least, unsigned most) {
    return least + (unsigned)seine_random_below(&dice, most - least + 1);
}

/* Zeroed memory of the backend, with a copy of `host` if that is not null. It lasts until
 * release_all, which checks that nothing wrote past its end. */
void *on_device(const void *host, size_t size);
void *zeroed(size_t size);
void fetch(void *host, const void *device, size_t size);
void assert_on_device(const void *device, const void *expected, size_t size);
void release_all(void);

/* Letters with repeats, both cases, and gaps, of which there are more the higher `rough`. */
char *random_letters(unsigned symbol_bits, size_t size, unsigned rough);
/* Packs them with the backend's own kernels. */
seine_kmers kmers_of(const char *letters, size_t size, const seine_shape *shape);
seine_shape random_shape(unsigned symbol_bits);

/* Appends `count` of these letters, drawn at random. */
void add_drawn(seine_buffer *text, const char *letters, size_t count);
/* For qsort, of uint64_t. */
int ascending(const void *left, const void *right);

static inline char complement(char base) { return "TGCA"[seine_base_code(base)]; }

static inline bool bit_at(const uint64_t *plane, uint64_t position) {
    return plane[position / 64] >> position % 64 & 1;
}

#endif
