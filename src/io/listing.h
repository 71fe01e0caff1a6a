/* From the files, folders and lists that a user names to a list of files. */
#ifndef SEINE_IO_LISTING_H
#define SEINE_IO_LISTING_H

#include "src/base/buffer.h"

/* The size of a pipe or descriptor, which only the rank that was given it can read. */
#define SEINE_STREAM_SIZE UINT64_MAX

typedef struct {
    uint64_t path_offset, size_bytes;
} seine_listed;

/* Plain bytes in two buffers, so that ranks can compare and send it. Starts zeroed. */
typedef struct {
    seine_buffer files, paths;
    bool from_streams;  /* a file or a list is a stream */
    uint64_t n_ignored; /* files in folders that are not sequence */
    char first_ignored[256];
} seine_listing;

/* Folders are walked in byte order of their names, without hidden entries. A file there is taken
 * if its name or its first bytes say FASTA or FASTQ. */
SEINE_MUST_CHECK seine_status seine_listing_make(const seine_inputs *inputs, seine_listing *listing,
                                                 seine_error *err);
void seine_listing_add(seine_listing *listing, const char *path, uint64_t size_bytes);
void seine_listing_free(seine_listing *listing);

static inline size_t seine_listing_count(const seine_listing *listing) {
    return SEINE_COUNT(seine_listed, listing->files);
}

static inline const char *seine_listing_path(const seine_listing *listing, size_t i) {
    return listing->paths.data + SEINE_ITEMS(seine_listed, listing->files)[i].path_offset;
}

static inline uint64_t seine_listing_size(const seine_listing *listing, size_t i) {
    return SEINE_ITEMS(seine_listed, listing->files)[i].size_bytes;
}

/* Of one path, as a listing would give it; 0 if it cannot be seen. */
uint64_t seine_size_of(const char *path);

#endif
