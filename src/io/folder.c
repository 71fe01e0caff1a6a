#include "src/io/folder.h"

#include <errno.h>
#include <fts.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "src/io/file_kind.h"

static void leave(seine_left_files *left, const char *path) {
    if (!left->count++) (void)snprintf(left->first, sizeof left->first, "%s", path);
}

/* Such as g.bak, g.fa~, or g.fa.masked beside g.fa. */
static bool is_backup(const FTSENT *entry) {
    static const char *const suffixes[] = {".bak", ".backup", ".old",     ".orig",      ".save",
                                           ".tmp", ".part",   ".partial", ".crdownload"};
    char original[PATH_MAX];
    (void)snprintf(original, sizeof original, "%.*s", (int)seine_unpacked_length(entry->fts_path),
                   entry->fts_path);
    char *name = original + entry->fts_pathlen - entry->fts_namelen, *dot = strrchr(name, '.');
    if (strchr("~#", entry->fts_name[entry->fts_namelen - 1])) return true;
    if (!dot) return false;
    for (size_t i = 0; i < sizeof suffixes / sizeof *suffixes; i++)
        if (!strcasecmp(dot, suffixes[i])) return true;
    *dot = '\0';
    return (seine_named_as_sequence(name) || seine_named_as_bam(name)) && !access(original, F_OK);
}

/* What sequencers and samtools leave beside reads, which is not worth a warning. */
static bool accompanies_reads(const char *name) {
    const char *dot = strrchr(name, '.');
    static const char *const suffixes[] = {".bai", ".csi", ".pbi", ".fai", ".gzi", ".md5"};
    for (size_t i = 0; dot && i < sizeof suffixes / sizeof *suffixes; i++)
        if (!strcmp(dot, suffixes[i])) return true;
    return false;
}

static int by_name(const FTSENT **a, const FTSENT **b) {
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

/* A file that cannot be read is taken, so that reading it says what is wrong. */
static seine_status add_entry(seine_listing *found, seine_left_files *ignored, const FTSENT *entry,
                              seine_error *err) {
    const char *path = entry->fts_path;
    bool named = seine_named_as_sequence(entry->fts_name) ||
                 (found->of_reads && seine_named_as_bam(entry->fts_name)),
         regular = entry->fts_info == FTS_F;
    if (entry->fts_info == FTS_D || entry->fts_info == FTS_DP || entry->fts_info == FTS_DC)
        return SEINE_OK;
    if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR || entry->fts_info == FTS_NS ||
        (entry->fts_info == FTS_SLNONE && named)) {
        errno = entry->fts_errno ? entry->fts_errno : ENOENT;
        return seine_fail_errno(err, "%s", path);
    }
    seine_content content =
        !named && regular && !is_backup(entry) ? seine_content_of(path) : SEINE_HOLDS_OTHER;
    if (named || content == SEINE_HOLDS_SEQUENCE || content == SEINE_UNREADABLE ||
        (found->of_reads && content == SEINE_HOLDS_BAM))
        seine_listing_add(found, path,
                          regular ? (uint64_t)entry->fts_statp->st_size : SEINE_STREAM_SIZE);
    else if (!found->of_reads || !accompanies_reads(entry->fts_name))
        leave(ignored, path);
    return SEINE_OK;
}

static seine_status walk(seine_listing *found, seine_left_files *ignored, const char *folder,
                         seine_error *err) {
    char *roots[] = {(char *)folder, NULL};
    FTS *tree = fts_open(roots, FTS_LOGICAL | FTS_NOCHDIR, by_name);
    if (!tree) return seine_fail_errno(err, "%s", folder);
    seine_status status = SEINE_OK;
    while (!status) {
        errno = 0;
        FTSENT *entry = fts_read(tree);
        if (!entry && errno) status = seine_fail_errno(err, "%s", folder);
        if (!entry) break;
        if (entry->fts_level > 0 && entry->fts_name[0] == '.')
            fts_set(tree, entry, FTS_SKIP);
        else
            status = add_entry(found, ignored, entry, err);
    }
    fts_close(tree);
    return status;
}

/* How well one of an assembly's files suits an alphabet; lower is better. The names are those of
 * `datasets`, which NCBI's FTP site puts after the assembly's name and an underscore. */
