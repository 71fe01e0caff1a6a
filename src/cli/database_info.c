/* `seine info` for a Kraken 2 database. The text is in the format of kraken2-inspect. */
#include <inttypes.h>

#include "src/cli/cli.h"
#include "src/runtime/report.h"
#include "src/samples/sample_folder.h"

const cli_option cli_database_info_options[] = {
    {"skip-counts", 0, NULL, "for a database: show only its options, which is quick"},
    {"use-mpa-style", 0, NULL, "for a database: show its taxa as lineages"},
    {"report-zero-counts", 0, NULL, "for a database: also show the taxa that have no minimizer"},
    {0}};

bool cli_names_database(const cli *self) {
    for (const cli_option *option = cli_database_info_options; option->name; option++)
        if (cli_value(self, option->name)) return true;
    return seine_is_folder(self->operands.items[0]);
}

static void print_options(const seine_kraken_info *info, const json_t *facts) {
    printf("# Database options: %s db, k = %u, l = %u\n",
           info->is_protein ? "protein" : "nucleotide", info->k, info->l);
    printf("# Spaced mask = %s\n", json_string_value(json_object_get(facts, "spaced_mask")));
    printf("# Toggle mask = %s\n", json_string_value(json_object_get(facts, "toggle_mask")));
    printf("# Total taxonomy nodes: %" PRIu64 "\n", info->n_nodes);
    printf("# Table size: %" PRIu64 "\n", info->n_occupied);
    printf("# Table capacity: %" PRIu64 "\n", info->capacity);
    printf("# Min clear hash value = %" PRIu64 "\n", info->min_hash);
    if (!info->revcom_version) puts("# Built with outdated revcom version");
    /* The library writes the taxa to the descriptor. */
    (void)fflush(stdout);
}

static json_t *describe_row(const seine_table *table, size_t row) {
    json_t *object = json_object();
    for (size_t i = 0; i < table->n_columns; i++) {
        const seine_table_column *column = table->columns + i;
        json_object_set_new(object, column->name,
                            column->type == SEINE_TEXTS ? seine_json_name(column->texts[row])
                            : column->type == SEINE_REALS
                                ? json_real(column->reals[row])
                                : seine_json_count(column->integers[row]));
    }
    return object;
}

static seine_status print_json(json_t *facts, const seine_table *taxa, seine_error *err) {
    json_t *list = taxa ? json_array() : json_null();
    int failed = json_object_set_new(facts, "taxa", list);
    for (size_t row = 0; taxa && row < taxa->n_rows && !failed; row++)
        failed = json_array_append_new(list, describe_row(taxa, row));
    if (!failed) {
        json_dumpf(facts, stdout, SEINE_JSON_STYLE);
        putchar('\n');
    }
    return failed ? seine_no_memory(err) : SEINE_OK;
}

static seine_status show(cli *self, json_t *facts, seine_error *err) {
    seine_kraken_info info = seine_kraken_describe(self->database);
    bool as_json = cli_value(self, "json") != NULL, prints = self->launch.rank == 0;
    seine_table *taxa = NULL;
    seine_inspect_options inspect = {.mpa_style = cli_value(self, "use-mpa-style") != NULL,
                                     .zero_counts = cli_value(self, "report-zero-counts") != NULL,
                                     .table = as_json ? &taxa : NULL};
    if (prints && !as_json) print_options(&info, facts);
    if (!cli_value(self, "skip-counts"))
        SEINE_TRY(seine_kraken_inspect(self->database, &inspect, err));
    seine_status status = prints && as_json ? print_json(facts, taxa, err) : SEINE_OK;
    seine_table_free(taxa);
    return status;
}

seine_status cli_show_database(cli *self, seine_error *err) {
    char *json;
    SEINE_TRY(cli_start(self, false, err));
    SEINE_TRY(seine_kraken_open(self->context, self->operands.items[0], &self->database, err));
    SEINE_TRY(seine_kraken_describe_json(self->database, &json, err));
    json_t *facts = json_loads(json, 0, NULL);
    seine_free(json);
    seine_status status = facts ? show(self, facts, err) : seine_no_memory(err);
    json_decref(facts);
    return status;
}
