/* What the definition of an aggregate function is given, to turn states into results. */
#ifndef PFW_EXEC_AGGREGATE_FUNCTIONS_H
#define PFW_EXEC_AGGREGATE_FUNCTIONS_H

#include "exec/aggregate/table.h"

/* One call, and some adjacent groups. */
typedef struct pfw_finalizer {
    const pfw_group_table *table;
    const pfw_state *const *states; /* in the order of the definition */
    pfw_type type;                  /* of the result */
    size_t first;
    size_t count;
    pfw_group_texts *texts; /* for results that are texts, or that no cell can hold */
    bool failed;            /* memory was short */
} pfw_finalizer;

#endif
