/* Choosing the sequence files of a folder. */
#include <errno.h>
#include <fnmatch.h>
#include <fts.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "src/io/file_kind.h"
#include "src/io/listing.h"

static void note_skipped(seine_skipped_files *skipped, const char *path) {
    if (!skipped->count++) (void)snprintf(skipped->first, sizeof skipped->first, "%s", path);
}

/* Such as g.bak, g.fa~, or g.fa.masked beside g.fa. */
static bool is_backup(const FTSENT *entry) {
    char original[PATH_MAX];
    (void)snprintf(original, sizeof original, "%.*s", (int)seine_unpacked_length(entry->fts_path),
                   entry->fts_path);
    char *name = original + entry->fts_pathlen - entry->fts_namelen, *dot = strrchr(name, '.');
    if (strchr("~#", entry->fts_name[entry->fts_namelen - 1])) return true;
    if (!dot) return false;
    if (seine_has_suffix(dot, ".@(bak|backup|old|orig|save|tmp|part|partial|crdownload)"))
        return true;
    *dot = '\0';
    return (seine_named_as_sequence(name) || seine_named_as_bam(name)) && !access(original, F_OK);
}

/* What sequencers and samtools leave beside reads, which is not worth a warning. */
static bool accompanies_reads(const char *name) {
    return seine_has_suffix(name, ".@(bai|csi|pbi|fai|gzi|md5)");
}

