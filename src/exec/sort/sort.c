/* Rows fill a buffer, which is radix sorted in the cache and kept as a run; at the end the runs are
 * merged. Rows that fit one buffer go out from it.
 *
 * Events have one more column, which is their last key. With a limit it is their address, and they
 * may come in any order. Without one they come in the run's order and every step is stable, so it
 * need only tell one scan's events from another's: it is the address of the scan's first event,
 * which is constant and costs nothing. Other rows are ordered by all their columns in the end.
 * If they have lines, which no key covers, they too come in order. */
#include "exec/sort.h"

#include "exec/field_statistics.h"
#include "exec/rows_batch.h"
#include "exec/sort/runs.h"

enum {
    /* A thread has up to three buffers while runs are merged, and they grow by doubling. */
    BUFFER_SHARES = 16,
    LEAST_BUFFER_BYTES = 64 << 10,
    MOST_BUFFER_BYTES = 8 << 20,
    APPEND_GATE = 0, /* a sink's, which the tasks of the input never reach */
};

typedef struct {
    pfw_operator base;
    const pfw_sorting *sorting;
    pfw_sort_shared shared;
    pfw_threshold *threshold; /* NULL without a limit */
    pfw_sort_runs *runs;
    bool ranks_single_calls; /* so aggregated rows are left out */
    int64_t origin_ns;
    atomic_uint_least64_t left_out;
    pfw_sort_buffer **filling; /* for each worker; ordered input all goes to the first */
    pfw_cell scan_address;     /* missing until the scan's first event has come */
    pfw_page_reader *reader;   /* for load */
} sorter;

typedef struct {
    pfw_state_writer *write;
    void *context;
} state_writer;

/* Sorts a buffer into a run. Ordered input has its task here, and leaves the gate as soon as the
 * run has its place. */
static pfw_status flush(sorter *self, pfw_sort_buffer **buffer, const pfw_task *in_gate,
                        pfw_error *error)
{
    pfw_sort_buffer *rows = *buffer;
    pfw_sorted_run *run;

    PFW_TRY(pfw_sort_runs_begin(self->runs, &run, error));
    *buffer = NULL;
    if (in_gate)
        pfw_gate_leave(in_gate, APPEND_GATE);

    pfw_status status = pfw_sort_runs_fill(self->runs, run, rows, error);
    pfw_sort_return_buffer(&self->shared, rows);
    return status;
}

/* With a limit, rows are handed on as soon as they could move the threshold. */
static bool is_full(const sorter *self, const pfw_sort_buffer *buffer, size_t next_count)
{
    return buffer->count + next_count >
               pfw_sort_buffer_row_limit(pfw_sort_runs_count(self->runs)) ||
           pfw_sort_buffer_bytes(buffer) >= self->shared.buffer_bytes ||
           buffer->count > self->shared.limit / 2;
}

static pfw_status add_rows(sorter *self, pfw_sort_buffer **buffer, pfw_sort_rows rows,
                           const pfw_task *in_gate, pfw_error *error)
{
    if (!*buffer && !(*buffer = pfw_sort_take_buffer(&self->shared)))
        return pfw_fail_memory(error);
    PFW_TRY(pfw_sort_buffer_append(*buffer, rows, error));
    if (is_full(self, *buffer, rows.count))
        return flush(self, buffer, in_gate, error);
    if (in_gate)
        pfw_gate_leave(in_gate, APPEND_GATE);
    return PFW_OK;
}

static pfw_status load_column(void *context, pfw_batch *batch, size_t column, pfw_vector *vector,
                              pfw_error *error)
{
    const sorter *self = context;
    const uint64_t *addresses;

    if (column < self->base.output.count)
        return pfw_batch_vector(batch, column, vector, error);
    if (self->base.wants_order) {
        *vector = pfw_vector_of(&self->scan_address, NULL);
        vector->is_constant = true;
        return PFW_OK;
    }
    PFW_TRY(pfw_batch_addresses(batch, &addresses, error));
    *vector = pfw_vector_of((const pfw_cell *)addresses, NULL);
    return PFW_OK;
}

