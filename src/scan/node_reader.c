#include "scan/node_reader.h"

#include "scan/merged_batch.h"

/* One batch of a row group. */
typedef struct {
    uint64_t key; /* its series, then its chunk: the order in which columns are stored */
    const pfw_open_series *series;
} stored_batch;

typedef struct {
    pfw_siblings siblings;
    pfw_open_chunk chunks[PFW_GROUP_CHUNKS];
    pfw_pruned pruned[PFW_GROUP_CHUNKS];
    size_t chunk_count;
    size_t batch_count;
} row_group;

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
    if (worker->context->consumer->is_ordered || worker->context->consumer->wants_whole_chunks)
        return pfw_deliver_merged(worker, chunk, pruned->series, pruned->count, error);
    for (size_t at = 0; at < pruned->count; at++)
        PFW_TRY(deliver_series(worker, chunk, &pruned->series[at], error));
    return PFW_OK;
}

static pfw_status prune_chunks(pfw_worker *worker, const pfw_node_task *task, row_group *group,
                               pfw_error *error)
{
    pfw_siblings *siblings = &group->siblings;

    for (size_t at = 0; siblings->list.nodes.left; at++) {
        PFW_TRY(pfw_siblings_next(siblings, error));
        if (at == task->node.chunks || siblings->node.chunks != 1)
            return pfw_fail_extent(error, task->view->head.extent, "node");
        PFW_TRY(pfw_prune(worker, siblings, task->remainder, &group->pruned[at], error));

        group->chunks[at] = (pfw_open_chunk){
            .view = task->view, .node = siblings->node, .number = task->first_chunk + at};
        group->chunk_count++;
        group->batch_count += group->pruned[at].count;
        worker->stats.decoded_chunks += group->pruned[at].count > 0;
    }
    return PFW_OK;
}

static int by_key(const void *a, const void *b)
{
    return PFW_COMPARE(((const stored_batch *)a)->key, ((const stored_batch *)b)->key);
}

/* A series at a time, so that each of its columns is one read. */
static pfw_status deliver_group(pfw_worker *worker, row_group *group, pfw_error *error)
{
    stored_batch *batches = pfw_arena_room(&worker->storage, group->batch_count, sizeof *batches);
    size_t count = 0;

    if (!batches)
        return pfw_fail_memory(error);
    for (size_t chunk = 0; chunk < group->chunk_count; chunk++) {
        for (size_t at = 0; at < group->pruned[chunk].count; at++) {
            const pfw_open_series *series = &group->pruned[chunk].series[at];

            batches[count++] = (stored_batch){
                (uint64_t)series->summary.entry.series * PFW_GROUP_CHUNKS + chunk, series};
        }
    }
    qsort(batches, count, sizeof *batches, by_key);

    worker->reads_ahead = true;
    for (size_t at = 0; at < count; at++)
        PFW_TRY(deliver_series(worker, &group->chunks[batches[at].key % PFW_GROUP_CHUNKS],
                               batches[at].series, error));
    return PFW_OK;
}

static pfw_status read_group(pfw_worker *worker, const pfw_node_task *task, pfw_error *error)
{
    row_group group;

    PFW_TRY(pfw_worker_read(worker, task->view->head.extent, task->node.children, &worker->children,
                            error));
    group.siblings = (pfw_siblings){
        .view = task->view, .list = pfw_node_list_over(pfw_buffer_bytes(&worker->children))};
    group.chunk_count = group.batch_count = 0;

    pfw_status status = prune_chunks(worker, task, &group, error);
    pfw_buffer_free(&group.siblings.blooms);
    return status == PFW_OK ? deliver_group(worker, &group, error) : status;
}

/* A chunk is pruned again, since the consumer may need less by now. */
pfw_status pfw_read_node(pfw_worker *worker, const pfw_node_task *task, pfw_error *error)
{
    pfw_siblings alone = {.view = task->view, .node = task->node};
    pfw_open_chunk chunk = {.view = task->view, .node = task->node, .number = task->first_chunk};
    pfw_pruned pruned;

    if (task->node.chunks > 1)
        return read_group(worker, task, error);
    PFW_TRY(pfw_prune(worker, &alone, task->remainder, &pruned, error));
    return pfw_read_chunk(worker, &chunk, &pruned, error);
}
