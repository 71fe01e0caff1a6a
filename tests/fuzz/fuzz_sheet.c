/* Any file is refused as a sheet, or gives rows that are safe to make file names from. */
#include "src/io/lines.h"
#include "src/reads/sheet.h"
#include "tests/fuzz/memory_file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    seine_error err;
    seine_buffer rows = {0};
    char *text = NULL;
    if (!seine_lines_read(as_file(data, size), 1 << 20, &text, &err) &&
        !seine_sheet_parse(text, "sheet", &rows, &err)) {
        const seine_sheet_row *row = SEINE_ITEMS(seine_sheet_row, rows);
        for (size_t i = 0; i < SEINE_COUNT(seine_sheet_row, rows); i++)
            if (!*row[i].sample || *row[i].sample == '.' || strchr(row[i].sample, '/') ||
                !*row[i].paths[0])
                abort();
    }
    seine_buffer_free(&rows);
    free(text);
    return 0;
}