static pfw_status load_rows(sorter *self, pfw_batch *batch, pfw_sort_rows *rows, pfw_error *error)
{
    size_t column_count = self->shared.layout.column_count;
    pfw_vector *vectors;

    if (!PFW_BATCH_ROOM(batch, vectors, column_count))
        return pfw_fail_memory(error);
    *rows = (pfw_sort_rows){.vectors = vectors, .count = batch->count};
    for (size_t column = 0; column < column_count; column++)
        PFW_TRY(load_column(self, batch, column, &vectors[column], error));
    return self->sorting->keeps_lines ? pfw_batch_lines(batch, &rows->lines, error) : PFW_OK;
}

static pfw_status drop_aggregated(sorter *self, pfw_batch *batch, pfw_error *error)
{
    const pfw_aggregated *const *aggregated;
    uint32_t *kept;
    uint64_t calls = 0;
    size_t count = 0;

    PFW_TRY(pfw_batch_aggregated(batch, &aggregated, error));
    if (!PFW_BATCH_ROOM(batch, kept, batch->count))
        return pfw_fail_memory(error);
    for (uint32_t row = 0; row < batch->count; row++) {
        if (aggregated[row])
            calls += (uint64_t)aggregated[row]->calls;
        else
            kept[count++] = row;
    }
    self->left_out += calls;
    pfw_batch_keep(batch, kept, count);
    return PFW_OK;
}

static pfw_status add_in_order(sorter *self, const pfw_task *task, pfw_batch *batch,
                               pfw_sort_rows rows, pfw_error *error)
{
    PFW_TRY(pfw_gate_enter(task, APPEND_GATE));
    if (!rows.count) {
        pfw_gate_leave(task, APPEND_GATE);
        return PFW_OK;
    }

    if (self->sorting->is_of_events && self->scan_address == PFW_MISSING) {
        const uint64_t *addresses;

        PFW_TRY(pfw_batch_addresses(batch, &addresses, error));
        self->scan_address = (pfw_cell)addresses[0];
    }
    return add_rows(self, &self->filling[0], rows, task, error);
}

static pfw_status push(pfw_operator *base, const pfw_task *task, pfw_batch *batch, pfw_error *error)
{
    sorter *self = (sorter *)base;
    pfw_sort_rows rows = {0};

    if (!self->shared.limit)
        return PFW_END;
    if (batch->count && self->ranks_single_calls && batch->has_aggregated)
        PFW_TRY(drop_aggregated(self, batch, error));
    if (batch->count && self->threshold)
        PFW_TRY(
            pfw_threshold_filter(self->threshold, task->worker, batch, load_column, self, error));
    if (batch->count)
        PFW_TRY(load_rows(self, batch, &rows, error));

    if (base->wants_order)
        return add_in_order(self, task, batch, rows, error);
    return rows.count ? add_rows(self, &self->filling[task->worker], rows, NULL, error) : PFW_OK;
}

static pfw_status flush_task(void *context, const pfw_task *task, pfw_error *error)
{
    sorter *self = context;

    return flush(self, &self->filling[task->item], NULL, error);
}

/* Moves the buffers that hold rows to the front, and returns how many they are. */
static size_t gather_buffers(sorter *self, size_t *row_count)
{
    size_t count = 0;

    *row_count = 0;
    for (unsigned worker = 0; worker < self->base.execution->threads; worker++) {
        pfw_sort_buffer *buffer = self->filling[worker];

        self->filling[worker] = NULL;
        if (buffer) {
            self->filling[count++] = buffer;
            *row_count += buffer->count;
        }
    }
    return count;
}

static pfw_status merge_all(sorter *self, pfw_merging merging, pfw_error *error)
{
    const pfw_execution *execution = self->base.execution;
    size_t row_count;
    size_t count = gather_buffers(self, &row_count);

    if (self->left_out)
        execution->stats->left_out += atomic_exchange(&self->left_out, 0);
    if (pfw_sort_runs_count(self->runs) || row_count > pfw_sort_buffer_row_limit(0)) {
        PFW_TRY(pfw_parallel(execution->threads, count, flush_task, self, error));
        return pfw_sort_runs_merge(self->runs, merging, error);
    }

    for (size_t at = 1; at < count; at++) {
        const pfw_sort_buffer *other = self->filling[at];

        PFW_TRY(pfw_sort_buffer_append(self->filling[0],
                                       pfw_sort_buffer_rows(other, NULL, other->count), error));
    }
    merging.unsorted = &self->filling[0];
    return count ? pfw_sort_merge(&self->shared, &merging, error) : PFW_OK;
}

