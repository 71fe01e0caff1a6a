/* The options that several commands have, and the context that they describe. */
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "src/base/text.h"
#include "src/cli/cli.h"

const cli_option cli_backend_options[] = {
    {"backend", 0, "auto|cuda|cpu",
     "compute on the GPU or the CPUs [auto: the GPU, if every rank has one]"},
    {"placement", 0, "auto|replicated|sharded|turns",
     "copy the data to each rank, split it, or (classify) load it in parts"},
    {"memory", 0, "BYTES", "RAM per rank for references or a table [part of the job's limit]",
     .per_host = true},
    {"device-memory", 0, "BYTES",
     "GPU memory per rank; on CPUs, RAM for the filter or table [all free]", .per_host = true},
    {"scratch", 0, "FOLDER", "folder for temporary files [$TMPDIR or /tmp, unless that is in RAM]",
     .per_host = true},
    {0}};

const cli_option cli_basic_options[] = {
    {"threads", 't', "N", "threads per rank (process) [0: its share of all the job's CPUs]",
     .per_host = true},
    {"quiet", 'q', NULL, "print only warnings and errors on stderr", .per_host = true},
    {"help", 'h', NULL, "show this help"},
    {0}};

const cli_option cli_parameter_options[] = {
    {"preset", 0, "NAME", "default, compact, strict, short-reads, long-reads, protein, codon, ani"},
    {"config", 0, "FILE", "read these options from an INI file, which overrides a preset"},
    {"alphabet", 0, "dna|protein|codon", "what the references are [dna]"},
    {"k", 'k', "K", "k-mer length, up to 32 [31; protein 12; codon 10]"},
    {"smer", 0, "S", "store a k-mer as its parts of length S [k-3; protein k-2; codon k-1]"},
    {"minimizer", 0, "M", "minimizer length [auto: grows with the references]"},
    {"hashes", 0, "H", "bits that each of those parts sets: 4, 8, 12 or 16 [4]"},
    {"forward", 0, NULL, "index only the given strand, and not its reverse complement"},
    {"fpr", 0, "RATE", "chance that the filter finds a k-mer that is not there [1e-5]"},
    {"size", 0, "BYTES", "give the filter this size, instead of sizing it by --fpr"},
    {"no-overflow", 0, NULL, "leave out the part of the filter that copes with repeats"},
    {"no-filter", 0, NULL, "leave out the filter, which only filter and query need"},
    {"no-markers", 0, NULL, "leave out the markers: ANI is then rougher, and profile cannot run"},
    {"per-record", 0, NULL, "take each record as a genome, named by its header"},
    {"sketch-k", 0, "K", "k-mer length of sketches [21; protein 9; codon 7]"},
    {"sketch-size", 0, "BUCKETS", "k-mers that a sketch samples, 64 to 65536 [4096]"},
    {0}};

seine_status cli_parameters(const cli *self, seine_params *params, seine_error *err) {
    const char *names[CLI_MAX_OPTIONS], *values[CLI_MAX_OPTIONS];
    size_t count = 0;
    for (; (names[count] = cli_parameter_options[count].name); count++)
        values[count] = cli_value(self, names[count]);
    return seine_params_from_options(params, names, values, count, err);
}

static seine_status read_threads(const cli *self, unsigned *threads, seine_error *err) {
    const char *text = cli_value(self, "threads"), *variable = self->command->threads_variable;
    if (text) return strcmp(text, "0") ? cli_count(self, "threads", threads, err) : SEINE_OK;
    uint64_t number;
    if (!variable || !(text = getenv(variable)) || !*text) return SEINE_OK;
    if (!seine_parse_integer(text, &number) || number > UINT_MAX)
        return seine_invalid(err, "%s is '%s', but must be a number of threads", variable, text);
    *threads = (unsigned)number;
    return SEINE_OK;
}

static seine_status read_context_options(cli *self, bool wants_backend, seine_error *err) {
    seine_context_options *options = &self->context_options;
    unsigned backend = wants_backend ? SEINE_BACKEND_AUTO : SEINE_BACKEND_CPU,
             placement = SEINE_PLACE_AUTO;
    SEINE_TRY(cli_choice(self, "backend", &backend, err));
    SEINE_TRY(cli_choice(self, "placement", &placement, err));
    bool shows_progress = self->launch.rank == 0 && !cli_value(self, "quiet") && cli_has_terminal();
    *options = (seine_context_options){.backend = (seine_backend_choice)backend,
                                       .placement = (seine_placement)placement,
                                       .scratch_folder = cli_value(self, "scratch"),
                                       .bind_threads = true,
                                       .on_message = cli_on_message,
                                       .on_progress = shows_progress ? cli_on_progress : NULL,
                                       .user = self};
    SEINE_TRY(read_threads(self, &options->threads, err));
    SEINE_TRY(cli_size(self, "memory", &options->memory_bytes, err));
    return cli_size(self, "device-memory", &options->device_memory_bytes, err);
}

static seine_status check_same_command(cli *self, seine_error *err) {
    seine_buffer words = {0};
    seine_buffer_add_string(&words, self->command->name);
    for (unsigned i = 0; i < self->n_options; i++) {
        seine_paths values = cli_values(self, self->options[i]->name);
        for (size_t j = 0; j < values.count && !self->options[i]->per_host; j++)
            seine_buffer_printf(&words, "--%s=%s\n", self->options[i]->name, values.items[j]);
    }
    seine_status status = seine_context_check_same(self->context, words.data, words.size,
                                                   "the command's options", err);
    words.size = 0;
    for (size_t i = 0; i < self->operands.count; i++)
        seine_buffer_add_string(&words, self->operands.items[i]);
    if (!status)
        status =
            seine_context_check_same(self->context, words.data, words.size, "the input list", err);
    seine_buffer_free(&words);
    return status;
}

seine_status cli_start(cli *self, bool wants_backend, seine_error *err) {
    SEINE_TRY(read_context_options(self, wants_backend, err));
    self->ranks_agreed = true;
    SEINE_TRY(seine_launch_check(&self->launch, err));
    if (seine_launch_first_with(&self->launch, false) < self->launch.size) return SEINE_STOPPED;
    SEINE_TRY(seine_launch_context(&self->launch, self->launch.size, &self->context_options,
                                   &self->context, err));
    cli_set_signal_context(self->context);
    return check_same_command(self, err);
}

seine_status cli_open_index(cli *self, bool wants_backend, seine_error *err) {
    SEINE_TRY(cli_start(self, wants_backend, err));
    return seine_index_open(self->context, self->operands.items[0], &self->index, err);
}

seine_inputs cli_inputs(const cli *self, size_t first) {
    seine_paths paths = {self->operands.count ? self->operands.items + first : NULL,
                         self->operands.count - first};
    return (seine_inputs){paths, cli_values(self, "list")};
}

seine_status cli_require_input(const cli *self, size_t n_named, seine_error *err) {
    if (n_named || cli_value(self, "list") || !isatty(STDIN_FILENO)) return SEINE_OK;
    return seine_invalid(err, "no input is named, and stdin is a terminal");
}
