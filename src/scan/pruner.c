#include "scan/pruner.h"

#include "scan/address_ranges.h"
#include "scan/derived_columns.h"
#include "scan/shifted_times.h"
#include "scan/statistics_answer.h"

typedef enum {
    SKIP,
    LEAVE_OUT, /* aggregated rows that cannot answer the filter */
    TAKE_SUMMARY,
    READ_ALL,
    READ_AND_TEST,
} action;

void pfw_outcome_count(pfw_plan_level *level, pfw_outcome outcome, uint64_t nodes)
{
    level->skipped_by_summary += outcome == PFW_OUTCOME_BY_SUMMARY ? nodes : 0;
    level->skipped_by_bloom += outcome == PFW_OUTCOME_BY_BLOOM ? nodes : 0;
    level->whole += outcome == PFW_OUTCOME_WHOLE ? nodes : 0;
}

pfw_status pfw_siblings_next(pfw_siblings *siblings, pfw_error *error)
{
    siblings->bloom_offset += siblings->node.bloom_length;
    siblings->any_file_passes = NULL;
    pfw_node_get(&siblings->list.nodes, &siblings->node);
    return siblings->list.nodes.failed ? pfw_fail_extent(error, siblings->view->head.extent, "node")
                                       : PFW_OK;
}

static pfw_status read_bloom(pfw_worker *worker, pfw_siblings *siblings, pfw_bytes *bloom,
                             pfw_error *error)
{
    const pfw_extent *extent = siblings->view->head.extent;
    uint64_t length = siblings->node.bloom_length;

    if (!siblings->blooms.length)
        PFW_TRY(pfw_worker_read(worker, extent, siblings->list.blooms, &siblings->blooms, error));
    if (siblings->bloom_offset + length > siblings->blooms.length)
        return pfw_fail_extent(error, extent, "bloom filter");
    *bloom = (pfw_bytes){siblings->blooms.data + siblings->bloom_offset, length};
    return PFW_OK;
}

pfw_status pfw_siblings_decode(pfw_worker *worker, const pfw_siblings *siblings,
                               const pfw_stored_series *stored, pfw_open_series *series,
                               pfw_error *error)
{
    const pfw_resolved_series *resolved = &siblings->view->series[stored->series];

    PFW_TRY(
        pfw_extent_explain(siblings->view->head.extent,
                           pfw_series_summary_get(&series->summary, stored, resolved->flags,
                                                  siblings->view->last_column, &worker->storage),
                           "summary", error));
    if (resolved->shift_ns && pfw_shift_summary(&series->summary, resolved->shift_ns) != PFW_OK)
        return pfw_fail_extent(error, siblings->view->head.extent, "summary");
    series->part =
        (pfw_part){.series = resolved,
                   .fields = worker->context->consumer->fields,
                   .entry = &series->summary.entry,
                   .view = siblings->view,
                   .has_sketch = siblings->node.chunks > 1 && pfw_has_sketch(&series->summary)};
    if (!worker->context->derived)
        return PFW_OK;
    return pfw_derived_summarise(siblings->view, &siblings->node, series, &worker->storage, error);
}

static pfw_overlap overlap_of(const pfw_siblings *siblings)
{
    const pfw_extent_view *view = siblings->view;

    return pfw_consumer_overlap(view->context->consumer,
                                view->first_chunk + siblings->node.first_chunk,
                                siblings->node.chunks);
}

static action decide(pfw_worker *worker, const pfw_siblings *siblings,
                     const pfw_open_series *series, pfw_bytes bloom)
{
    const pfw_filter *filter = &worker->context->filter;
    const pfw_consumer *consumer = worker->context->consumer;
    pfw_statistics statistics = pfw_series_statistics(worker, siblings->view, series);
    pfw_overlap overlap = overlap_of(siblings);

    if (((series->part.series->flags & PFW_SERIES_COUNTER) != 0) != filter->counters ||
        overlap == PFW_OVERLAP_NONE)
        return SKIP;

    statistics.bloom = bloom;
    statistics.any_file_passes = siblings->any_file_passes;
    pfw_truth_bounds truth = pfw_truth_bounds_of(&filter->root, &statistics);
    if (truth.most == PFW_FALSE)
        return SKIP;
    if (truth.most == PFW_UNKNOWN)
        return truth.least == PFW_UNKNOWN && overlap == PFW_OVERLAP_ALL ? LEAVE_OUT : READ_AND_TEST;

    pfw_need need =
        consumer->need ? consumer->need(consumer->context, &series->part) : PFW_NEEDS_ROWS;
    if (need == PFW_NEEDS_NOTHING)
        return SKIP;
    if (truth.least != PFW_TRUE || overlap != PFW_OVERLAP_ALL)
        return READ_AND_TEST;
    return need == PFW_NEEDS_SUMMARY && !consumer->is_ordered ? TAKE_SUMMARY : READ_ALL;
}

