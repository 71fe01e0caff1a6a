/* Self-sizing: count, size, fill both tiers, measure, and try again larger if that missed. */
#include "src/build/passes.h"
#include "src/index/filter_service.h"

enum { MOST_ATTEMPTS = 6 };

/* Enough probes for some 600 false hits at the target. They come in clusters, so the error is near
 * 7%; a rate is accepted only when it is twice that below the target. */
static const double FALSE_HITS_WANTED = 640, ACCEPTED_SHARE = 0.85, AIMED_SHARE = 0.65;

/* The filter comes first on the device: packed references that are in its way go to the host. */
static seine_status all_alloc_tier(seine_passes *self, seine_section which, uint64_t n_blocks,
                                   seine_error *err) {
    seine_index *index = self->index;
    seine_context *context = index->context;
    uint64_t n_main = which == SEINE_SECTION_MAIN ? n_blocks : index->filter.main.n_blocks;
    uint64_t taken = context->allocator.index_bytes + seine_working_bytes(context) +
                     seine_crowded_map_bytes(n_main) +
                     seine_own_blocks(index, n_blocks).count * SEINE_BLOCK_BYTES +
                     (index->sharded ? seine_filter_exchange_bytes(context) : 0);
    uint64_t room = context->allocator.cap_bytes - seine_min(taken, context->allocator.cap_bytes);
    /* The driver rounds each allocation up. */
    seine_status status = seine_references_leave_device(self->packed, room / 8 * 7, err);
    if (!status) status = seine_tier_alloc(index, which, n_blocks, err);
    return seine_all_agree(&context->group, status, err);
}

static seine_status fill_overflow(seine_passes *self, double fpr, uint64_t n_blocks,
                                  seine_error *err) {
    seine_index *index = self->index;
    seine_filter *filter = &index->filter;
    seine_fill_histogram fills;
    seine_phase_begin(&index->context->statistics, SEINE_PHASE_OVERFLOW, 0);
    SEINE_TRY(seine_all_count_fills(index, fills, err));
    seine_overflow_plan plan = {0};
    if (n_blocks)
        plan.crowded_above =
            seine_best_threshold(&filter->shape, fills, index->distinct_kmers, n_blocks);
    else
        plan = seine_plan_overflow(&filter->shape, fills, index->distinct_kmers, fpr);
    filter->crowded_above = plan.crowded_above;
    if (plan.crowded_above < SEINE_BLOCK_BITS) SEINE_TRY(seine_all_map_crowded(self, err));
    if (!n_blocks) {
        uint64_t n_crowded = 0;
        if (plan.crowded_above < SEINE_BLOCK_BITS)
            SEINE_TRY(seine_all_count_kmers(self, true, &n_crowded, err));
        n_blocks = seine_blocks_for(n_crowded, plan.bits_per_entry);
    }
    SEINE_TRY(all_alloc_tier(self, SEINE_SECTION_OVERFLOW, n_blocks, err));
    if (filter->crowded_above == SEINE_BLOCK_BITS) return SEINE_OK;
    return seine_all_insert(self, SEINE_SECTION_OVERFLOW, err);
}

/* `n_overflow` is 0 to size that tier for `fpr`. */
static seine_status fill_tiers(seine_passes *self, uint64_t n_main, uint64_t n_overflow, double fpr,
                               seine_error *err) {
    seine_index *index = self->index;
    seine_context *context = index->context;
    bool with_overflow = !index->params.no_overflow;
    /* Repeats can make an overflow tier a quarter of the main one. */
    uint64_t spare = with_overflow && !n_overflow ? n_main / 4 * SEINE_BLOCK_BYTES : 0;
    seine_phase_begin(&context->statistics, SEINE_PHASE_INSERT, 0);
    seine_memory_free(&context->allocator, &index->main_memory);
    SEINE_TRY(seine_all_agree(&context->group,
                              seine_tier_alloc(index, SEINE_SECTION_OVERFLOW, 0, err), err));
    seine_filter_need need = {.filter_bytes = (n_main + n_overflow) * SEINE_BLOCK_BYTES,
                              .spare_bytes = spare,
                              .beside_bytes = with_overflow ? seine_crowded_map_bytes(n_main) : 0,
                              .symbols_to_insert = self->routed_symbols};
    SEINE_TRY(seine_all_choose_placement(context, &need, &index->sharded, err));
    SEINE_TRY(all_alloc_tier(self, SEINE_SECTION_MAIN, n_main, err));
    index->filter.crowded_above = SEINE_BLOCK_BITS;
    SEINE_TRY(seine_all_insert(self, SEINE_SECTION_MAIN, err));
    return with_overflow ? fill_overflow(self, fpr, n_overflow, err) : SEINE_OK;
}

