#include "src/stages/head.h"

/* The parser takes this much at a time, which is more than seine_format_hint looks at. */
enum { STEP_BYTES = 2048 };

static void add_letters(seine_head *head, const char *text, const seine_parser *parser) {
    for (uint64_t at = parser->record.letters_begin;
         at < parser->record.letters_end && head->n_letters < SEINE_HEAD_LETTERS; at++)
        if (seine_counts_as_letter(text[at], true)) head->letters[head->n_letters++] = text[at];
}

bool seine_head_take(seine_head *head, const seine_parser *model, seine_text text, bool last,
                     unsigned n_wanted) {
    seine_parser parser = {.simd = model->simd,
                           .name = model->name,
                           .skip_gaps = true,
                           .allow_bare_lines = model->allow_bare_lines};
    size_t size = seine_min(text.size, SEINE_HEAD_BYTES);
    bool enough = false;
    head->n_rows = head->n_letters = head->text.size = 0;
    for (bool ended = true; !enough && (ended || parser.place.offset < size);) {
        seine_error unused;
        size_t at = parser.place.offset, step = seine_min(size - at, STEP_BYTES);
        head->is_malformed =
            seine_parser_advance(&parser, &(seine_text){.bytes = text.bytes + at, .size = step},
                                 last && at + step == text.size, &ended, &unused) != SEINE_OK;
        bool has_letters = head->n_letters + parser.record.n_letters >= SEINE_HEAD_LETTERS;
        if (ended) add_letters(head, text.bytes, &parser);
        if (ended && head->n_rows < n_wanted)
            head->rows[head->n_rows++] = seine_parser_row(&parser, 0);
        has_letters = parser.in_record ? has_letters : head->n_letters == SEINE_HEAD_LETTERS;
        enough = head->is_malformed || (has_letters && head->n_rows == n_wanted);
    }
    if (parser.in_record) add_letters(head, text.bytes, &parser);
    if (head->n_rows) seine_buffer_add(&head->text, text.bytes, head->rows[head->n_rows - 1].end);
    head->mark = parser.place.mark;
    seine_parser_free(&parser);
    return enough || last || size == SEINE_HEAD_BYTES;
}

void seine_head_free(seine_head *head) { seine_buffer_free(&head->text); }

bool seine_head_is_interleaved(const seine_head *head) {
    seine_name headers[SEINE_HEAD_RECORDS] = {{0}};
    for (unsigned i = 0; i < head->n_rows; i++)
        headers[i] = seine_head_header(head, i);
    return seine_looks_interleaved(headers, head->n_rows);
}

/* A quarter of all residues are letters that no nucleotide code uses. */
seine_look seine_head_look(const seine_head *head) {
    if (head->is_bam && head->mark) return SEINE_LOOKS_LIKE_DNA;
    size_t n_letters = 0, n_protein = 0, n_bases = 0;
    for (size_t i = 0; i < head->n_letters; i++) {
        char upper = (char)(head->letters[i] & 0xDF);
        if (upper < 'A' || upper > 'Z') continue;
        n_letters++;
        n_protein += strchr("EFILPQ", upper) != NULL;
        n_bases += strchr("ACGTUN", upper) != NULL;
    }
    if (n_protein * 10 > n_letters) return SEINE_LOOKS_LIKE_PROTEIN;
    return n_letters >= 50 && n_bases * 20 >= n_letters * 19 ? SEINE_LOOKS_LIKE_DNA
                                                             : SEINE_LOOKS_UNCLEAR;
}
