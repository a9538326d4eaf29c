/* Running a plan into a sink of vectors, a sink of tables, or one table. */
#include <inttypes.h>

#include "base/table.h"
#include "exec/distribute.h"
#include "exec/expand.h"
#include "exec/recovery.h"
#include "exec/sensitivity.h"

typedef struct {
    pfw_run *run;
    const pfw_plan *plan;
    pfw_delivery delivery;
    pfw_query_stats stats;
    bool is_abandoned; /* rows have been delivered from a run that then changed */
} execution;

static pfw_status run_once(execution *self, const pfw_plan *plan, pfw_error *error)
{
    pfw_pipeline pipeline;
    pfw_status status =
        pfw_pipeline_open(&pipeline, self->run, plan, &self->delivery, &self->stats, error);

    if (status == PFW_OK)
        status = pfw_distribute_feed(&pipeline, error);
    if (status == PFW_OK)
        status = pfw_pipeline_finish(&pipeline, NULL, error);
    pfw_pipeline_close(&pipeline);

    if (status != PFW_OK || plan->table || plan->rows)
        return status;
    return pfw_count_cut_calls(self->run, plan->selection, &self->stats.cut, error);
}

static pfw_status attempt(void *context, pfw_error *error)
{
    execution *self = context;
    pfw_expanded_plan expanded = {0};

    self->stats = (pfw_query_stats){0};

    pfw_status status = pfw_plan_expand(self->run, self->plan, &expanded, &self->stats, error);

    if (status == PFW_OK)
        status = run_once(self, expanded.plan ? expanded.plan : self->plan, error);
    pfw_expanded_plan_free(&expanded);
    self->is_abandoned = status == PFW_CHANGED && self->delivery.rows;
    return self->is_abandoned ? PFW_OK : status;
}

pfw_status pfw_plan_stream(pfw_run *run, const pfw_plan *plan, const pfw_rows_sink *sink,
                           pfw_query_stats *stats, pfw_error *error)
{
    execution self = {.run = run, .plan = plan, .delivery.sink = sink};
    pfw_status status = pfw_with_recovery(run, attempt, &self, error);

    self.stats.rows = self.delivery.rows;
    if (stats)
        *stats = self.stats;
    if (self.is_abandoned) {
        pfw_error cause = *error;

        return pfw_fail(error, PFW_CHANGED,
                        "%.1800s; the answer stops after %" PRIu64 " rows, so run the query again",
                        cause.message, self.stats.rows);
    }
    if (status == PFW_NO_MEMORY && !self.delivery.has_stopped)
        return pfw_fail(error, status,
                        "out of memory; use fewer threads, set a lower memory limit so that sorts "
                        "and groups spill sooner, or narrow the selection");
    return status;
}

pfw_status pfw_plan_check(const pfw_plan *plan, pfw_error *error)
{
    pfw_pipeline pipeline;
    pfw_status status = pfw_pipeline_open(&pipeline, NULL, plan, NULL, NULL, error);

    pfw_pipeline_close(&pipeline);
    return status;
}

typedef struct {
    pfw_table batch;
    pfw_arena storage;
    char padding[PFW_CACHE_LINE];
} interned_batch;

/* Turns vectors into tables of the run's pool. */
typedef struct {
    const pfw_sink *sink;
    pfw_texts *pool;
    interned_batch *workers;
} interning;

static pfw_status begin_tables(void *context, const pfw_table *header, pfw_error *error)
{
    const pfw_sink *sink = ((interning *)context)->sink;

    return sink->begin ? sink->begin(sink->context, header, error) : PFW_OK;
}

static pfw_status render_table(void *context, unsigned worker, const pfw_rows *rows,
                               pfw_error *error)
{
    const interning *self = context;
    const pfw_sink *sink = self->sink;
    interned_batch *own = &self->workers[worker];

    pfw_arena_clear(&own->storage);
    PFW_TRY(pfw_rows_intern(rows, self->pool, &own->storage, &own->batch, error));
    return sink->render ? sink->render(sink->context, worker, &own->batch, error) : PFW_OK;
}

static pfw_status emit_table(void *context, unsigned worker, const pfw_rows *rows, pfw_error *error)
{
    const interning *self = context;
    const pfw_sink *sink = self->sink;

    (void)rows;
    return sink->emit ? sink->emit(sink->context, worker, &self->workers[worker].batch, error)
                      : PFW_OK;
}

pfw_status pfw_plan_run(pfw_run *run, const pfw_plan *plan, const pfw_sink *sink,
                        pfw_query_stats *stats, pfw_error *error)
{
    if (!sink)
        return pfw_plan_stream(run, plan, &(pfw_rows_sink){0}, stats, error);

    unsigned threads = pfw_run_describe(run)->threads;
    interning self = {sink, pfw_run_texts(run), calloc(threads, sizeof *self.workers)};
    const pfw_rows_sink tables = {begin_tables, render_table, emit_table, &self};

    if (!self.workers)
        return pfw_fail_memory(error);

    pfw_status status = pfw_plan_stream(run, plan, &tables, stats, error);

    for (unsigned worker = 0; worker < threads; worker++)
        pfw_arena_free(&self.workers[worker].storage);
    free(self.workers);
    return status;
}

static pfw_status open_table(void *context, const pfw_table *header, pfw_error *error)
{
    pfw_table **table = context;

    *table = pfw_table_open(header->texts, header->columns, header->column_count);
    return *table ? PFW_OK : pfw_fail_memory(error);
}

static pfw_status append_batch(void *context, unsigned worker, const pfw_table *batch,
                               pfw_error *error)
{
    pfw_table **table = context;

    (void)worker;
    if (pfw_table_append(*table, batch))
        return PFW_OK;
    return pfw_fail(error, PFW_NO_MEMORY,
                    "out of memory; limit the number of rows, or narrow the selection");
}

pfw_status pfw_plan_collect(pfw_run *run, const pfw_plan *plan, pfw_table **table,
                            pfw_query_stats *stats, pfw_error *error)
{
    const pfw_sink sink = {.begin = open_table, .emit = append_batch, .context = (void *)table};

    *table = NULL;

    pfw_status status = pfw_plan_run(run, plan, &sink, stats, error);

    if (status != PFW_OK) {
        pfw_table_close(*table);
        *table = NULL;
    }
    return status;
}
