#include "src/profile/dictionary.h"

#include <stdlib.h>

#include "src/base/pages.h"

/* Each marker of each genome is an entry. A genome's entries start at a multiple of 64, and entry 0
 * ends a chain. */
enum { FIRST_ENTRY = 64, MOST_ENTRIES = 1 << 30, GROUP = 256, AHEAD = 16 };
/* The memory that it may take with any index, and an entry's share of that. */
enum { USUAL_BYTES = 256 << 20, ENTRY_BYTES = 24 };
/* The same for the entries that one sample has. */
enum { MOST_HITS_BYTES = 64 << 20, HIT_BYTES = 32 };

typedef struct {
    seine_genome_markers markers;
    uint32_t first_entry;
    /* The seine_shared_word of the genomes that share its markers, by their place in the
     * dictionary, among the entries before `n_compared`. The lock guards these two. */
    seine_buffer relatives;
    uint32_t n_compared;
} held_genome;

struct seine_dictionary {
    const seine_index *index;
    uint32_t capacity;
    /* A chained hash table, which is read while it grows. The entries that one sample has added
     * come before all older ones in a chain. */
    uint32_t *buckets, *next;
    seine_marker *markers;
    uint64_t *unique, *later_copies;
    held_genome *genomes;
    uint32_t *places; /* of each genome of the index among `genomes`, from 1 */

    pthread_mutex_t lock; /* guards the rest, and adding */
    uint32_t n_entries, n_genomes;
    uint64_t n_spare_bytes; /* for `relatives` */
    bool has_failed;
};

static size_t table_bytes(size_t capacity) {
    return capacity * (2 * sizeof(uint32_t) + sizeof(seine_marker)) + 2 * capacity / 8;
}

/* With a large index, this is as much as its Bloom filter takes. */
static uint64_t most_bytes(const seine_index *index, uint64_t n_markers) {
    uint64_t asked = index->context->options.memory_bytes;
    return seine_min(seine_max(USUAL_BYTES, n_markers / 2),
                     asked ? asked / 4 : index->context->host_bytes / 24);
}

seine_dictionary *seine_dictionary_create(const seine_index *index) {
    uint64_t n_genomes = seine_n_genomes(index), n_markers = seine_first_marker(index, n_genomes);
    uint64_t n_bytes = most_bytes(index, n_markers);
    uint64_t n_wanted = seine_min(n_markers + 64 * n_genomes, MOST_ENTRIES);
    size_t capacity = FIRST_ENTRY + seine_min(n_wanted, n_bytes / ENTRY_BYTES) / 64 * 64;
    seine_dictionary *self = malloc(sizeof *self);
    if (!self) return NULL;
    *self = (seine_dictionary){
        .index = index,
        .capacity = (uint32_t)capacity,
        .unique = seine_pages_alloc(table_bytes(capacity)),
        .genomes = calloc(seine_min(n_genomes + 1, capacity / 64), sizeof *self->genomes),
        .places = calloc(n_genomes + 1, sizeof *self->places),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .n_entries = FIRST_ENTRY,
        .n_spare_bytes = n_bytes - seine_min(n_bytes, table_bytes(capacity))};
    if (!self->unique || !self->genomes || !self->places) {
        seine_dictionary_destroy(self);
        return NULL;
    }
    self->later_copies = self->unique + capacity / 64;
    self->buckets = (uint32_t *)(self->later_copies + capacity / 64);
    self->next = self->buckets + capacity;
    self->markers = (seine_marker *)(self->next + capacity);
    return self;
}

void seine_dictionary_destroy(seine_dictionary *self) {
    if (!self) return;
    for (uint32_t i = 0; i < self->n_genomes; i++)
        seine_buffer_free(&self->genomes[i].relatives);
    seine_pages_free(self->unique, table_bytes(self->capacity));
    free(self->genomes);
    free(self->places);
    free(self);
}

static uint64_t hash_of(seine_marker marker) {
    return seine_sharing_hash(seine_marker_kmer(marker));
}

static uint32_t *bucket_of(const seine_dictionary *self, uint64_t hash) {
    return self->buckets + seine_reduce(hash, self->capacity);
}

static seine_status add_genome(const seine_iteration *at, seine_error *err) {
    seine_dictionary *self = at->shared;
    held_genome *genome = self->genomes + self->n_genomes + at->item;
    if (seine_should_stop(&self->index->context->group)) return seine_stopped(err);
    SEINE_TRY(seine_read_genome_markers(&genome->markers, self->index, at->local, err));
    uint32_t end = genome->first_entry + genome->markers.count;
    for (uint32_t entry = genome->first_entry; entry < end; entry++) {
        seine_marker later = self->markers[seine_min(entry + AHEAD, end - 1)];
        __builtin_prefetch(bucket_of(self, hash_of(later)), 1);
        uint32_t *bucket = bucket_of(self, hash_of(self->markers[entry]));
        self->next[entry] = __atomic_load_n(bucket, __ATOMIC_RELAXED);
        while (!__atomic_compare_exchange_n(bucket, self->next + entry, entry, true,
                                            __ATOMIC_RELEASE, __ATOMIC_RELAXED))
            continue;
    }
    return SEINE_OK;
}

