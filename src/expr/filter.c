#include "expr/filter.h"

#include "base/c_locale.h"
#include "expr/mistakes.h"
#include "model/declarations.h"
#include "model/run.h"
#include "trace/arguments.h"

enum {
    COST_OF_SERIES,
    COST_OF_COLUMN,
    COST_OF_FILES,
    COST_OF_TEXT
};

struct pfw_test_memo {
    PFW_ARRAY(unsigned char)
    results; /* by text number: 0 if not tried, else 1 more than the result */
};

typedef struct {
    pfw_filter *filter;
    pfw_run *run;
    pfw_buffer scratch;
} binder;

void pfw_filter_free(pfw_filter *filter)
{
    free(filter->numbered.items);
    pfw_arena_free(&filter->storage);
}

static pfw_status add_pattern(binder *bind, pfw_test *test, pfw_bytes text, pfw_error *error)
{
    const char *copy = pfw_arena_copy(&bind->filter->storage, text);

    if (!copy)
        return pfw_fail_memory(error);
    test->patterns[test->pattern_count++] =
        (pfw_pattern){copy, text.length, .is_glob = strpbrk(copy, "*?[") != NULL};
    return PFW_OK;
}

/* A name may hold commas, so the whole text is a pattern too. */
static pfw_status bind_list(binder *bind, pfw_test *test, pfw_error *error)
{
    pfw_bytes rest = test->expression->text;
    size_t commas = 0;

    for (size_t at = 0; at < rest.length; at++)
        commas += rest.data[at] == ',';
    test->patterns = pfw_arena_array(&bind->filter->storage, commas + 2, sizeof *test->patterns);
    if (!test->patterns)
        return pfw_fail_memory(error);

    if (commas)
        PFW_TRY(add_pattern(bind, test, rest, error));
    for (; commas; commas--) {
        size_t length = (size_t)((const char *)memchr(rest.data, ',', rest.length) - rest.data);

        PFW_TRY(add_pattern(bind, test, (pfw_bytes){rest.data, length}, error));
        rest = pfw_bytes_after(rest, length + 1);
    }
    return add_pattern(bind, test, rest, error);
}

static pfw_status bind_spread_keys(binder *bind, pfw_test *test, pfw_error *error)
{
    static const char *const endings[] = {"_min", "_max"};

    for (size_t end = 0; end < PFW_COUNT_OF(endings); end++) {
        pfw_bytes *key = &test->spread_keys[end];

        bind->scratch.length = 0;
        pfw_buffer_add(&bind->scratch, test->key);
        pfw_buffer_add_text(&bind->scratch, endings[end]);
        *key = pfw_buffer_bytes(&bind->scratch);
        key->data = pfw_arena_copy(&bind->filter->storage, *key);
        if (!key->data || bind->scratch.failed)
            return pfw_fail_memory(error);
    }
    return PFW_OK;
}

static pfw_status bind_argument(binder *bind, pfw_test *test, pfw_error *error)
{
    pfw_bytes text = test->expression->text;

    test->key = pfw_bytes_of(test->expression->field.key);
    PFW_TRY(bind_spread_keys(bind, test, error));
    if (test->op != PFW_OP_COMPARE)
        return PFW_OK;

    test->value_hash = pfw_argument_hash(pfw_argument_seed(test->key), text, &bind->scratch);
    test->is_number = pfw_decimal_parse(text, &test->value);
    if (test->is_number) {
        pfw_argument_enclose(test->value, &test->around_value.least, &test->around_value.most);
        bind->scratch.length = 0;
        if (test->around_value.least == test->around_value.most)
            pfw_integer_write(&bind->scratch, test->around_value.least);
        text = pfw_buffer_bytes(&bind->scratch);
    }

    test->spelling.data = pfw_arena_copy(&bind->filter->storage, text);
    test->spelling.length = test->expression->orders == PFW_EQUAL ? text.length : 0;
    return test->spelling.data && !bind->scratch.failed ? PFW_OK : pfw_fail_memory(error);
}

/* An open end stays open. */
static int64_t from_origin(int64_t offset_ns, int64_t origin_ns)
{
    if (offset_ns == INT64_MIN || offset_ns == INT64_MAX || origin_ns == PFW_MISSING)
        return offset_ns;

    pfw_wide sum = (pfw_wide)offset_ns + origin_ns;
    return sum > INT64_MAX ? INT64_MAX : sum < INT64_MIN ? INT64_MIN : (int64_t)sum;
}

static unsigned cost_of(pfw_field_id field)
{
    if (field < PFW_FIELD_TID)
        return COST_OF_SERIES;
    if (field == PFW_FIELD_ARGUMENT)
        return COST_OF_TEXT;
    return field == PFW_FIELD_FILE ? COST_OF_FILES : COST_OF_COLUMN;
}

