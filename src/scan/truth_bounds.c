#include "scan/truth_bounds.h"

#include "expr/value.h"
#include "sketch/bloom.h"

#define UNDECIDED ((pfw_truth_bounds){PFW_FALSE, PFW_TRUE})

static pfw_truth_bounds certainly(pfw_truth truth)
{
    return (pfw_truth_bounds){truth, truth};
}

static pfw_truth_bounds whether(bool is_true)
{
    return certainly(is_true ? PFW_TRUE : PFW_FALSE);
}

static pfw_truth_bounds false_unless(bool may_be_true)
{
    return may_be_true ? UNDECIDED : certainly(PFW_FALSE);
}

/* The flag that a series must have for its events to have the field; 0 if all do. */
static unsigned flag_of(pfw_field_id field)
{
    switch (field) {
    case PFW_FIELD_TID:
        return PFW_SERIES_HAS_TID;
    case PFW_FIELD_DUR:
    case PFW_FIELD_END:
        return PFW_SERIES_HAS_DUR;
    case PFW_FIELD_SIZE:
        return PFW_SERIES_HAS_SIZE;
    case PFW_FIELD_FILE:
        return PFW_SERIES_HAS_FILE;
    default:
        return 0;
    }
}

static pfw_truth_bounds on_series(const pfw_test *test, const pfw_statistics *statistics)
{
    pfw_cell cell = statistics->series->cells[test->field];

    if (cell == PFW_MISSING || test->op == PFW_OP_HAS)
        return whether(cell != PFW_MISSING);
    if (test->op >= PFW_OP_COMPARE)
        return whether(pfw_test_cell(statistics->filter, test, cell, statistics->memo));
    return certainly(pfw_range_truth(test, (pfw_bounds){cell, cell}));
}

static pfw_truth_bounds on_outline(const pfw_test *test, const pfw_extent *outline)
{
    pfw_bounds values = {INT64_MIN, INT64_MAX};

    if (test->op == PFW_OP_RUNNING)
        return false_unless(outline->time_ns.least < test->range.least &&
                            outline->time_ns.most > test->range.least);
    if (test->op != PFW_OP_RANGE && test->op != PFW_OP_OUTSIDE)
        return UNDECIDED;

    if (test->field == PFW_FIELD_TS)
        values = outline->time_ns;
    else if (test->field == PFW_FIELD_PID)
        values = outline->pid;
    else if (test->field == PFW_FIELD_DUR)
        values.most = outline->longest_ns;
    return false_unless(pfw_range_truth(test, values) != PFW_FALSE);
}

static pfw_bounds bounds_of(pfw_field_id field, const pfw_entry *entry)
{
    switch (field) {
    case PFW_FIELD_TID:
        return entry->tid;
    case PFW_FIELD_DUR:
        return entry->dur;
    case PFW_FIELD_SIZE:
        return entry->size;
    case PFW_FIELD_END:
        return (pfw_bounds){entry->ts.least + entry->dur.least, entry->last_end};
    case PFW_FIELD_CALLS:
        return (pfw_bounds){1, (int64_t)(entry->calls - entry->rows + 1)};
    default:
        return entry->ts;
    }
}

static pfw_truth_bounds on_running(const pfw_test *test, const pfw_entry *entry, unsigned flags)
{
    int64_t moment = test->range.least;

    if (flags & PFW_SERIES_AGGREGATED || entry->ts.least >= moment || entry->last_end <= moment)
        return certainly(PFW_FALSE);
    if (entry->ts.most < moment && entry->ts.least + entry->dur.least > moment)
        return certainly(PFW_TRUE);
    return UNDECIDED;
}

/* NULL if the series lacks that column of the filter. */
static const pfw_column_summary *column_at(const pfw_statistics *statistics, size_t column)
{
    const pfw_extent_view *view = statistics->view;

    return pfw_summary_column(statistics->summary,
                              view->columns[view->context->filter_columns[column]].id);
}

