#include "src/build/collection_hint.h"

#include <inttypes.h>
#include <regex.h>

#include "src/io/file_kind.h"

enum {
    LEAST_GENOMES = 3,
    /* Giant viruses reach about this length. More segments than this have headers that say so. */
    LONGEST_VIRUS = 2500000,
    MOST_SEGMENTS = 12,
    /* With shorter k-mers, unrelated records share many by chance. */
    LEAST_TELLING_K = 15,
    /* Every draft assembly has to be opened again, so these keep a large build from slowing. */
    FIRST_HEADER_BYTES = 1 << 10,
    SNIFFED_BYTES = 2 << 20,
    MOST_SNIFFED_FILES = 1000,
    MOST_SNIFFED_BYTES = 32 << 20,
    MOST_HINTS = 5
};

enum { WHOLE, VIRAL, PART, N_PATTERNS };
static const char *const patterns[N_PATTERNS] = {
    [WHOLE] = "complete[^a-z]+genome",
    [VIRAL] = "virus|phage|viroid",
    [PART] = ("segment|component|circle|[ _|][dr]na[ _-]?([0-9]+|[a-z])([^a-z]|$)|[ _]cds|"
              "chromosome|plasmid|mitochondri|plast|contig|scaffold|node_|shotgun")};

/* Isolates of one virus are all about as long, and have far fewer distinct k-mers than bases.
 * Contigs, replicons and segments differ from each other. */
static bool records_repeat_each_other(const seine_genome *genome, unsigned k) {
    return k >= LEAST_TELLING_K && 10 * genome->n50 >= 9 * genome->longest &&
           genome->distinct_kmers < genome->n_bases / 2;
}

static bool says(const regex_t *compiled, int pattern, const char *header) {
    return !regexec(compiled + pattern, header, 0, NULL, 0);
}

/* Counts the headers that name a whole genome, but not those that repeat the last one's
 * description, as segments may. Overwrites the line ends. */
static unsigned count_genome_headers(const regex_t *compiled, char *text, uint64_t n_records) {
    unsigned count = 0;
    const char *last = "";
    for (char *line, *rest = strchr(text, '>'); (line = strsep(&rest, "\r\n")) && rest;) {
        if (*line != '>' || says(compiled, PART, line)) continue;
        const char *description = strchr(line, ' ') ? strchr(line, ' ') : line;
        if (!says(compiled, WHOLE, line) &&
            !(n_records > MOST_SEGMENTS && says(compiled, VIRAL, line)))
            continue;
        count += strcmp(description, last) != 0;
        last = description;
    }
    return count;
}

/* A file that cannot be read again only goes without the hint. */
static bool headers_name_genomes(seine_collection_hints *hints, const regex_t *compiled,
                                 const char *path, uint64_t n_records) {
    seine_sniffed first, more = {0};
    seine_error unused;
    bool is_collection =
        !seine_sniff(path, FIRST_HEADER_BYTES, (seine_stop){0}, &first, &unused) &&
        first.kind == SEINE_FILE_FASTA &&
        (says(compiled, WHOLE, first.text.data) || says(compiled, VIRAL, first.text.data)) &&
        !seine_sniff(path, SNIFFED_BYTES, (seine_stop){0}, &more, &unused) &&
        count_genome_headers(compiled, more.text.data, n_records) >= LEAST_GENOMES;
    hints->sniffed_bytes += more.text.size;
    seine_buffer_free(&first.text);
    seine_buffer_free(&more.text);
    return is_collection;
}

static bool sniff(seine_collection_hints *hints, const char *path, uint64_t n_records) {
    if (hints->n_sniffed++ >= MOST_SNIFFED_FILES || hints->sniffed_bytes >= MOST_SNIFFED_BYTES)
        return false;
    regex_t compiled[N_PATTERNS];
    int n = 0;
    while (n < N_PATTERNS &&
           !regcomp(compiled + n, patterns[n], REG_EXTENDED | REG_ICASE | REG_NOSUB))
        n++;
    bool is_collection = n == N_PATTERNS && headers_name_genomes(hints, compiled, path, n_records);
    while (n--)
        regfree(compiled + n);
    return is_collection;
}

void seine_hint_at_collection(seine_collection_hints *hints, const seine_index *index,
                              const seine_listing *files, size_t file, const seine_genome *genome) {
    if (index->params.alphabet != SEINE_DNA || genome->flags || genome->n_records < LEAST_GENOMES ||
        genome->longest > LONGEST_VIRUS || hints->n_given == MOST_HINTS)
        return;
    const char *path = seine_listing_path(files, file);
    bool is_file = !files->sequences && seine_listing_size(files, file) != SEINE_STREAM_SIZE;
    if (!records_repeat_each_other(genome, index->params.sketch_k) &&
        !(is_file && sniff(hints, path, genome->n_records)))
        return;
    hints->n_given++;
    seine_say(index->context, SEINE_WARNING,
              "%.1000s became one genome, but its %" PRIu64
              " records look like separate genomes; for `profile`, `search` and `pairs` to tell "
              "them apart, build with --per-record",
              seine_is_dash(path) ? "stdin" : path, genome->n_records);
}
