/* seine: k-mer filters and genome sketches on GPUs and CPUs. See docs/c-api.md.
 *
 * Fallible calls return a seine_status and, on failure, leave a message in `err`. The library
 * never prints or exits. A zeroed options struct means the defaults. Pointers are borrowed for the
 * call unless a comment says otherwise. One thread at a time may use a context and its indexes.
 * Every call leaves the thread's current CUDA device as it was.
 * On a context from seine_mpi.h, calls marked "collective" are made by every rank with the same
 * arguments, and return the same status and message on all of them. */
#ifndef SEINE_H
#define SEINE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define SEINE_API __attribute__((visibility("default")))
#define SEINE_MUST_CHECK __attribute__((warn_unused_result))
#define SEINE_CALL SEINE_API SEINE_MUST_CHECK

typedef enum {
    SEINE_OK = 0,
    SEINE_FAILED,      /* bad input: a file is malformed, or does not suit the call */
    SEINE_INVALID,     /* a parameter or option is wrong */
    SEINE_CLOSED_PIPE, /* the reader of an output went away (when SIGPIPE is ignored) */
    SEINE_STOPPED,     /* a callback asked to stop */
    SEINE_RANKS_LOST,  /* known to this rank only: the ranks are out of step, abort the job */
    SEINE_NOT_FOUND,   /* a file or folder does not exist */
    SEINE_NO_MEMORY,   /* on the host or the GPU, or within a cap */
    SEINE_NO_SPACE,    /* a disk or a quota is full */
    SEINE_SYSTEM_ERROR /* anything else that the system refuses, such as access, a lock or a GPU */
} seine_status;

typedef struct {
    char message[4096];
} seine_error;

SEINE_API const char *seine_version(void);

/* Lines that name the backends, GPU architectures, codecs and library versions. Free it. */
SEINE_API char *seine_build_details(void);

/* Frees a string that the library returned. */
SEINE_API void seine_free(char *text);

/* ---- Context: one rank's backend, threads and statistics ---- */

typedef struct seine_context seine_context;

typedef enum { SEINE_BACKEND_AUTO, SEINE_BACKEND_CUDA, SEINE_BACKEND_CPU } seine_backend_choice;
typedef enum {
    SEINE_PLACE_AUTO,
    SEINE_PLACE_REPLICATED,
    SEINE_PLACE_SHARDED,
    SEINE_PLACE_TURNS /* only for classify; elsewhere as auto */
} seine_placement;
/* SEINE_FATAL: a peer is gone and the call in progress may never return; abort the job. */
typedef enum { SEINE_NOTE, SEINE_WARNING, SEINE_FATAL } seine_severity;

typedef struct {
    seine_backend_choice backend;
    seine_placement placement;
    unsigned threads;             /* 0: this rank's share of the job's CPUs */
    uint64_t memory_bytes;        /* packed references kept on the host; the rest go to scratch */
    uint64_t device_memory_bytes; /* cap on the backend's memory */
    const char *scratch_folder;   /* null: $TMPDIR or /tmp, if on disk. Must outlive the context. */
    bool bind_threads;            /* bind the calling thread, and so ours, near the GPU */
    /* Both may be null, and are called from any of our threads, one call at a time. `total` is 0
     * when unknown; a null phase means that the last one has ended. */
    void (*on_message)(void *user, seine_severity severity, const char *text);
    void (*on_progress)(void *user, const char *phase, uint64_t done_bytes, uint64_t total_bytes);
    void *user;
    /* With chooses_gpu, this rank takes CUDA device number `gpu`, or fails. Otherwise the ranks of
     * a host take the visible GPUs in turn. */
    bool chooses_gpu;
    unsigned gpu;
    /* May be null. Asked often, from several threads at once. Once it gives true on any rank, the
     * call in progress soon ends with SEINE_STOPPED and leaves no unfinished output. */
    bool (*should_cancel)(void *user);
} seine_context_options;

/* A context of one rank, which never starts MPI. */
SEINE_CALL seine_status seine_context_create(const seine_context_options *options,
                                             seine_context **context, seine_error *err);
