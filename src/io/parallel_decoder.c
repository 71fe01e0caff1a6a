#include "src/io/parallel_decoder.h"

#include <pthread.h>
#include <stdlib.h>

#include "src/io/gzip_section.h"

/* Sections cost more CPU time than the library does, so it takes this many threads to gain. */
enum { LEAST_THREADS = 3 };
/* Both count sections. After the trial a file is judged again, as the others are open by then. */
enum { LONG_FILE = 64, TRIAL = 16 };
enum { MOST_SECTIONS = 48, MOST_CELL_BYTES = 8 << 20 };
enum { RING_BYTES = 48 << 20 };

typedef enum { DECODING, DECODED, JOINED, RESOLVING, READY } section_state;

struct seine_queued_section {
    seine_section section;
    seine_gzip_symbols symbols;
    section_state state;
    size_t n_copied;
    seine_queued_section *next;
};
typedef seine_queued_section queued_section;

/* The queue has sections in the input's order: from `oldest` on those that have been read and wait
 * to be copied, from `unread` on those that have joined up, and from `unjoined` on those whose
 * start is still a guess. The lock guards the queue. A section belongs to one thread while it is
 * DECODING or RESOLVING, and its text is fixed once it is READY. */
struct seine_parallel_decoder {
    const seine_decoding_threads *threads;
    seine_input_buffer *in;
    const seine_codec *codec;

    /* The owner's. */
    size_t n_read; /* of the first unread section, which is checked when that is 0 */
    uint32_t crc;
    seine_gzip_progress progress;
    uint64_t next_try, pause_bytes;

    pthread_mutex_t lock;
    pthread_cond_t has_changed;
    seine_section_input from;
    uint64_t input_end; /* of a pipe: so far */
    bool input_ended;
    queued_section *oldest, **unread, **unjoined, **last, *spare;
    unsigned n_unread, n_busy;
    unsigned n_allowed; /* grows with each section that joins, so that bad guesses cost little */
    seine_stream_place joined; /* where those that have joined up end */
    seine_gzip_window window;  /* there */
    uint64_t next_cell;
    size_t cell_bytes, section_memory;
    bool is_running;      /* until no further section can join */
    bool has_wrong_guess; /* so all guesses under way must be dropped */
};

seine_parallel_decoder *seine_parallel_decoder_create(const seine_decoding_threads *threads,
                                                      seine_input_buffer *in) {
    seine_parallel_decoder *self = malloc(sizeof *self);
    if (!self) return NULL;
    *self = (seine_parallel_decoder){.threads = threads,
                                     .in = in,
                                     .lock = PTHREAD_MUTEX_INITIALIZER,
                                     .has_changed = PTHREAD_COND_INITIALIZER,
                                     .from = {.input = &in->input, .ring_bytes = RING_BYTES}};
    self->unread = self->unjoined = self->last = &self->oldest;
    return self;
}

static void free_sections(const seine_codec *codec, queued_section **first) {
    for (queued_section *queued; (queued = *first);) {
        *first = queued->next;
        if (queued->section.codec_state) codec->close(queued->section.codec_state);
        seine_buffer_free(&queued->section.input);
        seine_buffer_free(&queued->section.text);
        seine_buffer_free(&queued->symbols.trailers);
        free(queued);
    }
}

void seine_parallel_decoder_destroy(seine_parallel_decoder *self) {
    if (!self) return;
    free_sections(self->codec, &self->oldest);
    free_sections(self->codec, &self->spare);
    free(self->from.ring);
    pthread_mutex_destroy(&self->lock);
    pthread_cond_destroy(&self->has_changed);
    free(self);
}

static bool is_gzip(const seine_parallel_decoder *self) { return self->codec == &seine_gzip; }

/* A member cannot be taken over in its middle. So a long file that will outlast the others is
 * decoded in sections, one at a time, even while they have the threads. */
static bool is_worthwhile(const seine_parallel_decoder *self) {
    const seine_decoding_threads *threads = self->threads;
    return threads->n_threads >= LEAST_THREADS ||
           (threads->n_threads_by_size >= LEAST_THREADS &&
            self->in->input.size_bytes >= LONG_FILE * threads->section_bytes);
}

/* With no guess under way, the next section begins where the last one ended. */
static uint64_t next_begin(const seine_parallel_decoder *self) {
    return *self->unjoined ? self->next_cell : self->joined.bit / 8;
}

