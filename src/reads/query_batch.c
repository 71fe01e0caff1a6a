#include "src/reads/query_batch.h"

#include "kernels/text/table_line.h"

/* The sum of the parts of a read that are done. */
typedef struct {
    const seine_source *source;
    uint64_t number; /* in its source */
    uint64_t length; /* known once the last part is done, which counts the read */
    seine_query_counts counts;
} long_read;

void seine_query_buffers_free(seine_query_buffers *buffers) {
    seine_buffer_free(&buffers->file);
    seine_buffer_free(&buffers->name);
    seine_buffer_free(&buffers->row);
}

static void add_counts(seine_query_counts *sum, seine_query_counts more) {
    sum->n_reads += more.n_reads;
    sum->n_letters += more.n_letters;
    sum->n_kmers += more.n_kmers;
    sum->n_hits += more.n_hits;
}

static seine_table_form table_form(const seine_querying *self) {
    return self->sink->table ? SEINE_TABLE_COLUMNS : SEINE_TABLE_LINES;
}

static seine_status set_cell(const seine_querying *self, seine_buffer *cell, seine_name text,
                             seine_error *err) {
    cell->size = 0;
    char *room = seine_buffer_room(cell, SEINE_ESCAPE_BYTES * (size_t)text.size);
    if (!room) return seine_no_memory(err);
    cell->size = seine_put_name(room, text, table_form(self));
    return SEINE_OK;
}

static seine_status look_up(const seine_querying *self, seine_worker *worker,
                            const seine_batch *batch, seine_error *err) {
    const seine_packed *packed = &worker->packed;
    seine_packing packing = {.symbol_bits = self->shape->symbol_bits, .k = self->shape->k};
    SEINE_TRY(seine_worker_pack(worker, batch, &packing, err));
    seine_kmers kmers = seine_worker_kmers(worker, packed->starts);
    SEINE_TRY(seine_filter_apply(self->service, worker->stream, &kmers,
                                 seine_worker_on_backend(worker, packed->hits),
                                 seine_worker_on_backend(worker, packed->doubtful), err));
    return seine_worker_fetch(worker, packed->hits, seine_worker_plane_bytes(worker), err);
}

static seine_tabulate_job job_for(const seine_querying *self, const seine_worker *worker,
                                  const seine_batch *batch, seine_table_form form) {
    const seine_part *part = batch->part;
    seine_tabulate_job job = {.form = form,
                              .fragments = batch->fragments,
                              .begins = worker->packed.begins,
                              .starts = worker->packed.starts,
                              .hits = worker->packed.hits,
                              .k = self->shape->k,
                              .letters_per_symbol =
                                  seine_letters_per_symbol(self->shape->symbol_bits),
                              .scratch = worker->stream_context.scratch.at,
                              .result = worker->stream_context.report.at};
    if (!part) return job;
    /* A position belongs to the first part that has the whole k-mer there, or else to the last. */
    job.n_first_skipped =
        (uint32_t)seine_max(part->n_repeated / job.letters_per_symbol + 1, job.k) - job.k;
    job.n_last_skipped =
        part->is_last ? 0 : (uint32_t)seine_min(job.k, worker->packed.measures.n_symbols);
    job.symbols_before = part->letters_before / job.letters_per_symbol;
    return job;
}

static seine_status run_job(seine_worker *worker, const seine_tabulate_job *job,
                            seine_written *written, seine_error *err) {
    seine_stream_context *stream_context = &worker->stream_context;
    stream_context->route->records->tabulate(stream_context->stream, job);
    return seine_stream_context_get(stream_context, written, job->result, sizeof *written, err);
}

/* Makes the text of an output in the route's memory, and adds it to the batch's results. */
static seine_status add_result(seine_worker *worker, seine_batch *batch, unsigned slot,
                               seine_tabulate_job job, seine_text last_cell, seine_written *written,
                               seine_error *err) {
    /* A guess, which long names and escapes can exceed. */
    written->size = batch->text_bytes[0] / 4 + (32 + last_cell.size) * job.fragments.n_fragments;
    do {
        job.capacity = written->size;
        /* The kernel finds the last cell behind its output. */
        size_t cell_at = job.capacity + SEINE_TEXT_MARGIN;
        SEINE_TRY(seine_result_room(worker, batch, slot, cell_at + last_cell.size, &job.out, err));
        SEINE_TRY(seine_stream_context_put(&worker->stream_context, job.out + cell_at,
                                           last_cell.bytes, last_cell.size, err));
        job.last_cell = (seine_name){.bytes = job.out + cell_at, .size = (uint32_t)last_cell.size};
        SEINE_TRY(run_job(worker, &job, written, err));
    } while (written->size > job.capacity);
    return seine_result_add(worker, batch, slot, written->size, err);
}

