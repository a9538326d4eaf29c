/* /api/budget: the budget of each rank in a window and, with columns, its heat map. Finding the
 * main threads takes most of the scans, so the viewer keeps them while only the window changes. */
#include "base/units.h"
#include "exec/aggregate/time_axis.h"
#include "report/budget/aggregated.h"
#include "view/grid.h"
#include "view/reports.h"
#include "write/cell.h"

enum {
    MOST_HEAT_CELLS = 1 << 20,
    PARTS = PFW_BUDGET_TIMES - 1, /* all but the span */
    SHARE_STEPS = 40              /* as in heat.js */
};

static const char *const TIME_NAMES[PFW_BUDGET_TIMES] = {"span", PFW_BUDGET_PARTS};
static const char *const TESTS[] = {"where", "region"};

struct pfw_viewer_budget {
    pfw_call_reporter reporter;
    pfw_buffer tests; /* for which the threads were found */
    pfw_main_threads threads;
    bool is_found;
};

/* Of one call. Its arrays are in the reporter's scratch. */
typedef struct {
    pfw_main_threads threads; /* the kept ones; a row that is not wanted has no span */
    pfw_column times[PFW_BUDGET_TIMES];

    int64_t bucket_ns; /* 0 if no heat map is wanted */
    int64_t begin_ns;  /* of the first bucket */
    int64_t origin_ns;
    size_t columns;
    float **shares; /* by row, and then by column and part */
} measurement;

static void close_budget(struct pfw_viewer_budget *budget)
{
    pfw_main_threads_free(&budget->threads);
    pfw_reporter_close(&budget->reporter.base);
    pfw_buffer_free(&budget->tests);
    free(budget);
}

/* Takes the parameter rows, a list of places, and narrows the scan to their ranks. */
static pfw_status choose_rows(pfw_reporter *reporter, pfw_call *call, const char *list,
                              bool *is_wanted, pfw_error *error)
{
    const pfw_main_threads *threads = &call->viewer->budget->threads;
    pfw_buffer ranks = {0};
    bool has_ranks = true;
    pfw_status status;
    int64_t row;

    do {
        size_t length = strcspn(list, ",");

        status = pfw_whole_parse((pfw_bytes){list, length}, PFW_QUANTITY_COUNT, 0, &row, error);
        list += length;
        if (status != PFW_OK || (uint64_t)row >= threads->rows.count)
            continue;

        pfw_cell rank = threads->rows.items[row].track.thread.cells[PFW_THREAD_RANK];

        is_wanted[row] = true;
        has_ranks &= rank >= 0;
        pfw_buffer_format(&ranks, ",%lld", (long long)rank);
    } while (status == PFW_OK && *list++);

    const char *wanted = pfw_reporter_keep(reporter, &ranks);

    PFW_TRY(status);
    return has_ranks && *wanted ? pfw_call_narrow(call, "rank", wanted + 1, error) : PFW_OK;
}

static pfw_interval clipped(pfw_interval span, const pfw_intervals *windows)
{
    if (windows->count) {
        span.begin_ns = PFW_MAX(span.begin_ns, windows->items[0].begin_ns);
        span.end_ns = PFW_MIN(span.end_ns, windows->items[windows->count - 1].end_ns);
    }
    return windows->count && span.begin_ns < span.end_ns ? span : (pfw_interval){0};
}

/* Leaves the windows for the caller to free. */
static pfw_status narrow_threads(measurement *self, pfw_reporter *reporter, pfw_call *call,
                                 pfw_error *error)
{
    const pfw_main_threads *all = &call->viewer->budget->threads;
    const char *list = pfw_call_text(call, "rows");
    size_t count = all->rows.count;
    pfw_main_thread *rows = pfw_arena_array(&reporter->scratch, count + 1, sizeof *rows);
    bool *is_wanted = pfw_arena_array(&reporter->scratch, count + 1, sizeof *is_wanted);
    pfw_time_axis axis;

    if (!rows || !is_wanted)
        return pfw_fail_memory(error);
    if (pfw_call_text(call, "during"))
        PFW_TRY(pfw_call_narrow(call, "during", pfw_call_text(call, "during"), error));
    if (list)
        PFW_TRY(choose_rows(reporter, call, list, is_wanted, error));

    bool has_room = pfw_time_axis_start(&axis, pfw_run_describe(reporter->run), call->selection);

    self->threads = *all;
    self->threads.windows = axis.windows;
    self->threads.rows.items = rows;
    for (size_t row = 0; row < count; row++) {
        rows[row] = all->rows.items[row];
        rows[row].track.span = !list || is_wanted[row]
                                   ? clipped(rows[row].track.span, &axis.windows)
                                   : (pfw_interval){0};
        if (rows[row].track.span.begin_ns == rows[row].track.span.end_ns)
            rows[row].track.events = 0;
    }
    return has_room ? PFW_OK : pfw_fail_memory(error);
}

