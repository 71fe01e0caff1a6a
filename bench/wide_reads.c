/* The reads of `bench wide`, in every layout. The text that a large file repeats is
 * far larger than the caches and than any codec's window. */
#include <stdio.h>

#include "bench/input_files.h"
#include "bench/synthetic.h"
#include "bench/synthetic_host.h"
#include "bench/wide.h"
#include "src/io/codecs/codec.h"
#include "src/runtime/context.h"

enum { UNIT_PAIRS = 100000, INSERT = 400, LONGEST = 20000 };

typedef enum { FIRST_MATES, SECOND_MATES, BOTH_MATES, NANOPORE } read_kind;
typedef enum { FASTQ, WRAPPED_FASTQ, FASTA, BAM } read_layout;

typedef struct {
    const char *name;
    read_kind kind;
    read_layout layout;
    seine_bench_packing packing; /* BAM is always BGZF */
    unsigned divisor;            /* of the sample's size; 0 for all of it */
    bool mostly_host;
} read_file;

static const read_file files[] = {
    {"R1.fq.gz", FIRST_MATES},
    {"R2.fq.gz", SECOND_MATES},
    {"host_R1.fq.gz", FIRST_MATES, .mostly_host = true},
    {"host_R2.fq.gz", SECOND_MATES, .mostly_host = true},
    {"R1.fq", FIRST_MATES, .packing = SEINE_AS_PLAIN},
    {"R2.fq", SECOND_MATES, .packing = SEINE_AS_PLAIN},
    {"R1.fq.bgz", FIRST_MATES, .packing = SEINE_AS_BGZF},
    {"R2.fq.bgz", SECOND_MATES, .packing = SEINE_AS_BGZF},
    {"R1.fa.gz", FIRST_MATES, FASTA},
    {"R2.fa.gz", SECOND_MATES, FASTA},
    {"wrapped_R1.fq.gz", FIRST_MATES, WRAPPED_FASTQ},
    {"wrapped_R2.fq.gz", SECOND_MATES, WRAPPED_FASTQ},
    {"both.fq.gz", BOTH_MATES},
    {"both.bam", BOTH_MATES, BAM},
    {"long.fq.gz", NANOPORE},
    {"long.bam", NANOPORE, BAM},
    {"tenth_R1.fq.gz", FIRST_MATES, .divisor = 10},
    {"tenth_R2.fq.gz", SECOND_MATES, .divisor = 10},
    {"tiny_R1.fq.gz", FIRST_MATES, .divisor = 500},
    {"tiny_R2.fq.gz", SECOND_MATES, .divisor = 500},
    {"few.fq", FIRST_MATES, .packing = SEINE_AS_PLAIN, .divisor = 100},
};

typedef struct {
    char name[64], comment[32], bases[LONGEST], qualities[LONGEST];
    unsigned length, flags; /* the flags are SAM's */
} made_read;

static void add_bam_record(const made_read *read, seine_buffer *out) {
    static const char tags[] = "RGZrun1";
    uint32_t name_bytes = (uint32_t)strlen(read->name) + 1, length = read->length;
    uint32_t fields[] = {32 + name_bytes + (length + 1) / 2 + length + (uint32_t)sizeof tags,
                         UINT32_MAX, /* no reference, and no position */
                         UINT32_MAX,
                         name_bytes | 4680U << 16, /* the bin of unmapped reads */
                         read->flags << 16,
                         length,
                         UINT32_MAX, /* the same for the mate */
                         UINT32_MAX,
                         0};
    seine_buffer_add(out, fields, sizeof fields);
    seine_buffer_add_string(out, read->name);
    for (unsigned i = 0; i < length; i += 2) {
        static const uint8_t codes[] = {['A'] = 1, ['C'] = 2, ['G'] = 4, ['T'] = 8};
        unsigned second = i + 1 < length ? codes[(int)read->bases[i + 1]] : 0;
        seine_buffer_add_char(out, (char)(codes[(int)read->bases[i]] << 4 | second));
    }
    for (unsigned i = 0; i < length; i++)
        seine_buffer_add_char(out, (char)(read->qualities[i] - '!'));
    seine_buffer_add(out, tags, sizeof tags);
}

static void add_read(const made_read *read, read_layout layout, seine_buffer *out) {
    if (layout == BAM) {
        add_bam_record(read, out);
        return;
    }
    size_t width = layout == WRAPPED_FASTQ ? 60 : read->length;
    seine_buffer_printf(out, "%c%s %s\n", layout == FASTA ? '>' : '@', read->name, read->comment);
    seine_synthetic_wrap(read->bases, read->length, width, out);
    if (layout == FASTA) return;
    seine_buffer_add_text(out, "+\n");
    seine_synthetic_wrap(read->qualities, read->length, width, out);
}

/* A tenth of a sample is the host's, or all but a tenth. */
static void take_fragment(const read_file *file, seine_wide_sizes sizes, seine_random *random,
                          size_t length, char *to) {
    if ((seine_random_below(random, 10) == 0) != file->mostly_host) {
        seine_synthetic_host(seine_random_below(random, sizes.host_bases - length), length, to);
        return;
    }
    uint64_t species = seine_random_below(random, 1 + seine_random_below(random, sizes.n_species));
    seine_synthetic_bases(species, seine_random_below(random, sizes.species_bases - length), length,
                          to);
}

