#include "src/classify/classifier.h"

#include <stdlib.h>

#include "src/base/text.h"
#include "src/classify/look_ups.h"
#include "src/index/index.h"

/* With less beside the table, a GPU leaves inflating and scanning to the host. */
static const uint64_t DEVICE_ROUTE_BYTES = 4ULL << 30;
enum { LEAST_TURN_CELLS = 4096 };

static const char *const PLACE_NAMES[] = {"replicated", "sharded", "turns"};

/* What a rank's backend has left for the table. On the CPU that is host memory. */
static uint64_t room_for_table(const seine_classifier *self) {
    const seine_context *context = self->context;
    const seine_allocator *allocator = &context->allocator;
    uint64_t cap = allocator->cap_bytes;
    if (!seine_has_device_memory(context) && context->options.memory_bytes)
        cap = seine_min(cap, context->options.memory_bytes);
    uint64_t taken =
        allocator->bytes_in_use + seine_shard_loader_bytes(context) + seine_look_up_bytes(context) +
        seine_counted_work_bytes(allocator, self->files->inputs[SEINE_TAXO_K2D].size_bytes +
                                                self->files->taxonomy.n_nodes);
    return cap - seine_min(taken, cap);
}

/* Every sweep reads the whole table, so most of the room goes to the look-ups that wait for one.
 * Each turn is a pass over those. That costs a GPU little, so it takes small turns, but its text
 * needs a share. A CPU leaves a share to the page cache. */
static void plan_turns(seine_classifier *self, uint64_t room) {
    bool on_gpu = seine_has_device_memory(self->context);
    uint64_t turn_bytes = room / (on_gpu ? 16 : 4);
    self->text_bytes = on_gpu ? room / 5 : 0;
    self->backlog_bytes = room - turn_bytes - (on_gpu ? self->text_bytes : room / 4);
    self->turn_cells =
        seine_max(turn_bytes / seine_cell_bytes(&self->files->hash.shape), LEAST_TURN_CELLS);
}

static void say_choice(const seine_classifier *self, uint64_t room) {
    seine_context *context = self->context;
    const seine_hash_file *file = &self->files->hash;
    seine_size_text size = seine_format_size(seine_hash_file_bytes(file));
    const char *memory = seine_has_device_memory(context) ? "GPU" : "host";
    if (self->place == SEINE_TABLE_REPLICATED)
        seine_say(context, SEINE_NOTE, "placement replicated: the table of %s fits in %s memory",
                  size.text, memory);
    else if (self->place == SEINE_TABLE_SHARDED)
        seine_say(context, SEINE_NOTE, "placement sharded: %d ranks share the table of %s",
                  context->comm->size, size.text);
    else
        seine_say(context, SEINE_NOTE,
                  "placement turns: the table of %s does not fit in %s of %s memory, so it is read "
                  "in %llu parts for every %s of look-ups",
                  size.text, seine_format_size(room).text, memory,
                  (unsigned long long)seine_div_up(file->shape.capacity, self->turn_cells),
                  seine_format_size(self->backlog_bytes).text);
}

