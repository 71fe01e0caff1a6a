#include "src/runtime/inputs.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "src/io/output.h"

/* Even no reads compress to some bytes. But pipelines also make empty files on purpose, so such a
 * file is not refused. */
static void warn_of_empty_files(seine_context *context, const seine_listing *listing) {
    const char *first = NULL;
    size_t count = 0;
    for (size_t i = 0; i < seine_listing_count(listing); i++) {
        const char *path = seine_listing_path(listing, i);
        struct stat facts;
        if (seine_listing_size(listing, i) || !seine_codec_of_output(path)) continue;
        if (!stat(path, &facts) && S_ISREG(facts.st_mode) && !facts.st_size && !count++)
            first = path;
    }
    if (count)
        seine_say(context, SEINE_WARNING,
                  "%zu compressed file%s 0 bytes, as after a failed download, such as %s", count,
                  count > 1 ? "s have" : " has", first);
}

void seine_warn_of_odd_files(seine_context *context, const seine_listing *listing) {
    const seine_skipped_files *ignored = &listing->ignored, *parts = &listing->other_parts;
    if (!seine_is_root(context)) return;
    warn_of_empty_files(context, listing);
    if (ignored->count)
        seine_say(context, SEINE_WARNING,
                  "ignored %" PRIu64 " file%s not FASTA or FASTQ, such as %s", ignored->count,
                  ignored->count > 1 ? "s that are backups or" : " that is a backup or",
                  ignored->first);
    if (parts->count)
        seine_say(context, SEINE_WARNING,
                  "took each NCBI assembly once, and left %" PRIu64
                  " other file%s of theirs, such as %s",
                  parts->count, parts->count > 1 ? "s" : "", parts->first);
}

static seine_status all_check_same(seine_context *context, const seine_listing *listing,
                                   seine_error *err) {
    SEINE_TRY(seine_context_check_same(context, listing->paths.data, listing->paths.size,
                                       "the input list", err));
    return seine_context_check_same(context, listing->files.data, listing->files.size,
                                    "the sizes in the input list", err);
}

seine_status seine_all_list_inputs(seine_context *context, const seine_inputs *inputs,
                                   bool all_read, seine_listing *listing, seine_error *err) {
    bool root = seine_is_root(context);
    if (inputs->sequences) {
        SEINE_TRY(seine_all_agree(&context->group, seine_listing_of_sequences(inputs, listing, err),
                                  err));
        return all_check_same(context, listing, err);
    }
    SEINE_TRY(seine_all_agree(&context->group,
                              root ? seine_listing_make(inputs, listing, err) : SEINE_OK, err));
    seine_warn_of_odd_files(context, listing);
    if (!seine_has_peers(context)) return SEINE_OK;
    /* Streams reach rank 0 only, so the others cannot make the list for themselves. */
    seine_all_broadcast(&context->group, &listing->from_streams, sizeof listing->from_streams, 0);
    if (listing->from_streams || !all_read) {
        SEINE_TRY(seine_all_broadcast_buffer(&context->group, &listing->files, 0, err));
        return seine_all_broadcast_buffer(&context->group, &listing->paths, 0, err);
    }
    SEINE_TRY(seine_all_agree(&context->group,
                              root ? SEINE_OK : seine_listing_make(inputs, listing, err), err));
    return all_check_same(context, listing, err);
}

void seine_path_check_listing(seine_path_check *check, const seine_inputs *inputs,
                              const seine_listing *listing) {
    seine_path_check_inputs(check, inputs->lists);
    for (size_t i = 0; !listing->sequences && i < seine_listing_count(listing); i++)
        seine_path_check_input(check, seine_listing_path(listing, i));
}

uint64_t seine_listing_bytes(const seine_listing *listing) {
    uint64_t total = 0;
    for (size_t i = 0; i < seine_listing_count(listing); i++) {
        if (seine_listing_size(listing, i) == SEINE_STREAM_SIZE) return 0;
        total += seine_listing_size(listing, i);
    }
    return total;
}

unsigned seine_threads_for_listing(const seine_context *context, const seine_listing *listing) {
    if (!listing->sequences || seine_has_peers(context)) return context->n_threads;
    return (unsigned)seine_min(context->n_threads,
                               2 * seine_listing_bytes(listing) / context->chunk_bytes + 1);
}