static void add_pair(const read_file *file, seine_wide_sizes sizes, uint64_t pair, made_read *read,
                     seine_buffer *out) {
    char fragment[INSERT];
    seine_random random = seine_random_seed(pair);
    take_fragment(file, sizes, &random, INSERT, fragment);
    (void)snprintf(read->name, sizeof read->name, "A00123:45:HXXYZDSX2:1:%u:%u:%u",
                   (unsigned)(1101 + pair / 40000),
                   (unsigned)(1000 + seine_random_below(&random, 31000)),
                   (unsigned)(1000 + pair % 40000));
    read->length = SEINE_READ_LENGTH;
    for (unsigned mate = 0; mate < 2; mate++) {
        seine_random noise = seine_random_seed(seine_random_next(&random));
        if (file->kind == (mate ? FIRST_MATES : SECOND_MATES)) continue;
        (void)snprintf(read->comment, sizeof read->comment, "%u:N:0:ATCACGTT+GGCTACTA", mate + 1);
        read->flags = mate ? 141 : 77;
        memcpy(read->bases, fragment + (mate ? INSERT - SEINE_READ_LENGTH : 0), SEINE_READ_LENGTH);
        seine_synthetic_novaseq(&noise, read->bases, read->qualities);
        add_read(read, file->layout, out);
    }
}

static void add_long_read(const read_file *file, seine_wide_sizes sizes, uint64_t number,
                          made_read *read, seine_buffer *out) {
    seine_random random = seine_random_seed(number);
    read->length = 200 + (unsigned)seine_random_below(&random, LONGEST - 200);
    read->flags = 4;
    take_fragment(file, sizes, &random, read->length, read->bases);
    seine_synthetic_mutate(&random, 0.03, read->length, read->bases);
    for (unsigned i = 0; i < read->length; i++)
        read->qualities[i] = (char)('&' + __builtin_popcountll(seine_random_next(&random)) - 16);
    (void)snprintf(read->name, sizeof read->name, "%016llx-%08x",
                   (unsigned long long)seine_random_next(&random), (unsigned)number);
    (void)snprintf(read->comment, sizeof read->comment, "ch=%u", (unsigned)(number % 3000));
    add_read(read, file->layout, out);
}

static void add_bam_header(seine_buffer *out) {
    static const char lines[] = "@HD\tVN:1.6\tSO:unknown\n@RG\tID:run1\tSM:sample\n";
    uint32_t size = sizeof lines - 1, n_references = 0;
    seine_buffer header = {0};
    seine_buffer_add_text(&header, "BAM\1");
    seine_buffer_add(&header, &size, sizeof size);
    seine_buffer_add_text(&header, lines);
    seine_buffer_add(&header, &n_references, sizeof n_references);
    seine_bench_bgzf(&header, 1, out);
    seine_buffer_free(&header);
}

/* Frees the records. */
static seine_status write_bam(const char *path, seine_buffer *records, uint64_t n_copies,
                              seine_error *err) {
    seine_buffer blocks = {0};
    add_bam_header(&blocks);
    seine_bench_bgzf(records, n_copies, &blocks);
    seine_gzip.encode(NULL, 0, &blocks);
    seine_buffer_free(records);
    return seine_bench_write(path, &blocks, 1, SEINE_AS_PLAIN, err);
}

typedef struct {
    const seine_bench *bench;
    const char *commands;
} request;

static seine_status write_file(const seine_iteration *at, seine_error *err) {
    const request *self = at->shared;
    const read_file *file = files + at->item;
    if (!seine_wide_mentions(self->commands, file->name)) return SEINE_OK;
    seine_wide_sizes sizes = seine_wide_sizes_of(self->bench);
    uint64_t n_pairs =
        seine_div_up(seine_bench_scaled(self->bench, 1e7, 1000), seine_max(file->divisor, 1));
    uint64_t n_copies = seine_div_up(n_pairs, UNIT_PAIRS), unit_pairs = n_pairs / n_copies;
    seine_buffer text = {0};
    made_read *read = at->local;
    if (file->kind == NANOPORE)
        for (uint64_t i = 0, n_bases = 0; n_bases < unit_pairs * 2 * SEINE_READ_LENGTH;
             n_bases += read->length)
            add_long_read(file, sizes, i++, read, &text);
    else
        for (uint64_t pair = 0; pair < unit_pairs; pair++)
            add_pair(file, sizes, pair, read, &text);
    seine_bench_path path = seine_bench_file(self->bench, "%s", file->name);
    return file->layout == BAM ? write_bam(path.text, &text, n_copies, err)
                               : seine_bench_write(path.text, &text, n_copies, file->packing, err);
}

seine_status seine_wide_write_reads(const seine_bench *bench, const char *commands,
                                    seine_error *err) {
    request self = {bench, commands};
    seine_loop loop = {.n_items = sizeof files / sizeof *files,
                       .n_threads = bench->context->n_threads,
                       .body = write_file,
                       .shared = &self,
                       .local_bytes = sizeof(made_read)};
    return seine_parallel_for(&bench->context->threads, &loop, err);
}
