#include "src/build/reference_reader.h"

#include <stdlib.h>

#include "src/build/bundling.h"
#include "src/pipeline/device_plan.h"

/* The most that the sketches' minima take, for a batch and for a bundle. */
enum { ROWS_BYTES = 2 << 20, BUNDLE_ROWS_BYTES = 8 << 20 };

typedef struct {
    const seine_references *references;
    seine_reference_feed *feeds;
    pthread_mutex_t lock; /* guards the entries */
    seine_buffer *entries;
} reading;

/* A feed's. Its genomes that span batches are made in input order. */
typedef struct {
    const seine_reference_feed *from;
    seine_reference_kind *kinds; /* of each source, since the next may be checked early */
    seine_open_reference reference;
    uint64_t last_file, n_genomes; /* that have ended in that file */
} feed_state;

/* The genomes that lie whole in a batch are made by its worker, so on all threads. */
typedef struct {
    seine_sketcher sketcher;
    seine_open_reference reference;
} worker_state;

typedef struct {
    seine_findings found;
    seine_buffer entries;
} batch_state;

const char *seine_usability_text(seine_usability usability) {
    return usability == SEINE_IS_PROTEIN
               ? "looks like protein, not DNA (see --alphabet)"
               : "has no k-mers: it is empty, shorter than k, or all gaps";
}

static seine_status begin_file(void *user, seine_feed *feed, seine_error *err) {
    const reading *self = user;
    feed_state *file = feed->own;
    file->from = self->feeds + feed->number;
    feed->sources = file->from->sources;
    feed->n_sources = file->from->n_sources;
    if (!(file->kinds = calloc(feed->n_sources, sizeof *file->kinds))) return seine_no_memory(err);
    return seine_open_reference_begin(&file->reference, self->references, err);
}

static seine_reference_kind *kind_of(const feed_state *file, const seine_source *source) {
    return file->kinds + (source - file->from->sources);
}

static seine_status check_alphabet(void *user, seine_feed *feed, const seine_source_view *view,
                                   seine_error *err) {
    (void)err;
    const seine_index *index = ((const reading *)user)->references->index;
    feed_state *file = feed->own;
    bool for_protein = index->params.alphabet == SEINE_PROTEIN;
    seine_look look = seine_head_look(view->heads[0]);
    *kind_of(file, view->source) =
        (seine_reference_kind){.is_protein = !for_protein && look == SEINE_LOOKS_LIKE_PROTEIN,
                               .is_fastq = view->heads[0]->mark == '@'};
    if (for_protein && look == SEINE_LOOKS_LIKE_DNA)
        seine_say(index->context, SEINE_WARNING, "%s looks like DNA, but is read as protein",
                  view->names[0]);
    return SEINE_OK;
}

static seine_status work(void *user, seine_worker *worker, seine_batch *batch, seine_error *err) {
    const seine_references *references = ((const reading *)user)->references;
    const feed_state *file = batch->feed->own;
    worker_state *own = worker->own;
    batch_state *made = batch->own;
    made->entries.size = 0;
    own->reference.kind = *kind_of(file, batch->source);
    SEINE_TRY(seine_reference_batch_work(references,
                                         references->packed && !own->reference.kind.is_protein,
                                         worker, &own->sketcher, batch, &made->found, err));
    if (!made->found.is_whole) return SEINE_OK;
    SEINE_TRY(seine_open_reference_begin(&own->reference, references, err));
    return seine_open_reference_add(&own->reference, &made->found, file->from->shares,
                                    &made->entries, err);
}

static seine_status refuse(const reading *self, const seine_genome_entry *entry, seine_error *err) {
    const char *path = seine_listing_path(self->references->files, entry->file);
    seine_error_set(err, "%s%s", seine_usability_text((seine_usability)entry->usability),
                    self->references->skipped ? "; --skip-empty passes over such references" : "");
    if (self->references->per_record && entry->row.n_records)
        seine_error_prefix(err, "record %llu (%.80s)", (unsigned long long)entry->position + 1,
                           (const char *)(entry + 1));
    seine_error_prefix(err, "%s", seine_is_dash(path) ? "stdin" : path);
    return SEINE_FAILED;
}

