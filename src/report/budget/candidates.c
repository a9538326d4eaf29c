#include "report/budget/candidates.h"

#define LOOP_ROLES                                                                                 \
    (PFW_ROLE(ROOT) | PFW_ROLE(TRAIN) | PFW_ROLE(EPOCH) | PFW_ROLE(STEP) | PFW_ROLE(WAIT) |        \
     PFW_ROLES_OF_COMPUTE)

/* The columns of a table by thread. */
enum {
    KIND = PFW_THREAD_COLUMNS,
    FIRST_START,
    LAST_START,
    LAST_END,
    COUNT,
    LOOP_TIME = PFW_THREAD_COLUMNS,
    NEXT_START = PFW_THREAD_COLUMNS
};

typedef struct {
    pfw_reporter *reporter;
    const pfw_gpus *gpus;
    int64_t last_start_ns; /* of the selected events */
    pfw_dictionary ids;
    pfw_candidates threads;
} thread_search;

/* No aggregated call is left out of the report by these plans, so their counts are not taken. */
static pfw_status collect(pfw_reporter *reporter, pfw_plan *plan, pfw_table **answer,
                          pfw_error *error)
{
    pfw_status status = pfw_builder_status(&reporter->tests, error);

    if (status == PFW_OK)
        status = pfw_plan_collect(reporter->run, plan, answer, NULL, error);
    pfw_plan_close(plan);
    return status;
}

static pfw_plan *plan_times(pfw_reporter *reporter, const pfw_selection *selection)
{
    static const char *const order[] = {"run_dir", "rank", "host", "pid", "tid"};
    const pfw_expression *in_span = pfw_reporter_keep_span(reporter, NULL);
    pfw_plan *plan = pfw_plan_open(selection);

    if (in_span)
        pfw_plan_filter(plan, in_span);
    pfw_plan_group_by_thread(plan);
    pfw_plan_group_by(plan, "kind");
    pfw_plan_aggregate(plan, (pfw_aggregation){PFW_AGGREGATE_MIN, .column = "ts"});
    pfw_plan_aggregate(plan, (pfw_aggregation){PFW_AGGREGATE_MAX, .column = "ts"});
    pfw_plan_aggregate(plan, (pfw_aggregation){PFW_AGGREGATE_MAX, .column = "end"});
    pfw_plan_aggregate(plan, (pfw_aggregation){.function = PFW_AGGREGATE_COUNT});
    for (size_t at = 0; at < PFW_COUNT_OF(order); at++)
        pfw_plan_sort(plan, order[at], PFW_ASCENDING);
    return plan;
}

/* NULL if memory is short. */
static pfw_candidate *candidate_of(thread_search *search, pfw_thread thread)
{
    const pfw_thread_times none = {.single_ns = PFW_NO_BOUNDS, .aggregated_ns = PFW_NO_BOUNDS};
    pfw_candidate fresh = {thread, none, none, .next_start_ns = INT64_MAX};
    uint32_t id = pfw_dictionary_add(&search->ids, pfw_thread_key(&fresh.thread));

    if (id == PFW_NO_ID || (id == search->threads.count && !PFW_PUSH(search->threads, fresh)))
        return NULL;
    return &search->threads.items[id];
}

static void add_times(thread_search *search, pfw_thread_times *times, const pfw_table *table,
                      size_t row)
{
    pfw_reporter *reporter = search->reporter;
    pfw_bounds starts = {pfw_cell_at(table, FIRST_START, row), pfw_cell_at(table, LAST_START, row)};

    if (pfw_cell_is(reporter->texts, pfw_cell_at(table, KIND, row), "aggregated")) {
        pfw_bounds_add(&times->aggregated_ns, starts);
        return;
    }
    starts.most = PFW_MAX(starts.most, pfw_cell_at(table, LAST_END, row));
    pfw_bounds_add(&times->single_ns, starts);
    times->events += (uint64_t)pfw_reporter_wide(reporter, pfw_cell_at(table, COUNT, row));
}

