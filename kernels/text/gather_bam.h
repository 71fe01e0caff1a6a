/* Copying chosen BAM records side by side, with numbers for names and new IDs where asked. */
#ifndef SEINE_TEXT_GATHER_BAM_H
#define SEINE_TEXT_GATHER_BAM_H

#include "kernels/text/gather.h"
#include "kernels/text/pieces.h"

/* A record has one RG tag and one PG tag at most. */
enum { BAM_MOST_RENAMED = 2 };

/* The offsets in a record of the tags whose IDs get a suffix, and then 0. */
typedef struct {
    uint32_t at[BAM_MOST_RENAMED];
} bam_renamed_tags;

typedef struct {
    gather_plan gather;
    seine_name renames[2];
    bam_renamed_tags *renamed; /* of each wanted record; null if there are no renames */
} bam_gather_plan;

SEINE_KERNEL_CODE seine_bam_record bam_record_of(gather_source source) {
    return seine_bam_record_at(source.text + source.row->begin);
}

SEINE_KERNEL_CODE seine_name renames_of(const bam_gather_plan *plan, gather_source source) {
    return source.mate ? plan->renames[1] : plan->renames[0];
}

/* A warp finds the first zero in bytes[at, end), or else `end`. MM tags can be very long. */
SEINE_KERNEL_CODE uint32_t find_zero(const char *bytes, uint32_t at, uint32_t end) {
    for (; at < end; at += WARP_WINDOWS_BYTES) {
        SEINE_PER_THREAD(uint32_t, zeros, SEINE_WARP);
        SEINE_PER_THREAD(bool, has_zero, SEINE_WARP);
        SEINE_EACH(lane, SEINE_WARP) {
            uint32_t own = at + lane * WINDOW_BYTES;
            SEINE_OWN(zeros, lane) =
                own < end ? seine_bytes_equal(seine_load_window(bytes + own), 0) : 0;
            SEINE_OWN(has_zero, lane) = SEINE_OWN(zeros, lane);
        }
        uint32_t lanes = seine_warp_ballot(has_zero);
        if (!lanes) continue;
        uint32_t first = seine_lowest_bit32(lanes);
        return seine_lesser(
            at + first * WINDOW_BYTES + seine_lowest_bit32(seine_warp_pick(zeros, first)), end);
    }
    return end;
}

SEINE_KERNEL_CODE uint64_t bam_number_bytes(char type) {
    if (type == 'A' || type == 'c' || type == 'C') return 1;
    return type == 's' || type == 'S' ? 2 : type == 'd' ? 8 : 4;
}

/* A tag is two letters, a type and a value. A malformed one ends past its record. */
SEINE_KERNEL_CODE uint64_t past_bam_tag(const seine_bam_record *record, uint32_t at) {
    const char *tag = record->bytes + at;
    if (tag[2] == 'Z' || tag[2] == 'H') return find_zero(record->bytes, at + 3, record->size) + 1;
    if (tag[2] != 'B') return at + 3 + bam_number_bytes(tag[2]);
    return at + 8 + bam_number_bytes(tag[3]) * seine_bam_32(tag + 4);
}

/* The rename of a whole tag, from the tag's bytes on; its size is 0 if there is none. */
SEINE_KERNEL_CODE seine_name rename_of(seine_name renames, const char *tag) {
    seine_name found = {renames.bytes, 0};
    for (uint32_t at = 0, size; at < renames.size; at += 4 + size + SEINE_BAM_SUFFIX_BYTES) {
        uint32_t same = 0;
        size = seine_bam_32(renames.bytes + at);
        found.bytes = renames.bytes + at + 4;
        while (same < size && found.bytes[same] == tag[same])
            same++;
        if (same < size || tag[size]) continue;
        found.size = size;
        break;
    }
    return found;
}

SEINE_KERNEL_CODE void find_renamed_tags(const bam_gather_plan *plan, uint32_t number) {
    gather_source source = source_of(&plan->gather, number);
    if (!is_wanted(&plan->gather, source)) return;
    seine_bam_record record = bam_record_of(source);
    bam_renamed_tags found = {{0}};
    for (uint64_t at = record.tags_at, end; at < record.size && !found.at[1]; at = end) {
        end = past_bam_tag(&record, (uint32_t)at);
        if (end > record.size || record.bytes[at + 2] != 'Z' ||
            !rename_of(renames_of(plan, source), record.bytes + at).size)
            continue;
        if (found.at[0])
            found.at[1] = (uint32_t)at;
        else
            found.at[0] = (uint32_t)at;
    }
    SEINE_ACROSS_WARP(once, 0, 1) { plan->renamed[number] = found; }
}

