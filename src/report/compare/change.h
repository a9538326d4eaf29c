/* How the calls of one name changed from run A to run B, and whether that is more than noise. */
#ifndef PFW_REPORT_COMPARE_CHANGE_H
#define PFW_REPORT_COMPARE_CHANGE_H

#include "report/compare/runs.h"
#include "write/cell.h"

/* The chance that any name of two equal runs is called changed. All the tests share it. */
#define PFW_FALSE_ALARM 0.05

/* Millions of calls make any drift of the machine significant. */
#define PFW_LEAST_CHANGE 0.05

typedef enum {
    PFW_SLOWER,
    PFW_FASTER,
    PFW_MORE_CALLS,
    PFW_FEWER_CALLS,
    PFW_OUTLIERS,
    PFW_ONLY_B,
    PFW_ONLY_A,
    PFW_UNSURE,
    PFW_NOISE,
    PFW_CHANGE_KINDS
} pfw_change_kind;

/* A figure that is not defined is NAN. */
typedef struct {
    pfw_change_kind kind;
    double percent; /* of the mean */
    double effect_size;
} pfw_change;

/* Of a row of the runs' names. */
pfw_change pfw_change_of(const pfw_compared_runs *runs, size_t row);

static inline double pfw_number_at(const pfw_table *table, size_t column, size_t row)
{
    return pfw_cell_magnitude(table->texts, table->columns[column].type,
                              pfw_cell_at(table, column, row));
}

#endif
