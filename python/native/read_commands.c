/* `query`, `filter` and `profile`. */
#include "python/native/commands.h"

static const keyword query_options[] = {INPUTS("reads", query.inputs),
                                        OPTION("sequences", sequences, query.inputs.sequences),
                                        OPTION("output", path, query.table_path),
                                        OPTION("bed", path, query.bed_path),
                                        OPTION("with_file", flag, query.with_file),
                                        OPTION("summary", path, query.summary_path),
                                        {0}};

static seine_status query(call *self) {
    SEINE_TRY(require_input(self, &self->query.inputs, NULL));
    self->query.table = table_unless(self, self->query.table_path);
    return seine_query(self->session->index, &self->query, &self->err);
}

static const keyword filter_options[] = {
    OPTION("reads", path, screen.reads[0]),
    OPTION("mates", path, screen.reads[1]),
    OPTION("deplete", flag, screen.deplete),
    OPTION("output", path, screen.out[0]),
    OPTION("output2", path, screen.out[1]),
    OPTION("rest", path, screen.rest[0]),
    OPTION("rest2", path, screen.rest[1]),
    OPTION("also", paths, also),
    OPTION("bins", path, screen.bins_folder),
    OPTION("interleaved", flag, screen.interleaved),
    OPTION("single", flag, screen.single),
    OPTION("keep_short", flag, screen.keep_short),
    OPTION("samples", path, screen.sheet_path),
    OPTION("pool", flag, screen.pool),
    OPTION("suffix", text, screen.sheet_suffix),
    OPTION("resume", flag, screen.resume),
    OPTION("abs_threshold", count, screen.min_hits),
    OPTION("rel_threshold", threshold, screen.min_fraction),
    OPTION("count_low_complexity", flag, screen.count_low_complexity),
    OPTION("rename", flag, screen.rename),
    OPTION("no_name_check", flag, screen.no_name_check),
    OPTION("no_early_exit", flag, screen.no_early_exit),
    OPTION("summary", path, screen.summary_path),
    {0}};

static bool prepare_filter(call *self) {
    self->screen.also = (seine_index **)call_memory(self, self->also.count * sizeof(seine_index *));
    return self->screen.also != NULL;
}

static seine_status filter(call *self) {
    seine_screen_options *screen = &self->screen;
    seine_index **also = (seine_index **)screen->also;
    if (!screen->reads[0] && !screen->sheet_path) return invalid(self, "no input is given");
    /* Where the command would write the reads to stdout, they are only counted. */
    if (!screen->out[0] && !screen->out[1] && !screen->sheet_path && !screen->bins_folder)
        screen->out[0] = "/dev/null";
    seine_status status = SEINE_OK;
    while (!status && screen->n_also < self->also.count) {
        status = seine_index_open(self->session->context, self->also.items[screen->n_also],
                                  also + screen->n_also, &self->err);
        screen->n_also += !status;
    }
    if (!status) status = seine_screen(self->session->index, screen, &self->err);
    for (size_t i = 0; i < screen->n_also; i++)
        seine_index_close(also[i]);
    return status;
}

static const keyword profile_options[] = {INPUTS("reads", profile.inputs),
                                          OPTION("output", path, profile.table_path),
                                          CHOICE("format", profile.format, "tsv|kraken|cami|wide"),
                                          OPTION("samples", path, profile.sheet_path),
                                          OPTION("name", text, profile.sample_name),
                                          OPTION("pool", flag, profile.pool),
                                          OPTION("min_ani", threshold, profile.min_ani),
                                          OPTION("all", flag, profile.all),
                                          OPTION("summary", path, profile.summary_path),
                                          TAXONOMY(profile),
                                          {0}};

static seine_status profile(call *self) {
    SEINE_TRY(require_input(self, &self->profile.inputs, self->profile.sheet_path));
    self->profile.table = table_unless(self, self->profile.table_path);
    return seine_profile(self->session->index, &self->profile, &self->err);
}

const command read_commands[] = {
    {"query", NEEDS_INDEX, query_options, query, .has_summary = true},
    {"filter", NEEDS_INDEX, filter_options, filter, .has_summary = true, .prepare = prepare_filter},
    {"profile", NEEDS_INDEX, profile_options, profile, .has_summary = true},
    {0}};
