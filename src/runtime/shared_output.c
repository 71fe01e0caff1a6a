/* A page is written by the rank that has its last byte. So each rank passes the page that it leaves
 * incomplete to the next that has bytes, and the last passes it to rank 0, for the next append. */
#include "src/runtime/shared_output.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "src/io/paths.h"

enum { CHANNEL = 1 << 14 };

/* What a rank brings to an append, or sends ahead of one piece. */
typedef struct {
    uint64_t of_slot[SEINE_MAX_OUTPUTS];
    uint32_t n_pieces, failed;
} sizes;

typedef struct {
    char name[PATH_MAX]; /* empty for a slot that is not in use */
    int fd;              /* negative if its bytes go through rank 0 */
    bool takes_turns;
    uint64_t size, own_offset; /* of this rank's bytes in the last append */
    /* The page where this rank's bytes begin, up to them, and the page where they end. Between
     * appends, rank 0's `tail` is the file's incomplete last page. */
    char head[SEINE_PAGE_BYTES], tail[SEINE_PAGE_BYTES];
} shared_file;

struct seine_shared_output {
    seine_context *context;
    seine_group *group;
    seine_outputs *outputs;
    unsigned n_slots;
    uint64_t page_bytes;
    shared_file items[SEINE_MAX_OUTPUTS];
    sizes *of_ranks;
    seine_buffer received; /* rank 0 holds one piece at a time, however many ranks there are */

    /* This rank's part in the append that is under way. */
    const seine_shared_output_piece *pieces;
    size_t n_pieces;

    seine_status failure; /* of the first write that failed; later ones are dropped */
    seine_error why;
};

/* Replaces the path with rank 0's. */
static void all_broadcast_path(seine_group *group, char path[PATH_MAX]) {
    size_t length = strlen(path);
    seine_all_broadcast(group, &length, sizeof length, 0);
    if (length) seine_all_broadcast(group, path, length, 0);
    path[length] = 0;
}

/* Each rank resolves the name for itself, because nodes may mount a folder in different places.
 * The leaf has a random part, so no rank can open another file by it. */
static int open_beside(const char *name, const char *leaf) {
    char *target = seine_resolve_output(name), path[PATH_MAX];
    bool fits = target && snprintf(path, sizeof path, "%.*s%s",
                                   (int)(strrchr(target, '/') - target), target, leaf) < PATH_MAX;
    free(target);
    return fits ? open(path, O_WRONLY | O_CLOEXEC) : -1;
}

int seine_all_open_temporary(seine_group *group, const seine_output *output) {
    bool root = group->comm->rank == 0;
    char name[PATH_MAX] = "", leaf[PATH_MAX] = "";
    if (root && output->temporary_path) {
        (void)snprintf(name, sizeof name, "%s", output->name);
        (void)snprintf(leaf, sizeof leaf, "%s", strrchr(output->temporary_path, '/'));
    }
    all_broadcast_path(group, name);
    all_broadcast_path(group, leaf);
    int fd = !*name ? -1 : root ? output->fd : open_beside(name, leaf);
    uint64_t n_without = fd < 0;
    seine_all_sum(group, &n_without, 1);
    if (!n_without) return fd;
    if (!root && fd >= 0) close(fd);
    return -1;
}

/* Whether writers should queue on flock(2). These file systems let one write to a file at a time,
 * and the others would spin meanwhile. On a network file system, the lock would be a round trip. */
static bool writers_take_turns(int fd) {
    struct statfs facts;
    return !fstatfs(fd, &facts) &&
           (facts.f_type == TMPFS_MAGIC || facts.f_type == EXT4_SUPER_MAGIC ||
            facts.f_type == XFS_SUPER_MAGIC);
}

static bool is_root(const seine_shared_output *self) { return self->group->comm->rank == 0; }

static seine_status first_failure(const seine_shared_output *self, seine_status status,
                                  seine_error *err) {
    if (!seine_failure_replaces(self->failure, status)) return status;
    *err = self->why;
    return self->failure;
}

