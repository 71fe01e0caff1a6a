#include "src/io/bam_header.h"

#ifdef SEINE_WITH_HTSLIB
#include <dlfcn.h>
#include <htslib/sam.h>
#include <pthread.h>
#include <stdlib.h>

const char seine_bam_writer[] = "with htslib, loaded at run time";

// clang-format off
#define HTSLIB_FUNCTIONS(X) \
    X(sam_hdr_parse) \
    X(sam_hdr_destroy) \
    X(sam_hdr_str) \
    X(sam_hdr_count_lines) \
    X(sam_hdr_line_name) \
    X(sam_hdr_line_index) \
    X(sam_hdr_find_line_pos) \
    X(sam_hdr_add_lines) \
    X(sam_hdr_update_line) \
    X(sam_hdr_add_pg)
// clang-format on

/* Loaded at first use: it brings dozens of libraries, which every start would wait for. */
static struct {
    bool is_whole;
#define DECLARE(name) __typeof__(name) *(name);
    HTSLIB_FUNCTIONS(DECLARE)
} hts;

static void load(void) {
    void *library = dlopen("libhts.so.3", RTLD_NOW | RTLD_LOCAL);
    bool whole = library != NULL;
#define LOOK_UP(name) whole = whole && (hts.name = (__typeof__(name) *)dlsym(library, #name));
    HTSLIB_FUNCTIONS(LOOK_UP)
    hts.is_whole = whole;
}

seine_status seine_bam_require_htslib(const char *path, seine_error *err) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    if (hts.is_whole) return SEINE_OK;
    return seine_fail(err, "%s: writing BAM needs htslib; install libhts3", path);
}

static bool add_new_lines(sam_hdr_t *to, sam_hdr_t *from, const char *type) {
    kstring_t line = {0};
    int count = hts.sam_hdr_count_lines(from, type);
    bool added = count >= 0;
    for (int i = 0; added && i < count; i++) {
        const char *id = hts.sam_hdr_line_name(from, type, i);
        if (id && hts.sam_hdr_line_index(to, type, id) >= 0) continue;
        added = !hts.sam_hdr_find_line_pos(from, type, i, &line) &&
                !hts.sam_hdr_add_lines(to, line.s, line.l);
    }
    free(line.s);
    return added;
}

/* Sorted files are not sorted once they follow each other. */
static bool merge(sam_hdr_t *to, sam_hdr_t *from) {
    return add_new_lines(to, from, "RG") && add_new_lines(to, from, "PG") &&
           (hts.sam_hdr_count_lines(to, "HD") < 1 ||
            !hts.sam_hdr_update_line(to, "HD", NULL, NULL, "SO", "unknown", NULL));
}

seine_status seine_bam_heading_add(seine_bam_heading *heading, seine_text bytes, const char *name,
                                   seine_error *err) {
    seine_bam_header header;
    seine_buffer *references = &heading->references;
    if (seine_bam_header_at(bytes, &header))
        return seine_fail(err, "%s: the BAM header is truncated or damaged", name);
    if (!heading->lines)
        seine_buffer_add(references, header.references.bytes, header.references.size);
    SEINE_TRY(seine_buffer_check(references, err));
    if (references->size != header.references.size ||
        memcmp(references->data, header.references.bytes, references->size) != 0)
        return seine_fail(err,
                          "%s lists other references than the sample's first BAM, so one "
                          "BAM cannot hold both",
                          name);
    sam_hdr_t *lines = hts.sam_hdr_parse(header.text.size, header.text.bytes);
    bool is_valid = lines && (!heading->lines || merge(heading->lines, lines));
    if (heading->lines)
        hts.sam_hdr_destroy(lines);
    else
        heading->lines = lines;
    return is_valid ? SEINE_OK : seine_fail(err, "%s: htslib cannot read the BAM header", name);
}

seine_status seine_bam_heading_finish(seine_bam_heading *heading, const char *command,
                                      seine_buffer *out, seine_error *err) {
    const char *text =
        hts.sam_hdr_add_pg(heading->lines, "seine", "VN", SEINE_VERSION, "CL", command, NULL)
            ? NULL
            : hts.sam_hdr_str(heading->lines);
    if (!text) return seine_fail(err, "htslib cannot add a @PG line to the BAM header");
    seine_bam_add_header(
        (seine_text){.bytes = text, .size = strlen(text)},
        (seine_text){.bytes = heading->references.data, .size = heading->references.size}, out);
    return seine_buffer_check(out, err);
}

void seine_bam_heading_free(seine_bam_heading *heading) {
    if (heading->lines) hts.sam_hdr_destroy(heading->lines);
    seine_buffer_free(&heading->references);
}

#else

const char seine_bam_writer[] = "not built in";

seine_status seine_bam_require_htslib(const char *path, seine_error *err) {
    return seine_fail(
        err, "%s: this build of seine cannot write BAM; install libhts-dev and rebuild", path);
}

seine_status seine_bam_heading_add(seine_bam_heading *heading, seine_text bytes, const char *name,
                                   seine_error *err) {
    (void)heading, (void)bytes;
    return seine_bam_require_htslib(name, err);
}

seine_status seine_bam_heading_finish(seine_bam_heading *heading, const char *command,
                                      seine_buffer *out, seine_error *err) {
    (void)heading, (void)out;
    return seine_bam_require_htslib(command, err);
}

void seine_bam_heading_free(seine_bam_heading *heading) { (void)heading; }

#endif
