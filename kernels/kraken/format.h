/* Writing called fragments as Kraken 2.17.1 does: a line for each, or the reads themselves. A
 * thread takes a fragment, once to measure it and once to write it. */
#ifndef SEINE_KRAKEN_FORMAT_H
#define SEINE_KRAKEN_FORMAT_H

#include "kernels/kraken/letters.h"
#include "kernels/math/cells.h"
#include "kernels/text/sums.h"

typedef struct {
    seine_format_job job;
    uint64_t *offsets; /* of each fragment's text, and then the size of all */
    uint64_t *partial;
} format_plan;

static inline format_plan plan_format(const seine_format_job *job, seine_scratch *scratch) {
    format_plan plan = {.job = *job};
    plan.partial = SEINE_TAKE(scratch, uint64_t, SUM_MAX_WARPS);
    plan.offsets = SEINE_TAKE(scratch, uint64_t, job->of.fragments.n_fragments + 1ULL);
    return plan;
}

/* With null `out` it only counts. */
typedef struct {
    char *out;
    uint64_t size;
} text_cursor;

/* Inlined, so that measuring is compiled without the stores. */
#ifdef __CUDACC__
#define FORMAT_CODE SEINE_KERNEL_CODE
#else
#define FORMAT_CODE SEINE_INLINE
#endif

FORMAT_CODE void put_char(text_cursor *to, char c) {
    if (to->out) to->out[to->size] = c;
    to->size++;
}

FORMAT_CODE void put_bytes(text_cursor *to, const char *bytes, uint32_t size) {
    if (to->out) memcpy(to->out + to->size, bytes, size);
    to->size += size;
}

FORMAT_CODE void put_string(text_cursor *to, const char *string) {
    for (; *string; string++)
        put_char(to, *string);
}

FORMAT_CODE void put_number(text_cursor *to, uint64_t value) {
    unsigned n_digits = seine_count_digits(value);
    if (to->out) seine_write_digits(to->out + to->size, value, n_digits);
    to->size += n_digits;
}

/* Kraken's name is the header up to its first white space, even if that leaves nothing. */
FORMAT_CODE seine_name first_word(kraken_record record) {
    seine_name name = {record.text + record.row->begin + 1, 0};
    for (uint32_t most = record.row->header_end - record.row->begin - 1; name.size < most;
         name.size++) {
        unsigned char c = (unsigned char)name.bytes[name.size];
        if (c <= ' ' && (c == ' ' || (c >= '\t' && c <= '\r'))) break;
    }
    return name;
}

typedef enum { NO_ITEM, TAXON_ITEM, AMBIGUOUS_ITEM, FRAME_MARKER, MATE_MARKER } hit_list_item;

/* The items of runs [run, end), each followed by a space. Returns the kind of the last. */
FORMAT_CODE hit_list_item put_runs(text_cursor *to, const seine_called_fragments *of, uint32_t run,
                                   uint32_t end, hit_list_item last) {
    const uint64_t *words = of->runs.words;
    const uint8_t *lengths = of->runs.lengths;
    while (run < end) {
        uint64_t token = words[run] & ~SEINE_RUN_STARTS_GROUP;
        uint32_t n_tokens = 0;
        do
            n_tokens += lengths[run++];
        while (run < end && (words[run] & ~SEINE_RUN_STARTS_GROUP) == token);
        last = token == SEINE_AMBIGUOUS_RUN ? AMBIGUOUS_ITEM : TAXON_ITEM;
        if (last == AMBIGUOUS_ITEM)
            put_char(to, 'A');
        else
            put_number(to, of->nodes[token].taxid);
        put_char(to, ':');
        put_number(to, n_tokens);
        put_char(to, ' ');
    }
    return last;
}

