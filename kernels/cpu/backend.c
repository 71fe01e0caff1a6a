/* The CPU backend's table. Work runs at once on the calling thread; callers bring the threads. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/backend/build.h"
#include "kernels/backend/kraken_build.h"
#include "kernels/cpu/tasks.h"
#include "src/base/clock.h"
#include "src/base/pages.h"

static void *alloc(const seine_device *device, size_t size_bytes) {
    (void)device;
    return seine_pages_alloc(size_bytes);
}

static void release(const seine_device *device, void *memory, size_t size_bytes) {
    (void)device;
    seine_pages_free(memory, size_bytes);
}

/* The CPU reads any host memory in place. */
static bool pin(const seine_device *device, void *host, size_t size_bytes) {
    (void)device, (void)host, (void)size_bytes;
    return false;
}

static void unpin(const seine_device *device, void *host) { (void)device, (void)host; }

static seine_status stream_open(const seine_device *device, void *const *borrowed,
                                seine_stream **stream, seine_error *err) {
    (void)borrowed;
    *stream = calloc(1, sizeof **stream);
    if (!*stream) return seine_no_memory(err);
    (*stream)->device = device;
    return SEINE_OK;
}

static void stream_close(seine_stream *stream) { free(stream); }

static seine_status wait_for(seine_stream *stream, bool block, seine_error *err) {
    (void)stream, (void)block, (void)err;
    return SEINE_OK;
}

static void *borrow(seine_stream *stream, size_t size_bytes) {
    (void)stream;
    return malloc(size_bytes);
}

static void give_back(seine_stream *stream, void *memory) {
    (void)stream;
    free(memory);
}

static void copy(seine_stream *stream, void *to, const void *from, size_t size_bytes) {
    (void)stream;
    if (size_bytes && to != from) memcpy(to, from, size_bytes);
}

static void fill(seine_stream *stream, void *to, int byte, size_t size_bytes) {
    (void)stream;
    memset(to, byte, size_bytes);
}

static void or_words(seine_stream *stream, uint64_t *to, const uint64_t *slices, unsigned n_slices,
                     uint64_t n_words) {
    (void)stream;
    for (unsigned slice = 0; slice < n_slices; slice++)
        for (uint64_t i = 0; i < n_words; i++)
            to[i] |= slices[slice * n_words + i];
}

static void pack(seine_stream *stream, unsigned symbol_bits, const char *letters,
                 uint64_t n_symbols, uint64_t *words, uint64_t *gaps) {
    TIMED(stream, simd->pack(symbol_bits, letters, n_symbols, words, gaps));
}

static void mark_starts(seine_stream *stream, unsigned k, const uint64_t *gaps, uint64_t n_symbols,
                        uint64_t *starts) {
    stream->device->simd->mark_starts(k, gaps, n_symbols, starts);
}

static void find_marked(seine_stream *stream, const uint64_t *plane, const uint32_t *begins,
                        uint32_t n_ranges, uint8_t *marked) {
    (void)stream;
    for (uint32_t i = 0; i < n_ranges; i++) {
        bool found = false;
        for (uint64_t word = begins[i] / 64; !found && word * 64 < begins[i + 1]; word++)
            found = plane[word] & seine_plane_mask(word, begins[i], begins[i + 1]);
        marked[i] = found;
    }
}

static uint64_t stretches_of(const seine_kmers *kmers) {
    return seine_div_up(kmers->n_positions, SEINE_STRETCH);
}

static void insert(seine_stream *stream, const seine_filter *filter, const seine_kmers *kmers) {
    TIMED(stream, simd->insert(filter, kmers));
}

static void lookup(seine_stream *stream, const seine_filter *filter, const seine_kmers *kmers,
                   uint64_t *hits, uint64_t *doubtful) {
    TIMED(stream, seine_simd_lookup(simd, filter, kmers, 0, stretches_of(kmers), hits, doubtful));
}

static void mark_crowded(seine_stream *stream, const uint64_t *blocks, uint64_t n_blocks,
                         uint32_t crowded_above, uint64_t *map) {
    TIMED(stream, simd->mark_crowded(blocks, n_blocks, crowded_above, map));
}

static void find_crowded(seine_stream *stream, const seine_filter *filter, const uint64_t *map,
                         const seine_kmers *kmers, uint64_t *crowded) {
    TIMED(stream, simd->find_crowded(filter, map, kmers, crowded));
}

