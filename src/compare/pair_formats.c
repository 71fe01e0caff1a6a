#include "src/compare/pair_formats.h"

#include <inttypes.h>
#include <math.h>

#include "src/base/text.h"
#include "src/index/description.h"

enum {
    ANI_COLUMN = 2,
    P_VALUE_COLUMN = 9,
    TAXID_COLUMN = 13,
    N_COLUMNS = TAXID_COLUMN + SEINE_N_TAXON_COLUMNS
};

static const seine_column columns[N_COLUMNS] = {{"query", SEINE_TEXTS},
                                                {"reference", SEINE_TEXTS},
                                                {"ani", SEINE_REALS, 4},
                                                {"ani_low", SEINE_REALS, 4},
                                                {"ani_high", SEINE_REALS, 4},
                                                {"jaccard", SEINE_REALS, 6},
                                                {"query_containment", SEINE_REALS, 6},
                                                {"reference_containment", SEINE_REALS, 6},
                                                {"shared", SEINE_INTEGERS},
                                                {"p_value", SEINE_REALS, SEINE_SCIENTIFIC},
                                                {"query_aligned", SEINE_REALS, 2},
                                                {"reference_aligned", SEINE_REALS, 2},
                                                {"kmer_ani", SEINE_REALS, 4},
                                                SEINE_TAXON_COLUMNS};
static const seine_column mash_distance = {"distance", SEINE_REALS, 7},
                          phylip_distance = {"distance", SEINE_REALS, 6};

seine_sink seine_pair_sink(const seine_compare_options *options) {
    return (seine_sink){.columns = columns,
                        .n_columns = options->taxonomy ? N_COLUMNS : TAXID_COLUMN,
                        .path = options->output_path,
                        .table = options->table};
}

seine_value seine_ani_value(const seine_match *match, uint32_t ani) {
    return (seine_value){.real =
                             match->kind == SEINE_NO_SIGNAL ? NAN : ani / (double)SEINE_ANI_UNITS};
}

seine_value seine_share_value(const seine_match *match, uint16_t share) {
    return (seine_value){.real = match->kind == SEINE_ALIGNED ? share / (double)SEINE_SHARE_UNITS
                                                              : NAN};
}

static void add_real(seine_buffer *out, const seine_column *column, double value) {
    seine_buffer_add_char(out, '\t');
    seine_add_cell(out, column, (seine_value){.real = value});
}

static void add_mash_line(const seine_comparison *comparison, const seine_pair *pair,
                          seine_buffer *out) {
    const seine_index *references = comparison->references.index;
    seine_similarity is = seine_comparison_estimate(comparison, pair);
    double distance = log((1 + is.jaccard) / (2 * is.jaccard)) / references->params.sketch_k;
    seine_buffer_add_text(out, seine_label_of(references, pair->reference));
    seine_buffer_add_char(out, '\t');
    seine_buffer_add_text(out, seine_label_of(comparison->queries->index, pair->query));
    add_real(out, &mash_distance, fmin(distance, 1));
    add_real(out, columns + P_VALUE_COLUMN, is.p_value);
    seine_buffer_add_char(out, '\t');
    seine_add_integer(out, pair->shared);
    seine_buffer_add_char(out, '/');
    seine_add_integer(out, pair->shared + pair->query_only + pair->reference_only);
    seine_buffer_add_char(out, '\n');
}

static void add_row(const seine_pair_format *self, const seine_match *match, seine_buffer *out) {
    const seine_comparison *comparison = self->comparison;
    const seine_pair *pair = &match->pair;
    seine_similarity is = seine_comparison_estimate(comparison, pair);
    bool refined = match->kind != SEINE_UNREFINED;
    seine_value cells[N_COLUMNS] = {
        seine_text_value(seine_name_for_sink(self->sink, comparison->queries->index, pair->query)),
        seine_text_value(
            seine_name_for_sink(self->sink, comparison->references.index, pair->reference)),
        refined ? seine_ani_value(match, match->ani) : (seine_value){.real = is.ani},
        refined ? seine_ani_value(match, match->ani_low) : (seine_value){.real = is.ani_low},
        refined ? seine_ani_value(match, match->ani_high) : (seine_value){.real = is.ani_high},
        {.real = is.jaccard},
        {.real = is.query_containment},
        {.real = is.reference_containment},
        {.integer = pair->shared},
        {.real = is.p_value},
        seine_share_value(match, match->query_aligned),
        seine_share_value(match, match->reference_aligned),
        {.real = is.ani}};
    seine_taxon_cells(self->taxa, pair->reference, cells + TAXID_COLUMN);
    seine_sink_add_row(self->sink, cells, out);
}

