#include "scan/truth_bounds.h"

#include "sketch/bloom.h"

#define UNDECIDED ((pfw_verdict){PFW_FALSE, PFW_TRUE})

static pfw_verdict certainly(pfw_truth truth)
{
    return (pfw_verdict){truth, truth};
}

static pfw_verdict whether(bool is_true)
{
    return certainly(is_true ? PFW_TRUE : PFW_FALSE);
}

static pfw_verdict false_unless(bool may_be_true)
{
    return may_be_true ? UNDECIDED : certainly(PFW_FALSE);
}

unsigned pfw_field_flag(pfw_field_id field)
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

pfw_truth pfw_range_truth(const pfw_test *test, pfw_bounds values)
{
    pfw_bounds range = test->range;
    pfw_truth inside = PFW_UNKNOWN;

    if (values.most < range.least || values.least > range.most || range.least > range.most)
        inside = PFW_FALSE;
    else if (values.least >= range.least && values.most <= range.most)
        inside = PFW_TRUE;
    return test->op == PFW_OP_OUTSIDE ? PFW_TRUE - inside : inside;
}

bool pfw_may_hide_failures(pfw_field_id field, int64_t least, unsigned flags)
{
    return field == PFW_FIELD_SIZE && flags & PFW_SERIES_ROUGH_SIZE && !least;
}

pfw_truth pfw_calls_truth(const pfw_test *test, pfw_bounds values, unsigned flags)
{
    bool may_hide_failures = pfw_may_hide_failures(test->field, values.least, flags);
    pfw_truth truth = pfw_range_truth(test, values);

    return may_hide_failures ? PFW_MIN(truth, PFW_UNKNOWN) : truth;
}

static pfw_verdict on_series(const pfw_test *test, const pfw_evidence *evidence)
{
    pfw_cell cell = evidence->series->cells[test->field];

    if (cell == PFW_MISSING || test->op == PFW_OP_HAS)
        return whether(cell != PFW_MISSING);
    if (test->op >= PFW_OP_COMPARE)
        return whether(pfw_test_cell(evidence->filter, test, cell, evidence->memo));
    return certainly(pfw_range_truth(test, (pfw_bounds){cell, cell}));
}

static pfw_verdict on_outline(const pfw_test *test, const pfw_extent *outline)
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

static pfw_verdict on_running(const pfw_test *test, const pfw_entry *entry, unsigned flags)
{
    int64_t moment = test->range.least;

    if (flags & PFW_SERIES_AGGREGATED || entry->ts.least >= moment || entry->last_end <= moment)
        return certainly(PFW_FALSE);
    if (entry->ts.most < moment && entry->ts.least + entry->dur.least > moment)
        return certainly(PFW_TRUE);
    return UNDECIDED;
}

static pfw_verdict on_file(const pfw_test *test, const pfw_evidence *evidence)
{
    const pfw_local_test *local = &evidence->view->tests[test->number];

    if (!local->truth_of_file)
        return UNDECIDED;
    if (!local->passing_files || local->passing_files == evidence->view->file_count)
        return whether(local->passing_files);

    for (size_t at = 0; at < local->probe_count; at++) {
        if (pfw_bloom_may_hold(evidence->bloom, local->probes[at]))
            return UNDECIDED;
    }
    return false_unless(!local->probe_count);
}

const pfw_argument_entry *pfw_summary_argument(const pfw_summary *summary, uint32_t key)
{
    for (size_t at = 0; key != PFW_NO_ID && at < summary->arguments.count; at++) {
        if (summary->arguments.items[at].key == key)
            return &summary->arguments.items[at];
    }
    return NULL;
}

