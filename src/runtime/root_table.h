/* A small table in memory, whose rows rank 0 makes alone. */
#ifndef SEINE_RUNTIME_ROOT_TABLE_H
#define SEINE_RUNTIME_ROOT_TABLE_H

#include "src/runtime/sink.h"

typedef seine_status (*seine_row_source)(const seine_sink *, void *from, seine_buffer *rows,
                                         seine_error *);

/* Does nothing for a sink without a `table`. */
SEINE_MUST_CHECK seine_status seine_all_make_root_table(seine_context *context, seine_sink sink,
                                                        seine_row_source add_rows, void *from,
                                                        seine_error *err);

#endif
