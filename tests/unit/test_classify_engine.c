/* The engine of `classify` against the oracle: over kinds of database, settings, routes and
 * placements, with several samples of which one may be bad. */
#include <math.h>

#include "src/classify/engine.h"
#include "src/runtime/report.h"
#include "tests/unit/kraken_oracle.h"

enum { MOST_SAMPLES = 18, N_OUTPUTS = 3 };
static const unsigned SLOTS[N_OUTPUTS] = {SEINE_LINES_SLOT, SEINE_CLASSIFIED_SLOT,
                                          SEINE_UNCLASSIFIED_SLOT};

typedef struct {
    uint64_t minimizer, taxon; /* sorted by the first */
} hit_group;

typedef struct {
    oracle_path inputs[2], output_paths[N_OUTPUTS];
    const char *paths[SEINE_CLASSIFY_SLOTS];
    seine_source source;
    seine_outputs outputs;
    bool is_bad;
    seine_buffer texts[N_OUTPUTS], groups; /* as expected */
    uint64_t calls[ALL_NODES], n_letters;

    unsigned n_closed;
    seine_status status;
    uint64_t counts[3][ALL_NODES], n_letters_counted;
} sample;

typedef struct {
    oracle_database *db;
    seine_classify_settings settings;
    uint8_t is_extracted[ALL_NODES];
    unsigned n_mates, n_samples, n_outputs;
    bool is_fastq, is_wrapped;
    sample samples[MOST_SAMPLES];
} trial;

/* A fragment as the oracle goes through it. */
typedef struct {
    uint64_t hits[ALL_NODES], n_groups;
    int64_t n_items; /* tokens and markers */
    bool has_stopped;
    seine_buffer list;
    char last_item[24];
    unsigned n_repeats;
} walk;

static void add_item(walk *self, const char *item) {
    if (self->n_repeats && strcmp(item, self->last_item) != 0) {
        bool is_marker = strchr(self->last_item, ':') != NULL;
        seine_buffer_printf(&self->list, is_marker ? "%s " : "%s:%u ", self->last_item,
                            self->n_repeats);
        self->n_repeats = 0;
    }
    (void)snprintf(self->last_item, sizeof self->last_item, "%s", item);
    self->n_repeats++;
    self->n_items += !self->has_stopped;
}

static void walk_frame(const trial *self, sample *one, const char *letters, walk *fragment) {
    seine_buffer tokens = {0};
    oracle_tokens(&self->db->params, letters, &tokens);
    uint64_t last = AMBIGUOUS;
    for (size_t i = 0; i < SEINE_COUNT(uint64_t, tokens) && !fragment->has_stopped; i++) {
        uint64_t token = SEINE_ITEMS(uint64_t, tokens)[i];
        uint32_t taxon = token == AMBIGUOUS ? 0 : oracle_taxon(self->db, token);
        if (taxon && token != last) {
            fragment->n_groups++;
            seine_buffer_add(&one->groups, &(hit_group){token, taxon}, sizeof(hit_group));
        }
        if (token != AMBIGUOUS) last = token;
        fragment->has_stopped =
            taxon && self->settings.quick && fragment->n_groups >= self->settings.min_hit_groups;
        fragment->hits[taxon] += taxon && !fragment->has_stopped;
        char item[24] = "A";
        if (token != AMBIGUOUS) (void)snprintf(item, sizeof item, "%u", taxid_of(taxon));
        add_item(fragment, item);
    }
    seine_buffer_free(&tokens);
}

static uint32_t call_of(const trial *self, const walk *fragment) {
    const oracle_database *db = self->db;
    uint64_t best_score = 0;
    uint32_t call = 0;
    for (uint32_t node = 1; node < ALL_NODES; node++) {
        uint64_t score = 0;
        for (uint32_t above = node; above && fragment->hits[node]; above = db->parents[above])
            score += fragment->hits[above];
        if (score && score == best_score) call = oracle_ancestor(db, call, node);
        if (score > best_score) best_score = score, call = node;
    }
    int64_t n_tokens =
        fragment->n_items - (self->n_mates - 1) - (db->params.is_dna ? 0 : 2 * self->n_mates);
    for (; call; call = db->parents[call]) {
        uint64_t in_clade = 0;
        for (uint32_t node = 1; node < ALL_NODES; node++)
            in_clade += oracle_is_under(db, node, call) ? fragment->hits[node] : 0;
        if ((double)in_clade >= ceil(self->settings.confidence * (double)(uint64_t)n_tokens)) break;
    }
    return fragment->n_groups < self->settings.min_hit_groups ? 0 : call;
}

