#include "report/call_tree.h"

#include "exec/nest_batch.h"
#include "exec/run_table.h"
#include "report/windows.h"

enum {
    RECENT_BITS = 10
};

typedef struct {
    pfw_slices slices; /* of the current window */
    pfw_frames frames; /* each with the id of its node */
} thread;

/* The operator that gathers a window's slices by thread, and the tree that they then go into. */
typedef struct {
    pfw_operator base;
    pfw_schema input;
    pfw_tree *tree;
    pfw_dictionary thread_ids;
    PFW_ARRAY(thread) threads;
    pfw_dictionary node_ids; /* by parent and name */
    uint32_t recent[1 << RECENT_BITS];
} tree_builder;

static bool gather(tree_builder *self, const pfw_slice_batch *loaded)
{
    for (size_t first = 0, end; first < loaded->batch->count; first = end) {
        pfw_thread key;

        end = pfw_slice_batch_thread(loaded, first, &key);

        uint32_t id = pfw_dictionary_add(&self->thread_ids, pfw_thread_key(&key));

        if (id == PFW_NO_ID || !PFW_EXTEND(self->threads, (size_t)id + 1))
            return false;

        pfw_slices *slices = &self->threads.items[id].slices;

        if (!PFW_RESERVE(*slices, slices->count + end - first))
            return false;
        memcpy(slices->items + slices->count, loaded->slices + first,
               (end - first) * sizeof(pfw_slice));
        slices->count += end - first;
    }
    return true;
}

static pfw_status push(pfw_operator *base, const pfw_task *task, pfw_batch *batch, pfw_error *error)
{
    tree_builder *self = (tree_builder *)base;
    pfw_slice_batch loaded;

    PFW_TRY(pfw_slice_batch_load(batch, self->input, &loaded, error));
    PFW_TRY(pfw_gate_enter(task, 0));
    if (!gather(self, &loaded))
        return pfw_fail_memory(error);
    pfw_gate_leave(task, 0);
    return PFW_OK;
}

static uint32_t child_of(tree_builder *self, uint32_t parent, pfw_cell name)
{
    pfw_tree *tree = self->tree;
    uint64_t hash = pfw_scatter((uint64_t)name + ((uint64_t)parent << 24));
    uint32_t *recent = &self->recent[hash >> (64 - RECENT_BITS)];

    if (tree->nodes.items[*recent].name == name && tree->nodes.items[*recent].parent == parent)
        return *recent;

    uint32_t id = pfw_number_cells(&self->node_ids, (pfw_cell[]){parent, name}, 2);

    if (id == PFW_NO_ID ||
        (id + 1 == tree->nodes.count &&
         !PFW_PUSH(tree->nodes, (pfw_tree_node){.name = name, .parent = parent})))
        return PFW_NO_ID;
    *recent = id + 1;
    return *recent;
}

/* Most slices are over before the next starts, and need no frame. */
static bool add_slice(tree_builder *self, pfw_frames *frames, const pfw_slice *slice, bool is_last)
{
    pfw_nesting nesting = pfw_frames_locate(frames, slice);

    if (nesting.depth == PFW_MAX_DEPTH) {
        self->tree->too_deep++;
        return true;
    }

    uint32_t parent = nesting.depth > 0 ? frames->items[nesting.depth - 1].id : 0;
    uint32_t id = child_of(self, parent, PFW_FIRST_TEXT + slice->name);
    pfw_tree_node *nodes = self->tree->nodes.items;

    if (id == PFW_NO_ID)
        return false;
    nodes[id].count++;
    nodes[id].total_ns += nesting.end_ns - slice->start_ns;
    nodes[id].self_ns += nesting.end_ns - slice->start_ns;
    nodes[parent].self_ns -= nesting.covers_ns;
    return (!is_last && slice[1].start_ns >= slice->end_ns) ||
           pfw_frames_enter(frames, slice, nesting, id);
}

/* Only once a window is whole, since a try that fails is made again. */
static bool add_window(tree_builder *self)
{
    for (size_t id = 0; id < self->threads.count; id++) {
        thread *owner = &self->threads.items[id];

        /* A thread that has ended must not keep its memory through all later windows. */
        if (owner->slices.count == 0) {
            free(owner->slices.items);
            owner->slices = (pfw_slices){0};
        }
        if (!pfw_slices_sort(&owner->slices))
            return false;
        for (size_t at = 0; at < owner->slices.count; at++)
            if (!add_slice(self, &owner->frames, &owner->slices.items[at],
                           at + 1 == owner->slices.count))
                return false;
    }
    return true;
}

static void close_window(pfw_operator *base)
{
    (void)base;
}

static pfw_status open_window(void *context, const pfw_execution *execution, pfw_schema input,
                              pfw_operator **opened, pfw_error *error)
{
    static const pfw_operator_methods methods = {push, .close = close_window};
    tree_builder *self = context;

    (void)error;
    self->base = (pfw_operator){&methods, execution, .wants_order = true};
    self->input = input;
    for (size_t id = 0; id < self->threads.count; id++)
        self->threads.items[id].slices.count = 0;
    *opened = &self->base;
    return PFW_OK;
}

static pfw_status add_windows(pfw_reporter *reporter, const pfw_expression *test,
                              const pfw_table *argument_keys, tree_builder *self, pfw_error *error)
{
    pfw_windows windows;

    PFW_TRY(pfw_windows_cut(reporter, &windows, error));
    for (size_t at = 0; at < windows.count; at++) {
        pfw_plan *plan = pfw_reporter_plan(reporter, test);
        pfw_builder *tests = pfw_plan_builder(plan);

        pfw_plan_filter(plan, pfw_expr_between(tests, "dur", 0, INT64_MAX));
        if (windows.count > 1)
            pfw_plan_filter(plan, pfw_expr_between(tests, "ts", windows.edges_ns[at],
                                                   windows.edges_ns[at + 1] - 1));
        pfw_plan_project_slices(plan, argument_keys);
        pfw_plan_apply(plan, open_window, self);
        PFW_TRY(pfw_reporter_stream(reporter, plan, NULL, NULL, error));
        if (!add_window(self))
            return pfw_fail_memory(error);
    }
    return PFW_OK;
}

pfw_status pfw_tree_build(pfw_reporter *reporter, const pfw_expression *test, pfw_tree *tree,
                          pfw_error *error)
{
    tree_builder self = {.tree = tree};
    pfw_table *argument_keys;

    if (!PFW_PUSH(tree->nodes, (pfw_tree_node){0}))
        return pfw_fail_memory(error);
    PFW_TRY(pfw_run_table(reporter->run, pfw_run_argument_keys, &argument_keys, error));

    pfw_status status = add_windows(reporter, test, argument_keys, &self, error);

    for (size_t id = 0; id < self.threads.count; id++) {
        free(self.threads.items[id].slices.items);
        free(self.threads.items[id].frames.items);
    }
    free(self.threads.items);
    pfw_dictionary_free(&self.thread_ids);
    pfw_dictionary_free(&self.node_ids);
    pfw_table_close(argument_keys);
    return status;
}
