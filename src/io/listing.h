/* From the files, folders and lists that a user names to a list of files. */
#ifndef SEINE_IO_LISTING_H
#define SEINE_IO_LISTING_H

#include "src/io/listed.h"

SEINE_MUST_CHECK seine_status seine_listing_make(const seine_inputs *inputs, seine_listing *listing,
                                                 seine_error *err);

/* Lists reads in memory as one file, and genomes as a file each. */
SEINE_MUST_CHECK seine_status seine_listing_of_sequences(const seine_inputs *inputs,
                                                         seine_listing *listing, seine_error *err);

static inline size_t seine_sequence_length(const seine_sequences *sequences, size_t i) {
    return sequences->lengths ? sequences->lengths[i] : strlen(sequences->letters[i]);
}

/* Walks in byte order of the names, without hidden entries. A file is taken if its name says FASTA
 * or FASTQ, or if its first bytes do and it is no backup. Of an NCBI assembly's files, only those
 * that suit the listing's alphabet are. BAM is taken only for a listing of reads. */
SEINE_MUST_CHECK seine_status seine_listing_add_folder(seine_listing *listing, const char *folder,
                                                       seine_error *err);

#endif
