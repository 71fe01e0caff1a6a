#include "src/io/listed.h"

void seine_listing_add(seine_listing *listing, const char *path, uint64_t size_bytes) {
    seine_listed file = {.path_offset = listing->paths.size,
                         .size_bytes = size_bytes,
                         .name_offset = listing->paths.size};
    seine_buffer_add(&listing->files, &file, sizeof file);
    seine_buffer_add_string(&listing->paths, path);
    listing->from_streams |= size_bytes == SEINE_STREAM_SIZE;
}

void seine_listing_set_name(seine_listing *listing, size_t i, const char *name) {
    if (i >= seine_listing_count(listing)) return;
    SEINE_ITEMS(seine_listed, listing->files)[i].name_offset = listing->paths.size;
    seine_buffer_add_string(&listing->paths, name);
}

void seine_listing_free(seine_listing *listing) {
    seine_buffer_free(&listing->files);
    seine_buffer_free(&listing->paths);
}

void seine_listing_add_from(seine_listing *listing, const seine_listing *from, size_t i) {
    seine_listing_add(listing, seine_listing_path(from, i), seine_listing_size(from, i));
    if (seine_listing_is_named(from, i))
        seine_listing_set_name(listing, seine_listing_count(listing) - 1,
                               seine_listing_name(from, i));
    if (seine_listing_continues(from, i)) seine_listing_join_last(listing);
}

void seine_listing_join_last(seine_listing *listing) {
    seine_listed *files = SEINE_ITEMS(seine_listed, listing->files);
    if (!listing->files.failed) files[seine_listing_count(listing) - 1].continues = true;
}

size_t seine_listing_genome_files(const seine_listing *listing, size_t i) {
    size_t count = 1;
    while (seine_listing_continues(listing, i + count))
        count++;
    return count;
}
