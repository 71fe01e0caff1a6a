#include "src/profile/profiler.h"

#include <stdlib.h>

#include "src/pipeline/pipeline.h"
#include "src/profile/counter.h"
#include "src/reads/source_checks.h"
#include "src/samples/failures.h"

enum { MOST_AT_ONCE = 8, MOST_SMALL_AT_ONCE = 64, DEFAULT_MIN_ANI = 95 };
/* At the densest level a batch's markers take more room than its text. */
enum { MOST_FRAGMENTS = 1 << 18 };

/* Where one sample after another is counted. */
typedef struct {
    seine_sample_counts counts;
    seine_dictionary_search search;
    seine_depth_model *model;
    seine_measuring_memory memory;
    size_t sample;
    seine_read_totals totals;
    bool is_taken;
} sample_state;

typedef struct {
    seine_context *context;
    const seine_index *index;
    const seine_profile_options *options;
    const seine_samples *samples;
    unsigned level;  /* the densest of any genome */
    bool over_ranks; /* all ranks read each sample together */
    seine_marker_filter filter;
    seine_dictionary *dictionary; /* null for one sample */
    seine_assignment *shares;     /* the samples of this run of the pipeline */
    size_t n_shares;

    pthread_mutex_t lock; /* guards the rest, and the sample states' totals */
    sample_state sample_states[MOST_SMALL_AT_ONCE];
    unsigned n_sample_states;
    seine_buffer *profiles;
} profiler;

static sample_state *sample_state_of(const seine_feed *feed) { return *(sample_state **)feed->own; }

static seine_status open_sample(void *user, seine_feed *feed, seine_error *err) {
    profiler *self = user;
    sample_state *own = NULL;
    pthread_mutex_lock(&self->lock);
    for (unsigned i = 0; !own && i < self->n_sample_states; i++)
        if (!self->sample_states[i].is_taken) own = self->sample_states + i;
    if (own) own->is_taken = true;
    pthread_mutex_unlock(&self->lock);
    *(sample_state **)feed->own = own;
    if (!own)
        return seine_fail_as(SEINE_SYSTEM_ERROR, err, "more than the planned %u samples are open",
                             self->n_sample_states);
    own->sample = self->shares[feed->number].item;
    own->totals = (seine_read_totals){0};
    feed->sources = self->samples->items[own->sample].lanes;
    feed->n_sources = self->samples->items[own->sample].n_lanes;
    return self->over_ranks ? SEINE_OK : seine_counts_clear(&own->counts, err);
}

static seine_status check(void *user, seine_feed *feed, const seine_source_view *view,
                          seine_error *err) {
    (void)user, (void)feed;
    for (unsigned mate = 0; mate < 2 && view->heads[mate]; mate++)
        if (seine_head_look(view->heads[mate]) == SEINE_LOOKS_LIKE_PROTEIN)
            return seine_fail(err, "%s: the reads look like protein, and only DNA has markers",
                              view->names[mate]);
    if (!seine_check_mates_differ(view, err)) return SEINE_OK;
    return seine_fail(err, "%s and %s hold the same mates, as when R1 is given twice",
                      view->names[0], view->names[1]);
}

static seine_status work(void *user, seine_worker *worker, seine_batch *batch, seine_error *err) {
    profiler *self = user;
    sample_state *own = sample_state_of(batch->feed);
    seine_read_totals more;
    SEINE_TRY(seine_count_markers(&own->counts, self->level, worker, batch, &more, err));
    pthread_mutex_lock(&self->lock);
    own->totals.n_reads += more.n_reads;
    own->totals.n_mates += more.n_mates;
    own->totals.n_letters += more.n_letters;
    own->totals.n_windows += more.n_windows;
    pthread_mutex_unlock(&self->lock);
    return SEINE_OK;
}

/* Much of measuring runs on fewer threads than it has, so samples share twice the rank's. */
static unsigned threads_for_measuring(profiler *self) {
    uint64_t n_open = 0, n_threads = self->context->n_threads;
    pthread_mutex_lock(&self->lock);
    for (unsigned i = 0; i < self->n_sample_states; i++)
        n_open += self->sample_states[i].is_taken;
    pthread_mutex_unlock(&self->lock);
    return (unsigned)seine_div_up(2 * n_threads, seine_max(n_open, 2));
}

