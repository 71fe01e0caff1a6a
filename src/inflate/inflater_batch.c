/* Producing a trail's text, a batch at a time. */
#include "src/inflate/inflater.h"

/* The trail's text from `produced` to `until`, and the stops in it. */
typedef struct {
    uint64_t until;
    const seine_trail_stop *stops;
    size_t n_stops;
    uint32_t lead; /* how far its destination lies past an aligned address */
} batch_plan;

static uint32_t place_in_batch(const seine_inflater *self, const batch_plan *plan, uint64_t text) {
    return (uint32_t)(text - self->produced) + plan->lead;
}

/* A BGZF block is never cut, since none of its text may be given before its CRC is checked. */
static batch_plan plan_batch(const seine_inflater *self, const char *to, size_t room) {
    size_t n_left = SEINE_COUNT(seine_trail_stop, self->stops) - self->next_stop;
    batch_plan plan = {
        .until =
            seine_min(self->trail_text, self->produced + seine_min(room, self->sizes.batch_bytes)),
        .stops = n_left ? SEINE_ITEMS(seine_trail_stop, self->stops) + self->next_stop : NULL,
        .lead = (uintptr_t)to % 16};
    while (plan.n_stops < n_left && plan.stops[plan.n_stops].text_end <= plan.until)
        plan.n_stops++;
    if (plan.n_stops && plan.n_stops < n_left && plan.stops[plan.n_stops].kind == SEINE_STOP_BGZF)
        plan.until = plan.stops[plan.n_stops - 1].text_end;
    return plan;
}

static void list_excerpts(seine_inflater *self, const batch_plan *plan,
                          seine_inflate_batch *batch) {
    const seine_trail_leg *legs = SEINE_ITEMS(seine_trail_leg, self->legs);
    seine_excerpt *excerpts = self->excerpts.host;
    for (uint64_t at = self->produced; at < plan->until;) {
        const seine_trail_leg *leg = legs + self->next_leg;
        uint64_t leg_end = leg->text_begin + leg->text_size, end = seine_min(leg_end, plan->until);
        excerpts[batch->n_excerpts++] = (seine_excerpt){.start = leg->start,
                                                        .end_byte = leg->end_byte,
                                                        .skip = (uint32_t)(at - leg->text_begin),
                                                        .size = (uint32_t)(end - at),
                                                        .to = place_in_batch(self, plan, at)};
        self->next_leg += end == leg_end;
        at = end;
    }
}

static void list_parts(seine_inflater *self, const batch_plan *plan, seine_inflate_batch *batch) {
    seine_crc_part *parts = self->parts.host;
    batch->self_contained = plan->n_stops && plan->stops[plan->n_stops - 1].text_end == plan->until;
    for (size_t i = 0; i < plan->n_stops; i++) {
        parts[i] = (seine_crc_part){.end = place_in_batch(self, plan, plan->stops[i].text_end)};
        batch->self_contained &= plan->stops[i].kind == SEINE_STOP_BGZF;
    }
    parts[plan->n_stops] = (seine_crc_part){.end = batch->end};
    parts[0].crc_before = self->member.crc;
    batch->n_parts = (uint32_t)plan->n_stops + 1;
}

static void list_segments(seine_inflater *self, const batch_plan *plan,
                          seine_inflate_batch *batch) {
    const seine_crc_part *part = self->parts.host;
    uint32_t *bounds = self->bounds.host;
    uint32_t share = (uint32_t)seine_round_up(
        seine_max(seine_div_up(batch->end, self->sizes.max_segments), self->sizes.least_segment),
        256);
    for (bounds[0] = plan->lead; *bounds < batch->end; bounds++) {
        bounds[1] = (uint32_t)seine_min(batch->end, (*bounds / share + 1ULL) * share);
        batch->n_segments++;
        while (batch->self_contained && part->end < bounds[1])
            part++;
        if (batch->self_contained) bounds[1] = part->end;
        batch->longest_segment = (uint32_t)seine_max(batch->longest_segment, bounds[1] - bounds[0]);
    }
}

