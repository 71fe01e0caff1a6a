/* A Kraken 2 table while it is built: ordered linear probing (Amble and Knuth, 1974), which keeps
 * each run of slots sorted by home cell and key. The layout then depends only on what was inserted,
 * however many threads did it and in whatever order. */
#ifndef SEINE_MATH_ORDERED_TABLE_H
#define SEINE_MATH_ORDERED_TABLE_H

#include "kernels/math/kraken.h"
#include "kernels/math/slots.h"
#include "kernels/math/taxa.h"

/* At the highest load that is allowed, 0.9, a run this long has a chance under 1e-100. */
enum { SEINE_RUN_MARGIN = 1 << 16 };

/* A slot has the number of its home slot above a cell of 32 bits, and 0 is empty. The slots are for
 * cells [first, first + count) and a margin on each side. The margin before them is filled too,
 * because its last run may reach into the range. So a range needs nothing from its neighbours. */
typedef struct {
    seine_table_shape shape;
    uint64_t min_hash;
    uint64_t first, count; /* with both margins, under 2^32 */
    uint64_t margin;       /* at most the capacity */
    uint64_t *slots;
    const seine_taxon_node *nodes;
} seine_ordered_table;

SEINE_INLINE uint64_t seine_ordered_slots(const seine_ordered_table *table) {
    return table->count + 2 * table->margin;
}

/* The first home slot of a hash. Each further one lies a capacity later. Only those before
 * margin + count are in use. */
SEINE_INLINE uint64_t seine_ordered_home(const seine_ordered_table *table, uint64_t hash) {
    uint64_t capacity = table->shape.capacity;
    uint64_t slot = seine_home_cell(&table->shape, hash) + table->margin + capacity - table->first;
    slot -= slot >= capacity ? capacity : 0;
    return slot >= capacity ? slot - capacity : slot;
}

SEINE_INLINE uint64_t seine_ordered_entry(const seine_table_shape *shape, uint64_t home,
                                          uint64_t hash, uint32_t taxon) {
    return home << 32 | seine_cell_key(shape, hash) << shape->value_bits | taxon;
}

/* A slot's home and key only ever fall, so an entry that has passed a slot never belongs there. If
 * the table is overfull, an entry may be lost, and the last slot is then occupied. */
SEINE_INLINE void seine_ordered_insert(const seine_ordered_table *table, uint64_t entry) {
    const seine_table_shape *shape = &table->shape;
    uint64_t at = entry >> 32, end = seine_ordered_slots(table);
    uint64_t held = seine_read_slot(table->slots + at);
    for (;;) {
        uint64_t wanted = held, moving = entry;
        if (!held || held >> shape->value_bits > entry >> shape->value_bits) {
            wanted = entry;
            moving = held;
        } else if (held >> shape->value_bits == entry >> shape->value_bits) {
            uint32_t taxon = seine_cell_taxon(shape, held);
            wanted = held - taxon +
                     seine_common_ancestor(table->nodes, taxon, seine_cell_taxon(shape, entry));
            moving = 0;
        }
        uint64_t found = wanted == held ? held : seine_swap_slot(table->slots + at, held, wanted);
        if (found != held) {
            held = found;
            continue;
        }
        if (!moving || ++at == end) return;
        entry = moving;
        held = seine_read_slot(table->slots + at);
    }
}

/* A look-up stops at the first cell with its key, so a cell also answers for the later entries with
 * that key whose probes pass it. */
SEINE_INLINE uint32_t seine_final_cell(const seine_ordered_table *table, uint64_t at) {
    const seine_table_shape *shape = &table->shape;
    uint32_t cell = (uint32_t)table->slots[at];
    for (uint64_t later = at + 1; later < seine_ordered_slots(table); later++) {
        uint64_t other = table->slots[later];
        if (!other || other >> 32 > at) break;
        if (((uint32_t)other ^ cell) >> shape->value_bits) continue;
        uint32_t taxon = seine_cell_taxon(shape, cell);
        cell = cell - taxon +
               seine_common_ancestor(table->nodes, taxon, seine_cell_taxon(shape, other));
    }
    return cell;
}

#endif
