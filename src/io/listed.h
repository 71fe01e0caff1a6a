/* A list of files and their sizes. */
#ifndef SEINE_IO_LISTED_H
#define SEINE_IO_LISTED_H

#include "src/base/buffer.h"
#include "src/io/paths.h"

typedef struct {
    uint64_t path_offset, size_bytes;
    uint64_t name_offset; /* in `paths` too */
    uint64_t continues;   /* the genome of the file before it, as a further chromosome */
    uint64_t first_sequence, n_sequences; /* in a listing of sequences in memory */
} seine_listed;

typedef struct {
    uint64_t count;
    char first[256];
} seine_skipped_files;

/* Plain bytes in two buffers, so that ranks can compare and send it. Starts zeroed, but for the
 * first two. */
typedef struct {
    seine_alphabet alphabet; /* picks among an NCBI assembly's files */
    bool of_reads;           /* so a folder's BAM files are taken */
    seine_buffer files, paths;
    /* May be null. Each file then stands for a run of these, and its path is only for messages. */
    const seine_sequences *sequences;
    bool from_streams; /* a file or a list is a stream */
    /* In folders: what is not sequence or is a backup, and what an assembly has beside its best. */
    seine_skipped_files ignored, other_parts;
} seine_listing;

void seine_listing_add(seine_listing *listing, const char *path, uint64_t size_bytes);
void seine_listing_add_from(seine_listing *listing, const seine_listing *from, size_t i);
/* Marks the last file as one that continues a genome. */
void seine_listing_join_last(seine_listing *listing);
void seine_listing_set_name(seine_listing *listing, size_t i, const char *name);
void seine_listing_free(seine_listing *listing);

static inline size_t seine_listing_count(const seine_listing *listing) {
    return SEINE_COUNT(seine_listed, listing->files);
}

static inline const char *seine_listing_path(const seine_listing *listing, size_t i) {
    return listing->paths.data + SEINE_ITEMS(seine_listed, listing->files)[i].path_offset;
}

/* Its path, unless it has been given a name. */
static inline const char *seine_listing_name(const seine_listing *listing, size_t i) {
    return listing->paths.data + SEINE_ITEMS(seine_listed, listing->files)[i].name_offset;
}

static inline bool seine_listing_is_named(const seine_listing *listing, size_t i) {
    return seine_listing_name(listing, i) != seine_listing_path(listing, i);
}

static inline uint64_t seine_listing_size(const seine_listing *listing, size_t i) {
    return SEINE_ITEMS(seine_listed, listing->files)[i].size_bytes;
}

static inline bool seine_listing_continues(const seine_listing *listing, size_t i) {
    return i < seine_listing_count(listing) &&
           SEINE_ITEMS(seine_listed, listing->files)[i].continues;
}

/* How many files from `i` on hold one genome. */
size_t seine_listing_genome_files(const seine_listing *listing, size_t i);

#endif
