#include "exec/run_table.h"

#include "exec/recovery.h"

typedef struct {
    pfw_run *run;
    pfw_run_lister *list;
    pfw_table **table;
} listing;

static pfw_status attempt(void *context, pfw_error *error)
{
    const listing *self = context;

    return self->list(self->run, self->table, error);
}

pfw_status pfw_run_table(pfw_run *run, pfw_run_lister *list, pfw_table **table, pfw_error *error)
{
    return pfw_with_recovery(run, attempt, &(listing){run, list, table}, error);
}
