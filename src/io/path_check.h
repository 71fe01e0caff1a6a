/* The files that a run will read and write, checked against each other before any work. */
#ifndef SEINE_IO_PATH_CHECK_H
#define SEINE_IO_PATH_CHECK_H

#include "src/base/buffer.h"

/* Starts zeroed. The first failure is kept for seine_path_check_run. */
typedef struct {
    seine_buffer entries;
    bool refuse_stdout;            /* with several ranks, where the launcher carries it */
    const char *replaced_sequence; /* a sequence file that an output would replace */
    seine_status status;
    seine_error err;
} seine_path_check;

/* Null paths are ignored, and "-" is stdin or stdout. Paths are borrowed until the check. */
void seine_path_check_input(seine_path_check *check, const char *path);
void seine_path_check_inputs(seine_path_check *check, seine_paths paths);
/* An index may not replace a sequence file: in `-o *.fa`, the shell makes the first input the
 * output. Nor may a table or summary, if the file is also named as one. */
void seine_path_check_index_output(seine_path_check *check, const char *path);
void seine_path_check_output(seine_path_check *check, const char *path);
void seine_path_check_reads_output(seine_path_check *check, const char *path);
/* Fails if an input cannot be read, a pipe is read twice, or an output is an input or another
 * output. Frees the check. */
SEINE_MUST_CHECK seine_status seine_path_check_run(seine_path_check *check, seine_error *err);

#endif
