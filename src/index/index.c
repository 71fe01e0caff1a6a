#include "src/index/index.h"

#include <stdlib.h>

#include "src/base/text.h"
#include "src/index/sketching.h"

seine_status seine_index_new(seine_context *context, const seine_params *params, seine_index **made,
                             seine_error *err) {
    seine_index *index = *made = calloc(1, sizeof *index);
    if (!index) return seine_no_memory(err);
    index->context = context;
    index->params = *params;
    index->filter.shape = seine_filter_shape(params);
    index->filter.crowded_above = SEINE_BLOCK_BITS;
    return SEINE_OK;
}

seine_status seine_index_new_like(const seine_index *model, seine_index **index, seine_error *err) {
    seine_params params = {.alphabet = model->params.alphabet,
                           .forward = model->params.forward,
                           .no_filter = true,
                           .sketch_k = model->params.sketch_k,
                           .sketch_size = model->params.sketch_size};
    SEINE_TRY(seine_index_new(model->context, &params, index, err));
    seine_buffer_add(&(*index)->blacklist, model->blacklist.data, model->blacklist.size);
    return seine_buffer_check(&(*index)->blacklist, err);
}

void seine_index_close(seine_index *index) {
    if (!index) return;
    seine_memory_free(&index->context->allocator, &index->main_memory);
    seine_memory_free(&index->context->allocator, &index->overflow_memory);
    seine_buffer *buffers[] = {&index->sketches,  &index->genomes, &index->names,
                               &index->blacklist, &index->labels,  &index->label_offsets};
    for (size_t i = 0; i < sizeof buffers / sizeof(seine_buffer *); i++)
        seine_buffer_free(buffers[i]);
    seine_index_file_free(&index->file);
    seine_input_close(&index->input);
    free(index->path);
    free(index);
}

seine_status seine_index_label(seine_index *index, seine_error *err) {
    const seine_buffer *names = &index->names;
    if (seine_n_genomes(index) > SEINE_MAX_GENOMES)
        return seine_fail(err, "more genomes than the limit of %d", SEINE_MAX_GENOMES);
    bool terminated = !names->size || !names->data[names->size - 1];
    while (terminated && index->labelled_bytes < names->size) {
        const char *name = names->data + index->labelled_bytes;
        size_t size = strlen(name);
        seine_buffer_add(&index->label_offsets, &index->labels.size, sizeof(size_t));
        seine_add_name(&index->labels, name, size);
        seine_buffer_add_char(&index->labels, '\0');
        index->labelled_bytes += size + 1;
    }
    if (index->sketches.failed || index->genomes.failed || names->failed || index->labels.failed ||
        index->label_offsets.failed)
        return seine_no_memory(err);
    if (!terminated || SEINE_COUNT(size_t, index->label_offsets) != seine_n_genomes(index))
        return seine_fail(err, "%s: damaged: the names do not match the genomes", index->path);
    return SEINE_OK;
}

seine_status seine_index_add_row(seine_index *index, const char *name, seine_genome_counts counts,
                                 const uint16_t *sketch, seine_error *err) {
    seine_buffer_add(&index->sketches, sketch, index->params.sketch_size * sizeof *sketch);
    seine_buffer_add(&index->genomes, &counts, sizeof counts);
    seine_buffer_add_string(&index->names, name);
    return seine_index_label(index, err);
}

seine_status seine_index_check_alike(const seine_index *one, const seine_index *other,
                                     seine_error *err) {
    const seine_params *a = &one->params, *b = &other->params;
    bool same_blacklist =
        one->blacklist.size == other->blacklist.size &&
        (!one->blacklist.size ||
         !memcmp(one->blacklist.data, other->blacklist.data, one->blacklist.size));
    const char *difference = a->alphabet != b->alphabet         ? "alphabet"
                             : a->forward != b->forward         ? "strands (--forward)"
                             : a->sketch_k != b->sketch_k       ? "sketch-k"
                             : a->sketch_size != b->sketch_size ? "sketch-size"
                             : !same_blacklist                  ? "blacklist"
                                                                : NULL;
    if (!difference) return SEINE_OK;
    return seine_fail(
        err,
        "%s differs from the first index in %s: it has %s, sketch-k %u and sketch-size %u, "
        "against %s, %u and %u",
        other->path ? other->path : "the other index", difference, seine_alphabet_name(b->alphabet),
        b->sketch_k, b->sketch_size, seine_alphabet_name(a->alphabet), a->sketch_k, a->sketch_size);
}

seine_status seine_index_append(seine_index *index, const seine_index *more, seine_error *err) {
    SEINE_TRY(seine_index_check_alike(index, more, err));
    seine_buffer_add(&index->sketches, more->sketches.data, more->sketches.size);
    seine_buffer_add(&index->genomes, more->genomes.data, more->genomes.size);
    seine_buffer_add(&index->names, more->names.data, more->names.size);
    return seine_index_label(index, err);
}

void seine_warn_of_no_kmers(const seine_index *index, uint64_t n_bases, uint64_t n_kmers) {
    if (n_bases && !n_kmers)
        seine_say(index->context, SEINE_WARNING,
                  "no read has a %s k-mer of length %u, so none can match",
                  seine_alphabet_name(index->params.alphabet), index->params.k);
}

seine_index_info seine_index_describe(const seine_index *index) {
    seine_index_info info = {
        .format_version = SEINE_FORMAT_VERSION,
        .params = index->params,
        .n_genomes = seine_n_genomes(index),
        .n_blacklisted = SEINE_COUNT(uint64_t, index->blacklist),
        .distinct_kmers = index->distinct_kmers,
        .main_bytes = index->filter.main.n_blocks * SEINE_BLOCK_BYTES,
        .overflow_bytes = index->filter.overflow.n_blocks * SEINE_BLOCK_BYTES,
        .crowded_above = index->filter.crowded_above,
        .fpr_probes = index->fpr_probes,
        .fpr = index->fpr_probes ? (double)index->fpr_false_hits / (double)index->fpr_probes : 0};
    info.params.fpr = 0;
    info.params.size_bytes = 0;
    return info;
}

seine_genome_info seine_index_genome(const seine_index *index, uint64_t position) {
    if (position >= seine_n_genomes(index)) return (seine_genome_info){0};
    seine_genome_counts counts = SEINE_ITEMS(seine_genome_counts, index->genomes)[position];
    return (seine_genome_info){
        seine_label_of(index, position), counts.n_records, counts.n_bases,
        seine_sketch_distinct(seine_sketch_of(index, position), index->params.sketch_size)};
}