static void release(seine_shared_output *self) {
    for (unsigned slot = 0; slot < self->n_slots; slot++)
        if (!is_root(self) && self->items[slot].fd >= 0) close(self->items[slot].fd);
    seine_buffer_free(&self->received);
    free(self->of_ranks);
    free(self);
}

/* Another rank may complete the page that rank 0 has begun, so rank 0 drops it from its cache. */
static seine_status read_last_page(const seine_shared_output *self, shared_file *item,
                                   seine_error *err) {
    off_t size = lseek(item->fd, 0, SEEK_CUR);
    if (size < 0) return seine_fail_errno(err, "%s", item->name);
    item->size = (uint64_t)size;
    uint64_t n_waiting = item->size % self->page_bytes, page = item->size - n_waiting;
    if (!n_waiting) return SEINE_OK;
    SEINE_TRY(seine_read_at(item->fd, item->name, item->tail, n_waiting, page, err));
    SEINE_TRY(seine_sync_file(item->fd, item->name, err));
    (void)posix_fadvise(item->fd, 0, 0, POSIX_FADV_DONTNEED);
    return SEINE_OK;
}

static seine_status all_open_file(seine_shared_output *self, unsigned slot, seine_error *err) {
    shared_file *item = self->items + slot;
    const seine_output *output = is_root(self) ? &self->outputs->items[slot] : &(seine_output){0};
    if (output->name) (void)snprintf(item->name, sizeof item->name, "%s", output->name);
    all_broadcast_path(self->group, item->name);
    item->fd = *item->name ? seine_all_open_temporary(self->group, output) : -1;
    if (item->fd < 0) return SEINE_OK;
    item->takes_turns = self->group->comm->size > 1 && writers_take_turns(item->fd);
    SEINE_TRY(seine_all_agree(self->group,
                              is_root(self) ? read_last_page(self, item, err) : SEINE_OK, err));
    seine_all_broadcast(self->group, &item->size, sizeof item->size, 0);
    return SEINE_OK;
}

seine_status seine_all_shared_output_open(seine_shared_output **output, seine_context *context,
                                          seine_group *group, seine_outputs *outputs,
                                          unsigned n_slots, seine_error *err) {
    size_t n_ranks = (size_t)group->comm->size;
    SEINE_TRY(seine_all_alloc(group, 1, sizeof **output, (void *)output, err));
    seine_shared_output *self = *output;
    self->context = context;
    self->group = group;
    self->outputs = outputs;
    self->page_bytes = n_ranks > 1 ? SEINE_PAGE_BYTES : 1;
    self->of_ranks = calloc(n_ranks, sizeof *self->of_ranks);
    seine_status status =
        seine_all_agree(group, self->of_ranks ? SEINE_OK : seine_no_memory(err), err);
    while (!status && self->n_slots < n_slots)
        status = all_open_file(self, self->n_slots++, err);
    if (!status) return SEINE_OK;
    release(self);
    *output = NULL;
    return status;
}

/* The last `size` of this rank's bytes. */
static void copy_last(const seine_shared_output *self, unsigned slot, size_t size, char *to) {
    for (size_t i = self->n_pieces; size;) {
        seine_text text = self->pieces[--i].texts[slot];
        size_t part = seine_min(size, text.size);
        size -= part;
        if (part) memcpy(to + size, text.bytes + text.size - part, part);
    }
}