static uint64_t entries_needed(const seine_dictionary *self, uint64_t genome) {
    return self->places[genome]
               ? 0
               : seine_round_up(seine_genome_of(self->index, genome)->n_markers, 64);
}

static bool has_room(const seine_dictionary *self, const uint64_t *genomes, size_t count) {
    uint64_t n_entries = self->n_entries;
    for (size_t i = 0; i < count; i++)
        n_entries += entries_needed(self, genomes[i]);
    return !self->has_failed && n_entries <= self->capacity;
}

static seine_status add_genomes(seine_dictionary *self, const uint64_t *genomes, size_t count,
                                seine_error *err) {
    seine_context *context = self->index->context;
    uint32_t n_genomes = self->n_genomes;
    for (const uint64_t *genome = genomes; genome < genomes + count; genome++) {
        uint32_t first = self->n_entries;
        self->n_entries += (uint32_t)entries_needed(self, *genome);
        if (self->n_entries == first) continue;
        self->genomes[n_genomes++] =
            (held_genome){.markers = {.number = *genome,
                                      .markers = self->markers + first,
                                      .unique = self->unique + first / 64,
                                      .later_copies = self->later_copies + first / 64},
                          .first_entry = first,
                          .n_compared = FIRST_ENTRY};
        self->places[*genome] = n_genomes;
    }
    seine_loop loop = {.n_items = n_genomes - self->n_genomes,
                       .n_threads = context->n_threads,
                       .body = add_genome,
                       .shared = self,
                       .local_bytes = sizeof(seine_buffer),
                       .finish = seine_free_local_buffer};
    seine_status status = seine_parallel_for(&context->threads, &loop, err);
    self->n_genomes = n_genomes;
    self->has_failed = status != SEINE_OK;
    return status;
}

typedef struct {
    uint32_t entry, query;
} hit;

/* Adds a hit for each entry in [first, end) that has the hash of one of a group of k-mers. Their
 * chains are followed a step at a time, so that many loads wait at once. */
static seine_status find_entries(const seine_dictionary *self, const uint64_t *kmers,
                                 uint32_t count, uint32_t first, uint32_t end, seine_buffer *hits,
                                 seine_error *err) {
    uint64_t hashes[GROUP];
    hit steps[GROUP] = {0};
    for (uint32_t i = 0; i < count; i++)
        __builtin_prefetch(bucket_of(self, hashes[i] = seine_sharing_hash(kmers[i])));
    for (uint32_t i = 0; i < count; i++)
        steps[i] = (hit){__atomic_load_n(bucket_of(self, hashes[i]), __ATOMIC_ACQUIRE), i};
    while (count) {
        uint32_t n_left = 0, n_hits = 0;
        for (uint32_t i = 0; i < count; i++) {
            hit step = steps[n_left] = steps[i];
            __builtin_prefetch(self->next + step.entry);
            __builtin_prefetch(self->markers + step.entry);
            n_left += step.entry >= first;
        }
        count = n_left;
        hit *room = (hit *)seine_buffer_room(hits, count * sizeof *room);
        if (!room) return seine_no_memory(err);
        for (uint32_t i = 0; i < count; i++) {
            hit step = room[n_hits] = steps[i];
            steps[i].entry = self->next[step.entry];
            if (step.entry < end)
                n_hits += hash_of(self->markers[step.entry]) == hashes[step.query];
        }
        hits->size += n_hits * sizeof *room;
    }
    return SEINE_OK;
}

/* Lists the hits of the sample's markers, but stops once they are over `most`. */
static seine_status find_sample(seine_dictionary_search *search, const seine_dictionary *self,
                                const seine_sample_counts *sample, uint64_t most,
                                seine_error *err) {
    size_t n_hits = search->hits.size = 0;
    for (uint32_t first = 0; first < sample->n_listed && n_hits <= most; first += GROUP) {
        const uint64_t *kmers = sample->kmers + first;
        SEINE_TRY(find_entries(self, kmers, (uint32_t)seine_min(sample->n_listed - first, GROUP),
                               FIRST_ENTRY, search->n_entries, &search->hits, err));
        hit *hits = SEINE_ITEMS(hit, search->hits);
        for (size_t i = n_hits, end = SEINE_COUNT(hit, search->hits); i < end; i++)
            if (seine_marker_kmer(self->markers[hits[i].entry]) == kmers[hits[i].query])
                hits[n_hits++] = (hit){hits[i].entry, first + hits[i].query};
        search->hits.size = n_hits * sizeof *hits;
    }
    return SEINE_OK;
}