static pfw_status make_heat_map(measurement *self, pfw_reporter *reporter, const pfw_call *call,
                                pfw_error *error)
{
    size_t cells = 0;
    pfw_grid grid;

    PFW_TRY(pfw_grid_read(&grid, call, error));
    self->origin_ns = grid.origin_ns;
    self->bucket_ns = (grid.end_ns - grid.begin_ns - 1) / grid.columns + 1;
    self->begin_ns = grid.begin_ns - (grid.begin_ns - grid.origin_ns) % self->bucket_ns;
    self->columns = (size_t)((grid.end_ns - self->begin_ns - 1) / self->bucket_ns + 1);

    for (size_t row = 0; row < self->threads.rows.count; row++) {
        pfw_interval *span = &self->threads.rows.items[row].track.span;

        /* Buckets outside the map would cost time without bound. */
        *span = clipped(*span, &(pfw_intervals){&(pfw_interval){.begin_ns = grid.begin_ns,
                                                                .end_ns = grid.end_ns},
                                                .count = 1});
        if (span->begin_ns == span->end_ns)
            continue;
        if ((cells += self->columns) > MOST_HEAT_CELLS)
            return pfw_fail(error, PFW_BAD_INPUT,
                            "a heat map has at most %d cells; ask for fewer rows or columns",
                            MOST_HEAT_CELLS);
        if (!(self->shares[row] =
                  pfw_arena_array(&reporter->scratch, self->columns * PARTS, sizeof(float))))
            return pfw_fail_memory(error);
    }
    return PFW_OK;
}

static bool add_piece(void *context, const pfw_budget_piece *piece)
{
    const measurement *self = context;

    for (size_t at = 0; at < PFW_BUDGET_TIMES; at++)
        self->times[at].cells[piece->row] += piece->times_ns[at];
    if (!self->bucket_ns)
        return true;

    float *shares = self->shares[piece->row] +
                    (piece->time.begin_ns - self->begin_ns) / self->bucket_ns * PARTS;

    for (size_t part = 0; part < PARTS; part++)
        shares[part] += (float)piece->times_ns[1 + part] / (float)self->bucket_ns;
    return true;
}

static pfw_status measure(measurement *self, pfw_reporter *reporter, const pfw_call *call,
                          pfw_error *error)
{
    size_t count = self->threads.rows.count;
    pfw_table table = {self->times, PFW_BUDGET_TIMES, count, .texts = reporter->texts};

    self->shares = (float **)pfw_arena_array(&reporter->scratch, count + 1, sizeof(float *));
    reporter->failed |= !self->shares;
    for (size_t at = 0; at < PFW_BUDGET_TIMES; at++) {
        self->times[at].cells = pfw_arena_array(&reporter->scratch, count + 1, sizeof(pfw_cell));
        reporter->failed |= !self->times[at].cells;
    }
    if (reporter->failed)
        return pfw_fail_memory(error);
    if (pfw_call_text(call, "columns"))
        PFW_TRY(make_heat_map(self, reporter, call, error));

    const pfw_budget_cuts cuts = {.bucket_ns = self->bucket_ns, .take = add_piece, .context = self};

    PFW_TRY(pfw_budget_walk(reporter, &self->threads, &cuts, error));
    return pfw_budget_add_aggregated(reporter, &self->threads, &table, &reporter->estimated, error);
}

/* A letter from '0' on for each column and part. A share is rounded up to the first step, so that
 * nothing vanishes. */
static void write_shares(const measurement *self, const float *shares, pfw_buffer *out)
{
    pfw_json_begin_value(out, NULL);
    pfw_buffer_add_byte(out, '"');
    for (size_t at = 0; shares && at < self->columns * PARTS; at++)
        pfw_buffer_add_byte(
            out, (char)('0' + PFW_MAX((int)(shares[at] * SHARE_STEPS + 0.5F), shares[at] > 0)));
    pfw_buffer_add_byte(out, '"');
}