static pfw_status bind_leaf(binder *bind, pfw_test *test, pfw_error *error)
{
    const pfw_expression *expression = test->expression;
    pfw_filter *filter = bind->filter;
    int64_t origin_ns =
        expression->field.id == PFW_FIELD_START ? bind->run->index.facts.origin_ns : 0;

    PFW_TRY(pfw_refuse_mistakes(bind->run, expression, error));
    test->field = expression->field.id == PFW_FIELD_START ? PFW_FIELD_TS : expression->field.id;
    test->range = (pfw_bounds){from_origin(expression->least, origin_ns),
                               from_origin(expression->most, origin_ns)};
    if (test->field == PFW_FIELD_TS && (test->op == PFW_OP_RANGE || test->op == PFW_OP_OUTSIDE)) {
        int rule = test->op == PFW_OP_RANGE ? filter->window_rule : -filter->window_rule;
        int64_t *end = rule > 0 ? &test->range.least : &test->range.most;

        *end = rule ? from_origin(*end, 1 - bind->run->index.facts.interval_ns) : *end;
    }
    test->cost = cost_of(test->field);
    if (test->op != PFW_OP_HAS || test->field != PFW_FIELD_FILE)
        filter->fields |= PFW_FIELD_BIT(test->field);
    if (test->op < PFW_OP_COMPARE && test->field != PFW_FIELD_ARGUMENT)
        return PFW_OK;

    /* Children are sorted after this, so the list keeps a copy that will not move. */
    pfw_test *copy = pfw_arena_room(&filter->storage, 1, sizeof *copy);
    test->number = filter->numbered.count;
    if (!copy || !PFW_PUSH(filter->numbered, copy))
        return pfw_fail_memory(error);

    if (test->field == PFW_FIELD_ARGUMENT)
        PFW_TRY(bind_argument(bind, test, error));
    if (test->op == PFW_OP_LIST)
        PFW_TRY(bind_list(bind, test, error));
    *copy = *test;
    return PFW_OK;
}

static int cheapest_first(const void *a, const void *b)
{
    return (int)((const pfw_test *)a)->cost - (int)((const pfw_test *)b)->cost;
}

static pfw_status bind_test(binder *bind, pfw_test *test, const pfw_expression *expression,
                            pfw_error *error)
{
    test->op = expression->op;
    test->expression = expression;
    if (test->op > PFW_OP_NOT && test->op != PFW_OP_FIELDS)
        return bind_leaf(bind, test, error);

    for (const pfw_expression *child = expression->children; child; child = child->next)
        test->child_count++;
    test->children = pfw_arena_array(&bind->filter->storage, test->child_count, sizeof *test);
    if (!test->children)
        return pfw_fail_memory(error);

    int sign = test->op == PFW_OP_NOT ? -1 : 1;
    pfw_test *bound = test->children;

    bind->filter->window_rule *= sign;
    for (const pfw_expression *child = expression->children; child; child = child->next, bound++) {
        PFW_TRY(bind_test(bind, bound, child, error));
        test->cost = PFW_MAX(test->cost, bound->cost);
    }
    bind->filter->window_rule *= sign;
    if (test->op == PFW_OP_FIELDS) {
        bind->filter->fields |=
            PFW_FIELD_BIT(test->children[0].field) | PFW_FIELD_BIT(test->children[1].field);
        test->cost = PFW_MAX(test->cost, (unsigned)COST_OF_COLUMN);
        return PFW_OK;
    }

    qsort(test->children, test->child_count, sizeof *test, cheapest_first);
    if (test->child_count == 1 && test->op != PFW_OP_NOT)
        *test = test->children[0];
    return PFW_OK;
}

pfw_status pfw_filter_bind(pfw_filter *filter, pfw_run *run, const pfw_selection *selection,
                           pfw_error *error)
{
    binder bind = {.filter = filter, .run = run};

    filter->texts = run->texts;
    filter->counters = pfw_selection_counters(selection);

    pfw_status status = bind_test(&bind, &filter->root, pfw_selection_expression(selection), error);
    pfw_buffer_free(&bind.scratch);
    return status;
}

void pfw_memo_free(pfw_memo *memo)
{
    for (size_t at = 0; at < memo->by_test.count; at++)
        free(memo->by_test.items[at].results.items);
    free(memo->by_test.items);
    pfw_buffer_free(&memo->text);
    pfw_buffer_free(&memo->digits);
    pfw_regex_matcher_close(memo->matcher);
}

pfw_status pfw_memo_status(const pfw_memo *memo, pfw_error *error)
{
    if (memo->regex_status != PFW_OK)
        return pfw_fail(error, memo->regex_status, "%s", memo->regex_error.message);
    return memo->failed ? pfw_fail_memory(error) : PFW_OK;
}

