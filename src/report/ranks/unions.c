#include "report/ranks/unions.h"

#include "base/table.h"

#define ALL_ROLES                                                                                  \
    (PFW_ROLES_THAT_COMPUTE | PFW_ROLE(WAIT) | PFW_ROLE(ITEM) | PFW_ROLES_OF_IO |                  \
     PFW_ROLE(GPU_COMMUNICATION))

/* A layer of the cover has the number of its column. */
enum {
    COMPUTE,
    WAITING,
    LOADING,
    LOADING_EXPOSED,
    IO,
    IO_EXPOSED,
    COMMUNICATION,
    COMMUNICATION_EXPOSED,
    TIMES
};

_Static_assert((int)TIMES <= (int)PFW_COVER_LAYERS, "each column can have a layer");

static const struct {
    const char *name;
    pfw_roles roles; /* none for the exposed part of the one before */
} ACTIVITIES[TIMES] = {
    {"compute", PFW_ROLES_THAT_COMPUTE},
    {"waiting", PFW_ROLE(WAIT)},
    {"loading", PFW_ROLE(ITEM)},
    {"loading_exposed", 0},
    {"io", PFW_ROLES_OF_IO},
    {"io_exposed", 0},
    {"communication", PFW_ROLE(GPU_COMMUNICATION)},
    {"communication_exposed", 0},
};

typedef struct {
    pfw_reporter *reporter;
    const pfw_main_threads *threads;
    pfw_intervals unselected; /* the time outside the windows */
    pfw_intervals selected;   /* these two are scratch */
    pfw_intervals exposed;
} timing;

static size_t track_of(void *context, const pfw_resolved_series *series)
{
    const timing *self = context;
    size_t row = pfw_main_threads_row_of(self->threads, self->reporter->run, series);

    return PFW_MIN(row, self->threads->rows.count);
}

static size_t layer_of(void *context, const pfw_resolved_series *series)
{
    const pfw_run *run = ((timing *)context)->reporter->run;
    pfw_role role =
        pfw_run_classify(run, series->cells[PFW_FIELD_CAT], series->cells[PFW_FIELD_NAME]).role;

    for (size_t at = 0; at < TIMES; at++)
        if (ACTIVITIES[at].roles & 1U << role)
            return at;
    return PFW_COVER_LAYERS;
}

static void add_length(timing *self, size_t column, size_t row, const pfw_intervals *set)
{
    pfw_reporter *reporter = self->reporter;

    pfw_reporter_add(reporter, &reporter->rank_times->columns[column].cells[row],
                     pfw_reporter_number(reporter, pfw_intervals_length(set)));
}

static pfw_status measure_cover(void *context, size_t row, pfw_cover *cover, pfw_error *error)
{
    timing *self = context;

    for (size_t at = 0; at < TIMES; at++) {
        const pfw_intervals *set = self->unselected.count ? &self->selected : &cover->layers[at];

        if (!cover->is_recorded[at])
            continue;
        if (self->unselected.count &&
            !pfw_intervals_subtract(&cover->layers[at], &self->unselected, &self->selected))
            return pfw_fail_memory(error);
        add_length(self, at, row, set);
        if (at < LOADING)
            continue;
        if (!pfw_intervals_subtract(set, &cover->layers[COMPUTE], &self->exposed))
            return pfw_fail_memory(error);
        add_length(self, at + 1, row, &self->exposed);
    }
    return PFW_OK;
}

static pfw_status measure_ranks(timing *self, pfw_error *error)
{
    pfw_reporter *reporter = self->reporter;
    size_t count = self->threads->rows.count;
    pfw_track *tracks = pfw_arena_room(&reporter->scratch, count + 1, sizeof *tracks);
    pfw_interval all = {.begin_ns = INT64_MIN, .end_ns = INT64_MAX};
    const pfw_cover_request request = {
        reporter->options->selection,
        pfw_reporter_keep_span(reporter, pfw_reporter_roles(reporter, ALL_ROLES)),
        tracks,
        count,
        track_of,
        layer_of,
        measure_cover,
        self,
        self->threads->gpus.list.count ? 1U << COMPUTE | 1U << COMMUNICATION : 0};

    if (!tracks || !pfw_intervals_subtract(&(pfw_intervals){&all, 1, 1}, &self->threads->windows,
                                           &self->unselected))
        return pfw_fail_memory(error);
    for (size_t row = 0; row < count; row++)
        tracks[row] = self->threads->rows.items[row].rank;
    PFW_TRY(pfw_builder_status(&reporter->tests, error));
    return pfw_cover_run(reporter->run, &request, error);
}

