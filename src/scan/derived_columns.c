#include "scan/derived_columns.h"

bool pfw_derived_are_needed(const pfw_scan_context *context)
{
    for (size_t at = 0; at < context->columns.count; at++) {
        if (pfw_field_is_derived(context->columns.items[at].id))
            return true;
    }
    return false;
}

pfw_status pfw_derived_find_columns(pfw_scan_context *context, const pfw_derived_demand *demand,
                                    pfw_error *error)
{
    const pfw_deriver *deriver = context->consumer->deriver;
    size_t count = context->columns.count;

    if (!deriver)
        return pfw_fail(error, PFW_USAGE, "this question cannot use an event's context");
    context->derived = (const pfw_derived_column **)calloc(count, sizeof(void *));
    if (!context->derived)
        return pfw_fail_memory(error);
    PFW_TRY(deriver->derive(deriver->context, demand, context->columns.items, count,
                            context->derived, error));

    for (size_t at = 0; at < count; at++)
        context->fields |= context->derived[at] ? context->derived[at]->needs : 0;
    return PFW_OK;
}

const pfw_text_list *pfw_part_derived_texts(const pfw_part *part, const pfw_field *field)
{
    return part->view->context->derived[field - part->fields]->texts;
}

pfw_derived_node pfw_derived_node_of(const pfw_extent_view *view, const pfw_node *node,
                                     const pfw_open_series *series)
{
    return (pfw_derived_node){series->part.series, &series->summary, node->first_chunk,
                              node->chunks, (view->first_chunk + node->first_chunk) << 32};
}

pfw_status pfw_derived_summarise(const pfw_extent_view *view, const pfw_node *node,
                                 pfw_open_series *series, pfw_arena *storage, pfw_error *error)
{
    const pfw_scan_context *context = view->context;
    pfw_derived_node asked = pfw_derived_node_of(view, node, series);
    size_t count = series->summary.column_count;
    pfw_column_summary *columns =
        pfw_arena_room(storage, count + context->columns.count, sizeof *columns);

    if (!columns)
        return pfw_fail_memory(error);
    memcpy(columns, series->summary.columns, count * sizeof *columns);

    for (size_t at = 0; at < context->columns.count; at++) {
        const pfw_derived_column *derived = context->derived[at];

        if (derived && derived->methods->summarise(derived, view->columns[at].derived_state, &asked,
                                                   &columns[count]))
            columns[count++].id = view->columns[at].id;
    }
    series->summary.columns = columns;
    series->summary.column_count = count;
    return PFW_OK;
}