static void upload(const seine_inflater *self, const seine_mirror *mirror, size_t size_bytes) {
    seine_upload(self->allocator, self->stream, mirror, mirror->host, size_bytes, SEINE_DIRECT);
}

static seine_status run_batch(seine_inflater *self, const batch_plan *plan, char *to,
                              seine_error *err) {
    seine_inflate_batch batch = {.input = self->input,
                                 .hints = self->hints.at,
                                 .excerpts = self->excerpts.device,
                                 .bounds = self->bounds.device,
                                 .symbols = self->symbols.at,
                                 .window = self->window.device,
                                 .maps = self->maps.at,
                                 .text = (uint8_t *)to - plan->lead,
                                 .parts = self->parts.device,
                                 .end = place_in_batch(self, plan, plan->until),
                                 .crc_tables = self->crc_tables.device};
    list_excerpts(self, plan, &batch);
    list_parts(self, plan, &batch);
    list_segments(self, plan, &batch);
    upload(self, &self->excerpts, batch.n_excerpts * sizeof(seine_excerpt));
    upload(self, &self->parts, batch.n_parts * sizeof(seine_crc_part));
    upload(self, &self->bounds, (batch.n_segments + 1) * sizeof(uint32_t));
    self->allocator->device->backend->inflate->inflate(self->stream, &batch);
    seine_download(self->allocator, self->stream, &self->parts, self->parts.host,
                   batch.n_parts * sizeof(seine_crc_part));
    return seine_wait(self->allocator, self->stream, err);
}

static void take_part(seine_inflater *self, size_t index, uint64_t text_end) {
    if (text_end == self->produced) return;
    self->member.crc = ~((const seine_crc_part *)self->parts.host)[index].remainder;
    self->member.size += text_end - self->produced;
    self->produced = text_end;
}

static const seine_trail_stop *check_members(seine_inflater *self, const batch_plan *plan) {
    for (size_t i = 0; i < plan->n_stops; i++, self->next_stop++) {
        const seine_trail_stop *stop = plan->stops + i;
        take_part(self, i, stop->text_end);
        if (stop->kind != SEINE_STOP_BYTES &&
            (stop->crc != self->member.crc || stop->size != (uint32_t)self->member.size)) {
            if (stop->kind == SEINE_STOP_BGZF) self->produced -= self->member.size;
            return stop;
        }
        seine_bgzf_run_add(&self->run, stop->kind == SEINE_STOP_BGZF ? stop->size : 0);
        self->member = (seine_member_sums){0};
    }
    take_part(self, plan->n_stops, plan->until);
    return NULL;
}

seine_status seine_inflater_produce(seine_inflater *self, char *to, size_t room, size_t *size,
                                    const seine_trail_stop **wrong, seine_error *err) {
    SEINE_TRY(seine_buffer_check(&self->legs, err));
    SEINE_TRY(seine_buffer_check(&self->stops, err));
    uint64_t from = self->produced;
    batch_plan plan = plan_batch(self, to, room);
    if (plan.until > from) SEINE_TRY(run_batch(self, &plan, to, err));
    *wrong = check_members(self, &plan);
    *size = self->produced - from;
    return SEINE_OK;
}

seine_status seine_inflater_progress(seine_inflater *self, seine_gzip_progress *progress,
                                     seine_error *err) {
    const uint16_t *symbols = self->window.host;
    char *bytes = self->window.host;
    size_t size = seine_min(self->member.size, SEINE_WINDOW);
    seine_download(self->allocator, self->stream, &self->window, bytes,
                   SEINE_WINDOW * sizeof *symbols);
    SEINE_TRY(seine_wait(self->allocator, self->stream, err));
    for (size_t i = 0; i < size; i++)
        bytes[i] = (char)symbols[SEINE_WINDOW - size + i];
    *progress = (seine_gzip_progress){.crc = self->member.crc,
                                      .size = (uint32_t)self->member.size,
                                      .window = bytes,
                                      .window_size = size};
    return SEINE_OK;
}
