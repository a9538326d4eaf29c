#include "report/call_tree.h"

#include "base/texts.h"
#include "context/stacks.h"
#include "expr/selection.h"

enum {
    STACK,
    DUR,
    SELF,
    COLUMNS
};

typedef struct {
    uint64_t count;
    pfw_wide total_ns;
    pfw_wide self_ns;
    pfw_wide below_ns; /* the totals of its children */
    bool is_used;      /* by a selected event, or as its ancestor */
    uint32_t node;
} stack_total;

/* The operator that adds up events by the number of their stack. A plan's own groups would spell
 * every stack, and those of a deep trace can be far larger than the trace. */
typedef struct {
    pfw_operator base;
    pthread_mutex_t lock; /* of the rest */
    const pfw_stacks *stacks;
    stack_total *totals;
} adder;

static void add_rows(const pfw_batch *batch, const pfw_vector *vectors, size_t first, size_t end,
                     stack_total *total)
{
    stack_total sum = *total;

    for (size_t row = first; row < end; row++) {
        uint64_t events = batch->weights ? batch->weights[row] : 1;

        sum.count += events;
        sum.total_ns += (pfw_wide)pfw_vector_cell(&vectors[DUR], row) * (int64_t)events;
        sum.self_ns += (pfw_wide)pfw_vector_cell(&vectors[SELF], row) * (int64_t)events;
    }
    *total = sum;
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
        add_rows(batch, vectors, 0, batch->count, &shared);

    pthread_mutex_lock(&self->lock);
    self->stacks = pfw_stacks_of(stacks->texts);
    if (!self->totals)
        self->totals = calloc(stacks->texts->count, sizeof *self->totals);
    for (size_t row = 0; self->totals && !stacks->is_constant && row < batch->count; row++)
        add_rows(batch, vectors, row, row + 1, &self->totals[pfw_text_number(stacks->cells[row])]);

    stack_total *first = self->totals ? &self->totals[pfw_text_number(*stacks->cells)] : NULL;
    if (first) {
        first->count += shared.count;
        first->total_ns += shared.total_ns;
        first->self_ns += shared.self_ns;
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
    static const pfw_operator_methods methods = {push, .close = close_adder};
    adder *self = context;

    (void)input;
    (void)error;
    free(self->totals);
    *self =
        (adder){{&methods, execution, .takes_weights = true}, .lock = PTHREAD_MUTEX_INITIALIZER};
    *opened = &self->base;
    return PFW_OK;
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
        if (parent != PFW_NO_ID) {
            self->totals[parent].is_used |= total->is_used;
            self->totals[parent].below_ns += total->total_ns;
        }
    }
}

static bool add_node(const adder *self, pfw_texts *texts, size_t at, pfw_tree *tree)
{
    pfw_stack stack = self->stacks->stacks.items[at];
    stack_total *total = &self->totals[at];
    uint32_t parent = stack.parent == PFW_NO_ID ? 0 : self->totals[stack.parent].node;
    pfw_tree_node *outer = &tree->nodes.items[parent];

    if (outer->depth == PFW_MAX_DEPTH) {
        total->node = parent;
        outer->self_ns += total->self_ns;
        tree->too_deep += total->count;
        return true;
    }

    pfw_tree_node node = {pfw_texts_add(texts, self->stacks->names.keys.items[stack.name]),
                          parent,
                          outer->depth + 1,
                          total->count,
                          total->total_ns,
                          total->self_ns};

    total->node = (uint32_t)tree->nodes.count;
    return node.name != PFW_MISSING && PFW_PUSH(tree->nodes, node);
}

pfw_status pfw_tree_build(pfw_reporter *reporter, const pfw_expression *test, pfw_tree *tree,
                          pfw_error *error)
{
    static const char *const columns[COLUMNS] = {"stack", "dur", "self"};
    pfw_plan *plan = pfw_reporter_plan(reporter, test);
    adder self = {0};
    size_t settings;

    pfw_plan_filter(plan, pfw_expr_between(pfw_plan_builder(plan), "dur", 0, INT64_MAX));
    for (size_t column = 0; column < COLUMNS; column++)
        pfw_plan_project(plan, columns[column]);
    pfw_plan_apply(plan, open_adder, &self);

    pfw_status status = pfw_reporter_stream(reporter, plan, NULL, NULL, error);
    bool has_room = PFW_PUSH(tree->nodes, (pfw_tree_node){0});

    if (status == PFW_OK && self.totals) {
        pfw_selection_settings(reporter->options->selection, &settings);
        add_to_ancestors(&self, settings > 0);
        for (size_t at = 0; has_room && at < self.stacks->stacks.count; at++)
            has_room = !self.totals[at].is_used || add_node(&self, reporter->texts, at, tree);
    }
    free(self.totals);
    return status != PFW_OK || has_room ? status : pfw_fail_memory(error);
}