static seine_status measure(seine_passes *self, double target, double *rate, seine_error *err) {
    seine_index *index = self->index;
    uint64_t n_hits;
    index->fpr_probes =
        seine_min(seine_max((uint64_t)(FALSE_HITS_WANTED / target), 1 << 22), 1ULL << 32);
    SEINE_TRY(seine_all_probe(self, &index->fpr_probes, &n_hits, err));
    double present = seine_present_share(&index->filter.shape, index->distinct_kmers);
    double false_hits = ((double)n_hits - present * (double)index->fpr_probes) / (1 - present);
    index->fpr_false_hits =
        false_hits > 0 ? seine_min((uint64_t)(false_hits + 0.5), index->fpr_probes) : 0;
    *rate = (double)index->fpr_false_hits / (double)index->fpr_probes;
    return SEINE_OK;
}

static seine_status build_to_size(seine_passes *self, seine_error *err) {
    seine_index *index = self->index;
    uint64_t n_blocks = index->params.size_bytes / SEINE_BLOCK_BYTES;
    uint64_t n_overflow = index->params.no_overflow ? 0 : n_blocks / 8;
    double rate;
    SEINE_TRY(fill_tiers(self, n_blocks - n_overflow, n_overflow, 0, err));
    SEINE_TRY(measure(self, 1e-5, &rate, err));
    if (rate > 0.01 && seine_is_root(index->context))
        seine_say(index->context, SEINE_WARNING, "at this --size the false-positive rate is %.2g",
                  rate);
    return SEINE_OK;
}

static seine_status build_to_rate(seine_passes *self, seine_error *err) {
    seine_index *index = self->index;
    const seine_params *params = &index->params;
    double bits = seine_forecast_size(&index->filter.shape, index->distinct_kmers, params->fpr,
                                      !params->no_overflow)
                      .main_bits;
    double doubt = seine_rate_doubt(&index->filter.shape, index->distinct_kmers);
    double planned = params->fpr, rate = 0, last_rate = 0, growth = 0;
    for (int attempt = 1;; attempt++) {
        SEINE_TRY(fill_tiers(self, seine_blocks_for(index->distinct_kmers, bits), 0, planned, err));
        SEINE_TRY(measure(self, params->fpr, &rate, err));
        if (rate <= ACCEPTED_SHARE * params->fpr + doubt) return SEINE_OK;
        /* Saturated blocks and short s-mers set a floor that memory does not lower. */
        bool stalled = attempt > 1 && rate > 2 * params->fpr && rate * growth > last_rate;
        if (stalled || attempt == MOST_ATTEMPTS) break;
        double excess = rate / (AIMED_SHARE * params->fpr);
        growth = excess > 16                         ? 1.5
                 : excess > 4                        ? 1.25
                 : excess > 2 || params->no_overflow ? 1.12
                                                     : 1.02;
        bits *= growth;
        planned /= excess < 8 ? excess : 8;
        last_rate = rate;
    }
    if (rate > params->fpr + doubt && seine_is_root(index->context))
        seine_say(index->context, SEINE_WARNING,
                  "the false-positive rate is %.2g, above --fpr %.2g, and more memory hardly "
                  "lowers it; %s",
                  rate, params->fpr,
                  params->no_overflow ? "drop --no-overflow"
                                      : "try a longer --smer or --minimizer");
    return SEINE_OK;
}

static seine_status build(seine_passes *self, seine_error *err) {
    seine_index *index = self->index;
    seine_all_sum(&index->context->group, &self->routed_symbols, 1);
    SEINE_TRY(seine_all_balance_references(self->packed, err));
    SEINE_TRY(seine_all_count_kmers(self, false, &index->distinct_kmers, err));
    if (!index->params.minimizer)
        index->params.minimizer = seine_auto_minimizer(&index->filter.shape, index->distinct_kmers);
    index->filter.shape = seine_filter_shape(&index->params);
    return index->params.size_bytes ? build_to_size(self, err) : build_to_rate(self, err);
}

seine_status seine_all_build_filter(seine_index *index, seine_packed_references *packed,
                                    bool only_for_file, seine_error *err) {
    seine_context *context = index->context;
    seine_passes self = {
        .index = index, .packed = packed, .routed_symbols = only_for_file ? packed->n_symbols : 0};
    if (seine_has_peers(context)) {
        seine_phase_begin(&context->statistics, SEINE_PHASE_START, 0);
        SEINE_TRY(context->comm->ops->start_devices(context->comm, context->stream, err));
    }
    seine_status status = build(&self, err);
    if (status != SEINE_RANKS_LOST) seine_passes_end(&self);
    return status;
}
