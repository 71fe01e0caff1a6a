#include "src/build/references.h"

#include <stdlib.h>

#include "src/build/bundling.h"
#include "src/build/left_out.h"
#include "src/build/naming.h"
#include "src/build/reference_reader.h"

typedef struct {
    const seine_references *references;
    seine_kmer_set blacklist;
    seine_assignment *shares; /* this rank's files, largest first */
    size_t n_shares;
    seine_buffer entries;
} reading;

static seine_status read_own_files(reading *self, seine_error *err) {
    seine_references references = *self->references;
    SEINE_TRY(seine_begin_own_files(references.index->context, references.files, &self->shares,
                                    &self->n_shares, err));
    if (!self->n_shares) return SEINE_OK;
    if (!references.blacklist) {
        SEINE_TRY(seine_load_blacklist(references.index, &self->blacklist, err));
        references.blacklist = &self->blacklist;
    }
    return seine_read_references(&references, self->shares, self->n_shares, &self->entries, err);
}

static int in_input_order(const void *left, const void *right) {
    const seine_genome_entry *a = *(const seine_genome_entry *const *)left,
                             *b = *(const seine_genome_entry *const *)right;
    if (a->file != b->file) return a->file < b->file ? -1 : 1;
    return (a->position > b->position) - (a->position < b->position);
}

static seine_status add_genome(const seine_references *references, const seine_genome_entry *entry,
                               const char *name, seine_error *err) {
    if (entry->usability) {
        if (seine_is_root(references->index->context))
            seine_say(references->index->context, SEINE_WARNING, "skipped %s, which %s", name,
                      seine_usability_text((seine_usability)entry->usability));
        seine_buffer_add_string(references->skipped, name);
        return seine_buffer_check(references->skipped, err);
    }
    if (references->hints)
        seine_hint_at_collection(references->hints, references->index, references->files,
                                 entry->file, &entry->row);
    if (references->n_kmerless) *references->n_kmerless += entry->n_kmerless;
    size_t before_extents = sizeof *entry + entry->name_bytes;
    return seine_index_add_stored(references->index, name, &entry->row,
                                  (const seine_extent *)((const char *)entry + before_extents),
                                  (entry->size_bytes - before_extents) / sizeof(seine_extent), err);
}

static seine_status add_in_order(const seine_references *references,
                                 const seine_genome_entry *const *entries, size_t count,
                                 seine_error *err) {
    seine_named_record *records = calloc(count + 1, sizeof *records);
    if (!records) return seine_no_memory(err);
    for (size_t i = 0; i < count; i++)
        records[i] =
            (seine_named_record){.name = (const char *)(entries[i] + 1), .file = entries[i]->file};
    seine_buffer name = {0};
    seine_status status =
        references->per_record ? seine_find_clashes(records, count, err) : SEINE_OK;
    for (size_t i = 0; !status && i < count; i++, name.size = 0) {
        seine_add_record_name(&name, references->files, records + i);
        status = seine_buffer_check(&name, err);
        if (!status) status = add_genome(references, entries[i], name.data, err);
    }
    seine_buffer_free(&name);
    free(records);
    return status;
}

static seine_status add_genomes(const reading *self, seine_error *err) {
    typedef const seine_genome_entry *pointer;
    seine_buffer order = {0};
    for (size_t at = 0; at < self->entries.size;) {
        pointer entry = (pointer)(self->entries.data + at);
        seine_buffer_add(&order, &entry, sizeof(pointer));
        at += entry->size_bytes;
    }
    seine_status status = seine_buffer_check(&order, err);
    if (order.size) qsort(order.data, SEINE_COUNT(pointer, order), sizeof(pointer), in_input_order);
    if (!status)
        status = add_in_order(self->references, SEINE_ITEMS(pointer, order),
                              SEINE_COUNT(pointer, order), err);
    seine_buffer_free(&order);
    return status;
}

seine_status seine_all_read_references(const seine_references *references, seine_error *err) {
    seine_context *context = references->index->context;
    reading self = {.references = references};
    seine_status status = read_own_files(&self, err);
    /* Waiting for slower ranks is not reading, and would hide the imbalance. */
    seine_phase_end(&context->statistics);
    status = seine_all_agree(&context->group, status, err);
    if (!status) status = seine_all_gather_buffers(&context->group, &self.entries, err);
    if (!status) status = seine_all_agree(&context->group, add_genomes(&self, err), err);
    seine_genome_columns *columns = references->index->columns;
    columns->scattered = seine_has_peers(context);
    if (!status && !references->only_for_file) status = seine_all_share_columns(columns, err);
    seine_kmer_set_free(&self.blacklist);
    seine_buffer_free(&self.entries);
    free(self.shares);
    return status;
}
