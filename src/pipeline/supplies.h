/* What a run of the pipeline uses again and again, for each route. Needs the pipeline's lock. */
#ifndef SEINE_PIPELINE_SUPPLIES_H
#define SEINE_PIPELINE_SUPPLIES_H

#include "src/pipeline/device_plan.h"
#include "src/stages/task.h"

typedef struct {
    seine_text_route route;
    seine_chunk_pool chunks;
    seine_chunk_pool mates; /* large ones, for the second mates that other ranks send */
    seine_batch *batches;
    /* Those that have worked on batches keep large buffers, which the others do without. */
    seine_worker *workers, *helpers;
    unsigned n_working;
} seine_stock;

/* Its buffers are made by the first feed that takes it. */
typedef struct {
    seine_decode_buffers *buffers;
    bool is_taken;
} seine_decode_slot;

/* Must not move. */
typedef struct {
    const seine_consumer *consumer;
    seine_device cpu;
    seine_allocator host_allocator;
    seine_stock host, device;
    seine_device_plan plan;
    seine_decode_slot slots[SEINE_MOST_DEVICE_FILES];
    seine_wake wake;
} seine_supplies;

void seine_supplies_init(seine_supplies *supplies, const seine_consumer *consumer);
/* All that was taken must be back. */
void seine_supplies_free(seine_supplies *supplies);

static inline seine_stock *seine_stock_of(seine_supplies *supplies, const seine_text_route *route) {
    return route->on_device ? &supplies->device : &supplies->host;
}

/* Takes `count` slots, or none. */
bool seine_decode_slots_take(seine_supplies *supplies, unsigned count, seine_decode_slot **taken);

/* Null when out of memory. */
seine_worker *seine_worker_take(seine_supplies *supplies, seine_stock *stock, bool for_batch);
void seine_worker_return(seine_supplies *supplies, seine_worker *worker, bool for_batch);
/* Empty; null when out of memory. */
seine_batch *seine_batch_take(seine_supplies *supplies, seine_stock *stock);
void seine_batch_release_chunks(seine_batch *batch);
void seine_batch_return(seine_supplies *supplies, seine_batch *batch);

#endif
