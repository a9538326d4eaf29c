/* The innermost event of each thread at one moment, as a derived column. */
#ifndef PFW_CONTEXT_INNERMOST_H
#define PFW_CONTEXT_INNERMOST_H

#include "scan/derived.h"

/* Empty when zeroed. */
typedef struct {
    pfw_derived_column base;
    PFW_ARRAY(uint64_t) addresses; /* ascending */
} pfw_innermost;

/* For a PFW_FIELD_INNERMOST. Free it after a failure too. */
PFW_MUST_USE pfw_status pfw_innermost_find(pfw_innermost *innermost, pfw_run *run, pfw_field field,
                                           pfw_error *error);
void pfw_innermost_free(pfw_innermost *innermost);

#endif
