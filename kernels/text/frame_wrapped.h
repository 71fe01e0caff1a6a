/* One record of FASTQ whose letters and qualities are wrapped alike, read by a warp. */
#ifndef SEINE_TEXT_FRAME_WRAPPED_H
#define SEINE_TEXT_FRAME_WRAPPED_H

#include "kernels/backend/records.h"
#include "kernels/text/pieces.h"

/* Longer lines of letters are left to the parser. So no run of blank space is over its limit. */
enum { WRAPPED_MOST_BYTES = SEINE_MAX_HEADER_BYTES / 2 };

typedef struct {
    uint32_t end, n_values, n_lines;
} wrapped_lines;

/* Goes over line ends and letters, or else qualities, up to any other byte or `limit`. */
SEINE_KERNEL_CODE wrapped_lines scan_wrapped_lines(const seine_frame_job *job, uint32_t at,
                                                   uint32_t limit, bool of_qualities) {
    wrapped_lines all = {0};
    for (;; at += WARP_WINDOWS_BYTES) {
        SEINE_PER_THREAD(uint32_t, sizes, SEINE_WARP);
        SEINE_PER_THREAD(uint32_t, counts, SEINE_WARP); /* values, and lines in the high half */
        SEINE_PER_THREAD(bool, stops, SEINE_WARP);
        SEINE_EACH(lane, SEINE_WARP) {
            uint32_t own = at + lane * WINDOW_BYTES;
            SEINE_OWN(sizes, lane) = SEINE_OWN(counts, lane) = 0;
            SEINE_OWN(stops, lane) = true;
            if (own >= limit) continue;
            seine_text_window window = seine_load_window(job->text + own);
            uint32_t left = seine_first_bytes(limit - own);
            uint32_t feeds = seine_bytes_equal(window, '\n') & left;
            uint32_t returns = seine_returns_before_feeds(job->text, own, limit,
                                                          seine_bytes_equal(window, '\r'), feeds);
            uint32_t values = seine_letter_bytes(window, job->skip_gaps && !of_qualities);
            if (!of_qualities) values &= seine_sequence_bytes(window);
            uint32_t size = seine_lowest_bit32(~((values | feeds | returns) & left));
            SEINE_OWN(sizes, lane) = size;
            SEINE_OWN(stops, lane) = size < WINDOW_BYTES;
            SEINE_OWN(counts, lane) = seine_popcount32(values & seine_first_bytes(size)) |
                                      seine_popcount32(feeds & seine_first_bytes(size)) << 16;
        }
        uint32_t stopped = seine_warp_ballot(stops);
        uint32_t last = stopped ? seine_lowest_bit32(stopped) : SEINE_WARP - 1;
        uint32_t sum = seine_warp_pick(counts, last);
        seine_warp_scan(counts, counts);
        sum += seine_warp_pick(counts, last);
        all.end = at + last * WINDOW_BYTES + seine_warp_pick(sizes, last);
        all.n_values += sum & 0xFFFF;
        all.n_lines += sum >> 16;
        if (stopped) return all;
    }
}

/* Past the last value of the lines in [begin, end). 0 unless exactly one line end follows it. */
SEINE_KERNEL_CODE uint32_t end_of_values(const char *text, uint32_t begin, uint32_t end) {
    if (end == begin || text[--end] != '\n') return 0;
    end -= end > begin && text[end - 1] == '\r';
    return end == begin || seine_counts_as_letter(text[end - 1], false) ? end : 0;
}

/* Where the line at `at` ends, if it starts with `mark` and is within the limit; else 0. */
SEINE_KERNEL_CODE uint32_t end_of_marked_line(const seine_frame_job *job, uint32_t at, char mark) {
    if (at >= job->end || job->text[at] != mark) return 0;
    uint32_t reach = seine_lesser(job->end, at + SEINE_MAX_HEADER_BYTES);
    uint32_t end = seine_find_line_end(job->text, at, reach);
    return seine_past_line_end(job->text, end, reach) > end ? end : 0;
}

/* Returns the record's lines, or 0 if it is left to the parser. */
SEINE_KERNEL_CODE uint32_t read_wrapped_record(const seine_frame_job *job, uint32_t at,
                                               seine_record *row) {
    row->begin = at;
    row->header_end = end_of_marked_line(job, at, '@');
    if (!row->header_end) return 0;
    at = row->letters_begin = seine_past_line_end(job->text, row->header_end, job->end);
    wrapped_lines letters =
        scan_wrapped_lines(job, at, seine_lesser(job->end, at + WRAPPED_MOST_BYTES), false);
    uint32_t size = letters.end - at, plus_end = end_of_marked_line(job, letters.end, '+');
    row->letters_end = end_of_values(job->text, at, letters.end);
    row->n_letters = letters.n_values;
    if (!plus_end || !row->letters_end) return 0;
    at = seine_past_line_end(job->text, plus_end, job->end);
    row->end = at + size;
    if (row->end > job->end) return 0;
    wrapped_lines qualities = scan_wrapped_lines(job, at, row->end, true);
    bool is_valid = qualities.end == row->end && qualities.n_values == letters.n_values &&
                    end_of_values(job->text, at, row->end);
    return is_valid ? 2 + letters.n_lines + qualities.n_lines : 0;
}

/* The bytes of the window at `at` that are an @ at a line's start. */
SEINE_KERNEL_CODE uint32_t guess_wrapped_starts(const seine_frame_job *job, uint32_t at) {
    return seine_bytes_equal(seine_load_window(job->text + at), '@') &
           seine_bytes_equal(seine_load_window(job->text + at - 1), '\n');
}

#endif
