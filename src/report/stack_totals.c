#include "report/stack_totals.h"

#include "base/texts.h"
#include "context/launches.h"
#include "report/clip.h"
#include "scan/derived.h"

enum {
    STACK,
    DUR,
    SELF, /* or ts, where self is skipped */
    SIZE,
    CAT,
    COLUMNS
};

/* The operator that adds up events by the number of their stack. A plan's own groups would spell
 * every stack, and those of a deep trace can be far larger than the trace. */
typedef struct {
    pfw_operator base;
    pthread_mutex_t lock; /* of the next two */
    const pfw_stacks *stacks;
    pfw_stack_total *totals;
    bool has_launches;
    const pfw_time_axis *axis; /* if self is skipped; the events are then clipped one by one */
} adder;

static void add_clipped(const pfw_time_axis *axis, const pfw_vector *vectors, size_t row,
                        int64_t events, pfw_stack_total *sum)
{
    int64_t begin_ns = pfw_vector_cell(&vectors[SELF], row);
    int64_t dur_ns = pfw_vector_cell(&vectors[DUR], row);
    int64_t end_ns = pfw_time_clamp((pfw_wide)begin_ns + dur_ns);
    pfw_cell size = pfw_vector_cell(&vectors[SIZE], row);
    int64_t inside_ns = (int64_t)pfw_time_inside(&axis->windows, begin_ns, end_ns);

    sum->count += (uint64_t)events;
    sum->total_ns += (pfw_wide)inside_ns * events;
    sum->has_bytes |= pfw_cell_is_integer(size);
    if (pfw_cell_is_integer(size))
        sum->bytes += (inside_ns == dur_ns ? size : (pfw_wide)size * inside_ns / dur_ns) * events;
}

static void add_rows(const adder *self, const pfw_batch *batch, const pfw_vector *vectors,
                     size_t first, size_t end, pfw_stack_total *total)
{
    for (size_t row = first; self->axis && row < end; row++)
        add_clipped(self->axis, vectors, row, batch->weights ? (int64_t)batch->weights[row] : 1,
                    total);
    if (self->axis)
        return;

    pfw_stack_total sum = *total;

    for (size_t row = first; row < end; row++) {
        uint64_t events = batch->weights ? batch->weights[row] : 1;

        sum.count += events;
        sum.total_ns += (pfw_wide)pfw_vector_cell(&vectors[DUR], row) * (int64_t)events;
        sum.self_ns += (pfw_wide)pfw_vector_cell(&vectors[SELF], row) * (int64_t)events;
    }
    for (size_t row = first; row < end && vectors[SIZE].kinds != PFW_CELLS_MISSING; row++) {
        pfw_cell size = pfw_vector_cell(&vectors[SIZE], row);

        sum.has_bytes |= pfw_cell_is_integer(size);
        if (pfw_cell_is_integer(size))
            sum.bytes += (pfw_wide)size * (int64_t)(batch->weights ? batch->weights[row] : 1);
    }
    *total = sum;
}

/* A batch is of one series, and so of one category. */
static pfw_status mark_gpu_work(const adder *self, pfw_batch *batch, const pfw_vector *cats,
                                pfw_stack_total *total, pfw_error *error)
{
    pfw_bytes cat;

    if (!self->has_launches || !pfw_cell_is_text(*cats->cells))
        return PFW_OK;
    PFW_TRY(cats->texts->fetch(cats->texts, cats->cells, 1, &cat, batch->scratch, error));
    total->is_gpu_work = pfw_gpu_part_of(cat) == PFW_GPU_WORK;
    return PFW_OK;
}

/* With the lock held. NULL if memory is short. */
static pfw_stack_total *add_to_stack(adder *self, const pfw_text_list *texts, pfw_cell stack,
                                     const pfw_stack_total *more)
{
    self->stacks = pfw_stacks_of(texts);
    if (!self->totals && !(self->totals = calloc(texts->count, sizeof *self->totals)))
        return NULL;

    pfw_stack_total *total = &self->totals[pfw_text_number(stack)];

    total->count += more->count;
    total->total_ns += more->total_ns;
    total->self_ns += more->self_ns;
    total->bytes += more->bytes;
    total->has_bytes |= more->has_bytes;
    total->is_gpu_work = more->is_gpu_work;
    return total;
}

