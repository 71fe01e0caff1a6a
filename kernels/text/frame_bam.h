/* Finding and checking BAM's records. */
#ifndef SEINE_TEXT_FRAME_BAM_H
#define SEINE_TEXT_FRAME_BAM_H

#include "kernels/backend/records.h"
#include "kernels/text/launch.h"
#include "kernels/text/window.h"

/* The bytes of the window at `at` where a record seems to start. Two zeros and two high bytes rule
 * out most of them together. */
SEINE_KERNEL_CODE uint32_t guess_bam_starts(const seine_frame_job *job, uint32_t at) {
    const char *bytes = job->text + at;
    if (job->end - at < WINDOW_BYTES + SEINE_BAM_NAME_ENDS_BY) return 0;
    uint32_t starts =
        seine_bytes_equal(seine_load_window(bytes + SEINE_BAM_N_CIGAR_AT), 0) &
        seine_bytes_equal(seine_load_window(bytes + SEINE_BAM_N_CIGAR_AT + 1), 0) &
        ~seine_bytes_within(seine_load_window(bytes + SEINE_BAM_REFERENCE_AT), 0, 127) &
        ~seine_bytes_within(seine_load_window(bytes + SEINE_BAM_MATE_REFERENCE_AT), 0, 127);
    for (uint32_t left = starts; left; left &= left - 1)
        if (!seine_bam_seems_to_start(bytes + seine_lowest_bit32(left)))
            starts ^= 1U << seine_lowest_bit32(left);
    return starts;
}

/* Sets only the row's `begin` and `end`, and checks only its size. */
SEINE_KERNEL_CODE bool measure_bam_record(const seine_frame_job *job, uint32_t at,
                                          seine_record *row) {
    if (seine_bam_check_extent(job->text + at, job->end - at)) return false;
    row->begin = at;
    row->end = at + 4 + seine_bam_32(job->text + at);
    return true;
}

/* Completes the rows of the read or pair that starts at row `first`; false if it is not good. */
SEINE_KERNEL_CODE bool accept_bam_fragment(const seine_frame_job *job, uint32_t first) {
    seine_record *rows = job->records + first;
    seine_bam_record mates[2];
    for (unsigned mate = 0; mate < 2; mate++) {
        uint32_t at = rows[mate].begin;
        if (seine_bam_accept(job->text + at, job->end - at, job->bam, mates + mate)) return false;
        rows[mate] = seine_bam_row(mates + mate, at);
        if (!job->bam.in_pairs) return true;
    }
    return !job->bam.follows_flags || seine_bam_order_mates(mates, rows);
}

#endif