static bool may_begin(const seine_parallel_decoder *self) {
    unsigned n_threads = self->threads->n_threads;
    uint64_t most =
        n_threads < LEAST_THREADS ? 1 : seine_min(n_threads + n_threads / 2, MOST_SECTIONS);
    most = seine_min(seine_min(most, self->n_allowed),
                     SEINE_MOST_AHEAD_BYTES / (self->section_memory + 1));
    if (!self->is_running || self->has_wrong_guess || self->n_unread >= most) return false;
    return self->input_ended
               ? next_begin(self) < self->input_end || !*self->unjoined
               : next_begin(self) + self->cell_bytes + SEINE_SECTION_OVERRUN <= self->input_end;
}

static queued_section *first_joined(const seine_parallel_decoder *self) {
    queued_section *queued = *self->unread;
    while (queued && queued->state != JOINED)
        queued = queued->next;
    return queued;
}

static bool wants_help(const seine_parallel_decoder *self) {
    return may_begin(self) || first_joined(self);
}

static void unqueue(seine_parallel_decoder *self, queued_section **link) {
    queued_section *queued = *link;
    *link = queued->next;
    if (self->last == &queued->next) self->last = link;
    if (self->unjoined == &queued->next) self->unjoined = link;
    if (self->unread == &queued->next) self->unread = link;
    queued->next = self->spare;
    self->spare = queued;
}

static void recycle(seine_parallel_decoder *self) {
    while (self->unread != &self->oldest &&
           self->oldest->n_copied == self->oldest->section.text.size)
        unqueue(self, &self->oldest);
}

/* A cell should give the text that is aimed at. Where members are longer it holds one of them, and
 * a section then ends near its cell's end again. */
static void size_cells(seine_parallel_decoder *self, const seine_section *section, size_t n_text) {
    uint64_t n_input = (section->end.bit - section->start.bit) / 8,
             aim = self->threads->section_bytes;
    uint64_t cell_bytes = seine_min(n_input * aim / (n_text + 1), aim);
    if (!is_gzip(self) && n_text > 2 * aim) cell_bytes = n_input - n_input / 8;
    self->cell_bytes = seine_min(seine_max(cell_bytes, aim / 256 + 1), MOST_CELL_BYTES);
    self->section_memory = section->text.capacity;
}

static bool join(seine_parallel_decoder *self, queued_section *queued) {
    const seine_section *section = &queued->section;
    if (section->end.bit == section->start.bit ||
        (self->n_allowed > TRIAL && !is_worthwhile(self)) ||
        (is_gzip(self) && !seine_gzip_section_join(section, &queued->symbols,
                                                   self->threads->simd->inflate, &self->window)))
        return false;
    size_cells(self, section, is_gzip(self) ? queued->symbols.n_symbols : section->text.size);
    queued->state = is_gzip(self) ? JOINED : READY;
    self->joined = section->end;
    self->unjoined = &queued->next;
    self->n_allowed += self->n_allowed < MOST_SECTIONS;
    return true;
}

/* A section is dropped if the one before has passed its whole cell. If they only miss each other,
 * the later guesses go too, since they may be far ahead of where the text has to go on. */
static void join_decoded(seine_parallel_decoder *self) {
    for (queued_section *queued; (queued = *self->unjoined) && queued->state == DECODED;) {
        const seine_section *section = &queued->section;
        bool meets = section->start.bit == self->joined.bit &&
                     section->start.in_member == self->joined.in_member;
        if (self->is_running && meets && (self->is_running = join(self, queued))) continue;
        if (self->joined.bit < 8 * section->cell_end)
            self->has_wrong_guess = true, self->n_allowed = 2;
        unqueue(self, self->unjoined);
        self->n_unread--;
    }
    self->has_wrong_guess &= *self->unjoined != NULL;
}

static queued_section *begin_section(seine_parallel_decoder *self) {
    queued_section *queued = self->spare ? self->spare : calloc(1, sizeof *queued);
    self->is_running = queued != NULL;
    if (!queued) return NULL;
    self->spare = queued->next;
    seine_section *section = &queued->section;
    section->from = &self->from;
    section->cell_begin = next_begin(self);
    section->cell_end = self->next_cell = section->cell_begin + self->cell_bytes;
    section->input_end = seine_min(section->cell_end + SEINE_SECTION_OVERRUN, self->input_end);
    section->knows_start = !*self->unjoined;
    section->start = section->end = section->knows_start ? self->joined : (seine_stream_place){0};
    section->input.size = section->text.size = queued->n_copied = 0;
    if (section->knows_start) queued->symbols.before = self->window;
    queued->next = NULL;
    *self->last = queued;
    self->last = &queued->next;
    self->n_unread++;
    return queued;
}

/* Resolving goes first: the owner waits for it, and the symbols may still be in the cache. */
static queued_section *claim(seine_parallel_decoder *self) {
    queued_section *queued = first_joined(self);
    if (queued)
        queued->state = RESOLVING;
    else if (may_begin(self) && (queued = begin_section(self)))
        queued->state = DECODING;
    self->n_busy += queued != NULL;
    return queued;
}

