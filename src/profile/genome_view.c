#include "src/profile/genome_view.h"

enum { MOST_MARKERS = 1 << 30 };

/* `table` is zeroed, and holds a marker's number from 1. */
static void find_copies(const uint64_t *kmers, uint32_t count, uint32_t *table, unsigned table_bits,
                        uint8_t *copies) {
    uint32_t n_unique = 0, mask = (uint32_t)seine_low_bits(table_bits);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t place = (uint32_t)(kmers[i] * 0x9E3779B97F4A7C15ULL >> (64 - table_bits));
        while (table[place] && kmers[table[place] - 1] != kmers[i])
            place = (place + 1) & mask;
        if (!table[place]) {
            table[place] = i + 1;
            copies[i] = SEINE_UNIQUE;
            n_unique++;
            continue;
        }
        n_unique -= copies[table[place] - 1] == SEINE_UNIQUE;
        copies[table[place] - 1] = SEINE_FIRST_COPY;
        copies[i] = SEINE_LATER_COPY;
    }
    /* An assembly of both haplotypes repeats nearly everything, and keeps one copy of each. */
    for (uint32_t i = 0; n_unique < count / 8 && i < count; i++)
        if (copies[i] == SEINE_FIRST_COPY) copies[i] = SEINE_UNIQUE;
}

seine_status seine_genome_view_load(seine_genome_view *view, const seine_counted_sample *sample,
                                    unsigned thread, uint64_t genome, seine_error *err) {
    uint64_t count = seine_genome_of(sample->index, genome)->n_markers;
    if (count > MOST_MARKERS)
        return seine_fail(err, "%.1000s has more markers than the limit of %d",
                          seine_label_of(sample->index, genome), MOST_MARKERS);
    if (seine_should_stop(&sample->index->context->group)) return seine_stopped(err);
    unsigned table_bits = 4;
    while (1ULL << table_bits < 3 * count)
        table_bits++;
    size_t table_bytes = sizeof(uint32_t) << table_bits;
    size_t each = sizeof(uint64_t) + sizeof *view->counts + sizeof *view->markers + 1;
    char *memory = seine_buffer_room(&view->memory, table_bytes + count * each);
    if (!memory) return seine_no_memory(err);
    uint64_t *kmers = view->kmers = (uint64_t *)(memory + table_bytes);
    view->genome = genome;
    view->level = seine_genome_of(sample->index, genome)->marker_level;
    view->count = (uint32_t)count;
    view->counts = (seine_marker_count *)(kmers + count);
    view->markers = (seine_marker *)(view->counts + count);
    view->copies = (uint8_t *)(view->markers + count);
    SEINE_TRY(seine_index_read_markers(sample->index, genome, 1, view->markers, err));
    for (uint64_t i = 0; i < count; i++)
        kmers[i] = seine_marker_kmer(view->markers[i]);
    find_copies(kmers, view->count, memset(memory, 0, table_bytes), table_bits, view->copies);
    return seine_counts_look_up(sample->counts, thread, kmers, count, view->counts, err);
}
