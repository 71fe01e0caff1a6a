/* The match rule, and verdicts on the reads or pairs that are fed to a packer, a piece each. */
#ifndef SEINE_READS_JUDGE_H
#define SEINE_READS_JUDGE_H

#include "src/index/filter_service.h"

typedef struct {
    unsigned min_hits;
    bool short_reads_need_all; /* the default: a read with fewer k-mers than min_hits can match */
    uint64_t min_billionths;
} seine_match_rule;

SEINE_MUST_CHECK seine_status seine_match_rule_of(const seine_screen_options *options,
                                                  seine_match_rule *rule, seine_error *err);
/* The hits that a read or pair with that many k-mers needs; at least 1. */
uint64_t seine_hits_needed(const seine_match_rule *rule, uint64_t n_kmers);

typedef struct {
    seine_index *index;
    const seine_screen_options *options;
    seine_match_rule rule;
    seine_service *service;
} seine_screening;

/* Starts zeroed, and must not move. */
typedef struct {
    seine_packer packer;
    seine_buffer kept; /* a byte for each read or pair since the reset */
    uint64_t n_kmers;

    const seine_screening *screening;
    seine_workspace *workspace;
    seine_memory scratch;
    uint64_t *thresholds;
    uint64_t carried_kmers, carried_hits; /* of a unit that began in an earlier batch */
} seine_judge;

SEINE_MUST_CHECK seine_status seine_judge_init(seine_judge *judge, const seine_screening *screening,
                                               unsigned workspace, seine_error *err);
void seine_judge_free(seine_judge *judge);
void seine_judge_reset(seine_judge *judge);
/* Completes `kept`. */
SEINE_MUST_CHECK seine_status seine_judge_finish(seine_judge *judge, seine_error *err);

#endif
