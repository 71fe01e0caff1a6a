/* The host's hot loops. The files in level/ are compiled once per instruction set, and each
 * compilation fills one of these tables. All levels give the same bytes. */
#ifndef SEINE_CPU_SIMD_H
#define SEINE_CPU_SIMD_H

#include "kernels/backend/backend.h"
#include "kernels/backend/records.h"
#include "kernels/cpu/fastq_deflate.h"

typedef struct {
    size_t n_line_ends, n_gaps; /* LFs; dashes and dots */
} seine_line_counts;

typedef struct seine_simd {
    const char *name;

    /* How many leading bytes are sequence letters (A-Z in either case, . - *), or above space. */
    size_t (*letter_run)(const char *text, size_t size);
    size_t (*visible_run)(const char *text, size_t size);
    /* The same for letters and LFs, up to the last letter. */
    size_t (*line_run)(const char *text, size_t size, seine_line_counts *counts);
    /* Copies what seine_counts_as_letter, and returns its size. May write 128 bytes past that. */
    size_t (*join_letters)(const char *text, size_t size, bool skip_gaps, char *to);
    /* Rows for the whole, valid FASTQ records of four lines that text[begin, end) starts with. */
    uint32_t (*frame_fastq)(const char *text, uint32_t begin, uint32_t end, seine_record *rows,
                            uint32_t max_rows);
    void (*pack)(unsigned symbol_bits, const char *letters, uint64_t n_symbols, uint64_t *words,
                 uint64_t *gaps);
    void (*mark_starts)(unsigned k, const uint64_t *gaps, uint64_t n_symbols, uint64_t *starts);
    const struct seine_inflate_level *inflate;
    /* False, with nothing done, unless all the text's bytes are from 1 to 127. */
    bool (*deflate_fastq)(seine_fastq_job *);
    uint64_t (*count_bits)(const uint64_t *plane, uint64_t begin, uint64_t end);

    void (*insert)(const seine_filter *, const seine_kmers *);
    void (*lookup_main)(const seine_filter *, const seine_kmers *, uint64_t first_stretch,
                        uint64_t end_stretch, uint64_t *hits, uint64_t *doubtful);
    void (*insert_overflow)(const seine_filter *, const seine_kmers *);
    void (*lookup_overflow)(const seine_filter *, const seine_kmers *, uint64_t first_stretch,
                            uint64_t end_stretch, uint64_t *hits);
    void (*mark_crowded)(const uint64_t *blocks, uint64_t n_blocks, uint32_t crowded_above,
                         uint64_t *map);
    void (*find_crowded)(const seine_filter *, const uint64_t *map, const seine_kmers *,
                         uint64_t *crowded);
    void (*route_runs)(const seine_filter *, const seine_kmers *, const seine_buckets *);
    void (*insert_runs)(const seine_filter *, const seine_run *, uint64_t n_runs);
    void (*lookup_runs)(const seine_filter *, const seine_run *, uint64_t n_runs, seine_answer *);
    void (*route_hashes)(const seine_filter *, const seine_kmers *, const seine_buckets *);
    /* With null answers, inserts. */
    void (*serve_hashes)(const seine_filter *, const uint64_t *, uint64_t n_hashes, seine_answer *);
    void (*count_fill)(const uint64_t *blocks, uint64_t n_blocks, uint64_t *histogram);

    void (*weigh)(const struct seine_simd *, const seine_filter *, const seine_verdict_job *);
    void (*cover)(const seine_verdict_job *);
    void (*look_again)(const seine_filter *, const seine_verdict_job *);

    void (*minima)(const seine_shape *, const seine_kmers *, uint64_t begin, uint64_t end,
                   uint32_t n_buckets, uint32_t *row);
    void (*slice_row)(const uint16_t *codes, uint32_t n_buckets, uint32_t *planes);
    /* Fills `kept` and `cells`, before any top-N. */
    void (*compare)(const seine_query_batch *);

    void (*extract_markers)(const seine_kmers *, const seine_extract_job *);
    void (*prepare_loci)(const seine_preparation *);
    void (*chain_pair)(const seine_chain_pair *, seine_chain_sums *);

    /* count_runs and write_runs in one pass, given room for a run for each token. */
    void (*find_token_runs)(const seine_scan_job *);
    /* Its two steps. The second is seine_find_runs, for a frame of the job. */
    void (*mask_records)(const seine_scan_job *);
    uint32_t (*find_frame_runs)(const seine_scan_job *, uint32_t frame, uint32_t begin,
                                uint32_t end, uint64_t *words, uint8_t *lengths);
    void (*look_up_token_runs)(const seine_table_shard *, uint64_t *runs, uint64_t n_runs,
                               uint32_t *taxa);
} seine_simd;

/* Both tiers of a whole filter, for stretches [first_stretch, end_stretch). */
static inline void seine_simd_lookup(const seine_simd *simd, const seine_filter *filter,
                                     const seine_kmers *kmers, uint64_t first_stretch,
                                     uint64_t end_stretch, uint64_t *hits, uint64_t *doubtful) {
    simd->lookup_main(filter, kmers, first_stretch, end_stretch, hits, doubtful);
    seine_kmers crowded = seine_kmers_at(kmers, doubtful);
    if (filter->overflow.n_blocks)
        simd->lookup_overflow(filter, &crowded, first_stretch, end_stretch, hits);
}

/* The best level that this CPU has, or the one that SEINE_SIMD names. */
SEINE_MUST_CHECK seine_status seine_simd_choose(const seine_simd **simd, seine_error *err);

#endif
