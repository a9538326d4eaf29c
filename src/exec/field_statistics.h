/* What is known of one field over many calls without seeing each: over a part, from its summary,
 * or over an aggregated row. */
#ifndef PFW_EXEC_FIELD_STATISTICS_H
#define PFW_EXEC_FIELD_STATISTICS_H

#include "exec/operator.h"

enum {
    PFW_HAS_VALUE = 1 << 0, /* every call counts as having it */
    PFW_HAS_LEAST = 1 << 1,
    PFW_HAS_MOST = 1 << 2,
    PFW_HAS_SUM = 1 << 3,
    PFW_HAS_SQUARES = 1 << 4,
    PFW_HAS_BINS = 1 << 5,
};

/* The value, which may be missing, stands in for each other member that is not known. */
typedef struct {
    unsigned known; /* PFW_HAS_* */
    uint64_t count;
    pfw_cell value;
    pfw_cell least;
    pfw_cell most;
    pfw_wide sum;
    pfw_squares squares;
} pfw_field_statistics;

/* field may be NULL, of which nothing is known. The bins are the part's. */
void pfw_statistics_of_part(const pfw_part *part, const pfw_field *field, int64_t origin_ns,
                            pfw_field_statistics *statistics);

/* Whether a computed column is sure to have one cell in all the events of the part, which it sets.
 */
bool pfw_part_computed_key(const pfw_part *part, const pfw_plan_column *column, int64_t origin_ns,
                           pfw_cell *key);

/* A cell that no event of the part comes before in this order. False if none is known. */
bool pfw_part_best_cell(const pfw_part *part, const pfw_plan_column *column, bool is_descending,
                        int64_t origin_ns, pfw_cell *best);

/* Whether a field of an aggregated row is about the row, not about each of its calls. */
bool pfw_field_describes_row(const pfw_field *field);

/* cell is the row's own, and is not missing. */
void pfw_statistics_of_row(const pfw_aggregated *row, const pfw_field *field, pfw_cell cell,
                           pfw_field_statistics *statistics);

#endif
