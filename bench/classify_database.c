#include "bench/classify_database.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "bench/input_files.h"
#include "bench/synthetic.h"
#include "src/base/random.h"
#include "src/kraken/database.h"

/* A full tree, whose leaves each have a stretch of the genome. */
enum { N_CHILDREN = 8, N_LEAVES = 32768, N_NODES = 1 + (N_CHILDREN * N_LEAVES - 1) / 7 };
enum { VALUE_BITS = 16, PATTERN_CELLS = 1 << 20, LEAF_BASES = 1 << 14, SHARED_BASES = 100 };
static const double LOAD = 0.7;

static const seine_kraken_params PARAMS = {.k = 35,
                                           .l = 31,
                                           .seed_mask = 0x3FFFFFFFF3333333,
                                           .toggle_mask = 0xE37E28C4271B5A2D,
                                           .revcom_version = 1,
                                           .is_dna = true};

static uint32_t parent_of(uint32_t node) { return (node + N_CHILDREN - 2) / N_CHILDREN; }

static seine_status write_file(const seine_bench *bench, unsigned which, seine_buffer *bytes,
                               seine_error *err) {
    return seine_bench_write(seine_bench_file(bench, "%s", seine_k2d_names[which]).text, bytes, 1,
                             SEINE_AS_PLAIN, err);
}

static seine_status write_taxonomy(const seine_bench *bench, seine_error *err) {
    static const char name[] = "Synthetica exempli", ranks[] = "no rank\0species";
    seine_taxonomy_header header = {
        .n_nodes = N_NODES, .name_bytes = sizeof name, .rank_bytes = sizeof ranks};
    seine_buffer bytes = {0};
    memcpy(header.magic, SEINE_TAXONOMY_MAGIC, sizeof header.magic);
    seine_buffer_add(&bytes, &header, sizeof header);
    seine_buffer_add(&bytes, &(seine_taxon_node){0}, sizeof(seine_taxon_node));
    for (uint64_t number = SEINE_ROOT_NODE; number < N_NODES; number++) {
        bool is_leaf = number >= N_NODES - N_LEAVES;
        seine_taxon_node node = {.parent = parent_of((uint32_t)number),
                                 .first_child = N_CHILDREN * (number - 1) + 2,
                                 .n_children = is_leaf ? 0 : N_CHILDREN,
                                 .rank_offset = is_leaf ? strlen(ranks) + 1 : 0,
                                 .taxid = 1 + (number - 1) * 50};
        seine_buffer_add(&bytes, &node, sizeof node);
    }
    seine_buffer_add(&bytes, name, sizeof name);
    seine_buffer_add(&bytes, ranks, sizeof ranks);
    return write_file(bench, SEINE_TAXO_K2D, &bytes, err);
}

seine_status seine_synthetic_database_open(seine_synthetic_database *self, seine_error *err) {
    const uint64_t options[8] = {
        PARAMS.k,      PARAMS.l,        PARAMS.seed_mask,     PARAMS.toggle_mask,
        PARAMS.is_dna, PARAMS.min_hash, PARAMS.revcom_version};
    self->table_fd = memfd_create("table", MFD_CLOEXEC);
    if (self->table_fd < 0) return seine_fail_errno(err, "cannot make the table");
    seine_buffer bytes = {0};
    seine_buffer_add(&bytes, options, sizeof options);
    SEINE_TRY(write_file(self->bench, SEINE_OPTS_K2D, &bytes, err));
    SEINE_TRY(write_taxonomy(self->bench, err));
    char target[64];
    (void)snprintf(target, sizeof target, "/proc/%d/fd/%d", (int)getpid(), self->table_fd);
    seine_bench_path link = seine_bench_file(self->bench, "%s", seine_k2d_names[SEINE_HASH_K2D]);
    return symlink(target, link.text) ? seine_fail_errno(err, "%s", link.text) : SEINE_OK;
}

/* Occupied cells cluster as linear probing makes them: each is the home of a Poisson number of
 * keys, and those that find it taken move on. */
static void make_pattern(double load, uint32_t *cells) {
    seine_random random = seine_random_seed(26);
    uint64_t n_moving = 0;
    for (size_t i = 0; i < PATTERN_CELLS; i++) {
        for (double rest = load;
             (rest += log(((double)(seine_random_next(&random) >> 11) + 1) * 0x1p-53)) > 0;)
            n_moving++;
        uint32_t key = (uint32_t)seine_random_next(&random) << VALUE_BITS;
        cells[i] = n_moving ? key | (1 + (uint32_t)seine_random_below(&random, N_NODES - 1)) : 0;
        n_moving -= n_moving != 0;
    }
}

typedef struct {
    const seine_synthetic_database *database;
    const uint32_t *pattern;
    uint32_t *cells;
    uint64_t capacity;
} filling;

