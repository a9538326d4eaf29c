/* /api/overview: for each column, the time spent in each category and the bytes moved. */
#include "base/array.h"
#include "base/number.h"
#include "trace/calls.h"
#include "view/grid.h"

enum {
    CAT,
    NAME,
    TS,
    DUR,
    SIZE,
    FIELD_COUNT
};

/* A sheet has a row of columns for each of these. */
enum {
    READ,
    WRITTEN,
    OTHER_CATEGORIES,
    FIRST_CATEGORY,
    SHOWN_CATEGORIES = 10,
    ROW_COUNT = FIRST_CATEGORY + SHOWN_CATEGORIES
};

/* What one worker has drawn. */
typedef struct {
    double *cells;
    PFW_ARRAY(double *) targets; /* of a chunk's parts: the rows for time, then for bytes */
    bool is_blurred;
    char apart[PFW_CACHE_LINE];
} sheet;

typedef struct {
    pfw_grid grid;
    pfw_table *categories; /* those with most events first */
    sheet *sheets;
    unsigned sheet_count;
} overview;

static double *row_of(const overview *self, const sheet *on, size_t row)
{
    return on->cells + row * (size_t)self->grid.columns;
}

static size_t shown_count(const overview *self)
{
    return PFW_MIN(self->categories->row_count, (size_t)SHOWN_CATEGORIES);
}

static double *time_row(const overview *self, const sheet *on, const pfw_part *part)
{
    for (size_t i = 0; i < shown_count(self); i++) {
        if (self->categories->columns[0].cells[i] == part->series->cells[PFW_FIELD_CAT])
            return row_of(self, on, FIRST_CATEGORY + i);
    }
    return row_of(self, on, OTHER_CATEGORIES);
}

/* Only transfers have a size. A copy is drawn as what it writes. */
static double *bytes_row(const overview *self, const sheet *on, const pfw_part *part)
{
    const pfw_texts *texts = self->categories->texts;
    const pfw_cell *cells = part->series->cells;

    if (!(part->series->flags & PFW_SERIES_HAS_SIZE) || !pfw_cell_is_text(cells[PFW_FIELD_NAME]) ||
        !pfw_cell_is_text(cells[PFW_FIELD_CAT]))
        return NULL;

    pfw_call_type call = pfw_call_type_of(pfw_texts_get(texts, cells[PFW_FIELD_CAT]),
                                          pfw_texts_get(texts, cells[PFW_FIELD_NAME]));
    return row_of(self, on, call.kind == PFW_CALL_READ ? READ : WRITTEN);
}

/* Each call counts for a nanosecond more than it took, so that instants show. */
static void spread(pfw_sweep sweep, double *times, double time_ns, double *sizes, double bytes)
{
    for (int column = sweep.first; column <= sweep.last; column++) {
        double share = pfw_sweep_share(&sweep, column);

        times[column] += time_ns * share;
        if (sizes)
            sizes[column] += bytes * share;
    }
}

static pfw_need judge(void *context, const pfw_part *part)
{
    const overview *self = context;

    return pfw_grid_takes_whole(&self->grid, part->entry) &&
                   !(part->series->flags & PFW_SERIES_AGGREGATED)
               ? PFW_NEEDS_SUMMARY
               : PFW_NEEDS_ROWS;
}

static pfw_status take_whole(void *context, unsigned worker, const pfw_part *part, pfw_error *error)
{
    overview *self = context;
    sheet *on = &self->sheets[worker];
    const pfw_entry *entry = part->entry;

    (void)error;
    on->is_blurred |= pfw_grid_blurs(&self->grid, entry);
    spread(pfw_sweep_over(&self->grid, entry->ts.least, PFW_MAX(entry->last_end, entry->ts.most)),
           time_row(self, on, part), PFW_MAX((double)entry->dur_sum, 0) + (double)entry->calls,
           bytes_row(self, on, part), (double)entry->size_sum);
    return PFW_OK;
}

static pfw_status find_targets(const overview *self, sheet *on, const pfw_batch *rows,
                               pfw_error *error)
{
    if (!PFW_RESERVE(on->targets, 2 * rows->part_count))
        return pfw_fail_memory(error);
    for (size_t i = 0; i < rows->part_count; i++) {
        on->targets.items[2 * i] = time_row(self, on, &rows->parts[i]);
        on->targets.items[2 * i + 1] = bytes_row(self, on, &rows->parts[i]);
    }
    return PFW_OK;
}

