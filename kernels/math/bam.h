/* A BAM record as bytes (SAMv1, section 4.2), and which records count as unaligned reads. */
#ifndef SEINE_MATH_BAM_H
#define SEINE_MATH_BAM_H

#include "kernels/math/mates.h"

enum { SEINE_BAM_MOST_BYTES = 256 << 20 /* of a header or a record */ };

/* Offsets in a record, which starts with the size of its rest. */
enum {
    SEINE_BAM_REFERENCE_AT = 4,
    SEINE_BAM_NAME_SIZE_AT = 12,
    SEINE_BAM_N_CIGAR_AT = 16,
    SEINE_BAM_FLAGS_AT = 18,
    SEINE_BAM_N_LETTERS_AT = 20,
    SEINE_BAM_MATE_REFERENCE_AT = 24,
    SEINE_BAM_NAME_AT = 36,
    SEINE_BAM_NAME_ENDS_BY = SEINE_BAM_NAME_AT + 255
};

enum {
    SEINE_BAM_PAIRED = 0x1,
    SEINE_BAM_UNMAPPED = 0x4,
    SEINE_BAM_REVERSE = 0x10,
    SEINE_BAM_FIRST = 0x40,
    SEINE_BAM_SECOND = 0x80,
    SEINE_BAM_NOT_PRIMARY = 0x900
};

/* A header can be in the first four. */
typedef enum {
    SEINE_BAM_WHOLE,
    SEINE_BAM_CUT,
    SEINE_BAM_DAMAGED,
    SEINE_BAM_TOO_LARGE,
    SEINE_BAM_ALIGNED,
    SEINE_BAM_MIXED, /* a single read among pairs, or the reverse */
    SEINE_BAM_TOO_MANY_LETTERS
} seine_bam_state;

typedef struct {
    const char *bytes;
    seine_name name;
    uint32_t size, flags, n_letters;
    uint32_t letters_at, qualities_at, tags_at;
} seine_bam_record;

/* What the records of a file must be. */
typedef struct {
    bool in_pairs;
    bool follows_flags; /* which must then agree with that, and tell which mate is the first */
    uint32_t most_letters;
} seine_bam_rules;

SEINE_INLINE uint32_t seine_bam_16(const char *at) {
    return (uint8_t)at[0] | (uint32_t)(uint8_t)at[1] << 8;
}

SEINE_INLINE uint32_t seine_bam_32(const char *at) {
    return seine_bam_16(at) | seine_bam_16(at + 2) << 16;
}

/* Of something that says it takes `size` bytes, where `left` are at hand. */
SEINE_INLINE seine_bam_state seine_bam_check_size(uint64_t size, uint64_t left) {
    if (size > INT32_MAX) return SEINE_BAM_DAMAGED; /* no writer makes such a size */
    if (size > SEINE_BAM_MOST_BYTES) return SEINE_BAM_TOO_LARGE;
    return size > left ? SEINE_BAM_CUT : SEINE_BAM_WHOLE;
}

SEINE_INLINE seine_bam_state seine_bam_check_extent(const char *bytes, uint64_t left) {
    if (left < 4) return SEINE_BAM_CUT;
    uint64_t size = 4ULL + seine_bam_32(bytes);
    seine_bam_state state = seine_bam_check_size(size, left);
    return !state && size < SEINE_BAM_NAME_AT ? SEINE_BAM_DAMAGED : state;
}

/* Checks nothing. */
SEINE_INLINE seine_bam_record seine_bam_record_at(const char *bytes) {
    seine_bam_record record;
    uint32_t name_bytes = (uint8_t)bytes[SEINE_BAM_NAME_SIZE_AT];
    record.bytes = bytes;
    record.name.bytes = bytes + SEINE_BAM_NAME_AT;
    record.name.size = name_bytes - 1;
    record.size = 4 + seine_bam_32(bytes);
    record.flags = seine_bam_16(bytes + SEINE_BAM_FLAGS_AT);
    record.n_letters = seine_bam_32(bytes + SEINE_BAM_N_LETTERS_AT);
    record.letters_at =
        SEINE_BAM_NAME_AT + name_bytes + 4 * seine_bam_16(bytes + SEINE_BAM_N_CIGAR_AT);
    record.qualities_at = record.letters_at + (record.n_letters + 1) / 2;
    record.tags_at = record.qualities_at + record.n_letters;
    return record;
}

/* Sets `record` if it is whole. Looks at nothing past its name. */
SEINE_INLINE seine_bam_state seine_bam_read(const char *bytes, uint64_t left,
                                            seine_bam_record *record) {
    seine_bam_state state = seine_bam_check_extent(bytes, left);
    if (state) return state;
    *record = seine_bam_record_at(bytes);
    if (!bytes[SEINE_BAM_NAME_SIZE_AT] || record->n_letters > record->size ||
        record->tags_at > record->size)
        return SEINE_BAM_DAMAGED;
    uint8_t is_odd = (uint8_t)record->name.bytes[record->name.size];
    for (uint32_t i = 0; i < record->name.size; i++)
        is_odd |= (uint8_t)record->name.bytes[i] < ' ';
    return is_odd ? SEINE_BAM_DAMAGED : SEINE_BAM_WHOLE;
}

/* The same, for a record that must also keep the rules. */
SEINE_INLINE seine_bam_state seine_bam_accept(const char *bytes, uint64_t left,
                                              seine_bam_rules rules, seine_bam_record *record) {
    seine_bam_state state = seine_bam_read(bytes, left, record);
    if (state) return state;
    if (!(record->flags & SEINE_BAM_UNMAPPED) || record->flags & SEINE_BAM_NOT_PRIMARY)
        return SEINE_BAM_ALIGNED;
    if (rules.follows_flags && !(record->flags & SEINE_BAM_PAIRED) == rules.in_pairs)
        return SEINE_BAM_MIXED;
    return record->n_letters > rules.most_letters ? SEINE_BAM_TOO_MANY_LETTERS : SEINE_BAM_WHOLE;
}

/* Puts the rows of two records that follow each other in the order of mates. False if their flags
 * and names do not make them mates. */
SEINE_INLINE bool seine_bam_order_mates(const seine_bam_record *mates, seine_record *rows) {
    const uint32_t ends = SEINE_BAM_FIRST | SEINE_BAM_SECOND;
    if (((mates[0].flags ^ mates[1].flags) & ends) != ends ||
        !seine_are_mates(mates[0].name, mates[1].name))
        return false;
    if (!(mates[0].flags & SEINE_BAM_SECOND)) return true;
    seine_record second = rows[0];
    rows[0] = rows[1];
    rows[1] = second;
    return true;
}

/* The row of a BAM record has only `begin`, `end` and `n_letters`. */
SEINE_INLINE seine_record seine_bam_row(const seine_bam_record *record, uint32_t begin) {
    seine_record row = {begin, begin, begin, begin, begin + record->size, record->n_letters};
    return row;
}

/* A guess, from up to SEINE_BAM_NAME_ENDS_BY bytes. Few other bytes look like a read that has no
 * place and no CIGAR, and whose mate has no place. */
SEINE_INLINE bool seine_bam_seems_to_start(const char *bytes) {
    for (unsigned i = 0; i < 8; i++)
        if ((uint8_t)(bytes[SEINE_BAM_REFERENCE_AT + i] & bytes[SEINE_BAM_MATE_REFERENCE_AT + i]) !=
            0xFF)
            return false;
    seine_bam_record record;
    return !seine_bam_16(bytes + SEINE_BAM_N_CIGAR_AT) &&
           !seine_bam_read(bytes, SEINE_BAM_MOST_BYTES, &record);
}

#endif
