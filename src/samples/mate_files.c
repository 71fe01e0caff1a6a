#include "src/samples/mate_files.h"

#include <ctype.h>
#include <stdlib.h>

#include "kernels/math/mates.h"
#include "src/io/file_kind.h"

/* A read name that starts more files than this does not say which of them are mates. */
enum { MOST_WITH_ONE_NAME = 64 };

typedef struct file {
    const char *path;
    uint64_t size_bytes;
    struct file *mate;
    bool is_second, is_guess, is_bam;
    unsigned named;   /* the mate that its name says */
    char header[512]; /* the first, without its mark; empty if it cannot be seen */
} file;

unsigned seine_mate_in_file_name(const char *path) {
    unsigned mate = 0;
    for (const char *at = basename(path); (at = strpbrk(at, "_.-")); at++)
        if (at[1] == 'R' && (at[2] == '1' || at[2] == '2') && strchr("_.-", at[3]))
            mate = (unsigned)(at[2] - '0');
    return mate;
}

static void read_header(file *self) {
    self->is_bam = seine_named_as_bam(self->path);
    if (self->is_bam || self->size_bytes == SEINE_STREAM_SIZE) return;
    seine_sniffed start;
    seine_error unused; /* what is wrong with the file is told when it is read */
    (void)seine_sniff(self->path, sizeof self->header, (seine_stop){0}, &start, &unused);
    self->is_bam = start.kind == SEINE_FILE_BAM;
    seine_text header = seine_sniffed_header(&start, 0);
    if (!self->is_bam)
        memcpy(self->header, header.bytes, seine_min(header.size, sizeof self->header - 1));
    seine_buffer_free(&start.text);
}

static seine_name header_of(const file *self) {
    return (seine_name){.bytes = self->header, .size = (uint32_t)strlen(self->header)};
}

/* As in a_1.fq or a_R2_001.fq. */
static bool may_number_mate(const char *path, size_t at) {
    return at && (path[at] == '1' || path[at] == '2') &&
           (!isalnum((unsigned char)path[at - 1]) || toupper((unsigned char)path[at - 1]) == 'R');
}

static bool are_named_as_mates(const char *first, const char *second) {
    size_t at = 0;
    while (first[at] && first[at] == second[at])
        at++;
    return may_number_mate(first, at) && first[at] == '1' && second[at] == '2' &&
           !strcmp(first + at + 1, second + at + 1);
}

/* MinKNOW numbers its chunks from 0, and its _1 and _2 would otherwise pass for mates. */
static bool is_numbered_zero(const char *path) {
    const char *last = strrchr(path, '_');
    return last && last[1] == '0' && last[2] == '.';
}

/* From the surest sign to the weakest. */
typedef enum { BY_R1_AND_R2, BY_NAMES_AND_HEADERS, BY_HEADERS, N_SIGNS } sign;

/* Simulators count each run's reads from the start, so two runs may share such a name. */
static bool share_plain_name(const file *first, const file *second) {
    seine_name one = header_of(first);
    return !seine_mate_number(one) && seine_have_one_name(one, header_of(second)) &&
           !seine_sra_spot_end(one) && !strchr(first->header, ':');
}

static bool are_mates(const file *first, const file *second, sign by, bool are_chunks) {
    if (by != BY_HEADERS && !are_named_as_mates(first->path, second->path)) return false;
    if (by == BY_R1_AND_R2) return first->named == 1 && second->named == 2;
    if (!*first->header || (second->named && first->named >= second->named)) return false;
    seine_name one = header_of(first), other = header_of(second);
    if (!seine_headers_are_mates(one, other) || seine_are_same_mate(one, other)) return false;
    if (seine_mate_number(one) && seine_mate_number(other))
        return seine_mate_number(one) < seine_mate_number(other);
    uint64_t least = seine_min(first->size_bytes, second->size_bytes);
    return !are_chunks && (by == BY_NAMES_AND_HEADERS || !share_plain_name(first, second) ||
                           first->size_bytes + second->size_bytes - 2 * least <= least / 100);
}