static seine_status all_choose_place(seine_classifier *self, seine_tier own, seine_error *err) {
    seine_context *context = self->context;
    const seine_hash_file *file = &self->files->hash;
    uint64_t room = room_for_table(self);
    uint64_t whole = seine_hash_file_bytes(file) + SEINE_SHARD_SLACK_BYTES;
    uint64_t shard = own.count * seine_cell_bytes(&file->shape) + SEINE_SHARD_SLACK_BYTES +
                     seine_sharded_look_up_bytes(context);
    enum { WHOLE, WHOLE_AND_TEXT, SHARD, N_WAYS };
    uint32_t fits[N_WAYS] = {
        [WHOLE] = whole <= room,
        [WHOLE_AND_TEXT] =
            whole + seine_counted_work_bytes(&context->allocator, DEVICE_ROUTE_BYTES) <= room,
        [SHARD] = seine_has_peers(context) && shard <= room};
    seine_all_least(&context->group, fits, N_WAYS);
    seine_placement asked = context->options.placement;
    if (asked == SEINE_PLACE_AUTO)
        self->place = fits[SHARD] && !fits[WHOLE_AND_TEXT] ? SEINE_TABLE_SHARDED
                      : fits[WHOLE]                        ? SEINE_TABLE_REPLICATED
                                                           : SEINE_TABLE_IN_TURNS;
    else if (asked == SEINE_PLACE_SHARDED && seine_has_peers(context))
        self->place = SEINE_TABLE_SHARDED;
    else if (asked == SEINE_PLACE_SHARDED || asked == SEINE_PLACE_REPLICATED)
        self->place = SEINE_TABLE_REPLICATED;
    else
        self->place = SEINE_TABLE_IN_TURNS;
    if (self->place == SEINE_TABLE_SHARDED && fits[SHARD])
        SEINE_TRY(seine_all_map_whole_table(&self->table, err));
    if (self->table.mapped.mapping) self->place = SEINE_TABLE_REPLICATED;
    context->statistics.placement = PLACE_NAMES[self->place];
    plan_turns(self, room);
    if (asked == SEINE_PLACE_AUTO && seine_is_root(context)) say_choice(self, room);
    if (self->place == SEINE_TABLE_IN_TURNS || self->table.mapped.mapping ||
        fits[self->place == SEINE_TABLE_SHARDED ? SHARD : WHOLE])
        return SEINE_OK;
    return seine_fail_as(SEINE_NO_MEMORY, err,
                         "the table of %s does not fit %s in the %s that a rank has for it; "
                         "--placement auto would read it in turns or share it among the ranks",
                         seine_format_size(seine_hash_file_bytes(file)).text,
                         PLACE_NAMES[self->place], seine_format_size(room).text);
}

static seine_status load(seine_classifier *self, seine_tier own, seine_error *err) {
    seine_context *context = self->context;
    if (seine_has_device_memory(context)) {
        size_t size = self->files->inputs[SEINE_TAXO_K2D].size_bytes;
        SEINE_TRY(
            seine_memory_alloc(&context->allocator, &self->taxonomy, size, SEINE_FOR_INDEX, err));
        seine_copy(context->stream, self->taxonomy.at, self->files->taxonomy.header, size);
        SEINE_TRY(seine_wait(&context->allocator, context->stream, err));
    }
    if (self->place == SEINE_TABLE_IN_TURNS) return SEINE_OK;
    if (self->place == SEINE_TABLE_SHARDED)
        return seine_load_shard(&self->table, own.first, own.count, err);
    return seine_load_shard(&self->table, 0, own.n_blocks, err);
}

static seine_status all_place_and_load(seine_classifier *self, seine_error *err) {
    seine_context *context = self->context;
    const seine_kraken_files *files = self->files;
    const uint64_t facts[] = {files->hash.shape.capacity, files->hash.n_occupied,
                              files->taxonomy.n_nodes, files->params.k, files->params.l};
    SEINE_TRY(seine_all_check_same(&context->group, facts, sizeof facts, "databases", err));
    seine_tier own =
        seine_shard_of(files->hash.shape.capacity, context->comm->rank, context->comm->size);
    SEINE_TRY(all_choose_place(self, own, err));
    return seine_all_agree(&context->group, load(self, own, err), err);
}

seine_status seine_all_load_classifier(seine_context *context, const seine_kraken_files *files,
                                       seine_classifier **classifier, seine_error *err) {
    seine_classifier *self;
    *classifier = NULL;
    SEINE_TRY(seine_all_alloc(&context->group, 1, sizeof *self, (void *)&self, err));
    *self = (seine_classifier){.context = context,
                               .files = files,
                               .table = {.context = context, .files = files, .is_resident = true}};
    seine_status status = all_place_and_load(self, err);
    if (status)
        seine_classifier_free(self);
    else
        *classifier = self;
    return status;
}

void seine_classifier_free(seine_classifier *self) {
    if (!self) return;
    seine_shard_loader_free(&self->table);
    seine_memory_free(&self->context->allocator, &self->taxonomy);
    free(self);
}
