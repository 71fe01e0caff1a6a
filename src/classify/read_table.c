#include "src/classify/read_table.h"

#include "kernels/backend/kraken.h"
#include "kernels/math/column_block.h"

static const seine_column COLUMNS[] = {{"name", SEINE_TEXTS},
                                       {"taxid", SEINE_INTEGERS},
                                       {"length", SEINE_INTEGERS},
                                       {"mate_length", SEINE_INTEGERS},
                                       {"hits", SEINE_TEXTS}};
enum { N_COLUMNS = sizeof COLUMNS / sizeof *COLUMNS };

seine_sink seine_read_sink(seine_table **table) {
    return (seine_sink){.columns = COLUMNS, .n_columns = N_COLUMNS, .table = table};
}

/* Copies a string to the end of the block, and gives its cell. */
static uint64_t move_text(const char **from, char *bytes, seine_column_block *block) {
    uint64_t cell = block->size_bytes;
    size_t size = strlen(*from) + 1;
    memcpy(bytes + cell, *from, size);
    *from += size;
    block->size_bytes += size;
    return cell;
}

void seine_add_read_rows(seine_text calls, uint32_t n_rows, seine_buffer *rows) {
    size_t column_bytes = n_rows * sizeof(uint64_t);
    seine_column_block block = {.size_bytes = sizeof block + N_COLUMNS * column_bytes,
                                .n_rows = n_rows,
                                .cell_bytes = sizeof(uint64_t)};
    char *bytes = seine_buffer_room(rows, block.size_bytes + calls.size);
    if (!bytes) return;
    const char *at = calls.bytes;
    for (size_t row = 0; row < n_rows; row++) {
        seine_call_row call;
        memcpy(&call, at, sizeof call);
        at += sizeof call;
        uint64_t name = move_text(&at, bytes, &block), hits = move_text(&at, bytes, &block);
        uint64_t cells[N_COLUMNS] = {name, call.taxid, call.lengths[0], call.lengths[1], hits};
        for (size_t i = 0; i < N_COLUMNS; i++)
            memcpy(bytes + sizeof block + i * column_bytes + row * sizeof *cells, cells + i,
                   sizeof *cells);
    }
    memcpy(bytes, &block, sizeof block);
    rows->size += block.size_bytes;
}
