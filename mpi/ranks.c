/* The communicator table over MPI, for host memory. */
#include "mpi/ranks.h"

#include <stdlib.h>

#include "seine_mpi.h"
#include "src/base/clock.h"
#include "src/runtime/context.h"

/* MPI counts are int, and one large reduction is far slower than the same in pieces. */
enum { PIECE_BYTES = 1 << 20, ALARM_TAG = 0 };

#define LOCKED(ranks, call)                   \
    do {                                      \
        pthread_mutex_lock(&(ranks)->lock);   \
        call;                                 \
        pthread_mutex_unlock(&(ranks)->lock); \
    } while (0)

/* MPI's own waits spin, which takes a core from the threads that work. The sleep grows with the
 * time waited, so a short wait stays short. */
static void finish(seine_ranks *ranks, MPI_Request *request) {
    double began = seine_seconds();
    for (int done = 0;;) {
        LOCKED(ranks, MPI_Test(request, &done, MPI_STATUS_IGNORE));
        if (done) return;
        double waited = seine_seconds() - began;
        if (waited > 1e-4) seine_sleep(waited > 0.016 ? 1e-3 : waited / 16);
    }
}

static void gather(seine_comm *comm, void *all, size_t slot_bytes) {
    seine_ranks *ranks = (seine_ranks *)comm;
    MPI_Request request;
    LOCKED(ranks, MPI_Iallgather(MPI_IN_PLACE, 0, MPI_BYTE, all, (int)slot_bytes, MPI_BYTE,
                                 ranks->world, &request));
    finish(ranks, &request);
    comm->bytes_sent += slot_bytes * (size_t)(comm->size - 1);
}

/* After this, a blocking collective spins only for as long as its transfer takes. */
static void meet(seine_ranks *ranks) {
    MPI_Request request;
    LOCKED(ranks, MPI_Ibarrier(ranks->world, &request));
    finish(ranks, &request);
}

static void broadcast(seine_comm *comm, void *bytes, size_t size_bytes, int root) {
    seine_ranks *ranks = (seine_ranks *)comm;
    meet(ranks);
    for (size_t at = 0; at < size_bytes; at += PIECE_BYTES)
        LOCKED(ranks, MPI_Bcast((char *)bytes + at, (int)seine_min(size_bytes - at, PIECE_BYTES),
                                MPI_BYTE, root, ranks->world));
    if (comm->rank == root) comm->bytes_sent += size_bytes * (size_t)(comm->size - 1);
}

static void or_host(seine_comm *comm, uint64_t *words, uint64_t n_words) {
    seine_ranks *ranks = (seine_ranks *)comm;
    meet(ranks);
    for (uint64_t at = 0; at < n_words; at += PIECE_BYTES / 8)
        LOCKED(ranks, MPI_Allreduce(MPI_IN_PLACE, words + at,
                                    (int)seine_min(n_words - at, PIECE_BYTES / 8), MPI_UINT64_T,
                                    MPI_BOR, ranks->world));
    comm->bytes_sent += 16 * n_words * (uint64_t)(comm->size - 1) / (uint64_t)comm->size;
}

static void send_bytes(seine_comm *comm, int peer, int channel, const void *bytes,
                       size_t size_bytes) {
    seine_ranks *ranks = (seine_ranks *)comm;
    for (size_t at = 0; at < size_bytes; at += 64 * PIECE_BYTES) {
        MPI_Request request;
        LOCKED(ranks, MPI_Isend((const char *)bytes + at,
                                (int)seine_min(size_bytes - at, 64 * PIECE_BYTES), MPI_BYTE, peer,
                                1 + channel, ranks->world, &request));
        finish(ranks, &request);
    }
    comm->bytes_sent += size_bytes;
}

static void receive_bytes(seine_comm *comm, int peer, int channel, void *bytes, size_t size_bytes) {
    seine_ranks *ranks = (seine_ranks *)comm;
    for (size_t at = 0; at < size_bytes; at += 64 * PIECE_BYTES) {
        MPI_Request request;
        LOCKED(ranks,
               MPI_Irecv((char *)bytes + at, (int)seine_min(size_bytes - at, 64 * PIECE_BYTES),
                         MPI_BYTE, peer, 1 + channel, ranks->world, &request));
        finish(ranks, &request);
    }
}

/* Sends are not waited for here: a peer takes its alarm only after the next collective. */
static void raise_alarm(seine_comm *comm) {
    seine_ranks *ranks = (seine_ranks *)comm;
    for (int peer = 0; peer < comm->size; peer++) {
        MPI_Request request;
        if (peer == comm->rank) continue;
        LOCKED(ranks, MPI_Isend(NULL, 0, MPI_BYTE, peer, ALARM_TAG, ranks->world, &request);
               MPI_Request_free(&request));
    }
}

static bool alarm_raised(seine_comm *comm) {
    seine_ranks *ranks = (seine_ranks *)comm;
    int raised = 0;
    if (pthread_mutex_trylock(&ranks->lock) != 0) return false;
    MPI_Iprobe(MPI_ANY_SOURCE, ALARM_TAG, ranks->world, &raised, MPI_STATUS_IGNORE);
    pthread_mutex_unlock(&ranks->lock);
    return raised;
}

static void clear_alarm(seine_comm *comm, int peer) {
    seine_ranks *ranks = (seine_ranks *)comm;
    LOCKED(ranks, MPI_Recv(NULL, 0, MPI_BYTE, peer, ALARM_TAG, ranks->world, MPI_STATUS_IGNORE));
}

static void close_ranks(seine_comm *comm) {
    seine_ranks *ranks = (seine_ranks *)comm;
    seine_nccl_close(ranks->nccl);
    MPI_Comm_free(&ranks->world);
    free(ranks);
}

static const seine_comm_table table = {
    .close = close_ranks,
    .gather = gather,
    .broadcast = broadcast,
    .or_host = or_host,
    .send = send_bytes,
    .receive = receive_bytes,
    .raise_alarm = raise_alarm,
    .alarm_raised = alarm_raised,
    .clear_alarm = clear_alarm,
    .or_device = seine_ranks_or_device,
    .gather_device = seine_ranks_gather_device,
};

seine_status seine_context_create_mpi(MPI_Comm communicator, const seine_context_options *options,
                                      seine_context **context, seine_error *err) {
    int threading = 0, size = 0;
    *context = NULL;
    MPI_Query_thread(&threading);
    MPI_Comm_size(communicator, &size);
    if (size == 1) return seine_context_create(options, context, err);
    if (threading < MPI_THREAD_SERIALIZED)
        return seine_invalid(err, "MPI must be started with MPI_THREAD_SERIALIZED or more");
    seine_ranks *ranks = calloc(1, sizeof *ranks);
    if (!ranks) {
        seine_error_set(err, "out of memory");
        return SEINE_RANKS_LOST;
    }
    seine_comm *comm = &ranks->base;
    comm->table = &table;
    comm->size = size;
    comm->transport = "mpi";
    pthread_mutex_init(&ranks->lock, NULL);
    MPI_Comm_dup(communicator, &ranks->world);
    MPI_Comm_set_errhandler(ranks->world, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_rank(ranks->world, &comm->rank);

    MPI_Comm host;
    MPI_Comm_split_type(ranks->world, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    MPI_Comm_rank(host, &comm->local_rank);
    MPI_Comm_size(host, &comm->local_size);
    MPI_Allreduce(&comm->rank, &comm->host, 1, MPI_INT, MPI_MIN, host);
    MPI_Comm_free(&host);
    return seine_context_start(comm, options, context, err);
}