/* That of all the part's events, or else missing. */
static pfw_cell stack_of(const pfw_part *part)
{
    const pfw_column_summary *column = pfw_part_derived(part, &part->fields[STACK]);
    pfw_cell stack;

    return column && pfw_column_is_constant(column, &stack) ? stack : PFW_MISSING;
}

static pfw_need need(pfw_operator *base, const pfw_part *part)
{
    const pfw_time_axis *axis = ((adder *)base)->axis;

    return axis && pfw_cell_is_text(stack_of(part)) &&
                   pfw_time_axis_uncut(axis, part->entry->ts.least).end_ns > part->entry->last_end
               ? PFW_NEEDS_SUMMARY
               : PFW_NEEDS_ROWS;
}

static pfw_status take_summary(pfw_operator *base, unsigned worker, const pfw_part *part,
                               pfw_error *error)
{
    adder *self = (adder *)base;
    pfw_cell cat = part->series->cells[PFW_FIELD_CAT];
    const pfw_stack_total sum = {
        part->entry->calls, part->entry->dur_sum, .bytes = part->entry->size_sum,
        .has_bytes = part->series->flags & PFW_SERIES_HAS_SIZE,
        .is_gpu_work =
            self->has_launches &&
            pfw_gpu_part_of_cell(pfw_run_texts(base->execution->run), cat) == PFW_GPU_WORK};

    (void)worker;
    pthread_mutex_lock(&self->lock);
    bool has_room = add_to_stack(self, pfw_part_derived_texts(part, &part->fields[STACK]),
                                 stack_of(part), &sum);
    pthread_mutex_unlock(&self->lock);
    return has_room ? PFW_OK : pfw_fail_memory(error);
}

static pfw_status push(pfw_operator *base, const pfw_task *task, pfw_batch *batch, pfw_error *error)
{
    adder *self = (adder *)base;
    pfw_vector vectors[COLUMNS];
    pfw_stack_total shared = {0};

    (void)task;
    for (size_t column = 0; column < COLUMNS; column++)
        PFW_TRY(pfw_batch_vector(batch, column, &vectors[column], error));

    const pfw_vector *stacks = &vectors[STACK];
    if (stacks->kinds != PFW_CELLS_TEXTS)
        return pfw_fail(error, PFW_DAMAGED, "the index lacks an event's stack");
    if (stacks->is_constant)
        add_rows(self, batch, vectors, 0, batch->count, &shared);

    PFW_TRY(mark_gpu_work(self, batch, &vectors[CAT], &shared, error));

    pthread_mutex_lock(&self->lock);
    const pfw_stack_total *first = add_to_stack(self, stacks->texts, *stacks->cells, &shared);

    for (size_t row = 0; self->totals && !stacks->is_constant && row < batch->count; row++) {
        pfw_stack_total *total = &self->totals[pfw_text_number(stacks->cells[row])];

        add_rows(self, batch, vectors, row, row + 1, total);
        total->is_gpu_work = shared.is_gpu_work;
    }
    pthread_mutex_unlock(&self->lock);
    return first ? PFW_OK : pfw_fail_memory(error);
}

static void close_adder(pfw_operator *base)
{
    (void)base;
}

static pfw_status open_adder(void *context, const pfw_execution *execution, pfw_schema input,
                             pfw_operator **opened, pfw_error *error)
{
    static const pfw_operator_methods methods = {push, .close = close_adder, .need = need,
                                                 .take_summary = take_summary};
    adder *self = context;

    (void)input;
    (void)error;
    free(self->totals);
    *self = (adder){{&methods, execution, .takes_weights = true},
                    .lock = PTHREAD_MUTEX_INITIALIZER,
                    .has_launches = self->has_launches,
                    .axis = self->axis};
    *opened = &self->base;
    return PFW_OK;
}

