#include "report/budget/walk.h"

#include "context/periods.h"
#include "exec/recovery.h"

/* The first that covers a moment has it. A main thread that loads a sample itself waits for it; but
 * some tracers give workers the main thread's tid, so compute comes before that. A wait costs
 * nothing while the GPU has work. */
static const struct {
    pfw_roles roles;
    size_t part;
} LAYERS[PFW_COVER_LAYERS + 1] = {
    {PFW_ROLES_OF_CHECKPOINT, PFW_BUDGET_CHECKPOINT},
    {PFW_ROLE(GPU_COMPUTE), PFW_BUDGET_COMPUTE},
    {PFW_ROLE(GPU_COMMUNICATION), PFW_BUDGET_COMMUNICATION},
    {PFW_ROLE(COMMUNICATION), PFW_BUDGET_COMMUNICATION},
    {PFW_ROLE(WAIT), PFW_BUDGET_WAITING},
    {PFW_ROLES_OF_COMPUTE | PFW_ROLE(OPERATOR), PFW_BUDGET_COMPUTE},
    {PFW_ROLE(ITEM), PFW_BUDGET_WAITING},
    {PFW_ROLES_OF_IO, PFW_BUDGET_IO},
    {~0U, PFW_BUDGET_OTHER},
};

enum {
    EPOCH,
    STEP,
    PERIOD_KINDS
};

static const pfw_field_id PERIOD_FIELDS[PERIOD_KINDS] = {PFW_FIELD_EPOCH, PFW_FIELD_STEP};

/* A place among the changes of one rank's epoch or step. */
typedef struct {
    const pfw_period_list *list; /* may be NULL */
    size_t at;
} period_cursor;

typedef struct {
    pfw_reporter *reporter;
    const pfw_main_threads *threads;
    const pfw_budget_cuts *cuts;
    bool is_tested[PERIOD_KINDS];
    pfw_dictionary selected; /* the epochs and steps, as far as tested, of selected events */
    const pfw_periods *periods[PERIOD_KINDS];
    period_cursor cursors[PERIOD_KINDS];
} walker;

static size_t layer_of_role(pfw_role role)
{
    size_t layer = 0;

    while (!(LAYERS[layer].roles & 1U << role))
        layer++;
    return layer;
}

size_t pfw_budget_part_of(pfw_role role)
{
    return LAYERS[layer_of_role(role)].part;
}

static size_t layer_of(void *context, const pfw_resolved_series *series)
{
    const pfw_run *run = ((walker *)context)->reporter->run;
    const pfw_cell *cells = series->cells;

    return layer_of_role(pfw_run_classify(run, cells[PFW_FIELD_CAT], cells[PFW_FIELD_NAME]).role);
}

static size_t track_of(void *context, const pfw_resolved_series *series)
{
    const walker *self = context;
    const pfw_main_threads *threads = self->threads;
    uint32_t row = pfw_main_threads_row_of(threads, self->reporter->run, series);

    if (row == PFW_NO_ID)
        return threads->rows.count;

    const pfw_main_thread *main = &threads->rows.items[row];

    return series->cells[PFW_FIELD_PROCESS] == main->track.thread.cells[PFW_THREAD_PROCESS] ||
                   (main->has_gpu && LAYERS[layer_of(context, series)].roles & PFW_ROLES_OF_GPU)
               ? row
               : threads->rows.count;
}

/* The number at a moment no earlier than the last. Lowers *until_ns to when it changes. */
static pfw_cell period_at(period_cursor *cursor, int64_t now_ns, int64_t *until_ns)
{
    if (!cursor->list)
        return PFW_MISSING;

    const pfw_pair *changes = cursor->list->changes.items;
    size_t last = cursor->list->changes.count - 1;

    while (cursor->at < last && changes[cursor->at + 1].key <= now_ns)
        cursor->at++;
    if (cursor->at < last)
        *until_ns = PFW_MIN(*until_ns, changes[cursor->at + 1].key);
    return changes[cursor->at].value;
}

static int64_t bucket_end(const walker *self, int64_t now_ns)
{
    int64_t width_ns = self->cuts->bucket_ns;
    pfw_wide since_ns = (pfw_wide)now_ns - pfw_run_describe(self->reporter->run)->origin_ns;
    pfw_wide end_ns = (pfw_wide)now_ns + width_ns - (since_ns % width_ns + width_ns) % width_ns;

    return (int64_t)PFW_MIN(end_ns, (pfw_wide)INT64_MAX);
}

static bool is_selected(const walker *self, const pfw_budget_piece *piece)
{
    const pfw_cell key[PERIOD_KINDS] = {self->is_tested[EPOCH] ? piece->epoch : PFW_MISSING,
                                        self->is_tested[STEP] ? piece->step : PFW_MISSING};

    return (!self->is_tested[EPOCH] && !self->is_tested[STEP]) ||
           pfw_dictionary_find(&self->selected, (pfw_bytes){(const char *)key, sizeof key}) !=
               PFW_NO_ID;
}

static bool take_piece(walker *self, pfw_cover *cover, pfw_budget_piece *piece)
{
    int64_t layers_ns[PFW_COVER_LAYERS + 1] = {0};

    pfw_cover_measure(cover, piece->time, layers_ns);
    for (size_t layer = 0; layer <= PFW_COVER_LAYERS; layer++)
        piece->times_ns[LAYERS[layer].part] += layers_ns[layer];
    piece->times_ns[PFW_BUDGET_SPAN] = piece->time.end_ns - piece->time.begin_ns;
    if (!self->cuts->by_period)
        piece->epoch = piece->step = PFW_MISSING;
    return self->cuts->take(self->cuts->context, piece);
}

