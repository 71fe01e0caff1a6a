/* Making, opening and inspecting an index. */
#include "python/native/commands.h"

static const keyword build_options[] = {INPUTS("references", build.inputs),
                                        OPTION("sequences", sequences, build.inputs.sequences),
                                        OPTION("output", path, build.index_path),
                                        OPTION("exclude", paths, build.exclude),
                                        OPTION("blacklist", paths, build.blacklist),
                                        OPTION("skip_empty", flag, build.skip_empty),
                                        OPTION("short_names", flag, build.short_names),
                                        OPTION("summary", path, build.summary_path),
                                        OPTION("parameter_names", texts, parameter_names),
                                        OPTION("parameter_values", texts, parameter_values),
                                        {0}};

static seine_status read_params(call *self, seine_params *params) {
    SEINE_TRY(require_input(self, &self->build.inputs, NULL));
    return seine_params_from_options(params, self->parameter_names.items,
                                     self->parameter_values.items, self->parameter_values.count,
                                     &self->err);
}

static seine_status build(call *self) {
    session *owner = self->session;
    seine_params params;
    SEINE_TRY(read_params(self, &params));
    return seine_index_build(owner->context, &params, &self->build,
                             self->build.index_path ? NULL : &owner->index, &self->err);
}

static seine_status plan(call *self) {
    seine_params params;
    SEINE_TRY(read_params(self, &params));
    return seine_index_plan(self->session->context, &params, &self->build, &self->text, &self->err);
}

static const keyword merge_options[] = {OPTION("indexes", paths, inputs.paths),
                                        OPTION("output", path, path),
                                        OPTION("remove", path, remove_path),
                                        {0}};

static seine_status merge(call *self) {
    SEINE_TRY(require_input(self, &self->inputs, NULL));
    SEINE_TRY(require_path(self));
    return seine_index_merge(self->session->context, self->inputs.paths, self->remove_path,
                             self->path, &self->err);
}

static seine_status open_index(call *self) {
    SEINE_TRY(require_path(self));
    return seine_index_open(self->session->context, self->path, &self->session->index, &self->err);
}

static seine_status save(call *self) {
    SEINE_TRY(require_path(self));
    return seine_index_save(self->session->index, self->path, &self->err);
}

static seine_status load_index(call *self) {
    return seine_index_load(self->session->index, &self->err);
}

static seine_status verify(call *self) {
    return seine_index_verify(self->session->index, &self->err);
}

static seine_status describe_index(call *self) {
    return seine_index_describe_json(self->session->index, &self->text, &self->err);
}

static seine_status genomes(call *self) {
    return seine_index_list_genomes(self->session->index, self->tables, &self->err);
}

const command index_commands[] = {
    {"build", NEEDS_CONTEXT, build_options, build, .has_summary = true},
    {"plan", NEEDS_CONTEXT, build_options, plan},
    {"merge", NEEDS_CONTEXT, merge_options, merge},
    {"open_index", NEEDS_CONTEXT, path_options, open_index},
    {"save", NEEDS_INDEX, path_options, save},
    {"load_index", NEEDS_INDEX, no_options, load_index},
    {"verify", NEEDS_INDEX, no_options, verify},
    {"describe_index", NEEDS_INDEX, no_options, describe_index, .is_local = true},
    {"genomes", NEEDS_INDEX, no_options, genomes},
    {0}};
