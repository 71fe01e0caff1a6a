/* Kraken 2's minimizers and look-ups, in loops that the compiler turns into vector code. */
#include "kernels/cpu/level/level.h"
#include "kernels/kraken/letters.h"

/* A stretch has too few tokens for a run to be too long. */
enum { STRETCH_TOKENS = 192, MOST_WIDTH = 64, WORD_BASES = 32, BLOCK_TOKENS = 64 };

typedef struct {
    const seine_scan_job *job;
    seine_lmer_order order;
    int64_t ranks[STRETCH_TOKENS + MOST_WIDTH];
    int64_t least[1 + STRETCH_TOKENS]; /* of each token, from 1 on */
} scanner;

/* The same 32 bases with the first in the highest bits. */
SEINE_INLINE uint64_t reversed(uint64_t bases) { return ~seine_reverse_complement(bases, 64); }

/* Packed bases have the first in the lowest bits, so inverted they are the reverse complement. */
SEINE_INLINE void rank_lmers(scanner *self, uint32_t position, uint32_t count) {
    const seine_lmer_order order = self->order;
    uint64_t unused_bits = 64 - 2 * self->job->params.l;
    uint64_t here = seine_window(&self->job->bases, position, SEINE_DNA_BITS);
    for (uint32_t done = 0; done < count; done += WORD_BASES) {
        uint64_t next =
            seine_window(&self->job->bases, position + done + WORD_BASES, SEINE_DNA_BITS);
        uint64_t high = reversed(here), low = reversed(next);
        int64_t *ranks = self->ranks + done;
        for (uint64_t i = 0; i < WORD_BASES; i++) {
            uint64_t forward = (high << 2 * i | low >> 1 >> (63 - 2 * i)) >> unused_bits;
            uint64_t reverse = ~(here >> 2 * i | next << 1 << (63 - 2 * i));
            ranks[i] = seine_lmer_rank(&order, forward, reverse);
        }
        here = next;
    }
}

/* Fills `least` for a block of tokens, and gives a bit for each that differs from the last. */
SEINE_INLINE uint64_t find_changes(scanner *self, uint32_t first, uint32_t width) {
    const int64_t *restrict ranks = self->ranks + first;
    int64_t *restrict least = self->least + first;
    uint64_t changes = 0;
    for (uint64_t i = 0; i < BLOCK_TOKENS; i++)
        least[i + 1] = ranks[i];
    for (uint64_t later = 1; later < width; later++)
        for (uint64_t i = 0; i < BLOCK_TOKENS; i++)
            least[i + 1] = ranks[i + later] < least[i + 1] ? ranks[i + later] : least[i + 1];
    for (uint64_t i = 0; i < BLOCK_TOKENS; i++)
        changes |= (uint64_t)(least[i] != least[i + 1]) << i;
    return changes;
}

SEINE_INLINE uint32_t scan_stretch(scanner *self, uint32_t position, uint32_t n_tokens,
                                   uint32_t width, uint64_t *words, uint8_t *lengths) {
    uint64_t flags = self->order.toggle_mask | SEINE_RUN_IS_PENDING | SEINE_RUN_STARTS_GROUP;
    uint32_t n_later = 0, last_begin = 0;
    rank_lmers(self, position, n_tokens + width - 1);
    for (uint32_t first = 0; first < n_tokens; first += BLOCK_TOKENS) {
        uint64_t changes = find_changes(self, first, width) &
                           seine_low_bits((unsigned)seine_min(n_tokens - first, BLOCK_TOKENS));
        if (!first) {
            words[0] = (uint64_t)self->least[1] ^ flags;
            changes &= ~1ULL;
        }
        for (; changes; changes &= changes - 1) {
            uint32_t begin = first + seine_lowest_bit(changes);
            lengths[n_later++] = (uint8_t)(begin - last_begin);
            words[n_later] = (uint64_t)self->least[begin + 1] ^ flags;
            last_begin = begin;
        }
    }
    lengths[n_later] = (uint8_t)(n_tokens - last_begin);
    return n_later + 1;
}

/* Vector code takes the stretches of DNA that have no ambiguous letter. */
static uint32_t scan_tokens(scanner *self, const seine_frame_letters *frame, uint32_t begin,
                            uint32_t end, uint64_t *words, uint8_t *lengths) {
    const seine_kraken_params params = self->job->params;
    uint32_t width = params.k - params.l + 1, n_runs = 0;
    if (!params.is_dna || width > MOST_WIDTH)
        return seine_find_runs(&params, frame, begin, end, words, lengths);
    for (uint32_t at = begin; at < end; at += STRETCH_TOKENS) {
        uint32_t count = (uint32_t)seine_min(end - at, STRETCH_TOKENS);
        uint32_t position = frame->position + at, first = n_runs;
        if (LEVEL(count_bits)(frame->gaps, position, position + count + params.k - 1))
            n_runs +=
                seine_find_runs(&params, frame, at, at + count, words + first, lengths + first);
        else if (width == SEINE_SHORT_WINDOW) /* as a constant, the window stays in registers */
            n_runs += scan_stretch(self, position, count, SEINE_SHORT_WINDOW, words + first,
                                   lengths + first);
        else
            n_runs += scan_stretch(self, position, count, width, words + first, lengths + first);
        if (first) seine_join_groups(words, 0, first, n_runs);
    }
    return n_runs;
}

