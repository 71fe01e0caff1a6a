#include "src/io/mapping.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "kernels/math/bits.h"
#include "src/base/pages.h"

#ifndef MADV_COLLAPSE
#define MADV_COLLAPSE 25 /* Linux 6.1 */
#endif

enum { COLLAPSE_TRIES = 3 };

struct seine_mapping {
    seine_mapping_request request;
    char *reserved; /* all of its address space */
    size_t reserved_bytes;
    char *pages; /* those of the file, from first_offset on */
    size_t page_bytes;
    uint64_t first_offset;

    /* These belong to the guard's lock. */
    struct statx facts;
    const char *trouble; /* why it can no longer be trusted; null if it can */
    unsigned n_entered;
    seine_mapping *next;
};

/* A process has one handler for a signal, so this is shared by all its contexts. */
static struct {
    pthread_mutex_t lock;
    seine_mapping *entered;
    struct sigaction previous;
} guard = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* No thread reads a mapping while it holds the lock, so one that faults can take it. */
static bool replace_by_zeros(const char *address) {
    pthread_mutex_lock(&guard.lock);
    seine_mapping *self = guard.entered;
    while (self && (uintptr_t)address - (uintptr_t)self->pages >= self->page_bytes)
        self = self->next;
    if (self && !self->trouble) self->trouble = "was cut short, or could not be read,";
    bool is_replaced = self && mmap(self->pages, self->page_bytes, PROT_READ,
                                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED;
    pthread_mutex_unlock(&guard.lock);
    return is_replaced;
}

static void on_bus_error(int number, siginfo_t *info, void *thread_state) {
    int saved_errno = errno;
    bool is_fault = info->si_code > 0, is_ours = is_fault && replace_by_zeros(info->si_addr);
    errno = saved_errno;
    const struct sigaction *previous = &guard.previous;
    if (is_ours || (previous->sa_handler == SIG_IGN && !is_fault)) return;
    bool is_fatal = previous->sa_handler == SIG_DFL || previous->sa_handler == SIG_IGN;
    if (is_fatal || previous->sa_flags & SA_RESETHAND) (void)signal(number, SIG_DFL);
    if (is_fatal) {
        (void)raise(number);
    } else if (previous->sa_flags & SA_SIGINFO) {
        previous->sa_sigaction(number, info, thread_state);
    } else {
        previous->sa_handler(number);
    }
}

static bool handler_is_ours(void) {
    struct sigaction now;
    return !sigaction(SIGBUS, NULL, &now) && now.sa_sigaction == on_bus_error;
}

void seine_mapping_enter(seine_mapping *self) {
    if (!self) return;
    pthread_mutex_lock(&guard.lock);
    if (!guard.entered && !handler_is_ours()) {
        struct sigaction action = {.sa_sigaction = on_bus_error,
                                   .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART};
        sigaction(SIGBUS, &action, &guard.previous);
    }
    if (!self->n_entered++) {
        self->next = guard.entered;
        guard.entered = self;
    }
    pthread_mutex_unlock(&guard.lock);
}

static bool read_facts(const seine_input *input, bool asks_server, struct statx *facts) {
    return !statx(input->fd, "",
                  AT_EMPTY_PATH | (asks_server ? AT_STATX_FORCE_SYNC : AT_STATX_SYNC_AS_STAT),
                  STATX_SIZE | STATX_MTIME | STATX_CTIME, facts);
}

static bool same_time(struct statx_timestamp a, struct statx_timestamp b) {
    return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}

/* A write sets the times before it changes a byte. So if they are as they were, all that has been
 * read so far was right. */
static const char *find_trouble(seine_mapping *self, bool asks_server) {
    const seine_mapping_request *request = &self->request;
    struct statx now;
    if (!read_facts(request->input, asks_server, &now)) return "was removed, or could not be read,";
    if (now.stx_size < self->facts.stx_size) return "was cut short";
    if (now.stx_size != self->facts.stx_size || !same_time(now.stx_mtime, self->facts.stx_mtime))
        return "was modified";
    if (same_time(now.stx_ctime, self->facts.stx_ctime)) return NULL;
    self->facts = now;
    return !request->is_intact || request->is_intact(request->user) ? NULL : "was modified";
}

/* With the lock held. */
static seine_status check(seine_mapping *self, bool asks_server, seine_error *err) {
    if (!self->trouble) self->trouble = find_trouble(self, asks_server);
    if (!self->trouble) return SEINE_OK;
    return seine_fail_as(SEINE_SYSTEM_ERROR, err,
                         "%s: the file %s while it was in use; to update it, write a new file and "
                         "rename that into place",
                         self->request.input->name, self->trouble);
}

seine_status seine_mapping_leave(seine_mapping *self, seine_status status, seine_error *err) {
    if (!self) return status;
    pthread_mutex_lock(&guard.lock);
    seine_status checked = status == SEINE_RANKS_LOST ? status : check(self, true, err);
    if (!--self->n_entered) {
        seine_mapping **link = &guard.entered;
        while (*link != self)
            link = &(*link)->next;
        *link = self->next;
    }
    if (!guard.entered && handler_is_ours()) sigaction(SIGBUS, &guard.previous, NULL);
    pthread_mutex_unlock(&guard.lock);
    return checked ? checked : status;
}

seine_status seine_check_mappings(const void *owner, bool asks_server, seine_error *err) {
    seine_status status = SEINE_OK;
    pthread_mutex_lock(&guard.lock);
    for (seine_mapping *one = guard.entered; one && !status; one = one->next)
        if (one->request.owner == owner) status = check(one, asks_server, err);
    pthread_mutex_unlock(&guard.lock);
    return status;
}

char *seine_mapping_at(const seine_mapping *self, uint64_t offset) {
    return self->pages + (offset - self->first_offset);
}

/* An address and its offset agree within a huge page, as the kernel needs them to. The last part of
 * a page is copied, so that the tail can follow it. */
static bool map_pages(seine_mapping *self) {
    const seine_mapping_request *request = &self->request;
    uint64_t end = request->offset + request->size_bytes, n_copied = end % (uint64_t)getpagesize();
    self->first_offset = request->offset - request->offset % SEINE_HUGE_PAGE_BYTES;
    self->page_bytes = end - n_copied - self->first_offset;
    self->reserved_bytes =
        SEINE_HUGE_PAGE_BYTES + end - self->first_offset + request->tail_bytes + 1;
    /* Address space that cannot be written is not charged as memory. */
    char *reserved =
        mmap(NULL, self->reserved_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (reserved == MAP_FAILED) return false;
    self->reserved = reserved;
    self->pages = reserved + -(uintptr_t)reserved % SEINE_HUGE_PAGE_BYTES;
    char *own = self->pages + self->page_bytes;
    seine_error unused;
    if (mmap(self->pages, self->page_bytes, PROT_READ, MAP_SHARED | MAP_FIXED, request->input->fd,
             (off_t)self->first_offset) == MAP_FAILED ||
        mprotect(own, n_copied + request->tail_bytes + 1, PROT_READ | PROT_WRITE))
        return false;
    seine_want_huge_pages(self->pages, self->page_bytes);
    return !seine_read_at(request->input->fd, "", own, n_copied, end - n_copied, &unused);
}

/* A fault ends the process if its signal is blocked, and our threads start with this one's mask. */
static bool can_catch_faults(void) {
    sigset_t blocked;
    return !pthread_sigmask(SIG_BLOCK, NULL, &blocked) && !sigismember(&blocked, SIGBUS);
}

seine_mapping *seine_mapping_open(const seine_mapping_request *request) {
    seine_mapping *self = calloc(1, sizeof *self);
    if (!self) return NULL;
    self->request = *request;
    if (can_catch_faults() && read_facts(request->input, true, &self->facts) &&
        self->facts.stx_size == request->input->size_bytes && map_pages(self))
        return self;
    seine_mapping_close(self);
    return NULL;
}

void seine_mapping_close(seine_mapping *self) {
    if (!self) return;
    seine_pages_free(self->reserved, self->reserved_bytes);
    free(self);
}

bool seine_mapping_collapse(const seine_mapping *self, uint64_t offset) {
    offset -= offset % SEINE_HUGE_PAGE_BYTES;
    char *page = seine_mapping_at(self, offset);
    if (page + SEINE_HUGE_PAGE_BYTES > self->pages + self->page_bytes) return false;
    for (unsigned n_tries = 0; n_tries < COLLAPSE_TRIES; n_tries++) {
        (void)*(volatile char *)page;
        if (!madvise(page, SEINE_HUGE_PAGE_BYTES, MADV_COLLAPSE)) return true;
        if (errno != EAGAIN) return false;
        /* The pages are not yet written back, or another job is collapsing them. */
        (void)sync_file_range(self->request.input->fd, (off_t)offset, SEINE_HUGE_PAGE_BYTES,
                              SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE |
                                  SYNC_FILE_RANGE_WAIT_AFTER);
    }
    return true;
}

bool seine_mapping_has_huge_pages(const seine_mapping *self) {
    FILE *list = fopen("/proc/self/smaps", "re");
    if (!list) return false;
    bool is_ours = false, has_any = false;
    for (char line[256], *rest; !has_any && fgets(line, sizeof line, list);) {
        uintptr_t start = strtoull(line, &rest, 16);
        if (*rest == '-') is_ours = start == (uintptr_t)self->pages;
        const char *size = is_ours ? strstr(line, "PmdMapped:") : NULL;
        has_any = size && strtoull(strchr(size, ':') + 1, NULL, 10);
    }
    (void)fclose(list);
    return has_any;
}
