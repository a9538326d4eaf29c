/* An aggregate as it is typed: "p99:dur", or as its column is named, "p99_dur". */
#ifndef PFW_EXEC_QUERY_WORDS_H
#define PFW_EXEC_QUERY_WORDS_H

#include "base/arena.h"
#include "pfw/plan.h"

/* Whether the word starts with the name of an aggregate. */
bool pfw_names_aggregate(pfw_bytes word);

/* Its column and its name last as long as storage. */
PFW_MUST_USE pfw_status pfw_aggregation_parse(pfw_bytes word, pfw_arena *storage,
                                              pfw_aggregation *aggregation, pfw_error *error);

#endif
