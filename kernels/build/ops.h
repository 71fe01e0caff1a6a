/* The table of both backends for `build`. */
#ifndef SEINE_BUILD_OPS_H
#define SEINE_BUILD_OPS_H

#include "kernels/build/kmer_table.h"

SEINE_KERNEL_CODE void seine_copy_header(const seine_headers_job *job, uint32_t record) {
    const seine_record *row = job->records + record;
    char *to = job->out + job->offsets[record];
    SEINE_EACH(lane, SEINE_WARP) {
        for (uint32_t at = lane; row->begin + 1 + at < row->header_end; at += SEINE_WARP)
            to[at] = job->text[row->begin + 1 + at];
    }
}

static void seine_run_copy_headers(seine_stream *stream, const seine_headers_job *job) {
    SEINE_RUN_WARPS(stream, seine_copy_header, job, seine_known(job->n_records));
}

#define SEINE_BUILD_OPS                  \
    {.add_kmers = seine_run_add_kmers,   \
     .mask_kmers = seine_run_mask_kmers, \
     .copy_headers = seine_run_copy_headers}

#endif