FORMAT_CODE void put_hit_list(text_cursor *to, const seine_called_fragments *of,
                              uint32_t fragment) {
    uint32_t n_frames = of->fragments.n_mates * of->frames_per_mate;
    const uint32_t *begins = of->runs.begins + (uint64_t)fragment * n_frames;
    hit_list_item last = NO_ITEM;
    for (uint32_t frame = 0; frame < n_frames; frame++) {
        hit_list_item marker = frame == of->frames_per_mate ? MATE_MARKER : FRAME_MARKER;
        if (frame && marker != last) put_string(to, marker == MATE_MARKER ? "|:| " : "-:- ");
        last = put_runs(to, of, begins[frame], begins[frame + 1], frame ? marker : last);
    }
    /* The line end takes the place of the last space, except after ambiguous tokens. */
    if (last == NO_ITEM)
        put_string(to, "0:0");
    else if (last != AMBIGUOUS_ITEM)
        to->size--;
}

FORMAT_CODE seine_name fragment_name(const seine_called_fragments *of, uint32_t fragment) {
    seine_name name = first_word(record_of(&of->fragments, fragment, 0));
    const char *end = name.bytes + name.size;
    if (of->fragments.n_mates == 2 && name.size > 2 && end[-2] == '/' &&
        (end[-1] == '1' || end[-1] == '2'))
        name.size -= 2;
    return name;
}

FORMAT_CODE void put_hits(text_cursor *to, const seine_called_fragments *of, uint32_t fragment) {
    if (of->quick) {
        put_number(to, of->nodes[of->calls[fragment]].taxid);
        put_string(to, ":Q");
    } else {
        put_hit_list(to, of, fragment);
    }
}

FORMAT_CODE void put_call_row(text_cursor *to, const seine_called_fragments *of,
                              uint32_t fragment) {
    seine_name name = fragment_name(of, fragment);
    seine_call_row row = {of->nodes[of->calls[fragment]].taxid, {0, 0}};
    for (uint32_t mate = 0; mate < of->fragments.n_mates; mate++)
        row.lengths[mate] = seine_mate_of(&of->fragments, fragment, mate)->n_letters;
    put_bytes(to, (const char *)&row, sizeof row);
    /* A header may hold a zero byte, which would end the string early. */
    for (uint32_t i = 0; i < name.size && name.bytes[i]; i++)
        put_char(to, name.bytes[i]);
    put_char(to, 0);
    put_hits(to, of, fragment);
    put_char(to, 0);
}

FORMAT_CODE void put_call_line(text_cursor *to, const seine_format_job *job, uint32_t fragment) {
    const seine_called_fragments *of = &job->of;
    uint32_t call = of->calls[fragment];
    const seine_taxon_node *node = of->nodes + call;
    seine_name name = fragment_name(of, fragment);
    put_char(to, call ? 'C' : 'U');
    put_char(to, '\t');
    put_bytes(to, name.bytes, name.size);
    put_char(to, '\t');
    if (job->names) {
        put_string(to, call ? job->names + node->name_offset : "unclassified");
        put_string(to, " (taxid ");
    }
    put_number(to, node->taxid);
    if (job->names) put_char(to, ')');
    for (uint32_t mate = 0; mate < of->fragments.n_mates; mate++) {
        put_char(to, mate ? '|' : '\t');
        put_number(to, seine_mate_of(&of->fragments, fragment, mate)->n_letters);
    }
    put_char(to, '\t');
    put_hits(to, of, fragment);
    put_char(to, '\n');
}

/* The record's letters or qualities, which start at `from`, as one line. */
FORMAT_CODE void put_unwrapped(text_cursor *to, const seine_format_job *job, uint32_t size,
                               const char *from, const char *masking_qualities, bool is_one_line) {
    if (!to->out || (is_one_line && !masking_qualities))
        put_bytes(to, from, size);
    else
        for (uint32_t i = 0; i < size; i++)
            put_char(to, take_letter(&from, &masking_qualities, job->min_quality));
    put_char(to, '\n');
}

