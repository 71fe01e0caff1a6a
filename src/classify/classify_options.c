#include "src/classify/classify_options.h"

#include <inttypes.h>
#include <stdlib.h>

#include "src/base/checksum.h"
#include "src/samples/resume.h"

enum { DEFAULT_HIT_GROUPS = 2, DEFAULT_MIN_READS = 10 };

static seine_status check_inputs(const seine_classify_options *options, seine_error *err) {
    bool has_files = options->inputs.paths.count || options->inputs.lists.count;
    const seine_sequences *reads = options->inputs.sequences;
    if (options->paired + options->interleaved + options->single > 1)
        return seine_invalid(err, "give only one of --paired, --interleaved and --single");
    if (reads && (has_files || options->sheet_path))
        return seine_invalid(err, "reads in memory come without files or a sheet");
    if (options->mates && (!reads || reads->count != options->mates->count))
        return seine_invalid(err, "there must be as many mates as reads in memory");
    if (reads && (options->mates ? options->single || options->interleaved : options->paired))
        return seine_invalid(err, "reads in memory are paired if they have mates, and only then");
    if (reads && options->interleaved && reads->count % 2)
        return seine_invalid(err, "interleaved reads must be an even number");
    if (options->sheet_path && options->read_table)
        return seine_invalid(err, "a table of reads is of one sample, so it takes no sheet");
    if (options->sheet_path) return SEINE_OK;
    if (options->sheet_suffix) return seine_invalid(err, "--suffix needs --samples");
    if (options->resume)
        return seine_invalid(err, "--resume skips whole samples of a sheet, so it needs --samples");
    return SEINE_OK;
}

static seine_status check_outputs(const seine_classify_options *options, seine_error *err) {
    if (!(options->confidence >= 0 && options->confidence <= 1))
        return seine_invalid(err, "the confidence must be from 0 to 1");
    if (options->output_path && options->no_read_lines && !options->sheet_path)
        return seine_invalid(err, "--no-read-lines leaves nothing for --output");
    if (options->mpa_style && !options->report_path && !options->sheet_path)
        return seine_invalid(err, "--use-mpa-style needs --report");
    if (options->extract.count && !options->classified_path)
        return seine_invalid(err, "--extract%s needs --classified-out, which takes the reads",
                             options->extract_except ? "-except" : "");
    if ((options->level || options->min_reads || options->read_length) &&
        !seine_wants_abundances(options))
        return seine_invalid(
            err, "--level, --min-reads and --read-length need --abundance or --abundance-report");
    return SEINE_OK;
}

static seine_status choose_extracted(seine_classification *run, seine_error *err) {
    const seine_taxonomy *taxonomy = &run->database->files.taxonomy;
    seine_taxids taxids = run->options.extract;
    uint8_t *is_chosen = calloc(taxonomy->n_nodes, 1);
    if (!(run->settings.is_extracted = is_chosen)) return seine_no_memory(err);
    for (size_t i = 0; i < taxids.count; i++) {
        uint32_t node = seine_node_of_taxid(&run->taxids, taxids.items[i]);
        if (!node && taxids.items[i])
            return seine_invalid(err, "%s has no taxid %" PRIu64 "; `seine info` lists its taxa",
                                 run->database->folder, taxids.items[i]);
        is_chosen[node] = 1;
    }
    for (uint32_t node = 0; node < taxonomy->n_nodes; node++)
        if (taxonomy->nodes[node].parent)
            is_chosen[node] |= is_chosen[taxonomy->nodes[node].parent];
    for (uint32_t node = 0; node < taxonomy->n_nodes; node++)
        is_chosen[node] ^= run->options.extract_except;
    return SEINE_OK;
}

static seine_status prepare_abundances(seine_classification *run, seine_error *err) {
    const seine_classify_options *options = &run->options;
    seine_distributions *all = &run->distributions;
    if (!seine_rank_code_parse(options->level ? options->level : "S", &run->level))
        return seine_invalid(err, "--level is '%s', but must be a rank code such as S, G or S1",
                             options->level);
    SEINE_TRY(seine_distributions_list(all, run->database->folder, err));
    if (!seine_is_root(run->context)) return SEINE_OK;
    if (options->read_length || all->count == 1)
        return seine_distribution_load(all, seine_nearest_distribution(all, options->read_length),
                                       &run->taxids, err);
    /* Which one is needed shows only after the reads, and reading them all would take too long. */
    for (size_t i = 0; i < all->count; i++)
        SEINE_TRY(seine_kmer_distrib_check(all->items[i].path, err));
    return SEINE_OK;
}

seine_status seine_resolve_classify_options(seine_classification *run, seine_error *err) {
    seine_classify_options *options = &run->options;
    SEINE_TRY(check_inputs(options, err));
    SEINE_TRY(check_outputs(options, err));
    if (!options->min_reads) options->min_reads = DEFAULT_MIN_READS;
    bool has_standard_report = !options->mpa_style && (options->report_table ||
                                                       options->report_path || options->sheet_path);
    /* The order of the taxa with no reads depends on their hits. */
    run->settings = (seine_classify_settings){
        .confidence = options->confidence,
        .min_hit_groups = options->min_hit_groups ? options->min_hit_groups : DEFAULT_HIT_GROUPS,
        .min_base_quality = options->min_base_quality,
        .quick = options->quick,
        .use_names = options->use_names,
        .check_names = !options->no_name_check && !options->inputs.sequences,
        .minimizer_data = has_standard_report && options->minimizer_data,
        .marks_hit_taxa = has_standard_report && options->zero_counts};
    if (options->extract.count || seine_wants_abundances(options))
        SEINE_TRY(seine_node_index_make(&run->database->files.taxonomy, &run->taxids, err));
    if (options->extract.count) SEINE_TRY(choose_extracted(run, err));
    return seine_wants_abundances(options) ? prepare_abundances(run, err) : SEINE_OK;
}

uint64_t seine_checksum_of_classify_options(const seine_classification *run) {
    const seine_classify_options *options = &run->options;
    const seine_classify_settings *settings = &run->settings;
    if (!run->database->checksum) return 0;
    const uint64_t numbers[] = {settings->min_hit_groups,
                                settings->min_base_quality,
                                settings->quick,
                                settings->use_names,
                                settings->check_names,
                                options->minimizer_data,
                                options->interleaved,
                                options->single,
                                options->mpa_style,
                                options->zero_counts,
                                options->min_reads,
                                options->read_length,
                                (uint64_t)run->level.letter,
                                run->level.distance};
    uint64_t sum = seine_checksum(numbers, sizeof numbers, run->database->checksum);
    sum = seine_checksum(&settings->confidence, sizeof settings->confidence, sum);
    if (settings->is_extracted)
        sum = seine_checksum(settings->is_extracted, run->database->files.taxonomy.n_nodes, sum);
    for (size_t i = 0; i < run->distributions.count; i++)
        sum = seine_settings_add_file(sum, run->distributions.items[i].path);
    return sum;
}