queued_section *seine_parallel_decoder_claim(seine_parallel_decoder *self) {
    pthread_mutex_lock(&self->lock);
    queued_section *queued = claim(self);
    pthread_mutex_unlock(&self->lock);
    return queued;
}

void seine_parallel_decoder_advance(seine_parallel_decoder *self, queued_section *queued) {
    const seine_inflate_level *level = self->threads->simd->inflate;
    if (queued->state == RESOLVING)
        seine_gzip_section_resolve(&queued->section, &queued->symbols, level);
    else if (is_gzip(self))
        seine_gzip_section_decode(&queued->section, &queued->symbols, level);
    else
        seine_section_decode_members(&queued->section, self->codec);
    pthread_mutex_lock(&self->lock);
    queued->state = queued->state == RESOLVING ? READY : DECODED;
    self->n_busy--;
    join_decoded(self);
    pthread_cond_signal(&self->has_changed);
    pthread_mutex_unlock(&self->lock);
}

bool seine_parallel_decoder_lacks(seine_parallel_decoder *self, size_t size) {
    pthread_mutex_lock(&self->lock);
    size_t ready_bytes = 0;
    for (queued_section *queued = *self->unread; queued && queued->state == READY;
         queued = queued->next)
        ready_bytes += queued->section.text.size;
    bool lacks = ready_bytes < self->n_read + size && (self->n_busy || wants_help(self));
    pthread_mutex_unlock(&self->lock);
    return lacks;
}

bool seine_parallel_decoder_start(seine_parallel_decoder *self, const seine_codec *codec) {
    const seine_input *input = &self->in->input;
    const seine_decoding_threads *threads = self->threads;
    uint64_t position = seine_input_buffer_position(self->in);
    if (!is_worthwhile(self) || position < self->next_try ||
        (input->regular && position + threads->section_bytes > input->size_bytes))
        return false;
    pthread_mutex_lock(&self->lock);
    if (!input->regular && !self->from.ring) self->from.ring = malloc(RING_BYTES);
    bool starts = self->is_running = input->regular || self->from.ring;
    self->codec = codec;
    self->crc = 0;
    self->input_end = input->regular ? input->size_bytes : position;
    self->input_ended = input->regular;
    self->n_allowed = 2;
    self->joined = (seine_stream_place){.bit = 8 * position};
    self->cell_bytes = threads->section_bytes / 8 + 1;
    seine_gzip_window_start(&self->window);
    pthread_mutex_unlock(&self->lock);
    return starts;
}

static uint64_t ring_room(const seine_parallel_decoder *self) {
    uint64_t needed = self->joined.bit / 8;
    for (const queued_section *queued = *self->unread; queued; queued = queued->next)
        needed = seine_min(needed, queued->section.cell_begin);
    return self->input_ended ? 0 : needed + RING_BYTES - self->input_end;
}

/* Holds the lock before and after, but not while it reads. */
static seine_status read_pipe(seine_parallel_decoder *self, seine_error *err) {
    size_t at = self->input_end % RING_BYTES, room = seine_min(ring_room(self), RING_BYTES - at);
    size_t size = 0;
    pthread_mutex_unlock(&self->lock);
    seine_status status = seine_input_buffer_read(self->in, self->from.ring + at, room, &size, err);
    pthread_mutex_lock(&self->lock);
    self->input_end += size;
    self->input_ended = !size && !status;
    return status;
}

static void wake_helpers(seine_parallel_decoder *self) {
    seine_wake wake = self->threads->wake;
    if (!wake.call || !wants_help(self)) return;
    pthread_mutex_unlock(&self->lock);
    wake.call(wake.pool);
    pthread_mutex_lock(&self->lock);
}

/* Until the first unread section is ready, or there will be none. A pipe is waited for only when
 * nothing else is left to do. */
static seine_status await_unread(seine_parallel_decoder *self, seine_error *err) {
    for (;;) {
        while (self->is_running && ring_room(self) && seine_input_buffer_ready(self->in, 0))
            SEINE_TRY(read_pipe(self, err));
        wake_helpers(self);
        if (*self->unread ? (*self->unread)->state == READY : !self->is_running) return SEINE_OK;
        queued_section *claimed;
        if (*self->unread && (*self->unread)->state != JOINED) {
            pthread_cond_wait(&self->has_changed, &self->lock);
        } else if ((claimed = claim(self))) {
            pthread_mutex_unlock(&self->lock);
            seine_parallel_decoder_advance(self, claimed);
            pthread_mutex_lock(&self->lock);
        } else if (self->is_running) {
            SEINE_TRY(read_pipe(self, err));
        }
    }
}

