/* What holds for a run as a whole: its origin and span, and the problems that no one trace shows.
 * A catalog stores that of its traces, so that opening a run need not work it out. */
#ifndef PFW_INDEX_FORMAT_OVERVIEW_H
#define PFW_INDEX_FORMAT_OVERVIEW_H

#include "base/wire.h"
#include "pfw/run.h"

typedef struct {
    int64_t origin_ns; /* these three as in pfw_run_facts */
    int64_t first_ns;
    int64_t last_ns;
    int64_t interval_ns;  /* what an aggregated row covers */
    bool has_wrong_units; /* some trace was read in another unit than the run shows it to have */
    pfw_bytes problems;
} pfw_overview;

/* A problem of the run. It is about a trace, or else about the place: a rank or a host. */
typedef struct {
    pfw_problem_kind kind;
    size_t trace;
    const char *place; /* empty if it is about the trace */
    uint64_t count;
    const char *cause;
} pfw_overview_problem;

/* Borrows the bytes. False if they make no sense for this many traces. */
bool pfw_overview_get(pfw_bytes bytes, size_t trace_count, pfw_overview *overview);

/* Reads on in an overview's problems. False at their end. */
bool pfw_overview_next(pfw_wire *problems, pfw_overview_problem *problem);

/* An overview's bytes are its head, then its problems. */
void pfw_overview_put_head(pfw_buffer *out, const pfw_overview *overview);
void pfw_overview_put_problem(pfw_buffer *out, const pfw_overview_problem *problem);

#endif
