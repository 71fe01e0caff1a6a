#include "src/compare/pair_formats.h"

#include <math.h>

#include "src/base/text.h"

static void add_cell(seine_buffer *out, double value, unsigned decimals) {
    seine_buffer_add_char(out, '\t');
    if (isnan(value))
        seine_buffer_add_text(out, "NA");
    else
        seine_add_decimal(out, value, decimals);
}

static double percent_of(const seine_match *match, uint32_t ani) {
    return match->kind == SEINE_NO_SIGNAL ? NAN : ani / (double)SEINE_ANI_UNITS;
}

void seine_format_ani(const seine_match *match, seine_buffer *out) {
    add_cell(out, percent_of(match, match->ani), 4);
}

void seine_format_shares(const seine_match *match, seine_buffer *out) {
    if (match->kind != SEINE_ALIGNED) {
        seine_buffer_add_text(out, "\tNA\tNA");
        return;
    }
    add_cell(out, match->query_aligned / (double)SEINE_SHARE_UNITS, 2);
    add_cell(out, match->reference_aligned / (double)SEINE_SHARE_UNITS, 2);
}

/* Three significant digits. */
static void add_p_value(seine_buffer *out, double p) {
    if (p <= 0 || p >= 0.9995) {
        seine_buffer_add_text(out, p > 0 ? "\t1" : "\t0");
        return;
    }
    double exponent = floor(log10(p * 1.0005));
    add_cell(out, p / pow(10, exponent), 2);
    seine_buffer_add_text(out, exponent > -10 ? "e-0" : "e-");
    seine_add_integer(out, (uint64_t)-exponent);
}

static void add_names(seine_buffer *out, const char *first, const char *second) {
    seine_buffer_add_text(out, first);
    seine_buffer_add_char(out, '\t');
    seine_buffer_add_text(out, second);
}

static void add_line(const seine_comparison *comparison, seine_format format,
                     const seine_match *match, seine_buffer *out) {
    const seine_pair *pair = &match->pair;
    const char *query = seine_label_of(comparison->queries->index, pair->query);
    const char *reference = seine_label_of(comparison->references.index, pair->reference);
    seine_similarity is = seine_comparison_estimate(comparison, pair);
    if (format == SEINE_MASH) {
        double distance = log((1 + is.jaccard) / (2 * is.jaccard)) /
                          comparison->references.index->params.sketch_k;
        add_names(out, reference, query);
        add_cell(out, fmin(distance, 1), 7);
        add_p_value(out, is.p_value);
        seine_buffer_add_char(out, '\t');
        seine_add_integer(out, pair->shared);
        seine_buffer_add_char(out, '/');
        seine_add_integer(out, pair->shared + pair->query_only + pair->reference_only);
    } else {
        add_names(out, query, reference);
        bool refined = match->kind != SEINE_UNREFINED;
        add_cell(out, refined ? percent_of(match, match->ani) : is.ani, 4);
        add_cell(out, refined ? percent_of(match, match->ani_low) : is.ani_low, 4);
        add_cell(out, refined ? percent_of(match, match->ani_high) : is.ani_high, 4);
        add_cell(out, is.jaccard, 6);
        add_cell(out, is.query_containment, 6);
        add_cell(out, is.reference_containment, 6);
        seine_buffer_add_char(out, '\t');
        seine_add_integer(out, pair->shared);
        add_p_value(out, is.p_value);
        seine_format_shares(match, out);
        add_cell(out, is.ani, 4);
    }
    seine_buffer_add_char(out, '\n');
}

/* A taxon ends at a blank, and goes on into Newick trees, where more characters have a meaning. */
static void add_taxon(seine_buffer *out, const char *label) {
    if (!*label) seine_buffer_add_char(out, '_');
    for (; *label; label++)
        seine_buffer_add_char(out, (char)(strchr(" ()[]:;,'\"", *label) ? '_' : *label));
}

static void add_matrix_row(const seine_comparison *comparison, bool distances, uint32_t query,
                           const seine_match *matches, size_t count, seine_buffer *out) {
    const char *label = seine_label_of(comparison->queries->index, query);
    if (distances)
        add_taxon(out, label);
    else
        seine_buffer_add_text(out, label);
    for (uint32_t reference = 0, next = 0; reference < comparison->strip.references.n_rows;
         reference++) {
        double ani = NAN;
        if (next < count && matches[next].pair.reference == reference) {
            const seine_match *match = matches + next++;
            ani = match->kind == SEINE_UNREFINED
                      ? seine_comparison_estimate(comparison, &match->pair).ani
                      : percent_of(match, match->ani);
        }
        if (comparison->queries == &comparison->references && reference == query) ani = 100;
        if (distances && isnan(ani))
            seine_buffer_add_text(out, "\t1.000000");
        else
            add_cell(out, distances ? 1 - ani / 100 : ani, distances ? 6 : 4);
    }
    seine_buffer_add_char(out, '\n');
}

void seine_format_query(const seine_comparison *comparison, seine_format format, uint32_t query,
                        const seine_match *matches, size_t count, seine_buffer *out) {
    if (seine_is_matrix(format)) {
        add_matrix_row(comparison, format == SEINE_PHYLIP, query, matches, count, out);
        return;
    }
    for (size_t i = 0; i < count; i++)
        add_line(comparison, format, matches + i, out);
}

void seine_format_heading(const seine_comparison *comparison, seine_format format,
                          seine_buffer *out) {
    uint32_t n_references = comparison->strip.references.n_rows;
    if (format == SEINE_MASH) return;
    if (format == SEINE_PHYLIP) seine_add_integer(out, n_references);
    if (format == SEINE_TSV)
        seine_buffer_add_text(
            out,
            "query\treference\tani\tani_low\tani_high\tjaccard\tquery_containment\t"
            "reference_containment\tshared\tp_value\tquery_aligned\treference_aligned\tkmer_ani");
    if (format == SEINE_MATRIX) seine_buffer_add_text(out, "name");
    for (uint32_t i = 0; format == SEINE_MATRIX && i < n_references; i++)
        add_names(out, "", seine_label_of(comparison->references.index, i));
    seine_buffer_add_char(out, '\n');
}
