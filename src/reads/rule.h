/* The match rule for an index: the user's thresholds, or ones that follow its chance of a hit. */
#ifndef SEINE_READS_RULE_H
#define SEINE_READS_RULE_H

#include <jansson.h>

#include "src/index/index.h"

typedef struct {
    const seine_index *index;
    seine_weighing weighing;
    bool early_exit;
    double chance; /* that a k-mer of an unrelated read hits */
} seine_rule;

/* Fails for an index with no k-mers, and, unless the options set a threshold, for one in which a
 * match cannot be told from chance. */
SEINE_MUST_CHECK seine_status seine_rule_make(const seine_index *index,
                                              const seine_screen_options *options, seine_rule *rule,
                                              seine_error *err);
/* The same for any index. A header does not say enough of a filter with no overflow tier, so such
 * a filter is loaded and looked at. Collective. */
SEINE_MUST_CHECK seine_status seine_all_rule_make(seine_index *index,
                                                  const seine_screen_options *options,
                                                  seine_rule *rule, seine_error *err);
/* Adds the rule's keys to a summary. */
void seine_rule_describe(const seine_rule *rule, json_t *summary);

#endif
