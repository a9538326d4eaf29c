#include "exec/skew/collectives.h"

#include "base/dictionary.h"
#include "exec/plan.h"
#include "trace/roles.h"

/* A broadcast, a rooted reduction or an exchange with empty parts lets some ranks leave early. */
#define SYNCHRONISING                                                                              \
    "(cat == '" PFW_COMMUNICATION_CATEGORY "' and name in "                                        \
    "('barrier', 'all_reduce', 'all_gather', 'reduce_scatter', 'all_to_all')) or "                 \
    "name ~ '^MPI_(Barrier|Allreduce|Allgather|Alltoall|Reduce_scatter_block)(_c)?$'"

/* The more hosts, the fewer calls are kept of each, so that memory hardly grows. */
enum {
    LEAST_CALLS = 32,
    CALLS_OF_ALL_HOSTS = 1 << 17
};

/* The columns of the totals. */
enum {
    HOST,
    PID,
    RANK,
    RUN_DIR,
    COUNT,
    TIME
};

/* The first columns of the calls. */
enum {
    TS,
    END,
    COMMUNICATOR
};

typedef struct {
    pfw_operator base;
    pfw_collectives *sample;
    size_t limit;
    pfw_dictionary places; /* of hosts in the sample, by their cells */
    pthread_mutex_t lock;
} sampler;

/* Aggregated rows have no end, and stray events lie outside the run's span. */
static pfw_plan *open_plan(const pfw_run *run, const pfw_selection *selection)
{
    const pfw_run_facts *facts = pfw_run_describe(run);
    pfw_plan *plan = pfw_plan_open(selection);
    pfw_builder *builder = pfw_plan_builder(plan);

    pfw_plan_filter(plan, pfw_expr_has(builder, "host"));
    pfw_plan_filter(plan, pfw_expr_between(builder, "end", facts->first_ns, facts->last_ns));
    return plan;
}

static pfw_status count_calls(pfw_run *run, const pfw_selection *selection, pfw_table **totals,
                              pfw_error *error)
{
    pfw_plan *plan = open_plan(run, selection);

    pfw_plan_group_by(plan, "host");
    pfw_plan_group_by(plan, "pid");
    pfw_plan_group_by(plan, "rank");
    pfw_plan_group_by(plan, "run_dir");
    pfw_plan_aggregate(plan, (pfw_aggregation){.function = PFW_AGGREGATE_COUNT});
    pfw_plan_aggregate(plan, (pfw_aggregation){PFW_AGGREGATE_SUM, .column = "dur"});

    pfw_status status = pfw_plan_collect(run, plan, totals, NULL, error);
    pfw_plan_close(plan);
    return status;
}