/* Close the context's indexes first. Accepts null. Collective. */
SEINE_API void seine_context_destroy(seine_context *context);
/* "cuda" or "cpu". */
SEINE_API const char *seine_context_backend(const seine_context *context);
/* Statistics so far, per rank and in total, as JSON to free. Collective. */
SEINE_CALL seine_status seine_context_statistics(seine_context *context, char **json,
                                                 seine_error *err);
/* The summary of the last call that could write one, as JSON to free. Null if there was no such
 * call, or it failed. Collective. */
SEINE_CALL seine_status seine_context_summary(seine_context *context, char **json,
                                              seine_error *err);
/* Each rank's GPU, CPUs and NUMA node, and whether they took effect, as JSON. Collective. */
SEINE_CALL seine_status seine_context_topology(seine_context *context, char **json,
                                               seine_error *err);
/* Fails unless all ranks run this version and pass the same bytes. Collective. */
SEINE_CALL seine_status seine_context_check_same(seine_context *context, const void *bytes,
                                                 size_t size, const char *what, seine_error *err);
/* Removes unfinished outputs, and keeps any more from appearing. For a thread that is about to
 * end the process; it may be called while another thread is inside the library. */
SEINE_API void seine_context_abandon(seine_context *context);

/* ---- Parameters ---- */

typedef enum { SEINE_DNA, SEINE_PROTEIN, SEINE_CODON } seine_alphabet;

/* 0 is the default for the alphabet. docs/parameters.md has the ranges. */
typedef struct {
    seine_alphabet alphabet;
    unsigned k, smer, minimizer, hashes;
    bool forward;
    double fpr;
    uint64_t size_bytes; /* instead of fpr */
    bool no_overflow, no_filter, per_record;
    unsigned sketch_k, sketch_size;
    bool no_markers; /* only DNA has them */
} seine_params;

/* Sets one parameter from text. Names are the long options of `seine build`. */
SEINE_CALL seine_status seine_params_set(seine_params *params, const char *name, const char *value,
                                         seine_error *err);
SEINE_CALL seine_status seine_params_preset(seine_params *params, const char *name,
                                            seine_error *err);
SEINE_CALL seine_status seine_params_load(seine_params *params, const char *ini_path,
                                          seine_error *err);
/* Sets all parameters as `seine build` does from these options, in any order: "preset", then
 * "config", then the others. A null value is an option that is not given. */
SEINE_CALL seine_status seine_params_from_options(seine_params *params, const char *const *names,
                                                  const char *const *values, size_t count,
                                                  seine_error *err);
/* Reads a size such as "1.5G"; K, M, G and T are powers of 1024. */
SEINE_MUST_CHECK SEINE_API bool seine_parse_size(const char *text, uint64_t *size_bytes);

/* ---- Indexes ---- */

typedef struct seine_index seine_index;

typedef struct {
    const char *const *items;
    size_t count;
} seine_paths;

/* Sequences in memory, which are read as the records of a FASTA file are. For build and search,
 * each is a genome, and neighbours with one name are the contigs of one genome. */
typedef struct {
    const char *const *letters;
    const size_t *lengths;    /* null if the letters are strings */
    const char *const *names; /* null numbers them from 1. A read's ends at its first blank. */
    size_t count;
} seine_sequences;

/* Files, folders and "-" for stdin, then files that list such paths. Nothing at all means stdin. */
typedef struct {
    seine_paths paths, lists;
    /* Instead of files, for seine_index_build, seine_query, seine_search and seine_classify. */
    const seine_sequences *sequences;
} seine_inputs;

typedef struct {
    seine_inputs inputs;
    seine_paths exclude;   /* their k-mers stay out of the filter */
    seine_paths blacklist; /* their k-mers stay out of the sketches */
    bool skip_empty;       /* warn of references with no k-mers, instead of failing */
    const char *index_path, *summary_path; /* each written if not null */
    bool short_names; /* name genomes as their files, without folder and suffix */
} seine_build_options;

/* `index` may be null when only the file is wanted. Collective. */
SEINE_CALL seine_status seine_index_build(seine_context *context, const seine_params *params,
                                          const seine_build_options *options, seine_index **index,
                                          seine_error *err);
/* What that build would need, from file sizes alone, as text to free. Collective. */
SEINE_CALL seine_status seine_index_plan(seine_context *context, const seine_params *params,
                                         const seine_build_options *options, char **text,
                                         seine_error *err);
