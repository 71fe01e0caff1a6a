#include "src/classify/sheet_tables.h"

#include <stdlib.h>

#include "src/base/sort.h"
#include "src/base/text.h"
#include "src/classify/sample_reports.h"

enum { COUNTS_SLOT, ABUNDANCES_SLOT };

/* Most of a table is zeros, so only the other cells are kept. */
typedef struct {
    uint64_t node, sample, reads;
} cell;

static int by_node_and_sample(const void *left, const void *right) {
    const cell *a = left, *b = right;
    if (a->node != b->node) return a->node < b->node ? -1 : 1;
    return (a->sample > b->sample) - (a->sample < b->sample);
}

static seine_status add_clade_counts(seine_classification *run, size_t sample, seine_buffer *cells,
                                     seine_error *err) {
    seine_report report;
    seine_status status = seine_report_of_sample(run, sample, &report, err);
    for (size_t i = 0; !status && i < report.n_rows; i++) {
        cell one = {
            .node = report.rows[i].node, .sample = sample, .reads = report.rows[i].clade_reads};
        if (one.reads) seine_buffer_add(cells, &one, sizeof one);
    }
    seine_report_free(&report);
    return status;
}

static seine_status add_abundances(seine_classification *run, size_t sample, seine_buffer *cells,
                                   seine_error *err) {
    seine_abundances abundances;
    seine_status status = seine_abundances_of_sample(run, sample, &abundances, err);
    for (size_t i = 0; !status && i < abundances.report.n_rows; i++) {
        const seine_report_row *row = abundances.report.rows + i;
        cell one = {.node = row->node, .sample = sample, .reads = (uint64_t)row->estimate};
        if (seine_is_at_level(&abundances, row)) seine_buffer_add(cells, &one, sizeof one);
    }
    seine_report_free(&abundances.report);
    return status;
}

static void add_cell_text(seine_buffer *out, const char *text) {
    seine_buffer_add_char(out, '\t');
    seine_add_name(out, text, strlen(text));
}

static void add_header(const seine_classification *run, seine_buffer *out) {
    seine_buffer_add_text(out, "taxid\trank\tname");
    for (size_t i = 0; i < run->samples.count; i++)
        if (run->counts[i]) add_cell_text(out, run->samples.items[i].name);
    seine_buffer_add_char(out, '\n');
}

/* The first of the sorted cells that is not of an earlier node. */
static size_t first_cell_of(const cell *cells, size_t count, uint64_t node) {
    return seine_lower_bound(&(cell){.node = node}, cells, count, sizeof *cells,
                             by_node_and_sample);
}

static void add_row(const seine_classification *run, const seine_report *pooled,
                    const seine_report_row *row, const seine_buffer *sorted, bool zero_counts,
                    seine_buffer *out) {
    const cell *cells = SEINE_ITEMS(cell, *sorted);
    size_t count = SEINE_COUNT(cell, *sorted), at = first_cell_of(cells, count, row->node),
           end = first_cell_of(cells, count, row->node + 1);
    if (at == end && !zero_counts) return;
    seine_add_integer(out, seine_report_taxid(pooled, row));
    seine_buffer_add_char(out, '\t');
    seine_add_rank_code(out, row->rank);
    add_cell_text(out, seine_report_name(pooled, row));
    for (size_t sample = 0; sample < run->samples.count; sample++) {
        if (!run->counts[sample]) continue;
        seine_buffer_add_char(out, '\t');
        seine_add_integer(out, at < end && cells[at].sample == sample ? cells[at++].reads : 0);
    }
    seine_buffer_add_char(out, '\n');
}

static seine_status write_table(seine_classification *run, const seine_report *pooled,
                                seine_outputs *outputs, unsigned slot, seine_error *err) {
    bool of_clades = slot == COUNTS_SLOT;
    seine_buffer cells = {0}, text = {0};
    seine_status status = SEINE_OK;
    for (size_t i = 0; !status && i < run->samples.count; i++)
        if (run->counts[i])
            status = (of_clades ? add_clade_counts : add_abundances)(run, i, &cells, err);
    if (!status) status = seine_buffer_check(&cells, err);
    if (cells.size) qsort(cells.data, SEINE_COUNT(cell, cells), sizeof(cell), by_node_and_sample);
    add_header(run, &text);
    for (size_t i = 0; !status && i < pooled->n_rows; i++)
        add_row(run, pooled, pooled->rows + i, &cells, of_clades && run->options.zero_counts,
                &text);
    if (!status) status = seine_outputs_write_text(outputs, slot, &text, err);
    seine_buffer_free(&cells);
    seine_buffer_free(&text);
    return status;
}

/* The report of all samples together, which gives the rows their order. */
static seine_status pool_samples(const seine_classification *run, seine_report *pooled,
                                 seine_error *err) {
    seine_buffer all = {0};
    for (size_t i = 0; i < run->samples.count; i++)
        if (run->counts[i])
            seine_buffer_add(&all, run->counts[i]->nodes,
                             run->counts[i]->n_nodes * sizeof(seine_node_counts));
    seine_status status = seine_buffer_check(&all, err);
    if (!status)
        status = seine_report_make(
            &run->database->files.taxonomy, SEINE_ITEMS(seine_node_counts, all),
            SEINE_COUNT(seine_node_counts, all), run->options.zero_counts, pooled, err);
    seine_buffer_free(&all);
    return status;
}

seine_status seine_open_sheet_tables(const seine_classify_options *options, seine_outputs *outputs,
                                     seine_error *err) {
    SEINE_TRY(seine_outputs_open(outputs, COUNTS_SLOT, options->report_path, true, err));
    return seine_outputs_open(outputs, ABUNDANCES_SLOT, options->abundance_path, true, err);
}

seine_status seine_write_sheet_tables(seine_classification *run, seine_outputs *outputs,
                                      seine_error *err) {
    bool has_any = false;
    for (size_t i = 0; i < run->samples.count; i++)
        has_any |= run->counts[i] != NULL;
    if (!has_any) return SEINE_OK;
    seine_report pooled = {0};
    seine_status status = pool_samples(run, &pooled, err);
    if (!status) status = write_table(run, &pooled, outputs, COUNTS_SLOT, err);
    if (!status && run->options.abundance_path)
        status = write_table(run, &pooled, outputs, ABUNDANCES_SLOT, err);
    if (!status) status = seine_outputs_commit(outputs, err);
    seine_report_free(&pooled);
    return status;
}
