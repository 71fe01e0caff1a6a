#include "src/index/index_file.h"

#include <inttypes.h>
#include <stdlib.h>

#include "src/base/checksum.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
               "structs are written as they lie in memory");
_Static_assert(sizeof(seine_index_header) == 136, "the header has no padding");

enum { CHECKED_BYTES = SEINE_HEADER_BYTES - sizeof(uint64_t) };

static const char magic[8] = "\x89SEINE\r\n";
static const char *const section_names[SEINE_N_SECTIONS] = {
    "main tier", "overflow tier", "sketches", "genome table", "names", "blacklist"};

typedef struct {
    uint64_t offset, chunk;
} place;

/* SEINE_N_SECTIONS gives the place of the checksums. */
static place start_of(const seine_index_header *header, int section) {
    place start = {SEINE_HEADER_BYTES, 0};
    for (int i = 0; i < section; i++) {
        start.offset += header->section_bytes[i];
        start.chunk += seine_div_up(header->section_bytes[i], SEINE_CHUNK_BYTES);
    }
    return start;
}

uint64_t seine_index_file_bytes(const seine_index_header *header) {
    place end = start_of(header, SEINE_N_SECTIONS);
    return end.offset + end.chunk * sizeof(uint64_t);
}

bool seine_is_index_file(const char *path) {
    seine_input input;
    seine_error unused;
    char start[sizeof magic];
    bool found = !seine_input_open(path, (seine_stop){0}, &input, &unused) && input.regular &&
                 !seine_read_at(input.fd, path, start, sizeof start, 0, &unused) &&
                 memcmp(start, magic, sizeof magic) == 0;
    seine_input_close(&input);
    return found;
}

/* Sizes are checked before anything is allocated for them. */
static seine_status check_sizes(const seine_index_file *file, uint64_t file_bytes,
                                seine_error *err) {
    const seine_index_header *header = &file->header;
    const uint64_t *sizes = header->section_bytes;
    bool sound = header->n_genomes <= SEINE_MAX_GENOMES;
    for (int i = 0; i < SEINE_N_SECTIONS; i++)
        sound = sound && sizes[i] <= SEINE_MAX_SECTION_BYTES;
    if (!sound) return seine_fail(err, "%s: a count in the header is past the limit", file->name);
    if (sizes[SEINE_SECTION_MAIN] % SEINE_BLOCK_BYTES ||
        sizes[SEINE_SECTION_OVERFLOW] % SEINE_BLOCK_BYTES ||
        sizes[SEINE_SECTION_SKETCHES] !=
            header->n_genomes * header->sketch_size * sizeof(uint16_t) ||
        sizes[SEINE_SECTION_GENOMES] != header->n_genomes * sizeof(seine_genome_counts) ||
        sizes[SEINE_SECTION_BLACKLIST] % sizeof(uint64_t))
        return seine_fail(err, "%s: damaged: the header's sizes do not agree", file->name);
    uint64_t expected = seine_index_file_bytes(header);
    if (file_bytes == expected) return SEINE_OK;
    return seine_fail(err, "%s: %s: it has %" PRIu64 " bytes and its header says %" PRIu64,
                      file->name, file_bytes < expected ? "truncated" : "damaged", file_bytes,
                      expected);
}

static seine_status read_header(seine_index_file *file, uint64_t file_bytes, seine_error *err) {
    char page[SEINE_HEADER_BYTES] = {0};
    SEINE_TRY(
        seine_read_at(file->fd, file->name, page, seine_min(sizeof page, file_bytes), 0, err));
    if (!file_bytes || memcmp(page, magic, seine_min(sizeof magic, file_bytes)) != 0)
        return seine_fail(err, "%s: not a seine index (`seine build` makes one)", file->name);
    if (file_bytes < sizeof page)
        return seine_fail(err, "%s: truncated: the index ends inside its header", file->name);
    memcpy(&file->header, page, sizeof file->header);
    uint64_t stored;
    memcpy(&stored, page + CHECKED_BYTES, sizeof stored);
    bool intact = stored == seine_checksum(page, CHECKED_BYTES, 0);
    if (file->header.version > SEINE_FORMAT_VERSION)
        return seine_fail(err,
                          "%s: index format version %u is newer than this seine, which reads %d%s",
                          file->name, file->header.version, SEINE_FORMAT_VERSION,
                          intact ? "" : " (or the header is damaged)");
    if (!intact || file->header.version != SEINE_FORMAT_VERSION)
        return seine_fail(err, "%s: damaged: the header fails its checksum", file->name);
    return check_sizes(file, file_bytes, err);
}

