#include "src/reads/verdicts.h"

#include "kernels/cpu/simd.h"

/* The start of the scratch memory. The kernels' own scratch and the doubts follow. */
typedef struct {
    seine_evidence carry;
    uint32_t n_doubts;
    /* Where parts before the last put their results. */
    uint32_t evidence;
    uint8_t verdict;
} scratch_head;

/* A slot takes two packed words, and one of each of three planes. */
enum { SLOT_WORDS = 5, LEAST_SLOTS = 1 << 15, MOST_SLOTS = 1 << 20 };

void seine_judge_state_free(seine_judge_state *own) {
    seine_memory_free(own->allocator, &own->scratch);
    seine_memory_free(own->allocator, &own->variants);
}

static seine_status reserve(seine_judge_state *own, seine_stream *stream, seine_memory *memory,
                            size_t size_bytes, seine_error *err) {
    if (memory->at && memory->size_bytes < size_bytes)
        SEINE_TRY(seine_wait(own->allocator, stream, err));
    return seine_memory_reserve(own->allocator, memory, size_bytes, size_bytes + size_bytes / 4,
                                err);
}

static seine_status make_job(seine_judge_state *own, const seine_rule *rule, seine_stream *stream,
                             const seine_judged *batch, seine_verdict_job *job, seine_error *err) {
    own->allocator = &rule->index->context->allocator;
    *job = (seine_verdict_job){.rule = rule->weighing,
                               .batch = *batch,
                               .early_exit =
                                   rule->early_exit && !rule->index->sharded && !batch->evidence};
    size_t scratch_bytes = seine_verdict_scratch_bytes(job);
    SEINE_TRY(reserve(
        own, stream, &own->scratch,
        sizeof(scratch_head) + scratch_bytes + batch->n_fragments * sizeof *job->doubts, err));
    scratch_head *head = own->scratch.at;
    job->n_doubts = &head->n_doubts;
    job->scratch = head + 1;
    job->doubts = (uint32_t *)((char *)job->scratch + scratch_bytes);
    return SEINE_OK;
}

typedef struct {
    const seine_index *index;
    const seine_judged *batch;
    uint64_t n_stretches, n_shares;
} shared_look_up;

static seine_status look_up_share(const seine_iteration *at, seine_error *err) {
    (void)err;
    const shared_look_up *self = at->shared;
    seine_simd_lookup(self->index->context->simd, &self->index->filter, &self->batch->kmers,
                      self->n_stretches * at->item / self->n_shares,
                      self->n_stretches * (at->item + 1) / self->n_shares, self->batch->hits,
                      self->batch->doubtful);
    return SEINE_OK;
}

static seine_status look_up_on_all_threads(const seine_index *index, const seine_judged *batch,
                                           seine_error *err) {
    uint64_t n_stretches = seine_div_up(batch->kmers.n_positions, SEINE_STRETCH),
             n_shares = seine_min(n_stretches, index->context->n_threads);
    seine_loop loop = {.n_items = n_shares,
                       .n_threads = (unsigned)n_shares,
                       .body = look_up_share,
                       .shared = &(shared_look_up){index, batch, n_stretches, n_shares}};
    return seine_parallel_for(&index->context->threads, &loop, err);
}

/* The parts of a record come one at a time, which leaves a CPU's other threads idle. */
static bool needs_all_threads(const seine_index *index, const seine_verdict_job *job) {
    return job->carry && !seine_has_device_memory(index->context) &&
           !(job->early_exit && job->carry->tally.best >= seine_fragment_enough(job, 0));
}

static seine_status look_up(const seine_index *index, seine_service *service, seine_stream *stream,
                            const seine_verdict_job *job, seine_error *err) {
    const seine_verdict_ops *kernels = index->context->backend->verdicts;
    const seine_judged *batch = &job->batch;
    if (index->sharded)
        SEINE_TRY(
            seine_filter_apply(service, stream, &batch->kmers, batch->hits, batch->doubtful, err));
    else
        seine_count(&index->context->statistics, SEINE_COUNT_HASHED_KMERS,
                    batch->kmers.n_positions);
    bool has_hits = index->sharded || needs_all_threads(index, job);
    if (has_hits && !index->sharded) SEINE_TRY(look_up_on_all_threads(index, batch, err));
    kernels->weigh(stream, has_hits ? NULL : &index->filter, job);
    if (batch->evidence) kernels->cover(stream, job);
    return SEINE_OK;
}

