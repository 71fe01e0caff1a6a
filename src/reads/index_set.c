#include "src/reads/index_set.h"

#include <stdio.h>
#include <stdlib.h>

#include "src/io/paths.h"

/* An index owns a read that others match too if its k-mers cover this many times as much of it. */
enum { OWNER_FACTOR = 2 };

void seine_index_set_free(seine_index_set *set) {
    for (size_t i = 0; set->members && i < set->count; i++)
        free(set->members[i].name);
    free(set->members);
    free((void *)set->indexes);
}

void seine_index_set_state_free(seine_index_set_state *own) {
    seine_judge_state_free(&own->judge);
    if (own->allocator) seine_mirror_free(own->allocator, &own->answers);
    seine_buffer_free(&own->classes);
    seine_buffer_free(&own->counts);
}

static char *name_of(const char *path, size_t number) {
    char *name = NULL;
    if (!path) return asprintf(&name, "index%zu", number + 1) < 0 ? NULL : name;
    const char *slash = strrchr(path, '/'), *base = slash ? slash + 1 : path;
    const char *dot = strrchr(base, '.');
    return dot && dot > base && !strcmp(dot, ".seine") ? strndup(base, (size_t)(dot - base))
                                                       : strdup(base);
}

/* Indexes of one name, from several folders, are told apart by their number. */
static seine_status add_member(seine_index_set *set, size_t number, seine_error *err) {
    const seine_index *index = set->indexes[number], *first = set->indexes[0];
    char *name = set->members[number].name = name_of(index->path, number);
    if (!name) return seine_no_memory(err);
    if (index->context != first->context)
        return seine_invalid(err, "%s and %s belong to different contexts", set->members->name,
                             name);
    if (index->params.alphabet != first->params.alphabet)
        return seine_fail(err, "the indexes %s and %s have different alphabets; screen in two runs",
                          set->members->name, name);
    bool is_taken = false;
    for (size_t i = 0; i < number; i++) {
        const seine_index *other = set->indexes[i];
        if (other == index ||
            (other->path && index->path && seine_same_file(other->path, index->path)))
            return seine_invalid(err, "the index %s is given twice", name);
        is_taken |= !strcmp(set->members[i].name, name);
    }
    set->most_k = (unsigned)seine_max(set->most_k, index->params.k);
    if (!is_taken) return SEINE_OK;
    bool made = asprintf(&set->members[number].name, "%s-%zu", name, number + 1) >= 0;
    if (!made) set->members[number].name = NULL;
    free(name);
    return made ? SEINE_OK : seine_no_memory(err);
}

seine_status seine_all_make_index_set(seine_index *index, const seine_screen_options *options,
                                      seine_index_set *set, seine_error *err) {
    seine_group *group = &index->context->group;
    set->count = options->n_also + 1;
    set->finds_owners = options->bins_folder != NULL;
    set->checks_names = !options->no_name_check;
    SEINE_TRY(
        seine_all_alloc(group, set->count, sizeof(seine_index *), (void *)&set->indexes, err));
    SEINE_TRY(seine_all_alloc(group, set->count, sizeof *set->members, &set->members, err));
    for (size_t i = 0; i < set->count; i++) {
        set->indexes[i] = i ? options->also[i - 1] : index;
        SEINE_TRY(seine_all_agree(group, add_member(set, i, err), err));
        SEINE_TRY(seine_all_rule_make(set->indexes[i], options, &set->members[i].rule, err));
    }
    return SEINE_OK;
}

static seine_status pack_for(const seine_index_set *set, size_t number, seine_worker *worker,
                             const seine_batch *batch, seine_error *err) {
    const seine_shape *shape = &set->indexes[number]->filter.shape;
    seine_packing packing = {
        .symbol_bits = shape->symbol_bits, .k = shape->k, .check_names = set->checks_names};
    SEINE_TRY(seine_worker_pack(worker, batch, &packing, err));
    const seine_fragments *fragments = &batch->fragments;
    seine_worker_send(worker, worker->packed.begins,
                      ((size_t)fragments->n_fragments * fragments->n_mates + 1) * sizeof(uint32_t));
    return SEINE_OK;
}

