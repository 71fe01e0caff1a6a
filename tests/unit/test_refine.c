/* ANI from markers, on genomes whose differences are known. */
#include <math.h>
#include <stdio.h>

#include "bench/synthetic_rows.h"
#include "src/base/checksum.h"
#include "src/compare/refine.h"
#include "src/index/index.h"
#include "tests/unit/support.h"

/* Genomes are strings, with a bar between contigs. */
static char *random_genome(size_t size, const char *alphabet) {
    char *letters = zeroed(size + 1);
    unsigned n_letters = (unsigned)strlen(alphabet);
    for (size_t i = 0; i < size; i++)
        letters[i] = alphabet[roll(0, n_letters - 1)];
    return letters;
}

static bool happens(double chance) { return ldexp((double)seine_random_next(&dice), -64) < chance; }

static char other_base(char base) { return "ACGT"[(seine_base_code(base) + roll(1, 3)) % 4]; }

typedef struct {
    double substituted, indels;
    unsigned patchiness; /* 1 stretch of 100 bases in this many has all the substitutions */
    double ani;          /* out */
} mutation;

static void mutate(const char *letters, size_t size, mutation *how, char *to) {
    size_t n_changed = 0, n_columns = size;
    double rate = how->substituted;
    for (size_t i = 0; i < size; i++) {
        if (how->patchiness && i % 100 == 0)
            rate = roll(1, how->patchiness) == 1 ? how->substituted * how->patchiness : 0;
        bool deleted = happens(how->indels / 2), inserted = happens(how->indels / 2);
        bool substituted = !deleted && happens(rate);
        if (inserted) *to++ = "ACGT"[roll(0, 3)];
        if (!deleted) *to++ = (char)(substituted ? other_base(letters[i]) : letters[i]);
        n_changed += deleted + inserted + substituted;
        n_columns += inserted;
    }
    how->ani = 100 - 100 * (double)n_changed / (double)n_columns;
    *to = 0;
}

static char *mutated(const char *letters, size_t size, mutation *how) {
    char *copy = zeroed(2 * size + 1);
    mutate(letters, size, how, copy);
    return copy;
}

/* That share of the genome, in contigs of 5 to 15 kb on either strand. */
static char *fragmented(const char *letters, double share) {
    size_t size = strlen(letters);
    char *copy = zeroed(2 * size), *to = copy;
    for (size_t at = 0, length; (length = roll(5000, 15000)) + at <= size; at += length) {
        if (!happens(share)) continue;
        bool flipped = roll(0, 1);
        if (to > copy) *to++ = '|';
        for (size_t i = 0; i < length; i++)
            *to++ = (char)(flipped ? complement(letters[at + length - 1 - i]) : letters[at + i]);
    }
    return copy;
}

static seine_index *new_index(void) {
    seine_params params = {.no_filter = true};
    seine_index *index = NULL;
    assert_ok(seine_params_resolve(&params, &failure));
    assert_ok(seine_index_new(context, &params, &index, &failure));
    return index;
}

static void add_genome(seine_index *index, const char *letters) {
    static uint16_t sketch[1 << 16];
    uint64_t size = strlen(letters), lengths[256] = {0}, n_contigs = 1;
    for (uint64_t i = 0; i < size; i++)
        letters[i] == '|' ? n_contigs++ : lengths[n_contigs - 1]++;
    uint64_t *words = calloc(size / 32 + 1, 8), *gaps = calloc(size / 64 + 1, 8);
    context->simd->pack(SEINE_DNA_BITS, letters, size, words, gaps);
    seine_kmers kmers = {
        .words = words, .n_words = seine_packed_words(size, SEINE_DNA_BITS), .n_positions = size};
    uint32_t n_markers;
    seine_extract_job job = {.gaps = gaps,
                             .level = seine_marker_level(size),
                             .capacity = seine_extract_capacity(size, seine_marker_level(size)),
                             .n_markers = &n_markers};
    job.markers = calloc(job.capacity, sizeof *job.markers);
    context->simd->extract_markers(&kmers, &job);
    assert_true(n_markers <= job.capacity);
    assert_ok(seine_index_add_marked_row(index, "genome", sketch, lengths, n_contigs, job.markers,
                                         n_markers, job.level, &failure));
    free(words);
    free(gaps);
    free(job.markers);
}

