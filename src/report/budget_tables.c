#include "report/budget_tables.h"

void pfw_budget_close(struct pfw_budget *budget)
{
    free(budget);
}
