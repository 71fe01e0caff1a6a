#include "src/stages/chunk.h"

#include <stdlib.h>

void seine_chunks_push(seine_chunk_queue *queue, seine_text_chunk *chunk) {
    chunk->next = NULL;
    *(queue->count++ ? &queue->last->next : &queue->first) = chunk;
    queue->last = chunk;
}

seine_text_chunk *seine_chunks_pop(seine_chunk_queue *queue) {
    seine_text_chunk *chunk = queue->first;
    if (!chunk) return NULL;
    queue->first = chunk->next;
    queue->count--;
    return chunk;
}

seine_text_chunk *seine_chunk_take(seine_chunk_pool *pool) {
    seine_text_chunk *chunk = pool->spare ? pool->spare : calloc(1, sizeof *chunk);
    if (!chunk) return NULL;
    pool->spare = chunk->next;
    *chunk = (seine_text_chunk){.pool = pool,
                                .text = chunk->text,
                                .records = chunk->records,
                                .job = chunk->job,
                                .longest_carry = chunk->longest_carry,
                                .n_holders = 1};
    chunk->job.pending = false;
    return chunk;
}

void seine_chunk_release(seine_text_chunk *chunk) {
    if (!chunk || --chunk->n_holders) return;
    chunk->next = chunk->pool->spare;
    chunk->pool->spare = chunk;
}

void seine_chunks_release(seine_chunk_queue *queue) {
    while (queue->count)
        seine_chunk_release(seine_chunks_pop(queue));
}

void seine_chunk_pool_free(seine_chunk_pool *pool) {
    for (seine_text_chunk *chunk; (chunk = pool->spare);) {
        pool->spare = chunk->next;
        seine_memory_free(pool->route->allocator, &chunk->text);
        seine_memory_free(pool->route->allocator, &chunk->records);
        seine_decode_job_free(&chunk->job);
        free(chunk);
    }
}

seine_status seine_chunk_make_room(seine_text_chunk *chunk, seine_stream_context *stream_context,
                                   size_t before, size_t after, seine_error *err) {
    size_t size = chunk->end - chunk->begin, from = chunk->begin;
    size_t begin = seine_max(chunk->begin, seine_round_up(before, 256));
    /* The text may yet get a last line end. */
    size_t needed = begin + size + after + 1 + SEINE_TEXT_MARGIN;
    chunk->longest_carry = (uint32_t)seine_max(chunk->longest_carry, before);
    chunk->fresh += (uint32_t)(begin - from);
    chunk->begin = (uint32_t)begin;
    chunk->end = (uint32_t)(begin + size);
    if (needed <= chunk->text.size_bytes && (begin == from || !size)) return SEINE_OK;
    return seine_stream_context_regrow(stream_context, &chunk->text, needed, from, begin, size,
                                       err);
}

seine_status seine_chunk_room_for_rows(seine_text_chunk *chunk,
                                       seine_stream_context *stream_context, size_t n_more,
                                       seine_error *err) {
    size_t used = chunk->n_records * sizeof(seine_record);
    size_t needed = used + n_more * sizeof(seine_record);
    if (needed <= chunk->records.size_bytes) return SEINE_OK;
    return seine_stream_context_regrow(stream_context, &chunk->records, needed + used, 0, 0, used,
                                       err);
}

seine_status seine_chunk_add_rows(seine_text_chunk *chunk, seine_stream_context *stream_context,
                                  seine_buffer *rows, seine_error *err) {
    size_t size = rows->size, count = SEINE_COUNT(seine_record, *rows);
    rows->size = 0;
    SEINE_TRY(seine_buffer_check(rows, err));
    SEINE_TRY(seine_chunk_room_for_rows(chunk, stream_context, count, err));
    SEINE_TRY(seine_stream_context_put(stream_context, seine_chunk_rows(chunk) + chunk->n_records,
                                       rows->data, size, err));
    chunk->n_records += (uint32_t)count;
    return SEINE_OK;
}

seine_status seine_chunk_frame(seine_text_chunk *chunk, seine_stream_context *stream_context,
                               seine_frame_job *job, seine_framed *framed, seine_error *err) {
    SEINE_TRY(seine_chunk_room_for_rows(chunk, stream_context, job->max_records, err));
    SEINE_TRY(
        seine_stream_context_ready(stream_context, chunk->end - job->begin, job->max_records, err));
    job->text = seine_chunk_text(chunk);
    job->end = chunk->end;
    job->records = seine_chunk_rows(chunk) + chunk->n_records;
    job->scratch = stream_context->scratch.at;
    job->result = stream_context->report.at;
    stream_context->route->records->frame(stream_context->stream, job);
    return seine_stream_context_get(stream_context, framed, job->result, sizeof *framed, err);
}
