/* The planner's first step, which reads nothing but the catalog: with tens of thousands of traces,
 * most can be ruled out in nanoseconds each. */
#include "model/run.h"
#include "scan/address_ranges.h"
#include "scan/planner.h"
#include "scan/series_cells.h"

enum {
    REMEMBERED_SETS = 64
};

typedef struct {
    pfw_worker *worker;
    /* By address: extents with equal sets of names mostly share one. */
    struct {
        const char *names;
        bool may_pass;
    } sets[REMEMBERED_SETS];
    pfw_resolved_series trace; /* its known cells are those of the current trace */
    uint64_t chunks_before;    /* in the traces of lower ranks, so that addresses are the run's */
} catalog_pruner;

static pfw_statistics statistics_of(pfw_worker *worker, const pfw_resolved_series *series,
                                    pfw_field_set fields)
{
    return (pfw_statistics){.filter = &worker->context->filter,
                            .memo = &worker->memo,
                            .series = series,
                            .known_fields = fields};
}

static pfw_status try_names(pfw_worker *worker, pfw_bytes names, bool *may_pass, pfw_error *error)
{
    const pfw_scan_context *context = worker->context;

    *may_pass = false;
    for (pfw_wire in = pfw_wire_over(names); in.left && !*may_pass;) {
        pfw_resolved_series series;
        pfw_series named = {.flags = PFW_SERIES_HAS_CAT, .cat = pfw_get_string(&in)};
        pfw_field_set known = context->filter.fields & PFW_NAME_FIELDS;

        named.name = pfw_get_string(&in);
        if (!pfw_resolve_names(context->run->texts, &named, 1, known, &series))
            return pfw_fail_memory(error);

        /* An empty category may be a missing one. */
        known &= named.cat.length ? PFW_ALL_FIELDS : ~PFW_FIELD_BIT(PFW_FIELD_CAT);
        pfw_statistics statistics = statistics_of(worker, &series, known);
        *may_pass = pfw_truth_bounds_of(&context->filter.root, &statistics).most != PFW_FALSE;
    }
    return PFW_OK;
}

static pfw_status prune_extent(catalog_pruner *pruner, const pfw_extent *extent, bool knows_trace,
                               bool *may_pass, pfw_error *error)
{
    const pfw_filter *filter = &pruner->worker->context->filter;
    size_t slot = (pfw_scatter((uintptr_t)extent->names.data) >> 32) % REMEMBERED_SETS;

    *may_pass = filter->counters ? extent->counters : extent->events;
    if (*may_pass && filter->fields & PFW_NAME_FIELDS) {
        if (pruner->sets[slot].names != extent->names.data)
            PFW_TRY(try_names(pruner->worker, extent->names, &pruner->sets[slot].may_pass, error));
        pruner->sets[slot].names = extent->names.data;
        *may_pass = pruner->sets[slot].may_pass;
    }
    if (!*may_pass)
        return PFW_OK;

    pfw_statistics statistics = statistics_of(pruner->worker, &pruner->trace,
                                              knows_trace ? filter->fields & PFW_TRACE_FIELDS : 0);
    statistics.outline = extent;
    *may_pass = pfw_truth_bounds_of(&filter->root, &statistics).most != PFW_FALSE;
    return PFW_OK;
}

static pfw_status prune_trace(catalog_pruner *pruner, size_t trace, pfw_candidates *candidates,
                              pfw_error *error)
{
    const pfw_scan_context *context = pruner->worker->context;
    const pfw_trace_record *record = pfw_run_record(context->run, trace);
    pfw_query_stats *stats = &pruner->worker->stats;
    size_t before = candidates->count;

    if (context->filter.fields & PFW_TRACE_FIELDS &&
        !pfw_resolve_trace(context->run, trace, context->filter.fields, &pruner->trace))
        return pfw_fail_memory(error);

    for (size_t at = 0; at < record->extent_count; at++) {
        const pfw_extent *extent = &record->extents[at];
        pfw_candidate candidate = {trace, extent, pruner->chunks_before + stats->chunks.total, 0,
                                   PFW_OUTCOME_NOT_REACHED};
        pfw_extent shifted;
        bool may_pass = pfw_consumer_overlap(context->consumer, candidate.first_chunk,
                                             extent->chunks) != PFW_OVERLAP_NONE;

        if (may_pass)
            PFW_TRY(prune_extent(pruner, pfw_run_outline(context->run, trace, extent, &shifted),
                                 true, &may_pass, error));
        if (may_pass && !PFW_PUSH(*candidates, candidate))
            return pfw_fail_memory(error);
        stats->chunks.total += extent->chunks;
        stats->chunks.skipped_by_summary += may_pass ? 0 : extent->chunks;
    }
    stats->files.total++;
    stats->files.skipped_by_summary += candidates->count == before;
    return PFW_OK;
}

/* Loads a page of the catalog, unless each of its zones is ruled out as an extent would be. */
static pfw_status prune_page(catalog_pruner *pruner, size_t trace, bool *may_pass, pfw_error *error)
{
    const pfw_run *run = pruner->worker->context->run;
    const pfw_catalog_page *page = &run->index.pages[trace / PFW_PAGE_TRACES];
    pfw_query_stats *stats = &pruner->worker->stats;

    *may_pass = false;
    for (const pfw_zone *zone = page->zones; zone < page->zones + page->zone_count && !*may_pass;
         zone++) {
        pfw_extent outline = {
            .events = page->totals.events,
            .counters = page->totals.counters,
            .time_ns = pfw_run_shift_bounds(run, trace, trace + page->totals.files, zone->time_ns),
            .pid = zone->pid,
            .longest_ns = zone->longest_ns,
            .names = page->names};

        PFW_TRY(prune_extent(pruner, &outline, false, may_pass, error));
    }
    if (*may_pass)
        return pfw_run_load(run, trace, error);
    stats->files.total += page->totals.files;
    stats->files.skipped_by_summary += page->totals.files;
    stats->chunks.total += page->totals.chunks;
    stats->chunks.skipped_by_summary += page->totals.chunks;
    return PFW_OK;
}

static uint64_t chunks_before(const pfw_run *run, size_t first_trace)
{
    uint64_t chunks = 0;

    for (size_t trace = 0; trace < first_trace; trace++) {
        const pfw_trace_record *record = pfw_run_record(run, trace);

        for (size_t at = 0; at < record->extent_count; at++)
            chunks += record->extents[at].chunks;
    }
    return chunks;
}

pfw_status pfw_plan_candidates(pfw_worker *worker, pfw_candidates *candidates, pfw_error *error)
{
    catalog_pruner pruner = {.worker = worker};
    const pfw_bounds *share = worker->context->consumer->traces;
    pfw_bounds traces =
        share ? *share : (pfw_bounds){0, (int64_t)worker->context->run->index.traces.count - 1};

    /* A run that is shared out has all its pages loaded. */
    bool is_paged = !share && worker->context->run->index.page_count;

    pruner.chunks_before = chunks_before(worker->context->run, (size_t)traces.least);
    for (int64_t trace = traces.least; trace <= traces.most; trace++) {
        bool may_pass = true;

        if (is_paged && trace % PFW_PAGE_TRACES == 0)
            PFW_TRY(prune_page(&pruner, (size_t)trace, &may_pass, error));
        if (may_pass)
            PFW_TRY(prune_trace(&pruner, (size_t)trace, candidates, error));
        else
            trace += PFW_PAGE_TRACES - 1;
    }
    return pfw_memo_status(&worker->memo, error);
}