/* A chunk's map lists the files of all its series. */
static pfw_status test_files(pfw_worker *worker, pfw_siblings *siblings,
                             const pfw_open_series *series, pfw_error *error)
{
    const pfw_column_summary *column = pfw_summary_column(&series->summary, PFW_COLUMN_FILE);
    const pfw_extent_view *view = siblings->view;
    pfw_integers ids;

    if (!column || !(column->flags & PFW_COLUMN_IS_MAPPED))
        return PFW_OK;
    PFW_TRY(pfw_worker_read_map(worker, view->head.extent, column, 0, view->files.count,
                                &worker->scratch, &ids, error));

    bool *any_passes = pfw_arena_room(&worker->storage, worker->context->filter.numbered.count,
                                      sizeof *any_passes);
    if (!any_passes)
        return pfw_fail_memory(error);
    pfw_extent_files_test(&view->files, ids.values, ids.count, any_passes);
    siblings->any_file_passes = any_passes;
    pfw_arena_clear(&worker->scratch);
    return PFW_OK;
}

/* Whether a bloom filter has the values of some argument that is tested. */
static bool has_hashed_argument(const pfw_extent_view *view, const pfw_series_summary *summary)
{
    const pfw_scan_context *context = view->context;

    for (size_t at = 0; at < context->filter.columns.count; at++) {
        uint32_t id = view->columns[context->filter_columns[at]].id;
        const pfw_column_summary *column =
            id < PFW_COLUMN_FIRST_KEY ? NULL : pfw_summary_column(summary, id);

        if (column && !(column->flags & PFW_COLUMN_IS_UNHASHED))
            return true;
    }
    return false;
}

/* Reads more of the index only while that could still spare the series' rows. */
static pfw_status decide_closely(pfw_worker *worker, pfw_siblings *siblings,
                                 const pfw_open_series *series, action *chosen, pfw_pruned *pruned,
                                 pfw_error *error)
{
    const pfw_filter *filter = &worker->context->filter;
    pfw_extent_view *view = siblings->view;
    pfw_bytes bloom = {0};

    *chosen = decide(worker, siblings, series, bloom);
    if (*chosen == READ_AND_TEST && filter->fields & PFW_FIELD_BIT(PFW_FIELD_FILE) &&
        !pfw_extent_files_are_loaded(&view->files)) {
        PFW_TRY(pfw_extent_files_load(&view->files, error));
        *chosen = decide(worker, siblings, series, bloom);
    }
    if (*chosen == READ_AND_TEST && filter->fields & PFW_FIELD_BIT(PFW_FIELD_FILE) &&
        siblings->node.chunks == 1 && !siblings->any_file_passes) {
        PFW_TRY(test_files(worker, siblings, series, error));
        *chosen = decide(worker, siblings, series, bloom);
    }
    if (*chosen == READ_AND_TEST && filter->uses_blooms && siblings->node.bloom_length &&
        has_hashed_argument(view, &series->summary)) {
        PFW_TRY(read_bloom(worker, siblings, &bloom, error));
        *chosen = decide(worker, siblings, series, bloom);
        if (*chosen == SKIP)
            pruned->outcome = PFW_OUTCOME_BY_BLOOM;
    }
    /* No task reads an extent while its root is pruned. */
    if (*chosen == READ_AND_TEST && filter->uses_blooms && siblings->node.chunks > 1 &&
        siblings->node.chunks == view->head.extent->chunks && !view->words) {
        PFW_TRY(pfw_extent_view_look_up(view, error));
        *chosen = decide(worker, siblings, series, bloom);
    }
    return pfw_memo_status(&worker->memo, error);
}

static bool needs_trace(const pfw_extent_view *view, const pfw_series_summary *summary)
{
    const pfw_scan_context *context = view->context;

    for (size_t at = 0;
         context->fields & PFW_FIELD_BIT(PFW_FIELD_ARGUMENT) && at < context->columns.count; at++) {
        const pfw_column_summary *column = pfw_summary_column(summary, view->columns[at].id);

        if (column && column->flags & PFW_COLUMN_IS_IN_TRACE)
            return true;
    }
    return false;
}

