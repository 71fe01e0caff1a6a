/* Bringing together the columns that several ranks have made, in a file or on every rank. */
#include <stdlib.h>

#include "src/index/shelf.h"

/* Writes to one file take turns, so a few threads are enough to keep it busy. */
enum { MOST_WRITERS = 4 };

typedef struct {
    const seine_shelf *shelf;
    seine_column column;
    uint64_t offset, end;
    char *piece, *packed;
} range;

typedef enum { COUNT, PACK, UNPACK } action;

/* A rank's bytes of the range travel end to end, in one message. Returns how many they are. */
static size_t move_bytes_of(const range *self, int rank, action what) {
    size_t total = 0;
    for (const seine_extent *extent = seine_shelf_find(self->shelf, self->column, self->offset);
         extent != seine_shelf_end(self->shelf, self->column) && extent->start < self->end;
         extent++) {
        if (extent->rank != rank) continue;
        uint64_t begin = seine_max(extent->start, self->offset);
        size_t size = seine_min(extent->start + extent->size_bytes, self->end) - begin;
        char *placed = self->piece + (begin - self->offset);
        if (what == PACK) memcpy(self->packed + total, placed, size);
        if (what == UNPACK) memcpy(placed, self->packed + total, size);
        total += size;
    }
    return total;
}

/* Reads a piece, whole on rank 0 or, with `everywhere`, on all. `piece` has room for two. */
static seine_status all_read(const seine_shelf *shelf, seine_column column, uint64_t offset,
                             char *piece, size_t size, bool everywhere, seine_error *err) {
    seine_group *group = &shelf->context->group;
    seine_comm *comm = group->comm;
    range self = {.shelf = shelf,
                  .column = column,
                  .offset = offset,
                  .end = offset + size,
                  .piece = piece,
                  .packed = piece + SEINE_SHELF_PIECE_BYTES};
    SEINE_TRY(
        seine_all_agree(group, seine_shelf_read(shelf, column, offset, piece, size, err), err));
    for (int rank = everywhere ? 0 : 1; rank < comm->size; rank++) {
        bool own = rank == comm->rank;
        if (!own && !everywhere && comm->rank) continue;
        size_t n_bytes = move_bytes_of(&self, rank, own ? PACK : COUNT);
        if (!n_bytes) continue;
        if (everywhere)
            seine_all_broadcast(group, self.packed, n_bytes, rank);
        else if (own)
            comm->table->send(comm, 0, 0, self.packed, n_bytes);
        else
            comm->table->receive(comm, rank, 0, self.packed, n_bytes);
        if (!own) move_bytes_of(&self, rank, UNPACK);
    }
    return SEINE_OK;
}

typedef struct {
    const seine_shelf *shelf;
    seine_index_file *file;
    seine_column column;
    _Atomic uint64_t n_taken;
} writing;

static seine_status write_pieces(void *shared, unsigned worker, seine_error *err) {
    (void)worker;
    writing *self = shared;
    seine_section section = seine_section_of(self->column);
    uint64_t total = seine_section_bytes(self->file, section);
    char *piece = malloc(SEINE_SHELF_PIECE_BYTES);
    seine_status status = piece ? SEINE_OK : seine_no_memory(err);
    for (uint64_t at; !status && (at = self->n_taken++ * SEINE_SHELF_PIECE_BYTES) < total;) {
        size_t size = seine_min(total - at, SEINE_SHELF_PIECE_BYTES);
        status = seine_shelf_read(self->shelf, self->column, at, piece, size, err);
        if (!status) status = seine_index_file_write(self->file, section, at, piece, size, err);
    }
    free(piece);
    return status;
}

static seine_status write_own(const seine_shelf *shelf, seine_index_file *file, seine_error *err) {
    for (int column = 0; column < SEINE_N_COLUMNS; column++) {
        writing job = {.shelf = shelf, .file = file, .column = (seine_column)column};
        uint64_t n_pieces =
            seine_section_bytes(file, seine_section_of(job.column)) / SEINE_SHELF_PIECE_BYTES + 1;
        unsigned n_writers =
            (unsigned)seine_min(seine_min(shelf->context->n_threads, MOST_WRITERS), n_pieces);
        SEINE_TRY(seine_team_run(n_writers, write_pieces, &job, err));
    }
    return SEINE_OK;
}

