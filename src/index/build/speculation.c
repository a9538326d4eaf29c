#include "index/build/speculation.h"

#include "trace/process_facts.h"

enum {
    MOST_DEFERRED_LINES = 1 << 16,
    MOST_DEFERRED_BYTES = 16 << 20,
};

static bool assume(pfw_speculation *speculation, pfw_time_unit unit)
{
    return pfw_time_units_set(&speculation->assumed_units, unit) &&
           pfw_time_units_set(&speculation->context.units, unit);
}

pfw_speculation *pfw_speculation_open(pfw_trace_state *trace, pfw_bytes bookmark)
{
    pfw_speculation *speculation = malloc(sizeof *speculation);
    const pfw_time_units *known = &trace->context.units;

    if (!speculation)
        return NULL;
    *speculation = (pfw_speculation){.context = PFW_EMPTY_LINE_CONTEXT};
    pfw_buffer_add(&speculation->bookmark, bookmark);

    bool is_done = !speculation->bookmark.failed;
    pthread_mutex_lock(&trace->context.units_lock);
    for (size_t at = 0; is_done && at < known->by_id.count; at++)
        is_done = assume(speculation, known->by_id.items[at]);
    pthread_mutex_unlock(&trace->context.units_lock);

    if (is_done)
        return speculation;
    pfw_speculation_close(speculation);
    return NULL;
}

void pfw_speculation_close(pfw_speculation *speculation)
{
    if (!speculation)
        return;
    pfw_buffer_free(&speculation->bookmark);
    pfw_line_context_free(&speculation->context);
    pfw_time_units_free(&speculation->assumed_units);
    pfw_dictionary_free(&speculation->pids);
    free(speculation->skipped.items);
    free(speculation->extents.items);
    pfw_buffer_free(&speculation->extent_bytes);
    free(speculation);
}

pfw_status pfw_speculation_guess_units(pfw_speculation *speculation, const pfw_parsed *first,
                                       bool *has_guessed, pfw_error *error)
{
    const pfw_time_units *assumed = &speculation->assumed_units;
    size_t known = assumed->by_id.count;
    pfw_wire in = pfw_wire_over(pfw_buffer_bytes(&first->process_facts));

    *has_guessed = false;
    if (!known || !assumed->by_id.items[known - 1].is_declared)
        return PFW_OK;

    int power = assumed->by_id.items[known - 1].power;
    for (pfw_process_fact fact = {0}; pfw_process_fact_next(&in, &fact);) {
        pfw_time_unit unit;

        if (fact.kind != PFW_FACT_ASSUMED_UNIT || pfw_time_units_get(assumed, fact.pid, &unit) ||
            (pfw_time_units_get(&first->units, fact.pid, &unit) && unit.is_declared))
            continue;
        if (!assume(speculation, (pfw_time_unit){fact.pid, power, true}))
            return pfw_fail_memory(error);
        *has_guessed = true;
    }
    return PFW_OK;
}

static bool add_pid(pfw_speculation *speculation, int64_t pid)
{
    return pfw_dictionary_add(&speculation->pids, PFW_BYTES_OF_VALUE(pid)) != PFW_NO_ID;
}

pfw_status pfw_speculation_add(pfw_speculation *speculation, const pfw_parsed *parsed,
                               pfw_error *error)
{
    pfw_wire in = pfw_wire_over(pfw_buffer_bytes(&parsed->process_facts));
    bool is_done = true;

    for (pfw_process_fact fact = {0}; is_done && pfw_process_fact_next(&in, &fact);) {
        if (fact.kind == PFW_FACT_UNIT || fact.kind == PFW_FACT_ASSUMED_UNIT)
            is_done = add_pid(speculation, fact.pid);
    }
    for (size_t at = 0; is_done && at < parsed->series_keys.keys.count; at++) {
        pfw_series series = pfw_parsed_series(parsed, at);

        is_done =
            add_pid(speculation, series.flags & PFW_SERIES_HAS_PID ? series.pid : PFW_MISSING);
    }
    for (size_t at = 0; is_done && at < parsed->skipped.count; at++) {
        pfw_skipped_line skipped = parsed->skipped.items[at];
        pfw_deferred_line deferred = {speculation->context.lines + skipped.line + 1, skipped.cause};

        is_done = PFW_PUSH(speculation->skipped, deferred);
    }
    return is_done ? PFW_OK : pfw_fail_memory(error);
}

pfw_status pfw_speculation_defer_extent(pfw_speculation *speculation, const pfw_extent *extent,
                                        pfw_bytes bytes, pfw_error *error)
{
    pfw_buffer_add(&speculation->extent_bytes, bytes);
    if (!PFW_PUSH(speculation->extents, (pfw_deferred_extent){*extent, bytes.length}))
        return pfw_fail_memory(error);
    return pfw_buffer_status(&speculation->extent_bytes, error);
}

bool pfw_speculation_is_full(const pfw_speculation *speculation)
{
    return speculation->skipped.count >= MOST_DEFERRED_LINES ||
           speculation->extent_bytes.length >= MOST_DEFERRED_BYTES;
}

static bool units_hold(const pfw_speculation *speculation, const pfw_time_units *actual)
{
    size_t confirmed = 0;

    for (size_t at = 0; at < actual->by_id.count; at++) {
        pfw_time_unit unit = actual->by_id.items[at];
        pfw_time_unit assumed;

        if (pfw_time_units_get(&speculation->assumed_units, unit.pid, &assumed)) {
            confirmed += assumed.power == unit.power && assumed.is_declared == unit.is_declared;
            continue;
        }
        /* A skipped line names no process, and may have been skipped for want of its unit. */
        if (speculation->skipped.count ||
            pfw_dictionary_find(&speculation->pids, PFW_BYTES_OF_VALUE(unit.pid)) != PFW_NO_ID)
            return false;
    }
    return confirmed == speculation->assumed_units.by_id.count;
}

static pfw_status keep_extents(const pfw_speculation *speculation, pfw_trace_state *trace,
                               pfw_error *error)
{
    pfw_wire in = pfw_wire_over(pfw_buffer_bytes(&speculation->extent_bytes));

    for (size_t at = 0; at < speculation->extents.count; at++) {
        pfw_deferred_extent deferred = speculation->extents.items[at];
        size_t number;

        if (deferred.extent.skipped_lines)
            deferred.extent.first_skipped_line += trace->context.lines;
        PFW_TRY(pfw_trace_state_number_extent(trace, &number, error));
        PFW_TRY(pfw_trace_state_keep_extent(trace, number, deferred.extent,
                                            pfw_get_bytes(&in, deferred.length), error));
    }
    return PFW_OK;
}

pfw_status pfw_speculation_commit(pfw_speculation *speculation, pfw_trace_state *trace,
                                  pfw_error *error)
{
    pfw_line_context *context = &trace->context;
    const pfw_line_context *own = &speculation->context;

    if (!units_hold(speculation, &context->units))
        return PFW_END;
    PFW_TRY(pfw_line_history_append(&context->history, &own->history, error));
    PFW_TRY(pfw_line_context_set_units(context, &own->units, error));
    PFW_TRY(keep_extents(speculation, trace, error));

    for (size_t at = 0; at < speculation->skipped.count; at++) {
        pfw_deferred_line skipped = speculation->skipped.items[at];

        pfw_trace_state_skip_line(trace, context->lines + skipped.line, skipped.cause);
    }
    context->lines += own->lines;
    context->has_records |= own->has_records;
    return PFW_OK;
}
