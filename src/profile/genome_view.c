#include "src/profile/genome_view.h"

enum { MOST_MARKERS = 1 << 30 };

seine_status seine_genome_view_load(seine_genome_view *view, const seine_counted_sample *sample,
                                    unsigned thread, uint64_t genome, seine_buffer *scratch,
                                    seine_error *err) {
    uint64_t count = seine_genome_of(sample->index, genome)->n_markers;
    if (count > MOST_MARKERS)
        return seine_fail(err, "%.1000s has more markers than the limit of %d",
                          seine_label_of(sample->index, genome), MOST_MARKERS);
    if (seine_should_stop(&sample->index->context->group)) return seine_stopped(err);
    if (sample->search->dictionary) {
        view->genome = *seine_dictionary_markers(sample->search, genome);
        view->kmers = NULL;
        view->found = seine_dictionary_found(sample->search, genome);
        return SEINE_OK;
    }
    uint64_t n_words = seine_plane_words(count);
    seine_found_markers *found = &view->found;
    size_t each =
        sizeof *view->kmers + sizeof *found->counts + sizeof *found->places + sizeof(seine_marker);
    uint64_t *words =
        (uint64_t *)seine_buffer_room(&view->memory, 2 * n_words * sizeof *words + count * each);
    if (!words) return seine_no_memory(err);
    uint64_t *kmers = words + 2 * n_words;
    view->kmers = kmers;
    found->counts = (seine_marker_count *)(kmers + count);
    found->places = (uint32_t *)(found->counts + count);
    view->genome = (seine_genome_markers){.number = genome,
                                          .markers = (seine_marker *)(found->places + count),
                                          .unique = words,
                                          .later_copies = words + n_words};
    SEINE_TRY(seine_read_genome_markers(&view->genome, sample->index, scratch, err));
    for (uint64_t i = 0; i < count; i++)
        kmers[i] = seine_marker_kmer(view->genome.markers[i]);
    return seine_counts_look_up(sample->counts, thread, kmers, (uint32_t)count, found, err);
}
