/* Putting new files in the place of old ones. */
#ifndef SEINE_IO_REPLACE_H
#define SEINE_IO_REPLACE_H

#include <sys/stat.h>

#include "src/base/error.h"

/* Gives a private new file the owner, group, mode and access list of the one at `old_path`. What
 * cannot be handed on leaves it more private, never less. */
void seine_inherit_access(int fd, const char *old_path, const struct stat *old);

typedef struct {
    const char *name, *from, *to;
} seine_move;

/* Makes every move, or leaves every `to` as it was. The first is one atomic rename. */
SEINE_MUST_CHECK seine_status seine_move_all(const seine_move *moves, unsigned count,
                                             seine_error *err);

#endif