static seine_status measure(profiler *self, sample_state *own, seine_error *err) {
    SEINE_TRY(seine_counts_finish(&own->counts, err));
    double min_ani = self->options->min_ani;
    seine_counted_sample sample = {
        .index = self->index,
        .counts = &own->counts,
        .dictionary = self->dictionary,
        .search = &own->search,
        .model = own->model,
        .totals = own->totals,
        .min_ani = min_ani != 0 ? min_ani : DEFAULT_MIN_ANI,
        .n_threads = (unsigned)seine_min(threads_for_measuring(self), own->counts.n_threads)};
    seine_buffer profile = {0};
    seine_status status =
        seine_measure_sample(&sample, own->sample, self->options->all, &own->memory, &profile, err);
    pthread_mutex_lock(&self->lock);
    seine_buffer_add(self->profiles, profile.data, profile.size);
    pthread_mutex_unlock(&self->lock);
    seine_buffer_free(&profile);
    return status;
}

/* Whether the run goes on without the sample, which is then named in a warning. */
static bool skips_sample(const profiler *self, size_t number, seine_status status,
                         seine_error *err) {
    const seine_sample *sample = self->samples->items + number;
    if (!sample->run || status == SEINE_STOPPED) return false;
    bool skips = seine_is_samples_fault(sample, status);
    if (skips)
        seine_say_sample_failed(self->context, sample, err);
    else
        seine_error_prefix(err, "sample %s", sample->name);
    return skips;
}

static seine_status close_sample(void *user, seine_feed *feed, seine_status status,
                                 seine_error *err) {
    profiler *self = user;
    sample_state *own = sample_state_of(feed);
    if (!own) return status;
    if (!status && !self->over_ranks)
        status = measure(self, own, err);
    else if (!self->over_ranks && skips_sample(self, own->sample, status, err))
        status = SEINE_OK;
    pthread_mutex_lock(&self->lock);
    own->is_taken = false;
    pthread_mutex_unlock(&self->lock);
    return status;
}

static void free_worker(void *user, void *own) {
    seine_counter_memory_free(own, &((profiler *)user)->context->allocator);
}

static seine_status consume(profiler *self, seine_error *err) {
    /* Unless `most_at_once` is 0, a GPU may read two feeds, and each needs a sample state. */
    seine_consumer consumer = {.context = self->context,
                               .user = self,
                               .framing = {.layout = SEINE_AS_IT_LOOKS,
                                           .symbol_bits = SEINE_DNA_BITS,
                                           .overlap = SEINE_MARKER_BASES - 1},
                               .n_feeds = self->n_shares,
                               .most_at_once =
                                   self->n_sample_states > 1 ? self->n_sample_states : 0,
                               .over_ranks = self->over_ranks,
                               .most_fragments = MOST_FRAGMENTS,
                               .feed_bytes = sizeof(sample_state *),
                               .worker_bytes = sizeof(seine_counter_memory),
                               .open = open_sample,
                               .check = check,
                               .work = work,
                               .close = close_sample,
                               .free_worker = free_worker};
    return self->n_shares ? seine_pipeline_consume(&consumer, err) : SEINE_OK;
}

static void end_phase(profiler *self) {
    seine_statistics *statistics = &self->context->statistics;
    seine_count(statistics, SEINE_COUNT_INPUT_BYTES, statistics->done_bytes);
    seine_phase_end(statistics);
}

static seine_status open_sample_states(profiler *self, unsigned count, unsigned n_threads,
                                       seine_error *err) {
    if (self->samples->count > 1 && !(self->dictionary = seine_dictionary_create(self->index)))
        return seine_no_memory(err);
    while (self->n_sample_states < count) {
        sample_state *own = self->sample_states + self->n_sample_states++;
        if (!(own->model = calloc(1, sizeof *own->model))) return seine_no_memory(err);
        SEINE_TRY(seine_counts_open(&own->counts, &self->filter, count, n_threads, err));
    }
    return SEINE_OK;
}

