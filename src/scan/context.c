#include "scan/context.h"

static bool is_same_field(pfw_field a, pfw_field b)
{
    return a.id == b.id && (a.id < PFW_FIELD_ARGUMENT || strcmp(a.name, b.name) == 0);
}

/* A field that both want is decoded once. */
static pfw_status list_columns(pfw_scan_context *context, pfw_error *error)
{
    const pfw_consumer *consumer = context->consumer;
    const pfw_filter *filter = &context->filter;

    context->filter_columns = calloc(filter->columns.count + 1, sizeof *context->filter_columns);
    if (!context->filter_columns ||
        !PFW_RESERVE(context->columns, consumer->field_count + filter->columns.count))
        return pfw_fail_memory(error);

    for (size_t at = 0; at < consumer->field_count; at++) {
        context->columns.items[context->columns.count++] = consumer->fields[at];
        context->consumer_fields |= PFW_FIELD_BIT(consumer->fields[at].id);
    }
    for (size_t at = 0; at < filter->columns.count; at++) {
        pfw_field field = filter->columns.items[at];
        size_t place = 0;

        while (place < consumer->field_count && !is_same_field(consumer->fields[place], field))
            place++;
        context->filter_columns[at] =
            place < consumer->field_count ? place : context->columns.count;
        if (place == consumer->field_count)
            context->columns.items[context->columns.count++] = field;
    }
    context->fields = context->consumer_fields | filter->fields;
    return PFW_OK;
}

pfw_status pfw_scan_context_open(pfw_scan_context *context, pfw_run *run,
                                 const pfw_selection *selection, const pfw_consumer *consumer,
                                 pfw_error *error)
{
    *context = (pfw_scan_context){.run = run,
                                  .consumer = consumer,
                                  .filter.window_rule = consumer->window_rule,
                                  .kernels = pfw_integer_kernels_choose(),
                                  .pool = pfw_text_list_of_pool(run->texts, true)};
    if (run->index.has_failed)
        return pfw_fail(error, PFW_CHANGED, "the index could not be rebuilt");
    PFW_TRY(pfw_filter_bind(&context->filter, run, selection, error));
    return list_columns(context, error);
}

void pfw_scan_context_close(pfw_scan_context *context)
{
    pfw_filter_free(&context->filter);
    free(context->columns.items);
    free(context->filter_columns);
    free((void *)context->derived);
}
