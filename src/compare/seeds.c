#include "src/compare/seeds.h"

#include <math.h>

#include "src/compare/sharing.h"
#include "src/compare/sketch_estimate.h"

/* A seed is the middle of a marker. A pair that only just meets the goal is expected to share 20,
 * and needs 6, which fewer than one such pair in 10,000 misses. */
enum { SEED_BASES = 21, EXPECTED_SEEDS = 20 };
/* However loose the goal, the shorter genome is sampled no better than by a default sketch. */
enum { MOST_SEEDS_OF_SHORTER = 4096 };
/* Under 512 bases a genome has fewer than 32 markers. Its partners, up to this size, must have
 * seeds from their sketches too. */
enum { SMALL_SIZE = 2048 };

seine_seed_rule seine_seed_rule_of(seine_seed_goal goal, const seine_params *params,
                                   uint64_t smallest_size) {
    return (seine_seed_rule){.goal = goal,
                             .params = params,
                             .smallest_size = smallest_size,
                             .marker_survival = pow(goal.identity, SEED_BASES),
                             .sketch_survival = pow(goal.identity, params->sketch_k)};
}

/* The fewest k-mers that two genomes share if they meet the goal. It rises with both sizes. */
static double least_shared(const seine_seed_goal *goal, double survival, uint64_t one,
                           uint64_t other) {
    double shorter = (double)seine_max(seine_min(one, other), 1),
           longer = (double)seine_max(one, other);
    double aligned = fmin(fmax(goal->share_of_shorter * shorter, goal->share_of_longer * longer),
                          goal->sufficient_share * longer);
    return fmax(survival * aligned, shorter * EXPECTED_SEEDS / MOST_SEEDS_OF_SHORTER);
}

/* A bucket shows a shared k-mer only if it is the least in both genomes. That holds for at least
 * one in this many. */
static double kmers_per_bucket(const seine_seed_rule *rule, uint64_t longer) {
    return rule->params->sketch_size + 2.0 * (double)longer;
}

seine_sampling seine_sampling_of(const seine_seed_rule *rule, const seine_index *index,
                                 uint32_t genome) {
    seine_sampling sampling = {.size = seine_distinct_kmers_of(index, genome)};
    uint64_t partner = seine_min(rule->smallest_size, sampling.size);
    if (seine_has_markers(index))
        sampling.marker_rate = fmin(
            EXPECTED_SEEDS /
                least_shared(&rule->goal, rule->marker_survival, sampling.size, partner),
            ldexp(1.0 / SEINE_MARKER_SPACING, (int)seine_genome_of(index, genome)->marker_level));
    if (rule->goal.uses_sketches && (!seine_has_markers(index) || sampling.size < SMALL_SIZE))
        sampling.n_buckets = (uint32_t)fmin(
            EXPECTED_SEEDS * kmers_per_bucket(rule, sampling.size) /
                least_shared(&rule->goal, rule->sketch_survival, sampling.size, partner),
            rule->params->sketch_size);
    return sampling;
}

uint64_t seine_most_seeds(const seine_sampling *sampling) {
    return (uint64_t)(1.25 * sampling->marker_rate * (double)sampling->size) + 64 +
           seine_min(sampling->n_buckets, 2 * sampling->size);
}

bool seine_shares_enough(const seine_seed_rule *rule, const seine_sampling *one,
                         const seine_sampling *other, uint32_t n_shared) {
    uint64_t shorter = seine_min(one->size, other->size),
             longer = seine_max(one->size, other->size);
    double n_buckets = (double)seine_min(one->n_buckets, other->n_buckets);
    double rate = n_buckets ? n_buckets / kmers_per_bucket(rule, longer)
                            : fmin(one->marker_rate, other->marker_rate);
    double survival = n_buckets ? rule->sketch_survival : rule->marker_survival;
    if (4.0 * n_shared < rate * least_shared(&rule->goal, survival, shorter, longer) + 3)
        return false;
    if (!n_buckets) return true;
    /* A bucket's code is short, so unrelated sketches share a few. */
    double by_chance = n_buckets * fmin(1, (double)shorter / rule->params->sketch_size) *
                       (double)(SEINE_CODE_WIDTH + seine_collision_chance(rule->params, longer)) /
                       (double)SEINE_FIXED_ONE;
    return n_shared > by_chance + 3 * sqrt(by_chance) + 1;
}

