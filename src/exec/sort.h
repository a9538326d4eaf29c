/* The operator that sorts rows, or keeps the first few of an order, in bounded memory. */
#ifndef PFW_EXEC_SORT_H
#define PFW_EXEC_SORT_H

#include "exec/operator.h"
#include "exec/sort/buffer.h"

/* Numbers come by value, then texts by their bytes; missing cells are last in both directions.
 * Events that tie keep the run's order; other rows that tie ascend by their other columns. */
typedef struct {
    const pfw_order_key *keys;
    size_t key_count;
    uint64_t limit;    /* UINT64_MAX for none */
    bool is_of_events; /* its input is the scan's, so it has addresses and parts */
    bool keeps_lines;
} pfw_sorting;

/* Sets the columns and the keys of a zeroed layout, which the caller frees. Events have their
 * address as one more column. False if memory is short. */
bool pfw_sort_lay_out(pfw_sort_layout *layout, pfw_schema input, const pfw_sorting *sorting);

/* Its output has the columns of its input, and is ordered. Where one batch ends depends on the rows
 * alone, not on threads, memory or peers. The schema and the sorting must outlive it.
 *
 * The events that it is pushed must be of adjacent traces, and the pieces of one save must be
 * loaded in their order. With ordered input it takes gate 0. Aggregated rows are left out of an
 * order by dur or end, which finish or save adds to the stats. */
PFW_MUST_USE pfw_status pfw_sort_open(const pfw_execution *execution, pfw_schema input,
                                      const pfw_sorting *sorting, pfw_operator **opened,
                                      pfw_error *error);

#endif