static bool walk_window(walker *self, size_t row, pfw_cover *cover, pfw_interval window)
{
    int64_t end_ns = PFW_MIN(window.end_ns, cover->span.end_ns);

    for (int64_t now_ns = PFW_MAX(window.begin_ns, cover->span.begin_ns); now_ns < end_ns;) {
        pfw_budget_piece piece = {row, .time = {.begin_ns = now_ns, .end_ns = end_ns}};

        if (self->cuts->bucket_ns)
            piece.time.end_ns = PFW_MIN(end_ns, bucket_end(self, now_ns));
        piece.epoch = period_at(&self->cursors[EPOCH], now_ns, &piece.time.end_ns);
        piece.step = period_at(&self->cursors[STEP], now_ns, &piece.time.end_ns);
        if (is_selected(self, &piece) && !take_piece(self, cover, &piece))
            return false;
        now_ns = piece.time.end_ns;
    }
    return true;
}

static pfw_status find_periods(void *context, pfw_error *error)
{
    walker *self = context;

    for (size_t kind = 0; kind < PERIOD_KINDS; kind++)
        if (self->cuts->by_period || self->is_tested[kind])
            PFW_TRY(pfw_periods_find(self->reporter->run, PERIOD_FIELDS[kind], &self->periods[kind],
                                     error));
    return PFW_OK;
}

static pfw_status walk_cover(void *context, size_t row, pfw_cover *cover, pfw_error *error)
{
    walker *self = context;
    const pfw_cell *thread = self->threads->rows.items[row].track.thread.cells;
    const pfw_resolved_series series = {.cells = {[PFW_FIELD_RUN_DIR] = thread[PFW_THREAD_RUN_DIR],
                                                  [PFW_FIELD_RANK] = thread[PFW_THREAD_RANK],
                                                  [PFW_FIELD_HOST] = thread[PFW_THREAD_HOST],
                                                  [PFW_FIELD_PID] = thread[PFW_THREAD_PID]}};

    /* The run keeps them, but drops them if a scan has had to repair the index. */
    PFW_TRY(pfw_with_recovery(self->reporter->run, find_periods, self, error));
    for (size_t kind = 0; kind < PERIOD_KINDS; kind++)
        self->cursors[kind] = (period_cursor){
            .list = self->periods[kind] ? pfw_periods_of(self->periods[kind], &series) : NULL};

    for (size_t at = 0; at < self->threads->windows.count; at++)
        if (!walk_window(self, row, cover, self->threads->windows.items[at]))
            return pfw_fail_memory(error);
    return PFW_OK;
}

/* A test of epoch or step is a window too, or the time between the steps would count as other. */
static pfw_status find_selected_periods(walker *self, pfw_error *error)
{
    pfw_table *table;

    for (size_t kind = 0; kind < PERIOD_KINDS; kind++)
        self->is_tested[kind] = self->threads->tested & PFW_FIELD_BIT(PERIOD_FIELDS[kind]);
    if (!self->is_tested[EPOCH] && !self->is_tested[STEP])
        return PFW_OK;

    pfw_plan *plan = pfw_reporter_plan(self->reporter, NULL);

    for (size_t kind = 0; kind < PERIOD_KINDS; kind++)
        if (self->is_tested[kind])
            pfw_plan_group_by(plan, PFW_FIELD_NAMES[PERIOD_FIELDS[kind]]);
    pfw_plan_aggregate(plan, (pfw_aggregation){.function = PFW_AGGREGATE_COUNT});
    PFW_TRY(pfw_reporter_ask(self->reporter, plan, &table, error));

    for (size_t row = 0; row < table->row_count; row++) {
        pfw_cell key[PERIOD_KINDS];

        for (size_t kind = 0, column = 0; kind < PERIOD_KINDS; kind++)
            key[kind] = self->is_tested[kind] ? pfw_cell_at(table, column++, row) : PFW_MISSING;
        if (pfw_number_cells(&self->selected, key, PERIOD_KINDS) == PFW_NO_ID)
            return pfw_fail_memory(error);
    }
    return PFW_OK;
}

static pfw_status walk_threads(walker *self, pfw_error *error)
{
    pfw_reporter *reporter = self->reporter;
    size_t count = self->threads->rows.count;
    pfw_track *tracks = pfw_arena_room(&reporter->scratch, count + 1, sizeof *tracks);
    const pfw_expression *test = pfw_reporter_roles(reporter, PFW_BUDGET_ROLES);
    const unsigned of_gpus =
        1U << layer_of_role(PFW_ROLE_GPU_COMPUTE) | 1U << layer_of_role(PFW_ROLE_GPU_COMMUNICATION);
    const pfw_cover_request request = {reporter->options->selection,
                                       pfw_reporter_keep_span(reporter, test),
                                       tracks,
                                       count,
                                       track_of,
                                       layer_of,
                                       walk_cover,
                                       self,
                                       self->threads->gpus.list.count ? of_gpus : 0};

    if (!tracks)
        return pfw_fail_memory(error);
    for (size_t row = 0; row < count; row++)
        tracks[row] = self->threads->rows.items[row].track;
    PFW_TRY(pfw_builder_status(&reporter->tests, error));
    PFW_TRY(find_selected_periods(self, error));

    /* Finding them takes more memory than keeping them, so it comes before the covers. */
    PFW_TRY(pfw_with_recovery(reporter->run, find_periods, self, error));
    return pfw_cover_run(reporter->run, &request, error);
}

pfw_status pfw_budget_walk(pfw_reporter *reporter, const pfw_main_threads *threads,
                           const pfw_budget_cuts *cuts, pfw_error *error)
{
    walker self = {reporter, threads, .cuts = cuts};
    pfw_status status = walk_threads(&self, error);

    pfw_dictionary_free(&self.selected);
    return status;
}
