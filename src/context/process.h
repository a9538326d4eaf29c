/* What tells one process's events from another's. */
#ifndef PFW_CONTEXT_PROCESS_H
#define PFW_CONTEXT_PROCESS_H

#include "expr/batch.h"

/* Any may be missing. The rank is one of them because a pid can be used again. */
#define PFW_PROCESS_FIELDS PFW_FIELD_RUN_DIR, PFW_FIELD_HOST, PFW_FIELD_PID, PFW_FIELD_RANK

typedef struct {
    pfw_cell cells[sizeof(pfw_field_id[]){PFW_PROCESS_FIELDS} / sizeof(pfw_field_id)];
} pfw_process;

static inline pfw_process pfw_process_of(const pfw_resolved_series *series)
{
    static const pfw_field_id fields[] = {PFW_PROCESS_FIELDS};
    pfw_process process;

    for (size_t at = 0; at < PFW_COUNT_OF(fields); at++)
        process.cells[at] = series->cells[fields[at]];
    return process;
}

#endif
