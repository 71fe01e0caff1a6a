/* What a backend does for `build` alone. */
#ifndef SEINE_BACKEND_BUILD_H
#define SEINE_BACKEND_BUILD_H

#include "kernels/backend/device.h"
#include "kernels/math/filter.h"
#include "kernels/math/records.h"

/* With two slots in three occupied, a run this long has a chance under 1e-100. */
enum { SEINE_LONGEST_KMER_RUN = 4096 };

/* A hash table of exact k-mer values, with linear probing. It takes only the k-mers whose hash is
 * in its partition. A free slot holds 0, so slot 0 is kept for that value, and holds 1 for it. */
typedef struct {
    seine_shape shape;
    uint64_t *slots, n_homes;
    uint64_t partition, n_partitions;
} seine_kmer_table;

/* A run never wraps around, since there are spare slots after the last home. */
static inline uint64_t seine_kmer_table_slots(uint64_t n_homes) {
    return 1 + n_homes + SEINE_LONGEST_KMER_RUN;
}

typedef struct {
    uint64_t n_added;
    uint32_t is_full; /* some k-mer found no slot */
} seine_kmers_added;

typedef struct {
    seine_kmer_table table;
    seine_kmers kmers;
    uint64_t *starts;
    seine_kmers_added *result; /* only for adding */
} seine_kmer_table_job;

/* Copies each record's header, from after its mark, to its offset in `out`. */
typedef struct {
    const char *text;
    const seine_record *records;
    const uint32_t *offsets;
    uint32_t n_records;
    char *out;
} seine_headers_job;

typedef struct seine_build_ops {
    /* Streams may add to one table at once. Clears in `starts` the k-mers that were not added. */
    void (*add_kmers)(seine_stream *, const seine_kmer_table_job *);
    /* Clears in `starts` those of the k-mers that the table holds. */
    void (*mask_kmers)(seine_stream *, const seine_kmer_table_job *);
    void (*copy_headers)(seine_stream *, const seine_headers_job *);
} seine_build_ops;

#ifdef __cplusplus
extern "C" {
#endif
extern const seine_build_ops seine_cpu_build, seine_cuda_build;
#ifdef __cplusplus
}
#endif

#endif
