#include "scan/chunk_reader.h"

#include "scan/derived_columns.h"

pfw_status pfw_chunk_source_open(pfw_chunk_source *source, pfw_run *run, const pfw_field *fields,
                                 size_t field_count, const pfw_deriver *deriver,
                                 const pfw_derived_demand *demand, pfw_error *error)
{
    pfw_scan_context *context = &source->context;

    source->consumer = (pfw_consumer){fields, field_count, .deriver = deriver};
    PFW_TRY(pfw_scan_context_open(context, run, NULL, &source->consumer, error));
    if (pfw_derived_are_needed(context))
        PFW_TRY(pfw_derived_find_columns(context, demand, error));
    if (context->fields & PFW_FIELD_BIT(PFW_FIELD_FILE))
        PFW_TRY(pfw_run_paths_get(run, &context->paths, error));
    return PFW_OK;
}

void pfw_chunk_source_close(pfw_chunk_source *source)
{
    pfw_scan_context_close(&source->context);
}

void pfw_chunk_reader_free(pfw_chunk_reader *reader)
{
    pfw_worker_free(&reader->worker);
    for (size_t depth = 0; depth < PFW_COUNT_OF(reader->lists); depth++)
        pfw_buffer_free(&reader->lists[depth].bytes);
}

/* Goes to the node of a list that holds the chunk. */
static pfw_status find_node(pfw_siblings *siblings, pfw_bytes list, uint64_t chunk,
                            pfw_error *error)
{
    siblings->list = pfw_node_list_over(list);
    siblings->node.chunks = 0;
    do {
        PFW_TRY(pfw_siblings_next(siblings, error));
    } while (siblings->node.first_chunk + siblings->node.chunks <= chunk);
    return PFW_OK;
}

static pfw_status read_children(pfw_chunk_reader *reader, size_t depth, pfw_bytes *list,
                                pfw_error *error)
{
    const pfw_extent *extent = reader->siblings.view->head.extent;
    pfw_piece children = reader->siblings.node.children;

    if (depth == PFW_COUNT_OF(reader->lists))
        return pfw_fail_extent(error, extent, "node");

    pfw_read_ahead *last = &reader->lists[depth];
    if (last->extent != extent || last->offset != children.offset) {
        last->extent = NULL;
        PFW_TRY(pfw_worker_read(&reader->worker, extent, children, &last->bytes, error));
        last->extent = extent;
        last->offset = children.offset;
    }
    *list = pfw_buffer_bytes(&last->bytes);
    return PFW_OK;
}

pfw_status pfw_chunk_reader_seek(pfw_chunk_reader *reader, const pfw_task *task,
                                 pfw_extent_view *view, uint64_t chunk, pfw_error *error)
{
    pfw_siblings *siblings = &reader->siblings;
    pfw_bytes list = view->head.root;

    reader->worker.context = view->context;
    PFW_TRY(pfw_worker_begin(&reader->worker, task, error));
    *siblings = (pfw_siblings){.view = view};
    PFW_TRY(find_node(siblings, list, chunk, error));
    for (size_t depth = 0; siblings->node.chunks > 1; depth++) {
        PFW_TRY(read_children(reader, depth, &list, error));
        PFW_TRY(find_node(siblings, list, chunk, error));
    }

    reader->chunk =
        (pfw_open_chunk){.view = view, .node = siblings->node, .number = view->first_chunk + chunk};
    reader->series = pfw_wire_over(siblings->node.summary);
    reader->next_place = 0;
    return PFW_OK;
}

pfw_status pfw_chunk_reader_next(pfw_chunk_reader *reader, pfw_stored_series *stored,
                                 pfw_error *error)
{
    const pfw_head *head = &reader->siblings.view->head;

    reader->next_place++;
    if (pfw_stored_series_next(&reader->series, head->series.count, stored))
        return PFW_OK;
    return reader->series.failed ? pfw_fail_extent(error, head->extent, "summary") : PFW_END;
}

pfw_status pfw_chunk_reader_decode(pfw_chunk_reader *reader, const pfw_stored_series *stored,
                                   pfw_open_series *series, pfw_error *error)
{
    *series = (pfw_open_series){.place = reader->next_place - 1};
    return pfw_siblings_decode(&reader->worker, &reader->siblings, stored, series, error);
}

pfw_status pfw_chunk_reader_read(pfw_chunk_reader *reader, const pfw_open_series *series,
                                 pfw_batch **batch, pfw_error *error)
{
    pfw_worker_end_batch(&reader->worker);
    *batch = &reader->batch.batch;
    return pfw_series_batch_of_rows(&reader->batch, &reader->worker, &reader->chunk, series, error);
}

bool pfw_chunk_reader_may_pass(pfw_chunk_reader *reader, const pfw_extent_view *view, size_t series,
                               const pfw_filter *filter)
{
    pfw_statistics statistics = {filter, &reader->worker.memo, &view->series[series],
                                 .known_fields = view->context->fields};

    return pfw_truth_bounds_of(&filter->root, &statistics).most != PFW_FALSE ||
           reader->worker.memo.failed;
}