static seine_found_markers found_of(const seine_dictionary_search *search,
                                    const held_genome *genome) {
    const uint32_t *n_before = search->n_before + genome->first_entry / 64;
    return (seine_found_markers){.places = search->found.places + *n_before,
                                 .counts = search->found.counts + *n_before,
                                 .count = n_before[seine_plane_words(genome->markers.count)] -
                                          *n_before};
}

/* No two hits have one entry, so a hit's place in their order is its rank in a bitset. */
static seine_status sort_hits(seine_dictionary_search *search, const seine_sample_counts *sample,
                              seine_error *err) {
    const hit *hits = SEINE_ITEMS(hit, search->hits);
    size_t n_hits = SEINE_COUNT(hit, search->hits), n_words = search->n_entries / 64 + 1;
    uint64_t *bits = (uint64_t *)seine_buffer_room(&search->bits, n_words * sizeof *bits);
    seine_marker_count *counts = (seine_marker_count *)seine_buffer_room(
        &search->memory, n_hits * sizeof *counts + (n_hits + n_words) * sizeof(uint32_t));
    if (!bits || !counts) return seine_no_memory(err);
    uint32_t *places = (uint32_t *)(counts + n_hits);
    search->found = (seine_found_markers){.places = places, .counts = counts};
    search->n_before = places + n_hits;
    memset(bits, 0, n_words * sizeof *bits);
    for (size_t i = 0; i < n_hits; i++)
        seine_set_bit(bits, hits[i].entry);
    search->found.count = seine_count_bits(bits, n_words, search->n_before);
    for (size_t i = 0; i < n_hits; i++) {
        uint32_t rank = seine_rank_of_bit(bits, search->n_before, hits[i].entry);
        places[rank] = hits[i].entry;
        counts[rank] = sample->counts[hits[i].query];
    }
    memset(bits, 0, n_words * sizeof *bits);
    for (uint32_t place = 0; place < search->n_genomes; place++) {
        const held_genome *genome = search->dictionary->genomes + place;
        seine_found_markers found = found_of(search, genome);
        for (uint32_t i = 0, first_entry = genome->first_entry; i < found.count; i++)
            found.places[i] -= first_entry;
    }
    return SEINE_OK;
}

static void forget_shared(seine_dictionary_search *search) {
    for (size_t i = 0; i < SEINE_COUNT(seine_buffer, search->shared); i++)
        seine_buffer_free(SEINE_ITEMS(seine_buffer, search->shared) + i);
    search->shared.size = 0;
}

seine_status seine_search_dictionary(seine_dictionary_search *search, seine_dictionary *self,
                                     const uint64_t *genomes, size_t n_genomes,
                                     const seine_sample_counts *sample, seine_error *err) {
    search->dictionary = NULL;
    if (!self || !n_genomes || !seine_is_small_sample(sample)) return SEINE_OK;
    pthread_mutex_lock(&self->lock);
    bool fits = has_room(self, genomes, n_genomes);
    seine_status status = fits ? add_genomes(self, genomes, n_genomes, err) : SEINE_OK;
    search->n_entries = self->n_entries;
    search->n_genomes = self->n_genomes;
    pthread_mutex_unlock(&self->lock);
    if (status || !fits) return status;

    uint64_t most_hits = seine_min(sample->most_unfiltered_bytes / 2, MOST_HITS_BYTES) / HIT_BYTES;
    SEINE_TRY(find_sample(search, self, sample, most_hits, err));
    if (SEINE_COUNT(hit, search->hits) > most_hits) return SEINE_OK;
    search->dictionary = self;
    forget_shared(search);
    for (uint32_t i = 0; i < search->n_genomes; i++)
        seine_buffer_add(&search->shared, &(seine_buffer){0}, sizeof(seine_buffer));
    SEINE_TRY(seine_buffer_check(&search->shared, err));
    return sort_hits(search, sample, err);
}

void seine_dictionary_search_free(seine_dictionary_search *search) {
    forget_shared(search);
    seine_buffer_free(&search->shared);
    seine_buffer_free(&search->memory);
    seine_buffer_free(&search->hits);
    seine_buffer_free(&search->bits);
}

static held_genome *held(const seine_dictionary_search *search, uint64_t genome) {
    return search->dictionary->genomes + search->dictionary->places[genome] - 1;
}

const seine_genome_markers *seine_dictionary_markers(const seine_dictionary_search *search,
                                                     uint64_t genome) {
    return &held(search, genome)->markers;
}

seine_found_markers seine_dictionary_found(const seine_dictionary_search *search, uint64_t genome) {
    return found_of(search, held(search, genome));
}

const seine_buffer *seine_dictionary_shared(const seine_dictionary_search *search,
                                            uint64_t genome) {
    return SEINE_ITEMS(seine_buffer, search->shared) + search->dictionary->places[genome] - 1;
}

