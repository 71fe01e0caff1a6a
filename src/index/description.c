#include "src/index/description.h"

#include "src/runtime/report.h"

static json_t *count_if(bool known, uint64_t count) {
    return known ? json_integer((json_int_t)count) : json_null();
}

static json_t *left_out(const seine_index *index, const seine_index_info *info,
                        seine_left_out kind) {
    json_t *paths = info->format_version > 1 ? json_array() : json_null();
    const char *path;
    for (uint64_t i = 0; (path = seine_index_left_out(index, kind, i)); i++)
        json_array_append_new(paths, seine_json_name(path));
    return paths;
}

static json_t *describe(const seine_index *index, const seine_index_info *info) {
    const seine_params *params = &info->params;
    bool filter = !params->no_filter;
    const struct {
        const char *key;
        json_t *value;
    } fields[] = {
        {"format_version", count_if(true, info->format_version)},
        {"alphabet", json_string(seine_alphabet_name(params->alphabet))},
        {"forward", json_boolean(params->forward)},
        {"genomes", count_if(true, info->n_genomes)},
        {"k", count_if(filter, params->k)},
        {"smer", count_if(filter, params->smer)},
        {"minimizer", count_if(filter, params->minimizer)},
        {"hashes", count_if(filter, params->hashes)},
        {"distinct_kmers", count_if(info->fpr_probes, info->distinct_kmers)},
        {"filter_bytes", count_if(true, info->main_bytes + info->overflow_bytes)},
        {"overflow_bytes", count_if(true, info->overflow_bytes)},
        {"crowded_above", count_if(info->overflow_bytes, info->crowded_above)},
        {"bits_per_kmer", info->distinct_kmers
                              ? json_real(8.0 * (double)(info->main_bytes + info->overflow_bytes) /
                                          (double)info->distinct_kmers)
                              : json_null()},
        {"fpr", info->fpr_probes ? json_real(info->fpr) : json_null()},
        {"fpr_probes", count_if(true, info->fpr_probes)},
        {"sketch_k", count_if(true, params->sketch_k)},
        {"sketch_size", count_if(true, params->sketch_size)},
        {"blacklisted_kmers", count_if(true, info->n_blacklisted)},
        {"blacklist_files", left_out(index, info, SEINE_BLACKLISTED)},
        {"excluded_kmers", count_if(info->format_version > 1, info->n_excluded)},
        {"exclude_files", left_out(index, info, SEINE_EXCLUDED)},
        {"markers", count_if(!params->no_markers, info->n_markers)}};
    json_t *object = json_object();
    for (size_t i = 0; i < sizeof fields / sizeof fields[0]; i++)
        json_object_set_new(object, fields[i].key, fields[i].value);
    return object;
}

seine_status seine_index_describe_json(const seine_index *index, char **json, seine_error *err) {
    seine_index_info info = seine_index_describe(index);
    return seine_dump_json(describe(index, &info), SEINE_OK, json, err);
}

static const seine_column COLUMNS[] = {
    {"name", SEINE_TEXTS},     {"records", SEINE_INTEGERS},
    {"bases", SEINE_INTEGERS}, {"distinct_kmers", SEINE_INTEGERS},
    {"n50", SEINE_INTEGERS},   {"markers", SEINE_INTEGERS},
    {"kind", SEINE_TEXTS}};

static seine_status add_genomes(const seine_sink *sink, void *from, seine_buffer *rows,
                                seine_error *err) {
    const seine_index *index = from;
    if (seine_index_describe(index).format_version == 1)
        SEINE_TRY(seine_index_fetch_sketches(index, err));
    for (uint64_t i = 0; i < seine_n_genomes(index); i++) {
        seine_genome_info genome = seine_index_genome(index, i);
        const seine_value cells[] = {seine_text_value(seine_name_for_sink(sink, index, i)),
                                     {.integer = genome.n_records},
                                     {.integer = genome.n_bases},
                                     {.integer = genome.distinct_kmers},
                                     {.integer = genome.n50},
                                     {.integer = genome.n_markers},
                                     seine_text_value(genome.is_reads ? "reads" : "genome")};
        seine_sink_add_row(sink, cells, rows);
    }
    return SEINE_OK;
}

seine_status seine_index_list_genomes(const seine_index *index, seine_table **table,
                                      seine_error *err) {
    seine_sink sink = {
        .columns = COLUMNS, .n_columns = sizeof COLUMNS / sizeof *COLUMNS, .table = table};
    return seine_all_make_root_table(index->context, sink, add_genomes, (void *)index, err);
}
