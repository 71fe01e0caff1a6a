/* Joining the sketches of several indexes. */
#include "src/index/index.h"
#include "src/io/claims.h"

static seine_status add_index(seine_context *context, const char *path, seine_index **merged,
                              seine_error *err) {
    seine_index *part = NULL;
    SEINE_TRY(seine_index_open(context, path, &part, err));
    seine_status status = *merged ? SEINE_OK : seine_index_new_like(part, merged, err);
    if (!status) status = seine_index_append(*merged, part, err);
    seine_index_close(part);
    return seine_all_agree(&context->group, status, err);
}

seine_status seine_index_merge(seine_context *context, seine_paths inputs, const char *path,
                               seine_error *err) {
    if (!inputs.count) return seine_invalid(err, "there are no indexes to merge");
    seine_claims claims = {0};
    if (seine_is_root(context)) {
        seine_claim_inputs(&claims, inputs);
        seine_claim_output(&claims, path);
    }
    SEINE_TRY(seine_all_agree(&context->group, seine_claims_check(&claims, err), err));
    seine_index *merged = NULL;
    seine_status status = SEINE_OK;
    for (size_t i = 0; !status && i < inputs.count; i++)
        status = add_index(context, inputs.items[i], &merged, err);
    if (!status) status = seine_index_save(merged, path, err);
    if (!status && seine_is_root(context))
        seine_say(context, SEINE_NOTE,
                  "%s holds %llu genome sketches and no filter: filters cannot be merged", path,
                  (unsigned long long)seine_n_genomes(merged));
    seine_index_close(merged);
    return status;
}
