#include "src/stages/record_writer.h"

#include "src/base/text.h"

enum { AT_MARK, IN_HEADER, BEFORE_PLUS, IN_PLUS_LINE, UNCHANGED };

/* Each returns how much of the piece it dealt with. */

static size_t drop_line(seine_record_writer *writer, seine_text piece, int next_state,
                        seine_buffer *out) {
    size_t size = 0;
    while (size < piece.size && piece.bytes[size] != '\r' && piece.bytes[size] != '\n')
        size++;
    if (size == piece.size) return size;
    seine_buffer_add_char(out, piece.bytes[size]);
    if (piece.bytes[size] == '\n') writer->state = next_state;
    return size + 1;
}

/* No sequence letter is a +, and FASTA has none at all. */
static size_t copy_to_plus(seine_record_writer *writer, seine_text piece, seine_buffer *out) {
    const char *plus = memchr(piece.bytes, '+', piece.size);
    size_t size = plus ? (size_t)(plus - piece.bytes) + 1 : piece.size;
    seine_buffer_add(out, piece.bytes, size);
    if (plus) writer->state = IN_PLUS_LINE;
    return size;
}

void seine_record_write(seine_record_writer *writer, seine_text piece, seine_buffer *out) {
    while (writer->number && piece.size && writer->state != UNCHANGED) {
        size_t used = 1;
        if (writer->state == AT_MARK) {
            seine_buffer_add_char(out, piece.bytes[0]);
            seine_add_integer(out, writer->number);
            writer->state = IN_HEADER;
        } else if (writer->state == BEFORE_PLUS) {
            used = copy_to_plus(writer, piece, out);
        } else {
            used = drop_line(writer, piece, writer->state + 1, out);
        }
        piece = (seine_text){piece.bytes + used, piece.size - used};
    }
    seine_buffer_add(out, piece.bytes, piece.size);
}