static unsigned order_of(const pfw_test *test, pfw_bytes text)
{
    pfw_decimal number;
    bool is_number = test->field == PFW_FIELD_ARGUMENT && pfw_decimal_parse(text, &number);

    if (is_number != test->is_number)
        return PFW_UNORDERED;

    int order = is_number ? pfw_decimal_compare(number, test->value)
                          : pfw_bytes_compare(text, test->expression->text);
    return pfw_order_of(order);
}

/* An argument that is a number is matched in its one spelling. */
static pfw_bytes terminated(const pfw_test *test, pfw_bytes text, pfw_memo *memo)
{
    pfw_decimal number;

    memo->text.length = 0;
    if (test->field == PFW_FIELD_ARGUMENT && pfw_decimal_parse(text, &number))
        pfw_decimal_write(&memo->text, number);
    else
        pfw_buffer_add(&memo->text, text);

    const char *string = pfw_buffer_string(&memo->text);
    memo->failed |= !string;
    return string ? pfw_buffer_bytes(&memo->text) : PFW_LITERAL("");
}

/* After a failure the answer is lost, so no more time is spent on it. */
static bool search(const pfw_regex *regex, pfw_bytes text, pfw_memo *memo)
{
    bool is_found = false;

    if (!memo->failed) {
        memo->regex_status =
            pfw_regex_search(regex, text, &memo->matcher, &is_found, &memo->regex_error);
        memo->failed = memo->regex_status != PFW_OK;
    }
    return is_found;
}

bool pfw_test_text(const pfw_test *test, pfw_bytes text, pfw_memo *memo)
{
    if (test->op == PFW_OP_COMPARE)
        return order_of(test, text) & test->expression->orders;
    if (test->op == PFW_OP_IN)
        return pfw_dictionary_find(test->expression->set, text) != PFW_NO_ID;
    if (test->op == PFW_OP_REGEX)
        return search(test->expression->regex, terminated(test, text, memo), memo);

    for (size_t at = 0; at < test->pattern_count; at++) {
        const pfw_pattern *pattern = &test->patterns[at];

        if (pfw_bytes_equal(text, (pfw_bytes){pattern->text, pattern->length}) ||
            (pattern->is_glob &&
             pfw_glob_matches(pattern->text, terminated(test, text, memo).data)))
            return true;
    }
    return test->op == PFW_OP_HAS;
}

pfw_truth pfw_test_spread(const pfw_test *test, pfw_bytes least, pfw_bytes most, pfw_memo *memo)
{
    if (test->op == PFW_OP_HAS || pfw_bytes_equal(least, most))
        return pfw_test_text(test, least, memo) ? PFW_TRUE : PFW_FALSE;
    if (test->op != PFW_OP_COMPARE)
        return PFW_UNKNOWN;

    unsigned possible = order_of(test, least) | order_of(test, most);
    if (possible == (PFW_LESS | PFW_GREATER))
        possible |= PFW_EQUAL;
    return pfw_orders_truth(test->expression->orders, possible);
}

bool pfw_test_digits(const pfw_test *test, int64_t integer, pfw_memo *memo)
{
    memo->digits.length = 0;
    pfw_integer_write(&memo->digits, integer);
    memo->failed |= memo->digits.failed;
    return !memo->failed && pfw_test_text(test, pfw_buffer_bytes(&memo->digits), memo);
}

/* A file with several names is each of them. So it differs from a value only if they all do. */
static bool test_names(const pfw_test *test, pfw_bytes names, pfw_memo *memo)
{
    bool needs_all = test->op == PFW_OP_COMPARE && pfw_is_inequality(test->expression->orders);
    bool result = pfw_test_text(test, names, memo);
    pfw_bytes name;

    if (test->field != PFW_FIELD_FILE || !memchr(names.data, '|', names.length))
        return result;
    while (result == needs_all && pfw_names_next(&names, &name))
        result = pfw_test_text(test, name, memo);
    return result;
}

bool pfw_test_cell(const pfw_filter *filter, const pfw_test *test, pfw_cell cell, pfw_memo *memo)
{
    if (!pfw_cell_is_text(cell))
        return false;

    pfw_bytes text = pfw_texts_get(filter->texts, cell);
    size_t number = pfw_text_number(cell);
    if (test->op == PFW_OP_COMPARE || !PFW_EXTEND(memo->by_test, test->number + 1) ||
        !PFW_EXTEND(memo->by_test.items[test->number].results, number + 1))
        return test_names(test, text, memo);

    unsigned char *result = &memo->by_test.items[test->number].results.items[number];
    if (!*result)
        *result = 1 + test_names(test, text, memo);
    return *result - 1;
}
