/* Moving an index between memory and its file. Each rank moves only the blocks that it holds. */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "src/core/index.h"
#include "src/core/lane.h"
#include "src/core/report.h"

/* One huge page, so that threads loading a CPU filter do not fault on each other's. */
enum { PIECE_BYTES = 2 << 20 };

typedef enum { LOAD, SAVE, VERIFY } direction;

typedef struct {
    seine_index *index;
    seine_index_file *file;
    direction direction;
    seine_section section;
    seine_tier tier;
    _Atomic uint64_t n_taken;
} transfer;

static seine_status move_piece(transfer *self, seine_lane *lane, char *staging, uint64_t at,
                               size_t size, seine_error *err) {
    seine_context *context = self->index->context;
    uint64_t offset = self->tier.first * SEINE_BLOCK_BYTES + at;
    if (self->direction == VERIFY)
        return seine_index_file_read(self->file, self->section, offset, staging, size, err);
    char *held = (char *)self->tier.words + at;
    seine_mirror route = {context->backend->uses_host_memory ? held : staging, held, size,
                          lane->extra.pinned};
    if (self->direction == SAVE) {
        seine_download(context, lane->stream, &route, route.host, size);
        SEINE_TRY(seine_wait(context, lane->stream, err));
        return seine_index_file_write(self->file, self->section, offset, route.host, size, err);
    }
    SEINE_TRY(seine_index_file_read(self->file, self->section, offset, route.host, size, err));
    /* The last piece has left the other half of the staging buffer by the time this one is read. */
    SEINE_TRY(seine_wait(context, lane->stream, err));
    seine_upload(context, lane->stream, &route, route.host, size, SEINE_DIRECT);
    return SEINE_OK;
}

static seine_status move_pieces(void *shared, unsigned worker, seine_error *err) {
    transfer *self = shared;
    seine_context *context = self->index->context;
    uint64_t total = self->tier.count * SEINE_BLOCK_BYTES;
    seine_lane *lane;
    SEINE_TRY(seine_lane_get(context, worker, self->index->filter.shape.symbol_bits, &lane, err));
    SEINE_TRY(seine_mirror_reserve(context, &lane->extra, 2 * PIECE_BYTES, err));
    seine_status status = SEINE_OK;
    for (uint64_t at, half = 0; !status && (at = self->n_taken++ * PIECE_BYTES) < total;
         half ^= 1) {
        size_t size = seine_min(total - at, PIECE_BYTES);
        status = seine_should_stop(context)
                     ? seine_stopped(err)
                     : move_piece(self, lane, (char *)lane->extra.host + half * PIECE_BYTES, at,
                                  size, err);
        context->statistics.done_bytes += size;
        seine_progress_tick(context);
    }
    seine_error later;
    seine_status drained = seine_wait(context, lane->stream, status ? &later : err);
    return status ? status : drained;
}

static seine_status move_filter(seine_index *index, seine_index_file *file, direction way,
                                const seine_filter *filter, seine_error *err) {
    seine_context *context = index->context;
    seine_phase_begin(context, way == SAVE ? SEINE_PHASE_WRITE : SEINE_PHASE_LOAD,
                      (filter->main.count + filter->overflow.count) * SEINE_BLOCK_BYTES);
    for (int section = SEINE_SECTION_MAIN; section <= SEINE_SECTION_OVERFLOW; section++) {
        transfer job = {index,
                        file,
                        way,
                        (seine_section)section,
                        section == SEINE_SECTION_MAIN ? filter->main : filter->overflow,
                        0};
        uint64_t n_pieces = seine_div_up(job.tier.count * SEINE_BLOCK_BYTES, PIECE_BYTES);
        if (n_pieces)
            SEINE_TRY(seine_run_workers(context, (unsigned)seine_min(context->n_threads, n_pieces),
                                        move_pieces, &job, err));
    }
    return SEINE_OK;
}

static seine_buffer *table_of(seine_index *index, int section) {
    return section == SEINE_SECTION_SKETCHES  ? &index->sketches
           : section == SEINE_SECTION_GENOMES ? &index->genomes
           : section == SEINE_SECTION_NAMES   ? &index->names
                                              : &index->blacklist;
}

