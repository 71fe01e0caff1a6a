#include "src/samples/failures.h"

#include <unistd.h>

bool seine_is_samples_fault(const seine_sample *sample, seine_status status) {
    bool is_of_a_file = status == SEINE_SYSTEM_ERROR || status == SEINE_NOT_FOUND;
    for (size_t i = 0; is_of_a_file && i < 2 * sample->n_lanes; i++) {
        const char *path = sample->lanes[i / 2].paths[i % 2];
        if (path && !seine_is_dash(path) && access(path, R_OK)) return true;
    }
    return status == SEINE_FAILED;
}

void seine_say_sample_failed(seine_context *context, const seine_sample *sample,
                             const seine_error *err) {
    seine_say(context, SEINE_WARNING, "sample %s failed: %s", sample->name, err->message);
}

seine_status seine_report_failed_samples(const seine_samples *samples,
                                         bool (*has_failed)(const void *, size_t),
                                         const void *results, seine_error *err) {
    seine_buffer names = {0};
    size_t n_failed = 0;
    for (size_t i = 0; i < samples->count; i++)
        if (has_failed(results, i))
            seine_buffer_printf(&names, "%s%s", n_failed++ ? ", " : "", samples->items[i].name);
    if (n_failed)
        seine_error_set(err, "%zu of %zu samples failed: %.*s%s", n_failed, samples->count,
                        (int)names.size, names.size ? names.data : "",
                        n_failed < samples->count ? "; the others are finished" : "");
    seine_buffer_free(&names);
    return n_failed ? SEINE_FAILED : SEINE_OK;
}
