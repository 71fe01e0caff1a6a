#include "src/classify/read_table.h"

#include "kernels/backend/kraken.h"

static const seine_column COLUMNS[] = {{"name", SEINE_TEXTS},
                                       {"taxid", SEINE_INTEGERS},
                                       {"length", SEINE_INTEGERS},
                                       {"mate_length", SEINE_INTEGERS},
                                       {"hits", SEINE_TEXTS}};

seine_sink seine_read_sink(seine_table **table) {
    return (seine_sink){
        .columns = COLUMNS, .n_columns = sizeof COLUMNS / sizeof *COLUMNS, .table = table};
}

void seine_add_read_rows(const seine_sink *sink, seine_text calls, seine_buffer *rows) {
    for (const char *at = calls.bytes; at < calls.bytes + calls.size;) {
        seine_call_row row;
        memcpy(&row, at, sizeof row);
        seine_value name = seine_text_value(at + sizeof row),
                    hits = seine_text_value(name.text.bytes + name.text.size + 1);
        const seine_value cells[] = {name,
                                     {.integer = row.taxid},
                                     {.integer = row.lengths[0]},
                                     {.integer = row.lengths[1]},
                                     hits};
        seine_sink_add_row(sink, cells, rows);
        at = hits.text.bytes + hits.text.size + 1;
    }
}
