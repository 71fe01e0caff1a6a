/* Large zeroed allocations, on huge pages where the kernel gives them. */
#ifndef SEINE_BASE_PAGES_H
#define SEINE_BASE_PAGES_H

#include <stddef.h>
#include <sys/mman.h>

/* Null when out of memory. */
static inline void *seine_pages_alloc(size_t size_bytes) {
    void *pages =
        mmap(NULL, size_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) return NULL;
    (void)madvise(pages, size_bytes, MADV_HUGEPAGE);
    return pages;
}

static inline void seine_pages_free(void *pages, size_t size_bytes) {
    if (pages) munmap(pages, size_bytes);
}

#endif
