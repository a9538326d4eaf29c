/* Holds back the traces whose new events lack a name that a plan reads. A rank can be declared long
 * after the first event, and a forked child's files are declared in its parent's trace. */
#ifndef PFW_EXEC_FOLLOW_NAMES_H
#define PFW_EXEC_FOLLOW_NAMES_H

#include "exec/follow/plan.h"

typedef struct {
    pfw_run *run;
    const pfw_selection *kind; /* all events, or all counter samples */
    pfw_field_set fields;
    int64_t wait_ns;
    unsigned told;     /* a bit for each kind of name that did not come */
    bool is_holding;   /* any trace */
    int64_t oldest_ns; /* when the first of those began to wait */
} pfw_awaited_names;

/* The fields to wait for. Most jobs have no rank, so not for that among the default fields. */
pfw_field_set pfw_fields_to_await(const pfw_plan *plan);

/* Decides anew which traces are held, given the rows that are new. */
PFW_MUST_USE pfw_status pfw_awaited_names_hold(pfw_awaited_names *names,
                                               const pfw_address_ranges *rows, pfw_error *error);

/* The earliest start of an event that may be held, or INT64_MAX. */
int64_t pfw_awaited_names_first_ns(const pfw_awaited_names *names);

#endif
