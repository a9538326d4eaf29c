/* A window of time, cut into the columns of a picture; and which parts of the index are fine enough
 * to be drawn from their summaries. */
#ifndef PFW_VIEW_GRID_H
#define PFW_VIEW_GRID_H

#include "scan/scan.h"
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
    double chunk_rows; /* on average */
    double grain_ns;   /* a part that is no longer is spread evenly; negative if none may be */
} pfw_grid;

/* Reads the parameters from and to (nanoseconds since the origin) and columns. */
PFW_MUST_USE pfw_status pfw_grid_read(pfw_grid *grid, const pfw_call *call, pfw_error *error);

/* Chooses the finest grain that keeps the decoded events of this many processes within a budget: a
 * small one, or a large one if the call has the parameter fine. */
void pfw_grid_choose_grain(pfw_grid *grid, const pfw_call *call, size_t processes);

bool pfw_grid_takes_whole(const pfw_grid *grid, const pfw_entry *entry);

/* Whether a part, when it is spread evenly, loses something that the picture could show. */
bool pfw_grid_blurs(const pfw_grid *grid, const pfw_entry *entry);

/* The columns that an interval touches, and how much of it is in each:
 *
 *     pfw_sweep sweep = pfw_sweep_over(grid, begin_ns, end_ns);
 *     for (int column = sweep.first; column <= sweep.last; column++)
 *         total[column] += amount * pfw_sweep_share(&sweep, column);
 */
typedef struct {
    double begin; /* in columns */
    double end;
    int first;
    int last;
} pfw_sweep;

static inline pfw_sweep pfw_sweep_over(const pfw_grid *grid, int64_t begin_ns, int64_t end_ns)
{
    double begin = (double)(begin_ns - grid->begin_ns) * grid->columns_per_ns;
    double end = begin + (double)(end_ns - begin_ns) * grid->columns_per_ns;

    if (end < 0 || begin >= (double)grid->columns)
        return (pfw_sweep){.last = -1};
    return (pfw_sweep){begin, end, (int)PFW_MAX(begin, 0),
                       (int)PFW_MIN(end, (double)grid->columns - 1)};
}

static inline double pfw_sweep_share(const pfw_sweep *sweep, int column)
{
    if (sweep->begin >= column && sweep->end <= column + 1)
        return 1;
    return (PFW_MIN(sweep->end, column + 1) - PFW_MAX(sweep->begin, column)) /
           (sweep->end - sweep->begin);
}

/* A duration cell as a length: an instant has none, and nor has a negative one. */
static inline int64_t pfw_length_of(pfw_cell duration)
{
    return PFW_MAX(duration, 0);
}

#endif
