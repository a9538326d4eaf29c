#include "scan/open_group.h"

static pfw_status prune_chunks(pfw_worker *worker, const pfw_node_task *task,
                               pfw_siblings *siblings, pfw_open_group *group, pfw_error *error)
{
    group->chunk_count = group->batch_count = 0;
    for (size_t at = 0; siblings->list.nodes.left; at++) {
        PFW_TRY(pfw_siblings_next(siblings, error));
        if (at == task->node.chunks || siblings->node.chunks != 1)
            return pfw_fail_extent(error, task->view->head.extent, "node");
        PFW_TRY(pfw_prune(worker, siblings, task->remainder, &group->pruned[at], error));

        group->chunks[at] = (pfw_open_chunk){
            .view = task->view, .node = siblings->node, .number = task->first_chunk + at};
        group->chunk_count++;
        group->batch_count += group->pruned[at].count;
    }
    return PFW_OK;
}

static int by_key(const void *a, const void *b)
{
    const pfw_group_batch *first = a;
    const pfw_group_batch *second = b;

    return first->key != second->key ? PFW_COMPARE(first->key, second->key)
                                     : PFW_COMPARE(first->chunk, second->chunk);
}

static pfw_status list_batches(pfw_worker *worker, pfw_open_group *group, pfw_error *error)
{
    bool has_priority = worker->context->consumer->priority;
    pfw_group_batch *next = pfw_arena_room(&worker->storage, group->batch_count, sizeof *next);

    if (!next)
        return pfw_fail_memory(error);
    group->batches = next;
    for (size_t chunk = 0; chunk < group->chunk_count; chunk++) {
        for (size_t at = 0; at < group->pruned[chunk].count; at++) {
            pfw_open_series *series = &group->pruned[chunk].series[at];

            *next++ = (pfw_group_batch){
                has_priority ? ~series->priority : series->summary.entry.series, chunk, series, 0};
        }
    }
    qsort(group->batches, group->batch_count, sizeof *next, by_key);
    while (!has_priority && next > group->batches + 1) {
        next--;
        if (next[-1].key == next->key)
            next[-1].chunks_ahead = next->chunks_ahead + next->chunk - next[-1].chunk;
    }
    return PFW_OK;
}

pfw_status pfw_group_open(pfw_worker *worker, const pfw_node_task *task, pfw_open_group *group,
                          pfw_error *error)
{
    PFW_TRY(pfw_worker_read_children(worker, task->view->head.extent, task->node.children, error));

    pfw_siblings siblings = {.view = task->view,
                             .node.first_chunk = task->node.first_chunk,
                             .list = pfw_node_list_over(pfw_buffer_bytes(&worker->children.bytes))};
    pfw_status status = prune_chunks(worker, task, &siblings, group, error);

    pfw_buffer_free(&siblings.blooms);
    return status == PFW_OK ? list_batches(worker, group, error) : status;
}

static void drop_empty(pfw_pruned *pruned)
{
    size_t kept = 0;

    for (size_t at = 0; at < pruned->count; at++) {
        if (pruned->series[at].summary.entry.rows)
            pruned->series[kept++] = pruned->series[at];
    }
    pruned->count = kept;
}

pfw_status pfw_group_close_empty(pfw_worker *worker, pfw_open_group *group, pfw_error *error)
{
    for (size_t at = 0; at < group->batch_count; at++) {
        pfw_open_series *series = group->batches[at].series;
        size_t count;

        worker->chunks_ahead = group->batches[at].chunks_ahead;
        PFW_TRY(pfw_series_batch_count(worker, &group->chunks[group->batches[at].chunk], series,
                                       &count, error));
        if (!count)
            series->summary.entry.rows = 0;
    }
    for (size_t at = 0; at < group->chunk_count; at++) {
        bool was_open = group->pruned[at].count;

        drop_empty(&group->pruned[at]);
        worker->stats.decoded_chunks += was_open && !group->pruned[at].count;
    }
    return PFW_OK;
}
