#include "src/io/format_hint.h"

#include "src/io/codecs/codec.h"

#define MAGIC(text) text, sizeof(text) - 1

const char *seine_format_hint(seine_text start) {
    static const char alignments[] = "this is SAM, BAM or CRAM; convert it with `samtools fastq`";
    static const char wide[] = "this is UTF-16 text; save it as UTF-8, or use `iconv -f UTF-16`";
    static const struct {
        const char *magic;
        size_t size;
        const char *hint;
    } known[] = {
        {MAGIC("BAM\1"), alignments},
        {MAGIC("CRAM"), alignments},
        {MAGIC("@HD\tVN:"), alignments},
        {MAGIC("@SQ\tSN:"), alignments},
        {MAGIC("\xFF\xFE"), wide},
        {MAGIC("\xFE\xFF"), wide},
        {MAGIC(">\0"), wide},
        {MAGIC("@\0"), wide},
        {MAGIC("\0>"), wide},
        {MAGIC("\0@"), wide},
        {MAGIC("PK\3\4"), "this is a zip archive or a spreadsheet's own format"},
        {MAGIC("LOCUS "), "this is GenBank; convert it to FASTA"},
        {MAGIC("\x89SEINE"), "this is a seine index"},
    };
    for (size_t i = 0; i < sizeof known / sizeof known[0]; i++)
        if (start.size >= known[i].size && memcmp(start.bytes, known[i].magic, known[i].size) == 0)
            return known[i].hint;
    if (seine_codec_of_content(start.bytes, start.size)) return "this file was compressed twice";
    bool has_mark = start.size && (start.bytes[0] == '>' || start.bytes[0] == '@');
    if (!has_mark && start.size > 262 && memcmp(start.bytes + 257, "ustar", 5) == 0)
        return "this is a tar archive; unpack it";
    return NULL;
}
