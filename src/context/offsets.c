#include "context/offsets.h"

const char *const PFW_ACCESS_NAMES[] = {"sequential", "forward", "backward", NULL};

pfw_status pfw_offsets_sweep(pfw_sweep *sweep, pfw_error *error)
{
    (void)sweep;
    return pfw_fail(error, PFW_USAGE, "offsets are not followed yet");
}
