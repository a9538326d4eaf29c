/* Questions and their answers. */
#ifndef PFW_QUERY_H
#define PFW_QUERY_H

#include "pfw/common.h"
#include "pfw/run.h"
#include "pfw/selection.h"
#include "pfw/table.h"

/* Lists are written as for pfw-query(1), and NULL leaves one out. With group_by, aggregates or
 * bucket_ns the rows are groups; otherwise they are events. For --having, --per, --keys and --then,
 * see pfw_stage in plan.h. */
typedef struct {
    const pfw_selection *selection; /* NULL for every event */
    const char *fields;             /* NULL: the default fields, or none if lines is set */
    bool lines;                     /* fill each table's lines */
    const char *group_by;
    int64_t bucket_ns;
    const char *aggregates;
    bool approximate;
    const char *sort;
    bool limited;
    uint64_t limit;
} pfw_query;

/* What the planner did with the nodes of one level. */
typedef struct {
    uint64_t total;
    uint64_t skipped_by_summary; /* by names, bounds and statistics, its own or a parent's */
    uint64_t skipped_by_bloom;
    uint64_t whole; /* answered from summaries */
} pfw_plan_level;

typedef struct {
    uint64_t rows;      /* delivered */
    uint64_t groups;    /* before the limit */
    uint64_t left_out;  /* calls of aggregated rows that could not answer the question */
    uint64_t estimated; /* calls of aggregated rows that were counted at their row's mean */
    pfw_plan_level files;
    pfw_plan_level chunks;
    uint64_t decoded_chunks; /* decided on columns */
    uint64_t inflated_chunks;
    uint64_t inflated_bytes;
    uint64_t index_bytes_read;
    /* Calls of aggregated rows whose interval a time window cuts. Each row counts by its start. */
    uint64_t cut;
} pfw_query_stats;

/* Receives an answer in batches, none of them empty. Each member may be NULL.
 *
 * begin comes once, with the columns and no rows. render comes on several threads at once, in any
 * order; worker is below the run's thread count, and the batch is valid until the same worker's
 * emit returns. emit comes one at a time, in the answer's order, and may return PFW_END to stop.
 * If the index proves damaged it is rebuilt and the answer goes on: a batch that was rendered but
 * not emitted then comes again, and no row is emitted twice. */
typedef struct {
    pfw_status (*begin)(void *context, const pfw_table *header, pfw_error *error);
    pfw_status (*render)(void *context, unsigned worker, const pfw_table *batch, pfw_error *error);
    pfw_status (*emit)(void *context, unsigned worker, const pfw_table *batch, pfw_error *error);
    void *context;
} pfw_sink;

/* Finds the usage errors of a query without a run, so before any indexing. */
PFW_API PFW_MUST_USE pfw_status pfw_query_check(const pfw_query *query, pfw_error *error);

/* Streams the answer. Unsorted events need flat memory. stats may be NULL. */
PFW_API PFW_MUST_USE pfw_status pfw_query_run(pfw_run *run, const pfw_query *query,
                                              const pfw_sink *sink, pfw_query_stats *stats,
                                              pfw_error *error);

/* The whole answer as one table, to be closed before the run. stats may be NULL. */
PFW_API PFW_MUST_USE pfw_status pfw_query_collect(pfw_run *run, const pfw_query *query,
                                                  pfw_table **table, pfw_query_stats *stats,
                                                  pfw_error *error);

#endif
