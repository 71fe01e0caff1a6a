#include "src/classify/result_tables.h"

#include "src/classify/sample_reports.h"
#include "src/runtime/sink.h"

#define TEXTS(title) {.name = (title), .type = SEINE_TEXTS}
#define INTEGERS(title) {.name = (title), .type = SEINE_INTEGERS}
#define REALS(title) {.name = (title), .type = SEINE_REALS}
#define COUNT_OF(columns) (sizeof(columns) / sizeof *(columns))

static const seine_column REPORT_COLUMNS[] = {
    TEXTS("sample"),         REALS("percent"),       INTEGERS("clade_reads"),
    INTEGERS("taxon_reads"), TEXTS("rank"),          INTEGERS("taxid"),
    TEXTS("name"),           INTEGERS("minimizers"), INTEGERS("distinct_minimizers")};
static const seine_column CELL_COLUMNS[] = {REALS("percent"),        INTEGERS("clade_cells"),
                                            INTEGERS("taxon_cells"), TEXTS("rank"),
                                            INTEGERS("taxid"),       TEXTS("name")};
static const seine_column ABUNDANCE_COLUMNS[] = {TEXTS("sample"),
                                                 TEXTS("name"),
                                                 INTEGERS("taxonomy_id"),
                                                 TEXTS("taxonomy_lvl"),
                                                 INTEGERS("kraken_assigned_reads"),
                                                 INTEGERS("added_reads"),
                                                 INTEGERS("new_est_reads"),
                                                 REALS("fraction_total_reads")};

static seine_sink sink_of(const seine_column *columns, unsigned n_columns, seine_table **table) {
    return (seine_sink){.columns = columns, .n_columns = n_columns, .table = table};
}

/* The text lasts until the buffer is used again. */
static seine_value rank_of(const seine_report_row *row, seine_buffer *text, seine_buffer *rows) {
    text->size = 0;
    seine_add_rank_code(text, row->rank);
    rows->failed |= text->failed;
    return (seine_value){.text = seine_buffer_text(text)};
}

/* A null sample means a table without that column. */
static void add_report(const seine_sink *sink, const seine_report *report, const char *sample,
                       seine_buffer *rows) {
    seine_buffer rank = {0};
    for (const seine_report_row *row = report->rows; row < report->rows + report->n_rows; row++) {
        const seine_value cells[] = {seine_text_value(sample),
                                     {.real = seine_report_percent(report, row)},
                                     {.integer = row->clade_reads},
                                     {.integer = row->reads},
                                     rank_of(row, &rank, rows),
                                     {.integer = seine_report_taxid(report, row)},
                                     seine_text_value(seine_report_name(report, row)),
                                     {.integer = row->hit_groups},
                                     {.integer = row->distinct_minimizers}};
        seine_sink_add_row(sink, cells + !sample, rows);
    }
    seine_buffer_free(&rank);
}

static seine_status add_cells(const seine_sink *sink, void *report, seine_buffer *rows,
                              seine_error *err) {
    add_report(sink, report, NULL, rows);
    return seine_buffer_check(rows, err);
}

static seine_status add_reports(const seine_sink *sink, void *from, seine_buffer *rows,
                                seine_error *err) {
    const seine_classification *run = from;
    seine_status status = SEINE_OK;
    for (size_t i = 0; !status && i < run->samples.count; i++) {
        seine_report report;
        status = seine_report_of_sample(run, i, &report, err);
        if (!status) add_report(sink, &report, run->samples.items[i].name, rows);
        seine_report_free(&report);
    }
    return status;
}

static void add_abundances_of(const seine_sink *sink, const seine_abundances *abundances,
                              const char *sample, seine_buffer *rows) {
    const seine_report *report = &abundances->report;
    seine_buffer rank = {0};
    for (const seine_report_row *row = report->rows; row < report->rows + report->n_rows; row++) {
        if (!seine_is_at_level(abundances, row)) continue;
        const seine_value cells[] = {seine_text_value(sample),
                                     seine_text_value(seine_report_name(report, row)),
                                     {.integer = seine_report_taxid(report, row)},
                                     rank_of(row, &rank, rows),
                                     {.integer = row->clade_reads},
                                     {.integer = (uint64_t)row->estimate - row->clade_reads},
                                     {.integer = (uint64_t)row->estimate},
                                     {.real = seine_abundance_fraction(abundances, row)}};
        seine_sink_add_row(sink, cells, rows);
    }
    seine_buffer_free(&rank);
}

static seine_status add_abundances(const seine_sink *sink, void *from, seine_buffer *rows,
                                   seine_error *err) {
    seine_classification *run = from;
    seine_status status = SEINE_OK;
    for (size_t i = 0; !status && i < run->samples.count; i++) {
        seine_abundances abundances;
        status = seine_abundances_of_sample(run, i, &abundances, err);
        if (!status) add_abundances_of(sink, &abundances, run->samples.items[i].name, rows);
        seine_report_free(&abundances.report);
    }
    return status;
}

seine_status seine_all_make_result_tables(seine_classification *run, seine_error *err) {
    const seine_classify_options *options = &run->options;
    unsigned n_report_columns = COUNT_OF(REPORT_COLUMNS) - (run->settings.minimizer_data ? 0 : 2);
    SEINE_TRY(seine_all_make_root_table(
        run->context, sink_of(REPORT_COLUMNS, n_report_columns, options->report_table), add_reports,
        run, err));
    return seine_all_make_root_table(
        run->context,
        sink_of(ABUNDANCE_COLUMNS, COUNT_OF(ABUNDANCE_COLUMNS), options->abundance_table),
        add_abundances, run, err);
}

seine_status seine_all_make_cell_table(seine_context *context, const seine_report *report,
                                       seine_table **table, seine_error *err) {
    return seine_all_make_root_table(context, sink_of(CELL_COLUMNS, COUNT_OF(CELL_COLUMNS), table),
                                     add_cells, (void *)report, err);
}