static seine_status fill_piece(const seine_iteration *at, seine_error *err) {
    (void)err;
    const filling *self = at->shared;
    uint64_t first = self->database->capacity + at->item * PATTERN_CELLS;
    size_t size = seine_min(self->capacity - first, PATTERN_CELLS) * sizeof *self->cells;
    char *to = (char *)(self->cells + first);
    /* One call takes the pages faster than a fault for each. So does unmapping on all threads. */
    char *page = to - (uintptr_t)to % (size_t)getpagesize();
#ifdef MADV_POPULATE_WRITE /* since glibc 2.35 */
    (void)madvise(page, size, MADV_POPULATE_WRITE);
#endif
    memcpy(to, self->pattern, size);
    (void)madvise(page, size, MADV_DONTNEED);
    return SEINE_OK;
}

/* Three stretches in eight are shared with relatives, so that calls need the tree. */
static uint32_t taxon_at(uint64_t position) {
    uint32_t taxon = N_NODES - 1 - (uint32_t)(position / LEAF_BASES % N_LEAVES);
    for (uint64_t draw = seine_mix64(position / SHARED_BASES + 1) % 8; draw >= 5; draw--)
        taxon = parent_of(taxon);
    return taxon;
}

static void insert(const filling *self, uint64_t minimizer, uint32_t taxon) {
    seine_table_shape shape = {.capacity = self->capacity,
                               .reciprocal = UINT64_MAX / self->capacity,
                               .key_bits = 32 - VALUE_BITS,
                               .value_bits = VALUE_BITS};
    uint64_t hash = seine_kraken_hash(minimizer), at = seine_home_cell(&shape, hash);
    uint32_t cell = (uint32_t)seine_cell_key(&shape, hash) << VALUE_BITS | taxon;
    for (uint32_t seen = 0; !__atomic_compare_exchange_n(self->cells + at, &seen, cell, false,
                                                         __ATOMIC_RELAXED, __ATOMIC_RELAXED) &&
                            (seen ^ cell) >> VALUE_BITS;
         seen = 0)
        at = (at + 1) % self->capacity;
}

typedef struct {
    char letters[LEAF_BASES];
    uint64_t words[LEAF_BASES / 32], gaps[LEAF_BASES / 64], runs[LEAF_BASES];
    uint8_t lengths[LEAF_BASES];
} stretch;

static seine_status insert_stretch(const seine_iteration *at, seine_error *err) {
    (void)err;
    const filling *self = at->shared;
    stretch *own = at->local;
    uint64_t position = at->item * LEAF_BASES;
    seine_synthetic_bases(0, position, LEAF_BASES, own->letters);
    self->database->bench->context->simd->pack(SEINE_DNA_BITS, own->letters, LEAF_BASES, own->words,
                                               own->gaps);
    seine_frame_letters frame = seine_frame_of(&PARAMS, own->words, own->gaps, 0, LEAF_BASES, 0);
    uint32_t n_runs = seine_find_runs(&PARAMS, &frame, 0, seine_frame_tokens(&PARAMS, &frame),
                                      own->runs, own->lengths);
    for (uint32_t i = 0; i < n_runs; position += own->lengths[i++])
        insert(self, seine_run_minimizer(own->runs[i]), taxon_at(position));
    return SEINE_OK;
}

static seine_status fill(filling *self, seine_error *err) {
    const seine_synthetic_database *database = self->database;
    seine_context *context = database->bench->context;
    seine_loop pieces = {.n_items =
                             seine_div_up(self->capacity - database->capacity, PATTERN_CELLS),
                         .n_threads = context->n_threads,
                         .body = fill_piece,
                         .shared = self};
    seine_loop stretches = {.n_items = seine_div_up(database->n_bases, LEAF_BASES),
                            .n_threads = context->n_threads,
                            .body = insert_stretch,
                            .shared = self,
                            .local_bytes = sizeof(stretch)};
    SEINE_TRY(seine_parallel_for(&context->threads, &pieces, err));
    return seine_parallel_for(&context->threads, &stretches, err);
}

/* The cells of the smaller table stay, as keys that no read has. */
seine_status seine_synthetic_database_grow(seine_synthetic_database *self, uint64_t size_bytes,
                                           seine_error *err) {
    uint64_t capacity = size_bytes / sizeof(uint32_t) | 1;
    size_t size = sizeof(seine_hash_header) + capacity * sizeof(uint32_t);
    if (ftruncate(self->table_fd, (off_t)size))
        return seine_fail_errno(err, "cannot grow the table");
    seine_hash_header *header =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, self->table_fd, 0);
    if (header == MAP_FAILED) return seine_fail_errno(err, "cannot map the table");
    *header = (seine_hash_header){.capacity = capacity,
                                  .n_occupied = (uint64_t)(LOAD * (double)capacity),
                                  .key_bits = 32 - VALUE_BITS,
                                  .value_bits = VALUE_BITS};
    uint32_t *pattern = malloc(PATTERN_CELLS * sizeof *pattern);
    filling job = {.database = self,
                   .pattern = pattern,
                   .cells = (uint32_t *)(header + 1),
                   .capacity = capacity};
    /* A third of the genome's k-mers bring a new minimizer. */
    if (pattern) make_pattern(LOAD - (double)self->n_bases / 3 / (double)capacity, pattern);
    seine_status status = pattern ? fill(&job, err) : seine_no_memory(err);
    self->capacity = capacity;
    free(pattern);
    munmap(header, size);
    return status;
}
