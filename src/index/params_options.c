/* The parameters that a command's options give. */
#include <string.h>

#include "src/base/error.h"

static const char *value_of(const char *name, const char *const *names, const char *const *values,
                            size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!strcmp(names[i], name)) return values[i];
    return NULL;
}

seine_status seine_params_from_options(seine_params *params, const char *const *names,
                                       const char *const *values, size_t count, seine_error *err) {
    const char *preset = value_of("preset", names, values, count),
               *config = value_of("config", names, values, count);
    *params = (seine_params){0};
    if (value_of("fpr", names, values, count) && value_of("size", names, values, count))
        return seine_invalid(err, "give --fpr or --size, not both");
    if (preset) SEINE_TRY(seine_params_preset(params, preset, err));
    if (config) SEINE_TRY(seine_params_load(params, config, err));
    for (size_t i = 0; i < count; i++)
        if (values[i] && strcmp(names[i], "preset") != 0 && strcmp(names[i], "config") != 0)
            SEINE_TRY(seine_params_set(params, names[i], values[i], err));
    return SEINE_OK;
}
