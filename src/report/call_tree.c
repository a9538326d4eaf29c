#include "report/call_tree.h"

#include "base/texts.h"
#include "context/launches.h"
#include "context/stacks.h"
#include "expr/selection.h"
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

enum {
    MOST_CALLER_NODES = 1 << 21 /* each selected stack may add as many as it is deep */
};

typedef struct {
    uint64_t count;
    pfw_wide total_ns;
    pfw_wide self_ns;
    pfw_wide below_ns; /* the totals of its children */
    pfw_wide bytes;
    pfw_wide below_bytes;
    bool has_bytes;
    bool is_gpu_work;
    bool is_used; /* by a selected event, or as its ancestor */
    uint32_t node;
} stack_total;

/* The operator that adds up events by the number of their stack. A plan's own groups would spell
 * every stack, and those of a deep trace can be far larger than the trace. */
typedef struct {
    pfw_operator base;
    pthread_mutex_t lock; /* of the next two */
    const pfw_stacks *stacks;
    stack_total *totals;
    bool has_launches;
    const pfw_time_axis *axis; /* if self is skipped; the events are then clipped one by one */
} adder;

static void add_clipped(const pfw_time_axis *axis, const pfw_vector *vectors, size_t row,
                        int64_t events, stack_total *sum)
{
    const pfw_intervals *windows = &axis->windows;
    int64_t begin_ns = pfw_vector_cell(&vectors[SELF], row);
    int64_t dur_ns = pfw_vector_cell(&vectors[DUR], row);
    int64_t end_ns = pfw_time_clamp((pfw_wide)begin_ns + dur_ns);
    pfw_cell size = pfw_vector_cell(&vectors[SIZE], row);
    int64_t inside_ns = 0;

    for (const pfw_interval *at = windows->items; at < windows->items + windows->count; at++)
        if (at->begin_ns < end_ns && begin_ns < at->end_ns)
            inside_ns += PFW_MIN(end_ns, at->end_ns) - PFW_MAX(begin_ns, at->begin_ns);
    sum->count += (uint64_t)events;
    sum->total_ns += (pfw_wide)inside_ns * events;
    sum->has_bytes |= pfw_cell_is_integer(size);
    if (pfw_cell_is_integer(size))
        sum->bytes += (inside_ns == dur_ns ? size : (pfw_wide)size * inside_ns / dur_ns) * events;
}

static void add_rows(const adder *self, const pfw_batch *batch, const pfw_vector *vectors,
                     size_t first, size_t end, stack_total *total)
{
    for (size_t row = first; self->axis && row < end; row++)
        add_clipped(self->axis, vectors, row, batch->weights ? (int64_t)batch->weights[row] : 1,
                    total);
    if (self->axis)
        return;

    stack_total sum = *total;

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
                                stack_total *total, pfw_error *error)
{
    pfw_bytes cat;

    if (!self->has_launches || !pfw_cell_is_text(*cats->cells))
        return PFW_OK;
    PFW_TRY(cats->texts->fetch(cats->texts, cats->cells, 1, &cat, batch->scratch, error));
    total->is_gpu_work = pfw_gpu_part_of(cat) == PFW_GPU_WORK;
    return PFW_OK;
}

