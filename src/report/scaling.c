#include "report/makers.h"

pfw_status pfw_make_scaling(pfw_reporter *reporter, pfw_error *error)
{
    (void)reporter;
    (void)error;
    return PFW_OK;
}