static void refine_all(const seine_index *queries, const seine_index *references,
                       uint64_t cap_bytes, const seine_candidate *pairs, uint64_t n_pairs,
                       seine_refined *results) {
    seine_refiner *refiner = NULL;
    assert_ok(seine_refiner_create(queries, references, cap_bytes, &refiner, &failure));
    assert_ok(seine_refine_in_parallel(refiner, pairs, n_pairs, results, &failure));
    seine_refiner_destroy(refiner);
}

static seine_refined refined(const char *query, const char *reference) {
    seine_index *queries = new_index(), *references = new_index();
    add_genome(queries, query);
    add_genome(references, reference);
    seine_refined result;
    refine_all(queries, references, 0, &(seine_candidate){0}, 1, &result);
    seine_index_close(queries);
    seine_index_close(references);
    return result;
}

static int reset(void **state) {
    (void)state;
    release_all();
    dice = seine_random_seed(16);
    return 0;
}

static void mutated_copies_read_their_identity(void **state) {
    (void)state;
    enum { SIZE = 1000000 };
    mutation cases[] = {{.substituted = 1e-4},
                        {.substituted = 0.01},
                        {.substituted = 0.05},
                        {.substituted = 0.15},
                        {.substituted = 0.045, .indels = 0.005},
                        {.substituted = 0.02, .patchiness = 3}};
    const char *alphabets[] = {"ACGT", "AAAATTTTCG"};
    for (unsigned i = 0; i < 2; i++) {
        const char *genome = random_genome(SIZE, alphabets[i]);
        for (mutation *how = cases; how < cases + sizeof cases / sizeof *cases; how++) {
            seine_refined result = refined(genome, mutated(genome, SIZE, how));
            assert_near(result.ani, how->ani, 0.006 + 0.06 * (100 - how->ani));
            assert_near(result.query_aligned, 100, 3);
            assert_near(result.reference_aligned, 100, 3);
        }
    }
}

/* Copies of a 3 kb element, each 4% from the first, in 4% of the genome. */
static char *genome_with_repeats(size_t size) {
    char *genome = random_genome(size, "ACGT");
    for (size_t at = 75000; at + 3000 < size; at += 75000)
        for (size_t i = 0; i < 3000; i++)
            genome[at + i] = (char)(happens(0.04) ? other_base(genome[i]) : genome[i]);
    return genome;
}

static void incomplete_copies_are_the_same_genome(void **state) {
    (void)state;
    const char *genome = genome_with_repeats(1500000);
    for (unsigned percent = 30; percent <= 90; percent += 20) {
        const char *one = fragmented(genome, percent / 100.0);
        assert_near(refined(one, fragmented(genome, percent / 100.0)).ani, 100, 0.1);
        seine_refined whole = refined(one, genome), itself = refined(one, one);
        assert_near(whole.ani, 100, 0.01);
        assert_near(whole.query_aligned, 100, 0.5);
        assert_near(whole.reference_aligned, 100.0 * (double)strlen(one) / 1500000, 4);
        assert_true(itself.ani == 100 && itself.query_aligned == 100);
    }
}

static void unrelated_genomes_do_not_align(void **state) {
    (void)state;
    char *genomes[2];
    for (unsigned i = 0; i < 2; i++) {
        genomes[i] = random_genome(1000000, "AAAAATTTTTCG");
        const char *units[] = {"A", "AT", "AAT", "TTAGGG", "TTTAGGG", "ACAT"};
        for (size_t at = 0; at < 1000000; at += 2000)
            for (size_t j = 0; j < 500; j++) {
                const char *unit = units[at / 2000 % 6];
                if (!happens(0.02)) genomes[i][at + j] = unit[j % strlen(unit)];
            }
    }
    seine_refined result = refined(genomes[0], genomes[1]);
    assert_true(isnan(result.ani) && result.query_aligned == 0 && result.reference_aligned == 0);
    assert_true(isnan(refined("ACGT", genomes[0]).ani));
    assert_true(isnan(refined("", "").ani));
}

