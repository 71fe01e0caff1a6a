/* What the commands share. Each has its options, under the names of the command line, and its call
 * of the C API. */
#ifndef SEINE_PYTHON_COMMANDS_H
#define SEINE_PYTHON_COMMANDS_H

#include "python/native/native.h"

#include <stddef.h>

#include "src/base/error.h"

#define OPTION(name, reader, field) {name, read_##reader, offsetof(call, field)}
#define CHOICE(name, field, choices) {name, read_choice, offsetof(call, field), choices}
#define INPUTS(name, field) OPTION(name, paths, field.paths), OPTION("list", paths, field.lists)
#define TAXONOMY(of) OPTION("taxonomy", path, of.taxonomy), OPTION("taxids", paths, of.taxids)

/* A null name ends each. */
extern const command context_commands[], index_commands[], contains_commands[], read_commands[],
    compare_commands[], kraken_commands[];
extern const keyword no_options[], path_options[];

seine_status fail(call *self, seine_status status, const char *message);
#define invalid(self, message) fail(self, SEINE_INVALID, message)
seine_status require_input(call *self, const seine_inputs *inputs, const char *sheet_path);
seine_status require_path(call *self);
/* A table is made in memory unless it goes to a file. */
seine_table **table_unless(call *self, const char *path);

#endif