static uint32_t expect_line(const trial *self, sample *one, unsigned number, char *const *mates) {
    walk fragment = {0};
    bool is_dna = self->db->params.is_dna;
    for (unsigned mate = 0; mate < 2 && mates[mate]; mate++)
        for (unsigned frame = 0; frame < (is_dna ? 1 : 6); frame++) {
            char *protein = is_dna ? NULL : oracle_translate(mates[mate], frame);
            if (mate || frame) add_item(&fragment, frame ? "-:-" : "|:|");
            walk_frame(self, one, is_dna ? mates[mate] : protein, &fragment);
            free(protein);
        }
    uint32_t call = call_of(self, &fragment);
    bool ends_ambiguous = !strcmp(fragment.last_item, "A");
    add_item(&fragment, "end");
    seine_buffer *line = one->texts;
    seine_buffer_printf(line, "%c\tr%u%s\t", call ? 'C' : 'U', number,
                        self->n_mates > 1 ? "" : "/1");
    if (self->settings.use_names)
        seine_buffer_printf(line, call ? "taxon %u (taxid " : "unclassified (taxid ", call);
    seine_buffer_printf(line, "%u%s", taxid_of(call), self->settings.use_names ? ")" : "");
    for (unsigned mate = 0; mate < 2 && mates[mate]; mate++)
        seine_buffer_printf(line, "%c%zu", mate ? '|' : '\t', strlen(mates[mate]));
    if (self->settings.quick)
        seine_buffer_printf(line, "\t%u:Q\n", taxid_of(call));
    else if (fragment.list.size)
        seine_buffer_printf(line, "\t%.*s\n", (int)fragment.list.size - !ends_ambiguous,
                            fragment.list.data);
    else
        seine_buffer_add_text(line, "\t0:0\n");
    seine_buffer_free(&fragment.list);
    return call;
}

/* Stretches of genomes and of poly-A, some reversed, with letters that are no bases. */
static char *random_read(const trial *self, size_t length) {
    char *read = calloc(length + 1, 1);
    for (size_t at = 0; at < length;) {
        const char *genome = self->db->genomes[roll(1, ALL_NODES - 1)];
        size_t count = seine_min(length - at, roll(40, 400)), from = roll(0, 200);
        unsigned kind = roll(0, 19);
        for (size_t i = 0; i < count; i++, at++)
            read[at] = (char)(kind == 0   ? "ACGT"[roll(0, 3)]
                              : kind == 1 ? 'A'
                              : kind == 2 ? 'N'
                              : kind < 9  ? "TGCA"[oracle_code(true, genome[from + count - 1 - i])]
                                          : genome[from + i]);
    }
    for (size_t n = length && !roll(0, 2) ? 1 + length / 200 : 0; n; n--)
        read[roll(0, (unsigned)length - 1)] = "NnUuacgtR"[roll(0, 8)];
    return read;
}

static void add_lines(const trial *self, const char *text, seine_buffer *file) {
    size_t size = strlen(text), width = self->is_wrapped ? 70 : size + 1;
    for (size_t at = 0; at < size || !at; at += width)
        seine_buffer_printf(file, "%.*s%s\n", (int)width, text + at, self->is_wrapped ? "\r" : "");
}

static void add_fragment(const trial *self, sample *one, unsigned number, size_t length,
                         seine_buffer *files) {
    char *mates[2] = {0}, *qualities[2] = {0};
    const char *comment = number % 2 ? "a comment" : "";
    for (unsigned mate = 0; mate < self->n_mates; mate++, length = roll(0, 160)) {
        char *read = mates[mate] = random_read(self, length);
        qualities[mate] = calloc(length + 1, 1);
        for (size_t i = 0; i < length; i++)
            qualities[mate][i] = (char)(roll(0, 150) ? 'I' : '!' + roll(9, 10));
        seine_buffer_printf(files + mate, "%cr%u/%u%s%s\n", self->is_fastq ? '@' : '>', number,
                            mate + 1, *comment ? "\t" : "", comment);
        add_lines(self, read, files + mate);
        one->n_letters += length;
        if (!self->is_fastq) continue;
        seine_buffer_add_text(files + mate, "+\n");
        add_lines(self, qualities[mate], files + mate);
        for (size_t i = 0; i < length; i++)
            if (qualities[mate][i] - '!' < (int)self->settings.min_base_quality) read[i] = 'x';
    }
    uint32_t call = expect_line(self, one, number, mates);
    bool goes_to[N_OUTPUTS] = {
        false, self->settings.is_extracted ? self->is_extracted[call] : call != 0, !call};
    one->calls[call]++;
    for (unsigned mate = 0; mate < 2 && mates[mate]; mate++) {
        bool has_qualities = self->is_fastq && *mates[mate];
        for (unsigned output = 1; output < N_OUTPUTS; output++) {
            seine_buffer *text = one->texts + output;
            if (!goes_to[output]) continue;
            seine_buffer_printf(text, "%cr%u/%u", has_qualities ? '@' : '>', number, mate + 1);
            if (call) seine_buffer_printf(text, " kraken:taxid|%u", taxid_of(call));
            seine_buffer_printf(text, " %s\n%s\n", comment, mates[mate]);
            if (has_qualities) seine_buffer_printf(text, "+\n%s\n", qualities[mate]);
        }
    }
    for (unsigned mate = 0; mate < 2; mate++) {
        free(mates[mate]);
        free(qualities[mate]);
    }
}