SEINE_KERNEL_CODE void size_bam_record(const bam_gather_plan *plan, uint32_t number) {
    const seine_gather_job *job = &plan->gather.job;
    gather_source source = source_of(&plan->gather, number);
    bool wanted = is_wanted(&plan->gather, source);
    uint32_t size = wanted ? source.row->end - source.row->begin : 0;
    if (wanted && job->first_number)
        size += seine_count_digits(job->first_number + source.fragment) -
                bam_record_of(source).name.size;
    for (unsigned i = 0; wanted && plan->renamed && i < BAM_MOST_RENAMED; i++)
        if (plan->renamed[number].at[i]) size += SEINE_BAM_SUFFIX_BYTES;
    count_gathered(&plan->gather, number, source, size);
}

SEINE_KERNEL_CODE void conclude_bam_gathered(const gather_plan *plan, uint32_t only) {
    uint64_t size = plan->job.result[only].size = plan->offsets[plan->n_records];
    *plan->n_items =
        size <= plan->job.capacity ? seine_pieces_before(plan->offsets, plan->n_records) : 0;
}

/* Writes a record's fixed fields and a number for its name. Returns the number's size. */
SEINE_KERNEL_CODE uint32_t put_bam_start(seine_piece piece, char *to, uint32_t size,
                                         const seine_bam_record *record, uint64_t number) {
    const uint32_t rest = SEINE_BAM_NAME_SIZE_AT + 1;
    uint32_t n_digits = number ? seine_count_digits(number) : 0;
    seine_copy_piece(piece, to + 4, record->bytes + 4, SEINE_BAM_NAME_SIZE_AT - 4);
    seine_copy_piece(piece, to + rest, record->bytes + rest, SEINE_BAM_NAME_AT - rest);
    SEINE_ACROSS_WARP(once, piece.begin, 1) {
        for (unsigned i = 0; i < 4; i++)
            to[i] = (char)((size - 4) >> 8 * i);
        to[SEINE_BAM_NAME_SIZE_AT] = (char)(1 + (number ? n_digits : record->name.size));
        seine_write_digits(to + SEINE_BAM_NAME_AT, number, n_digits);
    }
    return n_digits;
}

SEINE_KERNEL_CODE void gather_bam_piece(const bam_gather_plan *plan, uint32_t number) {
    const seine_gather_job *job = &plan->gather.job;
    const uint64_t *offsets = plan->gather.offsets;
    seine_piece piece = seine_find_piece(offsets, plan->gather.n_records, number);
    uint32_t size = (uint32_t)(offsets[piece.record + 1] - offsets[piece.record]);
    if (!size) return;
    gather_source source = source_of(&plan->gather, piece.record);
    seine_bam_record record = bam_record_of(source);
    char *to = job->out + offsets[piece.record];
    uint32_t n_digits = put_bam_start(piece, to, size, &record,
                                      job->first_number ? job->first_number + source.fragment : 0);
    uint32_t done = SEINE_BAM_NAME_AT + (n_digits ? record.name.size : 0);
    to += SEINE_BAM_NAME_AT + n_digits;
    for (unsigned i = 0; plan->renamed && i < BAM_MOST_RENAMED; i++) {
        uint32_t at = plan->renamed[piece.record].at[i];
        if (!at) break;
        seine_name tag = rename_of(renames_of(plan, source), record.bytes + at);
        to = seine_copy_piece(piece, to, record.bytes + done, at + tag.size - done);
        to = seine_copy_piece(piece, to, tag.bytes + tag.size, SEINE_BAM_SUFFIX_BYTES);
        done = at + tag.size;
    }
    seine_copy_piece(piece, to, record.bytes + done, record.size - done);
}

static inline void seine_run_gather_bam(seine_stream *stream, const seine_gather_job *job,
                                        const seine_name renames[2]) {
    seine_scratch scratch = {.memory = job->scratch};
    bam_gather_plan plan = {.gather = plan_gather(job, &scratch),
                            .renames = {renames[0], renames[1]}};
    seine_thread_count records = seine_known(plan.gather.n_records);
    if (renames[0].size || renames[1].size) {
        plan.renamed = SEINE_TAKE(&scratch, bam_renamed_tags, plan.gather.n_records);
        SEINE_RUN_WARPS(stream, find_renamed_tags, &plan, records);
    }
    SEINE_RUN_ITEMS(stream, clear_gathered, &plan.gather, seine_known(1));
    SEINE_RUN_ITEMS(stream, size_bam_record, &plan, records);
    seine_run_sums(stream, 0, plan.gather.offsets, records, plan.gather.partial);
    SEINE_RUN_ITEMS(stream, conclude_bam_gathered, &plan.gather, seine_known(1));
    SEINE_RUN_WARPS(stream, gather_bam_piece, &plan, seine_left_at(plan.gather.n_items));
}

#endif
