#include "bench/synthetic.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "bench/synthetic_rows.h"

/* Codes are drawn from this many quantiles of a bucket's minimum. */
enum { N_QUANTILES = 1 << 20, GENOME_KMERS = 4000000, N_SPECIES = 12000 };

static uint32_t draw_species(seine_random *random, seine_collection kind,
                             const double *shares_below, uint32_t row) {
    if (kind != SEINE_CLUSTERED)
        return kind == SEINE_UNRELATED ? row : (uint32_t)seine_random_below(random, 4);
    double draw = 0x1p-64 * (double)seine_random_next(random);
    uint32_t species = 0;
    while (species + 1 < N_SPECIES && shares_below[species] < draw)
        species++;
    return species;
}

static seine_status add_sketches(seine_index *index, uint64_t n_rows, seine_collection kind,
                                 uint16_t *codes, uint32_t *sizes, seine_error *err) {
    uint32_t n_buckets = index->params.sketch_size;
    uint16_t *sketch = codes + N_QUANTILES;
    double shares_below[N_SPECIES];
    for (uint32_t i = 0; i < N_SPECIES; i++)
        shares_below[i] = (i ? shares_below[i - 1] : 0) + 0.1 / (i + 1);
    for (uint32_t i = 0; i < N_QUANTILES; i++)
        codes[i] = seine_sketch_code(
            (uint32_t)(-log((i + 0.5) / N_QUANTILES) * 0x1p32 * n_buckets / GENOME_KMERS));
    seine_random own = seine_random_seed(7);
    for (uint32_t row = 0; row < n_rows; row++) {
        uint32_t species = draw_species(&own, kind, shares_below, row);
        seine_random ancestor = seine_random_seed(1000 + species);
        sizes[species]++;
        for (uint32_t bucket = 0; bucket < n_buckets; bucket++) {
            uint64_t inherited = seine_random_next(&ancestor), fresh = seine_random_next(&own);
            sketch[bucket] = codes[(fresh >> 61 ? inherited : fresh) % N_QUANTILES];
        }
        char name[32];
        (void)snprintf(name, sizeof name, "%u.GCF_%09u", species, row);
        SEINE_TRY(
            seine_index_add_row(index, name, (seine_genome_counts){1, GENOME_KMERS}, sketch, err));
    }
    return SEINE_OK;
}

seine_status seine_synthetic_sketches(seine_index *index, uint64_t n_rows, seine_collection kind,
                                      seine_related_pairs *related, seine_error *err) {
    uint64_t n_species = seine_max(n_rows, N_SPECIES);
    uint16_t *codes = malloc((N_QUANTILES + index->params.sketch_size) * sizeof *codes);
    uint32_t *sizes = calloc(n_species, sizeof *sizes);
    seine_status status = codes && sizes ? add_sketches(index, n_rows, kind, codes, sizes, err)
                                         : seine_no_memory(err);
    *related = (seine_related_pairs){0};
    for (uint64_t i = 0; !status && i < n_species; i++) {
        related->n_all += (uint64_t)sizes[i] * (sizes[i] - 1) / 2;
        related->n_top_five += sizes[i] * seine_min(5, sizes[i] - 1U);
    }
    free(codes);
    free(sizes);
    return status;
}

void seine_synthetic_bases(uint64_t genome, uint64_t position, size_t count, char *to) {
    uint64_t word = 0, seed = seine_random_seed(genome).state;
    for (size_t i = 0; i < count; i++, position++, word >>= 2) {
        if (!i || position % 32 == 0)
            word = seine_mix64(seed + position / 32 * 0x9E3779B97F4A7C15ULL) >> position % 32 * 2;
        to[i] = "ACGT"[word & 3];
    }
}

void seine_synthetic_mutate(seine_random *random, double share, size_t count, char *bases) {
    /* A quarter of the draws give the same base again. */
    for (uint64_t n = (uint64_t)(share * (double)count * 4 / 3); n; n--) {
        uint64_t draw = seine_random_next(random);
        bases[seine_reduce(draw, count)] = "ACGT"[draw & 3];
    }
}

void seine_synthetic_wrap(const char *letters, size_t count, size_t width, seine_buffer *out) {
    for (size_t at = 0; at < count; at += width) {
        seine_buffer_add(out, letters + at, seine_min(count - at, width));
        seine_buffer_add_char(out, '\n');
    }
}

void seine_synthetic_fasta(uint64_t genome, uint64_t n_bases, seine_buffer *out) {
    enum { LINE = 80 };
    seine_buffer_printf(out, ">NZ_CP%06llu.1 Synthetica exempli chromosome, complete genome\n",
                        (unsigned long long)genome);
    char *to = seine_buffer_room(out, n_bases + n_bases / LINE + 1);
    for (uint64_t at = 0; to && at < n_bases; at += LINE) {
        size_t count = seine_min(n_bases - at, LINE);
        seine_synthetic_bases(genome, at, count, to);
        to[count] = '\n';
        to += count + 1;
        out->size += count + 1;
    }
}

void seine_synthetic_novaseq(seine_random *noise, char *bases, char *qualities) {
    for (unsigned i = 0; i < SEINE_READ_LENGTH; i++) {
        uint64_t draw = seine_random_below(noise, 1000);
        qualities[i] = (char)(draw < 2 ? '#' : draw < 30 ? ',' : draw < 90 ? ':' : 'F');
        if (draw < 2) bases[i] = "ACGT"[seine_random_below(noise, 4)];
    }
}

void seine_synthetic_fastq(uint64_t n_pairs, unsigned mate, uint64_t n_bases, seine_buffer *out) {
    enum { INSERT = 400 };
    seine_random places = seine_random_seed(11), noise = seine_random_seed(12 + mate);
    for (uint64_t pair = 0; pair < n_pairs; pair++) {
        char bases[SEINE_READ_LENGTH], qualities[SEINE_READ_LENGTH];
        uint64_t place = seine_random_below(&places, n_bases - INSERT) +
                         (uint64_t)mate * (INSERT - SEINE_READ_LENGTH);
        seine_synthetic_bases(pair % 100 == 0 ? SEINE_HOST_GENOME : 0, place, SEINE_READ_LENGTH,
                              bases);
        seine_synthetic_novaseq(&noise, bases, qualities);
        seine_buffer_printf(
            out, "@A00123:45:HXXYZDSX2:1:%u:%u:%u %u:N:0:ATCACGTT+GGCTACTA\n%.*s\n+\n%.*s\n",
            (unsigned)(1101 + pair / 40000), (unsigned)(1000 + seine_random_below(&places, 31000)),
            (unsigned)(1000 + pair % 40000), mate + 1, SEINE_READ_LENGTH, bases, SEINE_READ_LENGTH,
            qualities);
    }
}