static void pass_pages(seine_shared_output *self, unsigned slot) {
    shared_file *item = self->items + slot;
    int own = self->group->comm->rank, previous = 0, next = 0, last = 0;
    for (int rank = 0; rank < self->group->comm->size; rank++) {
        if (rank == own) item->own_offset = item->size;
        if (!self->of_ranks[rank].of_slot[slot]) continue;
        item->size += self->of_ranks[rank].of_slot[slot];
        if (rank < own) previous = rank;
        if (rank > own && !next) next = rank;
        last = rank;
    }
    uint64_t size = self->of_ranks[own].of_slot[slot];
    if (own && !size) return;
    size_t head_bytes = item->own_offset % self->page_bytes,
           tail_bytes = (item->own_offset + size) % self->page_bytes;
    seine_message in = {.peer = previous, .bytes = item->head, .size = own ? head_bytes : 0};
    seine_message out = {
        .peer = next, .sending = true, .bytes = item->tail, .size = own || next ? tail_bytes : 0};
    if (!own) memcpy(item->head, item->tail, head_bytes);
    /* Only a rank that stays within one page has to wait before it can send. */
    if (tail_bytes > size) {
        seine_all_exchange(self->group, &in, 1);
        memcpy(item->tail, item->head, head_bytes);
        in.size = 0;
    }
    size = seine_min(size, tail_bytes);
    copy_last(self, slot, size, item->tail + tail_bytes - size);
    seine_all_exchange(self->group, (seine_message[]){in, out}, 2);
    in = (seine_message){.peer = last, .bytes = item->tail, .size = item->size % self->page_bytes};
    if (!own && last) seine_all_exchange(self->group, &in, 1);
}

static seine_status write_at(seine_shared_output *self, unsigned slot, const char *bytes,
                             size_t size, uint64_t offset, seine_error *err) {
    seine_count(&self->context->statistics, SEINE_COUNT_OUTPUT_BYTES, size);
    return seine_write_at(self->items[slot].fd, self->items[slot].name, bytes, size, offset, err);
}

/* Writes the pages whose last byte is this rank's. */
static seine_status write_pages(seine_shared_output *self, unsigned slot, seine_error *err) {
    const shared_file *item = self->items + slot;
    uint64_t at = item->own_offset, head_bytes = at % self->page_bytes;
    uint64_t end = at + self->of_ranks[self->group->comm->rank].of_slot[slot];
    end -= end % self->page_bytes;
    if (end <= at) return SEINE_OK;
    if (item->takes_turns) (void)flock(item->fd, LOCK_EX);
    seine_status status = write_at(self, slot, item->head, head_bytes, at - head_bytes, err);
    for (size_t i = 0, size; !status && at < end; i++, at += size) {
        seine_text text = self->pieces[i].texts[slot];
        size = seine_min(text.size, end - at);
        status = write_at(self, slot, text.bytes, size, at, err);
    }
    if (item->takes_turns) (void)flock(item->fd, LOCK_UN);
    return status;
}

/* Leaves only the texts that go through rank 0. */
static seine_shared_output_piece for_root(const seine_shared_output *self,
                                          seine_shared_output_piece piece) {
    for (unsigned slot = 0; slot < self->n_slots; slot++)
        if (self->items[slot].fd >= 0) piece.texts[slot] = (seine_text){0};
    return piece;
}

static void write_on_root(seine_shared_output *self, seine_shared_output_piece piece) {
    if (self->failure) return;
    for (unsigned slot = 0; slot < self->n_slots; slot++)
        seine_count(&self->context->statistics, SEINE_COUNT_OUTPUT_BYTES, piece.texts[slot].size);
    self->failure = seine_outputs_write(self->outputs, piece.texts, self->n_slots, &self->why);
}

/* Rank 0 is told the sizes first, and answers whether it wants the bytes. */
static void send_to_root(const seine_shared_output *self, seine_shared_output_piece piece) {
    seine_comm *comm = self->group->comm;
    sizes ahead = {0};
    bool wanted;
    for (unsigned slot = 0; slot < self->n_slots; slot++)
        ahead.of_slot[slot] = piece.texts[slot].size;
    comm->ops->send(comm, 0, CHANNEL, &ahead, sizeof ahead);
    comm->ops->receive(comm, 0, CHANNEL, &wanted, sizeof wanted);
    for (unsigned slot = 0; wanted && slot < self->n_slots; slot++)
        comm->ops->send(comm, 0, CHANNEL, piece.texts[slot].bytes, piece.texts[slot].size);
}

