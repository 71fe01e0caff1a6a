/* The header of a BAM output, merged from those of the inputs (SAMv1, section 1.3). */
#ifndef SEINE_IO_BAM_HEADER_H
#define SEINE_IO_BAM_HEADER_H

#include <jansson.h>

#include "src/io/bam.h"

/* New IDs of read groups and programs, under keys such as "RGlane1": the tag, and the old ID. */
typedef json_t seine_bam_renames;

/* Starts zeroed. */
typedef struct {
    seine_buffer text, references;
    json_t *lines; /* the @RG and @PG lines under their type and ID, and the @CO lines */
    unsigned n_files;
} seine_bam_merger;

/* Adds a file's read groups, programs and comments. One whose ID is taken by a different line gets
 * a suffix, as from `samtools merge`; `renames` then tells the file's records, and is the caller's
 * to release. */
SEINE_MUST_CHECK seine_status seine_bam_merge_header(seine_bam_merger *merger, seine_text bytes,
                                                     const char *name, seine_bam_renames **renames,
                                                     seine_error *err);
/* Appends the header, with @PG lines for seine. `renames_reads` undoes any order by name. */
SEINE_MUST_CHECK seine_status seine_bam_merger_finish(seine_bam_merger *merger, const char *command,
                                                      bool renames_reads, seine_buffer *out,
                                                      seine_error *err);
void seine_bam_merger_free(seine_bam_merger *merger);

#endif
