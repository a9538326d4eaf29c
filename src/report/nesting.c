#include "report/nesting.h"

#include "report/windows.h"

enum {
    EVENT_PROCESS,
    EVENT_TID,
    EVENT_CAT,
    EVENT_NAME,
    EVENT_TS,
    EVENT_DUR
};

enum {
    /* In recorded order an event is as far from its place as it has descendants, so insertion sort
     * costs a move for each level of nesting. Past this many, the order is something else. */
    MOVES_PER_EVENT = 16,
    RECENT_BITS = 10
};

typedef struct {
    int64_t start_ns;
    int64_t end_ns;
    pfw_cell name;
    uint32_t order;
    bool is_system_call;
} span;

typedef struct {
    int64_t end_ns;
    int64_t covered_ns; /* children have covered it up to here */
    uint32_t node;
    bool is_system_call;
} frame;

typedef struct {
    PFW_ARRAY(span) spans; /* of the current window */
    PFW_ARRAY(frame) stack;
} thread;

typedef struct {
    pfw_tree *tree;
    pfw_cell posix;
    pfw_dictionary thread_ids;
    PFW_ARRAY(thread) threads;
    pfw_dictionary node_ids; /* by parent and name */
    uint32_t recent[1 << RECENT_BITS];
} nesting;

static thread *thread_of(nesting *state, const pfw_cell *key)
{
    uint32_t id = pfw_number_cells(&state->thread_ids, key, 2);

    if (id == PFW_NO_ID || !PFW_EXTEND(state->threads, (size_t)id + 1))
        return NULL;
    return &state->threads.items[id];
}

static bool take(void *context, const pfw_table *batch)
{
    nesting *state = context;
    thread *owner = NULL;
    pfw_cell key[2] = {0};

    for (size_t row = 0; row < batch->row_count; row++) {
        pfw_cell start_ns = pfw_cell_at(batch, EVENT_TS, row);
        pfw_cell dur_ns = pfw_cell_at(batch, EVENT_DUR, row);

        if (dur_ns < 0) /* or missing */
            continue;
        if (!owner || key[0] != pfw_cell_at(batch, EVENT_PROCESS, row) ||
            key[1] != pfw_cell_at(batch, EVENT_TID, row)) {
            key[0] = pfw_cell_at(batch, EVENT_PROCESS, row);
            key[1] = pfw_cell_at(batch, EVENT_TID, row);
            owner = thread_of(state, key);
        }
        if (!owner ||
            !PFW_PUSH(owner->spans,
                      (span){start_ns, start_ns + dur_ns, pfw_cell_at(batch, EVENT_NAME, row),
                             (uint32_t)owner->spans.count,
                             pfw_cell_at(batch, EVENT_CAT, row) == state->posix}))
            return false;
    }
    return true;
}

/* Outer events first. */
static int compare_spans(const void *left, const void *right)
{
    const span *a = left;
    const span *b = right;

    if (a->start_ns != b->start_ns)
        return a->start_ns < b->start_ns ? -1 : 1;
    if (a->end_ns != b->end_ns)
        return a->end_ns > b->end_ns ? -1 : 1;
    return (a->order < b->order) - (a->order > b->order);
}

static void sort_spans(span *spans, size_t count)
{
    size_t moves = 0;

    for (size_t next = 1; next < count; next++) {
        span moving = spans[next];
        size_t at = next;

        for (; at > 0 && compare_spans(&moving, &spans[at - 1]) < 0; at--)
            spans[at] = spans[at - 1];
        spans[at] = moving;
        moves += next - at;
        if (moves > MOVES_PER_EVENT * count) {
            qsort(spans, count, sizeof *spans, compare_spans);
            return;
        }
    }
}

