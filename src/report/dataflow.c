#include "report/makers.h"

pfw_status pfw_make_dataflow(pfw_reporter *reporter, pfw_error *error)
{
    (void)reporter;
    (void)error;
    return PFW_OK;
}
