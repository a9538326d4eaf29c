#include "scan/extent_view.h"

#include "index/format/summary.h"
#include "model/run.h"
#include "scan/argument_texts.h"

enum {
    PROCESS_FIELDS = PFW_FIELD_BIT(PFW_FIELD_HOST) | PFW_FIELD_BIT(PFW_FIELD_PROCESS) |
                     PFW_FIELD_BIT(PFW_FIELD_RANK),
};

static pfw_bytes kind_of(unsigned flags)
{
    if (flags & PFW_SERIES_COUNTER)
        return PFW_LITERAL("counter");
    if (flags & PFW_SERIES_AGGREGATED)
        return PFW_LITERAL("aggregated");
    return flags & PFW_SERIES_HAS_DUR ? PFW_LITERAL("call") : PFW_LITERAL("instant");
}

static pfw_bytes text_of(const pfw_series *series, pfw_field_id field)
{
    if (field == PFW_FIELD_KIND)
        return kind_of(series->flags);
    return field == PFW_FIELD_NAME ? series->name : series->cat;
}

/* Resolves name, cat or kind, for many series under each lock. */
static bool resolve_texts(pfw_extent_view *view, pfw_field_id field)
{
    enum {
        AT_ONCE = 64
    };

    for (size_t first = 0; first < view->head.series.count; first += AT_ONCE) {
        size_t count = PFW_MIN(view->head.series.count - first, (size_t)AT_ONCE);
        pfw_resolved_series *resolved = view->series + first;
        pfw_bytes texts[AT_ONCE];
        pfw_cell cells[AT_ONCE];

        for (size_t at = 0; at < count; at++)
            texts[at] = text_of(&view->head.series.items[first + at], field);
        if (!pfw_texts_add_many(view->context->run->texts, texts, count, cells))
            return false;
        for (size_t at = 0; at < count; at++) {
            if (field != PFW_FIELD_CAT || resolved[at].flags & PFW_SERIES_HAS_CAT)
                resolved[at].cells[field] = cells[at];
        }
    }
    return true;
}

/* "host:pid", or the pid alone where the host is not known. */
static pfw_status name_process(pfw_run *run, pfw_producer process, pfw_cell *cell, pfw_error *error)
{
    pfw_buffer text = {0};

    if (process.pid == PFW_MISSING)
        return PFW_OK;
    if (process.host != PFW_MISSING) {
        pfw_buffer_add(&text, pfw_texts_get(run->texts, process.host));
        pfw_buffer_add_byte(&text, ':');
    }
    pfw_integer_write(&text, process.pid);

    *cell = text.failed ? PFW_MISSING : pfw_texts_add(run->texts, pfw_buffer_bytes(&text));
    pfw_buffer_free(&text);
    return *cell == PFW_MISSING ? pfw_fail_memory(error) : PFW_OK;
}

static pfw_status resolve_process(pfw_extent_view *view, size_t at, pfw_field_set fields,
                                  pfw_error *error)
{
    const pfw_series *series = &view->head.series.items[at];
    pfw_cell *cells = view->series[at].cells;
    const pfw_cell *before = view->series[at ? at - 1 : 0].cells;
    pfw_producer process = {view->trace, cells[PFW_FIELD_PID], .reference = series->host};

    if (at && before[PFW_FIELD_PID] == process.pid &&
        pfw_bytes_equal(series[-1].host, series->host)) {
        cells[PFW_FIELD_HOST] = before[PFW_FIELD_HOST];
        cells[PFW_FIELD_PROCESS] = before[PFW_FIELD_PROCESS];
        cells[PFW_FIELD_RANK] = before[PFW_FIELD_RANK];
        return PFW_OK;
    }

    PFW_TRY(pfw_run_identify(view->context->run, &process, fields & PFW_FIELD_BIT(PFW_FIELD_RANK),
                             error));
    cells[PFW_FIELD_HOST] = process.host;
    cells[PFW_FIELD_RANK] = process.rank;
    if (fields & PFW_FIELD_BIT(PFW_FIELD_PROCESS))
        PFW_TRY(name_process(view->context->run, process, &cells[PFW_FIELD_PROCESS], error));
    return PFW_OK;
}

static pfw_status resolve_series(pfw_extent_view *view, pfw_field_set fields, pfw_error *error)
{
    static const pfw_field_id text_fields[] = {PFW_FIELD_NAME, PFW_FIELD_CAT, PFW_FIELD_KIND};
    bool wants_trace = fields & PFW_FIELD_BIT(PFW_FIELD_TRACE);
    pfw_cell trace =
        wants_trace ? pfw_run_trace_cell(view->context->run, view->trace) : PFW_MISSING;

    if (wants_trace && trace == PFW_MISSING)
        return pfw_fail_memory(error);

    for (size_t at = 0; at < view->head.series.count; at++) {
        const pfw_series *series = &view->head.series.items[at];
        pfw_cell *cells = view->series[at].cells;

        view->series[at].flags = series->flags;
        for (size_t field = 0; field < PFW_SERIES_FIELD_COUNT; field++)
            cells[field] = PFW_MISSING;
        cells[PFW_FIELD_TRACE] = trace;
        cells[PFW_FIELD_UNIT] = series->unit_ns;
        if (series->flags & PFW_SERIES_HAS_PID)
            cells[PFW_FIELD_PID] = series->pid;
        if (fields & PROCESS_FIELDS)
            PFW_TRY(resolve_process(view, at, fields, error));
    }

    for (size_t at = 0; at < PFW_COUNT_OF(text_fields); at++) {
        if (fields & PFW_FIELD_BIT(text_fields[at]) && !resolve_texts(view, text_fields[at]))
            return pfw_fail_memory(error);
    }
    return PFW_OK;
}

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
    return resolve_series(view, context->fields, error);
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
