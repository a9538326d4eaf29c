#include "report/call_tree.h"

#include "base/texts.h"
#include "expr/selection.h"
#include "report/stack_totals.h"
#include "trace/gpu.h"

/* The span with which PyTorch's profiler covers a whole profile, on a track of its own. */
#define PROFILER_SPAN "PyTorch Profiler ("

enum {
    MOST_CALLER_NODES = 1 << 21 /* each selected stack may add as many as it is deep */
};

/* A stack, as a tree of callees has it. */
typedef struct {
    pfw_stack_total total;
    pfw_wide below_ns; /* the totals of its children */
    pfw_wide below_bytes;
    bool is_used; /* by a selected event, or as its ancestor */
    uint32_t node;
} callee;

typedef struct {
    pfw_reporter *reporter;
    const pfw_stack_totals *totals;
    pfw_tree *tree;
    pfw_dictionary numbers; /* of the nodes after the root, by their parent and name */
} builder;

static const pfw_stack *stack_at(const pfw_stack_totals *totals, size_t stack)
{
    return &totals->stacks->stacks.items[stack];
}

static pfw_bytes last_name(const pfw_stack_totals *totals, size_t stack)
{
    return totals->stacks->names.keys.items[stack_at(totals, stack)->name];
}

/* PFW_MISSING if memory is short. */
static pfw_cell name_of(const builder *self, uint32_t stack)
{
    pfw_reporter *reporter = self->reporter;
    pfw_bytes name = last_name(self->totals, stack);
    pfw_buffer shorter = {0};

    if (pfw_names_profiler_step(name))
        return pfw_reporter_text(reporter, PFW_PROFILER_STEP "N");
    if (!self->totals->items[stack].is_gpu_work || !reporter->options->for_people)
        return pfw_texts_add(reporter->texts, name);
    pfw_kernel_name_shorten(&shorter, name);
    return pfw_reporter_text(reporter, pfw_reporter_keep(reporter, &shorter));
}

