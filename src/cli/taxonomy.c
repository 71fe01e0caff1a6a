/* The options of every command that gives taxa to genomes. */
#include "src/cli/cli.h"

const cli_option cli_taxonomy_options[] = {
    {"taxonomy", 0, "PATH", "NCBI's taxdump folder, or a table of genomes and GTDB lineages"},
    {"taxids", 0, "FILE", "a table of names and taxids, such as assembly_summary.txt",
     .may_repeat = true},
    {0}};
