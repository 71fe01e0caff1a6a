/* The CRCs of the members in a job of text. */
#ifndef SEINE_TEXT_INFLATE_CRC_H
#define SEINE_TEXT_INFLATE_CRC_H

#include "kernels/text/crc32.h"

enum { SEINE_CRC_SHARE = 32 << 10 }; /* bytes for a warp */

/* A warp's work. Parts with no text are left as they are. */
SEINE_KERNEL_CODE void seine_crc_share(const seine_inflate_job *job, const seine_crc_tables *tables,
                                       uint32_t share) {
    SEINE_PER_THREAD(uint32_t, sums, SEINE_WARP);
    uint32_t first = share * SEINE_CRC_SHARE, last = first + SEINE_CRC_SHARE, index = 0;
    for (uint32_t above = job->n_parts; index < above;) {
        uint32_t middle = (index + above) / 2;
        if (job->parts[middle].end <= first)
            index = middle + 1;
        else
            above = middle;
    }
    for (; index < job->n_parts; index++) {
        seine_crc_part *part = job->parts + index;
        uint32_t part_begin = index ? part[-1].end : job->bounds[0], part_end = part->end;
        if (part_begin >= last) break;
        if (part_begin == part_end) continue;
        SEINE_EACH(lane, SEINE_WARP) {
            SEINE_OWN(sums, lane) =
                seine_crc_of_lane(tables, job->text, (uint32_t)seine_max(first, part_begin),
                                  (uint32_t)seine_min(last, part_end), part_end, lane);
        }
        uint32_t sum = seine_warp_xor(sums);
        if (part_begin >= first)
            sum ^= seine_crc_moved(tables, ~part->crc_before, part_end - part_begin);
        SEINE_EACH(lane, SEINE_WARP) {
            if (!lane) seine_atomic_xor(&part->remainder, sum);
        }
    }
}

#endif
