/* The text of an input, whatever it was compressed with. Only a complete stream ends cleanly. */
#ifndef SEINE_IO_DECODER_H
#define SEINE_IO_DECODER_H

#include "src/io/codecs/codec.h"
#include "src/io/file.h"

typedef struct seine_decoder seine_decoder;

/* Text that has been claimed but not yet produced: a range of a plain file, or BGZF blocks. Starts
 * zeroed, and can be used again. */
typedef struct {
    bool pending;
    char *to;
    size_t size;
    uint64_t file_offset;
    seine_buffer blocks;
    void *inflater;
} seine_decode_job;

/* `bytes_read`, if not null, grows with the bytes taken from the file. */
SEINE_MUST_CHECK seine_status seine_decoder_open(const char *path, seine_stop stop,
                                                 _Atomic uint64_t *bytes_read,
                                                 seine_decoder **decoder, seine_error *err);
void seine_decoder_close(seine_decoder *decoder);
const char *seine_decoder_name(const seine_decoder *decoder);

/* As read(2). With a job, and room for a BGZF block, the text may be left pending instead, for
 * seine_decode_finish, which runs beside later calls. */
SEINE_MUST_CHECK seine_status seine_decoder_read(seine_decoder *decoder, char *to, size_t room,
                                                 size_t *size, seine_decode_job *job,
                                                 seine_error *err);
SEINE_MUST_CHECK seine_status seine_decode_finish(const seine_decoder *decoder,
                                                  seine_decode_job *job, seine_error *err);
void seine_decode_job_free(seine_decode_job *job);

/* Once the text has ended: whether it was BGZF with no end block, as bcl2fastq2 writes. Only the
 * text can then show a cut, so the caller must require a whole last record, with its newline. */
bool seine_decoder_lacked_end_block(const seine_decoder *decoder);

#endif
