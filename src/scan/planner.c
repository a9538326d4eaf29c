#include "scan/planner.h"

enum {
    DEEPEST_NODE = PFW_TREE_DEPTH - 1,
    MOST_COPIED_BYTES = 32 << 10,
};

typedef struct {
    pfw_worker *worker;
    pfw_extent_plan *plan;
    pfw_candidate *candidate;
    bool may_read;
    uint64_t next_chunk;
    uint64_t tested_chunks; /* by test_chunks; and those of them that had a selected event */
    uint64_t passing_chunks;
    pfw_piece list; /* of the current chunks, and its bytes; else empty */
    const char *list_bytes;
} tree_walk;

void pfw_extent_plan_free(pfw_extent_plan *plan)
{
    pfw_extent_view_close(&plan->view);
    free(plan->tasks.items);
    *plan = (pfw_extent_plan){0};
}

/* Order and the trace's text go by chunks. */
static bool is_one_task(const pfw_consumer *consumer, const pfw_node *node,
                        const pfw_pruned *pruned)
{
    return node->chunks == 1 || (node->chunks <= PFW_GROUP_CHUNKS && !consumer->is_ordered &&
                                 !consumer->wants_lines && !pruned->needs_trace);
}

/* A few chunks' summaries are copied. Many would take more memory than all else in a stream, so
 * their tasks read the list again, which neighbours share. False if memory is short. */
static bool keep_summary(tree_walk *walk, pfw_node_task *task)
{
    pfw_extent_plan *plan = walk->plan;
    pfw_bytes *summary = &task->node.summary;

    plan->task_bytes += sizeof *task;
    if (task->node.chunks > 1 && !plan->view.context->consumer->priority) {
        summary->data = "";
    } else if (walk->list.length && plan->task_bytes > MOST_COPIED_BYTES) {
        task->list = walk->list;
        task->summary_offset = (size_t)(summary->data - walk->list_bytes);
        summary->data = "";
    } else {
        plan->task_bytes += summary->length;
        summary->data = pfw_arena_copy(&plan->view.storage, *summary);
    }
    return summary->data;
}

static pfw_status add_task(tree_walk *walk, const pfw_node *node, const pfw_pruned *pruned,
                           pfw_error *error)
{
    pfw_extent_view *view = &walk->plan->view;
    pfw_node_task task = {view,
                          *node,
                          walk->next_chunk,
                          pruned->priority,
                          pfw_pruned_remainder(pruned, view, &view->storage),
                          .rows = 0};

    for (size_t at = 0; at < pruned->count; at++)
        task.rows += pruned->series[at].summary.entry.rows;
    walk->next_chunk += node->chunks;
    task.node.bloom_length = 0;
    return keep_summary(walk, &task) && task.remainder.is_open && PFW_PUSH(walk->plan->tasks, task)
               ? PFW_OK
               : pfw_fail_memory(error);
}

/* A task for each chunk costs far more than testing a whole row group at once. So while most chunks
 * have no selected event, only the others become tasks. */
static bool is_worth_testing(const tree_walk *walk, const pfw_node *node, const pfw_pruned *pruned)
{
    for (size_t at = 0; at < pruned->count; at++) {
        if (!pruned->series[at].needs_test ||
            pruned->series[at].part.series->flags & PFW_SERIES_AGGREGATED)
            return false;
    }
    return node->chunks <= PFW_GROUP_CHUNKS && !pruned->needs_trace &&
           2 * walk->passing_chunks <= walk->tested_chunks;
}

static pfw_status test_chunks(tree_walk *walk, const pfw_node *node, const pfw_pruned *pruned,
                              pfw_error *error)
{
    pfw_worker *worker = walk->worker;
    pfw_node_task task = {.view = &walk->plan->view,
                          .node = *node,
                          .first_chunk = walk->next_chunk,
                          .remainder =
                              pfw_pruned_remainder(pruned, &walk->plan->view, &worker->storage)};
    pfw_open_group group;

    if (!task.remainder.is_open)
        return pfw_fail_memory(error);
    PFW_TRY(pfw_group_open(worker, &task, &group, error));
    PFW_TRY(pfw_group_close_empty(worker, &group, error));
    walk->list = node->children;
    walk->list_bytes = worker->children.bytes.data;
    for (size_t at = 0; at < group.chunk_count; at++) {
        walk->next_chunk = group.chunks[at].number;
        walk->passing_chunks += group.pruned[at].count > 0;
        if (group.pruned[at].count)
            PFW_TRY(add_task(walk, &group.chunks[at].node, &group.pruned[at], error));
    }
    walk->list.length = 0;
    walk->tested_chunks += group.chunk_count;
    walk->next_chunk = task.first_chunk + node->chunks;
    return PFW_OK;
}

static pfw_status visit_list(tree_walk *walk, pfw_bytes bytes, pfw_remainder above, unsigned depth,
                             pfw_error *error);

static pfw_status visit_children(tree_walk *walk, const pfw_node *node, const pfw_pruned *pruned,
                                 unsigned depth, pfw_error *error)
{
    pfw_extent_view *view = &walk->plan->view;
    pfw_remainder remainder = pfw_pruned_remainder(pruned, view, &view->storage);
    pfw_buffer children = {0};

    if (!remainder.is_open)
        return pfw_fail_memory(error);
    if (depth == DEEPEST_NODE)
        return pfw_fail_extent(error, view->head.extent, "node");

    pfw_status status =
        pfw_worker_read(walk->worker, view->head.extent, node->children, &children, error);
    walk->list = node->chunks <= PFW_GROUP_CHUNKS ? node->children : (pfw_piece){0};
    walk->list_bytes = children.data;
    if (status == PFW_OK)
        status = visit_list(walk, pfw_buffer_bytes(&children), remainder, depth + 1, error);
    walk->list.length = 0;
    pfw_buffer_free(&children);
    return status;
}

