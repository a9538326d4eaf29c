/* A window of time, cut into the columns of a picture; and which parts of the index are fine enough
 * to be drawn from their summaries. */
#ifndef PFW_VIEW_GRID_H
#define PFW_VIEW_GRID_H

#include "view/call.h"

enum {
    PFW_MAX_COLUMNS = 2048
};

typedef struct {
    int64_t origin_ns;
    int64_t begin_ns; /* on the trace's clock, as all times here */
    int64_t end_ns;
    int64_t interval_ns; /* the length of an aggregated row */
    int64_t columns;
    double columns_per_ns;
    double column_ns;
    double chunk_rows;    /* on average */
    double resolution_ns; /* a part that is no longer is spread evenly; negative if none may be */
} pfw_grid;

/* Reads the parameters from and to (nanoseconds since the origin) and columns. */
PFW_MUST_USE pfw_status pfw_grid_read(pfw_grid *grid, const pfw_call *call, pfw_error *error);

/* Chooses the finest resolution that keeps the decoded events of this many processes within a
 * budget: a small one, or a large one if the call has the parameter fine. */
void pfw_grid_choose_resolution(pfw_grid *grid, const pfw_call *call, size_t processes);

bool pfw_grid_takes_summary(const pfw_grid *grid, const pfw_entry *entry);

/* Whether a part, when it is spread evenly, loses something that the picture could show. */
bool pfw_grid_blurs(const pfw_grid *grid, const pfw_entry *entry);

/* The columns that an interval touches, and how much of it is in each:
 *
 *     pfw_column_range range = pfw_columns_under(grid, begin_ns, end_ns);
 *     for (int column = range.first; column <= range.last; column++)
 *         total[column] += amount * pfw_column_share(&range, column);
 */
typedef struct {
    double begin; /* in columns */
    double end;
    int first;
    int last;
} pfw_column_range;

static inline pfw_column_range pfw_columns_under(const pfw_grid *grid, int64_t begin_ns,
                                                 int64_t end_ns)
{
    double begin = (double)(begin_ns - grid->begin_ns) * grid->columns_per_ns;
    double end = begin + (double)(end_ns - begin_ns) * grid->columns_per_ns;

    if (end < 0 || begin >= (double)grid->columns)
        return (pfw_column_range){.last = -1};
    return (pfw_column_range){begin, end, (int)PFW_MAX(begin, 0),
                              (int)PFW_MIN(end, (double)grid->columns - 1)};
}

static inline double pfw_column_share(const pfw_column_range *range, int column)
{
    if (range->begin >= column && range->end <= column + 1)
        return 1;
    return (PFW_MIN(range->end, column + 1) - PFW_MAX(range->begin, column)) /
           (range->end - range->begin);
}

/* A duration cell as a length: an instant has none, and nor has a negative one. */
static inline int64_t pfw_length_of(pfw_cell duration)
{
    return PFW_MAX(duration, 0);
}

#endif
