#include "src/build_kraken/folder.h"

#include <dirent.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "src/io/paths.h"
#include "src/runtime/report.h"

/* Null when out of memory. */
static char *path_in(const char *folder, const char *name) {
    char *path;
    return asprintf(&path, "%s/%s", folder, name) < 0 ? NULL : path;
}

static seine_status choose_folder(seine_database_folder *self, const char *path, seine_error *err) {
    char *folder = self->folders[0] = strdup(path), *hidden;
    if (!folder) return seine_no_memory(err);
    for (size_t size = strlen(folder); size > 1 && folder[size - 1] == '/';)
        folder[--size] = '\0';
    if (!access(folder, F_OK)) return SEINE_OK;
    if (!(self->final_path = seine_resolve_output(folder)))
        return seine_fail_errno(err, "cannot make %s", path);
    const char *leaf = strrchr(self->final_path, '/') + 1;
    if (asprintf(&hidden, "%.*s.%s.partial", (int)(leaf - self->final_path), self->final_path,
                 leaf) < 0)
        return seine_no_memory(err);
    free(folder);
    self->folders[0] = hidden;
    return SEINE_OK;
}

static seine_status name_files(seine_database_folder *self,
                               const seine_build_kraken_options *options,
                               const seine_kraken_settings *settings, seine_error *err) {
    static const char *const names[] = {"hash.k2d",           "opts.k2d",
                                        "taxo.k2d",           "seqid2taxid.map",
                                        "taxonomy/nodes.dmp", "taxonomy/names.dmp"};
    SEINE_TRY(choose_folder(self, options->folder, err));
    if (!(self->folders[1] = path_in(self->folders[0], "taxonomy"))) return seine_no_memory(err);
    bool keeps_taxonomy = seine_same_file(self->folders[1], options->taxonomy);
    for (unsigned slot = 0; slot < SEINE_SLOT_DISTRIBUTIONS + settings->n_read_lengths; slot++) {
        char name[64];
        if (keeps_taxonomy && (slot == SEINE_SLOT_NODES || slot == SEINE_SLOT_NAMES)) continue;
        if (slot >= SEINE_SLOT_DISTRIBUTIONS)
            (void)snprintf(name, sizeof name, "database%umers.kmer_distrib",
                           settings->read_lengths[slot - SEINE_SLOT_DISTRIBUTIONS]);
        self->paths[slot] =
            path_in(self->folders[0], slot < SEINE_SLOT_DISTRIBUTIONS ? names[slot] : name);
        if (!self->paths[slot]) return seine_no_memory(err);
    }
    return SEINE_OK;
}

seine_status seine_database_folder_open(seine_database_folder *self,
                                        const seine_build_kraken_options *options,
                                        const seine_kraken_settings *settings,
                                        seine_path_check *check, seine_outputs *outputs,
                                        seine_error *err) {
    seine_status status = name_files(self, options, settings, err);
    for (unsigned i = 0; !status && i < 2; i++) {
        bool is_made = !mkdir(self->folders[i], 0777);
        if (!is_made && errno != EEXIST)
            status = seine_fail_errno(err, "cannot write in %s", options->folder);
        self->is_new[i] = is_made || self->final_path;
    }
    if (!status)
        return seine_open_outputs(outputs, check, (const char *const *)self->paths,
                                  SEINE_N_DATABASE_SLOTS, options->summary_path, err);
    seine_buffer_free(&check->entries);
    return status;
}

static bool is_written(const seine_database_folder *self, const char *path) {
    for (unsigned slot = SEINE_SLOT_DISTRIBUTIONS; slot < SEINE_N_DATABASE_SLOTS; slot++)
        if (self->paths[slot] && !strcmp(self->paths[slot], path)) return true;
    return false;
}

seine_status seine_remove_other_distributions(const seine_database_folder *self,
                                              seine_outputs *outputs, seine_error *err) {
    DIR *listing = opendir(self->folders[0]);
    if (!listing) return seine_fail_errno(err, "cannot list %s", self->folders[0]);
    seine_status status = SEINE_OK;
    for (const struct dirent *entry; !status && (entry = readdir(listing));) {
        if (fnmatch("database[0-9]*mers.kmer_distrib", entry->d_name, 0)) continue;
        char *path = path_in(self->folders[0], entry->d_name);
        status = !path                    ? seine_no_memory(err)
                 : is_written(self, path) ? SEINE_OK
                                          : seine_outputs_remove_older(outputs, path, err);
        free(path);
    }
    closedir(listing);
    return status;
}

seine_status seine_database_folder_name(const seine_database_folder *self, seine_error *err) {
    if (!self->final_path || !rename(self->folders[0], self->final_path)) return SEINE_OK;
    return seine_fail_errno(err, "the database is in %s, which cannot be renamed to %s",
                            self->folders[0], self->final_path);
}

void seine_database_folder_close(seine_database_folder *self) {
    free(self->final_path);
    for (unsigned i = 2; i--;) {
        if (self->is_new[i]) (void)rmdir(self->folders[i]);
        free(self->folders[i]);
    }
    for (unsigned slot = 0; slot < SEINE_N_DATABASE_SLOTS; slot++)
        free(self->paths[slot]);
}
