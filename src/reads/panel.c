#include "src/reads/panel.h"

#include <stdio.h>
#include <stdlib.h>

#include "src/io/claims.h"

/* An index owns a read that others match too if its k-mers cover this many times as much of it. */
enum { CLEAR_LEAD = 2 };

void seine_panel_free(seine_panel *panel) {
    for (size_t i = 0; panel->members && i < panel->count; i++)
        free(panel->members[i].name);
    free(panel->members);
    free((void *)panel->indexes);
}

void seine_panel_state_free(seine_panel_state *own) {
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
static seine_status add_member(seine_panel *panel, size_t number, seine_error *err) {
    const seine_index *index = panel->indexes[number], *first = panel->indexes[0];
    char *name = panel->members[number].name = name_of(index->path, number);
    if (!name) return seine_no_memory(err);
    if (index->context != first->context)
        return seine_invalid(err, "%s and %s belong to different contexts", panel->members->name,
                             name);
    if (index->params.alphabet != first->params.alphabet)
        return seine_fail(err, "the indexes %s and %s have different alphabets; screen in two runs",
                          panel->members->name, name);
    bool is_taken = false;
    for (size_t i = 0; i < number; i++) {
        const seine_index *other = panel->indexes[i];
        if (other == index ||
            (other->path && index->path && seine_same_file(other->path, index->path)))
            return seine_invalid(err, "the index %s is given twice", name);
        is_taken |= !strcmp(panel->members[i].name, name);
    }
    panel->most_k = (unsigned)seine_max(panel->most_k, index->params.k);
    if (!is_taken) return SEINE_OK;
    bool made = asprintf(&panel->members[number].name, "%s-%zu", name, number + 1) >= 0;
    if (!made) panel->members[number].name = NULL;
    free(name);
    return made ? SEINE_OK : seine_no_memory(err);
}

seine_status seine_all_make_panel(seine_index *index, const seine_screen_options *options,
                                  seine_panel *panel, seine_error *err) {
    seine_group *group = &index->context->group;
    panel->count = options->n_also + 1;
    panel->finds_owners = options->bins_folder != NULL;
    panel->checks_names = !options->no_name_check;
    SEINE_TRY(
        seine_all_alloc(group, panel->count, sizeof(seine_index *), (void *)&panel->indexes, err));
    SEINE_TRY(seine_all_alloc(group, panel->count, sizeof *panel->members, &panel->members, err));
    for (size_t i = 0; i < panel->count; i++) {
        panel->indexes[i] = i ? options->also[i - 1] : index;
        SEINE_TRY(seine_all_agree(group, add_member(panel, i, err), err));
        SEINE_TRY(seine_all_rule_make(panel->indexes[i], options, &panel->members[i].rule, err));
    }
    return SEINE_OK;
}

static seine_status pack_for(const seine_panel *panel, size_t number, seine_worker *worker,
                             const seine_batch *batch, seine_error *err) {
    const seine_shape *shape = &panel->indexes[number]->filter.shape;
    seine_packing packing = {
        .symbol_bits = shape->symbol_bits, .k = shape->k, .check_names = panel->checks_names};
    SEINE_TRY(seine_worker_pack(worker, batch, &packing, err));
    const seine_units *units = &batch->units;
    seine_worker_send(worker, worker->packed.begins,
                      ((size_t)units->n_units * units->n_mates + 1) * sizeof(uint32_t));
    return SEINE_OK;
}

seine_status seine_panel_pack(const seine_panel *panel, seine_worker *worker,
                              const seine_batch *batch, seine_error *err) {
    return pack_for(panel, 0, worker, batch, err);
}

/* A part repeats enough letters for the longest k, and an index must see only what its own needs.
 */
static seine_status pack_part_for(const seine_panel *panel, size_t number, seine_worker *worker,
                                  const seine_batch *batch, seine_record whole, seine_error *err) {
    const seine_shape *shape = &panel->indexes[number]->filter.shape;
    uint32_t width = seine_letters_per_symbol(shape->symbol_bits);
    uint32_t n_symbols = batch->part->n_repeated / width;
    uint32_t n_spare = (n_symbols - (uint32_t)seine_min(n_symbols, shape->k - 1)) * width;
    whole.letters_begin += n_spare;
    whole.n_letters -= n_spare;
    SEINE_TRY(seine_wait(worker->allocator, worker->stream, err));
    SEINE_TRY(
        seine_port_put(&worker->port, (void *)batch->units.records[0], &whole, sizeof whole, err));
    return pack_for(panel, number, worker, batch, err);
}

static seine_status mark_starts_for(const seine_panel *panel, size_t number, seine_worker *worker,
                                    seine_error *err) {
    unsigned k = panel->indexes[number]->params.k;
    if (!number || k == panel->indexes[number - 1]->params.k) return SEINE_OK;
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

static seine_status ask(const seine_panel *panel, size_t number, seine_panel_state *own,
                        seine_worker *worker, const seine_batch *batch, answers to,
                        seine_evidence *carry, seine_error *err) {
    const seine_packed *packed = &worker->packed;
    const seine_rule *rule = &panel->members[number].rule;
    seine_service *service = seine_service_at(panel->service, number);
    seine_judged judged = {.kmers = seine_worker_kmers(worker, packed->starts),
                           .hits = seine_worker_twin(worker, packed->hits),
                           .doubtful = seine_worker_twin(worker, packed->doubtful),
                           .begins = seine_worker_twin(worker, packed->begins),
                           .n_units = batch->units.n_units,
                           .n_mates = batch->units.n_mates,
                           .longest = packed->measures.longest,
                           .verdicts = to.verdicts,
                           .evidence = to.evidence};
    if (!batch->part)
        return seine_verdicts_give(&own->judge, rule, service, worker->stream, &judged, err);
    if (batch->part->is_first) *carry = (seine_evidence){0};
    return seine_verdicts_add_part(&own->judge, rule, service, worker->stream, &judged, carry,
                                   batch->part->is_last, err);
}

/* The answers of index i start at i * n_units. A read is clean only if all have screened it. */
static uint8_t class_of(const seine_panel *panel, answers all, size_t unit, size_t n_units,
                        unsigned n_mates, seine_index_counts *counts) {
    size_t n_matched = 0, leader = 0;
    uint64_t most = 0, second = 0;
    bool is_unscreened = false;
    for (size_t i = 0, at = unit; i < panel->count; i++, at += n_units) {
        is_unscreened |= all.verdicts[at] == SEINE_UNSCREENED;
        if (all.verdicts[at] != SEINE_MATCHED) continue;
        uint64_t evidence = all.evidence ? all.evidence[at] : 0;
        counts[i].seqs_matched += n_mates;
        if (!n_matched++ || evidence > most) leader = i;
        second = seine_max(second, seine_min(most, evidence));
        most = seine_max(most, evidence);
    }
    if (!n_matched) return is_unscreened ? SEINE_UNSCREENED : SEINE_UNMATCHED;
    if (n_matched == 1) counts[leader].seqs_matched_only += n_mates;
    bool is_owned = n_matched == 1 || (most && most >= CLEAR_LEAD * second);
    if (!panel->finds_owners || !is_owned) return SEINE_MATCHED;
    counts[leader].seqs_owned += n_mates;
    return (uint8_t)(SEINE_FIRST_OWNER + leader);
}

static answers answers_at(const seine_panel *panel, void *memory, size_t n_units, size_t number) {
    bool weighs = panel->finds_owners && panel->count > 1;
    uint32_t *evidence = memory;
    return (answers){.verdicts = (uint8_t *)(evidence + (weighs ? panel->count * n_units : 0)) +
                                 number * n_units,
                     .evidence = weighs ? evidence + number * n_units : NULL};
}

static seine_status combine(const seine_panel *panel, seine_panel_state *own, seine_worker *worker,
                            const seine_units *units, seine_error *err) {
    size_t n_units = units->n_units, counts_bytes = panel->count * sizeof(seine_index_counts);
    answers all = answers_at(panel, own->answers.host, n_units, 0);
    seine_download(worker->allocator, worker->stream, &own->answers, own->answers.host,
                   (size_t)(all.verdicts + panel->count * n_units - (uint8_t *)own->answers.host));
    SEINE_TRY(seine_wait(worker->allocator, worker->stream, err));
    uint8_t *classes = (uint8_t *)seine_buffer_room(&own->classes, n_units);
    seine_index_counts *counts = (void *)seine_buffer_room(&own->counts, counts_bytes);
    if (!classes || !counts) return seine_no_memory(err);
    memset(counts, 0, own->counts.size = counts_bytes);
    for (size_t unit = 0; unit < n_units; unit++)
        classes[unit] = class_of(panel, all, unit, n_units, units->n_mates, counts);
    return seine_port_put(&worker->port, worker->packed.classes, classes, n_units, err);
}

seine_status seine_panel_judge(const seine_panel *panel, seine_panel_state *own,
                               seine_worker *worker, const seine_batch *batch,
                               seine_evidence *carries, seine_error *err) {
    size_t n_units = batch->units.n_units;
    own->counts.size = 0;
    if (!seine_panel_counts(panel)) {
        answers to = {.verdicts = seine_worker_twin(worker, worker->packed.classes)};
        SEINE_TRY(ask(panel, 0, own, worker, batch, to, carries, err));
        return seine_worker_fetch(worker, worker->packed.classes, n_units, err);
    }
    seine_record row = {0};
    size_t size_bytes = panel->count * n_units * (sizeof(uint32_t) + 1);
    own->allocator = worker->allocator;
    if (own->answers.size_bytes < size_bytes)
        SEINE_TRY(seine_mirror_reserve(own->allocator, &own->answers, size_bytes / 4 * 5 + 4, err));
    if (batch->part)
        SEINE_TRY(seine_port_get(&worker->port, &row, batch->units.records[0], sizeof row, err));
    for (size_t i = 0; i < panel->count; i++) {
        SEINE_TRY(batch->part ? pack_part_for(panel, i, worker, batch, row, err)
                              : mark_starts_for(panel, i, worker, err));
        answers to =
            answers_at(panel, seine_on_device(&own->answers, own->answers.host), n_units, i);
        SEINE_TRY(ask(panel, i, own, worker, batch, to, carries + i, err));
    }
    if (batch->part && !batch->part->is_last) return SEINE_OK;
    return combine(panel, own, worker, &batch->units, err);
}
