/* Where each read and write starts in its file, and how that lies to the transfer before it. */
#ifndef PFW_CONTEXT_OFFSETS_H
#define PFW_CONTEXT_OFFSETS_H

#include "context/sweep.h"

enum {
    PFW_OUTPUT_OFFSET,
    PFW_OUTPUT_ACCESS, /* PFW_FIRST_TEXT plus a place in PFW_ACCESS_NAMES */
    PFW_OFFSET_OUTPUTS
};

/* Ends in NULL. */
extern const char *const PFW_ACCESS_NAMES[];

PFW_MUST_USE pfw_status pfw_offsets_sweep(pfw_sweep *sweep, pfw_error *error);

#endif