/* With the lock held. NULL if memory is short. */
static stack_total *add_to_stack(adder *self, const pfw_text_list *texts, pfw_cell stack,
                                 const stack_total *more)
{
    self->stacks = pfw_stacks_of(texts);
    if (!self->totals && !(self->totals = calloc(texts->count, sizeof *self->totals)))
        return NULL;

    stack_total *total = &self->totals[pfw_text_number(stack)];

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
    const stack_total sum = {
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
    stack_total shared = {0};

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
    const stack_total *first = add_to_stack(self, stacks->texts, *stacks->cells, &shared);

    for (size_t row = 0; self->totals && !stacks->is_constant && row < batch->count; row++) {
        stack_total *total = &self->totals[pfw_text_number(stacks->cells[row])];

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
        stack_total *total = &self->totals[number];

        total->total_ns -= pfw_reporter_wide(reporter, pfw_cell_at(outside, PFW_OUTSIDE_DUR, row));
        total->self_ns -= pfw_reporter_wide(reporter, pfw_cell_at(outside, PFW_OUTSIDE_SELF, row));
        total->bytes -= pfw_reporter_wide(reporter, pfw_cell_at(outside, PFW_OUTSIDE_SIZE, row));
    }
    pfw_dictionary_free(&numbers);
    return has_room;
}

/* Children come after their parents, so one pass backwards reaches every ancestor. */
static void add_to_ancestors(const adder *self, bool is_selected)
{
    for (size_t at = self->stacks->stacks.count; at-- > 0;) {
        stack_total *total = &self->totals[at];
        uint32_t parent = self->stacks->stacks.items[at].parent;

        total->is_used |= total->count > 0;
        if (is_selected || !total->count)
            total->total_ns = PFW_MAX(total->total_ns, total->below_ns);
        total->bytes = PFW_MAX(total->bytes, total->below_bytes);
        if (parent != PFW_NO_ID) {
            self->totals[parent].has_bytes |= total->has_bytes;
            self->totals[parent].below_bytes += total->bytes;
            self->totals[parent].is_used |= total->is_used;
            self->totals[parent].below_ns += total->total_ns;
        }
    }
}

/* PFW_MISSING if memory is short. */
static pfw_cell name_of(const adder *self, pfw_reporter *reporter, uint32_t stack)
{
    pfw_bytes name = self->stacks->names.keys.items[self->stacks->stacks.items[stack].name];
    pfw_buffer shorter = {0};

    if (pfw_names_profiler_step(name))
        return pfw_reporter_text(reporter, PFW_PROFILER_STEP "N");
    if (!self->totals[stack].is_gpu_work || !reporter->options->for_people)
        return pfw_texts_add(reporter->texts, name);
    pfw_kernel_name_shorten(&shorter, name);
    return pfw_reporter_text(reporter, pfw_reporter_keep(reporter, &shorter));
}

/* Adds to the child of that name, which may be new. The numbers of the nodes after the root are
 * keyed by their parent and name. 0 if memory is short. */
static uint32_t add_to_child(pfw_tree *tree, pfw_dictionary *numbers, uint32_t parent,
                             pfw_cell name, const stack_total *total)
{
    pfw_cell key[] = {parent, name};
    uint32_t number = name == PFW_MISSING ? PFW_NO_ID : pfw_number_cells(numbers, key, 2);
    pfw_tree_node added = {name, parent, .depth = tree->nodes.items[parent].depth + 1};

    if (number == PFW_NO_ID || (number + 1 == tree->nodes.count && !PFW_PUSH(tree->nodes, added)))
        return 0;

    pfw_tree_node *node = &tree->nodes.items[number + 1];

    node->count += total->count;
    node->total_ns += total->total_ns;
    node->bytes += total->bytes;
    node->has_bytes |= total->has_bytes;
    return number + 1;
}

static bool add_callee(const adder *self, pfw_reporter *reporter, uint32_t stack,
                       pfw_dictionary *numbers, pfw_tree *tree)
{
    uint32_t outer = self->stacks->stacks.items[stack].parent;
    stack_total *total = &self->totals[stack];

    total->node = outer == PFW_NO_ID ? 0 : self->totals[outer].node;
    if (tree->nodes.items[total->node].depth == PFW_MAX_DEPTH)
        tree->too_deep += total->count;
    else
        total->node =
            add_to_child(tree, numbers, total->node, name_of(self, reporter, stack), total);
    tree->nodes.items[total->node].self_ns += total->self_ns;
    return total->node;
}

static void choose_processor(const adder *self, pfw_tree_kind kind, pfw_tree *tree)
{
    size_t count = self->stacks->stacks.count;
    bool has_events[2] = {0}; /* by is_gpu_work */

    for (size_t at = 0; at < count; at++)
        has_events[self->totals[at].is_gpu_work] |= self->totals[at].count > 0;
    tree->is_of_gpu_work = kind == PFW_TREE_OF_GPU_WORK || !has_events[false];
    tree->leaves_out_gpu_work = has_events[true] && !tree->is_of_gpu_work;
    for (size_t at = 0; at < count; at++)
        if (self->totals[at].is_gpu_work != tree->is_of_gpu_work)
            self->totals[at] = (stack_total){0};
}

static bool add_callees(const adder *self, pfw_reporter *reporter, const pfw_selection *selection,
                        pfw_tree_kind kind, pfw_tree *tree)
{
    pfw_dictionary numbers = {0};
    bool has_room = true;
    size_t settings;

    pfw_selection_settings(selection, &settings);
    choose_processor(self, kind, tree);
    add_to_ancestors(self, settings > 0);
    for (uint32_t at = 0; has_room && at < self->stacks->stacks.count; at++)
        has_room = !self->totals[at].is_used || add_callee(self, reporter, at, &numbers, tree);
    pfw_dictionary_free(&numbers);
    return has_room;
}

/* Adds a stack's events to a node for each of its names, innermost first. */
static bool add_reversed(const adder *self, pfw_reporter *reporter, uint32_t stack,
                         pfw_dictionary *numbers, pfw_tree *tree)
{
    const stack_total *total = &self->totals[stack];
    uint32_t id = 0;

    for (uint32_t depth = 1; stack != PFW_NO_ID && depth <= PFW_MAX_DEPTH; depth++) {
        id = add_to_child(tree, numbers, id, name_of(self, reporter, stack), total);
        if (!id)
            return false;
        stack = self->stacks->stacks.items[stack].parent;
    }
    tree->nodes.items[id].self_ns += total->total_ns;
    return true;
}

static pfw_status add_callers(const adder *self, pfw_reporter *reporter, pfw_tree *tree,
                              pfw_error *error)
{
    pfw_dictionary numbers = {0};
    pfw_status status = PFW_OK;

    for (uint32_t at = 0; status == PFW_OK && at < self->stacks->stacks.count; at++) {
        if (self->totals[at].count > 0 && !add_reversed(self, reporter, at, &numbers, tree))
            status = pfw_fail_memory(error);
        else if (tree->nodes.count > MOST_CALLER_NODES)
            status = pfw_fail(error, PFW_BAD_INPUT,
                              "the callers make over 2 million paths; name fewer events");
    }
    pfw_dictionary_free(&numbers);
    return status;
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

pfw_status pfw_tree_build(pfw_reporter *reporter, const pfw_selection *selection,
                          pfw_tree_kind kind, pfw_tree *tree, pfw_error *error)
{
    pfw_time_axis axis;
    adder self = {.axis = tree->skips_self ? &axis : NULL};
    pfw_status status = pfw_time_axis_start(&axis, pfw_run_describe(reporter->run), selection) &&
                                PFW_PUSH(tree->nodes, (pfw_tree_node){0})
                            ? total_stacks(reporter, selection, &self, error)
                            : pfw_fail_memory(error);

    if (status == PFW_OK && self.totals) {
        if (kind == PFW_TREE_OF_CALLERS)
            status = add_callers(&self, reporter, tree, error);
        else if (!add_callees(&self, reporter, selection, kind, tree))
            status = pfw_fail_memory(error);
    }
    free(self.totals);
    free(axis.windows.items);
    return status;
}
