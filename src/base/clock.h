/* Elapsed time. */
#ifndef SEINE_BASE_CLOCK_H
#define SEINE_BASE_CLOCK_H

#include <time.h>

static inline double seine_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static inline void seine_sleep(double seconds) {
    struct timespec span = {0, (long)(seconds * 1e9)};
    nanosleep(&span, NULL);
}

#endif
