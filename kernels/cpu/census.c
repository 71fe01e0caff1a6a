/* The CPU backend's census table. It waits on memory, so each loop fetches ahead. */
#include <string.h>

#include "kernels/cpu/tasks.h"

enum { AHEAD = 16 };

static uint32_t insert_key(const seine_census *census, uint64_t key, uint32_t place) {
    for (;; place = seine_census_next(census, place)) {
        uint64_t there = __atomic_load_n(census->keys + place, __ATOMIC_RELAXED);
        if (!there && __atomic_compare_exchange_n(census->keys + place, &there, key, false,
                                                  __ATOMIC_RELAXED, __ATOMIC_RELAXED))
            return place;
        if (there == key) return place;
    }
}

static void insert(seine_stream *stream, const seine_census *census, const uint64_t *keys,
                   uint32_t count, uint32_t *places) {
    double began = seine_seconds();
    for (uint32_t i = 0; i < count + AHEAD; i++) {
        if (i < count) {
            places[i] = seine_census_home(census, keys[i]);
            __builtin_prefetch(census->keys + places[i], 1);
        }
        if (i >= AHEAD) places[i - AHEAD] = insert_key(census, keys[i - AHEAD], places[i - AHEAD]);
    }
    stream->kernel_seconds += seine_seconds() - began;
}

static void sight(seine_stream *stream, const seine_kmers *kmers, const seine_sight_job *job) {
    double began = seine_seconds();
    uint32_t n_windows = 0, count = *job->sightings.count;
    for (uint32_t record = 0; record < job->n_units * job->n_mates; record++)
        n_windows += seine_record_windows(job->begins + record);
    *job->n_windows = n_windows;
    const uint32_t *unit = job->begins;
    for (uint32_t i = 0; i < count && count <= job->sightings.capacity; i++) {
        while (unit[job->n_mates] <= job->markers[i].position)
            unit += job->n_mates;
        job->sightings.items[i] = seine_sighting_of(
            job->markers[i], seine_fragment_bit(kmers, unit, job->n_mates, job->is_part));
    }
    stream->kernel_seconds += seine_seconds() - began;
}

/* A group's keys are fetched, then found while their slots are fetched, then counted. */
static void count_group(const seine_census *census, const seine_sighting *group, uint32_t size) {
    uint32_t places[4 * AHEAD];
    for (uint32_t i = 0; i < size; i++) {
        places[i] = seine_census_home(census, seine_sighting_key(group[i]));
        __builtin_prefetch(census->keys + places[i]);
    }
    for (uint32_t i = 0; i < size; i++) {
        places[i] = seine_census_find(census, seine_sighting_key(group[i]), places[i]);
        if (places[i] != SEINE_NO_SLOT) __builtin_prefetch(census->slots + places[i], 1);
    }
    for (uint32_t i = 0; i < size; i++) {
        if (places[i] == SEINE_NO_SLOT) continue;
        seine_slot *slot = census->slots + places[i];
        if (!(__atomic_load_n(&slot->fragments, __ATOMIC_RELAXED) & group[i].fragment))
            __atomic_fetch_or(&slot->fragments, group[i].fragment, __ATOMIC_RELAXED);
        __atomic_fetch_add(&slot->n_sightings, 1, __ATOMIC_RELAXED);
    }
}

static void count(seine_stream *stream, const seine_census *census,
                  const seine_sightings *sightings) {
    double began = seine_seconds();
    uint32_t total = *sightings->count;
    for (uint32_t i = 0; i < total && total <= sightings->capacity; i += 4 * AHEAD)
        count_group(census, sightings->items + i, (uint32_t)seine_min(total - i, 4 * AHEAD));
    stream->kernel_seconds += seine_seconds() - began;
}

static seine_slot *slot_at(const seine_census *census, seine_roll roll, uint64_t i) {
    if (i + 2 * AHEAD < roll.count) __builtin_prefetch(census->slots + roll.places[i + 2 * AHEAD]);
    return census->slots + roll.places[i];
}

static void tally(seine_stream *stream, const seine_census *census, const seine_roll *rolls,
                  uint32_t n_rolls, seine_spectrum *spectra) {
    double began = seine_seconds();
    memset(spectra, 0, n_rolls * sizeof *spectra);
    for (uint32_t r = 0; r < n_rolls; r++) {
        for (uint64_t i = 0; i < rolls[r].count; i++) {
            const seine_slot *slot = slot_at(census, rolls[r], i);
            spectra[r].counts[slot->fragments ? seine_popcount32(slot->fragments) : 0] +=
                !slot->holder;
        }
    }
    stream->kernel_seconds += seine_seconds() - began;
}

static void claim(seine_stream *stream, const seine_census *census, seine_roll roll,
                  uint32_t holder) {
    (void)stream;
    for (uint64_t i = 0; i < roll.count; i++) {
        seine_slot *slot = slot_at(census, roll, i);
        slot->holder = seine_claimed(slot->holder, holder);
    }
}

static void gather(seine_stream *stream, const seine_census *census, seine_roll roll,
                   seine_slot *slots) {
    (void)stream;
    for (uint64_t i = 0; i < roll.count; i++)
        slots[i] = *slot_at(census, roll, i);
}

const seine_census_table seine_cpu_census = {.insert = insert,
                                             .sight = sight,
                                             .count = count,
                                             .tally = tally,
                                             .claim = claim,
                                             .gather = gather};
