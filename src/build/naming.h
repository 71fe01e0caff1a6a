/* What genomes are called. */
#ifndef SEINE_BUILD_NAMING_H
#define SEINE_BUILD_NAMING_H

#include "src/io/listed.h"

/* With `shorten`, gives a name that fits a tree to each file that has none of its own. Fails if two
 * files would have one name. */
SEINE_MUST_CHECK seine_status seine_name_files(seine_listing *files, bool shorten,
                                               seine_error *err);

/* A record that is a genome. */
typedef struct {
    const char *name;
    size_t file;
    bool clashes; /* with a record of another file */
} seine_named_record;

SEINE_MUST_CHECK seine_status seine_find_clashes(seine_named_record *records, size_t count,
                                                 seine_error *err);
/* Adds the genome's name as a string: the record's, after its file's if it clashes. */
void seine_add_record_name(seine_buffer *out, const seine_listing *files,
                           const seine_named_record *record);

#endif