/* The orders in which the argument's values could stand to the test's value. */
static unsigned possible_orders(const pfw_test *test, const pfw_column_summary *argument)
{
    pfw_bounds numbers = argument->numbers;
    pfw_bounds value = test->around_value;
    bool has_numbers = numbers.least <= numbers.most;
    bool has_texts = argument->flags & PFW_COLUMN_HAS_WORDS;
    unsigned orders = (test->is_number ? has_texts : has_numbers) ? PFW_UNORDERED : 0;

    if (!test->is_number)
        return orders | (has_texts ? PFW_LESS | PFW_EQUAL | PFW_GREATER : 0);
    if (!has_numbers)
        return orders;

    if (numbers.least < value.most || value.most == INT64_MAX)
        orders |= PFW_LESS;
    if (numbers.most > value.least || value.least == INT64_MIN)
        orders |= PFW_GREATER;
    if (numbers.least <= value.most && value.least <= numbers.most)
        orders |= PFW_EQUAL;
    return orders;
}

static bool may_hold(const pfw_test *test, const pfw_column_summary *argument,
                     const pfw_statistics *statistics)
{
    pfw_cell word = statistics->view->words ? statistics->view->words[test->number] : 0;

    if (word && !(argument->flags & PFW_COLUMN_IS_IN_TRACE) &&
        (word == PFW_MISSING || word - PFW_FIRST_TEXT < argument->texts.least ||
         word - PFW_FIRST_TEXT > argument->texts.most))
        return false;
    return !test->has_hash || argument->flags & PFW_COLUMN_IS_UNHASHED ||
           pfw_bloom_may_hold(statistics->bloom, test->value_hash);
}

static pfw_truth_bounds on_values(const pfw_test *test, const pfw_column_summary *argument,
                                  const pfw_statistics *statistics)
{
    if (!argument || (test->op != PFW_OP_COMPARE && test->op != PFW_OP_HAS))
        return false_unless(argument);

    bool all_have_it = !(argument->flags & PFW_COLUMN_HAS_MISSING);
    if (test->op == PFW_OP_HAS)
        return all_have_it ? certainly(PFW_TRUE) : UNDECIDED;
    if (pfw_is_hash_key(test->expression->field.key))
        return UNDECIDED;

    unsigned possible = possible_orders(test, argument);
    if (possible & PFW_EQUAL && !may_hold(test, argument, statistics))
        possible &= ~(unsigned)PFW_EQUAL;

    pfw_truth truth = pfw_orders_truth(test->expression->orders, possible);
    return truth == PFW_TRUE && all_have_it ? certainly(PFW_TRUE)
                                            : false_unless(truth != PFW_FALSE);
}

/* A row of several calls may have KEY_min and KEY_max in the place of an argument. */
static pfw_truth_bounds on_argument(const pfw_test *test, const pfw_statistics *statistics)
{
    const pfw_entry *entry = &statistics->summary->entry;
    pfw_truth_bounds plain = on_values(test, column_at(statistics, test->column), statistics);

    if (entry->calls == entry->rows || !test->expression->field.key)
        return plain;

    const pfw_column_summary *least = column_at(statistics, test->spread_columns[0]);
    const pfw_column_summary *most = column_at(statistics, test->spread_columns[1]);
    if (!least || !most)
        return plain;

    pfw_column_summary both = {.flags = least->flags | most->flags, .numbers = least->numbers};
    pfw_bounds_add(&both.numbers, most->numbers);
    return false_unless(plain.most != PFW_FALSE || test->op != PFW_OP_COMPARE ||
                        possible_orders(test, &both) & test->expression->orders);
}

/* Of a derived field that is not of any type. */
static pfw_truth_bounds on_derived(const pfw_test *test, const pfw_statistics *statistics)
{
    const pfw_scan_context *context = statistics->view->context;
    const pfw_column_summary *column = column_at(statistics, test->column);
    pfw_truth truth = PFW_UNKNOWN;
    pfw_cell cell;

    if (!column)
        return certainly(PFW_FALSE);
    if (test->op == PFW_OP_HAS)
        truth = PFW_TRUE;
    else if (test->op == PFW_OP_RANGE || test->op == PFW_OP_OUTSIDE)
        truth = pfw_range_truth(test, column->numbers);
    else if (pfw_column_is_constant(column, &cell) &&
             context->derived[context->filter_columns[test->column]]->texts->pool)
        return whether(pfw_test_cell(statistics->filter, test, cell, statistics->memo));

    if (truth == PFW_TRUE && !(column->flags & PFW_COLUMN_HAS_MISSING))
        return certainly(PFW_TRUE);
    return false_unless(truth != PFW_FALSE);
}

