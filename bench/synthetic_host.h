/* A genome with repeats like a mammal's, which a random one lacks. */
#ifndef SEINE_BENCH_SYNTHETIC_HOST_H
#define SEINE_BENCH_SYNTHETIC_HOST_H

#include <stddef.h>
#include <stdint.h>

/* Any stretch can be made on its own. */
void seine_synthetic_host(uint64_t position, size_t count, char *to);

#endif
