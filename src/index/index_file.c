#include "src/index/index_file.h"

#include <inttypes.h>
#include <stdlib.h>

#include "src/base/checksum.h"

enum { WRITTEN_AT_ONCE = 4 << 20 };

bool seine_is_index_file(const char *path) {
    seine_input input;
    seine_error unused;
    char start[sizeof seine_index_magic];
    bool found = !seine_input_open(path, (seine_stop){0}, &input, &unused) && input.regular &&
                 !seine_read_at(input.fd, path, start, sizeof start, 0, &unused) &&
                 memcmp(start, seine_index_magic, sizeof start) == 0;
    seine_input_close(&input);
    return found;
}

/* Sizes are checked against the file's before anything is allocated for them. */
static seine_status read_header(seine_index_file *file, uint64_t file_bytes, seine_error *err) {
    char page[SEINE_HEADER_BYTES] = {0};
    SEINE_TRY(
        seine_read_at(file->fd, file->name, page, seine_min(sizeof page, file_bytes), 0, err));
    if (!file_bytes ||
        memcmp(page, seine_index_magic, seine_min(sizeof seine_index_magic, file_bytes)) != 0)
        return seine_fail(err, "%s: not a seine index (`seine build` makes one)", file->name);
    if (file_bytes < sizeof page)
        return seine_fail(err, "%s: truncated: the index ends inside its header", file->name);
    SEINE_TRY(seine_directory_parse(&file->directory, file->name, page, err));
    uint64_t expected = seine_directory_file_bytes(&file->directory);
    if (file_bytes == expected) return SEINE_OK;
    return seine_fail(err, "%s: %s: it has %" PRIu64 " bytes and its header says %" PRIu64,
                      file->name, file_bytes < expected ? "truncated" : "damaged", file_bytes,
                      expected);
}

seine_status seine_index_file_begin(seine_index_file *file, seine_error *err) {
    file->checksums = calloc(file->directory.n_pages + 1, sizeof *file->checksums);
    return file->checksums ? SEINE_OK : seine_no_memory(err);
}

seine_status seine_index_file_open(seine_index_file *file, const seine_input *input,
                                   seine_error *err) {
    *file = (seine_index_file){.fd = input->fd, .name = input->name};
    if (!input->regular)
        return seine_fail(err, "%s: an index must be a file, not a pipe", file->name);
    SEINE_TRY(read_header(file, input->size_bytes, err));
    SEINE_TRY(seine_index_file_begin(file, err));
    /* In steps, so that a sparse file with a huge header is refused before memory is spent: no real
     * table has two zeros in a row. */
    uint64_t offset = file->directory.checksums_offset, n_pages = file->directory.n_pages;
    bool written = true;
    for (uint64_t at = 0; at < n_pages && written; at += SEINE_INDEX_PAGE_BYTES) {
        uint64_t n = seine_min(n_pages - at, SEINE_INDEX_PAGE_BYTES);
        SEINE_TRY(
            seine_read_at(file->fd, file->name, file->checksums + at, 8 * n, offset + 8 * at, err));
        written = n == 1 || (file->checksums[at] | file->checksums[at + 1]);
    }
    if (!written ||
        seine_checksum(file->checksums, 8 * n_pages, 0) != file->directory.checksum_of_checksums)
        return seine_fail(err, "%s: damaged: the checksum table fails its own checksum",
                          file->name);
    return SEINE_OK;
}

seine_status seine_index_file_end(seine_index_file *file, seine_error *err) {
    size_t size = file->directory.n_pages * sizeof *file->checksums;
    file->directory.checksum_of_checksums = seine_checksum(file->checksums, size, 0);
    char page[SEINE_HEADER_BYTES];
    seine_directory_print(&file->directory, page);
    SEINE_TRY(seine_write_at(file->fd, file->name, file->checksums, size,
                             file->directory.checksums_offset, err));
    return seine_write_at(file->fd, file->name, page, sizeof page, 0, err);
}

void seine_index_file_free(seine_index_file *file) {
    free(file->checksums);
    file->checksums = NULL;
}

