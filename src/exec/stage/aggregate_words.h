/* The words for aggregates: "p99" in p99:dur and p99(dur), and in the column's name, p99_dur. */
#ifndef PFW_EXEC_STAGE_AGGREGATE_WORDS_H
#define PFW_EXEC_STAGE_AGGREGATE_WORDS_H

#include "expr/parse.h"
#include "pfw/plan.h"

bool pfw_is_aggregate(pfw_bytes name);

/* What stands before the first : or _. */
pfw_bytes pfw_aggregate_word(pfw_bytes word);

/* Whether the text is one word that names an aggregate's column, as count and sum_dur do. */
bool pfw_names_aggregate(pfw_bytes text);

/* Sets the function and the percent, and clears the rest. */
PFW_MUST_USE pfw_status pfw_aggregate_parse(pfw_bytes name, pfw_aggregation *aggregation,
                                            pfw_error *error);

/* The item's name, which is sum_dur for sum:dur. NULL if memory is short. */
const char *pfw_column_heading(pfw_arena *storage, const pfw_list_item *item);

#endif
