/* Part of a file in memory, shared with other processes, while anyone may cut or change the file.
 *
 * It is read only between seine_mapping_enter and seine_mapping_leave. In that time a page that is
 * lost reads as zeros instead of ending the process, so what is computed from it counts only after
 * a check. At other times the process's signal handlers are its own. */
#ifndef SEINE_IO_MAPPING_H
#define SEINE_IO_MAPPING_H

#include "src/base/pages.h"
#include "src/io/file.h"

typedef struct seine_mapping seine_mapping;

typedef struct {
    const seine_input *input; /* outlives the mapping */
    uint64_t offset, size_bytes;
    size_t tail_bytes; /* zeroed, writable and the process's own, after the file's bytes */
    const void *owner; /* for seine_check_mappings */
    /* May be null. Reads the file to tell whether it is still whole. This is asked after a change
     * that left its size and modification time alone, which is mostly a rename or a chmod. */
    bool (*is_intact)(const void *user);
    const void *user;
} seine_mapping_request;

/* Null if this cannot be mapped safely. */
seine_mapping *seine_mapping_open(const seine_mapping_request *request);
/* Accepts null. */
void seine_mapping_close(seine_mapping *mapping);
/* Where a byte of the file lies. */
char *seine_mapping_at(const seine_mapping *mapping, uint64_t offset);

/* From any thread: reads the file's huge page at that offset, and asks the kernel to hold it as
 * one. False if it never will. Later mappings of the file gain by it too. */
bool seine_mapping_collapse(const seine_mapping *mapping, uint64_t offset);
/* Whether the kernel has mapped any huge page, as it may of its own accord. */
bool seine_mapping_has_huge_pages(const seine_mapping *mapping);

/* Both accept null, and may nest. Leaving fails if the file has changed; that failure replaces
 * `status`, which it may have caused. */
void seine_mapping_enter(seine_mapping *mapping);
SEINE_MUST_CHECK seine_status seine_mapping_leave(seine_mapping *mapping, seine_status status,
                                                  seine_error *err);
/* From any thread: fails if the file of one of the owner's entered mappings has changed. With
 * `asks_server`, a network file system's cache is not trusted. */
SEINE_MUST_CHECK seine_status seine_check_mappings(const void *owner, bool asks_server,
                                                   seine_error *err);

#endif
