#include "src/runtime/pipeline_link.h"

typedef struct {
    uint64_t labels[SEINE_TILE_LABELS], sizes[2];
    uint64_t dismissed;
} tile_message;

typedef struct {
    uint64_t counts[SEINE_RESULT_COUNTS], sizes[SEINE_RESULT_TEXTS];
    uint32_t status, whole;
} result_message;

/* Text travels in pieces of this size, so that a receiver with no memory can still take it. */
enum { PIECE_BYTES = 512 << 10 };

void seine_result_clear(seine_result *result) {
    for (unsigned i = 0; i < SEINE_RESULT_TEXTS; i++) {
        result->texts[i].size = 0;
        result->texts[i].failed = false;
    }
    memset(result->counts, 0, sizeof result->counts);
}

void seine_result_free(seine_result *result) {
    for (unsigned i = 0; i < SEINE_RESULT_TEXTS; i++)
        seine_buffer_free(result->texts + i);
}

static void put(seine_link link, const void *bytes, size_t size) {
    for (size_t at = 0; at < size; at += PIECE_BYTES)
        link.comm->table->send(link.comm, link.peer, link.channel, (const char *)bytes + at,
                               seine_min(size - at, PIECE_BYTES));
}

static void get(seine_link link, void *bytes, size_t size) {
    link.comm->table->receive(link.comm, link.peer, link.channel, bytes, size);
}

__attribute__((noinline)) static void discard(seine_link link, size_t size) {
    char piece[PIECE_BYTES];
    get(link, piece, size);
}

static void get_text(seine_link link, seine_buffer *text, size_t size) {
    char *room = seine_buffer_room(text, size);
    for (size_t at = 0; at < size; at += PIECE_BYTES) {
        if (room)
            get(link, room + at, seine_min(size - at, PIECE_BYTES));
        else
            discard(link, seine_min(size - at, PIECE_BYTES));
    }
    if (room) text->size += size;
}

seine_status seine_link_work(seine_link link, const seine_tile *tile, seine_turn *turn,
                             seine_error *err) {
    tile_message order = {.sizes = {tile->text[0].size, tile->text[1].size}};
    memcpy(order.labels, tile->labels, sizeof order.labels);
    put(link, &order, sizeof order);
    for (unsigned i = 0; i < 2; i++)
        put(link, tile->text[i].bytes, tile->text[i].size);
    for (seine_status refused = SEINE_OK;;) {
        result_message reply;
        get(link, &reply, sizeof reply);
        if (reply.status) {
            seine_error reason;
            get(link, &reason, sizeof reason);
            if (!refused) *err = reason;
            return refused ? refused : (seine_status)reply.status;
        }
        memcpy(turn->result->counts, reply.counts, sizeof reply.counts);
        for (unsigned i = 0; i < SEINE_RESULT_TEXTS; i++)
            get_text(link, turn->result->texts + i, reply.sizes[i]);
        if (reply.whole) return refused;
        if (!refused) refused = seine_turn_hand_in(turn, err);
        put(link, &refused, sizeof refused);
    }
}

void seine_link_dismiss(seine_link link) {
    tile_message order = {.dismissed = true};
    put(link, &order, sizeof order);
}

typedef struct {
    seine_turn base;
    seine_link link;
} remote_turn;

static seine_status send_result(remote_turn *turn, bool whole, seine_error *err) {
    seine_result *result = turn->base.result;
    result_message reply = {.whole = whole};
    memcpy(reply.counts, result->counts, sizeof reply.counts);
    for (unsigned i = 0; i < SEINE_RESULT_TEXTS; i++) {
        SEINE_TRY(seine_buffer_check(result->texts + i, err));
        reply.sizes[i] = result->texts[i].size;
    }
    put(turn->link, &reply, sizeof reply);
    for (unsigned i = 0; i < SEINE_RESULT_TEXTS; i++)
        put(turn->link, result->texts[i].data, result->texts[i].size);
    seine_result_clear(result);
    return SEINE_OK;
}

static seine_status send_part(seine_turn *base, seine_error *err) {
    remote_turn *turn = (remote_turn *)base;
    SEINE_TRY(send_result(turn, false, err));
    seine_status refused;
    get(turn->link, &refused, sizeof refused);
    return refused ? seine_stopped(err) : SEINE_OK;
}

void seine_link_serve(seine_link link, const seine_stages *stages) {
    seine_result result = {0};
    seine_buffer texts[2] = {{0}};
    remote_turn turn = {{send_part, &result}, link};
    for (;;) {
        tile_message order;
        get(link, &order, sizeof order);
        if (order.dismissed) break;
        seine_tile tile = {0};
        seine_error err = {{0}};
        seine_status status = SEINE_OK;
        memcpy(tile.labels, order.labels, sizeof tile.labels);
        for (unsigned i = 0; i < 2; i++) {
            texts[i].size = 0;
            get_text(link, texts + i, order.sizes[i]);
            tile.text[i] = (seine_text){texts[i].data, texts[i].size};
            if (!status) status = seine_buffer_check(texts + i, &err);
        }
        seine_result_clear(&result);
        if (!status)
            status = stages->work(stages->user, (unsigned)link.channel, &tile, &result, &turn.base,
                                  &err);
        if (!status) status = send_result(&turn, true, &err);
        if (!status) continue;
        result_message reply = {.status = status};
        put(link, &reply, sizeof reply);
        put(link, &err, sizeof err);
    }
    seine_result_free(&result);
    seine_buffer_free(texts);
    seine_buffer_free(texts + 1);
}
