/* A program for the seine.h of 0.1.0, which must go on compiling and printing version_0_1.txt.
 * Structs are filled by position, so that a field that moves shows. Run it beside a copy of the
 * fixtures. */
#include <seine.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static seine_error err;
static seine_context *context;
static const char *const genome_paths[] = {"dna.fa"};
static const seine_inputs genomes = {{genome_paths, 1}, {NULL, 0}};

static void must(seine_status status) {
    if (!status) return;
    (void)fprintf(stderr, "%s\n", err.message);
    exit(1);
}

/* Its headers and rows. */
static void show_file(const char *path) {
    FILE *file = fopen(path, "r");
    if (!file) exit(1);
    for (char line[256]; fgets(line, sizeof line, file);)
        if (*line == '>' || strchr(line, '\t')) printf("%s: %s", path, line);
    (void)fclose(file);
}

static void show_index(const seine_index *index) {
    seine_index_info info = seine_index_describe(index);
    printf("k %u, sketch k %u, %u genomes, filter %d\n", info.params.k, info.params.sketch_k,
           (unsigned)info.n_genomes, info.main_bytes > 0);
    for (uint64_t i = 0; i < info.n_genomes; i++) {
        seine_genome_info genome = seine_index_genome(index, i);
        printf("%s: %u records, %u bases\n", genome.name, (unsigned)genome.n_records,
               (unsigned)genome.n_bases);
    }
}

static bool show_tile(void *index, const seine_pair_tile *tile) {
    const seine_pair *pairs;
    must(seine_tile_download(tile, &pairs, &err));
    for (const seine_pair *pair = pairs; pair < pairs + tile->n_pairs; pair++)
        printf("%u and %u: %u shared, Jaccard %.3f\n", pair->query, pair->reference, pair->shared,
               seine_pair_similarity(NULL, index, pair).jaccard);
    return true;
}

static void work_on_files(void) {
    seine_params params = {SEINE_DNA, 0, 0, 0, 0, false, 1e-3, 0, false, false, true, 0, 0};
    seine_build_options build = {genomes, {NULL, 0}, {NULL, 0}, false, "built.seine", NULL};
    seine_query_options query = {genomes, "hits", "bed", NULL};
    seine_screen_options screen = {{"dna.fa", NULL},
                                   false,
                                   NULL,
                                   NULL,
                                   {"kept", NULL},
                                   {"rest", NULL},
                                   NULL,
                                   true,
                                   3,
                                   0.5,
                                   true,
                                   true,
                                   false,
                                   true};
    seine_compare_options compare = {1, 90, false, true, SEINE_MASH, "pairs", NULL};
    seine_index *index;
    char *plan;
    must(seine_params_set(&params, "k", "25", &err));
    must(seine_index_plan(context, &params, &build, &plan, &err));
    seine_free(plan);
    must(seine_index_build(context, &params, &build, NULL, &err));
    must(seine_index_open(context, "built.seine", &index, &err));
    must(seine_index_verify(index, &err));
    must(seine_index_load(index, &err));
    show_index(index);
    must(seine_query(index, &query, &err));
    must(seine_screen(index, &screen, &err));
    must(seine_search(index, &genomes, true, &compare, &err));
    must(seine_pairs(index, &compare, &err));
    seine_index_close(index);
    show_file("bed");
    show_file("kept");
    show_file("rest");

    must(seine_index_merge(context, (seine_paths){(const char *[]){"dna.seine"}, 1}, "merged",
                           &err));
    must(seine_index_open(context, "merged", &index, &err));
    show_index(index);
    seine_index_close(index);
}

static void work_in_memory(void) {
    static char letters[30000];
    uint64_t random = 1, hits[2];
    for (size_t i = 0; i < sizeof letters; i++)
        letters[i] = "ACGT"[(random = random * 6364136223846793005U + 1) >> 62];
    seine_sequence whole = {letters, NULL, NULL, 20000, false, NULL}, half = whole, edge = whole;
    half.length = 10000;
    edge.letters += 19920;
    edge.length = 128;
    seine_params params = {SEINE_DNA};
    seine_compare_options compare = {0};
    seine_index *index;
    must(seine_params_preset(&params, "default", &err));
    params.fpr = 0;
    if (!seine_parse_size("1M", &params.size_bytes)) exit(1);
    must(seine_index_create(context, &params, &index, &err));
    must(seine_index_insert(index, &whole, &err));
    must(seine_index_contains(index, &edge, hits, &err));
    printf("hits %llx %llx\n", (unsigned long long)hits[0], (unsigned long long)hits[1]);
    must(seine_index_add_genome(index, "whole", &whole, &err));
    must(seine_index_add_genome(index, "half", &half, &err));
    must(seine_compare_tiles(NULL, index, &compare, show_tile, index, &err));
    must(seine_index_save(index, "saved", &err));
    show_index(index);
    seine_index_close(index);
}

int main(void) {
    seine_context_options options = {SEINE_BACKEND_CPU,
                                     SEINE_PLACE_REPLICATED,
                                     2,
                                     1 << 20,
                                     1 << 30,
                                     ".",
                                     false,
                                     NULL,
                                     NULL,
                                     &err};
    char *json;
    must(seine_context_create(&options, &context, &err));
    printf("backend %s, last status %d\n", seine_context_backend(context), SEINE_RANKS_LOST);
    must(seine_context_check_same(context, "", 0, "nothing", &err));
    work_on_files();
    work_in_memory();
    must(seine_context_statistics(context, &json, &err));
    seine_free(json);
    must(seine_context_topology(context, &json, &err));
    seine_free(json);
    seine_free(seine_build_details());
    seine_context_abandon(context);
    seine_context_destroy(context);
    return !*seine_version();
}