static pfw_status push_batch(void *context, const pfw_task *task, pfw_sort_buffer *sorted,
                             pfw_error *error)
{
    const pfw_operator *base = context;
    const pfw_rows rows = {
        .vectors = sorted->vectors, .count = sorted->count, .lines = sorted->lines.items};

    pfw_arena_clear(&sorted->scratch);
    return pfw_push_rows(base->next, task, &rows, &sorted->scratch, error);
}

static pfw_status finish(pfw_operator *base, pfw_error *error)
{
    pfw_merging merging = {
        .threads = base->execution->threads, .take = push_batch, .context = base};

    return merge_all((sorter *)base, merging, error);
}

static pfw_status save_batch(void *context, const pfw_task *task, pfw_sort_buffer *rows,
                             pfw_error *error)
{
    const state_writer *writer = context;

    (void)task;
    PFW_TRY(pfw_sort_write_batch(rows, error));
    return writer->write(writer->context, pfw_buffer_bytes(&rows->bytes), error);
}

/* On one thread, so that the pieces are written one at a time and in order. */
static pfw_status save(pfw_operator *base, pfw_state_writer *write, void *context, pfw_error *error)
{
    state_writer writer = {write, context};
    pfw_merging merging = {
        .threads = 1, .copies_lasting_texts = true, .take = save_batch, .context = &writer};

    return merge_all((sorter *)base, merging, error);
}

static pfw_status load(pfw_operator *base, pfw_bytes piece, pfw_error *error)
{
    sorter *self = (sorter *)base;
    pfw_wire in = pfw_wire_over(piece);

    if (!self->reader && !(self->reader = pfw_page_reader_open(&self->shared.layout)))
        return pfw_fail_memory(error);
    while (in.left) {
        pfw_sort_rows rows;
        size_t count;

        PFW_TRY(pfw_page_read(self->reader, &in, &count, error));
        PFW_TRY(pfw_page_rows(self->reader, 0, count, &rows, error));
        PFW_TRY(add_rows(self, &self->filling[0], rows, NULL, error));
    }
    return PFW_OK;
}

static bool is_left_out(const sorter *self, const pfw_part *part)
{
    return self->ranks_single_calls && (part->series->flags & PFW_SERIES_AGGREGATED);
}

/* A cell that no event of the part comes before, by the first key. False if none is known. */
static bool best_cell(const sorter *self, const pfw_part *part, pfw_cell *best)
{
    pfw_order_key key = self->shared.layout.keys[0];

    return pfw_part_best_cell(part, &self->base.output.items[key.column], key.is_descending,
                              self->origin_ns, best);
}

static pfw_need need(pfw_operator *base, const pfw_part *part)
{
    const sorter *self = (sorter *)base;
    pfw_cell best;

    if (is_left_out(self, part))
        return PFW_NEEDS_SUMMARY;
    if (best_cell(self, part, &best) && pfw_threshold_excludes(self->threshold, best))
        return PFW_NEEDS_NOTHING;
    return PFW_NEEDS_ROWS;
}

static int64_t priority(pfw_operator *base, const pfw_part *part)
{
    const sorter *self = (sorter *)base;
    pfw_cell best;

    if (!best_cell(self, part, &best) || pfw_cell_is_text(best))
        return 0;
    if (best == PFW_MISSING || is_left_out(self, part))
        return INT64_MIN;
    return self->shared.layout.keys[0].is_descending ? best : -best;
}

static pfw_status take_summary(pfw_operator *base, unsigned worker, const pfw_part *part,
                               pfw_error *error)
{
    (void)worker;
    (void)error;
    ((sorter *)base)->left_out += part->entry->calls;
    return PFW_OK;
}

static void close_sorter(pfw_operator *base)
{
    sorter *self = (sorter *)base;

    for (unsigned worker = 0; self->filling && worker < base->execution->threads; worker++)
        pfw_sort_buffer_close(self->filling[worker]);
    while (self->shared.idle_buffers)
        pfw_sort_buffer_close(pfw_sort_take_buffer(&self->shared));
    pfw_page_reader_close(self->reader);
    pfw_sort_runs_close(self->runs);
    pfw_threshold_close(self->threshold);
    free(self->filling);
    free(self->shared.layout.columns);
    free(self->shared.layout.keys);
    free(self);
}

