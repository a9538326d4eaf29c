/* One call of the page to the server: its parameters and its reply, without HTTP. */
#ifndef PFW_VIEW_CALL_H
#define PFW_VIEW_CALL_H

#include <stdio.h>

#include "base/json_writer.h"
#include "exec/plan.h"
#include "view/viewer.h"

enum {
    PFW_MAX_PARAMETERS = 16,
    PFW_MAX_NARROWINGS = 8
};

typedef struct {
    pfw_viewer *viewer;
    struct {
        const char *name;
        const char *value;
    } parameters[PFW_MAX_PARAMETERS];
    size_t parameter_count;

    const pfw_selection *selection; /* the viewer's, as narrowed so far */
    pfw_selection *narrowings[PFW_MAX_NARROWINGS];
    size_t narrowing_count;

    pfw_buffer reply; /* JSON */
    FILE *file;       /* if set, the reply is this instead */
    bool is_outdated; /* it failed because the page knows an earlier state of the run */
} pfw_call;

/* PFW_USAGE is a bad request, and PFW_BAD_INPUT one whose reply would be past a limit. */
typedef pfw_status pfw_call_handler(pfw_call *call, pfw_error *error);

typedef struct {
    const char *name;
    pfw_call_handler *answer;
    const char *parameters[PFW_MAX_PARAMETERS];
} pfw_api_route;

/* The parameters that pfw_call_select and pfw_grid_read take. */
#define PFW_SELECTING "where", "region", "also", "ts", "during", "counters"
#define PFW_DRAWING "where", "from", "to", "columns", "fine"

pfw_call_handler pfw_answer_run;
pfw_call_handler pfw_answer_live;
pfw_call_handler pfw_answer_query;
pfw_call_handler pfw_answer_histogram;
pfw_call_handler pfw_answer_export;
pfw_call_handler pfw_answer_overview;
pfw_call_handler pfw_answer_findings;
pfw_call_handler pfw_answer_budget;
pfw_call_handler pfw_answer_flame;
pfw_call_handler pfw_answer_timeline;
pfw_call_handler pfw_answer_cpus;
pfw_call_handler pfw_answer_periods;
pfw_call_handler pfw_answer_period;

/* NULL if it was not given. */
const char *pfw_call_text(const pfw_call *call, const char *name);

/* A parameter that must be given, and be in [least, most]. */
PFW_MUST_USE pfw_status pfw_call_integer(const pfw_call *call, const char *name, int64_t least,
                                         int64_t most, int64_t *value, pfw_error *error);

/* Starts the selection from the viewer's, and the parameters where, region and also (expressions),
 * ts, during and counters. */
PFW_MUST_USE pfw_status pfw_call_select(pfw_call *call, pfw_error *error);

/* Narrows the selection by a flag of pfw-query, which must not be one that names a file. */
PFW_MUST_USE pfw_status pfw_call_narrow(pfw_call *call, const char *flag, const char *value,
                                        pfw_error *error);

/* Runs a plan that ends in an operator of the caller's, and closes it. */
PFW_MUST_USE pfw_status pfw_call_run(const pfw_call *call, pfw_plan *plan, pfw_error *error);

/* Frees what a handler left. */
void pfw_call_reset(pfw_call *call);

/* These add a value to the reply: a table as an array of objects, and a text cell as a string short
 * enough for a label, or null. */
PFW_MUST_USE pfw_status pfw_call_add_table(pfw_call *call, const char *key, const pfw_table *table,
                                           pfw_error *error);
void pfw_call_add_label(pfw_call *call, const char *key, pfw_cell text);

#endif