static int by_name(const FTSENT **a, const FTSENT **b) {
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

/* A file that cannot be read is taken, so that reading it says what is wrong. */
static seine_status add_entry(seine_listing *found, seine_skipped_files *ignored,
                              const FTSENT *entry, seine_error *err) {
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
    seine_file_kind kind =
        !named && regular && !is_backup(entry) ? seine_file_kind_of(path) : SEINE_FILE_OTHER;
    if (named || (kind != SEINE_FILE_OTHER && (found->of_reads || kind != SEINE_FILE_BAM)))
        seine_listing_add(found, path,
                          regular ? (uint64_t)entry->fts_statp->st_size : SEINE_STREAM_SIZE);
    else if (!found->of_reads || !accompanies_reads(entry->fts_name))
        note_skipped(ignored, path);
    return SEINE_OK;
}

/* Such as latest -> run1, whose files would otherwise be taken twice. `root` has no links in it. */
static bool links_to_walked_folder(const FTSENT *entry, const char *root) {
    char target[PATH_MAX];
    struct stat facts;
    size_t size = strlen(root);
    return entry->fts_info == FTS_D && !lstat(entry->fts_path, &facts) && S_ISLNK(facts.st_mode) &&
           realpath(entry->fts_path, target) && !strncmp(target, root, size) &&
           target[size] == '/' && !strstr(target + size, "/.");
}

static seine_status walk(seine_listing *found, seine_skipped_files *ignored, const char *folder,
                         seine_error *err) {
    char *roots[] = {(char *)folder, NULL}, root[PATH_MAX];
    FTS *tree = realpath(folder, root) ? fts_open(roots, FTS_LOGICAL | FTS_NOCHDIR, by_name) : NULL;
    if (!tree) return seine_fail_errno(err, "%s", folder);
    seine_status status = SEINE_OK;
    while (!status) {
        errno = 0;
        FTSENT *entry = fts_read(tree);
        if (!entry && errno) status = seine_fail_errno(err, "%s", folder);
        if (!entry) break;
        if (entry->fts_level > 0 &&
            (entry->fts_name[0] == '.' || links_to_walked_folder(entry, root)))
            fts_set(tree, entry, FTS_SKIP);
        else
            status = add_entry(found, ignored, entry, err);
    }
    fts_close(tree);
    return status;
}

/* What one of an assembly's files holds, and how well that suits each alphabet; lower is better. */
typedef struct {
    const char *pattern;
    unsigned dna, codon, protein;
    bool is_chromosome;
} file_type;

/* The names are those of `datasets`, which the FTP site puts after the assembly's name. */
static const file_type *type_of(const char *name) {
    static const file_type types[] = {{"?(*_)cds_from_genomic.fna", 3, 0, 5},
                                      {"?(*_)rna_from_genomic.fna", 5, 5, 7},
                                      {"*_@(gnomon_*|pseudo_without_product.fna)", 8, 8, 8},
                                      {"?(*_)rna.fna", 4, 4, 6},
                                      {"?(*_)protein.faa", 6, 6, 0},
                                      {"?(*_)translated_cds.faa", 7, 7, 1},
                                      {"?(*_)genomic.fna", 0, 1, 3},
                                      {"@(chr*|*.scaf).fna", 1, 2, 4, .is_chromosome = true},
                                      {"*", 2, 3, 2}};
    char unpacked[NAME_MAX + 1];
    (void)snprintf(unpacked, sizeof unpacked, "%.*s", (int)seine_unpacked_length(name), name);
    const file_type *type = types;
    while (fnmatch(type->pattern, unpacked, FNM_EXTMATCH))
        type++;
    return type;
}

/* The length of an accession such as GCF_000005845.2 at the start of a name; 0 for none. */
static size_t accession_length(const char *name) {
    if (strncmp(name, "GCA_", 4) != 0 && strncmp(name, "GCF_", 4) != 0) return 0;
    return strspn(name + 4, "0123456789") == 9 ? 4 + strspn(name + 4, "0123456789.") : 0;
}

typedef struct {
    const char *path;
    size_t position;
    /* The files of one assembly share this much of their paths; 0 if the file is of none. */
    size_t key_size;
    unsigned preference;
    bool is_chromosome, is_taken;
} assembly_file;

/* A file is of the assembly that its nearest such folder is named for, or else that it is named
 * for itself. The key ends with the first mention of that accession. `start` is past the folder
 * that was walked, and `walked` is that folder's own name. */
static size_t key_size_of(const char *path, const char *start, const char *walked) {
    const char *accession = accession_length(walked) ? walked : NULL, *name = start;
    size_t size = accession ? (size_t)(start - path) : 0;
    for (const char *slash; name; name = slash ? slash + 1 : NULL) {
        size_t length = accession_length(name);
        slash = strchr(name, '/');
        bool is_same =
            accession && accession_length(accession) == length && !strncmp(accession, name, length);
        if (!length || is_same || (accession && !slash)) continue;
        accession = name;
        size = (size_t)(name - path) + length;
    }
    return size;
}

static int by_assembly(const assembly_file *a, const assembly_file *b) {
    if (a->key_size != b->key_size) return a->key_size < b->key_size ? -1 : 1;
    return memcmp(a->path, b->path, a->key_size);
}

static int by_position(const void *left, const void *right) {
    const assembly_file *a = left, *b = right;
    return (a->position > b->position) - (a->position < b->position);
}

static int by_assembly_and_position(const void *left, const void *right) {
    int order = by_assembly(left, right);
    return order ? order : by_position(left, right);
}

/* Such as chr1.fna and chr1.fna.gz. */
static bool are_copies(const assembly_file *a, const assembly_file *b) {
    size_t size = seine_unpacked_length(a->path);
    return size == seine_unpacked_length(b->path) && !memcmp(a->path, b->path, size);
}

static void choose(assembly_file *files, const assembly_file *end) {
    unsigned best = UINT_MAX;
    for (const assembly_file *file = files; file < end; file++)
        if (file->preference < best) best = file->preference;
    const assembly_file *last = NULL;
    for (assembly_file *file = files; file < end; file++) {
        file->is_taken =
            !file->key_size || (file->preference == best && !(last && are_copies(last, file)));
        if (file->is_taken) last = file;
    }
}

static void name_as_folder(seine_listing *listing, size_t i, const assembly_file *file) {
    char folder[PATH_MAX];
    size_t size = file->key_size - 1 + strcspn(file->path + file->key_size - 1, "/");
    (void)snprintf(folder, sizeof folder, "%.*s", (int)size, file->path);
    seine_listing_set_name(listing, i, folder);
}

static void add_taken(seine_listing *listing, const seine_listing *found,
                      const assembly_file *files) {
    const assembly_file *last = NULL;
    for (const assembly_file *file = files; file < files + seine_listing_count(found); file++) {
        if (!file->is_taken) {
            note_skipped(&listing->other_parts, file->path);
            continue;
        }
        bool continues = last && file->key_size && file->is_chromosome && !by_assembly(last, file);
        size_t previous = seine_listing_count(listing) - 1;
        if (continues && !listing->files.failed && !seine_listing_continues(listing, previous))
            name_as_folder(listing, previous, file);
        seine_listing_add_from(listing, found, file->position);
        if (continues) seine_listing_join_last(listing);
        last = file;
    }
}

/* Adds the files that were `found` in a folder, in their order. Of an NCBI assembly it takes only
 * what best suits the listing's alphabet, and marks files of single chromosomes as one genome. */
static seine_status add_found(seine_listing *listing, const seine_listing *found,
                              const char *folder, seine_error *err) {
    size_t count = seine_listing_count(found), folder_size = strlen(folder);
    char given[PATH_MAX], real[PATH_MAX];
    while (folder_size && folder[folder_size - 1] == '/')
        folder_size--;
    (void)snprintf(given, sizeof given, "%.*s", (int)folder_size, folder);
    const char *walked = basename(*basename(given) == '.' && realpath(folder, real) ? real : given);
    assembly_file *files = calloc(count, sizeof *files);
    if (!files) return seine_no_memory(err);
    for (size_t i = 0; i < count; i++) {
        const char *path = seine_listing_path(found, i);
        const file_type *type = type_of(basename(path));
        files[i] = (assembly_file){.path = path,
                                   .position = i,
                                   .key_size = key_size_of(path, path + folder_size + 1, walked),
                                   .preference = listing->alphabet == SEINE_DNA     ? type->dna
                                                 : listing->alphabet == SEINE_CODON ? type->codon
                                                                                    : type->protein,
                                   .is_chromosome = type->is_chromosome};
    }
    qsort(files, count, sizeof *files, by_assembly_and_position);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && !by_assembly(files + first, files + end))
            end++;
        choose(files + first, files + end);
    }
    qsort(files, count, sizeof *files, by_position);
    add_taken(listing, found, files);
    free(files);
    return SEINE_OK;
}

seine_status seine_listing_add_folder(seine_listing *listing, const char *folder,
                                      seine_error *err) {
    seine_listing found = {.of_reads = listing->of_reads};
    seine_status status = walk(&found, &listing->ignored, folder, err);
    if (!status && (found.files.failed || found.paths.failed)) status = seine_no_memory(err);
    if (!status)
        status = seine_listing_count(&found)
                     ? add_found(listing, &found, folder, err)
                     : seine_fail(err, "%s is a folder with no FASTA or FASTQ files%s", folder,
                                  listing->of_reads ? ", and no BAM" : "");
    seine_listing_free(&found);
    return status;
}
