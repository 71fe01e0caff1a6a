/* Any file is refused as an index, or can be loaded and used. Checksums are mended first, as far as
 * the header allows, so that the fuzzer gets past them. */
#include "src/index/index_file.h"
#include "tests/fuzz/memory_file.h"

static void mend(char *bytes, size_t size) {
    seine_index_header header;
    memcpy(&header, bytes, sizeof header);
    bool fits = true;
    for (int section = 0; section < SEINE_N_SECTIONS; section++)
        fits = fits && header.section_bytes[section] <= SEINE_CHUNK_BYTES;
    if (fits && seine_index_file_bytes(&header) == size) {
        uint64_t checksums[SEINE_N_SECTIONS], n_chunks = 0, at = SEINE_HEADER_BYTES;
        for (int section = 0; section < SEINE_N_SECTIONS; at += header.section_bytes[section++]) {
            checksums[n_chunks] =
                seine_checksum(bytes + at, header.section_bytes[section], n_chunks);
            n_chunks += header.section_bytes[section] != 0;
        }
        memcpy(bytes + at, checksums, 8 * n_chunks);
        header.checksum_of_checksums = seine_checksum(checksums, 8 * n_chunks, 0);
        memcpy(bytes, &header, sizeof header);
    }
    uint64_t checksum = seine_checksum(bytes, SEINE_HEADER_BYTES - 8, 0);
    memcpy(bytes + SEINE_HEADER_BYTES - 8, &checksum, 8);
}

static bool ignore_tile(void *user, const seine_pair_tile *tile) {
    (void)user, (void)tile;
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char letters[] = "ACGTTGCATGCCGATAGCTAGGATCGATCGGCTAAGCTTAGCGATATCGCGATTAGC";
    static seine_context *context;
    seine_error err;
    seine_index *index;
    uint64_t hits;
    if (!context && seine_context_create(&(seine_context_options){SEINE_BACKEND_CPU, .threads = 1},
                                         &context, &err))
        abort();
    char *bytes = memcpy(malloc(size + 1), data, size);
    if (size >= SEINE_HEADER_BYTES) mend(bytes, size);
    if (!seine_index_open(context, as_file(bytes, size), &index, &err)) {
        for (uint64_t i = 0; i < seine_index_describe(index).n_genomes; i++)
            if (strchr(seine_index_genome(index, i).name, '\t')) abort();
        (void)!seine_index_contains(index, &(seine_sequence){letters, .length = sizeof letters - 1},
                                    &hits, &err);
        (void)!seine_compare_tiles(NULL, index, &(seine_compare_options){0}, ignore_tile, NULL,
                                   &err);
        seine_index_close(index);
    }
    free(bytes);
    return 0;
}
