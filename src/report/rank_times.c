#include "report/rank_times.h"

#include "base/parallel.h"
#include "base/table.h"
#include "exec/threads.h"
#include "report/windows.h"
#include "sketch/intervals.h"

#define ACTIVITY_ROLES (PFW_ROLE(COMPUTE) | PFW_ROLE(ITEM) | PFW_ROLE(WAIT) | PFW_ROLES_OF_IO)

static const pfw_column COLUMNS[PFW_RANK_COLUMNS] = {
    {.name = "rank", .type = PFW_TYPE_ID},
    {.name = "process", .type = PFW_TYPE_TEXT},
    {.name = "host", .type = PFW_TYPE_TEXT},
    {.name = "compute", .type = PFW_TYPE_DURATION},
    {.name = "loading", .type = PFW_TYPE_DURATION},
    {.name = "waiting", .type = PFW_TYPE_DURATION},
    {.name = "io", .type = PFW_TYPE_DURATION},
    {.name = "loading_exposed", .type = PFW_TYPE_DURATION},
    {.name = "io_exposed", .type = PFW_TYPE_DURATION},
    {.name = "busy", .type = PFW_TYPE_DURATION},
    {.name = "span", .type = PFW_TYPE_DURATION},
    {.name = "bytes", .type = PFW_TYPE_BYTES},
};

/* In the order of their columns, from PFW_RANK_COMPUTE. */
enum {
    COMPUTE,
    LOADING,
    WAITING,
    IO,
    ACTIVITIES,
    LOADING_EXPOSED = ACTIVITIES,
    IO_EXPOSED,
    BUSY,
    TIMES
};

enum {
    EVENT_RANK,
    EVENT_PROCESS,
    EVENT_CAT,
    EVENT_NAME,
    EVENT_START,
    EVENT_DUR
};

typedef struct {
    pfw_intervals sets[ACTIVITIES]; /* of the current window */
    bool is_recorded[ACTIVITIES];
    uint64_t times_ns[TIMES];
} rank_state;

typedef struct {
    pfw_reporter *reporter;
    pfw_table *table;
    pfw_dictionary rows; /* by pfw_rank_key */
    rank_state *ranks;   /* by row */
    pfw_interval window;
    pfw_class_cache known;
} timing;

static size_t activity_of(pfw_role role)
{
    if (role == PFW_ROLE_COMPUTE)
        return COMPUTE;
    if (role == PFW_ROLE_ITEM)
        return LOADING;
    if (role == PFW_ROLE_WAIT)
        return WAITING;
    return PFW_ROLES_OF_IO & 1U << role ? IO : ACTIVITIES;
}

static pfw_cell key_of(const pfw_table *table, size_t row)
{
    return pfw_rank_key(pfw_cell_at(table, EVENT_RANK, row),
                        pfw_cell_at(table, EVENT_PROCESS, row));
}

static bool take(void *context, const pfw_table *batch)
{
    timing *state = context;
    pfw_cell key = 0;
    uint32_t id = PFW_NO_ID;

    for (size_t row = 0; row < batch->row_count; row++) {
        pfw_event_class event_class =
            pfw_classify_cached(&state->known, batch->texts, pfw_cell_at(batch, EVENT_CAT, row),
                                pfw_cell_at(batch, EVENT_NAME, row));
        size_t activity = activity_of(event_class.role);
        pfw_cell start_ns = pfw_cell_at(batch, EVENT_START, row);
        pfw_cell dur_ns = pfw_cell_at(batch, EVENT_DUR, row);
        int64_t end_ns;

        if (id == PFW_NO_ID || key != key_of(batch, row)) {
            key = key_of(batch, row);
            id = pfw_dictionary_find(&state->rows, (pfw_bytes){(const char *)&key, sizeof key});
        }
        if (activity == ACTIVITIES || id == PFW_NO_ID || dur_ns < 0 ||
            __builtin_add_overflow(start_ns, dur_ns, &end_ns))
            continue;
        state->ranks[id].is_recorded[activity] = true;
        if (!pfw_intervals_add(&state->ranks[id].sets[activity],
                               PFW_MAX(start_ns, state->window.begin_ns),
                               PFW_MIN(end_ns, state->window.end_ns)))
            return false;
    }
    return true;
}

