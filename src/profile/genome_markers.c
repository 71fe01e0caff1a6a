#include "src/profile/genome_markers.h"

/* A longer gap between markers, in their usual spacing, is a run of N or a tandem repeat. */
enum { LONGEST_GAP = 16 };

/* `table` is zeroed, and holds a marker's number from 1. */
static void find_copies(seine_genome_markers *self, uint32_t *table, unsigned table_bits) {
    uint32_t n_unique = self->count, mask = (uint32_t)seine_low_bits(table_bits);
    uint64_t n_words = seine_plane_words(self->count);
    uint64_t *first_copies = memset(self->unique, 0, n_words * sizeof(uint64_t));
    memset(self->later_copies, 0, n_words * sizeof(uint64_t));
    for (uint32_t i = 0; i < self->count; i++) {
        uint64_t kmer = seine_marker_kmer(self->markers[i]);
        uint32_t place = (uint32_t)(kmer * 0x9E3779B97F4A7C15ULL >> (64 - table_bits));
        while (table[place] && seine_marker_kmer(self->markers[table[place] - 1]) != kmer)
            place = (place + 1) & mask;
        if (!table[place]) {
            table[place] = i + 1;
            continue;
        }
        n_unique -= 2 - seine_has_bit(first_copies, table[place] - 1);
        seine_set_bit(first_copies, table[place] - 1);
        seine_set_bit(self->later_copies, i);
    }
    /* An assembly of both haplotypes repeats nearly everything, and keeps one copy of each. */
    bool keeps_first = n_unique < self->count / 8;
    for (uint64_t word = 0; word < n_words; word++)
        self->unique[word] = seine_plane_mask(word, 0, self->count) & ~self->later_copies[word] &
                             ~(keeps_first ? 0 : first_copies[word]);
}

static uint64_t spanned_bases(const seine_genome_markers *self) {
    uint64_t spacing = SEINE_MARKER_SPACING >> self->level, n_bases = spacing;
    for (uint32_t i = 1; i < self->count; i++)
        n_bases += seine_min(self->markers[i].position - self->markers[i - 1].position,
                             LONGEST_GAP * spacing);
    return n_bases;
}

seine_status seine_read_genome_markers(seine_genome_markers *self, const seine_index *index,
                                       seine_buffer *scratch, seine_error *err) {
    self->count = (uint32_t)seine_genome_of(index, self->number)->n_markers;
    self->level = seine_genome_of(index, self->number)->marker_level;
    unsigned table_bits = 4;
    while (1ULL << table_bits < 3ULL * self->count)
        table_bits++;
    size_t table_bytes = sizeof(uint32_t) << table_bits;
    char *table = seine_buffer_room(scratch, table_bytes);
    if (!table) return seine_no_memory(err);
    SEINE_TRY(seine_index_read_markers(index, self->number, 1, self->markers, err));
    find_copies(self, memset(table, 0, table_bytes), table_bits);
    self->n_bases = spanned_bases(self);
    return SEINE_OK;
}