static void receive_on_root(seine_shared_output *self, int from) {
    seine_comm *comm = self->group->comm;
    sizes ahead;
    size_t total = 0;
    comm->ops->receive(comm, from, CHANNEL, &ahead, sizeof ahead);
    for (unsigned slot = 0; slot < self->n_slots; slot++)
        total += ahead.of_slot[slot];
    char *at = seine_buffer_room(&self->received, total);
    if (!at && !self->failure) self->failure = seine_no_memory(&self->why);
    bool wanted = !self->failure;
    comm->ops->send(comm, from, CHANNEL, &wanted, sizeof wanted);
    seine_shared_output_piece piece = {0};
    for (unsigned slot = 0; wanted && slot < self->n_slots; at += ahead.of_slot[slot++]) {
        comm->ops->receive(comm, from, CHANNEL, at, ahead.of_slot[slot]);
        piece.texts[slot] = (seine_text){.bytes = at, .size = ahead.of_slot[slot]};
    }
    write_on_root(self, piece);
}

static void pass_through_root(seine_shared_output *self, int from) {
    bool has_bytes = false;
    for (unsigned slot = 0; slot < self->n_slots; slot++)
        has_bytes |= self->items[slot].fd < 0 && self->of_ranks[from].of_slot[slot];
    for (uint32_t i = 0; has_bytes && i < self->of_ranks[from].n_pieces; i++) {
        if (is_root(self) && from)
            receive_on_root(self, from);
        else if (is_root(self))
            write_on_root(self, for_root(self, self->pieces[i]));
        else if (from == self->group->comm->rank)
            send_to_root(self, for_root(self, self->pieces[i]));
    }
}

static seine_status all_gather_sizes(seine_shared_output *self, seine_status status,
                                     seine_error *err) {
    const seine_comm *comm = self->group->comm;
    sizes *own = self->of_ranks + comm->rank;
    *own = (sizes){.n_pieces = (uint32_t)self->n_pieces, .failed = status != SEINE_OK};
    for (unsigned slot = 0; !status && slot < self->n_slots; slot++)
        for (size_t i = 0; i < self->n_pieces; i++)
            own->of_slot[slot] += self->pieces[i].texts[slot].size;
    seine_all_gather(self->group, self->of_ranks, sizeof *own);
    for (int rank = 0; !status && rank < comm->size; rank++)
        if (self->of_ranks[rank].failed) status = seine_stopped(err);
    return status;
}

seine_status seine_all_shared_output_append(seine_shared_output *self,
                                            const seine_shared_output_piece *pieces,
                                            size_t n_pieces, seine_status status,
                                            seine_error *err) {
    if (status == SEINE_RANKS_LOST) return status;
    self->pieces = pieces;
    self->n_pieces = n_pieces;
    SEINE_TRY(all_gather_sizes(self, first_failure(self, status, err), err));
    for (unsigned slot = 0; slot < self->n_slots; slot++)
        if (self->items[slot].fd >= 0) pass_pages(self, slot);
    for (int rank = 0; rank < self->group->comm->size; rank++)
        pass_through_root(self, rank);
    for (unsigned slot = 0; !self->failure && slot < self->n_slots; slot++)
        if (self->items[slot].fd >= 0) self->failure = write_pages(self, slot, &self->why);
    return SEINE_OK;
}

static seine_status end_file(seine_shared_output *self, unsigned slot, seine_error *err) {
    shared_file *item = self->items + slot;
    if (!is_root(self)) return seine_sync_and_close(&item->fd, item->name, err);
    uint64_t n_waiting = item->size % self->page_bytes;
    SEINE_TRY(write_at(self, slot, item->tail, n_waiting, item->size - n_waiting, err));
    /* Rank 0 may write more from here, such as a codec's ending. */
    if (lseek(item->fd, (off_t)item->size, SEEK_SET) < 0)
        return seine_fail_errno(err, "%s", item->name);
    return SEINE_OK;
}

seine_status seine_all_shared_output_close(seine_shared_output *self, seine_status status,
                                           seine_error *err) {
    if (!self) return status;
    seine_group *group = self->group;
    status = first_failure(self, status, err);
    for (unsigned slot = 0; !status && slot < self->n_slots; slot++)
        if (self->items[slot].fd >= 0) status = end_file(self, slot, err);
    release(self);
    return seine_all_agree(group, status, err);
}