/* An empty index for seine_index_insert and seine_index_add_genome. Its filter takes size_bytes,
 * has no overflow tier, and belongs to this rank alone. */
SEINE_CALL seine_status seine_index_create(seine_context *context, const seine_params *params,
                                           seine_index **index, seine_error *err);
/* Reads and checks the parameters and the list of genomes. The filter, sketches and markers are
 * read and checked at first use. Collective. */
SEINE_CALL seine_status seine_index_open(seine_context *context, const char *path,
                                         seine_index **index, seine_error *err);
/* Loads the filter now. Collective. */
SEINE_CALL seine_status seine_index_load(seine_index *index, seine_error *err);
/* Reads the sketches now, on this rank. */
SEINE_CALL seine_status seine_index_fetch_sketches(const seine_index *index, seine_error *err);
/* Checks every byte of an opened index's file, without holding the filter. Collective. */
SEINE_CALL seine_status seine_index_verify(seine_index *index, seine_error *err);
/* `path` is replaced only by a whole, synced file. All ranks must have added the same genomes.
 * Collective. */
SEINE_CALL seine_status seine_index_save(seine_index *index, const char *path, seine_error *err);
/* Joins the genomes of index files into one with no filter. `remove_path`, unless null, is a file
 * that names genomes to leave out, one on each line. The result may replace one of the inputs, if
 * that loses no filter and no markers. Collective. */
SEINE_CALL seine_status seine_index_merge(seine_context *context, seine_paths inputs,
                                          const char *remove_path, const char *path,
                                          seine_error *err);
/* Accepts null. */
SEINE_API void seine_index_close(seine_index *index);

typedef struct {
    unsigned format_version;
    seine_params params; /* as resolved; fpr and size_bytes are 0 */
    uint64_t n_genomes, n_blacklisted;
    uint64_t distinct_kmers; /* estimated */
    uint64_t main_bytes, overflow_bytes;
    unsigned crowded_above;
    uint64_t fpr_probes; /* 0 when the rate was not measured */
    double fpr;
    uint64_t n_markers;
    uint64_t n_excluded; /* k-mers; format 1 does not record them */
} seine_index_info;

typedef struct {
    const char *name; /* escaped as in tables; lives as long as the index is not changed */
    uint64_t n_records, n_bases, distinct_kmers;
    uint64_t n50; /* 0 when unknown */
    uint64_t n_markers;
    bool is_reads; /* and so cannot be compared */
} seine_genome_info;

SEINE_API seine_index_info seine_index_describe(const seine_index *index);
/* What `seine info --json` shows, without the genomes, as JSON to free. */
SEINE_CALL seine_status seine_index_describe_json(const seine_index *index, char **json,
                                                  seine_error *err);
SEINE_API seine_genome_info seine_index_genome(const seine_index *index, uint64_t position);

typedef enum { SEINE_EXCLUDED = 'e', SEINE_BLACKLISTED = 'b' } seine_left_out;
/* The paths whose k-mers a build left out, as they were given; null past the last. */
SEINE_API const char *seine_index_left_out(const seine_index *index, seine_left_out kind,
                                           uint64_t position);

/* ---- One sequence's k-mers, on the host or the GPU ---- */

typedef struct {
    /* Either ASCII, where any byte outside the alphabet breaks the k-mers that span it... */
    const char *letters;
    /* ...or dense-packed symbols, with an optional bit per symbol that marks gaps. */
    const uint64_t *words, *gaps;
    uint64_t length; /* in letters, or in symbols */
    /* With on_device, all pointers (results too) are the backend's memory and the work is queued
     * on `stream`, a cudaStream_t; null is the default stream. Otherwise the call blocks. */
    bool on_device;
    void *stream;
} seine_sequence;

SEINE_CALL seine_status seine_index_insert(seine_index *index, const seine_sequence *sequence,
                                           seine_error *err);
/* Sets bit i % 64 of hits[i / 64] when the k-mer at symbol i is present, and clears the other
 * bits of ceil(symbols / 64) words. The filter must not be sharded. */
SEINE_CALL seine_status seine_index_contains(seine_index *index, const seine_sequence *sequence,
                                             uint64_t *hits, seine_error *err);
/* Adds the sequence as one more genome: its sketch, its markers and, as seine_index_insert does,
 * its k-mers to the filter if there is one. Always blocks. */
