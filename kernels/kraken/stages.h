/* The functions of a backend's seine_kraken_ops that are written once for both. */
#ifndef SEINE_KRAKEN_STAGES_H
#define SEINE_KRAKEN_STAGES_H

#include "kernels/kraken/call.h"
#include "kernels/kraken/format.h"
#include "kernels/kraken/hit_groups.h"
#include "kernels/kraken/scan.h"

/* Formatting takes less than calling. */
static inline size_t seine_kraken_scratch_bytes(uint64_t n_frames, uint64_t n_bases) {
    seine_scratch scanning = {0}, calling = {0};
    scan_plan scan = {.n_frames = (uint32_t)n_frames};
    seine_call_job call = {.of = {.fragments = {.n_fragments = (uint32_t)n_frames}}};
    plan_scan_scratch(&scan, n_bases, &scanning);
    plan_call(&call, &calling);
    return seine_max(scanning.used, calling.used);
}

#define SEINE_KRAKEN_STAGES                                                          \
    .scratch_bytes = seine_kraken_scratch_bytes, .count_runs = seine_run_count_runs, \
    .write_runs = seine_run_write_runs, .call_simple = seine_run_call_simple,        \
    .call_rest = seine_run_call_rest, .measure_text = seine_run_measure_text,        \
    .write_text = seine_run_write_text, .count_hit_groups = seine_run_count_hit_groups

#endif
