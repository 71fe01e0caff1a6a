/* Building a Kraken 2 table, by loops. */
#include "kernels/cpu/simd.h"
#include "kernels/kraken_build/ops.h"

/* The vector code takes reads, so DNA goes to it as one read that has no text to mask. */
static inline uint32_t find_frame_runs(const seine_simd *simd, const seine_kraken_params *params,
                                       const seine_frame_letters *frame, uint64_t *words,
                                       uint8_t *lengths) {
    if (!params->is_dna)
        return seine_find_any_runs(params, frame, 0, seine_frame_tokens(params, frame), words,
                                   lengths);
    uint32_t end = frame->position + frame->n_letters;
    seine_scan_job job = {
        .params = *params,
        .positions = (uint32_t[]){frame->position, end + 1},
        .bases = {.words = frame->words, .n_words = seine_packed_words(end, SEINE_DNA_BITS)},
        .gaps = (uint64_t *)frame->gaps};
    return simd->find_frame_runs(&job, 0, 0, seine_frame_tokens(params, frame), words, lengths);
}

const seine_kraken_build_ops seine_cpu_kraken_build = SEINE_KRAKEN_BUILD_OPS;