/* Its second read has `long_length` bases, if that is not 0. */
static void make_sample(trial *self, unsigned number, unsigned n_fragments, size_t long_length) {
    static const unsigned lengths[] = {0, 2, 34, 35, 36, 100, 150, 150, 162, 163, 227, 700};
    sample *one = self->samples + number;
    seine_buffer files[2] = {{0}};
    char name[32];
    for (unsigned i = 0; i < n_fragments; i++)
        add_fragment(self, one, i, i == 1 && long_length ? long_length : lengths[roll(0, 11)],
                     files);
    one->is_bad = number == 2;
    if (one->is_bad)
        seine_buffer_add_text(files, self->is_fastq ? "@cut\nACGT\n+\nII" : ">a\nA?\n");
    for (unsigned mate = 0; mate < self->n_mates; mate++) {
        (void)snprintf(name, sizeof name, "in%u_%u", number, mate);
        save(self->db, name, files + mate);
        one->inputs[mate] = path_in(self->db, name);
        one->source.paths[mate] = one->inputs[mate].text;
    }
    for (unsigned output = 0; output < self->n_outputs; output++) {
        (void)snprintf(name, sizeof name, "out%u_%u", number, output);
        one->output_paths[output] = path_in(self->db, name);
        one->paths[SLOTS[output]] = one->output_paths[output].text;
    }
}

static seine_status open_sample(void *user, seine_feed *feed, seine_error *err) {
    sample *one = ((trial *)user)->samples + feed->number;
    one->outputs = seine_outputs_of(context);
    feed->sources = &one->source;
    feed->n_sources = 1;
    feed->outputs = &one->outputs;
    feed->output_paths = one->paths;
    feed->n_outputs = SEINE_CLASSIFY_SLOTS;
    for (unsigned slot = 0; slot < SEINE_CLASSIFY_SLOTS; slot++)
        SEINE_TRY(seine_outputs_open(&one->outputs, slot, one->paths[slot], false, err));
    return SEINE_OK;
}

static seine_status close_sample(void *user, seine_feed *feed, seine_status status,
                                 seine_error *err) {
    sample *one = ((trial *)user)->samples + feed->number;
    if (!status) {
        const seine_taxon_counts *counts = seine_feed_taxon_counts(feed);
        const uint64_t *arrays[] = {counts->fragments, counts->hit_groups,
                                    counts->distinct_minimizers};
        for (unsigned i = 0; i < 3; i++)
            memcpy(one->counts[i], arrays[i], sizeof one->counts[i]);
        one->n_letters_counted = counts->n_letters;
        status = seine_outputs_commit(&one->outputs, err);
    }
    seine_outputs_close(&one->outputs);
    one->n_closed++;
    one->status = status;
    return status == SEINE_FAILED ? SEINE_OK : status;
}

static void check_sample(const trial *self, sample *one) {
    assert_int_equal(one->n_closed, 1);
    assert_int_equal(one->status, one->is_bad ? SEINE_FAILED : SEINE_OK);
    if (one->is_bad) return;
    for (unsigned output = 0; output < self->n_outputs; output++) {
        seine_buffer text = contents_of(one->output_paths[output].text),
                     *want = one->texts + output;
        size_t same = 0;
        while (same < text.size && same < want->size && text.data[same] == want->data[same])
            same++;
        if (same < seine_max(text.size, want->size))
            fail_msg("%s differs at byte %zu", one->output_paths[output].text, same);
        seine_buffer_free(&text);
    }
    uint64_t counts[3][ALL_NODES] = {{0}};
    hit_group *groups = SEINE_ITEMS(hit_group, one->groups);
    size_t n_groups = SEINE_COUNT(hit_group, one->groups);
    if (n_groups && self->settings.minimizer_data)
        qsort(groups, n_groups, sizeof *groups, ascending);
    memcpy(counts[0], one->calls, sizeof one->calls);
    for (size_t i = 0; i < n_groups; i++) {
        if (!self->settings.minimizer_data) {
            counts[1][groups[i].taxon] = self->settings.marks_hit_taxa;
            continue;
        }
        counts[1][groups[i].taxon]++;
        counts[2][groups[i].taxon] += !i || groups[i].minimizer != groups[i - 1].minimizer;
    }
    assert_memory_equal(one->counts, counts, sizeof counts);
    assert_int_equal(one->n_letters_counted, one->n_letters);
}

