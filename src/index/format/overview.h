/* What holds for a run as a whole: its origin and span, and the problems that no one trace shows.
 * A catalog stores that of its traces, so that opening a run need not work it out. */
#ifndef PFW_INDEX_FORMAT_OVERVIEW_H
#define PFW_INDEX_FORMAT_OVERVIEW_H

#include "base/wire.h"
#include "index/format/record.h"

typedef struct {
    int64_t origin_ns; /* these three as in pfw_run_facts */
    int64_t first_ns;
    int64_t last_ns;
    int64_t interval_ns;  /* what an aggregated row covers */
    bool has_wrong_units; /* some trace was read in another unit than the run shows it to have */
    bool has_overlaps;    /* of exports with other traces, as in index/job/overlaps.h */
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

/* Who a pid and a host reference in one trace turn out to be, once all the traces are known. */
typedef struct {
    int64_t pid;
    pfw_bytes reference; /* as recorded; may be empty */
    pfw_bytes host;      /* a reference: plain, unless no trace names the hash */
    int64_t rank;        /* or PFW_MISSING */
} pfw_process_identity;

/* A trace's identities are its parent, then some of its processes. SIZE_MAX stands for no parent.
 */
void pfw_identities_put_parent(pfw_buffer *out, size_t trace);
void pfw_identities_put(pfw_buffer *out, const pfw_process_identity *identity);

/* The number of a trace that holds the parent of one of its processes, or SIZE_MAX. */
size_t pfw_identities_parent(pfw_bytes identities);

/* Fills in the host and the rank. False if the pid and the reference are not listed. */
bool pfw_identities_find(pfw_bytes identities, pfw_process_identity *identity);

static inline pfw_bytes pfw_identities_of(const pfw_trace_record *record)
{
    return (pfw_bytes){record->identities, record->identities_length};
}

#endif