/* A header with a good checksum may still have been written by something else. */
static seine_status adopt_header(seine_index *index, seine_error *err) {
    const seine_index_header *header = &index->file.header;
    const seine_shape *shape = &header->shape;
    uint64_t main_bytes = header->section_bytes[SEINE_SECTION_MAIN];
    uint64_t overflow_bytes = header->section_bytes[SEINE_SECTION_OVERFLOW];
    seine_params *params = &index->params;
    *params = (seine_params){.k = shape->k,
                             .smer = shape->s,
                             .minimizer = shape->m,
                             .hashes = shape->hashes,
                             .forward = !shape->canonical,
                             .no_filter = !main_bytes,
                             .no_overflow = !overflow_bytes,
                             .sketch_k = header->sketch_k,
                             .sketch_size = header->sketch_size};
    bool sound = seine_alphabet_of_bits(shape->symbol_bits, &params->alphabet) &&
                 !seine_params_resolve(params, err);
    index->filter = (seine_filter){seine_filter_shape(params),
                                   {.n_blocks = main_bytes / SEINE_BLOCK_BYTES},
                                   {.n_blocks = overflow_bytes / SEINE_BLOCK_BYTES},
                                   header->crowded_above};
    sound = sound && !memcmp(&index->filter.shape, shape, sizeof *shape) && header->sketch_k &&
            header->sketch_size && (main_bytes ? shape->m != 0 : !overflow_bytes) &&
            (overflow_bytes ? header->crowded_above <= SEINE_BLOCK_BITS
                            : header->crowded_above == SEINE_BLOCK_BITS);
    if (!sound)
        return seine_fail(err, "%s: damaged: the header's parameters are out of range",
                          index->path);
    index->distinct_kmers = header->distinct_kmers;
    index->fpr_probes = header->fpr_probes;
    index->fpr_false_hits = header->fpr_false_hits;
    return SEINE_OK;
}

static seine_status read_tables(seine_index *index, const char *path, seine_error *err) {
    if (!(index->path = strdup(path))) return seine_no_memory(err);
    SEINE_TRY(seine_input_open(index->path, (seine_stop){0}, &index->input, err));
    SEINE_TRY(seine_index_file_open(&index->file, &index->input, err));
    SEINE_TRY(adopt_header(index, err));
    for (int section = SEINE_SECTION_SKETCHES; section < SEINE_N_SECTIONS; section++) {
        size_t size = index->file.header.section_bytes[section];
        char *room = seine_buffer_room(table_of(index, section), size);
        if (!room) return seine_fail(err, "%s: out of memory for its sketches and names", path);
        SEINE_TRY(seine_index_file_read(&index->file, (seine_section)section, 0, room, size, err));
        table_of(index, section)->size = size;
    }
    return seine_index_label(index, err);
}

seine_status seine_index_open(seine_context *context, const char *path, seine_index **index,
                              seine_error *err) {
    seine_phase_begin(context, SEINE_PHASE_LOAD, 0);
    seine_status status = seine_index_new(context, &(seine_params){0}, index, err);
    if (!status) status = read_tables(*index, path, err);
    status = seine_agree(context, status, err);
    if (!status)
        status =
            seine_context_check_same(context, &(*index)->file.header, sizeof(seine_index_header),
                                     "the contents of the index", err);
    seine_phase_end(context);
    if (!status) return SEINE_OK;
    seine_index_close(*index);
    *index = NULL;
    return status;
}

static seine_status load_filter(seine_index *index, seine_error *err) {
    uint64_t n_main = index->filter.main.n_blocks, n_overflow = index->filter.overflow.n_blocks;
    SEINE_TRY(seine_choose_placement(index->context, (n_main + n_overflow) * SEINE_BLOCK_BYTES, 0,
                                     &index->sharded, err));
    SEINE_TRY(seine_tier_alloc(index, SEINE_SECTION_MAIN, n_main, err));
    SEINE_TRY(seine_tier_alloc(index, SEINE_SECTION_OVERFLOW, n_overflow, err));
    return move_filter(index, &index->file, LOAD, &index->filter, err);
}

seine_status seine_index_load(seine_index *index, seine_error *err) {
    if (index->params.no_filter)
        return seine_fail(
            err, "%s has no filter, only sketches: it was merged, or built with --no-filter",
            index->path ? index->path : "the index");
    if (index->main_memory.at) return SEINE_OK;
    seine_status status = seine_agree(index->context, load_filter(index, err), err);
    seine_phase_end(index->context);
    if (status) {
        seine_memory_free(index->context, &index->main_memory);
        seine_memory_free(index->context, &index->overflow_memory);
    }
    return status;
}

