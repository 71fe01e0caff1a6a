#include "tests/unit/support.h"

#include <stdio.h>

seine_context *context;
seine_error failure;
seine_random dice = {20261231};

enum { CANARY_BYTES = 64, MAX_HELD = 256 };

static struct {
    seine_memory device;
    void *host;
} held[MAX_HELD];
static unsigned n_held;

void open_context(void) {
    const char *backend = getenv("SEINE_TEST_BACKEND");
    seine_context_options options = {
        .backend = backend && !strcmp(backend, "cuda") ? SEINE_BACKEND_CUDA : SEINE_BACKEND_CPU,
        .threads = 2};
    if (seine_context_create(&options, &context, &failure) == SEINE_OK) return;
    printf("skipped: %s\n", failure.message);
    bool absent =
        strstr(failure.message, "--backend cuda") || strstr(failure.message, "SEINE_SIMD");
    exit(absent ? EXIT_SKIPPED : EXIT_FAILURE);
}

int finish(int n_failed) {
    seine_context_destroy(context);
    return n_failed != 0;
}

void *zeroed(size_t size) {
    assert_true(n_held < MAX_HELD);
    return held[n_held++].host = calloc(size ? size : 1, 1);
}

void *on_device(const void *host, size_t size) {
    assert_true(n_held < MAX_HELD);
    seine_memory *memory = &held[n_held++].device;
    assert_ok(seine_memory_alloc(&context->allocator, memory, size + CANARY_BYTES, SEINE_FOR_WORK,
                                 &failure));
    context->backend->memory->fill(context->stream, (char *)memory->at + size, 0xA5, CANARY_BYTES);
    if (host) context->backend->memory->copy(context->stream, memory->at, host, size);
    assert_ok(seine_wait(&context->allocator, context->stream, &failure));
    return memory->at;
}

void fetch(void *host, const void *device, size_t size) {
    context->backend->memory->copy(context->stream, host, device, size);
    assert_ok(seine_wait(&context->allocator, context->stream, &failure));
}

void assert_on_device(const void *device, const void *expected, size_t size) {
    void *found = zeroed(size);
    fetch(found, device, size);
    if (size) assert_memory_equal(found, expected, size);
}

void release_all(void) {
    for (; n_held; n_held--) {
        seine_memory *memory = &held[n_held - 1].device;
        unsigned char canary[CANARY_BYTES] = {0};
        if (memory->at)
            fetch(canary, (char *)memory->at + memory->size_bytes - CANARY_BYTES, CANARY_BYTES);
        for (unsigned i = 0; memory->at && i < CANARY_BYTES; i++)
            assert_int_equal(canary[i], 0xA5);
        if (memory->at) seine_memory_free(&context->allocator, memory);
        free(held[n_held - 1].host);
        held[n_held - 1].host = NULL;
    }
}

char *random_letters(unsigned symbol_bits, size_t size, unsigned rough) {
    const char *alphabet =
        symbol_bits == SEINE_PROTEIN_BITS ? "ACDEFGHIKLMNPQRSTVWYXZbju" : "ACGTACGTacgtACGU";
    const char *gaps = symbol_bits == SEINE_PROTEIN_BITS ? "*-.\n@[" : "NnRy-.*\nBS";
    char *letters = zeroed(size);
    for (size_t at = 0; at < size;) {
        unsigned period = roll(0, 3) ? 0 : roll(1, 9);
        for (size_t end = seine_min(size, at + roll(1, 400)); at < end; at++)
            letters[at] =
                (char)(period && at >= period ? letters[at - period]
                                              : alphabet[roll(0, (unsigned)strlen(alphabet) - 1)]);
    }
    for (size_t n = size * rough / 1000; n; n--)
        letters[roll(0, (unsigned)size - 1)] = gaps[roll(0, (unsigned)strlen(gaps) - 1)];
    return letters;
}

seine_kmers kmers_of(const char *letters, size_t size, const seine_shape *shape) {
    uint64_t n_symbols = size / seine_letters_per_symbol(shape->symbol_bits);
    uint64_t n_words = seine_packed_words(n_symbols, shape->symbol_bits),
             plane_bytes = 8 * seine_plane_words(n_symbols);
    uint64_t *words = on_device(NULL, 8 * n_words), *gaps = on_device(NULL, plane_bytes),
             *starts = on_device(NULL, plane_bytes);
    context->backend->filter->pack(context->stream, shape->symbol_bits, on_device(letters, size),
                                   n_symbols, words, gaps);
    context->backend->filter->mark_starts(context->stream, shape->k, gaps, n_symbols, starts);
    return (seine_kmers){words, starts, n_words, n_symbols};
}

seine_shape random_shape(unsigned symbol_bits) {
    unsigned longest = 64 / symbol_bits, k = roll(0, 2) ? roll(1, longest) : longest;
    return (seine_shape){symbol_bits, symbol_bits != SEINE_PROTEIN_BITS && roll(0, 2),
                         k,           roll(1, k),
                         roll(1, k),  4 * roll(1, 4)};
}

void add_drawn(seine_buffer *text, const char *letters, size_t count) {
    for (unsigned last = (unsigned)strlen(letters) - 1; count--;)
        seine_buffer_add_char(text, letters[roll(0, last)]);
}

int ascending(const void *left, const void *right) {
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

FILE *open_stream(const char *path, const char *mode) {
    FILE *file = fopen(path, mode);
    if (file) return file;
    perror(path);
    exit(1);
}

FILE *open_temporary_stream(char *pattern) {
    int fd = mkstemp(pattern);
    FILE *file = fd < 0 ? NULL : fdopen(fd, "w+");
    if (file) return file;
    perror(pattern);
    exit(1);
}
