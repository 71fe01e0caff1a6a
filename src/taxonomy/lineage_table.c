#include "src/taxonomy/lineage_table.h"

#include <stdlib.h>

#include "src/base/checksum.h"
#include "src/taxonomy/rows.h"

enum { ROOT = 1, LEAST_TAXID = 1000000000, N_TAXIDS = INT32_MAX - LEAST_TAXID, PREFIX_BYTES = 3 };

typedef struct {
    seine_taxon_tree *tree;
    seine_matcher *matcher;
    seine_string_set lineages; /* numbered as their taxa are */
    seine_buffer lineage;      /* of the row, so far */
    unsigned column;           /* that the header names; else SEINE_MOST_ROW_CELLS */
} reading;

static bool has_rank_prefix(const char *text) {
    return *text >= 'a' && *text <= 'z' && text[1] == '_' && text[2] == '_';
}

static const char *rank_of(char letter) {
    for (unsigned i = 0; i < SEINE_N_MAIN_RANKS; i++)
        if (seine_main_ranks[i].letter == letter) return seine_main_ranks[i].name;
    return letter == 'k' ? "kingdom" : letter == 't' ? "strain" : "no rank";
}

/* Names that were pasted from a web page often have no-break spaces. */
static char *without_no_break_spaces(char *text) {
    for (char *at = text; (at = strstr(at, "\xC2\xA0"));) {
        *at++ = ' ';
        memmove(at, at + 1, strlen(at));
    }
    return text;
}

/* Moves `*taxon` down to its child of that name, which is made if it is new. */
static seine_status descend(reading *self, const char *part, uint32_t *taxon, seine_error *err) {
    if (*part && !has_rank_prefix(part))
        return seine_fail(err, "'%.80s' in the lineage does not start with a rank, such as g__",
                          part);
    if (!*part || !part[PREFIX_BYTES]) return SEINE_OK;
    if (strchr(part, '|'))
        return seine_fail(err, "'%.80s' has a |, but a lineage has semicolons between its taxa",
                          part);
    if (self->lineage.size) seine_buffer_add_char(&self->lineage, ';');
    seine_buffer_add_text(&self->lineage, part);
    SEINE_TRY(seine_buffer_check(&self->lineage, err));
    uint32_t parent = *taxon;
    *taxon =
        seine_string_set_add(&self->lineages, (seine_text){self->lineage.data, self->lineage.size});
    if (!*taxon) return seine_no_memory(err);
    if (*taxon <= seine_n_taxa(self->tree)) return SEINE_OK;
    SEINE_TRY(seine_tree_add(self->tree, 0, parent, rank_of(*part), err));
    return seine_tree_name(self->tree, *taxon, seine_whole_text(part + PREFIX_BYTES), err);
}

static seine_status take_row(void *user, const seine_table_row *row, seine_error *err) {
    static const char *const headers[] = {"gtdb_taxonomy", "classification", "lineage", NULL};
    reading *self = user;
    unsigned column = self->column, named = seine_find_column(row, headers);
    if (named < row->n_cells) self->column = named;
    if (named < row->n_cells || row->is_comment) return SEINE_OK;
    if (column == SEINE_MOST_ROW_CELLS)
        for (column = 0; column < row->n_cells && !has_rank_prefix(row->cells[column]);)
            column++;
    /* Such as GTDB-Tk's "Unclassified". */
    if (!has_rank_prefix(seine_row_cell(row, column))) return SEINE_OK;
    const char *genome = column ? row->cells[0] : row->cells[row->n_cells - 1];
    uint32_t taxon = ROOT;
    self->lineage.size = 0;
    /* Without quotes, a file of semicolons has each taxon in a cell of its own. */
    do {
        for (char *rest = without_no_break_spaces(row->cells[column]); rest;)
            SEINE_TRY(descend(self, seine_trim(strsep(&rest, ";")), &taxon, err));
    } while (row->separator == ';' && has_rank_prefix(seine_row_cell(row, ++column)));
    if (taxon != ROOT) seine_matcher_offer(self->matcher, genome, taxon);
    return SEINE_OK;
}

typedef struct {
    uint32_t taxid, taxon;
    const char *lineage;
} candidate;

static int by_taxid_and_lineage(const void *left, const void *right) {
    const candidate *a = left, *b = right;
    return a->taxid != b->taxid ? (a->taxid > b->taxid ? 1 : -1) : strcmp(a->lineage, b->lineage);
}

/* Where hashes clash, the later lineage in byte order takes the next id, so that the order of the
 * rows does not matter. */
static seine_status give_taxids(const reading *self, seine_error *err) {
    uint32_t count = seine_n_taxa(self->tree) - ROOT, last = 0, repeated;
    candidate *candidates = calloc(count, sizeof *candidates);
    if (!candidates) return seine_no_memory(err);
    for (uint32_t i = 0; i < count; i++) {
        const char *lineage = seine_string_at(&self->lineages, ROOT + 1 + i);
        uint64_t hash = seine_checksum(lineage, strlen(lineage), 0);
        candidates[i] = (candidate){.taxid = LEAST_TAXID + (uint32_t)(hash % N_TAXIDS),
                                    .taxon = ROOT + 1 + i,
                                    .lineage = lineage};
    }
    qsort(candidates, count, sizeof *candidates, by_taxid_and_lineage);
    for (uint32_t i = 0; i < count; i++) {
        last = candidates[i].taxid > last ? candidates[i].taxid : last + 1;
        seine_taxon_at(self->tree, candidates[i].taxon)->taxid = last;
    }
    free(candidates);
    return seine_tree_index(self->tree, &repeated, err);
}

static seine_status read_table(reading *self, const char *path, seine_stop stop, seine_error *err) {
    if (!seine_string_set_add(&self->lineages, seine_whole_text(""))) return seine_no_memory(err);
    SEINE_TRY(seine_tree_add(self->tree, 1, 0, "no rank", err));
    SEINE_TRY(seine_tree_name(self->tree, ROOT, seine_whole_text("root"), err));
    SEINE_TRY(seine_rows_visit(path, stop, take_row, self, err));
    if (seine_n_taxa(self->tree) == ROOT)
        return seine_fail(
            err,
            "%s: has no lineage such as d__Bacteria;p__Bacillota; a taxonomy is a table "
            "of genomes and lineages, or a folder with nodes.dmp and names.dmp",
            path);
    return give_taxids(self, err);
}

seine_status seine_read_lineage_table(const char *path, seine_stop stop, seine_taxon_tree *tree,
                                      seine_matcher *matcher, seine_error *err) {
    reading self = {.tree = tree, .matcher = matcher, .column = SEINE_MOST_ROW_CELLS};
    seine_status status = read_table(&self, path, stop, err);
    seine_string_set_free(&self.lineages);
    seine_buffer_free(&self.lineage);
    return status;
}