static void insert_overflow(seine_stream *stream, const seine_filter *filter,
                            const seine_kmers *kmers) {
    TIMED(stream, simd->insert_overflow(filter, kmers));
}

static void count_fill(seine_stream *stream, const uint64_t *blocks, uint64_t n_blocks,
                       uint64_t *histogram) {
    TIMED(stream, simd->count_fill(blocks, n_blocks, histogram));
}

/* Segments are cut for a GPU's blocks; here neighbours of one row are joined again. */
static void minima(seine_stream *stream, const seine_shape *shape, const seine_kmers *kmers,
                   const seine_segment *segments, uint32_t n_segments, uint32_t n_buckets,
                   uint32_t *rows) {
    for (uint32_t i = 0; i < n_segments;) {
        seine_segment segment = segments[i++];
        for (; i < n_segments && segments[i].row == segment.row && segments[i].begin == segment.end;
             i++)
            segment.end = segments[i].end;
        TIMED(stream, simd->minima(shape, kmers, segment.begin, segment.end, n_buckets,
                                   rows + segment.row * n_buckets));
    }
}

static void slice(seine_stream *stream, const uint16_t *codes, uint32_t n_buckets, uint32_t first,
                  uint32_t count, uint32_t n_rows, uint32_t *planes) {
    (void)n_rows;
    for (uint64_t i = 0; i < count; i++)
        stream->device->simd->slice_row(codes + i * n_buckets, n_buckets,
                                        planes + (first + i) * seine_sliced_row_words(n_buckets));
}

static void compare(seine_stream *stream, const seine_query_batch *batch) {
    TIMED(stream, simd->compare(batch); seine_cpu_select(simd, batch));
}

static void touch_blocks(seine_stream *stream, uint64_t *blocks, uint64_t n_blocks, uint64_t n,
                         bool write) {
    enum { AHEAD = 32 };
    double began = seine_seconds();
    for (uint64_t i = 0; i < n; i++) {
        __builtin_prefetch(blocks +
                           seine_reduce(seine_mix64(i + AHEAD), n_blocks) * SEINE_BLOCK_WORDS);
        uint64_t *block = blocks + seine_reduce(seine_mix64(i), n_blocks) * SEINE_BLOCK_WORDS;
        for (unsigned word = 0; write && word < SEINE_BLOCK_WORDS; word++)
            __atomic_fetch_or(block + word, 1ULL << i % 64, __ATOMIC_RELAXED);
        (void)*(volatile uint64_t *)block;
    }
    stream->kernel_seconds += seine_seconds() - began;
}

static const seine_memory_ops memory_ops = {
    .alloc = alloc,
    .release = release,
    .pin = pin,
    .unpin = unpin,
    .stream_open = stream_open,
    .stream_close = stream_close,
    .wait = wait_for,
    .borrow = borrow,
    .give_back = give_back,
    .copy = copy,
    .fill = fill,
    .or_words = or_words,
};

static const seine_filter_ops filter_ops = {
    .pack = pack,
    .mark_starts = mark_starts,
    .find_marked = find_marked,
    .insert = insert,
    .lookup = lookup,
    .mark_crowded = mark_crowded,
    .find_crowded = find_crowded,
    .insert_overflow = insert_overflow,
    .count_fill = count_fill,
    .touch_blocks = touch_blocks,
};

static const seine_sketch_ops sketch_ops = {
    .sliced_copies = 1,
    .tile_rows = 1,
    .lone_pair_cost = 1,
    .minima = minima,
    .slice = slice,
    .compare = compare,
    .collect = seine_cpu_collect,
};

static const seine_backend backend = {
    .name = "cpu",
    .uses_host_memory = true,
    .memory = &memory_ops,
    .inflate = &seine_cpu_inflate,
    .filter = &filter_ops,
    .verdicts = &seine_cpu_verdicts,
    .routing = &seine_cpu_routing,
    .sketch = &sketch_ops,
    .markers = &seine_cpu_markers,
    .marker_table = &seine_cpu_marker_table,
    .records = &seine_cpu_records,
    .deflate = &seine_cpu_deflate,
    .kraken = &seine_cpu_kraken,
    .build = &seine_cpu_build,
    .kraken_build = &seine_cpu_kraken_build,
};

void seine_cpu_open(seine_device *device) {
    *device = (seine_device){.backend = &backend, .simd = device->simd};
    (void)snprintf(device->name, sizeof device->name, "%s", device->simd->name);
}