seine_status seine_index_set_pack(const seine_index_set *set, seine_worker *worker,
                                  const seine_batch *batch, seine_error *err) {
    return pack_for(set, 0, worker, batch, err);
}

/* A part repeats k - 1 symbols for the longest k. An index with a shorter k skips some of them, or
 * it would count those k-mers twice. */
static seine_status pack_part_for(const seine_index_set *set, size_t number, seine_worker *worker,
                                  const seine_batch *batch, seine_record whole, seine_error *err) {
    const seine_shape *shape = &set->indexes[number]->filter.shape;
    uint32_t width = seine_letters_per_symbol(shape->symbol_bits);
    uint32_t n_symbols = batch->part->n_repeated / width;
    uint32_t n_spare = (n_symbols - (uint32_t)seine_min(n_symbols, shape->k - 1)) * width;
    whole.letters_begin += n_spare;
    whole.n_letters -= n_spare;
    SEINE_TRY(seine_wait(worker->allocator, worker->stream, err));
    SEINE_TRY(seine_stream_context_put(&worker->stream_context, (void *)batch->fragments.records[0],
                                       &whole, sizeof whole, err));
    return pack_for(set, number, worker, batch, err);
}

static seine_status mark_starts_for(const seine_index_set *set, size_t number, seine_worker *worker,
                                    seine_error *err) {
    unsigned k = set->indexes[number]->params.k;
    if (!number || k == set->indexes[number - 1]->params.k) return SEINE_OK;
    /* The plane may still be on its way to the device. */
    SEINE_TRY(seine_wait(worker->allocator, worker->stream, err));
    seine_worker_mark_starts(worker, k, worker->packed.starts);
    seine_worker_send(worker, worker->packed.starts, seine_worker_plane_bytes(worker));
    return SEINE_OK;
}

typedef struct {
    uint8_t *verdicts;
    uint32_t *evidence; /* may be null */
} answers;

static seine_status judge_with(const seine_index_set *set, size_t number,
                               seine_index_set_state *own, seine_worker *worker,
                               const seine_batch *batch, answers to, seine_evidence *carry,
                               seine_error *err) {
    const seine_packed *packed = &worker->packed;
    const seine_rule *rule = &set->members[number].rule;
    seine_service *service = seine_service_at(set->service, number);
    seine_judged judged = {.kmers = seine_worker_kmers(worker, packed->starts),
                           .hits = seine_worker_on_backend(worker, packed->hits),
                           .doubtful = seine_worker_on_backend(worker, packed->doubtful),
                           .begins = seine_worker_on_backend(worker, packed->begins),
                           .n_fragments = batch->fragments.n_fragments,
                           .n_mates = batch->fragments.n_mates,
                           .longest = packed->measures.longest,
                           .verdicts = to.verdicts,
                           .evidence = to.evidence};
    if (!batch->part)
        return seine_verdicts_give(&own->judge, rule, service, worker->stream, &judged, err);
    if (batch->part->is_first) *carry = (seine_evidence){0};
    return seine_verdicts_add_part(&own->judge, rule, service, worker->stream, &judged, carry,
                                   batch->part->is_last, err);
}

/* The answers of index i start at i * n_fragments. A read is clean only if all have screened it. */
static uint8_t class_of(const seine_index_set *set, answers all, size_t fragment,
                        size_t n_fragments, unsigned n_mates, seine_index_counts *counts) {
    size_t n_matched = 0, best = 0;
    uint64_t most = 0, second = 0;
    bool is_unscreened = false;
    for (size_t i = 0, at = fragment; i < set->count; i++, at += n_fragments) {
        is_unscreened |= all.verdicts[at] == SEINE_UNSCREENED;
        if (all.verdicts[at] != SEINE_MATCHED) continue;
        uint64_t evidence = all.evidence ? all.evidence[at] : 0;
        counts[i].seqs_matched += n_mates;
        if (!n_matched++ || evidence > most) best = i;
        second = seine_max(second, seine_min(most, evidence));
        most = seine_max(most, evidence);
    }
    if (!n_matched) return is_unscreened ? SEINE_UNSCREENED : SEINE_UNMATCHED;
    if (n_matched == 1) counts[best].seqs_matched_only += n_mates;
    bool is_owned = n_matched == 1 || (most && most >= OWNER_FACTOR * second);
    if (!set->finds_owners || !is_owned) return SEINE_MATCHED;
    counts[best].seqs_owned += n_mates;
    return (uint8_t)(SEINE_FIRST_OWNER + best);
}

