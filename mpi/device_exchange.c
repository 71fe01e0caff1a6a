/* Collectives on the backend's memory: over NCCL, in place over MPI, or staged through the host. */
#include "mpi/ranks.h"

static seine_status choose_transport(seine_ranks *ranks, seine_stream *stream, seine_error *err) {
    if (ranks->transport_chosen || stream->device->backend->uses_host_memory) return SEINE_OK;
    ranks->transport_chosen = true;
    SEINE_TRY(seine_nccl_open(ranks, stream, err));
    ranks->base.transport = ranks->nccl ? "nccl" : "mpi-staged";
    return SEINE_OK;
}

static seine_status copy_now(seine_stream *stream, void *to, const void *from, uint64_t n_words,
                             seine_error *err) {
    stream->device->backend->memory->copy(stream, to, from, n_words * sizeof(uint64_t));
    return stream->device->backend->memory->wait(stream, true, err) ? SEINE_RANKS_LOST : SEINE_OK;
}

seine_status seine_ranks_or_device(seine_comm *comm, const seine_exchange *exchange,
                                   uint64_t *words, uint64_t n_words, seine_error *err) {
    seine_ranks *ranks = (seine_ranks *)comm;
    SEINE_TRY(choose_transport(ranks, exchange->stream, err));
    if (ranks->nccl) return seine_nccl_or(ranks, exchange, words, n_words, err);
    if (exchange->stream->device->backend->uses_host_memory) {
        comm->table->or_host(comm, words, n_words);
        return SEINE_OK;
    }
    for (uint64_t at = 0; at < n_words; at += exchange->scratch_words) {
        uint64_t n = seine_min(n_words - at, exchange->scratch_words);
        SEINE_TRY(copy_now(exchange->stream, exchange->staging, words + at, n, err));
        comm->table->or_host(comm, exchange->staging, n);
        SEINE_TRY(copy_now(exchange->stream, words + at, exchange->staging, n, err));
    }
    return SEINE_OK;
}

seine_status seine_ranks_gather_device(seine_comm *comm, const seine_exchange *exchange,
                                       uint64_t *all, uint64_t slot_words, seine_error *err) {
    seine_ranks *ranks = (seine_ranks *)comm;
    SEINE_TRY(choose_transport(ranks, exchange->stream, err));
    if (ranks->nccl) return seine_nccl_gather(ranks, exchange->stream, all, slot_words, err);
    bool staged = !exchange->stream->device->backend->uses_host_memory;
    for (int root = 0; root < comm->size; root++) {
        for (uint64_t at = 0; at < slot_words; at += exchange->scratch_words) {
            uint64_t *piece = all + (uint64_t)root * slot_words + at;
            uint64_t *host = staged ? exchange->staging : piece;
            uint64_t n = seine_min(slot_words - at, exchange->scratch_words);
            if (root == comm->rank) SEINE_TRY(copy_now(exchange->stream, host, piece, n, err));
            comm->table->broadcast(comm, host, n * sizeof *host, root);
            if (root != comm->rank) SEINE_TRY(copy_now(exchange->stream, piece, host, n, err));
        }
    }
    return SEINE_OK;
}
