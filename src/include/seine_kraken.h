/* Naming reads from a Kraken 2 database. seine.h has the conventions, and docs/classifying.md has
 * the outputs. */
#ifndef SEINE_KRAKEN_H
#define SEINE_KRAKEN_H

#include "seine.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct seine_kraken seine_kraken;

/* The folder that kraken2 would take for a name, as a string to free. A name without a slash is
 * looked for in $KRAKEN2_DB_PATH, and a null or empty one is $KRAKEN2_DEFAULT_DB. */
SEINE_CALL seine_status seine_kraken_find(const char *name, char **folder, seine_error *err);
/* Reads and checks the options and the taxonomy in a database's folder. The table is loaded at
 * first use, as the context's placement says, and what fits in memory stays there. Collective. */
SEINE_CALL seine_status seine_kraken_open(seine_context *context, const char *folder,
                                          seine_kraken **database, seine_error *err);
/* Loads the table now. Collective. */
SEINE_CALL seine_status seine_kraken_load(seine_kraken *database, seine_error *err);
/* Before the context is destroyed. Accepts null. */
SEINE_API void seine_kraken_close(seine_kraken *database);

typedef struct {
    bool is_protein;
    unsigned k, l;
    uint64_t spaced_mask, toggle_mask;
    uint64_t min_hash; /* above 0 in a capped database */
    unsigned revcom_version;
    uint64_t n_nodes; /* as Kraken counts them, with the one that stands for no taxon */
    uint64_t n_occupied, capacity;
    unsigned cell_bits;
} seine_kraken_info;

SEINE_API seine_kraken_info seine_kraken_describe(const seine_kraken *database);
/* What `seine info --json` shows, without the taxa, as JSON to free. */
SEINE_CALL seine_status seine_kraken_describe_json(const seine_kraken *database, char **json,
                                                   seine_error *err);

typedef struct {
    bool mpa_style, zero_counts;
    const char *output_path; /* null is stdout */
    /* Instead of output_path: percent, clade_cells, taxon_cells, rank, taxid, name. */
    seine_table **table;
} seine_inspect_options;

/* Writes a report that counts the table's cells in place of reads. It reads the file once, and does
 * not load it. Collective. */
SEINE_CALL seine_status seine_kraken_inspect(seine_kraken *database,
                                             const seine_inspect_options *options,
                                             seine_error *err);

typedef struct {
    const uint64_t *items;
    size_t count;
} seine_taxids;

typedef struct {
    /* One of these two. Files are one sample, and so is a folder. */
    seine_inputs inputs;
    const char *sheet_path;
    const seine_sequences *mates; /* of inputs.sequences, whose names they take; may be null */

    bool paired;      /* the first file with the second, the third with the fourth */
    bool interleaved; /* mates follow each other in each file */
    bool single;      /* no file of a sheet or folder, and no BAM, is taken as interleaved */
    bool pool;        /* the files are one sample, whatever their names and read groups say */
    bool no_name_check;

    double confidence;
    unsigned min_hit_groups; /* 0 for 2; 1 is no limit */
    unsigned min_base_quality;
    bool quick;

    /* A line for each read or pair; null is stdout. With a sheet, the folder of all the outputs
     * that name no other, where null is the working folder. */
    const char *output_path;
    bool no_read_lines, use_names;

    /* For pairs, a # in these stands for _1 and _2. With a sheet, they are folders. */
    const char *classified_path, *unclassified_path;
    const char *sheet_suffix; /* of the reads in those folders */
    /* Unless empty, classified_path takes only the reads of these clades, or with `extract_except`
     * all the others. Taxid 0 stands for the unclassified reads. */
    seine_taxids extract;
    bool extract_except;

    /* With a sheet, the table of clade counts by sample. Each sample has its report anyway. */
    const char *report_path;
    bool mpa_style, zero_counts, minimizer_data;

    /* Bracken's table and report. With a sheet, the first is the table of abundances by sample,
     * and the second is a folder. */
    const char *abundance_path, *abundance_report_path;
    const char *level;    /* a rank code; null for "S" */
    unsigned min_reads;   /* 0 for 10 */
    unsigned read_length; /* 0 for each sample's mean */

    const char *summary_path;
    bool resume; /* with a sheet: skip the samples that an earlier run finished alike */

    /* Instead of output_path, and not with a sheet: name, taxid, length, mate_length, hits. Taxid 0
     * is unclassified, and a single read's mate_length is 0. */
    seine_table **read_table;
    /* These two come beside any files, and have a sheet's samples one after another.
     * The first: sample, percent, clade_reads, taxon_reads, rank, taxid, name, and with
     * minimizer_data also minimizers and distinct_minimizers. The second: sample, and then the
     * columns of Bracken's table. */
    seine_table **report_table, **abundance_table;
} seine_classify_options;

/* Calls a taxon for each read or pair, as Kraken 2 does. Collective. */
SEINE_CALL seine_status seine_classify(seine_kraken *database,
                                       const seine_classify_options *options, seine_error *err);

#ifdef __cplusplus
}
#endif
#endif
