/* What a backend does with a census. Several streams may insert, or count, at once. */
#ifndef SEINE_BACKEND_CENSUS_H
#define SEINE_BACKEND_CENSUS_H

#include "kernels/backend/device.h"
#include "kernels/math/census.h"

/* A batch's sightings. If there are more than the capacity, the kernels do nothing with them. */
typedef struct {
    seine_sighting *items;
    const uint32_t *count;
    uint32_t capacity;
} seine_sightings;

typedef struct {
    const seine_marker *markers; /* as many as the sightings, from `extract` */
    const uint32_t *begins;      /* see seine_layout_job */
    uint32_t n_units, n_mates;
    bool is_part; /* of a record that is too long to be a read */
    seine_sightings sightings;
    uint32_t *n_windows; /* out: the sum of seine_record_windows */
} seine_sight_job;

typedef struct {
    /* Gives each key's slot. The table must never fill. */
    void (*insert)(seine_stream *, const seine_census *, const uint64_t *keys, uint32_t count,
                   uint32_t *places);
    /* Gives each marker its fragment's bit. */
    void (*sight)(seine_stream *, const seine_kmers *, const seine_sight_job *);
    void (*count)(seine_stream *, const seine_census *, const seine_sightings *);
    /* Writes each roll's spectrum, of the markers that have no holder. */
    void (*tally)(seine_stream *, const seine_census *, const seine_roll *rolls, uint32_t n_rolls,
                  seine_spectrum *spectra);
    /* Gives the roll's markers this holder, or marks those that have one. 0 takes all away. */
    void (*claim)(seine_stream *, const seine_census *, seine_roll roll, uint32_t holder);
    void (*gather)(seine_stream *, const seine_census *, seine_roll roll, seine_slot *slots);
} seine_census_table;

SEINE_INLINE uint32_t seine_claimed(uint32_t old, uint32_t holder) {
    return old && holder ? old | SEINE_HELD_TWICE : holder;
}

#endif
