/* /api/overview: for each column, the time spent in each category and the bytes moved. */
#include "trace/roles.h"
#include "view/grid.h"

enum {
    CAT,
    NAME,
    TS,
    DUR,
    SIZE
};

/* Each worker sums a row of columns for each of these. */
enum {
    READ,
    WRITTEN,
    OTHER_CATEGORIES,
    FIRST_CATEGORY,
    SHOWN_CATEGORIES = 10,
    ROW_COUNT = FIRST_CATEGORY + SHOWN_CATEGORIES
};

/* What covers many columns adds a step where it begins and another where it ends, so its cost does
 * not depend on its length. */
typedef struct {
    double cells[PFW_MAX_COLUMNS];
    double steps[PFW_MAX_COLUMNS];
} row_sums;

typedef struct {
    row_sums rows[ROW_COUNT];
    bool is_blurred;
} worker_sums;

/* The operator, which writes the reply when it finishes. */
typedef struct {
    pfw_operator base;
    pfw_call *call;
    pfw_grid grid;
    pfw_table *categories; /* those with most events first */
    worker_sums *sums;
} overview;

/* Where a series goes. Bytes are those of I/O, not a GPU's, and a copy is drawn as what it writes.
 */
typedef struct {
    row_sums *times;
    row_sums *sizes; /* or NULL */
} series_rows;

static series_rows rows_of(const overview *self, unsigned worker, const pfw_resolved_series *series)
{
    const pfw_table *categories = self->categories;
    worker_sums *sums = &self->sums[worker];
    pfw_cell cat = series->cells[PFW_FIELD_CAT];
    series_rows rows = {.times = &sums->rows[OTHER_CATEGORIES]};

    for (size_t i = 0; i < categories->row_count; i++)
        if (categories->columns[0].cells[i] == cat)
            rows.times = &sums->rows[FIRST_CATEGORY + i];
    if (series->flags & PFW_SERIES_HAS_SIZE) {
        pfw_role role = pfw_classify(categories->texts, cat, series->cells[PFW_FIELD_NAME]).role;

        if (PFW_ROLES_OF_IO & 1U << role)
            rows.sizes = &sums->rows[role == PFW_ROLE_READ ? READ : WRITTEN];
    }
    return rows;
}

static void spread_over(row_sums *row, const pfw_column_range *range, double amount)
{
    row->cells[range->first] += amount * pfw_column_share(range, range->first);
    if (range->last == range->first)
        return;

    double each = amount / (range->end - range->begin);

    row->steps[range->first + 1] += each;
    row->steps[range->last] -= each;
    row->cells[range->last] += amount * pfw_column_share(range, range->last);
}

/* Each call counts for a nanosecond more than it took, so that instants show. */
static void spread(pfw_column_range range, series_rows rows, double time_ns, double bytes)
{
    if (range.last < range.first)
        return;
    spread_over(rows.times, &range, time_ns);
    if (rows.sizes)
        spread_over(rows.sizes, &range, bytes);
}

static pfw_need need(pfw_operator *base, const pfw_part *part)
{
    bool is_aggregated = part->series->flags & PFW_SERIES_AGGREGATED;

    return !is_aggregated && pfw_grid_takes_summary(&((overview *)base)->grid, part->entry)
               ? PFW_NEEDS_SUMMARY
               : PFW_NEEDS_ROWS;
}

static pfw_status take_summary(pfw_operator *base, unsigned worker, const pfw_part *part,
                               pfw_error *error)
{
    overview *self = (overview *)base;
    const pfw_entry *entry = part->entry;

    (void)error;
    self->sums[worker].is_blurred |= pfw_grid_blurs(&self->grid, entry);
    spread(
        pfw_columns_under(&self->grid, entry->ts.least, PFW_MAX(entry->last_end, entry->ts.most)),
        rows_of(self, worker, part->series),
        PFW_MAX((double)entry->dur_sum, 0) + (double)entry->calls, (double)entry->size_sum);
    return PFW_OK;
}