static int by_word(const void *left, const void *right) {
    const seine_shared_word *a = left, *b = right;
    return (a->word > b->word) - (a->word < b->word);
}

static int by_genome_of_word(const void *word, const void *item) {
    const held_genome *genome = item;
    uint32_t entry = 64 * *(const uint32_t *)word;
    return entry < genome->first_entry ? -1 : entry >= genome->first_entry + genome->markers.count;
}

/* Adds to `relatives` what the entries from `first` on share with the genome. */
static seine_status compare(seine_dictionary_search *search, const seine_genome_markers *genome,
                            uint32_t first, seine_buffer *relatives, seine_error *err) {
    const seine_dictionary *self = search->dictionary;
    uint64_t kmers[GROUP], *bits = SEINE_ITEMS(uint64_t, search->bits);
    size_t n_before = SEINE_COUNT(seine_shared_word, *relatives);
    for (uint32_t marker = 0; marker < genome->count;) {
        uint32_t count = 0;
        while (count < GROUP && marker < genome->count)
            kmers[count++] = seine_marker_kmer(genome->markers[marker++]);
        search->hits.size = 0;
        SEINE_TRY(find_entries(self, kmers, count, first, search->n_entries, &search->hits, err));
        for (size_t i = 0; i < SEINE_COUNT(hit, search->hits); i++) {
            uint32_t entry = SEINE_ITEMS(hit, search->hits)[i].entry;
            if (!bits[entry / 64])
                seine_buffer_add(relatives, &(seine_shared_word){.word = entry / 64},
                                 sizeof(seine_shared_word));
            seine_set_bit(bits, entry);
        }
    }
    size_t n_added = SEINE_COUNT(seine_shared_word, *relatives) - n_before;
    if (!n_added) return seine_buffer_check(relatives, err);
    seine_shared_word *added = SEINE_ITEMS(seine_shared_word, *relatives) + n_before;
    qsort(added, n_added, sizeof *added, by_word);
    for (seine_shared_word *one = added; one < added + n_added; one++) {
        uint32_t word = one->word;
        const held_genome *other =
            bsearch(&word, self->genomes, search->n_genomes, sizeof *other, by_genome_of_word);
        *one = (seine_shared_word){.bits = bits[word],
                                   .word = word - other->first_entry / 64,
                                   .other = (uint32_t)(other - self->genomes)};
        bits[word] = 0;
    }
    return seine_buffer_check(relatives, err);
}

/* Takes the buffer, unless there is no room or another sample has compared as much meanwhile. */
static void keep_relatives(seine_dictionary *self, held_genome *genome, seine_buffer *relatives,
                           uint32_t n_compared) {
    pthread_mutex_lock(&self->lock);
    uint64_t n_spare_bytes = self->n_spare_bytes + genome->relatives.capacity;
    if (genome->n_compared < n_compared && relatives->capacity <= n_spare_bytes) {
        seine_buffer old = genome->relatives;
        self->n_spare_bytes = n_spare_bytes - relatives->capacity;
        genome->n_compared = n_compared;
        genome->relatives = *relatives;
        *relatives = old;
    }
    pthread_mutex_unlock(&self->lock);
}

static seine_status hand_out(seine_dictionary_search *search, const seine_buffer *relatives,
                             uint32_t label, seine_error *err) {
    for (size_t i = 0; i < SEINE_COUNT(seine_shared_word, *relatives); i++) {
        seine_shared_word word = SEINE_ITEMS(seine_shared_word, *relatives)[i];
        if (word.other >= search->n_genomes) break;
        seine_buffer *shared = SEINE_ITEMS(seine_buffer, search->shared) + word.other;
        word.other = label;
        seine_buffer_add(shared, &word, sizeof word);
        SEINE_TRY(seine_buffer_check(shared, err));
    }
    return seine_buffer_check(relatives, err);
}

seine_status seine_dictionary_note_shared(seine_dictionary_search *search, uint64_t number,
                                          uint32_t label, seine_error *err) {
    seine_dictionary *self = search->dictionary;
    held_genome *genome = held(search, number);
    seine_buffer relatives = {0};
    pthread_mutex_lock(&self->lock);
    uint32_t n_compared = genome->n_compared;
    seine_buffer_add(&relatives, genome->relatives.data, genome->relatives.size);
    pthread_mutex_unlock(&self->lock);
    bool is_behind = n_compared < search->n_entries;
    seine_status status =
        is_behind ? compare(search, &genome->markers, n_compared, &relatives, err) : SEINE_OK;
    if (!status) status = hand_out(search, &relatives, label, err);
    if (!status && is_behind) keep_relatives(self, genome, &relatives, search->n_entries);
    seine_buffer_free(&relatives);
    return status;
}
