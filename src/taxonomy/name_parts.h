/* The parts of a genome's name by which other programs know it. */
#ifndef SEINE_TAXONOMY_NAME_PARTS_H
#define SEINE_TAXONOMY_NAME_PARTS_H

#include "src/base/buffer.h"

/* Of GCF_000005845.2: all of it, 000005845.2, and 000005845. The version may be missing. */
typedef struct {
    seine_text whole, versioned, number;
} seine_accession;

/* The last one in the whole path, since a folder may have it where the file's name does not. Empty
 * for none. */
seine_accession seine_find_accession(const char *name);

/* Adds the name without folders and suffixes. Punctuation counts as an underscore, which
 * --short-names makes of it. With `any_suffix`, one of letters is dropped even if it is not known
 * as that of a sequence file. */
void seine_add_stem(seine_buffer *out, const char *name, bool any_suffix);

#endif