/* Adds to the child with the stack's last name, which may be new. 0 if memory is short. */
static uint32_t add_to_child(builder *self, uint32_t parent, uint32_t stack,
                             const pfw_stack_total *total)
{
    pfw_tree *tree = self->tree;
    pfw_cell name = name_of(self, stack);
    pfw_cell key[] = {parent, name};
    uint32_t number = name == PFW_MISSING ? PFW_NO_ID : pfw_number_cells(&self->numbers, key, 2);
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

typedef enum {
    OF_CPU,
    OF_GPU,
    OF_PROFILER,
    ORIGINS
} origin;

static origin origin_of(const pfw_stack_totals *totals, size_t stack)
{
    if (totals->items[stack].is_gpu_work)
        return OF_GPU;
    return pfw_bytes_starts_with(last_name(totals, stack), PROFILER_SPAN) ? OF_PROFILER : OF_CPU;
}

/* The first that has a selected event. */
static origin choose_origin(const builder *self, pfw_tree_kind kind)
{
    bool has_events[ORIGINS] = {0};
    origin chosen = kind == PFW_TREE_OF_GPU_WORK ? OF_GPU : OF_CPU;

    for (size_t at = 0; at < self->totals->stacks->stacks.count; at++)
        has_events[origin_of(self->totals, at)] |= self->totals->items[at].count > 0;
    if (chosen == OF_CPU && !has_events[OF_CPU])
        chosen = has_events[OF_GPU] ? OF_GPU : OF_PROFILER;
    self->tree->is_of_gpu_work = chosen == OF_GPU;
    self->tree->leaves_out_gpu_work = has_events[OF_GPU] && chosen != OF_GPU;
    return chosen;
}

/* Children come after their parents, so one pass backwards reaches every ancestor. */
static void add_to_ancestors(const pfw_stack_totals *totals, callee *callees, bool is_selected)
{
    for (size_t at = totals->stacks->stacks.count; at-- > 0;) {
        callee *own = &callees[at];
        uint32_t parent = stack_at(totals, at)->parent;

        own->is_used |= own->total.count > 0;
        if (is_selected || !own->total.count)
            own->total.total_ns = PFW_MAX(own->total.total_ns, own->below_ns);
        own->total.bytes = PFW_MAX(own->total.bytes, own->below_bytes);
        if (parent != PFW_NO_ID) {
            callees[parent].total.has_bytes |= own->total.has_bytes;
            callees[parent].below_bytes += own->total.bytes;
            callees[parent].is_used |= own->is_used;
            callees[parent].below_ns += own->total.total_ns;
        }
    }
}

static bool add_callee(builder *self, callee *callees, uint32_t stack)
{
    pfw_tree *tree = self->tree;
    uint32_t outer = stack_at(self->totals, stack)->parent;
    callee *own = &callees[stack];

    own->node = outer == PFW_NO_ID ? 0 : callees[outer].node;
    if (tree->nodes.items[own->node].depth == PFW_MAX_DEPTH)
        tree->too_deep += own->total.count;
    else
        own->node = add_to_child(self, own->node, stack, &own->total);
    tree->nodes.items[own->node].self_ns += own->total.self_ns;
    return own->node;
}

static pfw_status add_callees(builder *self, const pfw_selection *selection, pfw_tree_kind kind,
                              pfw_error *error)
{
    size_t count = self->totals->stacks->stacks.count;
    callee *callees = calloc(count, sizeof *callees);
    origin chosen = choose_origin(self, kind);
    bool has_room = true;
    size_t settings;

    if (!callees)
        return pfw_fail_memory(error);
    for (size_t at = 0; at < count; at++)
        if (origin_of(self->totals, at) == chosen)
            callees[at].total = self->totals->items[at];
    pfw_selection_settings(selection, &settings);
    add_to_ancestors(self->totals, callees, settings > 0);
    for (uint32_t at = 0; has_room && at < count; at++)
        has_room = !callees[at].is_used || add_callee(self, callees, at);
    free(callees);
    return has_room ? PFW_OK : pfw_fail_memory(error);
}

/* Adds a stack's events to a node for each of its names, innermost first. */
static bool add_reversed(builder *self, uint32_t stack)
{
    const pfw_stack_total *total = &self->totals->items[stack];
    uint32_t id = 0;

    for (uint32_t depth = 1; stack != PFW_NO_ID && depth <= PFW_MAX_DEPTH; depth++) {
        id = add_to_child(self, id, stack, total);
        if (!id)
            return false;
        stack = stack_at(self->totals, stack)->parent;
    }
    self->tree->nodes.items[id].self_ns += total->total_ns;
    return true;
}

static pfw_status add_callers(builder *self, pfw_error *error)
{
    for (uint32_t at = 0; at < self->totals->stacks->stacks.count; at++) {
        if (self->totals->items[at].count > 0 && !add_reversed(self, at))
            return pfw_fail_memory(error);
        if (self->tree->nodes.count > MOST_CALLER_NODES)
            return pfw_fail(error, PFW_BAD_INPUT,
                            "the callers make over 2 million paths; name fewer events");
    }
    return PFW_OK;
}

static pfw_status build(builder self, const pfw_selection *selection, pfw_tree_kind kind,
                        pfw_error *error)
{
    if (!PFW_PUSH(self.tree->nodes, (pfw_tree_node){0}))
        return pfw_fail_memory(error);
    if (!self.totals->items)
        return PFW_OK;

    pfw_status status = kind == PFW_TREE_OF_CALLERS ? add_callers(&self, error)
                                                    : add_callees(&self, selection, kind, error);

    pfw_dictionary_free(&self.numbers);
    return status;
}

pfw_status pfw_tree_build(pfw_reporter *reporter, const pfw_selection *selection,
                          pfw_tree_kind kind, pfw_tree *tree, pfw_error *error)
{
    pfw_stack_totals totals;
    pfw_status status =
        pfw_stack_totals_find(reporter, selection, tree->skips_self, &totals, error);

    if (status == PFW_OK)
        status = build((builder){reporter, &totals, .tree = tree}, selection, kind, error);
    if (status == PFW_OK && tree->leaves_out_gpu_work && tree->gpu_tree)
        status = build((builder){reporter, &totals, .tree = tree->gpu_tree}, selection,
                       PFW_TREE_OF_GPU_WORK, error);
    free(totals.items);
    return status;
}
