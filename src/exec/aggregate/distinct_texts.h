/* How a table's text logs stand beside its value logs. Once an argument's texts prove to hardly
 * repeat, those that are short and spell no number go to the state's text log. Its value log keeps
 * the rest, and all that came before. */
#ifndef PFW_EXEC_AGGREGATE_DISTINCT_TEXTS_H
#define PFW_EXEC_AGGREGATE_DISTINCT_TEXTS_H

#include "exec/aggregate/states.h"

/* As pfw_group_texts_adopt, but cells whose texts it has logged become missing. */
PFW_MUST_USE pfw_status pfw_distinct_texts_adopt(pfw_group_table *table, const pfw_state *state,
                                                 pfw_grouped_rows *rows, pfw_vector *vector,
                                                 pfw_cell *room, pfw_error *error);

/* Moves all logged texts to the value logs, and logs no more. It must come before groups are
 * written as pieces. */
PFW_MUST_USE pfw_status pfw_distinct_texts_drain(pfw_group_table *table, pfw_error *error);

/* Sets the distinct counts of the first table, into which the others have been merged. */
PFW_MUST_USE pfw_status pfw_distinct_texts_count(pfw_group_table *const *tables, size_t count,
                                                 pfw_error *error);

#endif
