#include "scan/series_cells.h"

#include "model/nesting_order.h"
#include "model/run.h"
#include "trace/calls.h"

#define FIELD(name) PFW_FIELD_BIT(PFW_FIELD_##name)
#define PROCESS_FIELDS (FIELD(HOST) | FIELD(PROCESS) | FIELD(RANK))

enum {
    TEXTS_AT_ONCE = 64 /* under one lock of the pool */
};

static pfw_bytes kind_of(unsigned flags)
{
    if (flags & PFW_SERIES_COUNTER)
        return PFW_LITERAL("counter");
    if (flags & PFW_SERIES_AGGREGATED)
        return PFW_LITERAL("aggregated");
    return flags & PFW_SERIES_HAS_DUR ? PFW_LITERAL("call") : PFW_LITERAL("instant");
}

/* It has NULL data if the field is missing. */
static pfw_bytes text_of(const pfw_series *series, pfw_field_id field)
{
    if (field == PFW_FIELD_KIND)
        return kind_of(series->flags);
    if (field == PFW_FIELD_NAME)
        return series->name;
    if (field == PFW_FIELD_CAT)
        return series->flags & PFW_SERIES_HAS_CAT ? series->cat : (pfw_bytes){0};

    const char *operation = pfw_call_operation(pfw_call_type_of(series->cat, series->name).kind);
    return operation ? pfw_bytes_of(operation) : (pfw_bytes){0};
}

/* Resolves name, cat, op or kind. */
static bool resolve_texts(pfw_texts *pool, const pfw_series *series, size_t count,
                          pfw_field_id field, pfw_resolved_series *resolved)
{
    for (size_t next = 0; next < count;) {
        pfw_bytes texts[TEXTS_AT_ONCE];
        pfw_cell cells[TEXTS_AT_ONCE];
        size_t places[TEXTS_AT_ONCE];
        size_t found = 0;

        for (; next < count && found < TEXTS_AT_ONCE; next++) {
            resolved[next].cells[field] = PFW_MISSING;
            places[found] = next;
            texts[found] = text_of(&series[next], field);
            found += texts[found].data != NULL;
        }
        if (!pfw_texts_add_many(pool, texts, found, cells))
            return false;
        for (size_t at = 0; at < found; at++)
            resolved[places[at]].cells[field] = cells[at];
    }
    return true;
}

bool pfw_resolve_names(pfw_texts *pool, const pfw_series *series, size_t count,
                       pfw_field_set wanted, pfw_resolved_series *resolved)
{
    return (!(wanted & FIELD(NAME)) ||
            resolve_texts(pool, series, count, PFW_FIELD_NAME, resolved)) &&
           (!(wanted & FIELD(CAT)) ||
            resolve_texts(pool, series, count, PFW_FIELD_CAT, resolved)) &&
           (!(wanted & FIELD(OP)) || resolve_texts(pool, series, count, PFW_FIELD_OP, resolved));
}

static bool set_cell(pfw_resolved_series *resolved, pfw_field_id field, pfw_cell cell)
{
    resolved->cells[field] = cell;
    return cell != PFW_MISSING;
}

bool pfw_resolve_trace(pfw_run *run, size_t trace, pfw_field_set wanted,
                       pfw_resolved_series *resolved)
{
    return (!(wanted & FIELD(TRACE)) ||
            set_cell(resolved, PFW_FIELD_TRACE, pfw_run_trace_cell(run, trace))) &&
           (!(wanted & FIELD(RUN)) ||
            set_cell(resolved, PFW_FIELD_RUN, pfw_run_path_cell(run, trace))) &&
           (!(wanted & FIELD(RUN_DIR)) ||
            set_cell(resolved, PFW_FIELD_RUN_DIR, pfw_run_folder_cell(run, trace)));
}

static pfw_status resolve_process(pfw_run *run, pfw_producer process, pfw_field_set wanted,
                                  pfw_cell *cells, pfw_error *error)
{
    PFW_TRY(pfw_run_identify(run, &process, wanted & FIELD(RANK), error));
    cells[PFW_FIELD_HOST] = process.host;
    cells[PFW_FIELD_RANK] = process.rank;
    if (wanted & FIELD(PROCESS))
        PFW_TRY(pfw_run_name_process(run, &process, &cells[PFW_FIELD_PROCESS], error));
    return PFW_OK;
}

/* Only an import can have the outer first, and imports are in nanoseconds. */
static pfw_status resolve_nesting_order(pfw_run *run, size_t trace, pfw_resolved_series *series,
                                        pfw_error *error)
{
    bool is_outer_first = false;

    if (series->cells[PFW_FIELD_UNIT] == 1)
        PFW_TRY(pfw_run_writes_outer_first(run, trace, series->cells[PFW_FIELD_PID],
                                           &is_outer_first, error));
    series->flags |= is_outer_first ? PFW_SERIES_OUTER_FIRST : 0;
    return PFW_OK;
}

pfw_status pfw_resolve_series(pfw_run *run, size_t trace, const pfw_head *head,
                              pfw_field_set wanted, pfw_resolved_series *resolved, pfw_error *error)
{
    const pfw_series *series = head->series.items;
    size_t count = head->series.count;
    pfw_resolved_series shared = {0}; /* by neighbours that are of one process */

    for (size_t field = 0; field < PFW_SERIES_FIELD_COUNT; field++)
        shared.cells[field] = PFW_MISSING;
    if (!pfw_resolve_trace(run, trace, wanted, &shared))
        return pfw_fail_memory(error);
    wanted |= pfw_run_is_shifted(run) ? FIELD(HOST) : 0;

    for (size_t at = 0; at < count; at++) {
        pfw_producer process = {
            trace, series[at].flags & PFW_SERIES_HAS_PID ? series[at].pid : PFW_MISSING,
            .reference = series[at].host};

        if (wanted & PROCESS_FIELDS && !(at && shared.cells[PFW_FIELD_PID] == process.pid &&
                                         pfw_bytes_equal(series[at - 1].host, process.reference)))
            PFW_TRY(resolve_process(run, process, wanted, shared.cells, error));
        shared.cells[PFW_FIELD_PID] = process.pid;

        resolved[at] = shared;
        resolved[at].flags = series[at].flags;
        if (pfw_run_is_shifted(run))
            resolved[at].shift_ns = pfw_run_host_shift(run, shared.cells[PFW_FIELD_HOST]);
        resolved[at].cells[PFW_FIELD_UNIT] = series[at].unit_ns;
        if (wanted & FIELD(UNIT))
            PFW_TRY(resolve_nesting_order(run, trace, &resolved[at], error));
    }

    if (!pfw_resolve_names(run->texts, series, count, wanted, resolved) ||
        (wanted & FIELD(KIND) &&
         !resolve_texts(run->texts, series, count, PFW_FIELD_KIND, resolved)))
        return pfw_fail_memory(error);
    return PFW_OK;
}
