#include "src/io/format_hint.h"

#include <stdio.h>

#include "src/io/codecs/codec.h"
#include "src/io/suffixes.h"

#define MAGIC(text) text, sizeof(text) - 1

/* For text that does not start with a record: judged by its first line that is no comment. */
static const char *hint_for_text(seine_text start) {
    char text[1024], *rest = text, *line;
    (void)snprintf(text, sizeof text, "%.*s",
                   (int)(start.size < sizeof text ? start.size : sizeof text), start.bytes);
    if (memchr(start.bytes, 0, start.size < 256 ? start.size : 256)) return "this is binary data";
    bool commented = false;
    while ((line = strsep(&rest, "\r\n"))) {
        line += strspn(line, " \t\"'\xEF\xBB\xBF");
        commented |= *line == '#' || *line == ';';
        if (*line && *line != '#' && *line != ';') break;
    }
    if (!line) return NULL;
    if (*line == '>' || *line == '@')
        return commented ? "there are comments above the first header; remove those lines" : NULL;
    if (strcasestr(line, "fastq_1")) return "this is a sample sheet, for `filter --samples`";
    for (char *end = line + strlen(line); end > line && strchr(" \t\"'", end[-1]);)
        *--end = '\0';
    if (strchr(line, '\t')) return "this is a table, such as GFF, BED or a .fai";
    if (seine_named_as_sequence(line) || *line == '/' || (strchr(line, '/') && !strchr(line, ' ')))
        return "this is a list of paths, which build, query and search take after -l";
    return NULL;
}

const char *seine_format_hint(seine_text start) {
    static const char alignments[] = "this is SAM or CRAM; convert it with `samtools fastq`";
    static const char wide[] = "this is UTF-16 text; save it as UTF-8, or use `iconv -f UTF-16`";
    static const char two_bit[] = "this is UCSC's .2bit; convert it with `twoBitToFa`";
    static const char signal[] = "this is POD5 or FAST5 signal; call its bases first";
    static const char web_page[] = "this is a web page, perhaps from a download that failed";
    static const struct {
        const char *magic;
        size_t size;
        const char *hint;
    } known[] = {
        {MAGIC("BAM\1"), "this is BAM, which holds reads; `samtools fasta` gives their letters"},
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
        {MAGIC("ID   "), "this is EMBL; convert it to FASTA"},
        {MAGIC("NCBI.sra"), "this is an SRA archive; convert it with `fasterq-dump`"},
        {MAGIC("\x43\x27\x41\x1A"), two_bit},
        {MAGIC("\x1A\x41\x27\x43"), two_bit},
        {MAGIC("##gff"), "this is GFF, an annotation; give the genome's FASTA"},
        {MAGIC("##fileformat=VCF"), "this is VCF, which holds variants"},
        {MAGIC("\x8BPOD"), signal},
        {MAGIC("\x89HDF"), signal},
        {MAGIC("<!DOCTYPE"), web_page},
        {MAGIC("<html"), web_page},
        {MAGIC("\x89SEINE"), "this is a seine index"},
    };
    for (size_t i = 0; i < sizeof known / sizeof known[0]; i++)
        if (start.size >= known[i].size && memcmp(start.bytes, known[i].magic, known[i].size) == 0)
            return known[i].hint;
    if (seine_codec_of_content(start.bytes, start.size)) return "this file was compressed twice";
    bool has_mark = start.size && (start.bytes[0] == '>' || start.bytes[0] == '@');
    if (has_mark || !start.size) return NULL;
    if (start.size > 262 && memcmp(start.bytes + 257, "ustar", 5) == 0)
        return "this is a tar archive; unpack it";
    return hint_for_text(start);
}