/* Kraken writes a record with no letters as FASTA, and a space even where no comment follows. */
FORMAT_CODE void put_read(text_cursor *to, const seine_format_job *job, kraken_record record,
                          uint32_t call) {
    seine_record row = *record.row;
    const char *qualities = qualities_of(record);
    seine_name name = first_word(record);
    uint32_t comment = seine_lesser(row.begin + 2 + name.size, row.header_end);
    put_char(to, qualities ? '@' : '>');
    put_bytes(to, name.bytes, name.size);
    if (call) {
        put_string(to, " kraken:taxid|");
        put_number(to, job->of.nodes[call].taxid);
    }
    put_char(to, ' ');
    put_bytes(to, record.text + comment, row.header_end - comment);
    put_char(to, '\n');
    put_unwrapped(to, job, row.n_letters, record.text + row.letters_begin,
                  job->min_quality ? qualities : 0,
                  row.letters_end - row.letters_begin == row.n_letters);
    if (!qualities) return;
    put_string(to, "+\n");
    const char *past = qualities + row.n_letters;
    put_unwrapped(to, job, row.n_letters, qualities, 0,
                  record.text + row.end - past == 1 && *past == '\n');
}

FORMAT_CODE void put_copy(text_cursor *to, const seine_format_job *job, uint32_t fragment,
                          uint32_t mate) {
    kraken_record record = record_of(&job->of.fragments, fragment, mate);
    seine_record row = *record.row;
    uint32_t end = job->kind == SEINE_FORMAT_RECORDS ? row.end : mate ? row.begin : row.header_end;
    uint32_t by = (uint32_t)to->size - row.begin;
    seine_record moved = {row.begin + by,       row.header_end + by, row.letters_begin + by,
                          row.letters_end + by, row.end + by,        row.n_letters};
    if (to->out) job->rows[(uint64_t)fragment * job->of.fragments.n_mates + mate] = moved;
    put_bytes(to, record.text + row.begin, end - row.begin);
}

FORMAT_CODE bool is_written(const seine_format_job *job, uint32_t call) {
    if (job->kind == SEINE_FORMAT_UNCLASSIFIED) return !call;
    return job->is_extracted ? job->is_extracted[call] != 0 : call != 0;
}

FORMAT_CODE void put_fragment(text_cursor *to, const seine_format_job *job, uint32_t fragment) {
    if (job->kind == SEINE_FORMAT_LINES) {
        put_call_line(to, job, fragment);
    } else if (job->kind == SEINE_FORMAT_CALLS) {
        put_call_row(to, &job->of, fragment);
    } else if (job->kind >= SEINE_FORMAT_RECORDS) {
        for (uint32_t mate = 0; mate < job->of.fragments.n_mates; mate++)
            put_copy(to, job, fragment, mate);
    } else if (is_written(job, job->of.calls[fragment])) {
        for (uint32_t mate = job->first_mate; mate < job->end_mate; mate++)
            put_read(to, job, record_of(&job->of.fragments, fragment, mate),
                     job->of.calls[fragment]);
    }
}

SEINE_KERNEL_CODE void measure_fragment_text(const format_plan *plan, uint32_t fragment) {
    text_cursor to = {0, 0};
    put_fragment(&to, &plan->job, fragment);
    plan->offsets[fragment] = to.size;
}

SEINE_KERNEL_CODE void conclude_text(const format_plan *plan, uint32_t only) {
    plan->job.size[only] = plan->offsets[plan->job.of.fragments.n_fragments];
}

SEINE_KERNEL_CODE void write_fragment_text(const format_plan *plan, uint32_t fragment) {
    text_cursor to = {plan->job.out, plan->offsets[fragment]};
    if (to.out) put_fragment(&to, &plan->job, fragment);
}

static inline void seine_run_measure_text(seine_stream *stream, const seine_format_job *job) {
    seine_scratch scratch = {.memory = job->scratch};
    format_plan plan = plan_format(job, &scratch);
    seine_thread_count fragments = seine_known(job->of.fragments.n_fragments);
    SEINE_RUN_ITEMS(stream, measure_fragment_text, &plan, fragments);
    seine_run_sums(stream, 0, plan.offsets, fragments, plan.partial);
    SEINE_RUN_ITEMS(stream, conclude_text, &plan, seine_known(1));
}

static inline void seine_run_write_text(seine_stream *stream, const seine_format_job *job) {
    seine_scratch scratch = {.memory = job->scratch};
    format_plan plan = plan_format(job, &scratch);
    SEINE_RUN_ITEMS(stream, write_fragment_text, &plan, seine_known(job->of.fragments.n_fragments));
}

#endif