static void add_key(pfw_sort_layout *layout, pfw_order_key key)
{
    if (!layout->columns[key.column].is_key)
        layout->keys[layout->key_count++] = key;
    layout->columns[key.column].is_key = true;
}

bool pfw_sort_lay_out(pfw_sort_layout *layout, pfw_schema input, const pfw_sorting *sorting)
{
    layout->column_count = input.count + sorting->is_of_events;
    layout->has_lines = sorting->keeps_lines;
    layout->columns = calloc(input.count + 1, sizeof *layout->columns);
    layout->keys = calloc(input.count + 1, sizeof *layout->keys);
    if (!layout->columns || !layout->keys)
        return false;

    for (size_t at = 0; at < layout->column_count; at++)
        layout->columns[at].type = at < input.count ? input.items[at].type : PFW_TYPE_ID;
    for (size_t at = 0; at < sorting->key_count; at++)
        add_key(layout, sorting->keys[at]);
    layout->asked_key_count = layout->key_count;
    for (size_t at = sorting->is_of_events ? input.count : 0; at < layout->column_count; at++)
        add_key(layout, (pfw_order_key){.column = at});
    return true;
}

/* An aggregated row has no end, and its dur is a mean. */
static bool ranks_single_calls(pfw_schema input, const pfw_sorting *sorting)
{
    for (size_t at = 0; sorting->is_of_events && at < sorting->key_count; at++) {
        const pfw_field *field = input.items[sorting->keys[at].column].field;

        if (field && (field->id == PFW_FIELD_DUR || field->id == PFW_FIELD_END))
            return true;
    }
    return false;
}

static sorter sorter_of(const pfw_execution *execution, pfw_schema input,
                        const pfw_sorting *sorting)
{
    static const pfw_operator_methods of_rows = {push, finish, save, load, .close = close_sorter};
    static const pfw_operator_methods of_parts = {push,         finish, save,     load,
                                                  close_sorter, need,   priority, take_summary};
    bool is_limited = sorting->limit != UINT64_MAX;
    bool prunes = is_limited && sorting->is_of_events && sorting->key_count;
    uint64_t share = execution->memory_bytes / BUFFER_SHARES / execution->threads;

    return (sorter){
        .base = {.methods = prunes ? &of_parts : &of_rows,
                 .execution = execution,
                 .output = input,
                 .wants_order = sorting->is_of_events ? !is_limited : sorting->keeps_lines,
                 .wants_lines = sorting->keeps_lines},
        .sorting = sorting,
        .shared = {.execution = execution,
                   .layout.lock = PTHREAD_MUTEX_INITIALIZER,
                   .limit = sorting->limit,
                   .buffer_bytes = PFW_MAX(PFW_MIN(share, MOST_BUFFER_BYTES), LEAST_BUFFER_BYTES)},
        .ranks_single_calls = ranks_single_calls(input, sorting),
        .origin_ns = pfw_origin_or_zero(execution),
        .scan_address = PFW_MISSING};
}

pfw_status pfw_sort_open(const pfw_execution *execution, pfw_schema input,
                         const pfw_sorting *sorting, pfw_operator **opened, pfw_error *error)
{
    sorter *self = malloc(sizeof *self);
    bool is_limited = sorting->limit != UINT64_MAX;

    if (!self)
        return pfw_fail_memory(error);
    *self = sorter_of(execution, input, sorting);
    self->threshold = is_limited ? pfw_threshold_open(execution, &self->shared.layout) : NULL;
    self->runs = pfw_sort_runs_open(&self->shared, self->threshold);
    self->filling = calloc(execution->threads, sizeof(pfw_sort_buffer *));
    if ((is_limited && !self->threshold) || !self->runs || !self->filling ||
        !pfw_sort_lay_out(&self->shared.layout, input, sorting)) {
        close_sorter(&self->base);
        return pfw_fail_memory(error);
    }
    *opened = &self->base;
    return PFW_OK;
}