uint32_t LEVEL(find_frame_runs)(const seine_scan_job *job, uint32_t frame, uint32_t begin,
                                uint32_t end, uint64_t *words, uint8_t *lengths) {
    scanner self = {.job = job, .order = seine_lmer_order_of(&job->params)};
    seine_frame_letters letters = seine_scanned_frame(job, frame);
    return scan_tokens(&self, &letters, begin, end, words, lengths);
}

void LEVEL(mask_records)(const seine_scan_job *job) {
    const uint32_t *position = job->positions;
    for (uint32_t fragment = 0; fragment < job->fragments.n_fragments; fragment++)
        for (uint32_t mate = 0; mate < job->fragments.n_mates; mate++, position++) {
            kraken_record record = record_of(&job->fragments, fragment, mate);
            const char *letters = record.text + record.row->letters_begin;
            size_t size = record.row->letters_end - record.row->letters_begin;
            if (job->min_quality || memchr(letters, 'U', size) || memchr(letters, 'u', size))
                mask_letters(job, record, *position);
        }
}

void LEVEL(find_token_runs)(const seine_scan_job *job) {
    scanner self = {.job = job, .order = seine_lmer_order_of(&job->params)};
    uint32_t n_frames = seine_scanned_frames(job), n_runs = 0;
    LEVEL(mask_records)(job);
    for (uint32_t frame = 0; frame < n_frames; frame++) {
        seine_frame_letters letters = seine_scanned_frame(job, frame);
        job->runs.begins[frame] = n_runs;
        n_runs += scan_tokens(&self, &letters, 0, seine_frame_tokens(&job->params, &letters),
                              job->runs.words + n_runs, job->runs.lengths + n_runs);
    }
    *job->n_runs = job->runs.begins[n_frames] = n_runs;
}

/* A vector of cells nearly always holds the probe's end, so no branch depends on its length. */
SEINE_INLINE uint32_t probe(const seine_table_shard *shard, uint64_t hash, uint64_t at) {
    const seine_table_shape *shape = &shard->shape;
    if (seine_cell_bytes(shape) != sizeof(uint32_t)) return seine_probe(shard, hash, at);
    const uint32_t *cells = (const uint32_t *)shard->cells + at;
    lane_vector some = load_lanes(cells);
    uint64_t ends = lane_signs(
        (lane_vector)((some << shape->key_bits == 0) |
                      (some >> shape->value_bits == (uint32_t)seine_cell_key(shape, hash))));
    return ends ? seine_cell_taxon(shape, cells[seine_lowest_bit(ends)])
                : seine_probe(shard, hash, at + VECTOR_LANES);
}

/* Each probe is made this many runs after its cells were asked for. */
enum { PROBES_AHEAD = 32, PROBES_AT_ONCE = 1024 };

typedef struct {
    uint64_t hashes[PROBES_AT_ONCE], homes[PROBES_AT_ONCE];
    uint32_t numbers[PROBES_AT_ONCE]; /* of the runs that the shard has to probe for */
} probe_list;

/* Hashing has a loop of its own, so that no store's address waits for a multiplication. */
SEINE_INLINE uint32_t list_probes(const seine_table_shard *shard, uint64_t *runs, uint32_t n_runs,
                                  probe_list *list) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < n_runs; i++) {
        seine_probe_start start = seine_probe_start_of(shard, runs[i]);
        list->hashes[i] = start.hash;
        list->homes[i] = start.at;
    }
    for (uint32_t i = 0; shard->min_hash && i < n_runs; i++) {
        bool is_capped = (runs[i] >> 63) & (list->hashes[i] < shard->min_hash);
        runs[i] = is_capped ? seine_run_answered(runs[i], 0) : runs[i];
    }
    for (uint32_t i = 0; i < n_runs; i++) {
        list->numbers[count] = i;
        count += (runs[i] >> 63) & (list->homes[i] < shard->count);
    }
    return count;
}

void LEVEL(look_up_token_runs)(const seine_table_shard *given, uint64_t *runs, uint64_t n_runs,
                               uint32_t *taxa) {
    const seine_table_shard shard = *given;
    uint64_t cell_bytes = seine_cell_bytes(&shard.shape);
    probe_list list;
    for (uint64_t first = 0; first < n_runs; first += PROBES_AT_ONCE) {
        uint32_t count = list_probes(&shard, runs + first,
                                     (uint32_t)seine_min(n_runs - first, PROBES_AT_ONCE), &list);
        for (uint32_t ahead = 0; ahead < count + PROBES_AHEAD; ahead++) {
            if (ahead < count) {
                const char *cells =
                    (const char *)shard.cells + list.homes[list.numbers[ahead]] * cell_bytes;
                __builtin_prefetch(cells);
                __builtin_prefetch(cells + VECTOR_BYTES - 1);
            }
            if (ahead < PROBES_AHEAD) continue;
            uint32_t i = list.numbers[ahead - PROBES_AHEAD];
            uint32_t taxon = probe(&shard, list.hashes[i], list.homes[i]);
            if (taxa)
                taxa[first + i] = taxon;
            else
                runs[first + i] = seine_run_answered(runs[first + i], taxon);
        }
    }
}