/* The way has a bit for the device's route, and one for turns, which are made small. */
static seine_status run(trial *self, unsigned way) {
    seine_kraken_files files;
    seine_classifier *classifier;
    uint64_t bytes_before = context->allocator.bytes_in_use;
    seine_consumer consumer = {.user = self,
                               .n_feeds = self->n_samples,
                               .most_at_once = 2,
                               .over_ranks = self->n_samples == 1,
                               .open = open_sample,
                               .close = close_sample};
    assert_int_equal(setenv("SEINE_DEVICE_TEXT_BYTES", way & 1 ? "40000" : "", 1), 0);
    context->options.placement = way & 2 ? SEINE_PLACE_TURNS : SEINE_PLACE_REPLICATED;
    assert_ok(seine_kraken_files_open(self->db->folder, &files, &failure));
    assert_ok(seine_all_load_classifier(context, &files, &classifier, &failure));
    classifier->turn_cells = 1500;
    classifier->backlog_bytes = 200000;
    classifier->text_bytes = 0;
    for (sample *one = self->samples; one < self->samples + self->n_samples; one++)
        one->n_closed = 0;
    seine_status status =
        seine_all_classify_feeds(classifier, &self->settings, &consumer, &failure);
    seine_classifier_free(classifier);
    seine_kraken_files_close(&files);
    assert_int_equal(context->allocator.bytes_in_use, bytes_before);
    return status;
}

static void close_trial(trial *self) {
    for (sample *one = self->samples; one < self->samples + self->n_samples; one++) {
        for (unsigned mate = 0; mate < 2; mate++)
            (void)unlink(one->inputs[mate].text);
        for (unsigned output = 0; output < N_OUTPUTS; output++) {
            (void)unlink(one->output_paths[output].text);
            seine_buffer_free(one->texts + output);
        }
        seine_buffer_free(&one->groups);
    }
    remove_database(self->db);
    free(self);
}

static void check_every_way(trial *self) {
    for (unsigned way = 0; way < 4; way++) {
        assert_ok(run(self, way));
        for (unsigned i = 0; i < self->n_samples; i++)
            check_sample(self, self->samples + i);
    }
    close_trial(self);
}

static trial *plain_trial(oracle_database *db) {
    trial *self = calloc(1, sizeof *self);
    self->db = db;
    self->settings = (seine_classify_settings){.min_hit_groups = 2, .minimizer_data = true};
    self->n_mates = self->n_samples = 1;
    self->n_outputs = N_OUTPUTS;
    self->is_fastq = true;
    return self;
}

static oracle_database *database_of_kind(unsigned kind) {
    static const uint32_t ks[] = {35, 35, 35, 25, 45, 90, 15, 20},
                          ls[] = {31, 31, 31, 25, 21, 15, 12, 9};
    seine_kraken_params params = DEFAULT_DNA;
    params.k = ks[kind];
    params.l = ls[kind];
    params.revcom_version = kind != 1 && kind != 4;
    params.min_hash = kind == 2 ? UINT64_MAX / 2 : 0;
    params.is_dna = kind < 6;
    if (kind >= 3) params.seed_mask = 0;
    return make_database(params, kind == 3 ? 14001 : 2801, kind % 3 ? 27 : 12, kind % 3 ? 5 : 28);
}