SEINE_CALL seine_status seine_index_add_genome(seine_index *index, const char *name,
                                               const seine_sequence *sequence, seine_error *err);

/* ---- Results in memory ---- */

typedef enum { SEINE_TEXTS, SEINE_INTEGERS, SEINE_REALS } seine_value_type;

/* Text is the user's own, without a file's escapes. Where a file has NA, text is null and a real is
 * NaN. */
typedef struct {
    const char *name;
    seine_value_type type;
    union {
        const char *const *texts;
        const uint64_t *integers;
        const double *reals;
    };
} seine_table_column;

/* The rows and columns that a command would write to its file. A command whose options have a
 * `table` sets that instead of writing the file: to null after a failure, and on every rank but 0
 * to a table with no rows. A table may outlive its index and context. */
typedef struct {
    size_t n_rows, n_columns;
    const seine_table_column *columns;
} seine_table;

/* Null if the table has no column of that name. */
SEINE_API const seine_table_column *seine_table_find(const seine_table *table, const char *name);
/* Accepts null. */
SEINE_API void seine_table_free(seine_table *table);

/* The genomes as `seine info` lists them. An n50 that is unknown is 0. Collective. */
SEINE_CALL seine_status seine_index_list_genomes(const seine_index *index, seine_table **table,
                                                 seine_error *err);

/* ---- Reads. A null output is stdout, which only one rank may use. ---- */

typedef struct {
    seine_inputs inputs;
    const char *table_path, *bed_path, *summary_path;
    bool with_file;      /* adds a column that names each read's file */
    seine_table **table; /* instead of table_path */
} seine_query_options;

/* Writes each read's length, k-mers and hits. Collective. */
SEINE_CALL seine_status seine_query(seine_index *index, const seine_query_options *options,
                                    seine_error *err);

typedef struct {
    const char *reads[2];
    bool interleaved;
    /* With a sheet instead of reads, out[0] and rest[0] are folders. */
    const char *sheet_path, *sheet_suffix;
    const char *out[2], *rest[2], *summary_path;
    bool deplete;
    /* With both 0, hits are weighed by the default rule. Otherwise they are counted. */
    unsigned min_hits;   /* 0: 8, or every k-mer of a read that has fewer */
    double min_fraction; /* 0: 0.005; negative: none */
    bool count_low_complexity, no_early_exit, no_name_check, rename;
    bool keep_short; /* keep the reads that have no k-mer, which otherwise go with the rest */
    bool single;     /* judge each read alone, though the file looks interleaved */
    /* More indexes of the same context and alphabet. A read matches if it matches any. */
    seine_index *const *also;
    size_t n_also;
    const char *bins_folder; /* for each index's own reads; a null out[0] then writes nothing */
    bool resume;             /* with a sheet: skip the samples that an earlier run finished alike */
    bool pool; /* a folder's files are one sample, whatever their names and read groups say */
} seine_screen_options;

/* Writes the reads that match, or with `deplete` those that do not. Collective. */
SEINE_CALL seine_status seine_screen(seine_index *index, const seine_screen_options *options,
                                     seine_error *err);

/* Kraken's report is of one sample. It and CAMI's profile need a taxonomy. */
typedef enum {
    SEINE_PROFILE_TSV,
    SEINE_PROFILE_KRAKEN,
    SEINE_PROFILE_CAMI,
    SEINE_PROFILE_WIDE
} seine_profile_format;

typedef struct {
    seine_inputs inputs;    /* the files of one sample */
    const char *sheet_path; /* or many samples */
    double min_ani;         /* percent, from 80; 0 for 95 */
    bool all;               /* judge each genome alone */
    const char *table_path, *summary_path;
    seine_table **table;     /* instead of table_path */
    const char *sample_name; /* without a sheet; null for the first file's path */
    bool pool; /* the files are one sample, whatever their names and read groups say */
    /* For the columns taxid and lineage: a folder with NCBI's dump or a table of lineages, and
     * tables of the genomes' taxids. */
    const char *taxonomy;
    seine_paths taxids;
    seine_profile_format format; /* for table_path */
} seine_profile_options;

/* Writes the genomes that each sample holds, with their ANI, depth and abundance. The index must
 * have markers. Collective. */
