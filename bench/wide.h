/* `bench wide`: every command, kind of file and costly option, each beside its nearest neighbour.
 * A case is a shell command, which runs in a folder of inputs and writes to out/. */
#ifndef SEINE_BENCH_WIDE_H
#define SEINE_BENCH_WIDE_H

#include "bench/bench.h"

typedef struct {
    const char *name;
    const char *neighbour; /* an earlier case of the group, with as many bases; may be null */
    bool same_count;       /* as the neighbour's */
    const char *command;
    /* May be null. Work that the case cannot avoid, done by other means. It sees the outputs. */
    const char *ceiling;
} seine_wide_case;

typedef struct {
    const char *name;
    const char *count; /* the figure of the summary by which results are checked; may be null */
    const seine_wide_case *cases; /* ended by one with no name */
} seine_wide_group;

/* Ended by one with no name. */
extern const seine_wide_group seine_wide_groups[];

/* An input that a shell command makes from those that it names. */
typedef struct {
    const char *name, *command;
} seine_wide_recipe;

/* In the order in which to make them, and ended by one with no name. */
extern const seine_wide_recipe seine_wide_recipes[];

/* Whether the file's name is a word of these commands. */
bool seine_wide_mentions(const char *commands, const char *name);

/* The genomes that the reads come from. */
enum { SEINE_WIDE_STRAINS = 5 };
typedef struct {
    uint64_t host_bases, n_species, species_bases;
} seine_wide_sizes;
seine_wide_sizes seine_wide_sizes_of(const seine_bench *bench);

/* These write those of their files that the commands mention. */
SEINE_MUST_CHECK seine_status seine_wide_write_genomes(const seine_bench *bench,
                                                       const char *commands, seine_error *err);
SEINE_MUST_CHECK seine_status seine_wide_write_reads(const seine_bench *bench, const char *commands,
                                                     seine_error *err);

#endif
