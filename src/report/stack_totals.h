/* Adds up the single events of a selection by their stack, inside its windows. */
#ifndef PFW_REPORT_STACK_TOTALS_H
#define PFW_REPORT_STACK_TOTALS_H

#include "context/stacks.h"
#include "report/reporter.h"

typedef struct {
    uint64_t count;
    pfw_wide total_ns;
    pfw_wide self_ns;
    pfw_wide bytes;
    bool has_bytes;
    bool is_gpu_work;
} pfw_stack_total;

/* Both are NULL if no event is selected. */
typedef struct {
    const pfw_stacks *stacks; /* the run's */
    pfw_stack_total *items;   /* by the number of a stack */
} pfw_stack_totals;

/* With skips_self, summaries answer for most events, and a window needs no sweep. The caller frees
 * items, after a failure too. */
PFW_MUST_USE pfw_status pfw_stack_totals_find(pfw_reporter *reporter,
                                              const pfw_selection *selection, bool skips_self,
                                              pfw_stack_totals *totals, pfw_error *error);

#endif
