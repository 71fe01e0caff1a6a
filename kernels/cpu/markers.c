/* The CPU backend's marker table. */
#include <string.h>

#include "kernels/chains/walk.h"
#include "kernels/cpu/tasks.h"
#include "src/base/clock.h"

static void extract(seine_stream *stream, const seine_kmers *kmers, const seine_extract_job *job) {
    double began = seine_seconds();
    stream->device->simd->extract_markers(kmers, job);
    stream->kernel_seconds += seine_seconds() - began;
}

static void prepare_loci(const seine_preparation *job) {
    uint32_t n_loci = job->genome.n_loci, *slots = seine_slots(job->genome);
    memset(slots, 0xFF, seine_n_slots(n_loci) * sizeof *slots);
    for (uint32_t i = 0; i < n_loci; i++)
        job->genome.loci[i] = seine_locus_of(job->markers[i]);
    /* Backwards, so that each slot ends with its least entry. */
    for (uint32_t i = n_loci; i--;) {
        uint32_t hash = seine_seed_hash(job->genome.loci[i], n_loci);
        slots[seine_seed_slot(hash, n_loci)] = seine_seed_entry(hash, i, n_loci);
    }
}

__attribute__((flatten)) static void chain_pair(const seine_chain_pair *pair,
                                                seine_chain_sums *sums) {
    walk_room room = {0};
    for (uint32_t leg = 0; leg < count_legs(pair->genomes[0].n_loci); leg++)
        walk_first_genome(*pair, leg, &room, sums);
    for (uint32_t leg = 0; leg < count_legs(pair->genomes[1].n_loci); leg++)
        walk_second_genome(*pair, leg, &room, sums);
}

static void prepare(seine_stream *stream, const seine_preparation *jobs, uint32_t n_genomes) {
    double began = seine_seconds();
    for (uint32_t i = 0; i < n_genomes; i++)
        prepare_loci(jobs + i);
    stream->kernel_seconds += seine_seconds() - began;
}

static void chain(seine_stream *stream, const seine_chain_pair *pairs, uint32_t n_pairs,
                  seine_chain_sums *sums) {
    double began = seine_seconds();
    for (uint32_t i = 0; i < n_pairs; i++)
        chain_pair(pairs + i, sums + i);
    stream->kernel_seconds += seine_seconds() - began;
}

const seine_marker_table seine_cpu_markers = {
    .extract = extract, .prepare = prepare, .chain = chain};
