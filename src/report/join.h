/* Tables that a report makes on its way, and joins of them. They last until the report returns. */
#ifndef PFW_REPORT_JOIN_H
#define PFW_REPORT_JOIN_H

#include "report/reporter.h"

/* An empty table that is no section. NULL if memory is short. */
pfw_table *pfw_working_table(pfw_reporter *reporter, const pfw_column *columns, size_t count);

typedef enum {
    PFW_LEFT_JOIN,
    PFW_OUTER_JOIN, /* the right rows that have no partner follow the left ones */
} pfw_join_kind;

/* Both tables start with the key columns, in which missing equals missing, and the right one has no
 * key twice. Either may be of another run. The result has the left columns and then the other right
 * ones, and the left rows in their order. */
PFW_MUST_USE pfw_status pfw_join(pfw_reporter *reporter, pfw_join_kind kind, const pfw_table *left,
                                 const pfw_table *right, size_t key_count, pfw_table **joined,
                                 pfw_error *error);

/* Sets a column to each row's place, from 0, among the rows that agree in all columns before it. So
 * a join on it too pairs repeated keys in order. False if memory is short. */
PFW_MUST_USE bool pfw_number_repeats(pfw_table *table, size_t column);

#endif