static int ascending(const void *a, const void *b)
{
    return PFW_COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

/* A copy of a column in ascending order, or NULL if memory is short. */
static pfw_cell *sorted_column(const pfw_table *table, size_t column)
{
    pfw_cell *cells = calloc(table->row_count, sizeof *cells);

    if (cells) {
        memcpy(cells, table->columns[column].cells, table->row_count * sizeof *cells);
        qsort(cells, table->row_count, sizeof *cells, ascending);
    }
    return cells;
}

static void note_several_jobs(void *context, const pfw_problem *problem)
{
    *(bool *)context |= problem->kind == PFW_PROBLEM_SEVERAL_JOBS;
}

/* False if memory is short. */
static bool describe_job(pfw_collectives *sample, const pfw_run *run, const pfw_table *totals)
{
    pfw_cell *counts = sorted_column(totals, COUNT);
    pfw_cell *ranks = sorted_column(totals, RANK);
    bool has_room = counts && ranks;

    if (has_room)
        sample->usual_total = counts[totals->row_count / 2];
    for (size_t row = 1; has_room && row < totals->row_count; row++)
        sample->has_several_jobs |= ranks[row] != PFW_MISSING && ranks[row] == ranks[row - 1];
    pfw_run_problems(run, note_several_jobs, &sample->has_several_jobs);
    free(counts);
    free(ranks);
    return has_room;
}

/* A process with the usual number of calls was neither killed nor given extra work. The one that
 * waits least bounds the clock most closely. */
static bool stands_better(const pfw_host_collectives *first, const pfw_host_collectives *second,
                          int64_t usual_total)
{
    if (first->total == second->total)
        return first->time_ns < second->time_ns;
    return first->total == usual_total ||
           (second->total != usual_total && first->total > second->total);
}

/* The totals come by host. False if memory is short. */
static bool choose_processes(pfw_collectives *sample, const pfw_table *totals)
{
    const pfw_column *columns = totals->columns;

    for (size_t row = 0; row < totals->row_count; row++) {
        pfw_host_collectives process = {columns[HOST].cells[row], columns[PID].cells[row],
                                        columns[RANK].cells[row], columns[COUNT].cells[row],
                                        columns[TIME].cells[row], .cutoff_ns = INT64_MAX};

        if ((!row || process.host != columns[HOST].cells[row - 1]) &&
            !PFW_PUSH(sample->hosts, process))
            return false;

        pfw_host_collectives *chosen = &sample->hosts.items[sample->hosts.count - 1];
        if (stands_better(&process, chosen, sample->usual_total))
            *chosen = process;
    }
    return true;
}

/* NULL if the series is not of a chosen process. */
static pfw_host_collectives *host_of(const sampler *self, const pfw_resolved_series *series)
{
    uint32_t place =
        pfw_dictionary_find(&self->places, PFW_BYTES_OF_VALUE(series->cells[PFW_FIELD_HOST]));
    pfw_host_collectives *host = place == PFW_NO_ID ? NULL : &self->sample->hosts.items[place];

    return host && host->pid == series->cells[PFW_FIELD_PID] ? host : NULL;
}

static pfw_need need(pfw_operator *base, const pfw_part *part)
{
    sampler *self = (sampler *)base;
    const pfw_host_collectives *host = host_of(self, part->series);

    pthread_mutex_lock(&self->lock);
    bool is_wanted = host && part->entry->ts.least <= host->cutoff_ns;
    pthread_mutex_unlock(&self->lock);
    return is_wanted ? PFW_NEEDS_ROWS : PFW_NEEDS_NOTHING;
}

static int by_start(const void *a, const void *b)
{
    const pfw_collective *first = a;
    const pfw_collective *second = b;

    if (first->start_ns != second->start_ns)
        return PFW_COMPARE(first->start_ns, second->start_ns);
    return PFW_COMPARE(first->end_ns, second->end_ns);
}

static int by_kind_then_start(const void *a, const void *b)
{
    const pfw_collective *first = a;
    const pfw_collective *second = b;

    if (first->name != second->name)
        return PFW_COMPARE(first->name, second->name);
    if (first->communicator != second->communicator)
        return PFW_COMPARE(first->communicator, second->communicator);
    return by_start(a, b);
}

static void keep_earliest(pfw_host_collectives *host, size_t limit)
{
    if (host->calls.count <= limit)
        return;
    qsort(host->calls.items, host->calls.count, sizeof *host->calls.items, by_start);
    host->calls.count = limit;
    host->cutoff_ns = host->calls.items[limit - 1].start_ns;
}

static pfw_status push(pfw_operator *base, const pfw_task *task, pfw_batch *batch, pfw_error *error)
{
    sampler *self = (sampler *)base;
    const pfw_resolved_series *series = batch->parts->series;
    pfw_host_collectives *host = host_of(self, series);
    const pfw_cell *cells[COMMUNICATOR + 1];
    bool has_room = true;

    (void)task;
    if (!host)
        return PFW_OK;
    for (size_t column = 0; column < PFW_COUNT_OF(cells); column++)
        PFW_TRY(pfw_batch_cells(batch, column, batch->pool, &cells[column], error));

    pthread_mutex_lock(&self->lock);
    for (size_t row = 0; has_room && row < batch->count; row++) {
        pfw_collective call = {cells[TS][row], cells[END][row], series->cells[PFW_FIELD_NAME],
                               cells[COMMUNICATOR][row]};

        has_room = call.start_ns > host->cutoff_ns || PFW_PUSH(host->calls, call);
        if (host->calls.count == 2 * self->limit)
            keep_earliest(host, self->limit);
    }
    pthread_mutex_unlock(&self->lock);
    return has_room ? PFW_OK : pfw_fail_memory(error);
}

static pfw_status finish(pfw_operator *base, pfw_error *error)
{
    const sampler *self = (sampler *)base;

    (void)error;
    for (size_t at = 0; at < self->sample->hosts.count; at++) {
        pfw_host_collectives *host = &self->sample->hosts.items[at];

        keep_earliest(host, self->limit);
        if (host->calls.count)
            qsort(host->calls.items, host->calls.count, sizeof *host->calls.items,
                  by_kind_then_start);
    }
    return PFW_OK;
}

static void close_sampler(pfw_operator *base)
{
    pfw_dictionary_free(&((sampler *)base)->places);
    free(base);
}

static pfw_status open_sampler(void *context, const pfw_execution *execution, pfw_schema input,
                               pfw_operator **opened, pfw_error *error)
{
    static const pfw_operator_methods methods = {push, finish, .close = close_sampler,
                                                 .need = need};
    pfw_collectives *sample = context;
    size_t share = CALLS_OF_ALL_HOSTS / sample->hosts.count;
    sampler *self = malloc(sizeof *self);

    (void)input;
    if (!self)
        return pfw_fail_memory(error);
    *self = (sampler){{&methods, .execution = execution},
                      sample,
                      PFW_MAX(LEAST_CALLS, PFW_MIN(share, PFW_MOST_COLLECTIVES)),
                      .lock = PTHREAD_MUTEX_INITIALIZER};

    for (size_t at = 0; at < sample->hosts.count; at++) {
        pfw_host_collectives *host = &sample->hosts.items[at];

        host->calls.count = 0;
        host->cutoff_ns = INT64_MAX;
        if (pfw_dictionary_add(&self->places, PFW_BYTES_OF_VALUE(host->host)) == PFW_NO_ID) {
            close_sampler(&self->base);
            return pfw_fail_memory(error);
        }
    }
    *opened = &self->base;
    return PFW_OK;
}

static pfw_status read_calls(pfw_collectives *sample, pfw_run *run, const pfw_selection *selection,
                             pfw_error *error)
{
    static const char *const COLUMNS[] = {"ts", "end", "args.comm", "name", "host", "pid"};
    pfw_plan *plan = open_plan(run, selection);

    for (size_t at = 0; at < PFW_COUNT_OF(COLUMNS); at++)
        pfw_plan_project(plan, COLUMNS[at]);
    pfw_plan_apply(plan, open_sampler, sample);

    pfw_status status = pfw_plan_run(run, plan, NULL, NULL, error);
    pfw_plan_close(plan);
    return status;
}

static pfw_status sample_selected(pfw_collectives *sample, pfw_run *run,
                                  const pfw_selection *selection, pfw_error *error)
{
    pfw_table *totals;

    PFW_TRY(count_calls(run, selection, &totals, error));

    bool has_room = !totals->row_count ||
                    (describe_job(sample, run, totals) && choose_processes(sample, totals));
    pfw_table_close(totals);
    if (!has_room)
        return pfw_fail_memory(error);
    if (sample->hosts.count < 2 || sample->has_several_jobs)
        return PFW_OK;
    return read_calls(sample, run, selection, error);
}

pfw_status pfw_collectives_sample(pfw_collectives *sample, pfw_run *run, pfw_error *error)
{
    pfw_selection *selection;

    if (pfw_run_describe(run)->first_ns == PFW_MISSING)
        return PFW_OK;
    PFW_TRY(pfw_selection_open(&selection, error));

    pfw_status status = pfw_selection_add(selection, "where", SYNCHRONISING, error);
    if (status == PFW_OK)
        status = sample_selected(sample, run, selection, error);
    pfw_selection_close(selection);
    return status;
}

void pfw_collectives_free(pfw_collectives *sample)
{
    for (size_t at = 0; at < sample->hosts.count; at++)
        free(sample->hosts.items[at].calls.items);
    free(sample->hosts.items);
    *sample = (pfw_collectives){0};
}
