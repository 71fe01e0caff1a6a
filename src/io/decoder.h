/* The text of an input, whatever it was compressed with. Only a complete stream ends cleanly. */
#ifndef SEINE_IO_DECODER_H
#define SEINE_IO_DECODER_H

#include "src/io/bgzf_run.h"
#include "src/io/parallel_decoder.h"

typedef struct seine_decoder seine_decoder;

/* Text whose size is known and which any thread can make: bytes of a plain file, BGZF blocks, or a
 * copy from sections. Starts zeroed, and can be used again. */
typedef struct {
    bool pending;
    char *to;
    size_t size;
    uint64_t file_offset;
    seine_buffer blocks;
    void *inflater;
    seine_section_text in_sections;
} seine_decode_job;

/* `bytes_read`, if not null, grows with the bytes taken from the file. */
SEINE_MUST_CHECK seine_status seine_decoder_open(const char *path, seine_stop stop,
                                                 _Atomic uint64_t *bytes_read,
                                                 seine_decoder **decoder, seine_error *err);
void seine_decoder_close(seine_decoder *decoder);

/* Lets other threads help with the text. They do so through `*parallel`, which lasts as long as the
 * decoder. */
SEINE_MUST_CHECK seine_status seine_decoder_accept_help(seine_decoder *decoder,
                                                        const seine_decoding_threads *threads,
                                                        seine_parallel_decoder **parallel,
                                                        seine_error *err);

/* Null for plain text. Takes no text, but waits for a pipe's first bytes. */
SEINE_MUST_CHECK seine_status seine_decoder_detect(seine_decoder *decoder,
                                                   const seine_codec **codec, seine_error *err);

/* Of a regular file, plain or BGZF, which any number of decoders can read at once. */

/* Another decoder on an input that stays open meanwhile. It needs a range before it is read. */
SEINE_MUST_CHECK seine_status seine_decoder_borrow(const seine_input *input, bool is_bgzf,
                                                   seine_decoder **decoder, seine_error *err);
/* Starts afresh, and reads only these bytes: in BGZF, from one block to another. */
void seine_decoder_set_range(seine_decoder *decoder, uint64_t from, uint64_t to);
/* The same up to the file's end, for a caller who wants little text and can do with a block's
 * before its CRC is checked. In BGZF it moves `*from` on to a block, and fails if none is near. */
SEINE_MUST_CHECK seine_status seine_decoder_peek_from(seine_decoder *decoder, uint64_t *from,
                                                      seine_error *err);

/* As read(2). All text before any damage comes first, but none of a damaged BGZF block, and then
 * every call fails. A call that was stopped loses nothing. With a job, and room for a BGZF block,
 * the text may be left pending instead, for seine_decode_finish, which runs beside later calls. If
 * that fails, it cuts the job's size to the good text. */
SEINE_MUST_CHECK seine_status seine_decoder_read(seine_decoder *decoder, char *to, size_t room,
                                                 size_t *size, seine_decode_job *job,
                                                 seine_error *err);
SEINE_MUST_CHECK seine_status seine_decode_finish(const seine_decoder *decoder,
                                                  seine_decode_job *job, seine_error *err);
void seine_decode_job_free(seine_decode_job *job);

/* Once the text has ended: whether it was BGZF with no end block, as bcl2fastq2 writes. Only the
 * text can then show a cut, so the caller must require a whole last record, with its newline. */
bool seine_decoder_lacked_end_block(const seine_decoder *decoder);

/* Another decoder may take over between members, read on from the input buffer, and hand back. */

typedef struct {
    uint64_t text_bytes; /* so far */
    seine_bgzf_run run;
} seine_decoder_place;

seine_input_buffer *seine_decoder_input_buffer(seine_decoder *decoder);
bool seine_decoder_between_members(const seine_decoder *decoder, seine_decoder_place *place);
/* Goes on from the input buffer's position: inside `member`, or between two if that is null. */
SEINE_MUST_CHECK seine_status seine_decoder_resume(seine_decoder *decoder,
                                                   const seine_decoder_place *place,
                                                   const seine_gzip_progress *member,
                                                   seine_error *err);

#endif