SEINE_CALL seine_status seine_profile(seine_index *index, const seine_profile_options *options,
                                      seine_error *err);

/* ---- Comparing sketches ---- */

/* Buckets by which genome holds the least hash of the two. */
typedef struct {
    uint32_t query, reference;
    uint32_t shared, query_only, reference_only;
} seine_pair;

/* ANI is in percent. All but p_value are NaN when the pair has no signal. */
typedef struct {
    double ani, ani_low, ani_high, jaccard, query_containment, reference_containment, p_value;
} seine_similarity;

typedef enum { SEINE_TSV, SEINE_MASH, SEINE_PHYLIP, SEINE_MATRIX } seine_format;

typedef struct {
    unsigned top;    /* best pairs per query; 0 for all */
    double min_ani;  /* percent */
    bool all;        /* keep insignificant pairs */
    bool exhaustive; /* no fast path, and no shortlists under `top` */
    seine_format format;
    const char *output_path, *summary_path;
    bool no_refine; /* the sketches' values, even where there are markers */
    /* The percent of both genomes that must align. 0: 10 of either, and in a matrix no
     * fragments; negative: none. */
    double min_aligned;
    seine_table **table; /* instead of output_path, with the format SEINE_TSV */
    /* The percent of the shorter genome that must align. Unless it is 0, it replaces the default
     * of min_aligned. Negative: none. */
    double min_aligned_shorter;
    bool short_names; /* name query files without folder and suffix */
    /* For the columns taxid and lineage: a folder with NCBI's dump or a table of lineages, and
     * tables of the genomes' taxids. Only for a search, in the format SEINE_TSV. */
    const char *taxonomy;
    seine_paths taxids;
} seine_compare_options;

/* Writes the pairs within an index. Collective. */
SEINE_CALL seine_status seine_pairs(seine_index *index, const seine_compare_options *options,
                                    seine_error *err);
/* Writes the pairs between queries, which are sequence files or indexes, and an index.
 * Collective. */
SEINE_CALL seine_status seine_search(seine_index *index, const seine_inputs *queries,
                                     bool per_record, const seine_compare_options *options,
                                     seine_error *err);

typedef struct {
    /* In percent; negative: none. With 0, ANI is 95, and 15 of the longer genome and 30 of the
     * shorter must align, unless min_aligned_shorter is set. */
    double min_ani, min_aligned;
    const char *priority_path; /* scores, or a report of CheckM; null for assembly quality */
    const char *output_path, *summary_path;
    seine_table **table;        /* instead of output_path */
    double min_aligned_shorter; /* percent; negative: none */
    /* In percent, by the priority table. 0: no limit. A negative max_contamination allows none. */
    double min_completeness, max_contamination;
} seine_cluster_options;

/* Chooses representatives greedily, best first, and writes each genome's. Collective. */
SEINE_CALL seine_status seine_cluster(seine_index *index, const seine_cluster_options *options,
                                      seine_error *err);

/* The kept pairs of some whole queries, by query and then reference. */
typedef struct {
    unsigned replica; /* the rank */
    uint32_t first_query, n_queries;
    uint64_t n_pairs;
    const seine_pair *device_pairs; /* in the backend's memory, once `stream` reaches them */
    void *stream;
    void *owner;
} seine_pair_tile;

/* The tile and its pairs are valid during the call. Return false to stop. */
typedef bool (*seine_tile_callback)(void *user, const seine_pair_tile *tile);

/* Deals tiles over the ranks and calls back, on this thread, for each of this rank's while the
 * next one runs. Null `queries` means the pairs within `references`. Sketches alone decide, as with
 * no_refine. Collective. */
SEINE_CALL seine_status seine_compare_tiles(seine_index *queries, seine_index *references,
                                            const seine_compare_options *options,
                                            seine_tile_callback callback, void *user,
                                            seine_error *err);
/* Copies a tile into the replica's reused pinned buffer on its NUMA node, and waits. */
SEINE_CALL seine_status seine_tile_download(const seine_pair_tile *tile, const seine_pair **pairs,
                                            seine_error *err);
SEINE_API seine_similarity seine_pair_similarity(const seine_index *queries,
                                                 const seine_index *references,
                                                 const seine_pair *pair);

#ifdef __cplusplus
}
#endif
#endif