/* PFW_NO_ID if there is no such stack. The numbers are keyed by pfw_stack. */
static uint32_t find_stack(const pfw_stacks *stacks, const pfw_dictionary *numbers, pfw_bytes text)
{
    pfw_stack stack = {.parent = PFW_NO_ID};

    for (;;) {
        const char *end = memchr(text.data, ';', text.length);
        pfw_bytes name = {text.data, end ? (size_t)(end - text.data) : text.length};

        stack.name = pfw_dictionary_find(&stacks->names, name);
        stack.parent =
            pfw_dictionary_find(numbers, (pfw_bytes){(const char *)&stack, sizeof stack});
        if (!end || stack.parent == PFW_NO_ID)
            return stack.parent;
        text = pfw_bytes_after(text, name.length + 1);
    }
}

static bool subtract_outside(pfw_reporter *reporter, const adder *self, const pfw_table *outside)
{
    const pfw_stacks *stacks = self->stacks;
    pfw_dictionary numbers = {.borrows = true};
    bool has_room = true;

    for (size_t at = 0; has_room && at < stacks->stacks.count; at++)
        has_room = pfw_dictionary_add(&numbers, (pfw_bytes){(const char *)&stacks->stacks.items[at],
                                                            sizeof(pfw_stack)}) != PFW_NO_ID;
    for (size_t row = 0; has_room && row < outside->row_count; row++) {
        uint32_t number =
            find_stack(stacks, &numbers,
                       pfw_texts_get(outside->texts, pfw_cell_at(outside, PFW_OUTSIDE_STACK, row)));

        if (number == PFW_NO_ID)
            continue;
        pfw_stack_total *total = &self->totals[number];

        total->total_ns -= pfw_reporter_wide(reporter, pfw_cell_at(outside, PFW_OUTSIDE_DUR, row));
        total->self_ns -= pfw_reporter_wide(reporter, pfw_cell_at(outside, PFW_OUTSIDE_SELF, row));
        total->bytes -= pfw_reporter_wide(reporter, pfw_cell_at(outside, PFW_OUTSIDE_SIZE, row));
    }
    pfw_dictionary_free(&numbers);
    return has_room;
}

static pfw_status total_stacks(pfw_reporter *reporter, const pfw_selection *selection, adder *self,
                               pfw_error *error)
{
    const char *const columns[COLUMNS] = {"stack", "dur", self->axis ? "ts" : "self", "size",
                                          "cat"};
    const pfw_expression *single = NULL;
    pfw_table *outside = NULL;
    pfw_clip clip = {0};

    self->has_launches = pfw_run_gpu_content(reporter->run).has_launches;
    if (!self->axis)
        PFW_TRY(pfw_clip_start(reporter, &clip, error));
    if (clip.cuts_events)
        PFW_TRY(pfw_clip_outside(reporter, &clip, selection, &outside, error));
    PFW_TRY(pfw_reporter_keep_single(reporter, selection, &single, error));

    pfw_plan *plan = pfw_plan_open(selection);

    if (single)
        pfw_plan_filter(plan, single);
    pfw_plan_filter(plan, pfw_expr_between(pfw_plan_builder(plan), "dur", 0, INT64_MAX));
    for (size_t column = 0; column < COLUMNS; column++)
        pfw_plan_project(plan, columns[column]);
    pfw_plan_apply(plan, open_adder, self);
    PFW_TRY(pfw_reporter_stream(reporter, plan, NULL, NULL, error));

    if (self->totals && outside && !subtract_outside(reporter, self, outside))
        return pfw_fail_memory(error);
    return PFW_OK;
}

pfw_status pfw_stack_totals_find(pfw_reporter *reporter, const pfw_selection *selection,
                                 bool skips_self, pfw_stack_totals *totals, pfw_error *error)
{
    pfw_time_axis axis;
    adder self = {.axis = skips_self ? &axis : NULL};
    pfw_status status = pfw_time_axis_start(&axis, pfw_run_describe(reporter->run), selection)
                            ? total_stacks(reporter, selection, &self, error)
                            : pfw_fail_memory(error);

    *totals = (pfw_stack_totals){self.totals ? self.stacks : NULL, self.totals};
    free(axis.windows.items);
    return status;
}
