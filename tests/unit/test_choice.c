/* Which genomes a profile reports, and how deep, for random communities whose truth is known. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "tests/unit/support.h"

enum { SIZE = 200000, READ = 150, N_SPECIES = 4, N_STRAINS = 3, N_TRIALS = 6 };
enum { N_GENOMES = N_SPECIES * N_STRAINS };

static char genomes[N_GENOMES][SIZE];
static seine_index *references;

static void mutate(char *to, const char *from, size_t size, unsigned per_10000) {
    for (size_t i = 0; i < size; i++) {
        to[i] = from[i];
        if (roll(1, 10000) <= per_10000) to[i] = "ACGTACG"[seine_base_code(from[i]) + roll(1, 3)];
    }
}

/* Species come in sister pairs that are 90% alike, and their strains are 99% alike. */
static int make_references(void **state) {
    (void)state;
    static char genus[SIZE], species[SIZE];
    assert_ok(
        seine_index_create(context, &(seine_params){.no_filter = true}, &references, &failure));
    for (unsigned genome = 0; genome < N_GENOMES; genome++) {
        for (unsigned i = 0; genome % (2 * N_STRAINS) == 0 && i < SIZE; i++)
            genus[i] = "ACGT"[roll(0, 3)];
        if (genome % N_STRAINS == 0) mutate(species, genus, SIZE, 500);
        mutate(genomes[genome], species, SIZE, 50);
        seine_sequence sequence = {.letters = genomes[genome], .length = SIZE};
        assert_ok(seine_index_add_genome(references, (char[]){(char)('a' + genome), 0}, &sequence,
                                         &failure));
    }
    return 0;
}

static int free_references(void **state) {
    (void)state;
    seine_index_close(references);
    return 0;
}

typedef struct {
    FILE *file;
    char path[32];
} unnamed_file;

static unnamed_file open_file(void) {
    char pattern[] = P_tmpdir "/seine-choice-XXXXXX";
    unnamed_file made = {.file = open_temporary_stream(pattern)};
    assert_int_equal(remove(pattern), 0);
    (void)snprintf(made.path, sizeof made.path, "/dev/fd/%d", fileno(made.file));
    return made;
}

static void add_reads(FILE *file, const char *genome, double depth) {
    for (unsigned i = 0; i < depth * SIZE / READ; i++) {
        char read[READ];
        mutate(read, genome + roll(0, SIZE - READ), READ, 20);
        (void)fprintf(file, ">r%u\n%.*s\n", i, READ, read);
    }
}

/* Gives each genome's coverage, or 0, and closes the reads. */
static void profile(unnamed_file reads, double coverages[N_GENOMES]) {
    seine_table *table;
    assert_int_equal(fflush(reads.file), 0);
    seine_profile_options options = {
        .inputs = {.paths = {.items = (const char *[]){reads.path}, .count = 1}}, .table = &table};
    assert_ok(seine_profile(references, &options, &failure));
    memset(coverages, 0, N_GENOMES * sizeof *coverages);
    for (size_t row = 0; row < table->n_rows; row++) {
        const char *name = seine_table_find(table, "genome")->texts[row];
        if (name) coverages[*name - 'a'] = seine_table_find(table, "coverage")->reals[row];
    }
    seine_table_free(table);
    assert_int_equal(fclose(reads.file), 0);
}

static void check_community(const double depths[N_GENOMES]) {
    unnamed_file reads = open_file();
    for (unsigned genome = 0; genome < N_GENOMES; genome++)
        add_reads(reads.file, genomes[genome], depths[genome]);
    double found[N_GENOMES];
    profile(reads, found);
    for (unsigned genome = 0; genome < N_GENOMES; genome++)
        assert_near(found[genome], depths[genome], 0.25 * depths[genome]);
}

static void one_strain_of_each_species_is_found_at_its_depth(void **state) {
    (void)state;
    for (unsigned trial = 0; trial < N_TRIALS; trial++) {
        double depths[N_GENOMES] = {0};
        for (unsigned species = 0; species < N_SPECIES; species++)
            if (roll(0, 3))
                depths[species * N_STRAINS + roll(0, N_STRAINS - 1)] = 0.5 * pow(1.3, roll(0, 9));
        check_community(depths);
    }
}

static void two_strains_of_a_species_are_both_found(void **state) {
    (void)state;
    for (unsigned trial = 0; trial < N_TRIALS; trial++) {
        double depths[N_GENOMES] = {0};
        unsigned first = roll(0, N_SPECIES - 1) * N_STRAINS + roll(0, 1);
        depths[first] = roll(2, 10);
        depths[first + 1] = roll(2, 10);
        check_community(depths);
    }
}

static void a_recombinant_of_two_strains_is_one_organism(void **state) {
    (void)state;
    static char recombinant[SIZE];
    for (unsigned trial = 0; trial < N_TRIALS; trial++) {
        unsigned first = roll(0, N_SPECIES - 1) * N_STRAINS, cut = roll(SIZE / 10, SIZE * 2 / 5);
        memcpy(recombinant, genomes[first], SIZE);
        memcpy(recombinant, genomes[first + 1], cut);
        unnamed_file reads = open_file();
        double depth = roll(1, 8), found[N_GENOMES];
        add_reads(reads.file, recombinant, depth);
        profile(reads, found);
        for (unsigned genome = 0; genome < N_GENOMES; genome++)
            assert_near(found[genome], genome == first ? depth : 0, 0.15 * depth);
    }
}

int main(void) {
    open_context();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_strain_of_each_species_is_found_at_its_depth),
        cmocka_unit_test(two_strains_of_a_species_are_both_found),
        cmocka_unit_test(a_recombinant_of_two_strains_is_one_organism),
    };
    return finish(cmocka_run_group_tests(tests, make_references, free_references));
}
