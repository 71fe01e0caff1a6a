/* Choosing the sequence files of a folder. */
#ifndef SEINE_IO_FOLDER_H
#define SEINE_IO_FOLDER_H

#include "src/io/listed.h"

/* Walks in byte order of the names, without hidden entries. A file is taken if its name says FASTA
 * or FASTQ, or if its first bytes do and it is no backup. Of an NCBI assembly's files, only those
 * that suit the listing's alphabet are. BAM is taken only for a listing of reads. */
SEINE_MUST_CHECK seine_status seine_listing_add_folder(seine_listing *listing, const char *folder,
                                                       seine_error *err);

#endif