static answers answers_at(const seine_index_set *set, void *memory, size_t n_fragments,
                          size_t number) {
    bool has_evidence = set->finds_owners && set->count > 1;
    uint32_t *evidence = memory;
    return (answers){.verdicts =
                         (uint8_t *)(evidence + (has_evidence ? set->count * n_fragments : 0)) +
                         number * n_fragments,
                     .evidence = has_evidence ? evidence + number * n_fragments : NULL};
}

static seine_status combine(const seine_index_set *set, seine_index_set_state *own,
                            seine_worker *worker, const seine_fragments *fragments,
                            seine_error *err) {
    size_t n_fragments = fragments->n_fragments,
           counts_bytes = set->count * sizeof(seine_index_counts);
    answers all = answers_at(set, own->answers.host, n_fragments, 0);
    seine_download(
        worker->allocator, worker->stream, &own->answers, own->answers.host,
        (size_t)(all.verdicts + set->count * n_fragments - (uint8_t *)own->answers.host));
    SEINE_TRY(seine_wait(worker->allocator, worker->stream, err));
    uint8_t *classes = (uint8_t *)seine_buffer_room(&own->classes, n_fragments);
    seine_index_counts *counts = (void *)seine_buffer_room(&own->counts, counts_bytes);
    if (!classes || !counts) return seine_no_memory(err);
    memset(counts, 0, own->counts.size = counts_bytes);
    for (size_t fragment = 0; fragment < n_fragments; fragment++)
        classes[fragment] = class_of(set, all, fragment, n_fragments, fragments->n_mates, counts);
    return seine_stream_context_put(&worker->stream_context, worker->packed.classes, classes,
                                    n_fragments, err);
}

seine_status seine_index_set_judge(const seine_index_set *set, seine_index_set_state *own,
                                   seine_worker *worker, const seine_batch *batch,
                                   seine_evidence *carries, seine_error *err) {
    size_t n_fragments = batch->fragments.n_fragments;
    own->counts.size = 0;
    if (!seine_index_set_counts(set)) {
        answers to = {.verdicts = seine_worker_on_backend(worker, worker->packed.classes)};
        SEINE_TRY(judge_with(set, 0, own, worker, batch, to, carries, err));
        return seine_worker_fetch(worker, worker->packed.classes, n_fragments, err);
    }
    seine_record row = {0};
    size_t size_bytes = set->count * n_fragments * (sizeof(uint32_t) + 1);
    own->allocator = worker->allocator;
    if (own->answers.size_bytes < size_bytes)
        SEINE_TRY(seine_mirror_reserve(own->allocator, &own->answers, size_bytes / 4 * 5 + 4, err));
    if (batch->part)
        SEINE_TRY(seine_stream_context_get(&worker->stream_context, &row,
                                           batch->fragments.records[0], sizeof row, err));
    for (size_t i = 0; i < set->count; i++) {
        SEINE_TRY(batch->part ? pack_part_for(set, i, worker, batch, row, err)
                              : mark_starts_for(set, i, worker, err));
        answers to =
            answers_at(set, seine_on_device(&own->answers, own->answers.host), n_fragments, i);
        SEINE_TRY(judge_with(set, i, own, worker, batch, to, carries + i, err));
    }
    if (batch->part && !batch->part->is_last) return SEINE_OK;
    return combine(set, own, worker, &batch->fragments, err);
}
