/* Large zeroed allocations, on huge pages where the kernel gives them. */
#ifndef SEINE_BASE_PAGES_H
#define SEINE_BASE_PAGES_H

#include <stddef.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

enum { SEINE_HUGE_PAGE_BYTES = 2 << 20 };

/* Before the memory is first touched, which is then several times faster. */
static inline void seine_want_huge_pages(void *memory, size_t size_bytes) {
    size_t lead = (uintptr_t)memory % (size_t)getpagesize();
    (void)madvise((char *)memory - lead, lead + size_bytes, MADV_HUGEPAGE);
}

/* Null when out of memory. */
static inline void *seine_pages_alloc(size_t size_bytes) {
    void *pages =
        mmap(NULL, size_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) return NULL;
    seine_want_huge_pages(pages, size_bytes);
    return pages;
}

static inline void seine_pages_free(void *pages, size_t size_bytes) {
    if (pages) munmap(pages, size_bytes);
}

#endif
