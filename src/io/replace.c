#include "src/io/replace.h"

#include <errno.h>
#include <limits.h>
#include <linux/limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/xattr.h>
#include <unistd.h>

/* Where the old file has no list, the one that the folder gave the new file goes. */
static bool copy_access_list(int fd, const char *old_path, const char *attribute) {
    char *list = malloc(XATTR_SIZE_MAX);
    if (!list) return false;
    ssize_t size = getxattr(old_path, attribute, list, XATTR_SIZE_MAX);
    bool copied = size >= 0          ? !fsetxattr(fd, attribute, list, (size_t)size, 0)
                  : errno == ENODATA ? !fremovexattr(fd, attribute) || errno == ENODATA
                                     : errno == ENOTSUP;
    free(list);
    return copied;
}

void seine_inherit_access(int fd, const char *old_path, const struct stat *old) {
    mode_t mode = (old->st_mode & 0777) | S_IRUSR | S_IWUSR;
    bool same_group = !fchown(fd, old->st_uid, old->st_gid) || !fchown(fd, (uid_t)-1, old->st_gid);
    /* Another group gets no more than everybody had. */
    if (!same_group || !copy_access_list(fd, old_path, "system.posix_acl_access"))
        mode &= ~(mode_t)S_IRWXG | (mode & S_IRWXO) << 3;
    (void)fchmod(fd, mode);
    if (same_group) (void)copy_access_list(fd, old_path, "system.nfs4_acl");
}

static seine_status move(const seine_move *one, const char *from, const char *to,
                         seine_error *err) {
    return rename(from, to) ? seine_fail_errno(err, "%s: cannot put the file in place", one->name)
                            : SEINE_OK;
}

/* The last file waits under another name until all those before it are in place. */
seine_status seine_move_all(const seine_move *moves, unsigned count, seine_error *err) {
    if (count <= 1) return count ? move(moves, moves->from, moves->to, err) : SEINE_OK;
    const seine_move *last = moves + count - 1;
    char aside[PATH_MAX];
    (void)snprintf(aside, sizeof aside, "%s.old", last->from);
    struct stat facts;
    bool replaces = !lstat(last->to, &facts) && !S_ISDIR(facts.st_mode);
    if (replaces) SEINE_TRY(move(last, last->to, aside, err));
    seine_status status = move(last, last->from, last->to, err);
    if (!status && (status = seine_move_all(moves, count - 1, err))) unlink(last->to);
    if (replaces && !status) unlink(aside);
    if (replaces && status && rename(aside, last->to))
        seine_error_prefix(err, "the old %s is now %s", last->name, aside);
    return status;
}
