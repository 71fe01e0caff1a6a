/* What can be done to a filter with a batch of k-mers. */
#ifndef SEINE_INDEX_FILTER_OP_H
#define SEINE_INDEX_FILTER_OP_H

typedef enum { SEINE_INSERT, SEINE_INSERT_OVERFLOW, SEINE_LOOK_UP } seine_filter_op;

#endif
