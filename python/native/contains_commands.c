/* Which of a sequence's k-mers an index has. */
#include "python/native/commands.h"

static const keyword contains_options[] = {OPTION("sequences", sequences, inputs.sequences), {0}};

static size_t count_kmers(const seine_params *params, size_t length) {
    size_t n_symbols = params->alphabet == SEINE_CODON ? length / 3 : length;
    return n_symbols < params->k ? 0 : n_symbols - params->k + 1;
}

/* Starting a thread would take longer than a short look-up. */
static bool prepare_contains(call *self) {
    enum { QUICK_LETTERS = 1 << 20, LETTERS_FOR_A_CALL = 1000 };
    const seine_sequences *sequences = self->inputs.sequences;
    seine_params params = seine_index_describe(self->session->index).params;
    size_t n_letters = 0;
    if (!(self->hit_bytes = (char **)call_memory(self, sequences->count * sizeof(char *))) ||
        !(self->hits = PyList_New((Py_ssize_t)sequences->count)))
        return false;
    for (size_t i = 0; i < sequences->count; i++) {
        PyObject *hits = PyByteArray_FromStringAndSize(
            NULL, (Py_ssize_t)count_kmers(&params, sequences->lengths[i]));
        if (!hits || PyList_SetItem(self->hits, (Py_ssize_t)i, hits)) return false;
        self->hit_bytes[i] = PyByteArray_AsString(hits);
        n_letters += sequences->lengths[i] + LETTERS_FOR_A_CALL;
    }
    self->is_quick = self->session->has_answered && n_letters <= QUICK_LETTERS;
    return true;
}

/* A piece at a time, so that a long sequence can be interrupted and needs little memory. */
static seine_status look_up(call *self, const seine_params *params, const char *letters,
                            size_t n_kmers, char *found) {
    enum { PIECE_KMERS = 1 << 20 };
    size_t width = params->alphabet == SEINE_CODON ? 3 : 1;
    uint64_t *bits = malloc((n_kmers < PIECE_KMERS ? n_kmers : PIECE_KMERS) / 8 + 32);
    if (!bits) return fail(self, SEINE_NO_MEMORY, "out of memory");
    seine_status status = SEINE_OK;
    for (size_t first = 0; !status && first < n_kmers; first += PIECE_KMERS) {
        size_t count = n_kmers - first < PIECE_KMERS ? n_kmers - first : PIECE_KMERS;
        seine_sequence piece = {.letters = letters + first * width,
                                .length = (count + params->k - 1) * width};
        if (is_cancelled(self->session)) {
            status = fail(self, SEINE_STOPPED, "stopped");
            break;
        }
        status = seine_index_contains(self->session->index, &piece, bits, &self->err);
        for (size_t i = 0; !status && i < count; i++)
            found[first + i] = (char)(bits[i / 64] >> i % 64 & 1);
    }
    free(bits);
    return status;
}

static seine_status contains(call *self) {
    session *owner = self->session;
    const seine_sequences *sequences = self->inputs.sequences;
    seine_params params = seine_index_describe(owner->index).params;
    /* An empty sequence loads the filter, or finds that there is none. */
    if (!owner->has_answered)
        SEINE_TRY(seine_index_contains(owner->index, &(seine_sequence){.letters = ""},
                                       &(uint64_t){0}, &self->err));
    owner->has_answered = true;
    for (size_t i = 0; i < sequences->count; i++)
        SEINE_TRY(look_up(self, &params, sequences->letters[i],
                          count_kmers(&params, sequences->lengths[i]), self->hit_bytes[i]));
    return SEINE_OK;
}

const command contains_commands[] = {{"contains", NEEDS_INDEX, contains_options, contains,
                                      .prepare = prepare_contains, .is_local = true},
                                     {0}};
