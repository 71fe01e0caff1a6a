#include "src/build/bundling.h"

#include <stdlib.h>

#include "src/pipeline/device_plan.h"
#include "src/pipeline/pipeline.h"
#include "src/runtime/inputs.h"

/* What a file may take in a bundle beyond its size. */
enum { FILE_SLACK_BYTES = 32 << 10 };

typedef struct {
    const seine_listing *files;
    const seine_assignment *shares;
    size_t n_shares;
    seine_whole_file *members; /* one for each share */
    seine_source *sources;     /* one for each file */
    seine_reference_feed *feeds;
    size_t n_feeds;
} bundling;

static void add_file(bundling *self, size_t share) {
    size_t first = self->shares[share].item, count = seine_listing_genome_files(self->files, first);
    for (size_t i = first; i < first + count; i++)
        self->sources[i] = seine_listed_source(self->files, i);
    self->feeds[self->n_feeds++] = (seine_reference_feed){
        .shares = self->shares + share, .sources = self->sources + first, .n_sources = count};
}

/* Bundles are cut so that every decoder gets some. */
static void add_bundles(bundling *self, size_t first, uint64_t n_bytes, size_t most_bundled,
                        const seine_device_plan *plan) {
    uint64_t most_bytes =
        seine_min(plan->span_bytes, n_bytes / plan->n_files + plan->span_bytes / 4);
    while (first < self->n_shares) {
        seine_reference_feed *feed = self->feeds + self->n_feeds++;
        seine_source *source = self->sources + self->shares[first].item;
        *source = (seine_source){.bundle = &feed->bundle};
        *feed = (seine_reference_feed){.shares = self->shares + first,
                                       .sources = source,
                                       .n_sources = 1,
                                       .bundle = {.files = self->members + first}};
        uint64_t size = 0;
        do {
            size += self->shares[first++].size + FILE_SLACK_BYTES;
        } while (++feed->bundle.n_files < most_bundled && first < self->n_shares &&
                 size + self->shares[first].size + FILE_SLACK_BYTES <= most_bytes);
    }
}

/* Returns the first share that is bundled. */
static size_t plan_feeds(bundling *self, const seine_consumer *consumer, size_t most_bundled) {
    seine_device_plan plan = seine_plan_device(consumer);
    size_t first = self->n_shares;
    uint64_t n_bytes = 0;
    while (plan.n_files && most_bundled && !self->files->sequences && first &&
           self->shares[first - 1].size <= plan.span_bytes / 4)
        n_bytes += self->shares[--first].size;
    if (n_bytes < plan.least_compressed_bytes) first = self->n_shares;
    for (size_t share = 0; share < first; share++)
        add_file(self, share);
    if (plan.n_files && first < self->n_shares)
        add_bundles(self, first, n_bytes, most_bundled, &plan);
    return first;
}

static seine_status consume(const bundling *self, seine_consumer *consumer, seine_error *err) {
    consumer->n_feeds = self->n_feeds;
    return self->n_feeds ? seine_pipeline_consume(consumer, err) : SEINE_OK;
}

static seine_status consume_all(bundling *self, seine_consumer *consumer, size_t most_bundled,
                                seine_error *err) {
    /* A bundle cannot open the empty path, and so leaves a genome of several files for later. */
    for (size_t share = 0; share < self->n_shares; share++) {
        size_t file = self->shares[share].item;
        self->members[share].path = seine_listing_continues(self->files, file + 1)
                                        ? ""
                                        : seine_listing_path(self->files, file);
    }
    consumer->n_feeds = self->n_shares;
    size_t first_bundled = plan_feeds(self, consumer, most_bundled);
    SEINE_TRY(consume(self, consumer, err));
    self->n_feeds = 0;
    for (size_t share = first_bundled; share < self->n_shares; share++)
        if (!self->members[share].done) add_file(self, share);
    return consume(self, consumer, err);
}

seine_status seine_consume_files(seine_consumer *consumer, const seine_listing *files,
                                 const seine_assignment *shares, size_t n_shares,
                                 size_t most_bundled, seine_reference_feed **feeds,
                                 seine_error *err) {
    bundling self = {.files = files,
                     .shares = shares,
                     .n_shares = n_shares,
                     .members = calloc(n_shares + 1, sizeof *self.members),
                     .sources = calloc(seine_listing_count(files), sizeof *self.sources),
                     .feeds = *feeds = calloc(n_shares + 1, sizeof *self.feeds)};
    seine_status status = self.members && self.sources && self.feeds
                              ? consume_all(&self, consumer, most_bundled, err)
                              : seine_no_memory(err);
    free(self.members);
    free(self.sources);
    free(self.feeds);
    *feeds = NULL;
    return status;
}

seine_status seine_begin_own_files(seine_context *context, const seine_listing *files,
                                   seine_assignment **shares, size_t *n_shares, seine_error *err) {
    size_t n_files = seine_listing_count(files);
    *n_shares = 0;
    if (!(*shares = calloc(n_files, sizeof **shares))) return seine_no_memory(err);
    /* Streams stay on rank 0 and go first, in the order given: one program may be writing them in
     * that order. */
    for (size_t i = 0; i < n_files; i++) {
        bool stream = seine_listing_size(files, i) == SEINE_STREAM_SIZE;
        if (!seine_listing_continues(files, i))
            (*shares)[(*n_shares)++] = (seine_assignment){.item = i, .rank = stream ? 0 : -1};
        (*shares)[*n_shares - 1].size += stream ? 1ULL << 44 : seine_listing_size(files, i);
    }
    uint64_t own_bytes;
    if (!seine_assign_own(*shares, n_shares, context->comm->size, context->comm->rank, &own_bytes))
        return seine_no_memory(err);
    seine_phase_begin(&context->statistics, SEINE_PHASE_READ,
                      seine_listing_bytes(files) ? own_bytes : 0);
    return SEINE_OK;
}