/* With no selection, one plan tells both of the whole run and of what is selected. */
static pfw_status find_times(thread_search *search, const pfw_selection *selection,
                             pfw_error *error)
{
    pfw_reporter *reporter = search->reporter;
    pfw_table *table;

    PFW_TRY(collect(reporter, plan_times(reporter, selection), &table, error));
    for (size_t row = 0; row < table->row_count && !reporter->failed; row++) {
        pfw_thread named = pfw_thread_of_row(table, row);

        if (pfw_is_device_thread(search->gpus, &named, NULL))
            continue;

        pfw_candidate *thread = candidate_of(search, named);

        reporter->failed |= !thread;
        if (thread && !selection)
            add_times(search, &thread->whole, table, row);
        if (thread && selection == reporter->options->selection) {
            add_times(search, &thread->selected, table, row);
            thread->is_selected = true;
            search->last_start_ns =
                PFW_MAX(search->last_start_ns, pfw_cell_at(table, LAST_START, row));
        }
    }
    pfw_table_close(table);
    return reporter->failed ? pfw_fail_memory(error) : PFW_OK;
}

/* An epoch that starts in the selected time goes on after it, but what it then holds is not
 * selected. So a thread's time ends where its first event after all selected ones starts. */
static pfw_status end_before_later_events(thread_search *search, pfw_error *error)
{
    pfw_plan *plan = pfw_plan_open(NULL);
    pfw_table *table;

    pfw_plan_filter(plan, pfw_expr_between(pfw_plan_builder(plan), "ts", search->last_start_ns + 1,
                                           pfw_run_describe(search->reporter->run)->last_ns));
    pfw_plan_group_by_thread(plan);
    pfw_plan_aggregate(plan, (pfw_aggregation){PFW_AGGREGATE_MIN, .column = "ts"});
    PFW_TRY(collect(search->reporter, plan, &table, error));

    for (size_t row = 0; row < table->row_count; row++) {
        pfw_thread thread = pfw_thread_of_row(table, row);
        uint32_t id = pfw_dictionary_find(&search->ids, pfw_thread_key(&thread));

        if (id != PFW_NO_ID)
            search->threads.items[id].next_start_ns = pfw_cell_at(table, NEXT_START, row);
    }
    pfw_table_close(table);
    return PFW_OK;
}

static pfw_status select_loops(pfw_reporter *reporter, pfw_selection *selection, pfw_error *error)
{
    pfw_buffer list = {0};

    pfw_phase_list_names(LOOP_ROLES, &list);
    pfw_run_list_own_names(reporter->run, LOOP_ROLES | PFW_ROLE(COMMUNICATION), &list);
    pfw_buffer_add_text(&list, "MPI_*," PFW_PROFILER_STEP "*");
    PFW_TRY(pfw_selection_add(selection, "name", pfw_reporter_keep(reporter, &list), error));
    return pfw_selection_add(selection, "where", "not cat == " PFW_GPU_ANNOTATION, error);
}

static pfw_status add_loops(thread_search *search, const pfw_selection *loops, pfw_error *error)
{
    pfw_plan *plan = pfw_plan_open(loops);
    pfw_table *table;

    pfw_plan_group_by_thread(plan);
    pfw_plan_aggregate(plan, (pfw_aggregation){PFW_AGGREGATE_SUM, .column = "dur"});
    PFW_TRY(collect(search->reporter, plan, &table, error));

    for (size_t row = 0; row < table->row_count; row++) {
        pfw_thread thread = pfw_thread_of_row(table, row);
        uint32_t id = pfw_dictionary_find(&search->ids, pfw_thread_key(&thread));

        if (id != PFW_NO_ID)
            search->threads.items[id].loop_ns =
                pfw_reporter_wide(search->reporter, pfw_cell_at(table, LOOP_TIME, row));
    }
    pfw_table_close(table);
    return PFW_OK;
}

static pfw_status find_loops(thread_search *search, pfw_error *error)
{
    pfw_selection *loops;

    PFW_TRY(pfw_selection_open(&loops, error));

    pfw_status status = select_loops(search->reporter, loops, error);

    if (status == PFW_OK)
        status = add_loops(search, loops, error);
    pfw_selection_close(loops);
    return status;
}

pfw_status pfw_candidates_find(pfw_reporter *reporter, const pfw_gpus *gpus, bool selects_time,
                               pfw_candidates *threads, pfw_error *error)
{
    const pfw_selection *selection = reporter->options->selection;
    thread_search search = {reporter, gpus, .last_start_ns = PFW_MISSING};
    pfw_status status = find_times(&search, NULL, error);

    if (status == PFW_OK && selection)
        status = find_times(&search, selection, error);
    if (status == PFW_OK && selects_time && search.last_start_ns != PFW_MISSING)
        status = end_before_later_events(&search, error);
    if (status == PFW_OK)
        status = find_loops(&search, error);
    pfw_dictionary_free(&search.ids);
    *threads = search.threads;
    return status;
}
