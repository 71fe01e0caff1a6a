/* Blocks of raw deflate from the host's encoder for FASTQ, with Huffman codes that ISA-L makes. */
#ifndef SEINE_IO_FASTQ_DEFLATER_H
#define SEINE_IO_FASTQ_DEFLATER_H

#include "src/base/buffer.h"

typedef struct seine_fastq_deflater seine_fastq_deflater;

/* Fits the codes to samples of a text. Null if that is not FASTQ in ASCII, or memory is short. The
 * caller frees it. */
seine_fastq_deflater *seine_fastq_deflater_for(seine_text text);
/* For up to SEINE_BGZF_TEXT bytes. The result lasts until the next call. It is empty for a text
 * that is not ASCII, and may be larger than the text. */
seine_text seine_fastq_deflate(seine_fastq_deflater *deflater, seine_text text);

#endif
