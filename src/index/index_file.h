/* The index file: a header, tagged sections, and a checksum for each page of each section.
 * docs/index-format.md is the specification. */
#ifndef SEINE_INDEX_INDEX_FILE_H
#define SEINE_INDEX_INDEX_FILE_H

#include "src/base/buffer.h"
#include "src/index/directory.h"
#include "src/io/file.h"

enum { SEINE_INDEX_PAGE_BLOCKS = SEINE_INDEX_PAGE_BYTES / SEINE_BLOCK_BYTES };

/* An open file, for reading or writing. The descriptor is not owned. */
typedef struct {
    int fd;
    const char *name;
    seine_directory directory;
    uint64_t *checksums; /* one for each page */
} seine_index_file;

/* Whether a regular file starts as an index does. */
bool seine_is_index_file(const char *path);

/* Reads and checks the header and the checksums of `input`. */
SEINE_MUST_CHECK seine_status seine_index_file_open(seine_index_file *file,
                                                    const seine_input *input, seine_error *err);
/* Readies the zeroed checksums of a file whose directory is laid out. */
SEINE_MUST_CHECK seine_status seine_index_file_begin(seine_index_file *file, seine_error *err);
/* Writes the checksums, and last the header that makes it an index. */
SEINE_MUST_CHECK seine_status seine_index_file_end(seine_index_file *file, seine_error *err);
void seine_index_file_free(seine_index_file *file);

static inline uint64_t seine_section_bytes(const seine_index_file *file, seine_section section) {
    return file->directory.sections[section].size_bytes;
}

/* Checks the section's page that starts at `offset`, whose bytes are given. */
SEINE_MUST_CHECK seine_status seine_index_file_check_page(const seine_index_file *file,
                                                          seine_section section, uint64_t offset,
                                                          const void *bytes, seine_error *err);
/* Any range of a section. One that starts and ends at pages is read with no copy. */
SEINE_MUST_CHECK seine_status seine_index_file_read(const seine_index_file *file,
                                                    seine_section section, uint64_t offset,
                                                    void *to, size_t size, seine_error *err);
/* The range starts at a page and ends at one or at the section's end. Threads and ranks may write
 * different ranges at once. */
SEINE_MUST_CHECK seine_status seine_index_file_write(seine_index_file *file, seine_section section,
                                                     uint64_t offset, const void *from, size_t size,
                                                     seine_error *err);

/* Bytes on their way into a section, which is written from its start in whole pages. */
typedef struct {
    seine_buffer waiting;
    uint64_t n_written;
} seine_section_writer;

/* Writes what is waiting, once that is much or the section is complete. */
SEINE_MUST_CHECK seine_status seine_section_writer_flush(seine_section_writer *writer,
                                                         seine_index_file *file,
                                                         seine_section section, seine_error *err);

/* No checksum covers the padding between sections, which must be zeros. */
SEINE_MUST_CHECK seine_status seine_index_file_check_padding(const seine_index_file *file,
                                                             seine_error *err);

#endif
