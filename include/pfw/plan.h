/* A plan is a source of rows and a list of steps, each of which reads the output of the one before.
 * It belongs to no run, and can be run any number of times.
 *
 *     pfw_plan *plan = pfw_plan_open(selection);
 *
 *     pfw_plan_group_by(plan, "name");
 *     pfw_plan_aggregate(plan, (pfw_aggregation){PFW_AGGREGATE_SUM, .column = "dur"});
 *     pfw_plan_sort(plan, "sum_dur", PFW_DESCENDING);
 *     pfw_plan_limit(plan, 10);
 *     status = pfw_plan_collect(run, plan, &table, NULL, &error);
 *     pfw_plan_close(plan);
 *
 * Building never fails: the first mistake, or a shortage of memory, is the result of running the
 * plan. So every call accepts a NULL plan. Texts are copied.
 *
 * pfw_plan_open_stages makes a plan from the lists of pfw-query(1), which take expressions.
 *
 * Until a step projects or aggregates, a column is any field of pfw-query(1), such as "dur" or
 * "args.ret". If none does, the answer has that tool's default fields, or none if it keeps lines.
 * Calls of one kind that follow each other make one step. */
#ifndef PFW_PLAN_H
#define PFW_PLAN_H

#include "pfw/query.h"

typedef struct pfw_plan pfw_plan;

/* The selected events, in the run's order. The selection must outlive the plan unchanged, and is
 * NULL for every event. NULL if memory is short. */
PFW_API pfw_plan *pfw_plan_open(const pfw_selection *selection);

/* The rows of a table, without its lines. The table must outlive the plan. */
PFW_API pfw_plan *pfw_plan_open_table(const pfw_table *table);

/* The plan that answers a query. More steps can follow. */
PFW_API pfw_plan *pfw_plan_open_query(const pfw_query *query);

/* The answering flags of pfw-query(1) between two --then. NULL or 0 leaves one out. */
typedef struct {
    bool keys;         /* only in the first: the rows are the keys of the events' arguments */
    const char *where; /* a test of the rows that come in */
    const char *group_by;
    int64_t bucket_ns;
    const char *aggregates;
    bool approximate;
    const char *having;
    const char *sort;
    bool limited;
    uint64_t limit;
    const char *per;
    const char *fields;
} pfw_stage;

/* The plan in which each stage works on the result of the one before. More steps can follow. */
PFW_API pfw_plan *pfw_plan_open_stages(const pfw_selection *selection, const pfw_stage *stages,
                                       size_t count);

PFW_API void pfw_plan_close(pfw_plan *plan);

/* Keeps this column. The step drops all that it does not name. */
PFW_API void pfw_plan_project(pfw_plan *plan, const char *column);

/* Each row of events carries its record to the end of the plan, unless it is aggregated. */
PFW_API void pfw_plan_keep_lines(pfw_plan *plan);

typedef enum {
    PFW_AGGREGATE_COUNT,
    PFW_AGGREGATE_BUSY,
    PFW_AGGREGATE_SUM,
    PFW_AGGREGATE_MIN,
    PFW_AGGREGATE_MAX,
    PFW_AGGREGATE_MEAN,
    PFW_AGGREGATE_STDDEV,
    PFW_AGGREGATE_DISTINCT,
    PFW_AGGREGATE_PERCENTILE,
    /* These three and busy read ts and dur. They clip each event to the selection's "during", and
     * spread it over the buckets of start or ts that it covers. */
    PFW_AGGREGATE_PEAK,
    PFW_AGGREGATE_BANDWIDTH, /* reads size too */
    PFW_AGGREGATE_IOPS,
} pfw_aggregate_function;

typedef struct {
    pfw_aggregate_function function;
    const char *column; /* NULL for count, busy, peak, bandwidth and iops */
    const char *name;   /* NULL for the usual one: "count", "sum_dur", "p99_dur" */
    double percent;     /* of a percentile, 0 to 100 */
    bool approximate;   /* a percentile of dur or size may come from sketches */
} pfw_aggregation;

/* Keys, then aggregates, make one step, whose columns they are. It gives a row for each group;
 * with no key it gives one row. Groups that no step sorts come in the order of their columns, or of
 * those that a projection makes of them. */
PFW_API void pfw_plan_group_by(pfw_plan *plan, const char *column);
PFW_API void pfw_plan_aggregate(pfw_plan *plan, pfw_aggregation aggregation);

/* A key that is a column of times, rounded down to a multiple of the width. It keeps its name. */
PFW_API void pfw_plan_group_by_bucket(pfw_plan *plan, const char *column, int64_t width_ns);

typedef enum {
    PFW_ASCENDING,
    PFW_DESCENDING
} pfw_direction;

/* Each further key breaks ties. Missing cells are last. Events that tie in their first sort keep
 * the run's order, and other rows come in the order of their columns. */
PFW_API void pfw_plan_sort(pfw_plan *plan, const char *column, pfw_direction direction);

PFW_API void pfw_plan_limit(pfw_plan *plan, uint64_t rows);

/* Keeps the first rows of each value of the column, in their order. A further call with the same
 * number of rows adds a column to the value. */
PFW_API void pfw_plan_limit_per(pfw_plan *plan, const char *column, uint64_t rows);

/* Ends the step, so that a call of the same kind starts another. */
PFW_API void pfw_plan_then(pfw_plan *plan);

/* As pfw_query_check, pfw_query_run and pfw_query_collect. The sink may be NULL. */
PFW_API PFW_MUST_USE pfw_status pfw_plan_check(const pfw_plan *plan, pfw_error *error);
PFW_API PFW_MUST_USE pfw_status pfw_plan_run(pfw_run *run, const pfw_plan *plan,
                                             const pfw_sink *sink, pfw_query_stats *stats,
                                             pfw_error *error);
PFW_API PFW_MUST_USE pfw_status pfw_plan_collect(pfw_run *run, const pfw_plan *plan,
                                                 pfw_table **table, pfw_query_stats *stats,
                                                 pfw_error *error);

#endif
