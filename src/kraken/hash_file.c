#include "src/kraken/hash_file.h"

#include <inttypes.h>
#include <math.h>

enum { WINDOW_CELLS = 4096, N_SAMPLED_WINDOWS = 64, MOST_VALUE_BITS = 31 };
/* Between the sampled load and the header's. Chance gives under a tenth of this. */
static const double MOST_LOAD_ERROR = 0.1;

typedef struct {
    uint32_t words[WINDOW_CELLS / 4 * 5];
} window;

static uint32_t taxon_in(const seine_table_shape *shape, const window *cells, uint64_t number) {
    return seine_cell_taxon(shape, seine_cell_at(cells->words, number, seine_cell_bytes(shape)));
}

seine_status seine_hash_file_read(const seine_hash_file *self, uint64_t first, uint64_t count,
                                  void *cells, seine_error *err) {
    uint64_t cell_bytes = seine_cell_bytes(&self->shape), capacity = self->shape.capacity;
    for (uint64_t done = 0, part; done < count; done += part) {
        uint64_t at = (first + done) % capacity;
        part = seine_min(count - done, capacity - at);
        SEINE_TRY(seine_read_at(self->input->fd, self->input->name,
                                (char *)cells + done * cell_bytes, part * cell_bytes,
                                sizeof(seine_hash_header) + at * cell_bytes, err));
    }
    return SEINE_OK;
}

seine_status seine_hash_file_refuse(const seine_hash_file *self, uint32_t taxon, seine_error *err) {
    if (taxon == SEINE_NO_SUCH_TAXON)
        return seine_fail(err, "%s: is damaged or full: %d cells in a row are occupied",
                          self->input->name, SEINE_MOST_PROBES);
    return seine_fail(err,
                      "%s: is damaged, or of another database than taxo.k2d, which has no node %u",
                      self->input->name, taxon);
}

seine_status seine_hash_file_run_length(const seine_hash_file *self, uint64_t first,
                                        uint64_t *length, seine_error *err) {
    window cells;
    for (*length = 0; *length < self->shape.capacity; ++*length) {
        if (*length == SEINE_MOST_PROBES)
            return seine_hash_file_refuse(self, SEINE_NO_SUCH_TAXON, err);
        if (*length % WINDOW_CELLS == 0)
            SEINE_TRY(seine_hash_file_read(self, first + *length, WINDOW_CELLS, &cells, err));
        if (!taxon_in(&self->shape, &cells, *length % WINDOW_CELLS)) break;
    }
    return SEINE_OK;
}

/* A download that was preallocated and then stopped has zeros in place of cells. */
static seine_status check_sample(const seine_hash_file *self, uint32_t n_nodes, seine_error *err) {
    uint64_t capacity = self->shape.capacity, n_seen = 0, n_occupied = 0;
    uint64_t stride = seine_max(capacity / N_SAMPLED_WINDOWS, WINDOW_CELLS);
    window cells;
    for (uint64_t first = 0; first < capacity; first += stride) {
        uint64_t count = seine_min(capacity - first, WINDOW_CELLS), before = n_occupied;
        SEINE_TRY(seine_hash_file_read(self, first, count, &cells, err));
        for (uint64_t i = 0; i < count; i++) {
            uint32_t taxon = taxon_in(&self->shape, &cells, i);
            if (taxon >= n_nodes) return seine_hash_file_refuse(self, taxon, err);
            n_occupied += taxon != 0;
        }
        n_seen += count;
        if (n_occupied == before && count == WINDOW_CELLS && self->n_occupied > capacity / 32)
            return seine_fail(err, "%s: is damaged or unfinished: it is blank from cell %" PRIu64,
                              self->input->name, first);
    }
    double seen = (double)n_occupied / (double)n_seen;
    double stated = (double)self->n_occupied / (double)capacity;
    if (fabs(seen - stated) > MOST_LOAD_ERROR)
        return seine_fail(err,
                          "%s: is damaged: %.0f%% of its cells are occupied, and its header "
                          "says %.0f%%",
                          self->input->name, 100 * seen, 100 * stated);
    uint64_t length;
    return seine_hash_file_run_length(self, 0, &length, err);
}

seine_status seine_hash_file_open(const seine_input *input, uint32_t n_nodes, seine_hash_file *self,
                                  seine_error *err) {
    seine_hash_header header = {0};
    if (input->size_bytes >= sizeof header)
        SEINE_TRY(seine_read_at(input->fd, input->name, &header, sizeof header, 0, err));
    uint64_t cell_bits = header.key_bits + header.value_bits;
    if (!header.value_bits || header.value_bits > MOST_VALUE_BITS ||
        (cell_bits != 32 && cell_bits != 40) || !header.capacity ||
        header.capacity > UINT64_MAX / 8 || header.n_occupied > header.capacity)
        return seine_fail(err, "%s: is not the hash table of a Kraken 2 database", input->name);
    *self = (seine_hash_file){.input = input,
                              .shape = {.capacity = header.capacity,
                                        .reciprocal = UINT64_MAX / header.capacity,
                                        .key_bits = (uint32_t)header.key_bits,
                                        .value_bits = (uint32_t)header.value_bits},
                              .n_occupied = header.n_occupied};
    uint64_t size = input->size_bytes, wanted = sizeof header + seine_hash_file_bytes(self);
    if (size != wanted)
        return seine_fail(err, "%s: is %s: it has %" PRIu64 " bytes, and its header says %" PRIu64,
                          input->name, size < wanted ? "cut short" : "damaged", size, wanted);
    if (n_nodes > 1ULL << header.value_bits)
        return seine_fail(err,
                          "%s: is of another database than taxo.k2d, whose %u nodes do not fit its "
                          "%" PRIu64 " bits for a taxon",
                          input->name, n_nodes, header.value_bits);
    return check_sample(self, n_nodes, err);
}
