/* The header of a BAM output, which htslib makes from those of the inputs. */
#ifndef SEINE_IO_BAM_HEADER_H
#define SEINE_IO_BAM_HEADER_H

#include "src/io/bam.h"

/* Starts zeroed. */
typedef struct {
    void *lines; /* htslib's */
    seine_buffer references;
} seine_bam_heading;

/* For --version. */
extern const char seine_bam_writer[];

/* Fails, naming the package, if BAM cannot be written here. */
SEINE_MUST_CHECK seine_status seine_bam_require_htslib(const char *path, seine_error *err);
/* A later header adds the read groups and programs that are new. */
SEINE_MUST_CHECK seine_status seine_bam_heading_add(seine_bam_heading *heading, seine_text bytes,
                                                    const char *name, seine_error *err);
/* Appends the header, with a @PG line for seine. */
SEINE_MUST_CHECK seine_status seine_bam_heading_finish(seine_bam_heading *heading,
                                                       const char *command, seine_buffer *out,
                                                       seine_error *err);
void seine_bam_heading_free(seine_bam_heading *heading);

#endif
