#include "src/io/codecs/codec.h"

#include <strings.h>

static bool starts_like(const char *bytes, size_t size, const seine_codec *codec) {
    size_t magic_size = strlen(codec->magic);
    return size >= magic_size && memcmp(bytes, codec->magic, magic_size) == 0;
}

const seine_codec *seine_codec_of_content(const char *bytes, size_t size) {
    bool skippable_frame =
        size >= 4 && (bytes[0] & 0xF0) == 0x50 && !memcmp(bytes + 1, "\x2A\x4D\x18", 3);
    if (starts_like(bytes, size, &seine_gzip)) return &seine_gzip;
    if (starts_like(bytes, size, &seine_zstd) || skippable_frame) return &seine_zstd;
    if (starts_like(bytes, size, &seine_xz) && size > 5 && !bytes[5]) return &seine_xz;
    if (starts_like(bytes, size, &seine_bzip2) && size > 3 && bytes[3] >= '1' && bytes[3] <= '9')
        return &seine_bzip2;
    return NULL;
}

const seine_codec *seine_codec_of_suffix(const char *path) {
    static const struct {
        const char *suffix;
        const seine_codec *codec;
    } known[] = {{".gz", &seine_gzip},   {".gzip", &seine_gzip}, {".bgz", &seine_gzip},
                 {".bgzf", &seine_gzip}, {".zst", &seine_zstd},  {".zstd", &seine_zstd},
                 {".xz", &seine_xz},     {".bz2", &seine_bzip2}, {".bzip2", &seine_bzip2}};
    const char *suffix = strrchr(path, '.');
    for (size_t i = 0; suffix && i < sizeof known / sizeof *known; i++)
        if (!strcasecmp(suffix, known[i].suffix)) return known[i].codec;
    return NULL;
}

seine_status seine_codec_require(const seine_codec *codec, const char *path, seine_error *err) {
    if (!codec || codec->decode) return SEINE_OK;
    return seine_fail(err, "%s: this build of seine has no %s; install %s and rebuild", path,
                      codec->name, codec->package);
}

void seine_codecs_describe(seine_buffer *out) {
    const seine_codec *const all[] = {&seine_gzip, &seine_zstd, &seine_xz, &seine_bzip2};
    for (size_t i = 0; i < sizeof all / sizeof(const seine_codec *); i++) {
        seine_buffer_printf(out, "codec %s: ", all[i]->name);
        if (all[i]->describe)
            all[i]->describe(out);
        else
            seine_buffer_add_text(out, "not built in");
        seine_buffer_add_char(out, '\n');
    }
}
