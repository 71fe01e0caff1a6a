/* Deflating text into BGZF, through ISA-L where it was found and zlib otherwise. */
#ifndef SEINE_IO_BGZF_WRITER_H
#define SEINE_IO_BGZF_WRITER_H

#include "src/base/buffer.h"

/* seine_gzip's `encode`. */
void seine_bgzf_encode(const char *bytes, size_t size, seine_buffer *out);

#endif
