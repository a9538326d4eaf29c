/* Each thread keeps its own best rows. Where a series has one value, as of rank, the threads also
 * share the first key of each value's threshold, and the scan skips what cannot reach that. */
#include "exec/sort/top_per_value.h"

#include "exec/field_statistics.h"
#include "exec/rows_batch.h"
#include "exec/sort/best_rows.h"

enum {
    ROWS_A_BATCH = 4096,
    MEMORY_SHARES = 16, /* a thread has two buffers, which grow by doubling, beside the sort's */
    LEAST_SHARE_BYTES = 64 << 10,
    MOST_SHARE_BYTES = 1 << 30, /* rows are numbered in 32 bits */
};

typedef struct {
    pfw_best_rows best;
    char padding[PFW_CACHE_LINE];
} worker;

typedef struct {
    pfw_operator base;
    pfw_per_value per;
    pfw_sort_layout layout;
    size_t input_count;
    size_t share_bytes;
    const pfw_plan_column *pruning_key; /* the first key, if parts can be skipped by it */
    pthread_mutex_t lock;               /* over the thresholds, and the output */
    pfw_key_table values;
    PFW_ARRAY(pfw_cell) thresholds; /* by value; a missing one excludes nothing */
    worker workers[];
} selector;

/* Of integers and missing cells. */
static bool comes_after(const selector *self, pfw_cell cell, pfw_cell other)
{
    if (cell == PFW_MISSING || other == PFW_MISSING)
        return other != PFW_MISSING;
    return self->layout.keys[0].is_descending ? cell < other : cell > other;
}

/* False if memory is short. */
static bool share_threshold(selector *self, const pfw_key_table *values, size_t value,
                            pfw_cell cell)
{
    pfw_cell cells[PFW_MOST_PRUNING_COLUMNS];

    for (size_t at = 0; at < values->width; at++)
        cells[at] = values->columns[at][value];

    uint32_t id = pfw_key_table_add(&self->values, cells);

    while (id != PFW_NO_ID && id >= self->thresholds.count) {
        if (!PFW_PUSH(self->thresholds, PFW_MISSING))
            return false;
    }
    if (id != PFW_NO_ID && comes_after(self, self->thresholds.items[id], cell))
        self->thresholds.items[id] = cell;
    return id != PFW_NO_ID;
}

static bool share_thresholds(selector *self, const pfw_best_rows *best)
{
    const pfw_vector *keys = &best->rows->vectors[self->layout.keys[0].column];

    for (size_t at = 0; at < best->thresholds.count; at++) {
        uint32_t row = best->thresholds.items[at];
        pfw_cell cell = row ? pfw_vector_cell(keys, row - 1) : PFW_MISSING;

        if (pfw_cell_is_integer(cell) && !share_threshold(self, &best->values, at, cell))
            return false;
    }
    return true;
}

typedef struct {
    selector *self;
    pfw_sort_buffer *rows;
} held_rows;

static pfw_status push_slice(void *context, const pfw_task *task, pfw_error *error)
{
    const held_rows *job = context;
    pfw_sort_buffer *all = job->rows;
    size_t first = task->item * ROWS_A_BATCH;
    pfw_rows rows = {.column_count = all->layout->column_count,
                     .count = PFW_MIN(all->count - first, (size_t)ROWS_A_BATCH),
                     .lines = all->layout->has_lines ? all->lines.items + first : NULL};

    pfw_arena_clear(&all->scratch);

    pfw_vector *vectors = pfw_arena_room(&all->scratch, rows.column_count, sizeof *vectors);

    if (!vectors)
        return pfw_fail_memory(error);
    for (size_t at = 0; at < rows.column_count; at++) {
        vectors[at] = all->vectors[at];
        vectors[at].cells += vectors[at].is_constant ? 0 : first;
    }
    rows.vectors = vectors;
    return pfw_push_rows(job->self->base.next, task, &rows, &all->scratch, error);
}

/* Hands the rows to the sort, which can spill them, and starts afresh. */
static pfw_status pass_on(selector *self, pfw_best_rows *best, pfw_error *error)
{
    PFW_TRY(pfw_best_rows_cut(best, error));

    held_rows job = {self, best->rows};
    size_t count = (best->cut_count + ROWS_A_BATCH - 1) / ROWS_A_BATCH;

    pthread_mutex_lock(&self->lock);
    pfw_status status = pfw_parallel(1, count, push_slice, &job, error);
    pthread_mutex_unlock(&self->lock);

    pfw_best_rows_free(best);
    return status;
}

static pfw_status push(pfw_operator *base, const pfw_task *task, pfw_batch *batch, pfw_error *error)
{
    selector *self = (selector *)base;
    pfw_best_rows *best = &self->workers[task->worker].best;
    pfw_row_values values;

    if (!batch->count)
        return PFW_OK;
    PFW_TRY(pfw_values_of_rows(&self->per, batch, &values, error));
    PFW_TRY(pfw_best_rows_add(best, batch, self->input_count, values, error));
    if (best->row_values.count < 2 * best->cut_count)
        return PFW_OK;

    PFW_TRY(pfw_best_rows_cut(best, error));
    if (pfw_best_rows_bytes(best) > self->share_bytes)
        return pass_on(self, best, error);
    if (!self->pruning_key)
        return PFW_OK;

    pthread_mutex_lock(&self->lock);
    bool has_room = share_thresholds(self, best);
    pthread_mutex_unlock(&self->lock);
    return has_room ? PFW_OK : pfw_fail_memory(error);
}