/* With the lock held. Adds a part to its read, and gives the read's counts once it is whole. */
static seine_status add_part(seine_querying *self, const seine_batch *batch,
                             seine_query_counts counts, seine_query_counts *whole,
                             seine_error *err) {
    const seine_part *part = batch->part;
    /* A part with no letters, as of qualities, may come after its read is whole. */
    if (!counts.n_letters && !part->is_last) return SEINE_OK;
    long_read key = {.source = batch->source, .number = batch->fragments_before_in_source};
    seine_buffer_add(&self->long_reads, &key, sizeof key);
    SEINE_TRY(seine_buffer_check(&self->long_reads, err));
    long_read *all = SEINE_ITEMS(long_read, self->long_reads), *read = all;
    size_t count = SEINE_COUNT(long_read, self->long_reads);
    while (read->source != key.source || read->number != key.number)
        read++;
    if (read != all + count - 1) count--;
    add_counts(&read->counts, counts);
    if (part->is_last) read->length = part->letters_before + part->n_repeated + counts.n_letters;
    if (read->counts.n_reads && read->counts.n_letters == read->length) {
        *whole = read->counts;
        *read = all[--count];
    }
    self->long_reads.size = count * sizeof *all;
    return SEINE_OK;
}

/* The parts of a read are batches in a row, so whichever is done last can hold the read's row. */
static seine_status add_row(const seine_querying *self, seine_worker *worker, seine_batch *batch,
                            seine_query_counts counts, seine_error *err) {
    seine_query_buffers *own = worker->own;
    seine_record row;
    const char *header;
    SEINE_TRY(seine_stream_context_get(&worker->stream_context, &row, batch->fragments.records[0],
                                       sizeof row, err));
    uint32_t size = row.header_end - row.begin - 1;
    SEINE_TRY(seine_stream_context_view(
        &worker->stream_context, batch->fragments.text[0] + row.begin + 1, size, &header, err));
    SEINE_TRY(set_cell(self, &own->name, seine_name_in(header, size), err));
    seine_value cells[SEINE_QUERY_COLUMNS] = {
        [SEINE_QUERY_NAME] = {.text = seine_buffer_text(&own->name)},
        [SEINE_QUERY_LENGTH] = {.integer = counts.n_letters},
        [SEINE_QUERY_KMERS] = {.integer = counts.n_kmers},
        [SEINE_QUERY_HITS] = {.integer = counts.n_hits},
        [SEINE_QUERY_FILE] = {.text = seine_buffer_text(&own->file)}};
    seine_sink_add_row(self->sink, cells, &own->row);
    return seine_result_add_text(worker, batch, SEINE_QUERY_TABLE, &own->row, err);
}

static seine_status add_table(seine_querying *self, seine_worker *worker, seine_batch *batch,
                              seine_error *err) {
    seine_buffer *file = &((seine_query_buffers *)worker->own)->file;
    const seine_part *part = batch->part;
    const char *path = batch->source->paths[0];
    if (self->sink->n_columns > SEINE_QUERY_FILE)
        SEINE_TRY(
            set_cell(self, file, (seine_name){.bytes = path, .size = (uint32_t)strlen(path)}, err));
    seine_tabulate_job job = job_for(self, worker, batch, table_form(self));
    seine_written written;
    SEINE_TRY(part ? run_job(worker, &job, &written, err)
                   : add_result(worker, batch, SEINE_QUERY_TABLE, job, seine_buffer_text(file),
                                &written, err));
    seine_query_counts whole = {0};
    seine_query_counts counts = {.n_reads = part ? part->is_last : written.n_records,
                                 .n_letters = written.n_letters - (part ? part->n_repeated : 0),
                                 .n_kmers = written.n_kmers,
                                 .n_hits = written.n_hits};
    pthread_mutex_lock(&self->lock);
    add_counts(&self->total, counts);
    seine_status status = part ? add_part(self, batch, counts, &whole, err) : SEINE_OK;
    pthread_mutex_unlock(&self->lock);
    return whole.n_reads ? add_row(self, worker, batch, whole, err) : status;
}

seine_status seine_query_batch_run(seine_querying *self, seine_worker *worker, seine_batch *batch,
                                   seine_error *err) {
    SEINE_TRY(look_up(self, worker, batch, err));
    SEINE_TRY(add_table(self, worker, batch, err));
    if (!batch->feed->output_paths[SEINE_QUERY_BED]) return SEINE_OK;
    seine_written written;
    return add_result(worker, batch, SEINE_QUERY_BED, job_for(self, worker, batch, SEINE_BED_LINES),
                      (seine_text){0}, &written, err);
}
