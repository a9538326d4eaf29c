/* The fields program and command, as columns of a scan. An event has those of its process's latest
 * start event, since the tracer writes another after each exec. */
#ifndef PFW_CONTEXT_PROGRAMS_H
#define PFW_CONTEXT_PROGRAMS_H

#include "scan/derived.h"

/* It owns nothing. */
typedef struct {
    pfw_derived_column base;
    const pfw_run *run;
    const struct pfw_starts *starts;
    bool is_command;
} pfw_program_column;

/* For PFW_FIELD_PROGRAM or PFW_FIELD_COMMAND. pool lists the run's texts. The first call scans the
 * run, which keeps the result until it recovers. */
PFW_MUST_USE pfw_status pfw_program_column_find(pfw_program_column *column, pfw_run *run,
                                                pfw_field_id field, const pfw_text_list *pool,
                                                pfw_error *error);

#endif