/* The orders in which the argument's values could stand to the test's value. */
static unsigned possible_orders(const pfw_test *test, const pfw_argument_entry *argument)
{
    pfw_bounds numbers = argument->numbers;
    pfw_bounds value = test->around_value;
    bool has_numbers = numbers.least <= numbers.most;
    bool has_texts = argument->flags & PFW_ARGUMENT_TEXT;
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

bool pfw_spreads_may_pass(const pfw_test *test, const pfw_extent_view *view,
                          const pfw_summary *summary)
{
    const uint32_t *keys = view->tests[test->number].spread_keys;
    const pfw_argument_entry *least = pfw_summary_argument(summary, keys[0]);
    const pfw_argument_entry *most = pfw_summary_argument(summary, keys[1]);

    if (!least || !most || test->op != PFW_OP_COMPARE)
        return least && most;

    pfw_argument_entry both = {.flags = least->flags | most->flags, .numbers = least->numbers};
    pfw_bounds_add(&both.numbers, most->numbers);
    return possible_orders(test, &both) & test->expression->orders;
}

static pfw_verdict on_argument(const pfw_test *test, const pfw_evidence *evidence)
{
    const pfw_argument_entry *argument =
        pfw_summary_argument(evidence->summary, evidence->view->tests[test->number].key);

    if (evidence->entry->calls > evidence->entry->rows &&
        pfw_spreads_may_pass(test, evidence->view, evidence->summary))
        return UNDECIDED;
    if (!argument || test->op != PFW_OP_COMPARE)
        return false_unless(argument);

    unsigned orders = possible_orders(test, argument) & test->expression->orders;
    if (orders != PFW_EQUAL || argument->flags & PFW_ARGUMENT_CONTAINER)
        return false_unless(orders);
    return false_unless(pfw_bloom_may_hold(evidence->bloom, test->value_hash));
}

static pfw_verdict on_entry(const pfw_test *test, const pfw_evidence *evidence)
{
    unsigned flags = evidence->series->flags;
    unsigned needed = pfw_field_flag(test->field);
    bool is_aggregated = flags & PFW_SERIES_AGGREGATED;
    bool has_field = (flags & needed) == needed && !(is_aggregated && test->field == PFW_FIELD_END);

    if (test->field == PFW_FIELD_ARGUMENT)
        return on_argument(test, evidence);
    if (test->op == PFW_OP_HAS)
        return whether(has_field);
    if (!has_field) {
        bool calls_had_it = test->field == PFW_FIELD_END || test->field == PFW_FIELD_FILE;

        return certainly(is_aggregated && calls_had_it ? PFW_UNKNOWN : PFW_FALSE);
    }
    if (test->field == PFW_FIELD_FILE)
        return on_file(test, evidence);
    if (test->op == PFW_OP_RUNNING)
        return on_running(test, evidence->entry, flags);

    pfw_truth truth = pfw_calls_truth(test, bounds_of(test->field, evidence->entry), flags);
    return truth == PFW_UNKNOWN ? UNDECIDED : certainly(truth);
}

static pfw_verdict on_leaf(const pfw_test *test, const pfw_evidence *evidence)
{
    if (test->field < PFW_FIELD_TID && evidence->known_fields & PFW_FIELD_BIT(test->field))
        return on_series(test, evidence);
    if (evidence->entry)
        return on_entry(test, evidence);
    return evidence->outline ? on_outline(test, evidence->outline) : UNDECIDED;
}

/* Only rows can tell, unless a side is missing. An aggregated row lacks fields that its calls had.
 */
static pfw_verdict on_fields(const pfw_test *test, const pfw_evidence *evidence)
{
    if (!evidence->entry || evidence->series->flags & PFW_SERIES_AGGREGATED)
        return UNDECIDED;
    return false_unless(on_leaf(&test->children[0], evidence).most != PFW_FALSE &&
                        on_leaf(&test->children[1], evidence).most != PFW_FALSE);
}

pfw_verdict pfw_verdict_of(const pfw_test *test, const pfw_evidence *evidence)
{
    if (test->op == PFW_OP_FIELDS)
        return on_fields(test, evidence);
    if (test->op > PFW_OP_NOT)
        return on_leaf(test, evidence);
    if (test->op == PFW_OP_NOT) {
        pfw_verdict inner = pfw_verdict_of(test->children, evidence);

        return (pfw_verdict){PFW_TRUE - inner.most, PFW_TRUE - inner.least};
    }

    bool is_and = test->op == PFW_OP_AND;
    pfw_verdict all = whether(is_and);
    for (size_t at = 0; at < test->child_count; at++) {
        pfw_verdict one = pfw_verdict_of(&test->children[at], evidence);

        all.least = is_and ? PFW_MIN(all.least, one.least) : PFW_MAX(all.least, one.least);
        all.most = is_and ? PFW_MIN(all.most, one.most) : PFW_MAX(all.most, one.most);
        if (is_and ? all.most == PFW_FALSE : all.least == PFW_TRUE)
            break;
    }
    return all;
}