double seine_seed_identity(const seine_sampling *one, const seine_sampling *other,
                           uint32_t n_shared) {
    if (one->n_buckets && other->n_buckets) return 0;
    double n_sampled =
        fmin(one->marker_rate, other->marker_rate) * (double)seine_min(one->size, other->size);
    return pow(n_shared / fmax(n_sampled, EXPECTED_SEEDS), 1.0 / SEED_BASES);
}

/* Small genomes are read together, because the index file is read and checked in whole pages. */
enum { MOST_GENOMES_AT_ONCE = 256, READ_AHEAD_MARKERS = 1 << 16 };

typedef struct {
    const seine_genome_range *range;
    const seine_seed_rule *rule;
    seine_seed_consumer consume;
    void *user;
    uint64_t genomes_at_once;
} sampling_job;

typedef struct {
    seine_buffer markers, sketch, hashes, set;
    seine_rows held; /* whose markers those are */
} thread_state;

static seine_status read_markers(const sampling_job *job, thread_state *own, uint32_t genome,
                                 uint32_t end, const seine_marker **markers, seine_error *err) {
    const seine_index *index = job->range->index;
    if (genome >= own->held.first + own->held.count) {
        uint64_t first = seine_first_marker(index, genome);
        uint32_t next = genome + 1;
        while (next < end && seine_first_marker(index, next + 1) - first <= READ_AHEAD_MARKERS &&
               seine_range_holds(job->range, next))
            next++;
        own->held = (seine_rows){genome, next - genome};
        void *room = seine_buffer_room(&own->markers, (seine_first_marker(index, next) - first) *
                                                          sizeof **markers);
        if (!room) return seine_no_memory(err);
        SEINE_TRY(seine_index_read_markers(index, genome, own->held.count, room, err));
    }
    *markers = SEINE_ITEMS(seine_marker, own->markers) + seine_first_marker(index, genome) -
               seine_first_marker(index, own->held.first);
    return SEINE_OK;
}

/* Markers are ordered by the sparsest level that has their core, and then by their hash. */
static size_t sample_markers(const seine_marker *markers, uint64_t n_markers, double rate,
                             bool is_stranded, uint64_t *hashes) {
    enum { HASH_BITS = 24 };
    uint64_t limit = (uint64_t)ldexp(rate * SEINE_MARKER_SPACING, HASH_BITS);
    size_t count = 0;
    for (const seine_marker *marker = markers; marker < markers + n_markers; marker++) {
        uint64_t kmer = seine_marker_kmer(*marker);
        uint64_t seed = kmer >> (SEINE_MARKER_BASES - SEED_BASES) & seine_low_bits(2 * SEED_BASES);
        uint64_t hash =
            seine_mix64(4 * seed + 2ULL * (is_stranded && seine_marker_is_reverse(*marker)) + 1);
        uint64_t band =
            seine_core_rank((uint32_t)(kmer >> 2 * SEINE_FLANK_BASES)) / seine_rank_limit(0);
        hashes[count] = hash;
        count += (band << HASH_BITS | (hash & seine_low_bits(HASH_BITS))) < limit;
    }
    return count;
}

static size_t sample_sketch(const uint16_t *sketch, uint32_t n_buckets, uint64_t *hashes) {
    size_t count = 0;
    for (uint64_t bucket = 0; bucket < n_buckets; bucket++)
        if (sketch[bucket]) hashes[count++] = seine_mix64(2 * (bucket << 16 | sketch[bucket]));
    return count;
}

static seine_status drop_unwanted(seine_buffer *scratch, seine_bloom wanted, uint64_t *hashes,
                                  size_t *count, seine_error *err) {
    uint32_t *places = (uint32_t *)seine_buffer_room(scratch, *count * sizeof *places);
    if (!places) return seine_no_memory(err);
    *count = seine_bloom_select(wanted, hashes, (uint32_t)*count, places);
    for (size_t i = 0; i < *count; i++)
        hashes[i] = hashes[places[i]];
    return SEINE_OK;
}

