/* Statistics and summaries as JSON, and the end of a command. */
#ifndef SEINE_RUNTIME_REPORT_H
#define SEINE_RUNTIME_REPORT_H

#include <jansson.h>

#include "src/io/path_check.h"
#include "src/runtime/context.h"

enum { SEINE_JSON_STYLE = JSON_INDENT(2) | JSON_REAL_PRECISION(6) };

/* A user's text as a JSON string, escaped as in tables; null gives null. */
json_t *seine_json_name(const char *name);
static inline json_t *seine_json_count(uint64_t count) { return json_integer((json_int_t)count); }

/* Gives the object as text to free, unless `status` is a failure, and releases it. */
SEINE_MUST_CHECK seine_status seine_dump_json(json_t *object, seine_status status, char **json,
                                              seine_error *err);

/* Adds the keys that every summary has, from `version` to `transport`. */
void seine_describe_setting(const seine_context *context, json_t *summary);

/* Adds those, and the work that each rank has done since `since`. */
SEINE_MUST_CHECK seine_status seine_all_add_statistics(seine_context *context,
                                                       const seine_work_done *since,
                                                       json_t *summary, seine_error *err);
/* What has been counted so far stays out of later summaries. */
void seine_start_next_summary(seine_context *context);

/* ---- conclude.c ---- */

enum { SEINE_SUMMARY_SLOT = SEINE_MAX_OUTPUTS - 1 };

static inline seine_outputs seine_outputs_of(seine_context *context) {
    return (seine_outputs){.registry = &context->registry, .stop = seine_stop_of(&context->group)};
}

/* Checks these paths against each other and the inputs in `check`, and opens them. */
SEINE_MUST_CHECK seine_status seine_open_outputs(seine_outputs *outputs, seine_path_check *check,
                                                 const char *const *paths, unsigned n_paths,
                                                 const char *summary_path, seine_error *err);

/* The file appears whole or not at all. */
SEINE_MUST_CHECK seine_status seine_write_text_file(seine_context *context, const char *path,
                                                    const seine_buffer *text, seine_error *err);

/* Writes a summary to its slot, if that is open. A null one is out of memory. */
SEINE_MUST_CHECK seine_status seine_summary_write(seine_outputs *outputs, const json_t *summary,
                                                  seine_error *err);

/* Ends a command that has reached the agreed `status`. On success, rank 0 writes `summary` with
 * the statistics added and commits its outputs. Always closes them and releases the summary.
 * Collective. */
SEINE_MUST_CHECK seine_status seine_all_conclude(seine_context *context, seine_status status,
                                                 seine_outputs *outputs, json_t *summary,
                                                 seine_error *err);

#endif
