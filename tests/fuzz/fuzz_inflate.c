/* Any bytes give the same text and message on the device, in sections, and from the library. */
#include "src/runtime/context.h"
#include "tests/fuzz/memory_file.h"
#include "tests/unit/decoding.h"

enum { ROOM = 200000, N_SIZES = 3 };

static seine_context *context;
static seine_decode_buffers *buffers[N_SIZES];

/* The CPU backend's own memory comes in whole pages, whose ends ASan does not watch. */
static void *watched_alloc(const seine_device *device, size_t size_bytes) {
    (void)device;
    return calloc(size_bytes, 1);
}

static void start(void) {
    static seine_memory_ops memory;
    static seine_backend backend;
    seine_error err;
    seine_context_options options = {.backend = SEINE_BACKEND_CPU, .threads = 1};
    if (seine_context_create(&options, &context, &err)) abort();
    backend = *context->backend;
    memory = *backend.memory;
    memory.alloc = watched_alloc;
    backend.memory = &memory;
    context->device.backend = &backend;
    for (unsigned i = 0; i < N_SIZES; i++)
        if (seine_decode_buffers_create(&context->allocator, 1000 << 3 * i, buffers + i, &err))
            abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static char room[ROOM] __attribute__((aligned(16)));
    if (!context) start();
    if (size < 2 || data[0] != 0x1F || data[1] != 0x8B) return -1;
    seine_random random = seine_random_seed(size);
    decoding_order order = {.path = as_file(data, size), .most_room = ROOM, .random = &random};
    decoding host = decode_on_host(&order, size % 2);
    decoding device = decode_on_device(&order, buffers[size % N_SIZES], context->stream, room);
    seine_decoding_threads threads = {
        .simd = context->simd, .section_bytes = 1 + size / 4, .n_threads = 8};
    order.threads = &threads;
    order.most_room = 1 + size;
    decoding sections = decode_on_host(&order, size % 2);
    if (!decodings_agree(&host, &device) || !decodings_agree(&host, &sections)) abort();
    seine_buffer_free(&sections.text);
    seine_buffer_free(&host.text);
    seine_buffer_free(&device.text);
    return 0;
}
