#include "src/build/dry_run.h"

#include <inttypes.h>

#include "src/base/text.h"
#include "src/build/passes.h"
#include "src/runtime/inputs.h"

/* Letters per byte of a compressed file. */
static const double DNA_EXPANSION = 3.4, PROTEIN_EXPANSION = 1.8;

seine_build_estimate seine_estimate_build(const seine_params *params, const seine_listing *files) {
    seine_build_estimate estimate = {0};
    seine_shape shape = seine_filter_shape(params);
    double n_letters = 0,
           expansion = params->alphabet == SEINE_PROTEIN ? PROTEIN_EXPANSION : DNA_EXPANSION;
    for (size_t i = 0; i < seine_listing_count(files); i++) {
        uint64_t size = seine_listing_size(files, i);
        if (size == SEINE_STREAM_SIZE)
            estimate.n_streams++;
        else
            n_letters += (double)size *
                         (seine_codec_of_suffix(seine_listing_path(files, i)) ? expansion : 1);
    }
    estimate.n_symbols = (uint64_t)n_letters / seine_letters_per_symbol(shape.symbol_bits);
    if (params->no_filter) return estimate;
    double space = seine_kmer_space(&shape, shape.k);
    uint64_t n_distinct = (double)estimate.n_symbols < space ? estimate.n_symbols : (uint64_t)space;
    estimate.minimizer = shape.m = shape.m ? shape.m : seine_auto_minimizer(&shape, n_distinct);
    estimate.filter_bytes = params->size_bytes;
    if (params->size_bytes) return estimate;
    seine_size_forecast forecast =
        seine_forecast_size(&shape, n_distinct, params->fpr, !params->no_overflow);
    estimate.filter_bytes =
        seine_blocks_for(n_distinct, forecast.main_bits + forecast.overflow_bits) *
        SEINE_BLOCK_BYTES;
    return estimate;
}

static void all_describe_filter(seine_context *context, const seine_params *params,
                                const seine_build_estimate *estimate, seine_buffer *text) {
    uint64_t n_ranks = (uint64_t)context->comm->size, budget = seine_references_budget(context);
    uint64_t packed =
        seine_references_bytes(estimate->n_symbols, seine_filter_shape(params).symbol_bits) /
        n_ranks;
    seine_buffer_printf(text, "packed     %s a rank: %s in memory, %s in scratch%s\n",
                        seine_format_size(packed).text,
                        seine_format_size(seine_min(packed, budget)).text,
                        seine_format_size(packed - seine_min(packed, budget)).text,
                        seine_has_device_memory(context) ? ", less what the GPU has room for" : "");
    seine_buffer_printf(text, "filter     %s%s, k %u, smer %u, minimizer %u\n",
                        seine_format_size(estimate->filter_bytes).text,
                        params->size_bytes ? "" : " if no k-mer repeats", params->k, params->smer,
                        estimate->minimizer);
    seine_error misfit;
    bool sharded;
    seine_filter_need need = {.filter_bytes = estimate->filter_bytes,
                              .spare_bytes = params->size_bytes ? 0 : estimate->filter_bytes / 4,
                              .symbols_to_insert = estimate->n_symbols};
    if (seine_all_choose_placement(context, &need, &sharded, &misfit))
        seine_buffer_printf(text, "placement  none: %s\n", misfit.message);
    else
        seine_buffer_printf(text, "placement  %s: %s a rank, of %s\n",
                            sharded ? "sharded" : "replicated",
                            seine_format_size(estimate->filter_bytes / (sharded ? n_ranks : 1) +
                                              seine_working_bytes(context))
                                .text,
                            seine_format_size(context->allocator.cap_bytes).text);
}

seine_status seine_index_plan(seine_context *context, const seine_params *given,
                              const seine_build_options *options, char **plan, seine_error *err) {
    seine_params params = *given;
    seine_listing files = {.alphabet = params.alphabet};
    seine_buffer text = {0};
    seine_status status = seine_all_agree(&context->group, seine_params_resolve(&params, err), err);
    if (!status) status = seine_all_list_inputs(context, &options->inputs, true, &files, err);
    if (!status) {
        seine_build_estimate estimate = seine_estimate_build(&params, &files);
        size_t n_files = seine_listing_count(&files);
        seine_buffer_printf(&text, "input      %zu file%s, about %" PRIu64 " symbols%s\n", n_files,
                            n_files > 1 ? "s" : "", estimate.n_symbols,
                            estimate.n_streams ? " and pipes of unknown size" : "");
        seine_buffer_printf(&text, "ranks      %d of %u threads, backend %s (%s)\n",
                            context->comm->size, context->n_threads, context->backend->name,
                            context->device.name);
        seine_buffer_printf(&text, "sketches   %s%s\n",
                            seine_format_size((params.per_record ? 1 : n_files) *
                                              params.sketch_size * sizeof(uint16_t))
                                .text,
                            params.per_record ? " for each record" : "");
        if (!params.no_markers)
            seine_buffer_printf(
                &text, "markers    %s, or more for genomes under 128 kb\n",
                seine_format_size(estimate.n_symbols / SEINE_MARKER_SPACING * sizeof(seine_marker))
                    .text);
        if (!params.no_filter) all_describe_filter(context, &params, &estimate, &text);
    }
    seine_listing_free(&files);
    *plan = status ? NULL : seine_buffer_take(&text);
    return status || *plan ? status : seine_no_memory(err);
}
