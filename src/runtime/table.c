#include "src/runtime/table.h"

#include <stdlib.h>

#include "kernels/math/column_block.h"
#include "src/base/pages.h"

/* A thread takes blocks of at least this many rows at a time. */
enum { LEAST_SHARE_ROWS = 1 << 16 };

typedef struct {
    seine_table table;
    seine_text blocks; /* mapped; the texts point into it */
    uint64_t *cells;   /* one column after another */
    seine_table_column columns[];
} owned_table;

/* A place between two blocks. */
typedef struct {
    size_t offset, row;
} boundary;

typedef struct {
    const owned_table *table;
    const boundary *shares;
} copying;

void seine_add_row_as_block(const seine_column *columns, unsigned n_columns,
                            const seine_value *cells, seine_buffer *out) {
    size_t begin = out->size;
    seine_column_block block = {.size_bytes = sizeof block + n_columns * sizeof(uint64_t),
                                .n_rows = 1,
                                .cell_bytes = sizeof(uint64_t)};
    seine_buffer_add(out, &block, sizeof block);
    for (unsigned i = 0; i < n_columns; i++) {
        uint64_t cell = cells[i].integer;
        if (columns[i].type == SEINE_TEXTS && cells[i].text.bytes) {
            cell = block.size_bytes;
            block.size_bytes += cells[i].text.size + 1;
        }
        seine_buffer_add(out, &cell, sizeof cell);
    }
    for (unsigned i = 0; i < n_columns; i++) {
        if (columns[i].type != SEINE_TEXTS || !cells[i].text.bytes) continue;
        seine_buffer_add(out, cells[i].text.bytes, cells[i].text.size);
        seine_buffer_add_char(out, '\0');
    }
    if (!out->failed) memcpy(out->data + begin, &block, sizeof block);
}

/* Blocks are not aligned. */
static seine_column_block block_at(const char *bytes) {
    seine_column_block block;
    memcpy(&block, bytes, sizeof block);
    return block;
}

static void copy_block(const owned_table *self, const char *bytes, size_t first_row) {
    seine_column_block block = block_at(bytes);
    const char *from = bytes + sizeof block;
    for (size_t i = 0; i < self->table.n_columns; i++) {
        uint64_t *to = self->cells + i * self->table.n_rows + first_row;
        uint64_t base = self->columns[i].type == SEINE_TEXTS ? (uintptr_t)bytes : 0;
        for (uint32_t row = 0; row < block.n_rows; row++, from += block.cell_bytes) {
            uint32_t narrow;
            memcpy(&narrow, from, sizeof narrow);
            uint64_t cell = narrow;
            if (block.cell_bytes == sizeof cell) memcpy(&cell, from, sizeof cell);
            to[row] = cell ? base + cell : 0;
        }
    }
}

static void pass_block(boundary *at, seine_text blocks) {
    seine_column_block block = block_at(blocks.bytes + at->offset);
    at->offset += block.size_bytes;
    at->row += block.n_rows;
}

static seine_status copy_share(const seine_iteration *at, seine_error *err) {
    (void)err;
    const copying *self = at->shared;
    const boundary *share = self->shares + at->item;
    for (boundary next = *share; next.offset < share[1].offset;
         pass_block(&next, self->table->blocks))
        copy_block(self->table, self->table->blocks.bytes + next.offset, next.row);
    return SEINE_OK;
}

static size_t cells_bytes(const seine_table *table) {
    return table->n_rows * table->n_columns * sizeof(uint64_t) + 1;
}

static seine_status fill(owned_table *self, seine_context *context, seine_buffer *shares,
                         seine_error *err) {
    boundary at = {0};
    seine_buffer_add(shares, &at, sizeof at);
    while (at.offset < self->blocks.size) {
        for (size_t end = at.row + LEAST_SHARE_ROWS; at.row < end && at.offset < self->blocks.size;)
            pass_block(&at, self->blocks);
        seine_buffer_add(shares, &at, sizeof at);
    }
    SEINE_TRY(seine_buffer_check(shares, err));
    self->table.n_rows = at.row;
    if (!(self->cells = seine_pages_alloc(cells_bytes(&self->table)))) return seine_no_memory(err);
    for (size_t i = 0; i < self->table.n_columns; i++)
        self->columns[i].integers = self->cells + i * at.row;
    seine_loop loop = {.n_items = SEINE_COUNT(boundary, *shares) - 1,
                       .n_threads = context->n_threads,
                       .body = copy_share,
                       .shared =
                           &(copying){.table = self, .shares = SEINE_ITEMS(boundary, *shares)}};
    return seine_parallel_for(&context->threads, &loop, err);
}

seine_status seine_table_make(seine_context *context, const seine_column *columns,
                              unsigned n_columns, int fd, seine_table **table, seine_error *err) {
    owned_table *self = calloc(1, sizeof *self + n_columns * sizeof *self->columns);
    if (!self) return seine_no_memory(err);
    self->table = (seine_table){.n_columns = n_columns, .columns = self->columns};
    for (unsigned i = 0; i < n_columns; i++)
        self->columns[i] = (seine_table_column){.name = columns[i].name, .type = columns[i].type};
    size_t size = fd < 0 ? 0 : (size_t)lseek(fd, 0, SEEK_END);
    void *bytes = size ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0) : NULL;
    if (bytes != MAP_FAILED) self->blocks = (seine_text){.bytes = bytes, .size = size};
    seine_buffer shares = {0};
    seine_status status =
        bytes == MAP_FAILED ? seine_no_memory(err) : fill(self, context, &shares, err);
    seine_buffer_free(&shares);
    if (status) seine_table_free(&self->table);
    *table = status ? NULL : &self->table;
    return status;
}

void seine_table_free(seine_table *table) {
    const owned_table *self = (const owned_table *)table;
    if (!self) return;
    if (self->blocks.size) munmap((void *)self->blocks.bytes, self->blocks.size);
    seine_pages_free(self->cells, cells_bytes(table));
    free(table);
}

const seine_table_column *seine_table_find(const seine_table *table, const char *name) {
    for (size_t i = 0; i < table->n_columns; i++)
        if (!strcmp(table->columns[i].name, name)) return table->columns + i;
    return NULL;
}
