/* The kernels of a sharded filter, with no transfer: one device routes for 8 ranks and serves all.
 */
#include "bench/resident.h"

enum { N_RANKS = 8, MOST_POSITIONS = SEINE_GROUP_SYMBOLS << 15 };

typedef struct {
    seine_kmers kmers;
    seine_buckets buckets;
    uint32_t counts[N_RANKS * SEINE_COUNT_STRIDE];
} routed;

static void route(const seine_resident *self) {
    const routed *job = self->argument;
    self->context->backend->memory->fill(self->context->stream, job->buckets.counts, 0,
                                         sizeof job->counts);
    self->context->backend->routing->main.route(self->context->stream, &self->index->filter,
                                                &job->kmers, &job->buckets);
}

static void serve(const seine_resident *self, bool inserts) {
    const routed *job = self->argument;
    const seine_tier_routing *routing = &self->context->backend->routing->main;
    for (size_t rank = 0; rank < N_RANKS; rank++) {
        size_t first = rank * job->buckets.capacity, count = job->counts[rank * SEINE_COUNT_STRIDE];
        const seine_run *runs = (const seine_run *)job->buckets.items + first;
        routing->serve(self->context->stream, &self->index->filter, runs, count,
                       inserts ? NULL : (seine_answer *)job->buckets.answers + first);
    }
}

static void insert(const seine_resident *self) { serve(self, true); }

static void query(const seine_resident *self) {
    const routed *job = self->argument;
    serve(self, false);
    self->context->backend->routing->place(self->context->stream, &job->buckets, self->hits.at,
                                           self->hits.at);
}

static seine_status make_buckets(seine_resident *self, routed *job, uint32_t capacity,
                                 seine_error *err) {
    size_t n_items = (size_t)N_RANKS * capacity;
    SEINE_TRY(
        seine_resident_small(self,
                             sizeof job->counts + n_items * (sizeof(seine_run) + sizeof(uint32_t) +
                                                             sizeof(seine_answer)),
                             err));
    seine_run *runs = (seine_run *)((char *)self->small.at + sizeof job->counts);
    uint32_t *positions = (uint32_t *)(runs + n_items);
    job->buckets = (seine_buckets){.items = runs,
                                   .positions = positions,
                                   .answers = positions + n_items,
                                   .counts = self->small.at,
                                   .n_ranks = N_RANKS,
                                   .capacity = capacity};
    route(self);
    return seine_resident_copy(self, job->counts, job->buckets.counts, sizeof job->counts, err);
}

seine_status seine_bench_routing(seine_resident *self, const char *setting, seine_error *err) {
    routed job = {.kmers = self->kmers};
    job.kmers.n_positions = seine_min(job.kmers.n_positions, MOST_POSITIONS);
    self->argument = &job;
    /* Buckets with no room only count. */
    SEINE_TRY(make_buckets(self, &job, 0, err));
    uint64_t most = 0, n_kmers, n_hits;
    for (size_t rank = 0; rank < N_RANKS; rank++)
        most = seine_max(most, job.counts[rank * SEINE_COUNT_STRIDE]);
    SEINE_TRY(make_buckets(self, &job, (uint32_t)most, err));

    double routing, inserting, querying;
    self->context->backend->memory->fill(self->context->stream, self->hits.at, 0,
                                         self->hits.size_bytes);
    SEINE_TRY(seine_resident_time(self, route, &routing, err));
    SEINE_TRY(seine_resident_time(self, query, &querying, err));
    SEINE_TRY(seine_resident_time(self, insert, &inserting, err));
    SEINE_TRY(seine_resident_count(self, job.kmers.starts, job.kmers.n_positions, &n_kmers, err));
    SEINE_TRY(seine_resident_count(self, self->hits.at, job.kmers.n_positions, &n_hits, err));
    if (n_hits != n_kmers) return seine_bench_wrong(err, "a routed k-mer was not found");
    double giga = 1e-9 * (double)n_kmers;
    seine_bench_row(self->bench, giga / routing, "G k-mers/s", 0, "route: %s", setting);
    seine_bench_row(self->bench, giga / inserting, "G k-mers/s", 0, "insert routed: %s", setting);
    seine_bench_row(self->bench, giga / querying, "G k-mers/s", 0, "query routed: %s", setting);
    return SEINE_OK;
}
