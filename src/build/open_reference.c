#include "src/build/open_reference.h"

#include <stdlib.h>

enum { LEAST_ADOPTED_BYTES = 256 << 10 };

static uint32_t n_buckets_of(const seine_open_reference *self) {
    return self->references->index->params.sketch_size;
}

seine_status seine_open_reference_begin(seine_open_reference *self,
                                        const seine_references *references, seine_error *err) {
    if (self->sketch) return SEINE_OK;
    const seine_index *index = references->index;
    self->references = references;
    self->genome = (seine_open_genome){.columns = index->columns,
                                       .is_dna = index->params.alphabet == SEINE_DNA,
                                       .with_markers = seine_has_markers(index)};
    self->sketch = calloc(n_buckets_of(self), sizeof *self->sketch);
    return self->sketch ? SEINE_OK : seine_no_memory(err);
}

void seine_open_reference_free(seine_open_reference *self) {
    seine_buffer_free(&self->name);
    seine_open_genome_free(&self->genome);
    free(self->sketch);
}

static seine_status end_genome(seine_open_reference *self, size_t file, seine_buffer *entries,
                               seine_error *err) {
    static const char zeros[8];
    SEINE_TRY(seine_buffer_check(&self->name, err));
    seine_genome_entry entry = {.file = file,
                                .name_bytes = seine_round_up(self->name.size, 8),
                                .usability = self->kind.is_protein ? SEINE_IS_PROTEIN
                                             : self->has_kmers     ? SEINE_USABLE
                                                                   : SEINE_NO_KMERS,
                                .n_kmerless = self->n_kmerless};
    if (!entry.usability)
        SEINE_TRY(seine_open_genome_end(&self->genome, self->sketch, n_buckets_of(self), err));
    size_t kept_bytes = entry.usability ? 0 : self->genome.extents.size;
    entry.row = self->genome.row;
    entry.size_bytes = sizeof entry + entry.name_bytes + kept_bytes;
    seine_buffer_add(entries, &entry, sizeof entry);
    seine_buffer_add(entries, self->name.data, self->name.size);
    seine_buffer_add(entries, zeros, entry.name_bytes - self->name.size);
    seine_buffer_add(entries, self->genome.extents.data, kept_bytes);
    memset(self->sketch, 0, n_buckets_of(self) * sizeof *self->sketch);
    seine_open_genome_reset(&self->genome);
    self->has_kmers = false;
    self->name.size = self->n_kmerless = 0;
    return seine_buffer_check(entries, err);
}

seine_status seine_open_reference_end_file(seine_open_reference *self, size_t file,
                                           seine_buffer *entries, seine_error *err) {
    seine_buffer_add_string(&self->name, seine_listing_name(self->references->files, file));
    return end_genome(self, file, entries, err);
}

static void merge_sketch(seine_open_reference *self, const seine_findings *found, size_t piece) {
    uint32_t n_buckets = n_buckets_of(self);
    const uint16_t *codes = SEINE_ITEMS(uint16_t, found->sketches) + piece * n_buckets;
    uint16_t *sketch = self->sketch;
    for (uint32_t i = 0; i < n_buckets; i++)
        sketch[i] = sketch[i] > codes[i] ? sketch[i] : codes[i];
}

/* Call this before add_records, which moves the genome's end. */
static seine_status add_markers(seine_open_reference *self, const seine_findings *found,
                                const seine_found_piece *piece, seine_marker *adopted,
                                seine_error *err) {
    const seine_genome *row = &self->genome.row;
    seine_marker *markers = adopted ? adopted : SEINE_ITEMS(seine_marker, found->markers);
    /* A part ends in a gap that its record does not have. */
    bool goes_on = found->is_part && !found->part.is_last;
    seine_marked_piece marked = {
        .skipped = row->n_bases + row->n_records + found->part.letters_before,
        .n_positions = seine_piece_end(found, piece) - seine_piece_begin(found, piece) - goes_on,
        .markers = markers ? markers + piece->first_marker : NULL,
        .n_markers = piece->n_markers,
        .is_adopted = adopted != NULL,
        .runs = piece->n_runs ? SEINE_ITEMS(uint32_t, found->runs) + piece->first_run : NULL,
        .n_runs = piece->n_runs,
        .run_origin = seine_piece_begin(found, piece)};
    return seine_open_genome_add_piece(&self->genome, &marked, err);
}

/* Copying a large batch's markers once more would take longer than finding them. */
static seine_marker *adopt_markers(const seine_open_reference *self, seine_findings *found) {
    if (found->markers.size < LEAST_ADOPTED_BYTES || found->densest_level || self->genome.row.flags)
        return NULL;
    return (seine_marker *)seine_arena_adopt(&self->genome.columns->arena, &found->markers);
}

/* False if the piece's last record goes on in the next batch. */
static bool add_records(seine_open_reference *self, const seine_findings *found,
                        const seine_found_piece *piece) {
    for (size_t i = piece->first_record; i < piece->end_record; i++) {
        const seine_found_record *record = SEINE_ITEMS(seine_found_record, found->records) + i;
        self->record_letters += record->n_letters;
        self->record_has_kmers |= record->has_kmers;
        if (found->is_part && !found->part.is_last) return false;
        seine_open_genome_add_record(&self->genome, self->record_letters, self->kind.is_fastq);
        self->record_letters = 0;
        self->n_kmerless += !self->record_has_kmers;
        self->has_kmers |= self->record_has_kmers;
        self->record_has_kmers = false;
    }
    return true;
}

seine_status seine_open_reference_add(seine_open_reference *self, seine_findings *found,
                                      const seine_assignment *shares, seine_buffer *entries,
                                      seine_error *err) {
    const char *name = found->names.data;
    seine_marker *adopted = adopt_markers(self, found);
    for (size_t i = 0; i < SEINE_COUNT(seine_found_piece, found->pieces); i++) {
        const seine_found_piece *piece = SEINE_ITEMS(seine_found_piece, found->pieces) + i;
        size_t file = shares[piece->file].item;
        merge_sketch(self, found, i);
        SEINE_TRY(add_markers(self, found, piece, adopted, err));
        bool has_ended = add_records(self, found, piece);
        if (self->references->per_record) {
            if (!self->name.size) seine_buffer_add_string(&self->name, name);
            name += strlen(name) + 1;
            if (has_ended) SEINE_TRY(end_genome(self, file, entries, err));
        } else if (found->is_whole) {
            SEINE_TRY(seine_open_reference_end_file(self, file, entries, err));
        }
    }
    return SEINE_OK;
}