/* The series stands after the open ones, and may join them. */
static pfw_status prune_series(pfw_worker *worker, pfw_siblings *siblings, pfw_open_series *series,
                               pfw_pruned *pruned, pfw_error *error)
{
    const pfw_consumer *consumer = worker->context->consumer;
    pfw_answered answered = PFW_NOT_ANSWERED;
    action chosen;

    PFW_TRY(decide_closely(worker, siblings, series, &chosen, pruned, error));
    series->needs_test = chosen == READ_AND_TEST;
    worker->stats.left_out += chosen == LEAVE_OUT ? series->summary.entry.calls : 0;
    pruned->has_answered |= chosen == TAKE_SUMMARY;
    if (chosen <= TAKE_SUMMARY)
        return chosen == TAKE_SUMMARY ? pfw_answer_by_summary(worker, siblings->view, series, error)
                                      : PFW_OK;

    if (consumer->takes_weights && !consumer->is_ordered && overlap_of(siblings) == PFW_OVERLAP_ALL)
        PFW_TRY(pfw_answer_by_counts(worker, siblings->view, series, siblings->node.chunks > 1,
                                     &answered, error));
    pruned->has_answered |= answered == PFW_ANSWERED_WITH_EVENTS;
    if (answered != PFW_NOT_ANSWERED)
        return PFW_OK;

    pruned->count++;
    pruned->needs_trace |=
        siblings->node.chunks > 1 && needs_trace(siblings->view, &series->summary);
    if (consumer->priority) {
        series->priority = consumer->priority(consumer->context, &series->part);
        pruned->priority = PFW_MAX(pruned->priority, series->priority);
    }
    return PFW_OK;
}

/* Without decoding its summary: at a root by the series' own fields, and in a chunk once its files
 * are tested. */
static bool is_ruled_out(pfw_worker *worker, const pfw_siblings *siblings, uint32_t series,
                         bool is_root)
{
    pfw_statistics statistics = {.filter = &worker->context->filter,
                                 .memo = &worker->memo,
                                 .series = &siblings->view->series[series],
                                 .known_fields = PFW_ALL_FIELDS,
                                 .any_file_passes = siblings->any_file_passes};
    bool tests_series = statistics.filter->fields & (PFW_FIELD_BIT(PFW_FIELD_TID) - 1);

    return (siblings->any_file_passes || (is_root && tests_series)) &&
           pfw_truth_bounds_of(&statistics.filter->root, &statistics).most == PFW_FALSE;
}

pfw_status pfw_prune(pfw_worker *worker, pfw_siblings *siblings, pfw_remainder above,
                     pfw_pruned *pruned, pfw_error *error)
{
    const pfw_head *head = &siblings->view->head;
    pfw_wire in = pfw_wire_over(siblings->node.summary);
    pfw_stored_series next;
    size_t left = above.is_open ? above.count : head->series.count; /* that may be open here */

    *pruned = (pfw_pruned){.has_answered = above.has_answered, .priority = INT64_MIN};
    pruned->series =
        pfw_arena_room(&worker->storage, PFW_MIN(left, in.left / 3), sizeof *pruned->series);
    if (!pruned->series)
        return pfw_fail_memory(error);

    for (uint32_t place = 0; left && pfw_stored_series_next(&in, head->series.count, &next);
         place++) {
        if (above.is_open && !above.is_open[next.series])
            continue;

        pfw_open_series *series = &pruned->series[pruned->count];
        left--;
        if (is_ruled_out(worker, siblings, next.series, !above.is_open))
            continue;
        series->place = place;
        PFW_TRY(pfw_siblings_decode(worker, siblings, &next, series, error));
        PFW_TRY(prune_series(worker, siblings, series, pruned, error));
    }
    if (in.failed)
        return pfw_fail_extent(error, head->extent, "summary");

    if (pruned->count || pruned->has_answered)
        pruned->outcome = pruned->count ? PFW_OUTCOME_OPENED : PFW_OUTCOME_WHOLE;
    pfw_outcome_count(&worker->stats.chunks, pruned->outcome, siblings->node.chunks);
    return pfw_memo_status(&worker->memo, error);
}

pfw_status pfw_prune_priority(pfw_worker *worker, const pfw_siblings *siblings, int64_t *priority,
                              pfw_error *error)
{
    const pfw_consumer *consumer = worker->context->consumer;
    pfw_wire in = pfw_wire_over(siblings->node.summary);

    *priority = INT64_MIN;
    for (pfw_stored_series next;
         pfw_stored_series_next(&in, siblings->view->head.series.count, &next);) {
        pfw_open_series series;

        PFW_TRY(pfw_siblings_decode(worker, siblings, &next, &series, error));
        if (decide(worker, siblings, &series, (pfw_bytes){0}) >= READ_ALL) {
            int64_t own = consumer->priority(consumer->context, &series.part);

            *priority = PFW_MAX(*priority, own);
        }
    }
    return PFW_OK;
}

pfw_remainder pfw_pruned_remainder(const pfw_pruned *pruned, const pfw_extent_view *view,
                                   pfw_arena *storage)
{
    unsigned char *is_open = pfw_arena_array(storage, view->head.series.count, 1);

    for (size_t at = 0; is_open && at < pruned->count; at++)
        is_open[pruned->series[at].summary.entry.series] = true;
    return (pfw_remainder){is_open, pruned->count, pruned->has_answered};
}
