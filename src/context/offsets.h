/* Where each read and write starts in its file, and how that lies to the transfer before it. */
#ifndef PFW_CONTEXT_OFFSETS_H
#define PFW_CONTEXT_OFFSETS_H

#include "context/sweep.h"

extern const pfw_kept_sweep PFW_OFFSETS_SWEEP;

#endif