seine_status seine_index_file_check_page(const seine_index_file *file, seine_section section,
                                         uint64_t offset, const void *bytes, seine_error *err) {
    const seine_section_entry *entry = file->directory.sections + section;
    uint64_t page = file->directory.first_pages[section] + offset / SEINE_INDEX_PAGE_BYTES;
    size_t size = seine_min(entry->size_bytes - offset, SEINE_INDEX_PAGE_BYTES);
    if (seine_checksum(bytes, size, page) == file->checksums[page]) return SEINE_OK;
    return seine_fail(err, "%s: damaged: the page at byte %" PRIu64 " (%s) fails its checksum",
                      file->name, entry->offset + offset, entry->tag);
}

/* A page at a time, so that it is checked while it is in cache. */
seine_status seine_index_file_read(const seine_index_file *file, seine_section section,
                                   uint64_t offset, void *to, size_t size, seine_error *err) {
    char whole[SEINE_INDEX_PAGE_BYTES];
    for (size_t done = 0, part; done < size; done += part) {
        uint64_t skipped = (offset + done) % SEINE_INDEX_PAGE_BYTES,
                 start = offset + done - skipped;
        size_t page_bytes = seine_min(seine_section_bytes(file, section) - start, sizeof whole);
        part = seine_min(size - done, page_bytes - skipped);
        char *own = (char *)to + done, *page = part == page_bytes ? own : whole;
        SEINE_TRY(seine_read_at(file->fd, file->name, page, page_bytes,
                                file->directory.sections[section].offset + start, err));
        SEINE_TRY(seine_index_file_check_page(file, section, start, page, err));
        if (part != page_bytes) memcpy(own, whole + skipped, part);
    }
    return SEINE_OK;
}

seine_status seine_index_file_write(seine_index_file *file, seine_section section, uint64_t offset,
                                    const void *from, size_t size, seine_error *err) {
    for (size_t at = 0; at < size; at += SEINE_INDEX_PAGE_BYTES) {
        uint64_t page =
            file->directory.first_pages[section] + (offset + at) / SEINE_INDEX_PAGE_BYTES;
        file->checksums[page] = seine_checksum((const char *)from + at,
                                               seine_min(size - at, SEINE_INDEX_PAGE_BYTES), page);
    }
    return seine_write_at(file->fd, file->name, from, size,
                          file->directory.sections[section].offset + offset, err);
}

seine_status seine_section_writer_flush(seine_section_writer *writer, seine_index_file *file,
                                        seine_section section, seine_error *err) {
    seine_buffer *waiting = &writer->waiting;
    SEINE_TRY(seine_buffer_check(waiting, err));
    size_t size = waiting->size;
    if (writer->n_written + size < seine_section_bytes(file, section))
        size = size < WRITTEN_AT_ONCE ? 0 : size / SEINE_INDEX_PAGE_BYTES * SEINE_INDEX_PAGE_BYTES;
    if (!size) return SEINE_OK;
    SEINE_TRY(seine_index_file_write(file, section, writer->n_written, waiting->data, size, err));
    writer->n_written += size;
    waiting->size -= size;
    memmove(waiting->data, waiting->data + size, waiting->size);
    return SEINE_OK;
}

static seine_status check_padding_before(const seine_index_file *file, uint64_t end,
                                         seine_error *err) {
    uint64_t start = SEINE_HEADER_BYTES;
    for (int section = 0; section < SEINE_MAX_SECTIONS; section++) {
        const seine_section_entry *entry = file->directory.sections + section;
        if (entry->offset < end) start = seine_max(start, entry->offset + entry->size_bytes);
    }
    char padding[SEINE_INDEX_PAGE_BYTES];
    SEINE_TRY(seine_read_at(file->fd, file->name, padding, end - start, start, err));
    for (uint64_t at = start; at < end; at++)
        if (padding[at - start])
            return seine_fail(err, "%s: damaged: the padding at byte %" PRIu64 " is not zero",
                              file->name, at);
    return SEINE_OK;
}

seine_status seine_index_file_check_padding(const seine_index_file *file, seine_error *err) {
    for (int section = 0; section < SEINE_MAX_SECTIONS; section++)
        if (seine_has_section(&file->directory, (seine_section)section))
            SEINE_TRY(check_padding_before(file, file->directory.sections[section].offset, err));
    return check_padding_before(file, file->directory.checksums_offset, err);
}