/* A repeat counts once. Keeps at most `most`. */
static seine_status drop_duplicates(seine_buffer *set, uint64_t *hashes, size_t *count, size_t most,
                                    seine_error *err) {
    size_t n_slots = 4 * *count + 1, n_kept = 0;
    uint64_t *slots = (uint64_t *)seine_buffer_room(set, n_slots * sizeof *slots);
    if (!slots) return seine_no_memory(err);
    memset(slots, 0, n_slots * sizeof *slots);
    for (size_t i = 0; i < *count && n_kept < most; i++) {
        size_t at = seine_reduce(hashes[i], n_slots);
        while (slots[at] && slots[at] != hashes[i])
            at = at + 1 < n_slots ? at + 1 : 0;
        if (!slots[at]) slots[at] = hashes[n_kept++] = hashes[i];
    }
    *count = n_kept;
    return SEINE_OK;
}

static seine_status sample_genome(const sampling_job *job, thread_state *own, uint32_t end,
                                  seine_seeds *seeds, seine_error *err) {
    const seine_index *index = job->range->index;
    uint64_t n_markers = seine_genome_of(index, seeds->genome)->n_markers;
    seeds->sampling = seine_sampling_of(job->rule, index, seeds->genome);
    uint64_t *hashes = (uint64_t *)seine_buffer_room(
        &own->hashes, (n_markers + seeds->sampling.n_buckets) * sizeof *hashes);
    uint16_t *sketch =
        (uint16_t *)seine_buffer_room(&own->sketch, index->params.sketch_size * sizeof *sketch);
    if (!hashes || !sketch) return seine_no_memory(err);
    if (n_markers) {
        const seine_marker *markers;
        SEINE_TRY(read_markers(job, own, seeds->genome, end, &markers, err));
        seeds->count = sample_markers(markers, n_markers, seeds->sampling.marker_rate,
                                      index->params.forward, hashes);
    }
    if (seeds->sampling.n_buckets) {
        SEINE_TRY(seine_read_sketches(index, (seine_rows){seeds->genome, 1}, sketch, err));
        seeds->count += sample_sketch(sketch, seeds->sampling.n_buckets, hashes + seeds->count);
    }
    seeds->hashes = hashes;
    uint64_t most = seine_most_seeds(&seeds->sampling);
    /* Unwanted seeds count towards that limit too. */
    if (job->range->wanted.words && seeds->count <= most)
        SEINE_TRY(drop_unwanted(&own->set, job->range->wanted, hashes, &seeds->count, err));
    return drop_duplicates(&own->set, hashes, &seeds->count, most, err);
}

static seine_status sample_some(const seine_iteration *at, seine_error *err) {
    const sampling_job *job = at->shared;
    seine_context *context = job->range->index->context;
    seine_rows rows = job->range->rows;
    uint64_t first = seine_own_item(context, at->item) * job->genomes_at_once;
    uint32_t end = rows.first + (uint32_t)seine_min(first + job->genomes_at_once, rows.count);
    if (seine_should_stop(&context->group)) return seine_stopped(err);
    for (uint32_t genome = rows.first + (uint32_t)first; genome < end; genome++) {
        if (!seine_range_holds(job->range, genome)) continue;
        seine_seeds seeds = {.genome = genome};
        SEINE_TRY(sample_genome(job, at->local, end, &seeds, err));
        SEINE_TRY(job->consume(job->user, at->thread, &seeds, err));
    }
    return SEINE_OK;
}

static seine_status finish_thread(const seine_iteration *at, seine_status status,
                                  seine_error *err) {
    (void)err;
    thread_state *own = at->local;
    seine_buffer_free(&own->markers);
    seine_buffer_free(&own->sketch);
    seine_buffer_free(&own->hashes);
    seine_buffer_free(&own->set);
    return status;
}

seine_status seine_sample_genomes(const seine_genome_range *range, const seine_seed_rule *rule,
                                  seine_seed_consumer consume, void *user, seine_error *err) {
    seine_context *context = range->index->context;
    sampling_job job = {.range = range,
                        .rule = rule,
                        .consume = consume,
                        .user = user,
                        .genomes_at_once =
                            seine_min(range->rows.count / (8 * seine_threads_of_job(context)) + 1,
                                      MOST_GENOMES_AT_ONCE)};
    seine_loop loop = {
        .n_items = seine_n_own_items(context, seine_div_up(range->rows.count, job.genomes_at_once)),
        .body = sample_some,
        .shared = &job,
        .local_bytes = sizeof(thread_state),
        .finish = finish_thread};
    return seine_run_loop(context, loop, err);
}