/* The variants go to the shards in batches about as large as the one that they came from. */
static seine_status look_again_in_shards(seine_judge_state *own, seine_service *service,
                                         seine_stream *stream, const seine_verdict_job *job,
                                         seine_error *err) {
    const seine_backend *backend = stream->device->backend;
    uint32_t n_doubts = 0, fragment_slots = job->batch.n_mates * SEINE_MOST_VARIANTS;
    seine_copy(stream, &n_doubts, job->n_doubts, sizeof n_doubts);
    SEINE_TRY(seine_wait(own->allocator, stream, err));
    uint64_t most_slots =
        seine_min(seine_max(job->batch.kmers.n_positions / 64, LEAST_SLOTS), MOST_SLOTS);
    for (uint32_t first = 0, count; first < n_doubts; first += count) {
        count = (uint32_t)seine_min(n_doubts - first, most_slots / fragment_slots);
        uint64_t n_slots = (uint64_t)count * fragment_slots;
        SEINE_TRY(
            reserve(own, stream, &own->variants, n_slots * SLOT_WORDS * sizeof(uint64_t), err));
        uint64_t *words = own->variants.at, *planes = words + 2 * n_slots;
        seine_variants variants = {.first_doubt = first,
                                   .n_slots = (uint32_t)n_slots,
                                   .words = words,
                                   .starts = planes,
                                   .hits = planes + n_slots};
        seine_kmers kmers = {
            .words = words, .starts = planes, .n_words = 2 * n_slots, .n_positions = 64 * n_slots};
        backend->verdicts->spell_variants(stream, job, &variants);
        SEINE_TRY(
            seine_filter_apply(service, stream, &kmers, variants.hits, planes + 2 * n_slots, err));
        backend->verdicts->settle_variants(stream, job, &variants);
    }
    return SEINE_OK;
}

seine_status seine_verdicts_give(seine_judge_state *own, const seine_rule *rule,
                                 seine_service *service, seine_stream *stream,
                                 const seine_judged *batch, seine_error *err) {
    const seine_backend *backend = stream->device->backend;
    seine_verdict_job job;
    if (!batch->n_fragments) return SEINE_OK;
    SEINE_TRY(make_job(own, rule, stream, batch, &job, err));
    backend->memory->fill(stream, job.n_doubts, 0, sizeof *job.n_doubts);
    SEINE_TRY(look_up(rule->index, service, stream, &job, err));
    if (!job.rule.second_look_kmers) return SEINE_OK;
    if (rule->index->sharded) return look_again_in_shards(own, service, stream, &job, err);
    backend->verdicts->look_again(stream, &rule->index->filter, &job);
    return SEINE_OK;
}

seine_status seine_verdicts_add_part(seine_judge_state *own, const seine_rule *rule,
                                     seine_service *service, seine_stream *stream,
                                     const seine_judged *part, seine_evidence *carry, bool last,
                                     seine_error *err) {
    if (last && !carry->begun) {
        SEINE_TRY(seine_verdicts_give(own, rule, service, stream, part, err));
        return seine_wait(&rule->index->context->allocator, stream, err);
    }
    seine_verdict_job job;
    SEINE_TRY(make_job(own, rule, stream, part, &job, err));
    scratch_head *head = own->scratch.at;
    job.carry = &head->carry;
    if (!last) job.batch.verdicts = &head->verdict;
    if (!last && part->evidence) job.batch.evidence = &head->evidence;
    carry->begun = true;
    seine_copy(stream, job.carry, carry, sizeof *carry);
    SEINE_TRY(look_up(rule->index, service, stream, &job, err));
    seine_copy(stream, carry, job.carry, sizeof *carry);
    return seine_wait(own->allocator, stream, err);
}