static void test_databases_and_settings(void **state) {
    (void)state;
    static const double confidences[] = {0, 0.07, 0.3};
    for (unsigned round = 0; round < 24; round++) {
        trial *self = plain_trial(database_of_kind(round % 8));
        self->settings =
            (seine_classify_settings){.confidence = confidences[round % 3],
                                      .min_hit_groups = roll(0, 5),
                                      .min_base_quality = roll(0, 2) ? 0 : 10,
                                      .quick = round % 7 == 0 || round == 6,
                                      .use_names = roll(0, 1),
                                      .check_names = true,
                                      .minimizer_data = roll(0, 1),
                                      .marks_hit_taxa = roll(0, 1),
                                      .is_extracted = roll(0, 2) ? NULL : self->is_extracted};
        for (unsigned node = 0; node < ALL_NODES; node++)
            self->is_extracted[node] = (uint8_t)roll(0, 1);
        self->n_mates = roll(1, 2);
        self->n_outputs = round < 16 ? N_OUTPUTS : round % 2;
        self->is_fastq = roll(0, 3);
        self->is_wrapped = !roll(0, self->is_fastq ? 4 : 1);
        make_sample(self, 0, 200, 0);
        check_every_way(self);
    }
}

/* More than wait for one sweep. One is empty and one is bad. */
static void test_many_samples(void **state) {
    (void)state;
    trial *self = plain_trial(database_of_kind(0));
    self->n_samples = MOST_SAMPLES;
    self->n_outputs = 1;
    for (unsigned i = 0; i < MOST_SAMPLES; i++)
        make_sample(self, i, i == 1 ? 0 : i == 2 ? 600 : 15, 0);
    check_every_way(self);
}

/* On the device's route the first is taken to the host whole, and the second comes in parts.
 * Without minimizer data, their runs are merged. */
static void test_long_reads(void **state) {
    (void)state;
    for (unsigned round = 0; round < 5; round++) {
        trial *self = plain_trial(database_of_kind(round == 1 ? 3 : round == 4 ? 6 : 0));
        self->settings = (seine_classify_settings){.confidence = 0.2,
                                                   .min_hit_groups = round == 2 ? 20000 : 2,
                                                   .min_base_quality = 10,
                                                   .quick = round == 2,
                                                   .minimizer_data = round == 0,
                                                   .marks_hit_taxa = true};
        self->n_mates = round ? 1 : 2;
        self->is_wrapped = !(self->is_fastq = round == 1);
        make_sample(self, 0, 3, round == 1 ? 4300000 : round ? 600000 : 1100000);
        check_every_way(self);
    }
}

static void test_minimizers_outgrow_memory(void **state) {
    (void)state;
    trial *self = plain_trial(database_of_kind(0));
    make_sample(self, 0, 1500, 0);
    uint64_t before = context->statistics.counters[SEINE_COUNT_SCRATCH_BYTES];
    context->options.memory_bytes = 60000;
    check_every_way(self);
    context->options.memory_bytes = 0;
    assert_true(context->statistics.counters[SEINE_COUNT_SCRATCH_BYTES] > before);
}

/* The damage lies between the cells that are sampled when the file is opened. */
static void test_damage_is_no_samples_fault(void **state) {
    (void)state;
    trial *self = plain_trial(make_database(DEFAULT_DNA, MOST_CELLS, 26, 6));
    self->n_samples = 2;
    make_sample(self, 0, 50, 0);
    make_sample(self, 1, 50, 0);
    enum { CAPACITY = 64 * 8192 };
    uint32_t *cells = calloc(CAPACITY, sizeof *cells);
    for (size_t i = 0; i < CAPACITY; i++)
        cells[i] = i % 8192 < 4096 ? 0 : 63;
    for (size_t i = 0; i < SEINE_COUNT(hit_group, self->samples->groups); i++) {
        uint64_t hash = oracle_hash(SEINE_ITEMS(hit_group, self->samples->groups)[i].minimizer);
        if (cells[hash % CAPACITY]) cells[hash % CAPACITY] |= (uint32_t)(hash >> 38 << 6);
    }
    seine_buffer bytes = {0};
    seine_buffer_add(&bytes, &(seine_hash_header){CAPACITY, 0, 26, 6}, sizeof(seine_hash_header));
    seine_buffer_add(&bytes, cells, CAPACITY * sizeof *cells);
    save(self->db, "hash.k2d", &bytes);
    free(cells);
    for (unsigned way = 0; way < 4; way++) {
        assert_int_equal(run(self, way), SEINE_FAILED);
        assert_non_null(strstr(failure.message, "has no node 63"));
        assert_int_equal(self->samples->status, SEINE_STOPPED);
    }
    close_trial(self);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_databases_and_settings), cmocka_unit_test(test_many_samples),
        cmocka_unit_test(test_long_reads), cmocka_unit_test(test_minimizers_outgrow_memory),
        cmocka_unit_test(test_damage_is_no_samples_fault)};
    open_context();
    context->chunk_bytes = 30000;
    return finish(cmocka_run_group_tests(tests, NULL, NULL));
}