static bool open_times(pfw_reporter *reporter, size_t count)
{
    pfw_column columns[TIMES];
    pfw_cell cells[TIMES];

    for (size_t at = 0; at < TIMES; at++) {
        columns[at] = (pfw_column){ACTIVITIES[at].name, .type = PFW_TYPE_DURATION};
        cells[at] = PFW_MISSING;
    }
    reporter->rank_times = pfw_table_open(reporter->texts, columns, TIMES);
    for (size_t row = 0; row < count; row++)
        pfw_reporter_row(reporter, reporter->rank_times, cells);
    return reporter->rank_times && !reporter->failed;
}

static pfw_status find_unions(pfw_reporter *reporter, pfw_error *error)
{
    timing self = {reporter, .threads = pfw_budget_threads(reporter)};
    pfw_status status = open_times(reporter, self.threads->rows.count) ? measure_ranks(&self, error)
                                                                       : pfw_fail_memory(error);

    free(self.unselected.items);
    free(self.selected.items);
    free(self.exposed.items);
    return status;
}

static const pfw_expression *are_aggregated(pfw_reporter *reporter, pfw_roles roles)
{
    return pfw_expr_and(&reporter->tests, pfw_reporter_roles(reporter, roles),
                        pfw_expr_is(&reporter->tests, "kind", PFW_LITERAL("aggregated")));
}

/* For the report's warning. */
static pfw_status count_aggregated(pfw_reporter *reporter, pfw_error *error)
{
    pfw_plan *plan = pfw_reporter_plan(reporter, are_aggregated(reporter, ALL_ROLES));
    pfw_table *calls;

    pfw_plan_aggregate(plan, (pfw_aggregation){.function = PFW_AGGREGATE_COUNT});
    PFW_TRY(pfw_reporter_ask(reporter, plan, &calls, error));
    reporter->estimated = (uint64_t)pfw_reporter_wide(reporter, pfw_cell_at(calls, 0, 0));
    return PFW_OK;
}

/* Sums cannot tell what lies inside what, so the spans inside compute count only without it. */
static pfw_status add_aggregated(pfw_reporter *reporter, const pfw_table *ranks, pfw_roles roles,
                                 pfw_column *column, pfw_error *error)
{
    const pfw_aggregation time = {PFW_AGGREGATE_SUM, "dur", .name = "time"};
    pfw_table sums = *ranks;

    if (reporter->roles & PFW_ROLE(COMPUTE))
        roles &= ~(PFW_ROLES_IN_COMPUTE | PFW_ROLE(GPU_COMPUTE));
    PFW_TRY(pfw_rank_rows_aggregate(reporter, &sums, are_aggregated(reporter, roles), time, error));
    for (size_t row = 0; row < sums.row_count; row++) {
        pfw_cell more = pfw_cell_at(&sums, sums.column_count - 1, row);

        column->approximate |= more != PFW_MISSING;
        pfw_reporter_add(reporter, &column->cells[row], more);
    }
    return PFW_OK;
}

/* The columns before it are complete. */
static void copy_times(const pfw_table *unions, pfw_column *times, size_t column)
{
    bool is_exposed = !ACTIVITIES[column].roles;
    bool is_estimated = is_exposed && (times[COMPUTE].approximate || times[column - 1].approximate);

    for (size_t row = 0; row < unions->row_count; row++)
        times[column].cells[row] =
            is_estimated || (is_exposed && times[COMPUTE].cells[row] == PFW_MISSING)
                ? PFW_MISSING
                : pfw_cell_at(unions, column, row);
}

pfw_status pfw_rank_rows_unions(pfw_reporter *reporter, pfw_table *rows, pfw_error *error)
{
    const pfw_table ranks = *rows;
    bool has_aggregated = pfw_run_describe(reporter->run)->aggregated_calls > 0;

    if (!reporter->rank_times)
        PFW_TRY(find_unions(reporter, error));
    for (size_t at = 0; at < TIMES; at++)
        if (!pfw_reporter_add_column(reporter, rows, ACTIVITIES[at].name, PFW_TYPE_DURATION))
            return pfw_fail_memory(error);

    pfw_column *times = rows->columns + ranks.column_count;

    for (size_t at = 0; at < TIMES; at++) {
        copy_times(reporter->rank_times, times, at);
        if (ACTIVITIES[at].roles && has_aggregated)
            PFW_TRY(add_aggregated(reporter, &ranks, ACTIVITIES[at].roles, &times[at], error));
    }
    return has_aggregated ? count_aggregated(reporter, error) : PFW_OK;
}