static seine_status all_write_scattered(const seine_shelf *shelf, seine_index_file *file,
                                        char *piece, seine_error *err) {
    seine_context *context = shelf->context;
    for (int column = 0; column < SEINE_N_COLUMNS; column++) {
        seine_section section = seine_section_of((seine_column)column);
        uint64_t total = seine_section_bytes(file, section);
        for (uint64_t at = 0; at < total; at += SEINE_SHELF_PIECE_BYTES) {
            size_t size = seine_min(total - at, SEINE_SHELF_PIECE_BYTES);
            SEINE_TRY(all_read(shelf, (seine_column)column, at, piece, size, false, err));
            seine_status status = seine_is_root(context)
                                      ? seine_index_file_write(file, section, at, piece, size, err)
                                      : SEINE_OK;
            SEINE_TRY(seine_all_agree(&context->group, status, err));
        }
    }
    return SEINE_OK;
}

seine_status seine_all_write_shelf(const seine_shelf *shelf, seine_index_file *file,
                                   seine_error *err) {
    seine_context *context = shelf->context;
    if (!shelf->scattered)
        return seine_all_agree(
            &context->group, seine_is_root(context) ? write_own(shelf, file, err) : SEINE_OK, err);
    char *piece;
    SEINE_TRY(seine_all_alloc(&context->group, 2, SEINE_SHELF_PIECE_BYTES, &piece, err));
    seine_status status = all_write_scattered(shelf, file, piece, err);
    free(piece);
    return status;
}

/* Before `first`, every rank has only extents of its own. */
static seine_status all_share_from(seine_shelf *shelf, seine_column column, uint64_t first,
                                   char *piece, seine_error *err) {
    seine_buffer copies = {0};
    seine_status status = SEINE_OK;
    for (uint64_t at = first; !status && at < shelf->sizes[column]; at += SEINE_SHELF_PIECE_BYTES) {
        size_t size = seine_min(shelf->sizes[column] - at, SEINE_SHELF_PIECE_BYTES);
        status = all_read(shelf, column, at, piece, size, true, err);
        if (!status)
            status =
                seine_all_agree(&shelf->context->group,
                                seine_shelf_put(shelf, column, piece, size, &copies, err), err);
    }
    if (!status && copies.size) {
        shelf->extents[column].size =
            (size_t)((const char *)seine_shelf_find(shelf, column, first) -
                     shelf->extents[column].data);
        shelf->sizes[column] = first;
        status = seine_all_agree(&shelf->context->group,
                                 seine_shelf_extend(shelf, SEINE_ITEMS(seine_extent, copies),
                                                    SEINE_COUNT(seine_extent, copies), err),
                                 err);
    }
    seine_buffer_free(&copies);
    return status;
}

/* Where this rank's column first has bytes of another rank. */
static uint64_t first_foreign(const seine_shelf *shelf, seine_column column) {
    for (const seine_extent *extent = seine_shelf_find(shelf, column, 0);
         extent != seine_shelf_end(shelf, column); extent++)
        if (extent->rank != shelf->context->comm->rank) return extent->start;
    return shelf->sizes[column];
}

seine_status seine_all_share_shelf(seine_shelf *shelf, seine_error *err) {
    if (!shelf->scattered) return SEINE_OK;
    seine_group *group = &shelf->context->group;
    char *piece;
    SEINE_TRY(seine_all_alloc(group, 2, SEINE_SHELF_PIECE_BYTES, &piece, err));
    seine_status status = SEINE_OK;
    for (int column = 0; !status && column < SEINE_N_COLUMNS; column++) {
        /* The first scattered extent is foreign to rank 0 or, if it is rank 0's, to rank 1. */
        uint64_t own = first_foreign(shelf, (seine_column)column), firsts[] = {own, own};
        for (int rank = 0; rank < 2; rank++)
            seine_all_broadcast(group, firsts + rank, sizeof own, rank);
        status = all_share_from(shelf, (seine_column)column, seine_min(firsts[0], firsts[1]), piece,
                                err);
    }
    free(piece);
    shelf->scattered = status != SEINE_OK;
    return status;
}
