/* A file's first records, which show what kind of file it is. They are the same however the file
 * is then read. */
#ifndef SEINE_STAGES_HEAD_H
#define SEINE_STAGES_HEAD_H

#include "kernels/math/mates.h"
#include "src/stages/parser.h"

enum {
    SEINE_HEAD_BYTES = 256 << 10,
    SEINE_HEAD_RECORDS = SEINE_HEADERS_TO_SNIFF,
    SEINE_HEAD_LETTERS = 960
};

typedef struct {
    char mark; /* 0 for a file with no records */
    bool is_malformed, is_bam;
    seine_buffer text;
    seine_record rows[SEINE_HEAD_RECORDS];
    unsigned n_rows;
    char letters[SEINE_HEAD_LETTERS];
    size_t n_letters;
} seine_head;

/* Looks at a file's first text with a parser like `model`, until it has n_wanted records and its
 * letters. False if that takes more text, which `last` says there is not. */
bool seine_head_take(seine_head *head, const seine_parser *model, seine_text text, bool last,
                     unsigned n_wanted);
void seine_head_free(seine_head *head);

/* Without its mark. */
static inline seine_name seine_head_header(const seine_head *head, unsigned record) {
    const seine_record *row = head->rows + record;
    return (seine_name){.bytes = head->text.data + row->begin + 1,
                        .size = row->header_end - row->begin - 1};
}

bool seine_head_is_interleaved(const seine_head *head);

typedef enum { SEINE_LOOKS_UNCLEAR, SEINE_LOOKS_LIKE_DNA, SEINE_LOOKS_LIKE_PROTEIN } seine_look;
seine_look seine_head_look(const seine_head *head);

#endif
