/* Joining the genomes of several indexes, on rank 0. One pass over the parts gathers rows and
 * names, which lay out the file, and a second streams their columns into it. So only one part is
 * open at a time, and nothing large is held. */
#include <inttypes.h>
#include <stdlib.h>

#include "src/base/checksum.h"
#include "src/index/duplicates.h"
#include "src/index/removal.h"
#include "src/index/sparse_markers.h"
#include "src/io/paths.h"
#include "src/runtime/report.h"

enum { SPARSE_AT_ONCE = 1 << 18 };

typedef struct {
    seine_context *context;
    seine_paths inputs;
    const char *path;
    seine_removal removal;
    seine_index *merged, *part;
    seine_buffer checksums; /* of each part, to see that it has not changed between the passes */
    const char *unmarked;   /* the first part that lacks markers */
    bool any_marked, replaces_markers;
    uint64_t n_removed;

    seine_index_file file;
    seine_section_writer writers[SEINE_N_COLUMNS], sparse_writer;
    char *window; /* on a column of the part */
    XXH3_state_t *hash;
    uint64_t *digests;
} merge;

static bool is_removed(merge *self, uint64_t genome) {
    bool as_given = seine_removal_matches(&self->removal, seine_given_name_of(self->part, genome));
    return seine_removal_matches(&self->removal, seine_label_of(self->part, genome)) || as_given;
}

static seine_status open_part(merge *self, size_t i, seine_error *err) {
    seine_index_close(self->part);
    return seine_index_open_alone(self->context, self->inputs.items[i], &self->part, err);
}

static uint64_t checksum_of(const seine_index *part) {
    return seine_checksum(&part->file.directory, sizeof part->file.directory, 0);
}

/* The result has no filter, so of the files that were left out, only the blacklist applies. */
static seine_status start_like_part(merge *self, seine_error *err) {
    SEINE_TRY(seine_index_new_like(self->part, &self->merged, err));
    seine_index *merged = self->merged;
    merged->params.no_markers = false;
    const char *path;
    for (uint64_t i = 0; (path = seine_index_left_out(self->part, SEINE_BLACKLISTED, i)); i++)
        seine_index_note_left_out(merged, SEINE_BLACKLISTED, path);
    return seine_buffer_check(&merged->left_out, err);
}

static void warn_of_unknown_sections(const merge *self) {
    const seine_directory *directory = &self->part->file.directory;
    for (int section = SEINE_N_KNOWN_SECTIONS; section < SEINE_MAX_SECTIONS; section++)
        if (*directory->sections[section].tag)
            seine_say(self->context, SEINE_WARNING,
                      "%s lacks the section '%s' of %s, which only a newer seine can merge",
                      self->path, directory->sections[section].tag, self->part->path);
}

static seine_status add_rows(merge *self, const char *path, seine_error *err) {
    const seine_index *part = self->part;
    if (!self->merged) SEINE_TRY(start_like_part(self, err));
    SEINE_TRY(seine_index_check_alike(self->merged, part, err));
    if (self->inputs.count > 1) warn_of_unknown_sections(self);
    seine_buffer_add(&self->checksums, &(uint64_t){checksum_of(part)}, sizeof(uint64_t));
    /* A format 1 row lacks the count that its sketch gives. */
    if (part->file.directory.header.version == 1) SEINE_TRY(seine_index_fetch_sketches(part, err));
    for (uint64_t genome = 0; genome < seine_n_genomes(part); genome++) {
        if (is_removed(self, genome)) {
            self->n_removed++;
            continue;
        }
        seine_genome row = *seine_genome_of(part, genome);
        row.distinct_kmers = seine_index_genome(part, genome).distinct_kmers;
        SEINE_TRY(seine_index_add_stored(self->merged, seine_given_name_of(part, genome), &row,
                                         NULL, 0, err));
        if (!seine_has_markers(part) && !self->unmarked) self->unmarked = path;
    }
    self->any_marked |= seine_has_markers(part);
    bool is_replaced = seine_same_file(part->path, self->path);
    self->replaces_markers |= is_replaced && seine_has_markers(part);
    if (is_replaced && !part->params.no_filter)
        return seine_fail(err,
                          "filters cannot be merged, so %s would lose its own; merge into a new "
                          "file, or build it again from all the genomes",
                          self->path);
    return seine_buffer_check(&self->checksums, err);
}

