/* The functions of a backend's seine_records_ops. */
#ifndef SEINE_TEXT_RECORDS_H
#define SEINE_TEXT_RECORDS_H

#include "kernels/text/frame_fasta.h"
#include "kernels/text/frame_fastq.h"
#include "kernels/text/frame_sections.h"
#include "kernels/text/gather_bam.h"
#include "kernels/text/lay_out.h"
#include "kernels/text/pack.h"
#include "kernels/text/spell_bam.h"
#include "kernels/text/tabulate.h"

/* FASTA and tables take the most for their text, and gathering for its records. */
static inline size_t seine_records_scratch_bytes(uint64_t text_bytes, uint64_t n_records) {
    return seine_round_up(text_bytes / FASTA_TILE * FASTA_KINDS * sizeof(uint32_t) +
                              n_records * (sizeof(uint64_t) + sizeof(gather_cut)) +
                              SUM_MAX_WARPS * sizeof(uint64_t) + 256,
                          256);
}

static inline void seine_run_frame(seine_stream *stream, const seine_frame_job *job) {
    if (job->mark == '>')
        seine_run_frame_fasta(stream, job);
    else if (job->mark == SEINE_BAM_MARK || job->is_wrapped)
        seine_run_frame_sections(stream, job);
    else
        seine_run_frame_fastq(stream, job);
}

#define SEINE_RECORDS_TABLE                        \
    {.scratch_bytes = seine_records_scratch_bytes, \
     .frame = seine_run_frame,                     \
     .lay_out = seine_run_lay_out,                 \
     .pack = seine_run_pack,                       \
     .gather = seine_run_gather,                   \
     .tabulate = seine_run_tabulate,               \
     .spell_bam = seine_run_spell_bam,             \
     .gather_bam = seine_run_gather_bam}

#endif