static uint32_t child_of(nesting *state, uint32_t parent, pfw_cell name)
{
    pfw_tree *tree = state->tree;
    uint32_t *recent =
        &state
             ->recent[pfw_scatter((uint64_t)name + ((uint64_t)parent << 24)) >> (64 - RECENT_BITS)];

    if (tree->nodes.items[*recent].name == name && tree->nodes.items[*recent].parent == parent)
        return *recent;

    uint32_t id = pfw_number_cells(&state->node_ids, (pfw_cell[]){parent, name}, 2);

    if (id == PFW_NO_ID ||
        (id + 1 == tree->nodes.count &&
         !PFW_PUSH(tree->nodes, (pfw_tree_node){.name = name, .parent = parent})))
        return PFW_NO_ID;
    *recent = id + 1;
    return *recent;
}

/* Unwinds the thread's stack to the frame that holds the event, or NULL. */
static frame *parent_of(thread *owner, const span *event)
{
    while (owner->stack.count > 0) {
        frame *top = &owner->stack.items[owner->stack.count - 1];

        if (event->end_ns <= top->end_ns && event->start_ns < top->end_ns) {
            /* A system call too short for the clock shares its start with the next one. */
            if (top->is_system_call && event->is_system_call && event->start_ns == event->end_ns)
                return owner->stack.count > 1 ? top - 1 : NULL;
            return top;
        }
        owner->stack.count--;
    }
    return NULL;
}

static bool place(nesting *state, thread *owner, const span *event)
{
    frame *parent = parent_of(owner, event);

    if (owner->stack.count == PFW_MAX_DEPTH) {
        state->tree->too_deep++;
        return true;
    }

    uint32_t id = child_of(state, parent ? parent->node : 0, event->name);
    pfw_tree_node *nodes = state->tree->nodes.items;

    if (id == PFW_NO_ID)
        return false;
    nodes[id].count++;
    nodes[id].total_ns += event->end_ns - event->start_ns;
    nodes[id].self_ns += event->end_ns - event->start_ns;
    if (parent && event->end_ns > parent->covered_ns) {
        nodes[parent->node].self_ns -= event->end_ns - PFW_MAX(event->start_ns, parent->covered_ns);
        parent->covered_ns = event->end_ns;
    }
    return event->start_ns == event->end_ns ||
           PFW_PUSH(owner->stack,
                    (frame){event->end_ns, event->start_ns, id, event->is_system_call});
}

static pfw_status end_window(void *context, pfw_error *error)
{
    nesting *state = context;

    for (size_t at = 0; at < state->threads.count; at++) {
        thread *owner = &state->threads.items[at];
        bool was_idle = owner->spans.count == 0;

        sort_spans(owner->spans.items, owner->spans.count);
        for (size_t event = 0; event < owner->spans.count; event++)
            if (!place(state, owner, &owner->spans.items[event]))
                return pfw_fail_memory(error);
        owner->spans.count = 0;
        if (was_idle) {
            free(owner->spans.items);
            owner->spans.items = NULL;
            owner->spans.capacity = 0;
        }
    }
    return PFW_OK;
}

pfw_status pfw_nest(pfw_reporter *reporter, const pfw_selection *selection, pfw_tree *tree,
                    pfw_error *error)
{
    nesting state = {.tree = tree, .posix = pfw_reporter_text(reporter, "POSIX")};
    pfw_windows windows = {
        .query = {.selection = selection, .fields = "process,tid,cat,name,ts,dur"},
        .take = take,
        .end_window = end_window,
        .context = &state};

    if (!PFW_PUSH(tree->nodes, (pfw_tree_node){0}))
        return pfw_fail_memory(error);

    pfw_status status = pfw_windows_walk(reporter, &windows, error);

    for (size_t at = 0; at < state.threads.count; at++) {
        free(state.threads.items[at].spans.items);
        free(state.threads.items[at].stack.items);
    }
    free(state.threads.items);
    pfw_dictionary_free(&state.thread_ids);
    pfw_dictionary_free(&state.node_ids);
    return status;
}
