/* Running the operators that bind.c has opened. */
#include "exec/pipeline.h"

#include "exec/rows_batch.h"

static pfw_need need(void *context, const pfw_part *part)
{
    pfw_operator *first = context;

    return first->methods->need(first, part);
}

static int64_t priority(void *context, const pfw_part *part)
{
    pfw_operator *first = context;

    return first->methods->priority(first, part);
}

static pfw_status take_summary(void *context, unsigned worker, const pfw_part *part,
                               pfw_error *error)
{
    pfw_operator *first = context;

    return first->methods->take_summary(first, worker, part, error);
}

static pfw_status take_batch(void *context, const pfw_task *task, pfw_batch *batch,
                             pfw_error *error)
{
    pfw_operator *first = context;

    return first->methods->push(first, task, batch, error);
}

static pfw_status scan(pfw_pipeline *pipeline, const pfw_bounds *traces, pfw_error *error)
{
    pfw_operator *first = pipeline->operators.items[0];
    const pfw_consumer consumer = {
        .fields = pipeline->scanned.fields.items,
        .field_count = pipeline->scanned.fields.count,
        .traces = traces,
        .wants_lines = first->wants_lines || pipeline->plan->keeps_lines,
        .takes_weights = first->takes_weights,
        .totalled_fields = first->totalled_fields,
        .wants_sketches = first->wants_sketches,
        .is_ordered = first->wants_order,
        .wants_whole_chunks = first->wants_whole_chunks,
        .need = first->methods->need ? need : NULL,
        .priority = first->methods->priority ? priority : NULL,
        .take_summary = first->methods->take_summary ? take_summary : NULL,
        .take_batch = take_batch,
        .context = first,
    };

    return pfw_context_scan(pipeline->execution.run, pipeline->plan->selection, &consumer,
                            pipeline->execution.stats, error);
}

pfw_status pfw_pipeline_feed(pfw_pipeline *pipeline, const pfw_bounds *traces, pfw_error *error)
{
    const pfw_table *table = pipeline->plan->table;

    if (pipeline->reads_nothing)
        return PFW_OK;

    pfw_status status = table ? pfw_push_table(pipeline->operators.items[0], table, error)
                              : scan(pipeline, traces, error);

    return status == PFW_END ? PFW_OK : status;
}

pfw_status pfw_pipeline_finish(pfw_pipeline *pipeline, pfw_error *error)
{
    for (pfw_operator *each = pipeline->operators.items[0]; each; each = each->next) {
        pfw_status status = each->methods->finish ? each->methods->finish(each, error) : PFW_OK;

        if (status != PFW_OK && status != PFW_END)
            return status;
    }
    return PFW_OK;
}

void pfw_pipeline_close(pfw_pipeline *pipeline)
{
    /* An operator may still refer to the schema or the texts of those before it. */
    for (size_t at = pipeline->operators.count; at-- > 0;)
        pipeline->operators.items[at]->methods->close(pipeline->operators.items[at]);
    free((void *)pipeline->operators.items);
    pfw_scan_fields_free(&pipeline->scanned);
    pfw_arena_free(&pipeline->storage);
}
