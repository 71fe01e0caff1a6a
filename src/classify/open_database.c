#include "src/classify/open_database.h"

#include <stdlib.h>

#include "src/runtime/report.h"
#include "src/samples/resume.h"
#include "src/samples/sample_folder.h"

static const char *unless_empty(const char *text) { return text && *text ? text : NULL; }

/* A name without a slash is looked for in each folder of the path, where an empty one is ".". */
static seine_status find_database(const char *name, seine_buffer *found, seine_error *err) {
    const char *folders = unless_empty(getenv("KRAKEN2_DB_PATH"));
    if (!unless_empty(name)) name = unless_empty(getenv("KRAKEN2_DEFAULT_DB"));
    if (!name) return seine_invalid(err, "name a database with --db, or set KRAKEN2_DEFAULT_DB");
    if (!folders || strchr(name, '/')) {
        seine_buffer_add_string(found, name);
        return seine_buffer_check(found, err);
    }
    for (const char *at = folders;; at++) {
        size_t size = strcspn(at, ":");
        found->size = 0;
        seine_buffer_printf(found, "%.*s%s", (int)size, at, size ? "/" : "");
        seine_buffer_add_string(found, name);
        SEINE_TRY(seine_buffer_check(found, err));
        if (seine_is_folder(found->data)) return SEINE_OK;
        if (!*(at += size))
            return seine_fail_as(SEINE_NOT_FOUND, err,
                                 "there is no database %s in KRAKEN2_DB_PATH, which is %s", name,
                                 folders);
    }
}

seine_status seine_kraken_find(const char *name, char **folder, seine_error *err) {
    seine_buffer found = {0};
    seine_status status = find_database(name, &found, err);
    if (status) seine_buffer_free(&found);
    *folder = found.data;
    return status;
}

static seine_status open_files(seine_kraken *self, const char *folder, seine_error *err) {
    if (!(self->folder = strdup(folder))) return seine_no_memory(err);
    SEINE_TRY(seine_kraken_files_open(folder, &self->files, err));
    self->checksum = 1;
    for (unsigned i = 0; i < SEINE_N_K2D_FILES; i++)
        self->checksum = seine_settings_add_file(self->checksum, self->files.paths[i]);
    return SEINE_OK;
}

seine_status seine_kraken_open(seine_context *context, const char *folder, seine_kraken **database,
                               seine_error *err) {
    SEINE_PUBLIC_CALL(context);
    seine_kraken *self;
    *database = NULL;
    SEINE_TRY(seine_all_alloc(&context->group, 1, sizeof *self, (void *)&self, err));
    self->context = context;
    seine_status status = seine_all_agree(&context->group, open_files(self, folder, err), err);
    if (status)
        seine_kraken_close(self);
    else
        *database = self;
    return status;
}

seine_status seine_kraken_load(seine_kraken *self, seine_error *err) {
    SEINE_PUBLIC_CALL(self->context);
    if (self->classifier) return SEINE_OK;
    return seine_all_load_classifier(self->context, &self->files, &self->classifier, err);
}

void seine_kraken_close(seine_kraken *self) {
    if (!self) return;
    SEINE_PUBLIC_CALL(self->context);
    seine_classifier_free(self->classifier);
    seine_kraken_files_close(&self->files);
    free(self->folder);
    free(self);
}

seine_kraken_info seine_kraken_describe(const seine_kraken *self) {
    const seine_kraken_params *params = &self->files.params;
    const seine_hash_file *hash = &self->files.hash;
    return (seine_kraken_info){.is_protein = !params->is_dna,
                               .k = params->k,
                               .l = params->l,
                               .spaced_mask = params->seed_mask,
                               .toggle_mask = params->toggle_mask,
                               .min_hash = params->min_hash,
                               .revcom_version = params->revcom_version,
                               .n_nodes = self->files.taxonomy.n_nodes,
                               .n_occupied = hash->n_occupied,
                               .capacity = hash->shape.capacity,
                               .cell_bits = 8 * seine_cell_bytes(&hash->shape)};
}

typedef struct {
    char text[65];
} binary_text;

static binary_text in_binary(uint64_t mask, unsigned n_bits) {
    binary_text digits = {{0}};
    for (unsigned i = 0; i < n_bits; i++)
        digits.text[i] = mask >> (n_bits - 1 - i) & 1 ? '1' : '0';
    return digits;
}

seine_status seine_kraken_describe_json(const seine_kraken *self, char **json, seine_error *err) {
    seine_kraken_info info = seine_kraken_describe(self);
    json_t *facts = json_pack(
        "{s:s, s:i, s:i, s:s, s:s, s:f, s:i, s:o, s:o, s:o, s:i}", "alphabet",
        info.is_protein ? "protein" : "dna", "k", (int)info.k, "l", (int)info.l, "spaced_mask",
        in_binary(info.spaced_mask, info.l * (info.is_protein ? 4 : 2)).text, "toggle_mask",
        in_binary(info.toggle_mask, 64).text, "share_of_minimizers",
        1 - (double)info.min_hash / 0x1p64, "revcom_version", (int)info.revcom_version, "nodes",
        seine_json_count(info.n_nodes), "occupied_cells", seine_json_count(info.n_occupied),
        "capacity", seine_json_count(info.capacity), "cell_bits", (int)info.cell_bits);
    return seine_dump_json(facts, SEINE_OK, json, err);
}