/* Pieces of 10 kb against a large genome and of 2 kb against a small one, from 90 to 99.5%. */
static void short_queries_are_unbiased_and_intervals_cover(void **state) {
    (void)state;
    enum { N_PIECES = 150 };
    const double divergences[] = {0.1, 0.03, 0.005};
    for (unsigned round = 0; round < 6; round++) {
        size_t piece = round % 2 ? 2000 : 10000, size = round % 2 ? 30000 : 200000;
        const char *genome = random_genome(size, "ACGT");
        seine_index *index = new_index();
        add_genome(index, genome);
        seine_candidate pairs[N_PIECES];
        seine_refined results[N_PIECES];
        double truths[N_PIECES], bias = 0, n_covered = 0;
        for (unsigned i = 0; i < N_PIECES; i++) {
            mutation how = {.substituted = divergences[round / 2]};
            char copy[20001];
            mutate(genome + roll(0, (unsigned)(size - piece)), piece, &how, copy);
            add_genome(index, copy);
            pairs[i] = (seine_candidate){.query = i + 1};
            truths[i] = how.ani;
        }
        refine_all(NULL, index, 0, pairs, N_PIECES, results);
        for (unsigned i = 0; i < N_PIECES; i++) {
            bias += (results[i].ani - truths[i]) / N_PIECES;
            n_covered += results[i].ani_low <= truths[i] && truths[i] <= results[i].ani_high;
        }
        print_message("%zu bases, %g changed: bias %.3f, %.0f of %d covered\n", piece,
                      divergences[round / 2], bias, n_covered, N_PIECES);
        assert_near(bias, 0, 0.04 + 3 * divergences[round / 2]);
        assert_near(n_covered / N_PIECES, 0.95, 0.05);
        seine_index_close(index);
    }
}

static char *joined(const char *first, const char *between, const char *second) {
    size_t size = strlen(first) + strlen(between) + strlen(second) + 1;
    char *both = zeroed(size);
    snprintf(both, size, "%s%s%s", first, between, second);
    return both;
}

/* Copies 4% apart in one genome or both, as haplotigs or within one contig. */
static void the_best_of_similar_copies_counts(void **state) {
    (void)state;
    enum { SIZE = 300000 };
    const char *copies[3] = {random_genome(SIZE, "ACGT")}, *relatives[3];
    mutation apart = {.substituted = 0.04}, how = {.substituted = 0.01};
    for (unsigned i = 0; i < 3; i++) {
        if (i) copies[i] = mutated(copies[0], SIZE, &apart);
        relatives[i] = mutated(copies[i], SIZE, &how);
    }
    const char *two = joined(copies[0], "|", copies[1]);
    const char *unrelated = random_genome(3 * (size_t)SIZE, "ACGT");
    for (unsigned i = 0; i < 2; i++) {
        assert_near(refined(two, copies[i]).ani, 100, 0.01);
        assert_near(refined(two, relatives[i]).ani, 99, 0.12);
        assert_near(refined(two, joined(relatives[i], "|", unrelated)).ani, 99, 0.12);
        assert_near(refined(two, fragmented(relatives[i], 1)).ani, 99, 0.15);
        assert_near(refined(two, joined(relatives[i], "", relatives[!i])).ani, 99, 0.12);
    }
    seine_refined triploid =
        refined(joined(two, "|", copies[2]),
                joined(relatives[2], "|", joined(relatives[1], "|", relatives[0])));
    assert_near(triploid.ani, 99, 0.12);
    assert_near(triploid.query_aligned, 100, 1);
}

/* The same contigs, in a random order and each on either strand. */
static char *shuffled(const char *letters) {
    char *text = joined(letters, "", ""), *contigs[256], *copy = zeroed(strlen(letters) + 2);
    unsigned n_contigs = 0;
    while (text)
        contigs[n_contigs++] = strsep(&text, "|");
    char *to = copy;
    while (n_contigs) {
        unsigned chosen = roll(0, --n_contigs), flipped = roll(0, 1);
        const char *contig = contigs[chosen];
        for (size_t i = 0, length = strlen(contig); i < length; i++)
            *to++ = (char)(flipped ? complement(contig[length - 1 - i]) : contig[i]);
        if (n_contigs) *to++ = '|';
        contigs[chosen] = contigs[n_contigs];
    }
    return copy;
}

