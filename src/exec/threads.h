/* What a thread and a rank are, for all that tells them apart. */
#ifndef PFW_EXEC_THREADS_H
#define PFW_EXEC_THREADS_H

#include "exec/plan.h"

/* The columns that name a thread. Any may be missing. The rank is one of them because a pid can be
 * used again, and the process only spells the host and the pid. */
enum {
    PFW_THREAD_RUN_DIR,
    PFW_THREAD_PROCESS,
    PFW_THREAD_RANK,
    PFW_THREAD_HOST,
    PFW_THREAD_PID,
    PFW_THREAD_TID,
    PFW_THREAD_COLUMNS
};

typedef struct {
    pfw_cell cells[PFW_THREAD_COLUMNS];
} pfw_thread;

/* Each adds those columns, in that order. */
void pfw_plan_project_thread(pfw_plan *plan);
void pfw_plan_group_by_thread(pfw_plan *plan);

/* Of a table that starts with those columns. */
static inline pfw_thread pfw_thread_of_row(const pfw_table *table, size_t row)
{
    pfw_thread thread;

    for (size_t at = 0; at < PFW_THREAD_COLUMNS; at++)
        thread.cells[at] = table->columns[at].cells[row];
    return thread;
}

/* Of a series from a scan that has those columns. */
static inline pfw_thread pfw_thread_of_series(const pfw_resolved_series *series, pfw_cell tid)
{
    const pfw_cell *cells = series->cells;

    return (pfw_thread){{cells[PFW_FIELD_RUN_DIR], cells[PFW_FIELD_PROCESS], cells[PFW_FIELD_RANK],
                         cells[PFW_FIELD_HOST], cells[PFW_FIELD_PID], tid}};
}

/* Keys for a dictionary: equal for the same thread, and for the threads of one process. */
static inline pfw_bytes pfw_thread_key(const pfw_thread *thread)
{
    return (pfw_bytes){(const char *)thread->cells, sizeof thread->cells};
}

static inline pfw_bytes pfw_process_key(const pfw_thread *thread)
{
    return (pfw_bytes){(const char *)thread->cells, PFW_THREAD_TID * sizeof(pfw_cell)};
}

/* A rank includes its workers, and a process without a rank stands for one. The first is an integer
 * and the second a text, so they never meet. */
static inline pfw_cell pfw_rank_key(pfw_cell rank, pfw_cell process)
{
    return rank != PFW_MISSING ? rank : process;
}

#endif