seine_status seine_index_verify(seine_index *index, seine_error *err) {
    if (!index->path) return seine_invalid(err, "the index was not opened from a file");
    const seine_comm *comm = index->context->comm;
    seine_filter share = {
        .main = seine_shard_of(index->filter.main.n_blocks, comm->rank, comm->size),
        .overflow = seine_shard_of(index->filter.overflow.n_blocks, comm->rank, comm->size)};
    seine_status status = move_filter(index, &index->file, VERIFY, &share, err);
    seine_phase_end(index->context);
    return seine_agree(index->context, status, err);
}

seine_status seine_index_output(seine_context *context, seine_outputs *outputs, const char *path,
                                seine_error *err) {
    if (!path || !seine_is_root(context)) return SEINE_OK;
    SEINE_TRY(seine_outputs_open(outputs, 0, path, false, err));
    const seine_output *output = outputs->items;
    if (output->temporary_path || strcmp(path, "/dev/null") == 0 || strcmp(path, "/dev/full") == 0)
        return SEINE_OK;
    return seine_fail(err, "%s: an index is written in place by range, so it must be a file",
                      output->name);
}

static seine_index_header header_of(seine_index *index) {
    seine_index_header header = {
        .shape = index->filter.shape,
        .crowded_above = index->filter.crowded_above,
        .sketch_k = index->params.sketch_k,
        .sketch_size = index->params.sketch_size,
        .n_genomes = seine_n_genomes(index),
        .distinct_kmers = index->distinct_kmers,
        .fpr_probes = index->fpr_probes,
        .fpr_false_hits = index->fpr_false_hits,
        .section_bytes = {index->filter.main.n_blocks * SEINE_BLOCK_BYTES,
                          index->filter.overflow.n_blocks * SEINE_BLOCK_BYTES}};
    for (int section = SEINE_SECTION_SKETCHES; section < SEINE_N_SECTIONS; section++)
        header.section_bytes[section] = table_of(index, section)->size;
    return header;
}

/* The other ranks of a sharded filter write into rank 0's temporary file. */
static seine_status write_own_blocks(seine_index *index, seine_index_file *file,
                                     const char *temporary_path, seine_error *err) {
    SEINE_TRY(seine_index_file_begin(file, err));
    if (seine_is_root(index->context)) return move_filter(index, file, SAVE, &index->filter, err);
    if (!index->sharded) return SEINE_OK;
    file->fd = open(temporary_path, O_WRONLY | O_CLOEXEC);
    if (file->fd < 0)
        return seine_fail_errno(err, "%s: a sharded index needs a file system that all ranks share",
                                file->name);
    seine_status status = move_filter(index, file, SAVE, &index->filter, err);
    if (!status) return seine_sync_and_close(&file->fd, file->name, err);
    close(file->fd);
    return status;
}

static seine_status write_tables(seine_index *index, seine_index_file *file, seine_error *err) {
    for (int section = SEINE_SECTION_SKETCHES; section < SEINE_N_SECTIONS; section++) {
        const seine_buffer *table = table_of(index, section);
        SEINE_TRY(
            seine_index_file_write(file, (seine_section)section, 0, table->data, table->size, err));
    }
    return seine_index_file_end(file, err);
}

seine_status seine_index_write(seine_index *index, seine_outputs *outputs, const char *path,
                               seine_error *err) {
    seine_context *context = index->context;
    const seine_output *output = outputs->items;
    seine_index_file file = {.fd = output->fd, .name = path, .header = header_of(index)};
    seine_buffer temporary_path = {0};
    seine_buffer_add_string(&temporary_path,
                            output->temporary_path ? output->temporary_path : path);
    seine_status status = seine_broadcast_buffer(context, &temporary_path, 0, err);
    if (!status)
        status =
            seine_agree(context, write_own_blocks(index, &file, temporary_path.data, err), err);
    if (!status && index->sharded) seine_or_host(context, file.checksums, file.n_chunks);
    if (!status)
        status = seine_agree(
            context, seine_is_root(context) ? write_tables(index, &file, err) : SEINE_OK, err);
    seine_index_file_free(&file);
    seine_buffer_free(&temporary_path);
    return status;
}

seine_status seine_index_save(seine_index *index, const char *path, seine_error *err) {
    seine_context *context = index->context;
    if (!index->params.no_filter) SEINE_TRY(seine_index_load(index, err));
    seine_outputs outputs = seine_outputs_of(context);
    seine_status status =
        seine_agree(context, seine_index_output(context, &outputs, path, err), err);
    if (!status) status = seine_index_write(index, &outputs, path, err);
    return seine_conclude(context, status, &outputs, json_object(), err);
}