static unsigned preference(const char *name, seine_alphabet alphabet) {
    static const struct {
        const char *ending;
        unsigned dna, codon, protein;
    } parts[] = {
        {"cds_from_genomic.fna", 1, 0, 3}, {"rna_from_genomic.fna", 3, 3, 5}, {"rna.fna", 2, 2, 4},
        {"protein.faa", 4, 4, 0},          {"translated_cds.faa", 5, 5, 1},   {"", 0, 1, 2}};
    size_t size = seine_unpacked_length(name), i = 0;
    for (size_t length; (length = strlen(parts[i].ending)); i++)
        if (size >= length && !strncmp(name + size - length, parts[i].ending, length) &&
            (size == length || name[size - length - 1] == '_'))
            break;
    return alphabet == SEINE_DNA     ? parts[i].dna
           : alphabet == SEINE_CODON ? parts[i].codon
                                     : parts[i].protein;
}

static const char *name_in(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* The length of an accession such as GCF_000005845.2 at the start of a name; 0 for none. */
static size_t accession_length(const char *name) {
    if (strncmp(name, "GCA_", 4) != 0 && strncmp(name, "GCF_", 4) != 0) return 0;
    return strspn(name + 4, "0123456789") == 9 ? 4 + strspn(name + 4, "0123456789.") : 0;
}

/* A file of an assembly. Where its folder is not named for the assembly, its own name is. */
typedef struct {
    const char *path;
    size_t folder_size, accession_size, position;
    unsigned preference;
} member;

static int by_assembly(const void *left, const void *right) {
    const member *a = left, *b = right;
    if (a->folder_size != b->folder_size) return a->folder_size < b->folder_size ? -1 : 1;
    int order = memcmp(a->path, b->path, a->folder_size);
    if (order) return order;
    if (a->accession_size != b->accession_size)
        return a->accession_size < b->accession_size ? -1 : 1;
    return memcmp(a->path + a->folder_size, b->path + b->folder_size, a->accession_size);
}

/* Whether the file lies in a folder that is named for an assembly. */
static bool in_assembly_folder(const char *path, size_t folder_size) {
    char folder[PATH_MAX], whole[PATH_MAX];
    (void)snprintf(folder, sizeof folder, "%.*s.", (int)folder_size, path);
    if (folder_size > 1) folder[folder_size - 1] = '\0';
    const char *name = name_in(folder);
    return accession_length(*name == '.' && realpath(folder, whole) ? name_in(whole) : name);
}

/* Marks the files that a better one of the same assembly makes needless. */
static void mark_needless(const seine_listing *found, seine_alphabet alphabet, member *members,
                          bool *needless) {
    size_t count = 0;
    for (size_t i = 0; i < seine_listing_count(found); i++) {
        const char *path = seine_listing_path(found, i), *name = name_in(path);
        member one = {.path = path,
                      .folder_size = (size_t)(name - path),
                      .position = i,
                      .preference = preference(name, alphabet)};
        bool by_folder = in_assembly_folder(path, one.folder_size);
        if (!by_folder) one.accession_size = accession_length(name);
        if (by_folder || one.accession_size) members[count++] = one;
    }
    qsort(members, count, sizeof *members, by_assembly);
    for (size_t first = 0, end = 0; first < count; first = end) {
        unsigned best = UINT_MAX;
        for (; end < count && !by_assembly(members + first, members + end); end++)
            if (members[end].preference < best) best = members[end].preference;
        for (size_t i = first; i < end; i++)
            needless[members[i].position] = members[i].preference > best;
    }
}

static seine_status add_needed(seine_listing *listing, const seine_listing *found,
                               seine_error *err) {
    size_t count = seine_listing_count(found);
    member *members = calloc(count, sizeof *members);
    bool *needless = calloc(count, sizeof *needless), allocated = members && needless;
    if (allocated) mark_needless(found, listing->alphabet, members, needless);
    for (size_t i = 0; allocated && i < count; i++) {
        if (needless[i])
            leave(&listing->other_parts, seine_listing_path(found, i));
        else
            seine_listing_add(listing, seine_listing_path(found, i), seine_listing_size(found, i));
    }
    free(members);
    free(needless);
    return allocated ? SEINE_OK : seine_no_memory(err);
}

seine_status seine_listing_add_folder(seine_listing *listing, const char *folder,
                                      seine_error *err) {
    seine_listing found = {.of_reads = listing->of_reads};
    seine_status status = walk(&found, &listing->ignored, folder, err);
    if (!status && (found.files.failed || found.paths.failed)) status = seine_no_memory(err);
    if (!status)
        status = seine_listing_count(&found)
                     ? add_needed(listing, &found, err)
                     : seine_fail(err, "%s is a folder with no FASTA or FASTQ files%s", folder,
                                  listing->of_reads ? ", and no BAM" : "");
    seine_listing_free(&found);
    return status;
}
