/* How code that makes work for a pool's idle threads tells them. */
#ifndef SEINE_BASE_WAKE_H
#define SEINE_BASE_WAKE_H

/* Called without the pool's lock. */
typedef struct {
    void (*call)(void *pool);
    void *pool;
} seine_wake;

#endif