static pfw_truth_bounds on_summary(const pfw_test *test, const pfw_statistics *statistics)
{
    unsigned flags = statistics->series->flags;
    unsigned needed = flag_of(test->field);
    bool is_aggregated = flags & PFW_SERIES_AGGREGATED;
    bool has_field = (flags & needed) == needed && !(is_aggregated && test->field == PFW_FIELD_END);

    if (is_aggregated && test->op != PFW_OP_HAS &&
        pfw_field_needs_single_calls(test->expression->field.id))
        return certainly(PFW_UNKNOWN);
    if (test->field == PFW_FIELD_ARGUMENT)
        return on_argument(test, statistics);
    if (pfw_field_is_derived(test->field))
        return on_derived(test, statistics);
    if (test->op == PFW_OP_HAS)
        return whether(has_field);
    if (!has_field)
        return certainly(is_aggregated && test->field == PFW_FIELD_FILE ? PFW_UNKNOWN : PFW_FALSE);
    if (test->field == PFW_FIELD_FILE)
        return pfw_extent_files_truth(&statistics->view->files, test,
                                      column_at(statistics, test->column)->texts);
    if (test->op == PFW_OP_RUNNING)
        return on_running(test, &statistics->summary->entry, flags);

    pfw_truth truth =
        pfw_calls_truth(test, bounds_of(test->field, &statistics->summary->entry), flags);
    return truth == PFW_UNKNOWN ? UNDECIDED : certainly(truth);
}

static pfw_truth_bounds on_leaf(const pfw_test *test, const pfw_statistics *statistics)
{
    if (test->field < PFW_FIELD_TID && statistics->known_fields & PFW_FIELD_BIT(test->field))
        return on_series(test, statistics);
    if (test->field == PFW_FIELD_FILE && test->op != PFW_OP_HAS && statistics->any_file_passes &&
        !statistics->any_file_passes[test->number] &&
        statistics->series->flags & PFW_SERIES_HAS_FILE)
        return certainly(PFW_FALSE);
    if (statistics->summary)
        return on_summary(test, statistics);
    if (statistics->files && test->field == PFW_FIELD_FILE && test->op != PFW_OP_HAS)
        return false_unless(pfw_extent_files_may_pass(statistics->files, test));
    return statistics->outline ? on_outline(test, statistics->outline) : UNDECIDED;
}

typedef struct {
    const pfw_test *test;
    const pfw_statistics *statistics;
} computed_test;

static const pfw_bounds ABSENT = {PFW_MISSING, PFW_MISSING};

/* Of an argument or a derived field. Bounds at the ends of the cells may have been cut there. */
static pfw_status range_of_column(const pfw_evaluation *evaluation,
                                  const pfw_column_summary *column, pfw_type type, pfw_range *range)
{
    if (!column)
        return pfw_range_between(evaluation, ABSENT, false, range);
    if (type == PFW_TYPE_TEXT || column->flags & PFW_COLUMN_HAS_WORDS ||
        column->numbers.most == INT64_MAX)
        return PFW_OK;
    return column->numbers.least > column->numbers.most
               ? PFW_OK
               : pfw_range_between(evaluation, column->numbers,
                                   column->flags & PFW_COLUMN_HAS_MISSING, range);
}

static pfw_status range_in_series(const pfw_evaluation *evaluation, const pfw_test *read,
                                  const pfw_statistics *statistics, pfw_range *range)
{
    const pfw_cell *cell = &statistics->series->cells[read->field];
    pfw_text_list *texts;

    *range = (pfw_range){true, false, pfw_vector_constant(cell)};
    if (!pfw_cell_is_text(*cell))
        return PFW_OK;
    PFW_TRY(PFW_EVALUATION_ROOM(evaluation, texts, 1));
    *texts = pfw_text_list_of_pool(statistics->filter->texts, true);
    range->ends = (pfw_vector){cell, true, PFW_CELLS_TEXTS, 0, PFW_NO_BOUNDS, texts};
    return PFW_OK;
}

