/* The selection flags, as expressions. */
#ifndef PFW_EXPR_FLAGS_H
#define PFW_EXPR_FLAGS_H

#include "expr/builder.h"

/* Cheapest to decide first, since a conjunction has them in this order. */
typedef enum {
    PFW_FLAG_TRACE,
    PFW_FLAG_CAT,
    PFW_FLAG_NAME,
    PFW_FLAG_OP,
    PFW_FLAG_HOST,
    PFW_FLAG_RANK,
    PFW_FLAG_PID,
    PFW_FLAG_TID,
    PFW_FLAG_TS,
    PFW_FLAG_DURING,
    PFW_FLAG_EPOCH,
    PFW_FLAG_STEP,
    PFW_FLAG_AT,
    PFW_FLAG_DUR,
    PFW_FLAG_SIZE,
    PFW_FLAG_FILE,
    PFW_FLAG_EXCLUDE_FILE,
    PFW_FLAG_INSIDE,
    PFW_FLAG_VIEW,
    PFW_FLAG_WHERE,
    PFW_FLAG_COUNTERS,
    PFW_FLAG_COUNT
} pfw_flag;

/* By flag, ending in NULL. */
extern const char *const PFW_FLAG_NAMES[];

/* The test for one value of any flag but view and counters. */
PFW_MUST_USE pfw_status pfw_flag_parse(pfw_builder *builder, pfw_flag flag, const char *value,
                                       pfw_expression **node, pfw_error *error);

/* Values of one flag are ORed, but exclusions add up; different flags are ANDed. Empty when zeroed.
 */
typedef struct {
    pfw_terms values[PFW_FLAG_COUNT];
} pfw_flag_set;

/* The set as it is now. The set may grow afterwards, which spoils the result. */
PFW_MUST_USE pfw_status pfw_flag_set_join(pfw_builder *builder, const pfw_flag_set *set,
                                          pfw_terms *conjuncts, pfw_error *error);

#endif
