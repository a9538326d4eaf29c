#include "scan/statistics_answer.h"

bool pfw_has_sketch(const pfw_series_summary *summary)
{
    const pfw_column_summary *dur = pfw_summary_column(summary, PFW_COLUMN_DUR);

    return dur && dur->flags & PFW_COLUMN_IS_STORED;
}

static pfw_status read_bins(pfw_worker *worker, const pfw_extent_view *view,
                            const pfw_series_summary *summary, pfw_part *part, pfw_error *error)
{
    const pfw_column_summary *dur = pfw_summary_column(summary, PFW_COLUMN_DUR);
    pfw_integers cells;
    uint64_t *counts;

    PFW_TRY(pfw_read_counts(worker, view->head.extent, dur, summary->entry.rows, &cells, &counts,
                            error));

    pfw_sketch_bin *bins = pfw_arena_room(&worker->scratch, cells.count, sizeof *bins);
    if (!bins)
        return pfw_fail_memory(error);
    part->bins = bins;
    for (size_t at = 0; at < cells.count; at++) {
        int32_t bin = dur->flags & PFW_COLUMN_IS_BINNED ? (int32_t)cells.values[at]
                                                        : pfw_sketch_bin_of(cells.values[at]);

        if (!part->bin_count || bins[part->bin_count - 1].bin != bin)
            bins[part->bin_count++] = (pfw_sketch_bin){bin, 0};
        bins[part->bin_count - 1].count += counts[at];
    }
    return PFW_OK;
}

pfw_status pfw_answer_by_summary(pfw_worker *worker, const pfw_extent_view *view,
                                 const pfw_open_series *series, pfw_error *error)
{
    const pfw_consumer *consumer = worker->context->consumer;
    pfw_part part = series->part;

    if (consumer->wants_sketches && part.has_sketch)
        PFW_TRY(read_bins(worker, view, &series->summary, &part, error));
    PFW_TRY(consumer->take_summary(consumer->context, worker->task->worker, &part, error));
    pfw_arena_clear(&worker->scratch);
    return PFW_OK;
}

/* The needed columns whose values differ from row to row. */
typedef struct {
    pfw_statistics statistics;
    const pfw_column_summary *first;
    bool has_more;
} varying_columns;

static void add_stored(varying_columns *varying, uint32_t id)
{
    const pfw_column_summary *column = pfw_summary_column(varying->statistics.summary, id);
    pfw_cell cell;

    if (!column || pfw_column_is_constant(column, &cell))
        return;
    varying->has_more |= varying->first && varying->first != column;
    varying->first = column;
}

static void add_column(varying_columns *varying, size_t column)
{
    const pfw_extent_view *view = varying->statistics.view;
    pfw_field_id field = view->context->columns.items[column].id;

    /* These two are sums, which are made in place. */
    varying->has_more |= field == PFW_FIELD_END || field == PFW_FIELD_START;
    if (field >= PFW_FIELD_TID)
        add_stored(varying, view->columns[column].id);
}

/* The evaluator too leaves out the tests that the statistics decide. */
static void add_tested(varying_columns *varying, const pfw_test *test)
{
    const size_t *columns = varying->statistics.view->context->filter_columns;
    pfw_truth_bounds truth = pfw_truth_bounds_of(test, &varying->statistics);

    if (truth.least == truth.most)
        return;
    varying->has_more |= test->op == PFW_OP_RUNNING;
    if (test->op > PFW_OP_NOT && test->op != PFW_OP_FIELDS)
        add_column(varying, columns[test->column]);
    for (size_t at = 0; at < test->child_count && !varying->has_more; at++) {
        if (test->op == PFW_OP_FIELDS)
            add_column(varying, columns[test->children[at].column]);
        else
            add_tested(varying, &test->children[at]);
    }
}

static bool has_counts(const pfw_column_summary *column)
{
    return (column->flags & (PFW_COLUMN_IS_STORED | PFW_COLUMN_IS_BINNED |
                             PFW_COLUMN_IS_IN_TRACE)) == PFW_COLUMN_IS_STORED;
}

/* Whether counts can stand in for the rows, if these fields of the consumer are left to totals.
 * Sets the column whose counts those are, or NULL if all are constant. */
static bool can_count(pfw_statistics statistics, const pfw_open_series *series,
                      bool may_have_counts, unsigned totalled_fields,
                      const pfw_column_summary **counted)
{
    const pfw_scan_context *context = statistics.view->context;
    varying_columns varying = {.statistics = statistics,
                               .has_more = series->part.series->flags & PFW_SERIES_AGGREGATED};

    for (size_t at = 0; at < context->consumer->field_count && !varying.has_more; at++) {
        if (!(totalled_fields & PFW_FIELD_BIT(context->columns.items[at].id)))
            add_column(&varying, at);
    }
    if (series->needs_test && !varying.has_more && (may_have_counts || !varying.first))
        add_tested(&varying, &context->filter.root);
    *counted = varying.first;
    return !varying.has_more && (!varying.first || (may_have_counts && has_counts(varying.first)));
}

pfw_status pfw_answer_by_counts(pfw_worker *worker, pfw_extent_view *view,
                                const pfw_open_series *series, bool may_have_counts,
                                pfw_answered *answered, pfw_error *error)
{
    unsigned totalled = may_have_counts ? worker->context->consumer->totalled_fields : 0;
    pfw_statistics statistics = pfw_series_statistics(worker, view, series);
    const pfw_column_summary *counted;
    pfw_series_batch batch;

    *answered = PFW_NOT_ANSWERED;
    if (can_count(statistics, series, may_have_counts, 0, &counted))
        totalled = 0;
    else if (!totalled || !can_count(statistics, series, true, totalled, &counted) || !counted ||
             !(counted->flags & PFW_COLUMN_HAS_TOTALS))
        return PFW_OK;

    PFW_TRY(pfw_series_batch_of_counts(&batch, worker, view, series, counted, error));
    if (totalled && batch.batch.count)
        PFW_TRY(pfw_series_batch_add_totals(&batch, counted, error));
    *answered = batch.batch.count ? PFW_ANSWERED_WITH_EVENTS : PFW_ANSWERED_WITH_NONE;
    return pfw_worker_deliver(worker, &batch.batch, error);
}
