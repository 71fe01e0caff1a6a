#include "src/taxonomy/taxid_map.h"

#include <strings.h>

#include "src/taxonomy/rows.h"

typedef struct {
    seine_matcher *matcher;
    unsigned taxid_column, name_columns[2];
    bool is_past_first_row, has_taxids;
} reading;

/* 0 for none. A data frame writes whole numbers as 562.0 if any cell is empty. */
static bool parse_taxid(const char *cell, uint32_t *taxid) {
    uint64_t value = 0;
    const char *at = cell;
    for (; *at >= '0' && *at <= '9' && value <= UINT32_MAX; at++)
        value = 10 * value + (uint64_t)(*at - '0');
    if (at > cell && *at == '.' && at[1] == '0' && !at[2]) at += 2;
    *taxid = (uint32_t)value;
    return (!*at && value <= UINT32_MAX) || !strcasecmp(cell, "NA") || !strcasecmp(cell, "N/A");
}

static bool take_header(reading *self, const seine_table_row *row) {
    static const char *const taxids[] = {"taxid",       "tax_id",     "taxon_id",
                                         "taxonomy_id", "ncbi_taxid", NULL};
    static const char *const versions[] = {"accession_version", "assembly_accession", NULL};
    unsigned column = seine_find_column(row, taxids);
    if (column >= row->n_cells || (row->is_comment && row->separator == ' ')) return false;
    self->taxid_column = column;
    self->name_columns[0] = column ? 0 : 1;
    self->name_columns[1] = seine_find_column(row, versions);
    return true;
}

/* Files that were joined have a header each. */
static seine_status take_row(void *user, const seine_table_row *row, seine_error *err) {
    reading *self = user;
    const char *cell = seine_row_cell(row, self->taxid_column);
    uint32_t taxid;
    bool is_number = parse_taxid(cell, &taxid), is_first = !self->is_past_first_row;
    bool is_header = !(is_number && taxid) && take_header(self, row);
    self->is_past_first_row |= is_header || !row->is_comment;
    if (is_header || row->is_comment) return SEINE_OK;
    /* A header with headings that are not known. */
    if (!is_number && is_first && (*cell < '0' || *cell > '9')) return SEINE_OK;
    if (!is_number)
        return seine_fail(err, "'%.80s' in column %u is not a taxid", cell, self->taxid_column + 1);
    self->has_taxids |= taxid != 0;
    for (unsigned i = 0; i < 2 && taxid; i++)
        if (self->name_columns[i] < row->n_cells)
            seine_matcher_offer(self->matcher, row->cells[self->name_columns[i]], taxid);
    return SEINE_OK;
}

seine_status seine_read_taxid_map(const char *path, seine_stop stop, seine_matcher *matcher,
                                  seine_error *err) {
    reading self = {
        .matcher = matcher, .taxid_column = 1, .name_columns = {0, SEINE_MOST_ROW_CELLS}};
    SEINE_TRY(seine_rows_visit(path, stop, take_row, &self, err));
    if (self.has_taxids) return SEINE_OK;
    return seine_fail(err, "%s: has no taxids; each row needs a name and then a taxid", path);
}