static seine_status check_markers(merge *self, seine_error *err) {
    if (!self->unmarked) return SEINE_OK;
    seine_index_drop_markers(self->merged);
    if (self->replaces_markers)
        return seine_fail(err,
                          "%s has no markers, so %s would lose its own; build the first again, or "
                          "merge into a new file",
                          self->unmarked, self->path);
    if (self->any_marked)
        seine_say(self->context, SEINE_WARNING, "%s has no markers, so %s has none", self->unmarked,
                  self->path);
    return SEINE_OK;
}

/* Also folds each kept genome's bytes into its digest, by which duplicates are found. `*digest`
 * moves on by one for each. */
static seine_status copy_column(merge *self, seine_genome_column column, uint64_t **digest,
                                seine_error *err) {
    const seine_index *part = self->part;
    uint64_t window_start = 0, window_end = 0;
    for (uint64_t genome = 0; genome < seine_n_genomes(part); genome++) {
        if (is_removed(self, genome)) continue;
        const seine_genome *row = seine_genome_of(part, genome);
        XXH3_64bits_reset(self->hash);
        uint64_t at = seine_column_offset(part, column, genome),
                 end = seine_column_offset(part, column, genome + 1);
        for (size_t size; at < end; at += size) {
            if (at >= window_end) {
                window_start = at / SEINE_INDEX_PAGE_BYTES * SEINE_INDEX_PAGE_BYTES;
                window_end = seine_min(window_start + SEINE_COLUMNS_RANGE_BYTES,
                                       part->columns->sizes[column]);
                SEINE_TRY(seine_columns_read(part->columns, column, window_start, self->window,
                                             window_end - window_start, err));
            }
            size = seine_min(end, window_end) - at;
            XXH3_64bits_update(self->hash, self->window + (at - window_start), size);
            seine_buffer_add(&self->writers[column].waiting, self->window + (at - window_start),
                             size);
            SEINE_TRY(seine_section_writer_flush(self->writers + column, &self->file,
                                                 seine_section_of(column), err));
        }
        **digest = seine_mix64(**digest + row->n_bases) ^ XXH3_64bits_digest(self->hash);
        ++*digest;
    }
    return SEINE_OK;
}

/* A part of format 2 lacks them, and so has its markers read once more. */
static seine_status copy_sparse_markers(merge *self, seine_error *err) {
    const seine_index *part = self->part;
    seine_buffer *waiting = &self->sparse_writer.waiting;
    for (uint64_t first = 0, end; first < seine_n_genomes(part); first = end) {
        end = seine_sparse_run_end(part, first, SPARSE_AT_ONCE);
        size_t size = seine_sparse_bytes(part, first, end);
        char *run = seine_buffer_room(waiting, size);
        if (!run) return seine_no_memory(err);
        SEINE_TRY(seine_read_sparse_markers(part, first, end, (uint64_t *)run, err));
        for (uint64_t genome = first; genome < end; genome++, run += size) {
            size = seine_sparse_bytes(part, genome, genome + 1);
            if (is_removed(self, genome)) continue;
            memmove(waiting->data + waiting->size, run, size);
            waiting->size += size;
        }
        SEINE_TRY(seine_section_writer_flush(&self->sparse_writer, &self->file,
                                             SEINE_SECTION_SPARSE_MARKERS, err));
    }
    return SEINE_OK;
}