/* [place, rank, host, pid, tid, job, heat, times...] */
static void write_row(const measurement *self, size_t row, pfw_call *call)
{
    const pfw_main_thread *thread = &self->threads.rows.items[row];
    const pfw_texts *texts = pfw_run_texts(call->viewer->run);
    pfw_buffer *out = &call->reply;

    pfw_json_begin_array(out, NULL);
    pfw_json_add_integer(out, NULL, row);
    for (size_t at = PFW_THREAD_RANK; at <= PFW_THREAD_COLUMNS; at++) {
        pfw_json_begin_value(out, NULL);
        pfw_render_json_value(out, texts, at == PFW_THREAD_HOST ? PFW_TYPE_TEXT : PFW_TYPE_ID,
                              at < PFW_THREAD_COLUMNS ? thread->track.thread.cells[at]
                                                      : thread->job);
    }
    write_shares(self, self->shares[row], out);
    for (size_t at = 0; at < PFW_BUDGET_TIMES; at++) {
        pfw_json_begin_value(out, NULL);
        pfw_render_microseconds(out, self->times[at].cells[row]);
    }
    pfw_json_end_array(out);
}

static void write_budget(const measurement *self, pfw_call *call)
{
    pfw_buffer *out = &call->reply;

    pfw_json_add_integer(out, "from", self->begin_ns - self->origin_ns);
    pfw_json_add_integer(out, "bucket", self->bucket_ns);
    pfw_json_begin_array(out, "times");
    for (size_t at = 0; at < PFW_BUDGET_TIMES; at++)
        pfw_json_add_string(out, NULL, pfw_bytes_of(TIME_NAMES[at]));
    pfw_json_end_array(out);

    pfw_json_begin_array(out, "estimates");
    for (size_t at = 0; at < PFW_BUDGET_TIMES; at++) {
        if (self->times[at].approximate)
            pfw_json_add_string(out, NULL, pfw_bytes_of(TIME_NAMES[at]));
    }
    pfw_json_end_array(out);

    pfw_json_begin_array(out, "ranks");
    for (size_t row = 0; row < self->threads.rows.count; row++) {
        if (self->times[PFW_BUDGET_SPAN].cells[row])
            write_row(self, row, call);
    }
    pfw_json_end_array(out);
}

static pfw_status make_budget(pfw_reporter *reporter, pfw_error *error)
{
    struct pfw_viewer_budget *kept = (struct pfw_viewer_budget *)reporter;
    pfw_call *call = kept->reporter.call;
    measurement self = {0};

    if (!kept->is_found) {
        PFW_TRY(pfw_reporter_open(reporter, error));
        PFW_TRY(pfw_main_threads_find(&kept->threads, reporter, error));
        kept->is_found = true;
    }

    pfw_status status = narrow_threads(&self, reporter, call, error);

    kept->reporter.options.selection = call->selection;
    if (status == PFW_OK)
        status = measure(&self, reporter, call, error);
    if (status == PFW_OK)
        write_budget(&self, call);
    free(self.threads.windows.items);
    return status;
}

/* A new budget takes the tests. */
static pfw_status keep_budget(pfw_viewer *viewer, pfw_buffer *tests, pfw_error *error)
{
    struct pfw_viewer_budget *kept = viewer->budget;

    PFW_TRY(pfw_buffer_status(tests, error));
    if (kept && kept->is_found && !kept->reporter.base.failed &&
        pfw_bytes_equal(pfw_buffer_bytes(&kept->tests), pfw_buffer_bytes(tests)))
        return PFW_OK;
    if (kept)
        close_budget(kept);
    viewer->close_budget = close_budget;
    viewer->budget = calloc(1, sizeof *kept);
    if (!viewer->budget)
        return pfw_fail_memory(error);
    viewer->budget->tests = *tests;
    *tests = (pfw_buffer){0};
    return PFW_OK;
}

pfw_status pfw_answer_budget(pfw_call *call, pfw_error *error)
{
    pfw_buffer tests = {0};
    pfw_status status = PFW_OK;

    call->selection = call->viewer->selection;
    for (size_t at = 0; status == PFW_OK && at < PFW_COUNT_OF(TESTS); at++) {
        const char *test = pfw_call_text(call, TESTS[at]);

        pfw_buffer_add_text(&tests, test ? test : "");
        pfw_buffer_add_byte(&tests, '\0');
        status = test ? pfw_call_narrow(call, "where", test, error) : PFW_OK;
    }
    if (status == PFW_OK)
        status = keep_budget(call->viewer, &tests, error);
    pfw_buffer_free(&tests);
    PFW_TRY(status);
    return pfw_call_report(&call->viewer->budget->reporter, call, make_budget, error);
}
