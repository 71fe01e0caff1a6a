/* A read's row of `query`'s table. The host's route and the device's write it with this code. A
 * null `out` only counts. */
#ifndef SEINE_TEXT_TABLE_LINE_H
#define SEINE_TEXT_TABLE_LINE_H

#include "kernels/backend/records.h"
#include "kernels/math/cells.h"
#include "kernels/math/column_block.h"

/* Three numbers of ten digits, four tabs and a line end. */
enum { SEINE_TABLE_LINE_EXTRA_BYTES = 35 };

typedef struct {
    seine_name name;
    uint32_t n_letters, n_kmers, n_hits;
} seine_table_line;

/* The host's short cut for names of printable ASCII, eight bytes at a time. */
SEINE_INLINE bool seine_copy_plain_name(char *out, seine_name name) {
#ifdef __CUDA_ARCH__
    return false;
#else
    const uint64_t each = 0x0101010101010101ULL;
    if (name.size < 8 || seine_misleads_as_first(name.bytes[0], name.size)) return false;
    for (uint32_t done = 0; done < name.size; done += 8) {
        uint64_t at = seine_min(done, name.size - 8), bytes;
        __builtin_memcpy(&bytes, name.bytes + at, sizeof bytes);
        if ((bytes | (bytes + each) | (bytes - ' ' * each)) & 0x80 * each) return false;
        if (out) __builtin_memcpy(out + at, &bytes, sizeof bytes);
    }
    return true;
#endif
}

/* Returns the size of the name as that form has it. Columns escape only NUL, which would end it. */
SEINE_INLINE uint32_t seine_put_name(char *out, seine_name name, seine_table_form form) {
    if (seine_copy_plain_name(out, name)) return name.size;
    uint32_t size = 0;
    for (uint32_t i = 0, n_plain = 0; i < name.size; i++) {
        if (!n_plain)
            n_plain = form == SEINE_TABLE_COLUMNS ? name.bytes[i] != 0
                                                  : seine_plain_bytes(name.bytes, name.size, i);
        if (n_plain) {
            if (out) out[size] = name.bytes[i];
            size++;
            n_plain--;
        } else {
            if (out) seine_write_escape(out + size, name.bytes[i]);
            size += SEINE_ESCAPE_BYTES;
        }
    }
    return size;
}

/* These put something at out[size], and return the size after it. */

SEINE_INLINE uint32_t seine_put_char(char *out, uint32_t size, char c) {
    if (out) out[size] = c;
    return size + 1;
}

SEINE_INLINE uint32_t seine_put_number(char *out, uint32_t size, uint64_t value) {
    unsigned n_digits = seine_count_digits(value);
    if (out) seine_write_digits(out + size, value, n_digits);
    return size + n_digits;
}

SEINE_INLINE uint32_t seine_put_bytes(char *out, uint32_t size, seine_name text) {
    for (uint32_t i = 0; out && i < text.size; i++)
        out[size + i] = text.bytes[i];
    return size + text.size;
}

/* Where a block of columns has the text of the last cell, which all its rows share. */
SEINE_INLINE uint64_t seine_last_cell_offset(const seine_tabulate_job *job) {
    return sizeof(seine_column_block) +
           sizeof(uint32_t) * (job->last_cell.size ? 5 : 4) * job->fragments.n_fragments;
}

/* What comes before the first read's text. */
SEINE_INLINE uint64_t seine_table_head_bytes(const seine_tabulate_job *job) {
    return job->form == SEINE_TABLE_COLUMNS ? seine_last_cell_offset(job) + job->last_cell.size + 1
                                            : 0;
}

/* For a table of that size, which fits the job's output. */
SEINE_INLINE void seine_put_table_head(const seine_tabulate_job *job, uint64_t size_bytes) {
    if (job->form != SEINE_TABLE_COLUMNS) return;
    seine_column_block block = {size_bytes, job->fragments.n_fragments, sizeof(uint32_t)};
    *(seine_column_block *)job->out = block;
    char *text = job->out + seine_last_cell_offset(job);
    text[seine_put_bytes(text, 0, job->last_cell)] = '\0';
}

/* Puts the read's text at `out`, in the job's output, and returns its size. */
SEINE_INLINE uint32_t seine_put_table_line(const seine_tabulate_job *job, char *out, uint32_t read,
                                           seine_table_line line) {
    uint32_t size = seine_put_name(out, line.name, job->form);
    if (job->form == SEINE_TABLE_LINES) {
        size = seine_put_number(out, seine_put_char(out, size, '\t'), line.n_letters);
        size = seine_put_number(out, seine_put_char(out, size, '\t'), line.n_kmers);
        size = seine_put_number(out, seine_put_char(out, size, '\t'), line.n_hits);
        if (job->last_cell.size)
            size = seine_put_bytes(out, seine_put_char(out, size, '\t'), job->last_cell);
        return seine_put_char(out, size, '\n');
    }
    if (out) {
        uint32_t *cells = (uint32_t *)(job->out + sizeof(seine_column_block)) + read;
        uint64_t n_rows = job->fragments.n_fragments;
        cells[0] = (uint32_t)(out - job->out);
        cells[n_rows] = line.n_letters;
        cells[2 * n_rows] = line.n_kmers;
        cells[3 * n_rows] = line.n_hits;
        if (job->last_cell.size) cells[4 * n_rows] = (uint32_t)seine_last_cell_offset(job);
    }
    return seine_put_char(out, size, '\0');
}

#endif