/* Numbers the genomes that have ended, and keeps their entries. */
static seine_status keep_entries(reading *self, feed_state *file, const seine_buffer *entries,
                                 seine_error *err) {
    for (size_t at = 0; at < entries->size;) {
        seine_genome_entry *entry = (seine_genome_entry *)(entries->data + at);
        if (entry->file != file->last_file) file->n_genomes = 0;
        file->last_file = entry->file;
        entry->position = file->n_genomes++;
        if (entry->usability && !self->references->skip_empty) return refuse(self, entry, err);
        at += entry->size_bytes;
    }
    pthread_mutex_lock(&self->lock);
    seine_buffer_add(self->entries, entries->data, entries->size);
    seine_status status = seine_buffer_check(self->entries, err);
    pthread_mutex_unlock(&self->lock);
    return status;
}

static seine_status collect(void *user, seine_batch *batch, seine_error *err) {
    feed_state *file = batch->feed->own;
    batch_state *made = batch->own;
    file->reference.kind = *kind_of(file, batch->source);
    if (!made->found.is_whole)
        SEINE_TRY(seine_open_reference_add(&file->reference, &made->found, file->from->shares,
                                           &made->entries, err));
    return keep_entries(user, file, &made->entries, err);
}

static seine_status end_file(void *user, seine_feed *feed, seine_status status, seine_error *err) {
    feed_state *file = feed->own;
    seine_buffer entries = {0};
    if (!status && !file->from->sources->bundle && !file->n_genomes)
        status = seine_open_reference_end_file(&file->reference, file->from->shares->item, &entries,
                                               err);
    if (!status) status = keep_entries(user, file, &entries, err);
    seine_buffer_free(&entries);
    seine_open_reference_free(&file->reference);
    free(file->kinds);
    return status;
}

static void free_worker(void *user, void *own) {
    worker_state *worker = own;
    seine_sketcher_free(&worker->sketcher,
                        &((const reading *)user)->references->index->context->allocator);
    seine_open_reference_free(&worker->reference);
}

static void free_batch(void *own) {
    batch_state *made = own;
    seine_findings_free(&made->found);
    seine_buffer_free(&made->entries);
}

seine_status seine_read_references(const seine_references *references,
                                   const seine_assignment *shares, size_t n_shares,
                                   seine_buffer *entries, seine_error *err) {
    seine_context *context = references->index->context;
    const seine_params *params = &references->index->params;
    reading self = {
        .references = references, .lock = PTHREAD_MUTEX_INITIALIZER, .entries = entries};
    /* Parts overlap for the longest k. Seeing a shorter k-mer twice changes nothing. */
    unsigned longest_k = (unsigned)seine_max(seine_needed_k(references), params->sketch_k);
    if (!params->no_markers) longest_k = (unsigned)seine_max(longest_k, SEINE_MARKER_BASES);
    size_t row_bytes = params->sketch_size * sizeof(uint32_t);
    seine_consumer consumer = {.context = context,
                               .user = &self,
                               .framing = {.references = true,
                                           .symbol_bits = seine_sketch_shape(params).symbol_bits,
                                           .overlap = longest_k - 1},
                               .most_at_once = context->n_threads,
                               .most_fragments =
                                   references->per_record ? (uint32_t)(ROWS_BYTES / row_bytes) : 0,
                               .feed_bytes = sizeof(feed_state),
                               .worker_bytes = sizeof(worker_state),
                               .batch_bytes = sizeof(batch_state),
                               .open = begin_file,
                               .check = check_alphabet,
                               .work = work,
                               .collect = collect,
                               .close = end_file,
                               .free_worker = free_worker,
                               .free_batch = free_batch};
    /* Half of the spare memory stays free, since tiny records take more than the plan allows. */
    if (references->packed)
        references->packed->on_device.budget_bytes = seine_plan_device(&consumer).spare_bytes / 2;
    size_t most_bundled = params->alphabet == SEINE_PROTEIN ? 0 : BUNDLE_ROWS_BYTES / row_bytes;
    return seine_consume_files(&consumer, references->files, shares, n_shares, most_bundled,
                               &self.feeds, err);
}
