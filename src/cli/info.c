#include <inttypes.h>

#include "src/cli/cli.h"
#include "src/runtime/report.h"

static const cli_option options[] = {
    {"genomes", 0, NULL, "show only the table of genomes"}, {"json", 0, NULL, "write JSON"}, {0}};

static const char *kind_of(const seine_genome_info *genome) {
    return genome->is_reads ? "reads" : "genome";
}

static void print_facts(json_t *facts) {
    const char *key;
    json_t *value;
    json_object_foreach(facts, key, value) {
        printf("%-18s ", key);
        if (json_is_string(value) || json_is_null(value))
            (void)fputs(json_is_null(value) ? "NA" : json_string_value(value), stdout);
        else
            json_dumpf(value, stdout, JSON_ENCODE_ANY | JSON_REAL_PRECISION(3));
        putchar('\n');
    }
    putchar('\n');
}

static void print_genomes(const seine_index *index, uint64_t n_genomes) {
    puts("name\trecords\tbases\tdistinct_kmers\tn50\tmarkers\tkind");
    for (uint64_t i = 0; i < n_genomes; i++) {
        seine_genome_info genome = seine_index_genome(index, i);
        printf("%s\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64, genome.name, genome.n_records,
               genome.n_bases, genome.distinct_kmers);
        printf(genome.n50 ? "\t%" PRIu64 : "\tNA", genome.n50);
        printf("\t%" PRIu64 "\t%s\n", genome.n_markers, kind_of(&genome));
    }
}

static seine_status print_json(const seine_index *index, json_t *facts, uint64_t n_genomes,
                               bool only_genomes, seine_error *err) {
    json_t *list = json_array();
    int failed = json_object_set_new(facts, "genome_list", list);
    for (uint64_t i = 0; i < n_genomes && !failed; i++) {
        seine_genome_info genome = seine_index_genome(index, i);
        failed = json_array_append_new(
            list,
            json_pack("{s:s, s:o, s:o, s:o, s:o, s:o, s:s}", "name", genome.name, "records",
                      seine_json_count(genome.n_records), "bases", seine_json_count(genome.n_bases),
                      "distinct_kmers", seine_json_count(genome.distinct_kmers), "n50",
                      genome.n50 ? seine_json_count(genome.n50) : json_null(), "markers",
                      seine_json_count(genome.n_markers), "kind", kind_of(&genome)));
    }
    if (failed) return seine_no_memory(err);
    json_dumpf(only_genomes ? list : facts, stdout, SEINE_JSON_STYLE);
    putchar('\n');
    return SEINE_OK;
}

static seine_status run(cli *self, seine_error *err) {
    bool only_genomes = cli_value(self, "genomes") != NULL;
    if (cli_names_database(self))
        return only_genomes
                   ? seine_invalid(err, "--genomes is for an index, not a Kraken 2 database")
                   : cli_show_database(self, err);
    SEINE_TRY(cli_open_index(self, false, err));
    if (self->launch.rank) return SEINE_OK;
    seine_index_info info = seine_index_describe(self->index);
    if (info.format_version == 1) SEINE_TRY(seine_index_fetch_sketches(self->index, err));
    char *json;
    SEINE_TRY(seine_index_describe_json(self->index, &json, err));
    json_t *facts = json_loads(json, 0, NULL);
    seine_free(json);
    if (!facts) return seine_no_memory(err);
    seine_status status = SEINE_OK;
    if (cli_value(self, "json")) {
        status = print_json(self->index, facts, info.n_genomes, only_genomes, err);
    } else {
        if (!only_genomes) print_facts(facts);
        print_genomes(self->index, info.n_genomes);
    }
    json_decref(facts);
    return status;
}

const cli_command cli_info = {
    .name = "info",
    .summary = "Show what an index or a Kraken 2 database holds",
    .operands = "INDEX | DATABASE",
    .details = "For an index, this shows its parameters and size, and then a table of its\n"
               "genomes. For the folder of a database, it shows the options and the taxa, as\n"
               "kraken2-inspect does.",
    .example = "seine info refs.seine --genomes",
    .least_operands = 1,
    .most_operands = 1,
    .tables = {options, cli_database_info_options, cli_basic_options},
    .run = run};