static pfw_status range_of_numbers(const pfw_evaluation *evaluation, const pfw_test *read,
                                   const pfw_statistics *statistics, pfw_bounds ends,
                                   bool may_be_missing, pfw_range *range)
{
    int64_t origin_ns =
        read->expression->field.id == PFW_FIELD_START ? statistics->filter->origin_ns : 0;

    if (ends.least > ends.most || __builtin_sub_overflow(ends.least, origin_ns, &ends.least) ||
        __builtin_sub_overflow(ends.most, origin_ns, &ends.most) || ends.most == PFW_MISSING)
        return PFW_OK;
    return pfw_range_between(evaluation, ends, may_be_missing, range);
}

/* An aggregated row lacks fields that its calls had, so those stay unknown. */
static pfw_status range_in_summary(const pfw_evaluation *evaluation, const pfw_test *read,
                                   const pfw_statistics *statistics, pfw_range *range)
{
    pfw_field field = read->expression->field;
    unsigned flags = statistics->series->flags;

    if (flags & PFW_SERIES_AGGREGATED &&
        (field.key || field.id == PFW_FIELD_FILE || pfw_field_needs_single_calls(field.id)))
        return PFW_OK;
    if (pfw_is_hash_key(field.key))
        return PFW_OK;
    if (field.key || pfw_field_is_derived(field.id))
        return range_of_column(evaluation, column_at(statistics, read->column), field.type, range);
    if (on_summary(read, statistics).most == PFW_FALSE)
        return pfw_range_between(evaluation, ABSENT, false, range);
    if (field.type == PFW_TYPE_TEXT || read->field < PFW_FIELD_TID)
        return PFW_OK;

    pfw_bounds ends = bounds_of(read->field, &statistics->summary->entry);

    return range_of_numbers(evaluation, read, statistics, ends,
                            pfw_may_hide_failures(field.id, ends.least, flags), range);
}

static pfw_status find_range(const void *context, const pfw_evaluation *evaluation, size_t column,
                             pfw_range *range)
{
    const pfw_statistics *statistics = ((const computed_test *)context)->statistics;
    const pfw_test *read = pfw_test_reading(((const computed_test *)context)->test, column);

    if (read->field < PFW_FIELD_TID && statistics->known_fields & PFW_FIELD_BIT(read->field))
        return range_in_series(evaluation, read, statistics, range);
    if (statistics->summary)
        return range_in_summary(evaluation, read, statistics, range);
    if (statistics->outline && read->field == PFW_FIELD_TS)
        return range_of_numbers(evaluation, read, statistics, statistics->outline->time_ns, true,
                                range);
    return PFW_OK;
}

/* What fails here is left to the rows, where the failure is reported. */
static pfw_truth_bounds on_computed(const pfw_test *test, const pfw_statistics *statistics)
{
    const computed_test context = {test, statistics};
    pfw_error ignored;
    const pfw_evaluation evaluation = {.scratch = &statistics->memo->scratch, &ignored};
    pfw_range range;

    pfw_arena_clear(evaluation.scratch);
    if (pfw_value_range(&evaluation, test->value, &(pfw_column_ranges){find_range, &context},
                        &range) != PFW_OK)
        return UNDECIDED;
    return (pfw_truth_bounds){pfw_range_may_fail(&range) ? PFW_FALSE : PFW_TRUE,
                              pfw_range_may_hold(&range) ? PFW_TRUE : PFW_FALSE};
}

pfw_truth_bounds pfw_truth_bounds_of(const pfw_test *test, const pfw_statistics *statistics)
{
    if (test->op == PFW_OP_FIELDS)
        return on_computed(test, statistics);
    if (test->op > PFW_OP_NOT)
        return on_leaf(test, statistics);
    if (test->op == PFW_OP_NOT) {
        pfw_truth_bounds inner = pfw_truth_bounds_of(test->children, statistics);

        return (pfw_truth_bounds){PFW_TRUE - inner.most, PFW_TRUE - inner.least};
    }

    bool is_and = test->op == PFW_OP_AND;
    pfw_truth_bounds all = whether(is_and);
    for (size_t at = 0; at < test->child_count; at++) {
        pfw_truth_bounds one = pfw_truth_bounds_of(&test->children[at], statistics);

        all.least = is_and ? PFW_MIN(all.least, one.least) : PFW_MAX(all.least, one.least);
        all.most = is_and ? PFW_MIN(all.most, one.most) : PFW_MAX(all.most, one.most);
        if (is_and ? all.most == PFW_FALSE : all.least == PFW_TRUE)
            break;
    }
    return all;
}