static bool add_outside(const pfw_intervals *set, const pfw_intervals *removed, pfw_intervals *rest,
                        uint64_t *time_ns)
{
    if (!pfw_intervals_subtract(set, removed, rest))
        return false;
    *time_ns += pfw_intervals_length(rest);
    return true;
}

static pfw_status measure_rank(void *context, const pfw_task *task, pfw_error *error)
{
    rank_state *self = &((timing *)context)->ranks[task->item];
    pfw_intervals *sets = self->sets;
    uint64_t *times_ns = self->times_ns;
    pfw_intervals rest = {0};
    bool done = true;

    for (size_t at = 0; at < ACTIVITIES; at++) {
        /* A process that has ended must not keep its memory through all later windows. */
        if (sets[at].count == 0) {
            free(sets[at].items);
            sets[at] = (pfw_intervals){0};
        }
        done = done && pfw_intervals_unite(&sets[at], 1);
        times_ns[at] += pfw_intervals_length(&sets[at]);
    }
    times_ns[BUSY] += pfw_intervals_length(&sets[COMPUTE]);
    done = done && add_outside(&sets[LOADING], &sets[COMPUTE], &rest, &times_ns[LOADING_EXPOSED]) &&
           add_outside(&sets[WAITING], &sets[COMPUTE], &rest, &times_ns[BUSY]) &&
           add_outside(&sets[IO], &sets[COMPUTE], &rest, &times_ns[IO_EXPOSED]) &&
           add_outside(&rest, &sets[WAITING], &sets[IO], &times_ns[BUSY]);

    free(rest.items);
    for (size_t at = 0; at < ACTIVITIES; at++)
        sets[at].count = 0;
    return done ? PFW_OK : pfw_fail_memory(error);
}

static pfw_status measure_window(timing *state, const pfw_expression *test, pfw_error *error)
{
    static const char *const columns[] = {"rank", "process", "cat", "name", "ts", "dur"};
    pfw_plan *plan = pfw_reporter_plan(state->reporter, test);

    pfw_plan_filter(plan, pfw_expr_during(pfw_plan_builder(plan), "ts", state->window.begin_ns,
                                          state->window.end_ns));
    for (size_t at = 0; at < PFW_COUNT_OF(columns); at++)
        pfw_plan_project(plan, columns[at]);
    PFW_TRY(pfw_reporter_stream(state->reporter, plan, take, state, error));
    return pfw_parallel(pfw_run_describe(state->reporter->run)->threads, state->table->row_count,
                        measure_rank, state, error);
}

static void finish_rank(timing *state, size_t row)
{
    rank_state *self = &state->ranks[row];
    const bool *has = self->is_recorded;
    const bool is_known[TIMES] = {has[COMPUTE],
                                  has[LOADING],
                                  has[WAITING],
                                  has[IO],
                                  has[LOADING] && has[COMPUTE],
                                  has[IO] && has[COMPUTE],
                                  has[COMPUTE] || has[WAITING] || has[IO]};

    for (size_t at = 0; at < TIMES; at++)
        if (is_known[at])
            state->table->columns[PFW_RANK_COMPUTE + at].cells[row] =
                pfw_reporter_number(state->reporter, self->times_ns[at]);
    for (size_t at = 0; at < ACTIVITIES; at++)
        free(self->sets[at].items);
}

/* The columns of the processes, and then of the ranks. */
enum {
    BY_HOST = EVENT_PROCESS + 1,
    BY_BYTES,
    BY_FIRST,
    BY_LAST
};