static pfw_status visit_node(tree_walk *walk, pfw_siblings *siblings, pfw_remainder above,
                             unsigned depth, pfw_error *error)
{
    const pfw_node *node = &siblings->node;
    pfw_pruned pruned;

    pfw_arena_clear(&walk->worker->storage);
    PFW_TRY(pfw_siblings_next(siblings, error));
    PFW_TRY(pfw_prune(walk->worker, siblings, above, &pruned, error));
    if (!depth)
        walk->candidate->outcome = pruned.outcome;

    if (!pruned.count) {
        walk->next_chunk += node->chunks;
        return PFW_OK;
    }
    if (!depth && node->chunks == 1 && walk->may_read)
        return pfw_read_chunk(
            walk->worker,
            &(pfw_open_chunk){.view = siblings->view, .node = *node, .number = walk->next_chunk},
            &pruned, error);
    if (is_one_task(walk->worker->context->consumer, node, &pruned))
        return add_task(walk, node, &pruned, error);
    if (is_worth_testing(walk, node, &pruned))
        return test_chunks(walk, node, &pruned, error);
    return visit_children(walk, node, &pruned, depth, error);
}

static pfw_status visit_list(tree_walk *walk, pfw_bytes bytes, pfw_remainder above, unsigned depth,
                             pfw_error *error)
{
    pfw_siblings siblings = {.view = &walk->plan->view,
                             .list = pfw_node_list_over(bytes),
                             .node.first_chunk = walk->next_chunk - walk->candidate->first_chunk};
    pfw_status status = PFW_OK;

    while (status == PFW_OK && siblings.list.nodes.left)
        status = visit_node(walk, &siblings, above, depth, error);
    pfw_buffer_free(&siblings.blooms);
    return status;
}

static pfw_status open_view(pfw_worker *worker, const pfw_candidate *candidate,
                            pfw_extent_view *view, pfw_error *error)
{
    worker->stats.index_bytes_read += candidate->extent->head_length;
    return pfw_extent_view_open(view, worker->context, candidate->trace, candidate->extent,
                                candidate->first_chunk, error);
}

/* By the dictionary of paths alone. Aggregated calls may have had files, so they are counted. */
static pfw_status may_have_files(pfw_worker *worker, const pfw_candidate *candidate, bool *may_pass,
                                 pfw_error *error)
{
    const pfw_filter *filter = &worker->context->filter;
    pfw_extent_files files;
    pfw_extent shifted;
    pfw_statistics statistics = {filter, &worker->memo,
                                 .outline = pfw_run_outline(worker->context->run, candidate->trace,
                                                            candidate->extent, &shifted),
                                 .files = &files};

    *may_pass = true;
    if (!(filter->fields & PFW_FIELD_BIT(PFW_FIELD_FILE)) || candidate->extent->aggregated_calls)
        return PFW_OK;
    PFW_TRY(pfw_extent_files_open(&files, worker->context, NULL, candidate->trace,
                                  candidate->extent, error));
    *may_pass = pfw_truth_bounds_of(&filter->root, &statistics).most != PFW_FALSE;
    return pfw_memo_status(&worker->memo, error);
}

pfw_status pfw_plan_extent(pfw_worker *worker, pfw_candidate *candidate, bool may_read,
                           pfw_extent_plan *plan, pfw_error *error)
{
    const pfw_scan_context *context = worker->context;
    tree_walk walk = {worker, plan, candidate, may_read, .next_chunk = candidate->first_chunk};
    bool may_pass;

    PFW_TRY(may_have_files(worker, candidate, &may_pass, error));
    if (!may_pass) {
        candidate->outcome = PFW_OUTCOME_BY_SUMMARY;
        pfw_outcome_count(&worker->stats.chunks, candidate->outcome, candidate->extent->chunks);
        return PFW_OK;
    }
    PFW_TRY(open_view(worker, candidate, &plan->view, error));
    PFW_TRY(visit_list(&walk, plan->view.head.root, (pfw_remainder){0}, 0, error));
    if (!plan->tasks.count) {
        pfw_extent_plan_free(plan);
        return PFW_OK;
    }

    /* Where every chunk will need the files, no thread should have to wait for them. */
    if (context->consumer_fields & PFW_FIELD_BIT(PFW_FIELD_FILE) && !context->consumer->priority &&
        (!context->consumer->is_ordered || plan->tasks.count == candidate->extent->chunks))
        return pfw_extent_files_load(&plan->view.files, error);
    return PFW_OK;
}

pfw_status pfw_plan_priority(pfw_worker *worker, pfw_candidate *candidate, pfw_error *error)
{
    pfw_extent_view view;
    pfw_status status = open_view(worker, candidate, &view, error);
    pfw_siblings root = {.view = &view, .list = pfw_node_list_over(view.head.root)};

    if (status == PFW_OK)
        status = pfw_siblings_next(&root, error);
    if (status == PFW_OK)
        status = pfw_prune_priority(worker, &root, &candidate->priority, error);
    pfw_extent_view_close(&view);
    return status;
}
