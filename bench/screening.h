/* The part of `seine bench pipeline` that screens reads. */
#ifndef SEINE_BENCH_SCREENING_H
#define SEINE_BENCH_SCREENING_H

#include "bench/commands.h"

/* The folder has that many bases of SEINE_HOST_GENOME in host.fa, and their index in host.seine. */
SEINE_MUST_CHECK seine_status seine_bench_screening(seine_bench *bench, uint64_t host_bases,
                                                    seine_error *err);

#endif