/* PHYLIP ends a name at a blank, and Newick trees give more characters a meaning. */
static void add_taxon(seine_buffer *out, const char *label) {
    if (!*label) seine_buffer_add_char(out, '_');
    for (; *label; label++)
        seine_buffer_add_char(out, (char)(strchr(" ()[]:;,'\"", *label) ? '_' : *label));
}

uint64_t seine_format_matrix_row(const seine_pair_format *self, uint32_t query,
                                 const seine_match *matches, size_t count, seine_buffer *out) {
    const seine_comparison *comparison = self->comparison;
    bool distances = self->format == SEINE_PHYLIP;
    uint64_t n_unknown = 0;
    const char *label = seine_label_of(comparison->queries->index, query);
    if (distances)
        add_taxon(out, label);
    else
        seine_buffer_add_text(out, label);
    for (uint32_t reference = 0, next = 0; reference < comparison->batch.references.n_rows;
         reference++) {
        double ani = NAN;
        if (next < count && matches[next].pair.reference == reference) {
            const seine_match *match = matches + next++;
            ani = match->kind == SEINE_UNREFINED
                      ? seine_comparison_estimate(comparison, &match->pair).ani
                      : seine_ani_value(match, match->ani).real;
        }
        if (comparison->queries == &comparison->references && reference == query) ani = 100;
        n_unknown += isnan(ani) != 0;
        if (distances && isnan(ani))
            seine_buffer_add_text(out, "\t1.000000");
        else
            add_real(out, distances ? &phylip_distance : columns + ANI_COLUMN,
                     distances ? 1 - ani / 100 : ani);
    }
    seine_buffer_add_char(out, '\n');
    return n_unknown;
}

void seine_format_match(const seine_pair_format *self, const seine_match *match,
                        seine_buffer *out) {
    if (self->format == SEINE_MASH)
        add_mash_line(self->comparison, &match->pair, out);
    else
        add_row(self, match, out);
}

void seine_format_no_match(const seine_pair_format *self, uint32_t query, seine_buffer *out) {
    const char *label = seine_name_for_sink(self->sink, self->comparison->queries->index, query);
    if (self->format == SEINE_MASH) {
        seine_buffer_printf(out, "NA\t%s\tNA\tNA\tNA\n", label);
        return;
    }
    seine_value cells[N_COLUMNS] = {seine_text_value(label), seine_text_value(NULL)};
    for (unsigned i = ANI_COLUMN; i < N_COLUMNS; i++)
        if (columns[i].type == SEINE_REALS) cells[i].real = NAN;
    /* A file has NA for `shared` too, where a table in memory has 0. */
    if (self->sink->table) {
        seine_sink_add_row(self->sink, cells, out);
        return;
    }
    seine_buffer_add_text(out, label);
    for (unsigned i = 1; i < self->sink->n_columns; i++)
        seine_buffer_add_text(out, i + 1 < self->sink->n_columns ? "\tNA" : "\tNA\n");
}

void seine_format_header(const seine_pair_format *self, seine_buffer *out) {
    const seine_index *references = self->comparison->references.index;
    if (self->format == SEINE_TSV) seine_sink_add_header(self->sink, out);
    if (self->format == SEINE_PHYLIP)
        seine_buffer_printf(out, "%" PRIu64 "\n", seine_n_genomes(references));
    if (self->format != SEINE_MATRIX) return;
    seine_buffer_add_text(out, "name");
    for (uint64_t i = 0; i < seine_n_genomes(references); i++)
        seine_buffer_printf(out, "\t%s", seine_label_of(references, i));
    seine_buffer_add_char(out, '\n');
}