static void the_order_and_strand_of_contigs_change_nothing(void **state) {
    (void)state;
    for (size_t size = 30000; size <= 480000; size *= 4) {
        const char *ancestor = genome_with_repeats(size), *genomes[2];
        mutation how = {.substituted = 0.02, .indels = 0.002, .patchiness = 2};
        for (unsigned i = 0; i < 2; i++)
            genomes[i] = joined(fragmented(mutated(ancestor, size, &how), 1), "|ACGT|",
                                mutated(ancestor, size / 2, &how));
        seine_refined first = refined(genomes[0], genomes[1]);
        assert_near(first.ani, 95.6, 1);
        for (unsigned round = 0; round < 4; round++) {
            seine_refined again = refined(shuffled(genomes[0]), shuffled(genomes[1]));
            assert_memory_equal(&again, &first, sizeof first);
        }
    }
}

static void results_depend_on_the_genomes_alone(void **state) {
    (void)state;
    enum { N_GENOMES = 12, N_PAIRS = N_GENOMES * N_GENOMES };
    const size_t sizes[] = {1200000, 300000, 300000, 100000, 50000, 20000};
    const char *ancestor = genome_with_repeats(sizes[0]);
    seine_index *index = new_index();
    for (unsigned i = 0; i < N_GENOMES; i++) {
        mutation how = {.substituted = 0.006 * i, .indels = 0.0005 * i, .patchiness = i % 3};
        const char *genome = mutated(ancestor, sizes[i / 2], &how);
        add_genome(index, i % 2 ? fragmented(genome, 0.9) : genome);
    }
    seine_candidate pairs[N_PAIRS];
    for (unsigned i = 0; i < N_PAIRS; i++)
        pairs[i] = (seine_candidate){.query = i / N_GENOMES, .reference = i % N_GENOMES};
    seine_refined roomy[N_PAIRS], cramped[N_PAIRS];
    refine_all(NULL, index, 0, pairs, N_PAIRS, roomy);
    refine_all(NULL, index, 1, pairs, N_PAIRS, cramped);
    assert_memory_equal(roomy, cramped, sizeof roomy);
    for (unsigned i = 0; i < N_PAIRS; i++) {
        seine_refined mirrored = roomy[i % N_GENOMES * N_GENOMES + i / N_GENOMES];
        assert_true(roomy[i].ani > 80 && roomy[i].ani == mirrored.ani);
        assert_true(roomy[i].query_aligned == mirrored.reference_aligned);
    }
    /* The same on every backend and SIMD level. */
    assert_int_equal(seine_checksum(roomy, sizeof roomy, 0), 0xD88BF28FA3904344);
    seine_index_close(index);
}

static void a_request_to_stop_ends_refining(void **state) {
    (void)state;
    seine_index *index = new_index();
    add_genome(index, genome_with_repeats(300000));
    seine_refiner *refiner;
    seine_refined result;
    seine_error why;
    assert_int_equal(seine_refiner_create(NULL, index, 0, &refiner, &why), SEINE_OK);
    context->group.failed = true;
    seine_status status = seine_refine(refiner, 0, &(seine_candidate){0, 0}, 1, &result, &why);
    context->group.failed = false;
    assert_int_equal(status, SEINE_STOPPED);
    seine_refiner_destroy(refiner);
    seine_index_close(index);
}

int main(void) {
    open_context();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(mutated_copies_read_their_identity, reset),
        cmocka_unit_test_setup(incomplete_copies_are_the_same_genome, reset),
        cmocka_unit_test_setup(unrelated_genomes_do_not_align, reset),
        cmocka_unit_test_setup(short_queries_are_unbiased_and_intervals_cover, reset),
        cmocka_unit_test_setup(the_best_of_similar_copies_counts, reset),
        cmocka_unit_test_setup(the_order_and_strand_of_contigs_change_nothing, reset),
        cmocka_unit_test_setup(results_depend_on_the_genomes_alone, reset),
        cmocka_unit_test_setup(a_request_to_stop_ends_refining, reset),
    };
    return finish(cmocka_run_group_tests(tests, NULL, NULL));
}
