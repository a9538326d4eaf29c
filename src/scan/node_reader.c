#include "scan/node_reader.h"

#include "scan/merged_batch.h"

static pfw_status deliver_series(pfw_worker *worker, pfw_open_chunk *chunk,
                                 const pfw_open_series *series, pfw_error *error)
{
    pfw_series_batch rows;

    PFW_TRY(pfw_series_batch_of_rows(&rows, worker, chunk, series, error));
    return pfw_worker_deliver(worker, &rows.batch, error);
}

pfw_status pfw_read_chunk(pfw_worker *worker, pfw_open_chunk *chunk, const pfw_pruned *pruned,
                          pfw_error *error)
{
    worker->stats.decoded_chunks += pruned->count > 0;
    if (worker->context->consumer->is_ordered)
        return pfw_deliver_merged(worker, chunk, pruned->series, pruned->count, error);
    for (size_t at = 0; at < pruned->count; at++)
        PFW_TRY(deliver_series(worker, chunk, &pruned->series[at], error));
    return PFW_OK;
}

/* The batches of highest priority may have ruled out this one. */
static bool is_still_needed(const pfw_consumer *consumer, const pfw_open_series *series)
{
    return !consumer->priority || !consumer->need ||
           series->part.series->flags & PFW_SERIES_AGGREGATED ||
           consumer->need(consumer->context, &series->part) != PFW_NEEDS_NOTHING;
}

static pfw_status read_group(pfw_worker *worker, const pfw_node_task *task, pfw_error *error)
{
    bool is_decoded[PFW_GROUP_CHUNKS] = {0};
    pfw_open_group group;

    PFW_TRY(pfw_group_open(worker, task, &group, error));
    for (const pfw_group_batch *next = group.batches; next < group.batches + group.batch_count;
         next++) {
        if (!is_still_needed(worker->context->consumer, next->series))
            continue;
        worker->stats.decoded_chunks += !is_decoded[next->chunk];
        is_decoded[next->chunk] = true;
        worker->chunks_ahead = next->chunks_ahead;
        PFW_TRY(deliver_series(worker, &group.chunks[next->chunk], next->series, error));
    }
    for (size_t at = 0; at < group.chunk_count; at++)
        worker->stats.chunks.skipped_by_summary += group.pruned[at].count && !is_decoded[at];
    return PFW_OK;
}

/* The node is pruned again, since the consumer may need less by now. */
pfw_status pfw_read_node(pfw_worker *worker, const pfw_node_task *task, pfw_error *error)
{
    pfw_siblings alone = {.view = task->view, .node = task->node};
    pfw_open_chunk chunk = {.view = task->view, .node = task->node, .number = task->first_chunk};
    pfw_pruned pruned;

    if (task->node.chunks > 1 && !worker->context->consumer->priority)
        return read_group(worker, task, error);
    if (task->list.length) {
        PFW_TRY(pfw_worker_read_children(worker, task->view->head.extent, task->list, error));
        alone.node.summary.data = worker->children.bytes.data + task->summary_offset;
        chunk.node.summary = alone.node.summary;
    }
    PFW_TRY(pfw_prune(worker, &alone, task->remainder, &pruned, error));
    if (task->node.chunks == 1)
        return pfw_read_chunk(worker, &chunk, &pruned, error);

    pfw_node_task rest = *task;
    rest.remainder = pfw_pruned_remainder(&pruned, task->view, &worker->storage);
    if (!rest.remainder.is_open)
        return pfw_fail_memory(error);
    return pruned.count ? read_group(worker, &rest, error) : PFW_OK;
}
