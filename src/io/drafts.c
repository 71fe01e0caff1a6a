#include "src/io/drafts.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <unistd.h>

/* A record lock reaches other nodes on NFS, GPFS and Lustre. It covers a byte past any file's end,
 * so that it is in no rank's way where locks are mandatory, and belongs to the open file, so that
 * closing another descriptor of the draft does not drop it. */
static int lock(int fd) {
    struct flock last = {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = 1LL << 62, .l_len = 1};
    return fcntl(fd, F_OFD_SETLK, &last);
}

static bool is_held_elsewhere(void) { return errno == EAGAIN || errno == EACCES; }

/* Where there are no locks, nothing is cleared either. */
bool seine_draft_hold(int fd, const char *path) {
    return lock(fd) ? !is_held_elsewhere() : access(path, F_OK) == 0;
}

void seine_clear_drafts(const char *folder, seine_cleared_drafts *cleared) {
    DIR *entries = opendir(folder);
    if (!entries) return;
    int home = dirfd(entries);
    for (const struct dirent *entry; home >= 0 && (entry = readdir(entries));) {
        if (fnmatch(".seine-*.partial", entry->d_name, 0) != 0) continue;
        int fd = openat(home, entry->d_name, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
        if (fd >= 0 && lock(fd))
            cleared->n_unsure += !is_held_elsewhere();
        else if (fd >= 0 && !unlinkat(home, entry->d_name, 0))
            cleared->n_removed++;
        else
            cleared->n_unsure += errno != ENOENT;
        if (fd >= 0) close(fd);
    }
    closedir(entries);
}