static pfw_status push(pfw_operator *base, const pfw_task *task, pfw_batch *batch, pfw_error *error)
{
    const overview *self = (overview *)base;
    const pfw_aggregated *const *aggregated = NULL;
    const pfw_cell *cells[SIZE + 1];
    const uint32_t *parts;
    series_rows *rows;

    for (size_t field = TS; field <= SIZE; field++)
        PFW_TRY(pfw_batch_cells(batch, field, batch->pool, &cells[field], error));
    PFW_TRY(pfw_batch_parts(batch, &parts, error));
    if (batch->has_aggregated)
        PFW_TRY(pfw_batch_aggregated(batch, &aggregated, error));
    if (!PFW_BATCH_ROOM(batch, rows, batch->part_count))
        return pfw_fail_memory(error);
    for (size_t i = 0; i < batch->part_count; i++)
        rows[i] = rows_of(self, task->worker, batch->parts[i].series);

    for (size_t i = 0; i < batch->count; i++) {
        bool is_row = aggregated && aggregated[i];
        double calls = is_row ? (double)aggregated[i]->calls : 1;
        int64_t dur_ns = pfw_length_of(cells[DUR][i]);
        int64_t end_ns = cells[TS][i] + (is_row ? self->grid.interval_ns : dur_ns);

        spread(pfw_columns_under(&self->grid, cells[TS][i], end_ns), rows[parts[i]],
               calls * ((double)dur_ns + 1), calls * (double)pfw_length_of(cells[SIZE][i]));
    }
    return PFW_OK;
}

static void write_row(const overview *self, const char *key, size_t row)
{
    pfw_buffer *out = &self->call->reply;
    double level = 0;

    pfw_json_begin_array(out, key);
    for (int column = 0; column < self->grid.columns; column++) {
        double total = 0;

        for (unsigned worker = 0; worker < self->base.execution->threads; worker++) {
            total += self->sums[worker].rows[row].cells[column];
            level += self->sums[worker].rows[row].steps[column];
        }
        pfw_json_add_integer(out, NULL, (pfw_wide)PFW_MAX(total + level + 0.5, 0));
    }
    pfw_json_end_array(out);
}

static pfw_status write_overview(pfw_operator *base, pfw_error *error)
{
    const overview *self = (overview *)base;
    pfw_buffer *out = &self->call->reply;
    bool is_blurred = false;

    for (unsigned worker = 0; worker < base->execution->threads; worker++)
        is_blurred |= self->sums[worker].is_blurred;
    out->length = 0; /* an earlier try may have come this far */
    pfw_json_begin_object(out, NULL);
    pfw_json_add_boolean(out, "blurred", is_blurred);
    write_row(self, "read", READ);
    write_row(self, "written", WRITTEN);
    write_row(self, "others", OTHER_CATEGORIES);

    pfw_json_begin_array(out, "categories");
    for (size_t i = 0; i < self->categories->row_count; i++) {
        pfw_json_begin_object(out, NULL);
        pfw_call_add_label(self->call, "name", self->categories->columns[0].cells[i]);
        write_row(self, "busy", FIRST_CATEGORY + i);
        pfw_json_end_object(out);
    }
    pfw_json_end_array(out);
    pfw_json_end_object(out);
    return pfw_buffer_status(out, error);
}

static void close_overview(pfw_operator *base)
{
    free(((overview *)base)->sums);
}

static pfw_status open_overview(void *context, const pfw_execution *execution, pfw_schema input,
                                pfw_operator **opened, pfw_error *error)
{
    static const pfw_operator_methods methods = {push, write_overview, .close = close_overview,
                                                 .need = need, .take_summary = take_summary};
    overview *self = context;

    (void)input;
    self->base = (pfw_operator){.methods = &methods, .execution = execution};
    self->sums = calloc(execution->threads, sizeof *self->sums);
    if (!self->sums)
        return pfw_fail_memory(error);
    *opened = &self->base;
    return PFW_OK;
}

/* Without the page's filter, which may be costly, so that a category also keeps its place. */
static pfw_status list_categories(const pfw_viewer *viewer, pfw_table **categories,
                                  pfw_error *error)
{
    const pfw_query query = {.selection = viewer->selection,
                             .group_by = "cat",
                             .aggregates = "count",
                             .sort = "-count,cat",
                             .limited = true,
                             .limit = SHOWN_CATEGORIES};

    return pfw_query_collect(viewer->run, &query, categories, NULL, error);
}

pfw_status pfw_answer_overview(pfw_call *call, pfw_error *error)
{
    static const char *const fields[] = {"cat", "name", "ts", "dur", "size"};
    overview self = {.call = call};

    PFW_TRY(pfw_grid_read(&self.grid, call, error));
    PFW_TRY(pfw_call_select(call, error));
    PFW_TRY(list_categories(call->viewer, &self.categories, error));
    pfw_grid_choose_resolution(&self.grid, call, pfw_run_describe(call->viewer->run)->files);

    pfw_plan *plan = pfw_plan_open(call->selection);

    for (size_t i = 0; i < PFW_COUNT_OF(fields); i++)
        pfw_plan_project(plan, fields[i]);
    pfw_plan_apply(plan, open_overview, &self);

    pfw_status status = pfw_call_run(call, plan, error);

    pfw_table_close(self.categories);
    return status;
}