static pfw_status finish(pfw_operator *base, pfw_error *error)
{
    selector *self = (selector *)base;

    for (unsigned at = 0; at < base->execution->threads; at++)
        PFW_TRY(pass_on(self, &self->workers[at].best, error));
    return PFW_OK;
}

static bool best_cell(const selector *self, const pfw_part *part, pfw_cell *best)
{
    return pfw_part_best_cell(part, self->pruning_key, self->layout.keys[0].is_descending,
                              pfw_origin_or_zero(self->base.execution), best);
}

static pfw_need need(pfw_operator *base, const pfw_part *part)
{
    selector *self = (selector *)base;
    pfw_cell best;

    if (!best_cell(self, part, &best))
        return PFW_NEEDS_ROWS;

    pthread_mutex_lock(&self->lock);
    uint32_t id = pfw_value_of_part(&self->per, base, part, &self->values);
    bool is_past =
        id < self->thresholds.count && comes_after(self, best, self->thresholds.items[id]);
    pthread_mutex_unlock(&self->lock);

    return is_past ? PFW_NEEDS_NOTHING : PFW_NEEDS_ROWS;
}

static int64_t priority(pfw_operator *base, const pfw_part *part)
{
    const selector *self = (selector *)base;
    pfw_cell best;

    if (!best_cell(self, part, &best))
        return 0;
    if (best == PFW_MISSING)
        return INT64_MIN;
    return self->layout.keys[0].is_descending ? best : -best;
}

static void close_selector(pfw_operator *base)
{
    selector *self = (selector *)base;

    for (unsigned at = 0; at < base->execution->threads; at++)
        pfw_best_rows_free(&self->workers[at].best);
    pfw_key_table_free(&self->values);
    free(self->thresholds.items);
    free(self->layout.columns);
    free(self->layout.keys);
    free(base->output.items);
    pthread_mutex_destroy(&self->lock);
    free(self);
}

/* Summaries bound only the numbers of an event's own fields, and tell no argument or path. */
static const pfw_plan_column *pruning_key(pfw_schema input, pfw_sorting sorting, pfw_per_value per)
{
    const pfw_plan_column *key = &input.items[sorting.keys[0].column];

    for (size_t at = 0; at < per.column_count; at++) {
        const pfw_field *field = input.items[per.columns[at]].field;

        if (at == PFW_MOST_PRUNING_COLUMNS || !field || field->id > PFW_FIELD_TID)
            return NULL;
    }
    bool is_integer =
        key->type != PFW_TYPE_TEXT && key->type != PFW_TYPE_ANY && !pfw_type_is_real(key->type);

    return per.is_of_events && is_integer ? key : NULL;
}

static bool name_output(pfw_schema *output, pfw_schema input, bool has_addresses)
{
    *output =
        (pfw_schema){calloc(input.count + 1, sizeof *input.items), input.count + has_addresses};
    if (!output->items)
        return false;

    for (size_t at = 0; at < input.count; at++) {
        output->items[at] = input.items[at];
        output->items[at].source = &input.items[at];
    }
    output->items[input.count] = (pfw_plan_column){.name = "", .type = PFW_TYPE_ID};
    return true;
}

pfw_status pfw_top_per_value_open(const pfw_execution *execution, pfw_schema input,
                                  pfw_sorting sorting, pfw_per_value per, pfw_operator **opened,
                                  pfw_error *error)
{
    static const pfw_operator_methods of_rows = {push, finish, .close = close_selector};
    static const pfw_operator_methods of_parts = {push, finish, .close = close_selector,
                                                  .need = need, .priority = priority};
    const pfw_plan_column *key = pruning_key(input, sorting, per);
    uint64_t share = execution->memory_bytes / MEMORY_SHARES / execution->threads;
    selector *self = calloc(1, sizeof *self + execution->threads * sizeof *self->workers);

    if (!self)
        return pfw_fail_memory(error);
    *self = (selector){
        .base = {key ? &of_parts : &of_rows, execution, .wants_lines = sorting.keeps_lines},
        .per = per,
        .layout.lock = PTHREAD_MUTEX_INITIALIZER,
        .input_count = input.count,
        .share_bytes = PFW_MAX(PFW_MIN(share, MOST_SHARE_BYTES), LEAST_SHARE_BYTES),
        .pruning_key = key,
        .values = pfw_value_table(&per),
        .lock = PTHREAD_MUTEX_INITIALIZER};
    for (unsigned at = 0; at < execution->threads; at++)
        self->workers[at].best = (pfw_best_rows){
            .layout = &self->layout, .limit = per.limit, .values = pfw_value_table(&per)};

    if (!name_output(&self->base.output, input, sorting.is_of_events) ||
        !pfw_sort_lay_out(&self->layout, input, &sorting)) {
        close_selector(&self->base);
        return pfw_fail_memory(error);
    }
    *opened = &self->base;
    return PFW_OK;
}
