/* The options and operands that several commands have. */
#include <unistd.h>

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

const cli_option cli_taxonomy_options[] = {
    {"taxonomy", 0, "PATH", "NCBI's taxdump folder, or a table of genomes and GTDB lineages"},
    {"taxids", 0, "FILE", "a table of names and taxids, such as assembly_summary.txt",
     .may_repeat = true},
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

seine_inputs cli_inputs(const cli *self, size_t first) {
    seine_paths paths = {self->operands.count ? self->operands.items + first : NULL,
                         self->operands.count - first};
    return (seine_inputs){paths, cli_values(self, "list")};
}

seine_status cli_require_input(const cli *self, bool is_named, seine_error *err) {
    if (is_named || cli_value(self, "list") || !isatty(STDIN_FILENO)) return SEINE_OK;
    return seine_invalid(err, "no input is named, and stdin is a terminal");
}
