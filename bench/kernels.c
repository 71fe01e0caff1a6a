/* The parts of `bench kernels`, in order. */
#include "bench/resident.h"

static seine_status run_on_sequence(seine_resident *self, seine_error *err) {
    seine_bench *bench = self->bench;
    seine_params params = bench->params;
    SEINE_TRY(seine_params_resolve(&params, err));
    uint64_t n_symbols =
        seine_round_up(seine_bench_scaled(bench, 3.1e9, 1 << 20), SEINE_GROUP_SYMBOLS);
    SEINE_TRY(seine_resident_init(self, seine_filter_shape(&params).symbol_bits, n_symbols, err));
    if (seine_bench_wants(bench, "sketch")) SEINE_TRY(seine_bench_sketch(self, err));
    if (seine_bench_wants(bench, "markers")) SEINE_TRY(seine_bench_markers(self, err));
    if (params.no_filter) return SEINE_OK;
    if (seine_bench_wants(bench, "filter") && !bench->own_params) {
        /* The setting that cuSBF publishes its figures for. */
        seine_params peer = {.minimizer = 16,
                             .no_overflow = true,
                             .size_bytes = seine_bench_scaled(bench, 0x1p33, 3 << 20)};
        SEINE_TRY(seine_bench_filter(self, peer, "main tier", err));
    }
    if (seine_bench_wants(bench, "filter") || seine_bench_wants(bench, "screen"))
        SEINE_TRY(seine_bench_filter(self, params,
                                     !seine_bench_wants(bench, "filter") ? NULL
                                     : bench->own_params                 ? "given"
                                                                         : "default",
                                     err));
    return seine_bench_wants(bench, "screen") ? seine_bench_screen(self, err) : SEINE_OK;
}

seine_status seine_bench_kernels(seine_bench *bench, seine_error *err) {
    if (seine_bench_wants(bench, "text")) SEINE_TRY(seine_bench_text(bench, err));
    if (seine_bench_wants(bench, "inflate")) SEINE_TRY(seine_bench_inflate(bench, err));
    if (seine_bench_wants(bench, "sketch") || seine_bench_wants(bench, "markers") ||
        seine_bench_wants(bench, "filter") || seine_bench_wants(bench, "screen")) {
        seine_resident resident = {.bench = bench, .context = bench->context};
        seine_status status = run_on_sequence(&resident, err);
        seine_resident_free(&resident);
        SEINE_TRY(status);
    }
    if (seine_bench_wants(bench, "pairs")) SEINE_TRY(seine_bench_pairs(bench, err));
    return seine_bench_wants(bench, "refine") ? seine_bench_refine(bench, err) : SEINE_OK;
}