/* Each has its span. Those of a rank have the rank's first host, and no process of their own. */
static pfw_status list_processes(pfw_reporter *reporter, const pfw_expression *test,
                                 pfw_table *processes, pfw_error *error)
{
    pfw_plan *plan = pfw_reporter_plan(reporter, test);
    pfw_table *answer;

    pfw_plan_group_by(plan, "rank");
    pfw_plan_group_by(plan, "process");
    pfw_plan_group_by(plan, "host");
    pfw_plan_aggregate(plan, (pfw_aggregation){PFW_AGGREGATE_SUM, .column = "size"});
    pfw_plan_aggregate(plan, (pfw_aggregation){PFW_AGGREGATE_MIN, .column = "ts"});
    pfw_plan_aggregate(plan, (pfw_aggregation){PFW_AGGREGATE_MAX, .column = "ts"});
    pfw_plan_sort(plan, "rank", PFW_ASCENDING);
    pfw_plan_sort(plan, "host", PFW_ASCENDING);
    pfw_plan_sort(plan, "process", PFW_ASCENDING);
    PFW_TRY(pfw_reporter_ask(reporter, plan, &answer, error));
    *processes = *answer;

    pfw_cell *spans = pfw_reporter_add_column(reporter, processes, "span", PFW_TYPE_DURATION);
    pfw_cell *hosts = processes->columns[BY_HOST].cells;

    for (size_t row = 0; spans && row < answer->row_count; row++) {
        spans[row] = pfw_cell_at(answer, BY_LAST, row) - pfw_cell_at(answer, BY_FIRST, row);
        if (pfw_cell_at(answer, EVENT_RANK, row) != PFW_MISSING)
            processes->columns[EVENT_PROCESS].cells[row] = PFW_MISSING;
        if (row > 0 && key_of(answer, row) == key_of(answer, row - 1))
            hosts[row] = hosts[row - 1];
    }
    return spans ? PFW_OK : pfw_fail_memory(error);
}

/* Makes a row for each rank, with the longest span of its processes as its own. */
static pfw_status list_ranks(timing *state, const pfw_expression *test, pfw_error *error)
{
    pfw_reporter *reporter = state->reporter;
    pfw_table processes;
    pfw_table *ranks;

    PFW_TRY(list_processes(reporter, test, &processes, error));

    pfw_plan *plan = pfw_plan_open_table(&processes);

    for (size_t at = PFW_RANK; at <= PFW_RANK_HOST; at++)
        pfw_plan_group_by(plan, COLUMNS[at].name);
    pfw_plan_aggregate(plan, (pfw_aggregation){PFW_AGGREGATE_SUM, .column = "sum_size"});
    pfw_plan_aggregate(plan, (pfw_aggregation){PFW_AGGREGATE_MAX, .column = "span"});
    pfw_plan_sort(plan, "rank", PFW_ASCENDING);
    pfw_plan_sort(plan, "process", PFW_ASCENDING);
    PFW_TRY(pfw_reporter_ask(reporter, plan, &ranks, error));

    for (size_t row = 0; row < ranks->row_count; row++) {
        pfw_cell key = key_of(ranks, row);
        pfw_cell cells[PFW_RANK_COLUMNS];

        for (size_t at = 0; at < PFW_RANK_COLUMNS; at++)
            cells[at] = at <= PFW_RANK_HOST ? pfw_cell_at(ranks, at, row) : PFW_MISSING;
        cells[PFW_RANK_BYTES] = pfw_cell_at(ranks, BY_BYTES, row);
        cells[PFW_RANK_SPAN] = pfw_cell_at(ranks, BY_BYTES + 1, row);

        uint32_t id = pfw_number_cells(&state->rows, &key, 1);

        if (id == PFW_NO_ID ||
            (id == state->table->row_count && !pfw_table_add_row(state->table, cells)))
            return pfw_fail_memory(error);
    }
    return PFW_OK;
}