seine_status seine_index_file_begin(seine_index_file *file, seine_error *err) {
    file->n_chunks = start_of(&file->header, SEINE_N_SECTIONS).chunk;
    file->checksums = calloc(file->n_chunks + 1, sizeof *file->checksums);
    return file->checksums ? SEINE_OK : seine_no_memory(err);
}

seine_status seine_index_file_open(seine_index_file *file, const seine_input *input,
                                   seine_error *err) {
    *file = (seine_index_file){.fd = input->fd, .name = input->name};
    if (!input->regular)
        return seine_fail(err, "%s: an index must be a file, not a pipe", file->name);
    SEINE_TRY(read_header(file, input->size_bytes, err));
    SEINE_TRY(seine_index_file_begin(file, err));
    /* In steps, so that a sparse file with a huge header is refused before memory is spent. */
    uint64_t offset = start_of(&file->header, SEINE_N_SECTIONS).offset;
    bool written = true;
    for (uint64_t at = 0; at < file->n_chunks && written; at += SEINE_CHUNK_BYTES) {
        uint64_t n = seine_min(file->n_chunks - at, SEINE_CHUNK_BYTES);
        SEINE_TRY(
            seine_read_at(file->fd, file->name, file->checksums + at, 8 * n, offset + 8 * at, err));
        written = n == 1 || (file->checksums[at] | file->checksums[at + 1]);
    }
    if (!written || seine_checksum(file->checksums, 8 * file->n_chunks, 0) !=
                        file->header.checksum_of_checksums)
        return seine_fail(err, "%s: damaged: the checksum table fails its own checksum",
                          file->name);
    return SEINE_OK;
}

seine_status seine_index_file_end(seine_index_file *file, seine_error *err) {
    size_t size = file->n_chunks * sizeof *file->checksums;
    memcpy(file->header.magic, magic, sizeof magic);
    file->header.version = SEINE_FORMAT_VERSION;
    file->header.checksum_of_checksums = seine_checksum(file->checksums, size, 0);
    char page[SEINE_HEADER_BYTES] = {0};
    memcpy(page, &file->header, sizeof file->header);
    uint64_t checksum = seine_checksum(page, CHECKED_BYTES, 0);
    memcpy(page + CHECKED_BYTES, &checksum, sizeof checksum);
    SEINE_TRY(seine_write_at(file->fd, file->name, file->checksums, size,
                             start_of(&file->header, SEINE_N_SECTIONS).offset, err));
    return seine_write_at(file->fd, file->name, page, sizeof page, 0, err);
}

void seine_index_file_free(seine_index_file *file) {
    free(file->checksums);
    file->checksums = NULL;
}

/* A chunk at a time, so that it is checked while it is in cache. */
seine_status seine_index_file_read(const seine_index_file *file, seine_section section,
                                   uint64_t offset, void *to, size_t size, seine_error *err) {
    place start = start_of(&file->header, (int)section);
    for (size_t at = 0; at < size; at += SEINE_CHUNK_BYTES) {
        size_t part = seine_min(size - at, SEINE_CHUNK_BYTES);
        uint64_t chunk = start.chunk + (offset + at) / SEINE_CHUNK_BYTES,
                 where = start.offset + offset + at;
        SEINE_TRY(seine_read_at(file->fd, file->name, (char *)to + at, part, where, err));
        if (seine_checksum((char *)to + at, part, chunk) != file->checksums[chunk])
            return seine_fail(err,
                              "%s: damaged: the chunk at byte %" PRIu64 " (%s) fails its checksum",
                              file->name, where, section_names[section]);
    }
    return SEINE_OK;
}

seine_status seine_index_file_write(seine_index_file *file, seine_section section, uint64_t offset,
                                    const void *from, size_t size, seine_error *err) {
    place start = start_of(&file->header, (int)section);
    for (size_t at = 0; at < size; at += SEINE_CHUNK_BYTES) {
        uint64_t chunk = start.chunk + (offset + at) / SEINE_CHUNK_BYTES;
        file->checksums[chunk] =
            seine_checksum((const char *)from + at, seine_min(size - at, SEINE_CHUNK_BYTES), chunk);
    }
    return seine_write_at(file->fd, file->name, from, size, start.offset + offset, err);
}