/* Files that may be mates have the same hash, so only those are compared. */
typedef struct {
    uint64_t hash;
    file *file;
} candidate;

/* Of the path or of the first read's name, without the digits that may number a mate. */
static uint64_t hash_of(const file *self, sign by) {
    static const uint64_t prime = 0x100000001b3;
    seine_name name = seine_name_in(self->header, header_of(self).size);
    uint64_t hash = 0;
    for (size_t at = 0; by != BY_HEADERS && self->path[at]; at++)
        hash = (hash ^ (may_number_mate(self->path, at) ? 1 : (uint8_t)self->path[at])) * prime;
    for (uint32_t at = 0; by == BY_HEADERS && at < name.size; at++)
        hash = (hash ^ (seine_may_number_mate(name, at) ? 1 : (uint8_t)name.bytes[at])) * prime;
    return hash;
}

static int by_hash(const void *left, const void *right) {
    const candidate *a = left, *b = right;
    if (a->hash != b->hash) return a->hash < b->hash ? -1 : 1;
    return (a->file > b->file) - (a->file < b->file);
}

static void try_pair(file *first, file *second, sign by, bool are_chunks) {
    if (first->mate || second->mate || !are_mates(first, second, by, are_chunks)) return;
    first->mate = second;
    second->mate = first;
    second->is_second = true;
    first->is_guess = by == BY_HEADERS && share_plain_name(first, second);
}

static void pair(file *files, size_t count, candidate *sorted, sign by, bool are_chunks) {
    size_t n_left = 0;
    for (file *one = files; one < files + count; one++)
        if (!one->mate) sorted[n_left++] = (candidate){.hash = hash_of(one, by), .file = one};
    qsort(sorted, n_left, sizeof *sorted, by_hash);
    for (size_t first = 0, end = 0; first < n_left; first = end) {
        while (end < n_left && sorted[end].hash == sorted[first].hash)
            end++;
        if (by == BY_HEADERS && end - first > MOST_WITH_ONE_NAME) continue;
        for (size_t i = first; i < end; i++)
            for (size_t j = i + 1; j < end; j++) {
                try_pair(sorted[i].file, sorted[j].file, by, are_chunks);
                try_pair(sorted[j].file, sorted[i].file, by, are_chunks);
            }
    }
}

/* Pipes and empty files have no header to go by. A pipe and one other file are mates, as they are
 * for `filter`. */
static bool are_mates_unseen(const file *first, const file *second) {
    if (first->size_bytes == SEINE_STREAM_SIZE || second->size_bytes == SEINE_STREAM_SIZE)
        return true;
    return !*first->header && !*second->header && !first->is_bam &&
           are_named_as_mates(first->path, second->path);
}

seine_status seine_pair_files(const seine_listing *listing, seine_buffer *lanes, seine_error *err) {
    size_t count = seine_listing_count(listing);
    file *files = calloc(count, sizeof *files);
    candidate *sorted = files ? calloc(count, sizeof *sorted) : NULL;
    bool are_chunks = false;
    lanes->failed |= !sorted;
    for (size_t i = 0; sorted && i < count; i++) {
        const char *path = seine_listing_path(listing, i);
        files[i] = (file){.path = path,
                          .size_bytes = seine_listing_size(listing, i),
                          .named = seine_mate_in_file_name(path)};
        are_chunks |= is_numbered_zero(path);
        if (count > 1) read_header(files + i);
    }
    for (sign by = 0; sorted && by < N_SIGNS; by++)
        pair(files, count, sorted, by, are_chunks);
    if (sorted && count == 2 && !files->mate && are_mates_unseen(files, files + 1)) {
        files[0].mate = files + 1;
        files[1].is_second = true;
    }
    for (size_t i = 0; sorted && i < count; i++) {
        seine_lane_files lane = {.first = i,
                                 .second = files[i].mate ? (size_t)(files[i].mate - files) : i,
                                 .is_guess = files[i].is_guess};
        if (!files[i].is_second) seine_buffer_add(lanes, &lane, sizeof lane);
    }
    free(files);
    free(sorted);
    return seine_buffer_check(lanes, err);
}
