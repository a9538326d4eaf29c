#include "scan/extent_view.h"

#include "index/format/summary.h"
#include "model/run.h"
#include "scan/argument_texts.h"
#include "scan/series_cells.h"

/* end is stored as ts and dur. */
static uint32_t column_of(const pfw_head *head, pfw_field field)
{
    switch (field.id) {
    case PFW_FIELD_TID:
        return PFW_COLUMN_TID;
    case PFW_FIELD_TS:
    case PFW_FIELD_START:
    case PFW_FIELD_END:
        return PFW_COLUMN_TS;
    case PFW_FIELD_DUR:
        return PFW_COLUMN_DUR;
    case PFW_FIELD_SIZE:
        return PFW_COLUMN_SIZE;
    case PFW_FIELD_CALLS:
        return PFW_COLUMN_CALLS;
    case PFW_FIELD_FILE:
        return PFW_COLUMN_FILE;
    default:
        return field.key ? pfw_head_column(head, pfw_bytes_of(field.key)) : PFW_NO_ID;
    }
}

static pfw_status open_derived(pfw_extent_view *view, size_t at, pfw_error *error)
{
    const pfw_derived_column *derived = view->context->derived[at];

    view->columns[at].id = PFW_COLUMN_FIRST_DERIVED + (uint32_t)at;
    if (!derived->methods->open_extent)
        return PFW_OK;
    return derived->methods->open_extent(derived, view->trace, &view->head,
                                         &view->columns[at].derived_state, error);
}

static pfw_status find_columns(pfw_extent_view *view, pfw_error *error)
{
    const pfw_scan_context *context = view->context;

    for (size_t at = 0; at < context->columns.count; at++) {
        pfw_view_column *column = &view->columns[at];

        if (pfw_field_is_derived(context->columns.items[at].id)) {
            PFW_TRY(open_derived(view, at, error));
            continue;
        }
        column->id = column_of(&view->head, context->columns.items[at]);
        if (column->id == PFW_NO_ID || column->id < PFW_COLUMN_FIRST_KEY)
            continue;

        view->last_column = PFW_MAX(view->last_column, column->id);

        const pfw_key *key = &view->head.keys.items[column->id - PFW_COLUMN_FIRST_KEY];
        if (key->text_count &&
            !(column->texts = pfw_argument_texts_open(context, at, view->head.extent, key)))
            return pfw_fail_memory(error);
    }
    return PFW_OK;
}

pfw_status pfw_extent_view_open(pfw_extent_view *view, const pfw_scan_context *context,
                                size_t trace, const pfw_extent *extent, uint64_t first_chunk,
                                pfw_error *error)
{
    *view = (pfw_extent_view){context, trace, .first_chunk = first_chunk};
    PFW_TRY(pfw_extent_files_open(&view->files, context, &view->head, trace, extent, error));
    PFW_TRY(pfw_head_read(&view->head, extent, error));

    view->series = pfw_arena_room(&view->storage, view->head.series.count, sizeof *view->series);
    view->columns = pfw_arena_array(&view->storage, context->columns.count, sizeof *view->columns);
    if (!view->series || !view->columns)
        return pfw_fail_memory(error);
    PFW_TRY(find_columns(view, error));
    return pfw_resolve_series(context->run, trace, &view->head, context->fields, view->series,
                              error);
}

pfw_status pfw_extent_view_look_up(pfw_extent_view *view, pfw_error *error)
{
    const pfw_filter *filter = &view->context->filter;

    if (view->words)
        return PFW_OK;
    view->words = pfw_arena_array(&view->storage, filter->numbered.count, sizeof *view->words);
    if (!view->words)
        return pfw_fail_memory(error);

    for (size_t at = 0; at < filter->numbered.count; at++) {
        const pfw_test *test = filter->numbered.items[at];
        const pfw_text_list *texts =
            view->columns[view->context->filter_columns[test->column]].texts;

        if (texts && test->op == PFW_OP_COMPARE && !test->is_number &&
            test->expression->orders == PFW_EQUAL)
            PFW_TRY(texts->find(texts, test->expression->text, &view->words[at], error));
    }
    return PFW_OK;
}

void pfw_extent_view_close(pfw_extent_view *view)
{
    for (size_t at = 0; view->columns && at < view->context->columns.count; at++) {
        pfw_argument_texts_close(view->columns[at].texts);
        if (view->columns[at].derived_state)
            view->context->derived[at]->methods->close_extent(view->columns[at].derived_state);
    }
    pfw_extent_files_free(&view->files);
    pfw_head_free(&view->head);
    pfw_arena_free(&view->storage);
    *view = (pfw_extent_view){0};
}