static pfw_status take_rows(void *context, const pfw_task *task, pfw_batch *rows, pfw_error *error)
{
    overview *self = context;
    sheet *on = &self->sheets[task->worker];
    const pfw_aggregated *const *aggregated = NULL;
    const pfw_cell *cells[FIELD_COUNT];
    const uint32_t *parts;

    for (size_t field = TS; field <= SIZE; field++)
        PFW_TRY(pfw_batch_cells(rows, field, rows->pool, &cells[field], error));
    PFW_TRY(pfw_batch_parts(rows, &parts, error));
    if (rows->has_aggregated)
        PFW_TRY(pfw_batch_aggregated(rows, &aggregated, error));
    PFW_TRY(find_targets(self, on, rows, error));

    for (size_t i = 0; i < rows->count; i++) {
        double *const *targets = &on->targets.items[2 * parts[i]];
        bool is_row = aggregated && aggregated[i];
        double calls = is_row ? (double)aggregated[i]->calls : 1;
        int64_t dur_ns = pfw_length_of(cells[DUR][i]);
        int64_t end_ns = cells[TS][i] + (is_row ? self->grid.interval_ns : dur_ns);

        spread(pfw_sweep_over(&self->grid, cells[TS][i], end_ns), targets[0],
               calls * ((double)dur_ns + 1), targets[1],
               calls * (double)pfw_length_of(cells[SIZE][i]));
    }
    return PFW_OK;
}

static pfw_status draw(overview *self, const pfw_call *call, pfw_error *error)
{
    const pfw_field fields[FIELD_COUNT] = {
        pfw_field_of(PFW_FIELD_CAT), pfw_field_of(PFW_FIELD_NAME), pfw_field_of(PFW_FIELD_TS),
        pfw_field_of(PFW_FIELD_DUR), pfw_field_of(PFW_FIELD_SIZE)};
    const pfw_consumer consumer = {fields,
                                   FIELD_COUNT,
                                   .need = judge,
                                   .take_summary = take_whole,
                                   .take_batch = take_rows,
                                   .context = self};
    unsigned threads = pfw_run_describe(call->viewer->run)->threads;
    pfw_query_stats stats = {0};

    self->sheets = calloc(threads, sizeof *self->sheets);
    for (; self->sheets && self->sheet_count < threads; self->sheet_count++) {
        sheet *on = &self->sheets[self->sheet_count];

        on->cells = calloc(ROW_COUNT * (size_t)self->grid.columns, sizeof *on->cells);
        if (!on->cells)
            break;
    }
    if (!self->sheets || self->sheet_count < threads)
        return pfw_fail_memory(error);
    return pfw_scan(call->viewer->run, call->selection, &consumer, &stats, error);
}

static void write_row(const overview *self, pfw_buffer *out, const char *label, size_t row)
{
    pfw_buffer_add_text(out, label);
    for (int column = 0; column < self->grid.columns; column++) {
        double total = 0;

        for (unsigned worker = 0; worker < self->sheet_count; worker++)
            total += row_of(self, &self->sheets[worker], row)[column];
        pfw_buffer_add_byte(out, column ? ',' : '[');
        pfw_wide_write(out, (pfw_wide)(total + 0.5));
    }
    pfw_buffer_add_byte(out, ']');
}

static void write_overview(const overview *self, pfw_call *call)
{
    pfw_buffer *out = &call->reply;
    bool is_blurred = false;

    for (unsigned worker = 0; worker < self->sheet_count; worker++)
        is_blurred |= self->sheets[worker].is_blurred;
    pfw_buffer_format(out, "{\"blurred\":%s", is_blurred ? "true" : "false");
    write_row(self, out, ",\"read\":", READ);
    write_row(self, out, ",\"written\":", WRITTEN);
    write_row(self, out, ",\"others\":", OTHER_CATEGORIES);

    pfw_buffer_add_text(out, ",\"categories\":[");
    for (size_t i = 0; i < shown_count(self); i++) {
        pfw_buffer_add_text(out, i ? ",{\"name\":" : "{\"name\":");
        pfw_call_add_label(call, self->categories->columns[0].cells[i]);
        write_row(self, out, ",\"busy\":", FIRST_CATEGORY + i);
        pfw_buffer_add_byte(out, '}');
    }
    pfw_buffer_add_text(out, "]}");
}

pfw_status pfw_answer_overview(pfw_call *call, pfw_error *error)
{
    overview self = {0};

    PFW_TRY(pfw_grid_read(&self.grid, call, error));
    PFW_TRY(pfw_call_select(call, error));
    pfw_grid_choose_grain(&self.grid, call, pfw_run_describe(call->viewer->run)->files);

    /* Without the page's filter, which may be costly, so that a category also keeps its place. */
    pfw_query query = {.selection = call->viewer->selection,
                       .group_by = "cat",
                       .aggregates = "count",
                       .limited = true,
                       .limit = SHOWN_CATEGORIES};
    pfw_status status = pfw_query_collect(call->viewer->run, &query, &self.categories, NULL, error);

    if (status == PFW_OK)
        status = draw(&self, call, error);
    if (status == PFW_OK)
        write_overview(&self, call);

    for (unsigned worker = 0; worker < self.sheet_count; worker++) {
        free(self.sheets[worker].cells);
        free((void *)self.sheets[worker].targets.items);
    }
    free(self.sheets);
    pfw_table_close(self.categories);
    return status;
}