static pfw_status measure(timing *state, const pfw_expression *all, const pfw_expression *single,
                          pfw_error *error)
{
    pfw_status status = PFW_OK;
    pfw_windows windows;

    PFW_TRY(list_ranks(state, all, error));
    PFW_TRY(pfw_windows_cut(state->reporter, &windows, error));
    state->ranks =
        pfw_arena_array(&state->reporter->scratch, state->table->row_count + 1, sizeof(rank_state));
    if (!state->ranks)
        return pfw_fail_memory(error);

    for (size_t at = 0; status == PFW_OK && at < windows.count; at++) {
        state->window =
            (pfw_interval){.begin_ns = windows.edges_ns[at], .end_ns = windows.edges_ns[at + 1]};
        status = measure_window(state, single, error);
    }
    for (size_t row = 0; row < state->table->row_count; row++)
        finish_rank(state, row);
    return status;
}

static void warn_of_missing(pfw_reporter *reporter, pfw_roles wanted)
{
    pfw_roles missing = wanted & ~reporter->roles;
    const char *names = "";

    for (pfw_role role = PFW_ROLE_ROOT; role <= PFW_ROLE_ITEM; role++)
        if (missing & 1U << role)
            names = pfw_reporter_format(reporter, "%s%s%s", names, *names ? ", no " : "",
                                        pfw_phase_name(role));
    if (*names)
        pfw_reporter_note(reporter, PFW_NOTE_WARNING,
                          "some times are empty, as there is no %s; " PFW_RECORD_PHASES, names);
    if (!(reporter->roles & PFW_ROLES_OF_IO))
        pfw_reporter_note(reporter, PFW_NOTE_WARNING, "%s", PFW_NO_IO_CALLS);
}

pfw_status pfw_rank_times(pfw_reporter *reporter, pfw_roles wanted, pfw_error *error)
{
    const pfw_expression *all =
        pfw_reporter_keep_span(reporter, pfw_reporter_roles(reporter, ACTIVITY_ROLES));
    const pfw_expression *single = all;

    warn_of_missing(reporter, wanted);
    PFW_TRY(pfw_reporter_keep_single(reporter, reporter->options->selection, &single, error));
    if (reporter->rank_times)
        return PFW_OK;
    reporter->rank_times = pfw_table_open(reporter->texts, COLUMNS, PFW_RANK_COLUMNS);
    if (!reporter->rank_times)
        return pfw_fail_memory(error);

    timing state = {.reporter = reporter, .table = reporter->rank_times};
    pfw_status status = measure(&state, all, single, error);

    pfw_dictionary_free(&state.rows);
    return status;
}

pfw_table *pfw_rank_section(pfw_reporter *reporter, pfw_section_spec spec, const size_t *columns,
                            size_t count)
{
    const pfw_table *times = reporter->rank_times;
    pfw_column all[PFW_RANK_COLUMNS];
    pfw_cell cells[PFW_RANK_COLUMNS];
    size_t width = 0;

    for (size_t at = 0; at < count; at++)
        all[width++] = times->columns[columns[at]];
    for (size_t at = 0; at < spec.column_count; at++)
        all[width++] = spec.columns[at];
    if (times->row_count > 0 && pfw_cell_at(times, PFW_RANK, times->row_count - 1) == PFW_MISSING)
        all[width++] = times->columns[PFW_RANK_PROCESS];
    spec.columns = all;
    spec.column_count = width;

    pfw_table *table = pfw_reporter_section(reporter, spec);

    for (size_t row = 0; row < times->row_count; row++) {
        for (size_t at = 0; at < width; at++)
            cells[at] = all[at].cells ? all[at].cells[row] : PFW_MISSING;
        pfw_reporter_row(reporter, table, cells);
    }
    return reporter->failed ? NULL : table;
}

const char *pfw_rank_label(pfw_reporter *reporter, size_t row)
{
    const pfw_table *times = reporter->rank_times;
    size_t column = pfw_cell_at(times, PFW_RANK, row) == PFW_MISSING ? PFW_RANK_PROCESS : PFW_RANK;

    return pfw_reporter_format(reporter, "%s %s", times->columns[column].name,
                               pfw_reporter_shown(reporter, times, column, row));
}