static seine_status copy_columns(merge *self, seine_error *err) {
    self->window = malloc(SEINE_COLUMNS_RANGE_BYTES);
    self->hash = XXH3_createState();
    self->digests = calloc(seine_n_genomes(self->merged), sizeof *self->digests);
    if (!self->window || !self->hash || !self->digests) return seine_no_memory(err);
    int n_columns = seine_has_markers(self->merged) ? SEINE_N_COLUMNS : SEINE_SKETCHES + 1;
    uint64_t *next = self->digests;
    for (size_t i = 0; i < self->inputs.count; i++) {
        SEINE_TRY(open_part(self, i, err));
        if (checksum_of(self->part) != SEINE_ITEMS(uint64_t, self->checksums)[i])
            return seine_fail(err, "%s: changed while it was merged", self->part->path);
        uint64_t *first = next;
        for (int column = 0; column < n_columns; column++) {
            next = first;
            SEINE_TRY(copy_column(self, (seine_genome_column)column, &next, err));
        }
        if (seine_has_markers(self->merged)) SEINE_TRY(copy_sparse_markers(self, err));
    }
    return SEINE_OK;
}

static seine_status run(merge *self, const char *remove_path, seine_outputs *outputs,
                        seine_error *err) {
    seine_path_check check = {0};
    for (size_t i = 0; i < self->inputs.count; i++)
        if (!seine_same_file(self->inputs.items[i], self->path))
            seine_path_check_input(&check, self->inputs.items[i]);
    seine_path_check_input(&check, remove_path);
    seine_path_check_index_output(&check, self->path);
    SEINE_TRY(seine_path_check_run(&check, err));
    /* The output is locked before it is read as a part, so that no other merge's work is lost. */
    SEINE_TRY(seine_index_output(self->context, outputs, self->path, err));
    if (remove_path) SEINE_TRY(seine_removal_read(&self->removal, remove_path, err));
    for (size_t i = 0; i < self->inputs.count; i++) {
        SEINE_TRY(open_part(self, i, err));
        SEINE_TRY(add_rows(self, self->inputs.items[i], err));
    }
    SEINE_TRY(seine_removal_check(&self->removal, err));
    if (!self->merged || !seine_n_genomes(self->merged))
        return seine_fail(err, "no genome would be left");
    SEINE_TRY(check_markers(self, err));

    self->file = (seine_index_file){.fd = outputs->items->fd, .name = self->path};
    bool alone = self->inputs.count == 1;
    SEINE_TRY(seine_index_begin_file(self->merged, alone ? self->part : NULL, &self->file, err));
    SEINE_TRY(copy_columns(self, err));
    SEINE_TRY(seine_index_end_file(self->merged, alone ? self->part : NULL, &self->file, err));
    return seine_warn_of_duplicates(self->merged, self->digests, err);
}

static void say_result(const merge *self) {
    uint64_t n_genomes = seine_n_genomes(self->merged);
    if (self->n_removed)
        seine_say(self->context, SEINE_NOTE, "removed %" PRIu64 " genome%s", self->n_removed,
                  self->n_removed > 1 ? "s" : "");
    seine_say(self->context, SEINE_NOTE,
              "%s holds %" PRIu64 " genome%s and no filter: filters cannot be merged", self->path,
              n_genomes, n_genomes > 1 ? "s" : "");
}

seine_status seine_index_merge(seine_context *context, seine_paths inputs, const char *remove_path,
                               const char *path, seine_error *err) {
    if (!inputs.count) return seine_invalid(err, "there are no indexes to merge");
    if (!path) return seine_invalid(err, "the merged index needs a path");
    merge self = {.context = context, .inputs = inputs, .path = path};
    seine_outputs outputs = seine_outputs_of(context);
    seine_phase_begin(&context->statistics, SEINE_PHASE_WRITE, 0);
    seine_status status = seine_all_agree(
        &context->group, seine_is_root(context) ? run(&self, remove_path, &outputs, err) : SEINE_OK,
        err);
    status = seine_all_conclude(context, status, &outputs, json_object(), err);
    if (!status && self.merged) say_result(&self);
    seine_removal_free(&self.removal);
    seine_index_close(self.merged);
    seine_index_close(self.part);
    seine_buffer_free(&self.checksums);
    seine_index_file_free(&self.file);
    for (int column = 0; column < SEINE_N_COLUMNS; column++)
        seine_buffer_free(&self.writers[column].waiting);
    seine_buffer_free(&self.sparse_writer.waiting);
    free(self.window);
    XXH3_freeState(self.hash);
    free(self.digests);
    return status;
}
