#include "src/stages/bam_spelling.h"

static size_t n_rows(const seine_batch *batch) {
    return (size_t)batch->fragments.n_fragments * batch->fragments.stride;
}

static size_t table_bytes(const seine_batch *batch) {
    return seine_round_up(n_rows(batch) * sizeof(seine_record), SEINE_TEXT_MARGIN);
}

/* For a file's table and then its text. */
static size_t room_for(const seine_batch *batch, unsigned file) {
    if (!batch->is_bam[file]) return 0;
    return table_bytes(batch) +
           seine_round_up(batch->unspelled_bytes[file] / 3 * 4 + SEINE_TEXT_MARGIN + 4,
                          SEINE_TEXT_MARGIN);
}

static seine_status spell_file(seine_stream_context *stream_context, seine_batch *batch,
                               unsigned file, const seine_framing *how, char *room,
                               seine_error *err) {
    seine_fragments *fragments = &batch->fragments;
    seine_spell_job job = {.text = fragments->text[file],
                           .records = fragments->records[file],
                           .n_records = (uint32_t)n_rows(batch),
                           .numbers_mates = !how->bare_mate_names,
                           .out = room + table_bytes(batch),
                           .spelled = (seine_record *)(void *)room,
                           .scratch = stream_context->scratch.at,
                           .size = stream_context->report.at};
    stream_context->stream->device->backend->records->spell_bam(stream_context->stream, &job);
    for (unsigned mate = 0; mate < fragments->stride; mate++) {
        fragments->text[file + mate] = job.out;
        fragments->records[file + mate] = job.spelled + mate;
    }
    return seine_stream_context_get(stream_context, batch->text_bytes + file, job.size,
                                    sizeof *job.size, err);
}

seine_status seine_spell_bam(seine_worker *worker, seine_batch *batch, const seine_framing *how,
                             seine_error *err) {
    if (!batch->is_bam[0] && !batch->is_bam[1]) return SEINE_OK;
    seine_stream_context *stream_context = &worker->stream_context;
    const seine_records_ops *ops = stream_context->stream->device->backend->records;
    const seine_fragments *fragments = &batch->fragments;
    batch->unspelled = *fragments;
    memcpy(batch->unspelled_bytes, batch->text_bytes, sizeof batch->text_bytes);
    /* The rows of mates may have changed places, so the first and the last bound nothing. */
    if (fragments->stride == 2)
        batch->unspelled_bytes[0] = batch->chunks[0]->end - batch->chunks[0]->begin;
    SEINE_TRY(seine_route_reserve(
        stream_context->route, &stream_context->scratch,
        ops->scratch_bytes(0, (uint64_t)fragments->n_fragments * fragments->n_mates), err));
    SEINE_TRY(seine_route_reserve(stream_context->route, &worker->spelled,
                                  room_for(batch, 0) + room_for(batch, 1), err));
    char *room = worker->spelled.at;
    for (unsigned file = 0; file < 2; room += room_for(batch, file++))
        if (batch->is_bam[file]) SEINE_TRY(spell_file(stream_context, batch, file, how, room, err));
    return SEINE_OK;
}
