/* The index file: a header, sections, and a checksum for each chunk of each section.
 * docs/index-format.md is the specification. */
#ifndef SEINE_INDEX_INDEX_FILE_H
#define SEINE_INDEX_INDEX_FILE_H

#include "kernels/math/filter.h"
#include "src/io/file.h"

enum {
    SEINE_FORMAT_VERSION = 1,
    SEINE_HEADER_BYTES = 4096,
    SEINE_CHUNK_BYTES = 64 << 10,
    SEINE_CHUNK_BLOCKS = SEINE_CHUNK_BYTES / SEINE_BLOCK_BYTES,
    SEINE_MAX_GENOMES = 1 << 28
};
#define SEINE_MAX_SECTION_BYTES (1ULL << 48)

typedef enum {
    SEINE_SECTION_MAIN,
    SEINE_SECTION_OVERFLOW,
    SEINE_SECTION_SKETCHES,
    SEINE_SECTION_GENOMES,
    SEINE_SECTION_NAMES,
    SEINE_SECTION_BLACKLIST,
    SEINE_N_SECTIONS
} seine_section;

typedef struct {
    char magic[8];
    uint32_t version;
    seine_shape shape; /* k, s, m and hashes are 0 without a filter */
    uint32_t crowded_above, sketch_k, sketch_size;
    uint64_t n_genomes, distinct_kmers, fpr_probes, fpr_false_hits;
    uint64_t section_bytes[SEINE_N_SECTIONS];
    uint64_t checksum_of_checksums;
} seine_index_header;

typedef struct {
    uint64_t n_records, n_bases;
} seine_genome_counts;

/* An open file, for reading or writing. The descriptor is not owned. */
typedef struct {
    int fd;
    const char *name;
    seine_index_header header;
    uint64_t *checksums, n_chunks;
} seine_index_file;

/* Whether a regular file starts as an index does. */
bool seine_is_index_file(const char *path);

/* Reads and checks the header and the checksums of `input`. */
SEINE_MUST_CHECK seine_status seine_index_file_open(seine_index_file *file,
                                                    const seine_input *input, seine_error *err);
/* Readies the zeroed checksums of a file whose header is set. */
SEINE_MUST_CHECK seine_status seine_index_file_begin(seine_index_file *file, seine_error *err);
/* Writes the checksums, and last the header that makes it an index. */
SEINE_MUST_CHECK seine_status seine_index_file_end(seine_index_file *file, seine_error *err);
void seine_index_file_free(seine_index_file *file);
uint64_t seine_index_file_bytes(const seine_index_header *header);

/* A range starts at a chunk and ends at one or at the section's end. Threads and ranks may work on
 * different ranges at once. */
SEINE_MUST_CHECK seine_status seine_index_file_read(const seine_index_file *file,
                                                    seine_section section, uint64_t offset,
                                                    void *to, size_t size, seine_error *err);
SEINE_MUST_CHECK seine_status seine_index_file_write(seine_index_file *file, seine_section section,
                                                     uint64_t offset, const void *from, size_t size,
                                                     seine_error *err);

#endif
