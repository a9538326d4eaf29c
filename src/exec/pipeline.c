/* Running the operators that bind/ has opened. */
#include "exec/pipeline.h"

#include "exec/rows_batch.h"

/* The operator that says what it needs of the scan. */
static pfw_operator *reader_of(pfw_operator *first)
{
    while (first->only_adds_columns)
        first = first->next;
    return first;
}

/* A total cannot stand in for a field that a column is computed from. */
static unsigned totalled_fields(const pfw_operator *reader, pfw_schema input)
{
    unsigned fields = reader->totalled_fields;

    for (size_t at = 0; at < input.count; at++)
        fields &= input.items[at].field ? ~0U : ~(unsigned)pfw_column_fields(&input.items[at]);
    return fields;
}

static pfw_need need(void *context, const pfw_part *part)
{
    pfw_operator *reader = reader_of(context);

    return reader->methods->need(reader, part);
}

static int64_t priority(void *context, const pfw_part *part)
{
    pfw_operator *reader = reader_of(context);

    return reader->methods->priority(reader, part);
}

static pfw_status take_summary(void *context, unsigned worker, const pfw_part *part,
                               pfw_error *error)
{
    pfw_operator *reader = reader_of(context);

    return reader->methods->take_summary(reader, worker, part, error);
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
    const pfw_operator *reader = first;
    pfw_schema input = {0};

    for (; reader->only_adds_columns; reader = reader->next)
        input = reader->output;

    const pfw_consumer consumer = {
        .fields = pipeline->scanned.fields.items,
        .field_count = pipeline->scanned.fields.count,
        .traces = traces,
        .rows = pipeline->plan->rows,
        .wants_lines = first->wants_lines || pipeline->plan->keeps_lines,
        .takes_weights = reader->takes_weights,
        .totalled_fields = totalled_fields(reader, input),
        .wants_sketches = reader->wants_sketches,
        .is_ordered = first->wants_order,
        .need = reader->methods->need ? need : NULL,
        .priority = reader->methods->priority ? priority : NULL,
        .take_summary = reader->methods->take_summary ? take_summary : NULL,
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

pfw_status pfw_pipeline_finish(pfw_pipeline *pipeline, const pfw_operator *end, pfw_error *error)
{
    for (pfw_operator *each = pipeline->operators.items[0]; each != end; each = each->next) {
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
