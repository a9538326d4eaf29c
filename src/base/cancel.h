/* Stopping a long call when its caller asks. */
#ifndef PFW_BASE_CANCEL_H
#define PFW_BASE_CANCEL_H

#include "base/error.h"
#include "pfw/run.h"

/* PFW_CANCELLED if the caller has asked for the current call to stop. Safe on any thread. */
PFW_MUST_USE static inline pfw_status pfw_check_cancelled(const pfw_run_options *options,
                                                          pfw_error *error)
{
    if (options->cancelled && options->cancelled(options->context))
        return pfw_fail(error, PFW_CANCELLED, "cancelled");
    return PFW_OK;
}

#endif
