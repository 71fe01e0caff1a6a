#include "src/runtime/drafts.h"

void seine_drafts_begin(seine_drafts *drafts, const char *const *paths, unsigned n_paths) {
    for (unsigned i = 0; i < SEINE_RESULT_TEXTS; i++) {
        drafts->codecs[i] = i < n_paths && paths[i] ? seine_codec_of_suffix(paths[i]) : NULL;
        drafts->texts[i].size = 0;
        drafts->texts[i].failed = false;
    }
}

seine_status seine_drafts_deliver(seine_drafts *drafts, seine_result *result, seine_error *err) {
    for (unsigned i = 0; i < SEINE_RESULT_TEXTS; i++) {
        seine_buffer *draft = drafts->texts + i, *text = result->texts + i;
        SEINE_TRY(seine_buffer_check(draft, err));
        if (!draft->size) continue;
        if (drafts->codecs[i]) {
            drafts->codecs[i]->encode(draft->data, draft->size, text);
        } else if (text->size) {
            seine_buffer_add(text, draft->data, draft->size);
        } else {
            seine_buffer spare = *text;
            *text = *draft;
            *draft = spare;
        }
        draft->size = 0;
        SEINE_TRY(seine_buffer_check(text, err));
    }
    return SEINE_OK;
}

void seine_drafts_free(seine_drafts *drafts) {
    for (unsigned i = 0; i < SEINE_RESULT_TEXTS; i++)
        seine_buffer_free(drafts->texts + i);
}

seine_status seine_write_heading(seine_outputs *outputs, const char *text, size_t size,
                                 seine_error *err) {
    const seine_codec *codec = outputs->items[0].codec;
    seine_buffer heading = {0};
    if (codec && size)
        codec->encode(text, size, &heading);
    else
        seine_buffer_add(&heading, text, size);
    seine_status status = seine_outputs_write(outputs, &heading, 1, err);
    seine_buffer_free(&heading);
    return status;
}