static seine_status all_profile_together(profiler *self, seine_error *err) {
    seine_group *group = &self->context->group;
    sample_state *own = self->sample_states;
    self->n_shares = 1;
    SEINE_TRY(
        seine_all_agree(group, open_sample_states(self, 1, self->context->n_threads, err), err));
    for (size_t i = 0; i < self->samples->count; i++) {
        self->shares->item = i;
        seine_phase_begin(&self->context->statistics, SEINE_PHASE_PROFILE,
                          self->samples->items[i].size_bytes);
        SEINE_TRY(seine_all_agree(group, seine_counts_clear(&own->counts, err), err));
        seine_status status = seine_all_agree(group, consume(self, err), err);
        if (status == SEINE_RANKS_LOST) return status;
        if (status) {
            /* Rank 0 decides for all, since the ranks may not see the same files. */
            bool ends_run = seine_is_root(self->context) && !skips_sample(self, i, status, err);
            SEINE_TRY(seine_all_agree(group, ends_run ? status : SEINE_OK, err));
        } else {
            seine_all_sum(group, &own->totals.n_reads, sizeof own->totals / sizeof(uint64_t));
            SEINE_TRY(seine_all_merge_counts(&own->counts, err));
            SEINE_TRY(seine_all_agree(
                group, seine_is_root(self->context) ? measure(self, own, err) : SEINE_OK, err));
        }
        end_phase(self);
    }
    return SEINE_OK;
}

static seine_status profile_own(profiler *self, seine_error *err) {
    const seine_samples *samples = self->samples;
    for (size_t i = 0; i < samples->count; i++)
        self->shares[i] = seine_sample_assignment(samples, i);
    const seine_comm *comm = self->context->comm;
    uint64_t own_bytes;
    self->n_shares = samples->count;
    if (!seine_assign_own(self->shares, &self->n_shares, comm->size, comm->rank, &own_bytes))
        return seine_no_memory(err);
    unsigned n_threads = self->context->n_threads;
    bool are_small = seine_are_many_and_small(samples, self->shares, self->n_shares, n_threads);
    uint64_t n_at_once =
        are_small ? seine_min(n_threads, MOST_SMALL_AT_ONCE)
                  : seine_min(seine_min(self->n_shares, MOST_AT_ONCE), (n_threads + 1) / 2);
    uint64_t n_each = are_small ? seine_div_up(n_threads, n_at_once) : n_threads;
    SEINE_TRY(open_sample_states(self, (unsigned)n_at_once, (unsigned)n_each, err));
    seine_phase_begin(&self->context->statistics, SEINE_PHASE_PROFILE, own_bytes);
    SEINE_TRY(consume(self, err));
    end_phase(self);
    return SEINE_OK;
}

seine_status seine_all_profile_samples(const seine_index *index,
                                       const seine_profile_options *options,
                                       const seine_samples *samples, seine_buffer *profiles,
                                       seine_error *err) {
    seine_context *context = index->context;
    seine_group *group = &context->group;
    seine_placement asked = context->options.placement;
    profiler self = {.context = context,
                     .index = index,
                     .options = options,
                     .samples = samples,
                     .over_ranks = seine_has_peers(context) &&
                                   (asked == SEINE_PLACE_SHARDED ||
                                    (asked != SEINE_PLACE_REPLICATED && samples->count == 1)),
                     .filter = {.index = index, .lock = PTHREAD_MUTEX_INITIALIZER},
                     .lock = PTHREAD_MUTEX_INITIALIZER,
                     .profiles = profiles};
    context->statistics.placement = self.over_ranks ? "sharded" : "replicated";
    for (uint64_t genome = 0; genome < seine_n_genomes(index); genome++)
        self.level = (unsigned)seine_max(self.level, seine_genome_of(index, genome)->marker_level);
    SEINE_TRY(seine_all_alloc(group, samples->count, sizeof *self.shares, &self.shares, err));
    seine_status status = self.over_ranks ? all_profile_together(&self, err)
                                          : seine_all_agree(group, profile_own(&self, err), err);
    for (unsigned i = 0; i < self.n_sample_states; i++) {
        seine_counts_close(&self.sample_states[i].counts);
        seine_dictionary_search_free(&self.sample_states[i].search);
        free(self.sample_states[i].model);
        seine_measuring_memory_free(&self.sample_states[i].memory, context);
    }
    seine_marker_filter_free(&self.filter);
    seine_dictionary_destroy(self.dictionary);
    free(self.shares);
    return status;
}
