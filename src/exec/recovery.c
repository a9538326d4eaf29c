#include "exec/recovery.h"

#include "exec/run_table.h"
#include "model/run.h"

enum {
    MOST_TRIES = 3 /* damage and a change can each take one */
};

pfw_status pfw_with_recovery(pfw_run *run, pfw_attempt *attempt, void *context, pfw_error *error)
{
    for (unsigned tries = 1;; tries++) {
        pfw_status status = attempt(context, error);

        if ((status != PFW_DAMAGED && status != PFW_CHANGED) || tries == MOST_TRIES)
            return status;
        PFW_TRY(pfw_run_recover(run, status, error));
    }
}

typedef struct {
    pfw_run *run;
    pfw_run_lister *list;
    pfw_table **table;
} listing;

static pfw_status list_table(void *context, pfw_error *error)
{
    const listing *self = context;

    return self->list(self->run, self->table, error);
}

pfw_status pfw_run_table(pfw_run *run, pfw_run_lister *list, pfw_table **table, pfw_error *error)
{
    return pfw_with_recovery(run, list_table, &(listing){run, list, table}, error);
}