/* A section with a wrong trailer is left to the library, which will say what is wrong. */
static bool check(seine_parallel_decoder *self, const queued_section *queued) {
    if (!is_gzip(self) || self->n_read || seine_gzip_section_check(&queued->symbols, &self->crc))
        return true;
    self->is_running = false;
    self->joined = queued->section.start;
    self->window = queued->symbols.before;
    return false;
}

static void pass_to(seine_parallel_decoder *self, uint64_t byte) {
    seine_input_buffer_pass(self->in, byte - seine_input_buffer_position(self->in));
}

static seine_status read_sections(seine_parallel_decoder *self, size_t room,
                                  seine_section_text *text, seine_error *err) {
    enum { MOST_AT_ONCE = 3 };
    for (unsigned count = 0; text->size < room && (count < MOST_AT_ONCE || !text->size); count++) {
        SEINE_TRY(await_unread(self, err));
        queued_section *queued = *self->unread;
        if (!queued || !check(self, queued)) break;
        if (!text->size) *text = (seine_section_text){.first = queued, .offset = self->n_read};
        size_t size = seine_min(room - text->size, queued->section.text.size - self->n_read);
        text->size += size;
        self->n_read += size;
        if (self->n_read < queued->section.text.size) break;
        if (self->in->input.regular) pass_to(self, queued->section.end.bit / 8);
        self->unread = &queued->next;
        self->n_unread--;
        self->n_read = 0;
        recycle(self);
    }
    wake_helpers(self);
    return SEINE_OK;
}

seine_status seine_parallel_decoder_read(seine_parallel_decoder *self, size_t room,
                                         seine_section_text *text, seine_error *err) {
    *text = (seine_section_text){0};
    pthread_mutex_lock(&self->lock);
    seine_status status = read_sections(self, room, text, err);
    pthread_mutex_unlock(&self->lock);
    return status;
}

void seine_parallel_decoder_copy(seine_parallel_decoder *self, seine_section_text text, char *to) {
    while (text.size) {
        queued_section *queued = text.first;
        size_t size = seine_min(text.size, queued->section.text.size - text.offset);
        memcpy(to, queued->section.text.data + text.offset, size);
        to += size;
        pthread_mutex_lock(&self->lock);
        text = (seine_section_text){.first = queued->next, .size = text.size - size};
        while (text.size && !text.first->section.text.size)
            text.first = text.first->next;
        queued->n_copied += size;
        recycle(self);
        pthread_mutex_unlock(&self->lock);
    }
}

static seine_status give_input_back(seine_parallel_decoder *self, uint64_t byte, seine_error *err) {
    char *bytes;
    if (self->in->input.regular) {
        pass_to(self, byte);
        return SEINE_OK;
    }
    SEINE_TRY(seine_input_buffer_rewind(self->in, self->input_end - byte, &bytes, err));
    seine_ring_copy(&self->from, byte, self->input_end - byte, bytes);
    return SEINE_OK;
}

/* Each stop doubles the input that must pass before the next try. */
seine_status seine_parallel_decoder_stop(seine_parallel_decoder *self,
                                         const seine_gzip_progress **member, seine_error *err) {
    pthread_mutex_lock(&self->lock);
    while (self->n_busy)
        pthread_cond_wait(&self->has_changed, &self->lock);
    free_sections(self->codec, self->unread);
    free_sections(self->codec, &self->spare);
    self->last = self->unjoined = self->unread;
    self->n_unread = 0;
    pthread_mutex_unlock(&self->lock);

    uint64_t byte = self->joined.bit / 8,
             n_known = seine_min(self->window.member_bytes, SEINE_WINDOW);
    self->pause_bytes = 2 * self->pause_bytes + self->threads->section_bytes;
    self->next_try = byte + self->pause_bytes;
    self->progress = (seine_gzip_progress){.crc = self->crc,
                                           .size = (uint32_t)self->window.member_bytes,
                                           .window = (const char *)self->window.bytes +
                                                     SEINE_N_SYMBOLS - n_known,
                                           .window_size = n_known};
    *member = self->joined.in_member ? &self->progress : NULL;
    SEINE_TRY(give_input_back(self, byte, err));
    if (self->joined.bit % 8 == 0) return SEINE_OK;
    uint8_t bits = 0;
    size_t size;
    SEINE_TRY(seine_input_buffer_read(self->in, (char *)&bits, 1, &size, err));
    self->progress.bits = bits >> self->joined.bit % 8;
    self->progress.n_bits = size ? 8 - self->joined.bit % 8 : 0;
    return SEINE_OK;
}
