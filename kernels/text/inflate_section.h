/* A warp goes through a section twice: to check and measure it, and later to write its symbols. */
#ifndef SEINE_TEXT_INFLATE_SECTION_H
#define SEINE_TEXT_INFLATE_SECTION_H

#include "kernels/text/inflate_block.h"

enum {
    SEINE_TRAILER_BITS = 64,
    SEINE_MAX_HEADER_BITS = 8 * 2048, /* of a member or a block */
    SEINE_MAX_SECTION_BLOCKS = 4096   /* a tiny block takes as long as a whole round */
};

SEINE_KERNEL_CODE bool seine_starts_a_section(const seine_survey *survey, seine_gzip_place place) {
    seine_gzip_place start = survey->cells[place.bit >> survey->cell_bits_log2].start;
    return start.bit == place.bit &&
           start.kind == (place.kind == SEINE_AT_BLOCK ? SEINE_AT_BLOCK : SEINE_AT_MEMBER);
}

/* Reads the trailer after a member's last block, and lists the member. */
SEINE_KERNEL_CODE bool seine_end_member(const seine_survey *survey, seine_walk *walk, uint32_t cell,
                                        uint32_t ordinal, uint32_t bgzf_end) {
    SEINE_PER_THREAD(uint32_t, slots, SEINE_WARP);
    walk->bit = (walk->bit + 7) / 8 * 8 + SEINE_TRAILER_BITS;
    if (walk->bit > walk->end_bit) return false;
    if (bgzf_end &&
        (walk->bit != 8 * bgzf_end || walk->at - walk->member_begin > SEINE_BGZF_MAX_TEXT))
        return false;
    SEINE_EACH(lane, SEINE_WARP) {
        uint32_t slot = SEINE_OWN(slots, lane) =
            lane ? UINT32_MAX : seine_atomic_add(survey->n_members, 1);
        if (slot >= survey->max_members) continue;
        seine_member_end end = {.cell = cell,
                                .ordinal = ordinal,
                                .end_byte = walk->bit / 8,
                                .text_end = (uint32_t)walk->at,
                                .crc = seine_peek(walk->input, walk->bit - 64),
                                .size = seine_peek(walk->input, walk->bit - 32),
                                .bgzf = bgzf_end != 0};
        survey->members[slot] = end;
    }
    return seine_warp_pick(slots, 0) < survey->max_members;
}

/* Moves the section's end on, a block or a whole BGZF member at a time. True if it joins another.
 */
SEINE_KERNEL_CODE bool seine_extend_section(const seine_survey *survey, uint32_t cell,
                                            seine_walk *walk, seine_gzip_section *section) {
    seine_member_header header = {.data_byte = 0, .bgzf_end = 0};
    bool in_member = section->start.kind == SEINE_AT_BLOCK;
    for (unsigned n_blocks = 0; n_blocks < SEINE_MAX_SECTION_BLOCKS; n_blocks++) {
        if (walk->bit >= walk->end_bit) return false;
        if (!in_member) {
            header = seine_read_member_header(walk->input, walk->bit / 8);
            if (!header.data_byte || (section->end.kind == SEINE_AT_BGZF && !header.bgzf_end))
                return false;
        }
        if (n_blocks && walk->bit == section->end.bit &&
            seine_starts_a_section(survey, section->end))
            return true;
        if (!in_member) walk->bit = 8 * header.data_byte, walk->member_begin = walk->at;
        in_member = !seine_peek_bits(walk->input, walk->bit, 1);
        if (!seine_walk_block(walk) || (header.data_byte && walk->reach)) return false;
        if (in_member && header.bgzf_end) continue;
        if (!in_member) {
            if (!seine_end_member(survey, walk, cell, section->n_members, header.bgzf_end))
                return false;
            section->n_members++;
        }
        bool had_text = walk->at > walk->member_begin;
        section->end.bit = walk->bit;
        section->end.kind = in_member                     ? SEINE_AT_BLOCK
                            : header.bgzf_end && had_text ? SEINE_AT_BGZF
                                                          : SEINE_AT_MEMBER;
        section->text_size = (uint32_t)walk->at;
        section->reach = (uint32_t)seine_most((int32_t)section->reach, walk->reach);
        walk->reach = 0;
    }
    return false;
}

SEINE_KERNEL_CODE void seine_survey_section(const seine_survey *survey, uint32_t index,
                                            seine_walk_memory *memory) {
    seine_cell cell = survey->cells[index];
    uint32_t end_byte =
        (uint32_t)seine_min(cell.end_byte, cell.start.bit / 8 + survey->max_section_bytes);
    seine_walk walk = {.input = survey->input,
                       .hints = survey->hints,
                       .memory = memory,
                       .bit = cell.start.bit,
                       .end_bit = 8 * end_byte,
                       .last = SEINE_INFLATE_MAX_TEXT};
    seine_gzip_section section = {
        .start = cell.start, .end = cell.start, .outcome = SEINE_SECTION_JOINED};
    if (cell.start.kind == SEINE_AT_NOTHING ||
        !seine_extend_section(survey, index, &walk, &section))
        section.outcome = walk.bit + SEINE_MAX_HEADER_BITS > 8 * cell.end_byte
                              ? SEINE_SECTION_STARVED
                              : SEINE_SECTION_STUCK;
    SEINE_EACH(lane, SEINE_WARP) {
        if (!lane) survey->sections[index] = section;
    }
}

/* The survey has been this way, and found nothing wrong. */
SEINE_KERNEL_CODE void seine_decode_excerpt(const seine_inflate_job *job, uint32_t index,
                                            seine_walk_memory *memory) {
    seine_excerpt excerpt = job->excerpts[index];
    seine_walk walk = {.input = job->input,
                       .hints = job->hints,
                       .memory = memory,
                       .bit = excerpt.start.bit,
                       .end_bit = 8 * excerpt.end_byte,
                       .at = (int32_t)excerpt.to - (int32_t)excerpt.skip,
                       .symbols = job->symbols,
                       .first = (int32_t)excerpt.to,
                       .last = (int32_t)(excerpt.to + excerpt.size)};
    if (!walk.symbols) __builtin_unreachable();
    if (excerpt.start.kind == SEINE_AT_BYTES) {
        seine_walk_bytes(&walk, excerpt.size);
        return;
    }
    for (bool in_member = excerpt.start.kind == SEINE_AT_BLOCK;;) {
        if (!in_member) walk.bit = 8 * seine_read_member_header(walk.input, walk.bit / 8).data_byte;
        in_member = !seine_peek_bits(walk.input, walk.bit, 1);
        if (!seine_walk_block(&walk)) return;
        if (!in_member) walk.bit = (walk.bit + 7) / 8 * 8 + SEINE_TRAILER_BITS;
    }
}

#endif
