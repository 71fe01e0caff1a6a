/* The report of a database's own cells. */
#include <stdlib.h>

#include "src/classify/result_tables.h"
#include "src/runtime/report.h"

enum { BLOCK_CELLS = 1 << 18 };

typedef struct {
    seine_kraken *database;
    _Atomic uint64_t *n_cells; /* for each node */
} inspection;

/* A thread counts alone, since most cells may be of a few taxa. */
typedef struct {
    uint64_t *n_cells;
    void *block;
} thread_state;

static seine_status count_block(const seine_iteration *at, seine_error *err) {
    const inspection *self = at->shared;
    thread_state *own = at->local;
    seine_context *context = self->database->context;
    const seine_hash_file *hash = &self->database->files.hash;
    uint32_t n_nodes = self->database->files.taxonomy.n_nodes;
    unsigned cell_bytes = seine_cell_bytes(&hash->shape);
    if (seine_should_stop(&context->group)) return seine_stopped(err);
    if (!own->block) own->block = malloc((size_t)BLOCK_CELLS * cell_bytes);
    if (!own->n_cells) own->n_cells = calloc(n_nodes, sizeof *own->n_cells);
    if (!own->block || !own->n_cells) return seine_no_memory(err);
    uint64_t first = at->item * BLOCK_CELLS,
             count = seine_min(BLOCK_CELLS, hash->shape.capacity - first);
    SEINE_TRY(seine_hash_file_read(hash, first, count, own->block, err));
    for (uint64_t i = 0; i < count; i++) {
        uint32_t node = seine_cell_taxon(&hash->shape, seine_cell_at(own->block, i, cell_bytes));
        if (node >= n_nodes) return seine_hash_file_refuse(hash, node, err);
        own->n_cells[node]++;
    }
    context->statistics.done_bytes += count * cell_bytes;
    seine_progress_tick(&context->statistics);
    return SEINE_OK;
}

static seine_status add_thread_counts(const seine_iteration *at, seine_status status,
                                      seine_error *err) {
    const inspection *self = at->shared;
    thread_state *own = at->local;
    (void)err;
    for (uint32_t node = 0; own->n_cells && node < self->database->files.taxonomy.n_nodes; node++)
        if (own->n_cells[node]) self->n_cells[node] += own->n_cells[node];
    free(own->n_cells);
    free(own->block);
    return status;
}

static seine_status make_report(seine_kraken *database, bool zero_counts, seine_report *report,
                                seine_error *err) {
    seine_context *context = database->context;
    const seine_kraken_files *files = &database->files;
    inspection self = {.database = database,
                       .n_cells = calloc(files->taxonomy.n_nodes, sizeof *self.n_cells)};
    if (!self.n_cells) return seine_no_memory(err);
    seine_loop loop = {.n_items = seine_div_up(files->hash.shape.capacity, BLOCK_CELLS),
                       .n_threads = context->n_threads,
                       .body = count_block,
                       .shared = &self,
                       .local_bytes = sizeof(thread_state),
                       .finish = add_thread_counts};
    seine_phase_begin(&context->statistics, SEINE_PHASE_COUNT, seine_hash_file_bytes(&files->hash));
    seine_status status = seine_parallel_for(&context->threads, &loop, err);
    seine_phase_end(&context->statistics);
    seine_buffer counts = {0};
    /* Node 0 has the empty cells. */
    for (uint32_t node = SEINE_ROOT_NODE; node < files->taxonomy.n_nodes; node++)
        if (self.n_cells[node])
            seine_buffer_add(&counts,
                             &(seine_node_counts){.node = node, .reads = self.n_cells[node]},
                             sizeof(seine_node_counts));
    if (!status) status = seine_buffer_check(&counts, err);
    if (!status)
        status =
            seine_report_make(&files->taxonomy, SEINE_ITEMS(seine_node_counts, counts),
                              SEINE_COUNT(seine_node_counts, counts), zero_counts, report, err);
    seine_buffer_free(&counts);
    free((void *)self.n_cells);
    return status;
}

static seine_status write_report(const seine_kraken *database, const seine_inspect_options *options,
                                 const seine_report *report, seine_error *err) {
    const char *path = options->output_path ? options->output_path : "-";
    seine_path_check check = {0};
    for (unsigned i = 0; i < SEINE_N_K2D_FILES; i++)
        seine_path_check_input(&check, database->files.paths[i]);
    seine_buffer text = {0};
    if (options->mpa_style)
        seine_report_print_mpa(report, &text);
    else
        seine_report_print(report, false, &text);
    seine_outputs outputs = seine_outputs_of(database->context);
    seine_status status = seine_open_outputs(&outputs, &check, &path, 1, NULL, err);
    if (!status) status = seine_outputs_write_text(&outputs, 0, &text, err);
    if (!status) status = seine_outputs_commit(&outputs, err);
    seine_outputs_close(&outputs);
    seine_buffer_free(&text);
    return status;
}

seine_status seine_kraken_inspect(seine_kraken *database, const seine_inspect_options *options,
                                  seine_error *err) {
    seine_context *context = database->context;
    SEINE_PUBLIC_CALL(context);
    bool root = seine_is_root(context);
    seine_report report = {0};
    if (options->table) *options->table = NULL;
    seine_status status =
        root ? make_report(database, options->zero_counts, &report, err) : SEINE_OK;
    if (!status && root && !options->table) status = write_report(database, options, &report, err);
    status = seine_all_agree(&context->group, status, err);
    if (!status) status = seine_all_make_cell_table(context, &report, options->table, err);
    seine_report_free(&report);
    return status;
}
