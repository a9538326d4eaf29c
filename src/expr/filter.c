#include "expr/filter.h"

#include "expr/mistakes.h"
#include "expr/text_map.h"
#include "expr/value.h"
#include "model/run.h"
#include "trace/arguments.h"
#include "trace/series.h"

enum {
    COST_OF_SERIES,
    COST_OF_COLUMN,
    COST_OF_FILES,
    COST_OF_COMPUTING,
    COST_OF_TEXT
};

typedef struct {
    pfw_filter *filter;
    pfw_run *run;
    pfw_buffer scratch;
    unsigned depth;
} binder;

void pfw_filter_free(pfw_filter *filter)
{
    for (size_t at = 0; filter->passing_paths && at < filter->numbered.count; at++)
        free(filter->passing_paths[at].bits);
    for (size_t at = 0; at < filter->values.count; at++)
        pfw_value_release(filter->values.items[at]);
    free((void *)filter->values.items);
    free(filter->numbered.items);
    free(filter->columns.items);
    pfw_dictionary_free(&filter->column_names);
    pfw_arena_free(&filter->storage);
}

/* The bytes after the last that is special, or else those before the first. */
static void find_literal(pfw_pattern *pattern)
{
    size_t start = pattern->length;

    while (start && !strchr("*?[]\\", pattern->text[start - 1]))
        start--;
    pattern->literal_ends = start < pattern->length;
    pattern->literal = pattern->literal_ends
                           ? (pfw_bytes){pattern->text + start, pattern->length - start}
                           : (pfw_bytes){pattern->text, strcspn(pattern->text, "*?[\\")};
}

static pfw_status add_pattern(binder *bind, pfw_test *test, pfw_bytes text, pfw_error *error)
{
    const char *copy = pfw_arena_copy(&bind->filter->storage, text);

    if (!copy)
        return pfw_fail_memory(error);
    test->patterns[test->pattern_count++] =
        (pfw_pattern){copy, text.length, .is_glob = strpbrk(copy, "*?[") != NULL};
    find_literal(&test->patterns[test->pattern_count - 1]);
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

/* A path starts with its folder, so only those that do need be tried. */
static pfw_status bind_folder(binder *bind, pfw_test *test, pfw_error *error)
{
    const pfw_expression *call = test->value->expression;
    const pfw_expression *inner = call->children;

    if (call->regex || call->orders != PFW_EQUAL || pfw_bytes_is(call->text, ".") ||
        inner->op != PFW_OP_CALL || strcmp(inner->function->name, "dir") != 0 ||
        inner->children->op != PFW_OP_COLUMN)
        return PFW_OK;

    test->patterns = pfw_arena_array(&bind->filter->storage, 1, sizeof *test->patterns);
    if (!test->patterns)
        return pfw_fail_memory(error);
    test->patterns[test->pattern_count++] =
        (pfw_pattern){call->text.data, call->text.length, .is_glob = true};
    return PFW_OK;
}

/* Sets the number of the column for a field, or for an argument whose key has this ending too. */
static pfw_status bind_column(binder *bind, pfw_field field, const char *ending, size_t *column,
                              pfw_error *error)
{
    pfw_filter *filter = bind->filter;

    bind->scratch.length = 0;
    pfw_buffer_add_text(&bind->scratch, field.key ? "args." : field.name);
    size_t key_start = bind->scratch.length;
    pfw_buffer_add_text(&bind->scratch, field.key ? field.key : "");
    pfw_buffer_add_text(&bind->scratch, ending);

    *column = pfw_dictionary_add(&filter->column_names, pfw_buffer_bytes(&bind->scratch));
    if (bind->scratch.failed || *column == PFW_NO_ID)
        return pfw_fail_memory(error);
    field.name = filter->column_names.keys.items[*column].data;
    field.key = field.key ? field.name + key_start : NULL;
    return *column < filter->columns.count || PFW_PUSH(filter->columns, field)
               ? PFW_OK
               : pfw_fail_memory(error);
}

static void bind_value(binder *bind, pfw_test *test, const char *key)
{
    pfw_bytes text = test->expression->text;
    uint64_t seed = pfw_argument_seed(pfw_bytes_of(key ? key : ""));
    int64_t integer = 0;

    test->is_number = pfw_decimal_parse(text, &test->number_value);
    if (test->is_number)
        pfw_argument_enclose(test->number_value, &test->around_value.least,
                             &test->around_value.most);
    test->has_hash = !test->is_number || pfw_decimal_integer(test->number_value, &integer);
    test->value_hash = test->is_number ? pfw_hash_integer(integer, seed) : pfw_hash(text, seed);
    bind->filter->uses_blooms |= test->has_hash && test->expression->orders == PFW_EQUAL;
}

static pfw_status bind_argument(binder *bind, pfw_test *test, pfw_error *error)
{
    pfw_field field = test->expression->field;

    if (test->op == PFW_OP_COMPARE)
        bind_value(bind, test, field.key);
    if (!field.key)
        return PFW_OK;
    PFW_TRY(bind_column(bind, field, "_min", &test->spread_columns[0], error));
    return bind_column(bind, field, "_max", &test->spread_columns[1], error);
}

static pfw_status bind_columns(binder *bind, pfw_test *test, pfw_error *error)
{
    pfw_field field = test->expression->field;

    if (field.id == PFW_FIELD_START && test->op != PFW_OP_HAS)
        field = pfw_field_of(PFW_FIELD_TS);
    if (test->op == PFW_OP_RUNNING)
        PFW_TRY(bind_column(bind, pfw_field_of(PFW_FIELD_END), "", &test->end_column, error));
    return bind_column(bind, field, "", &test->column, error);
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
    if (expression->field.type == PFW_TYPE_ANY)
        test->field = PFW_FIELD_ARGUMENT;
    test->range = (pfw_bounds){from_origin(expression->least, origin_ns),
                               from_origin(expression->most, origin_ns)};
    if (test->field == PFW_FIELD_TS && (test->op == PFW_OP_RANGE || test->op == PFW_OP_OUTSIDE)) {
        int rule = test->op == PFW_OP_RANGE ? filter->window_rule : -filter->window_rule;
        int64_t *end = rule > 0 ? &test->range.least : &test->range.most;

        *end = rule ? from_origin(*end, 1 - bind->run->index.facts.interval_ns) : *end;
    }
    test->cost = cost_of(test->field);
    PFW_TRY(bind_columns(bind, test, error));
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
    if (test->op == PFW_OP_MAPPED)
        PFW_TRY(bind_folder(bind, test, error));
    *copy = *test;
    return PFW_OK;
}

static pfw_status find_read_field(const void *context, const char *name, size_t *column,
                                  pfw_type *type, pfw_error *error)
{
    const pfw_test *read = ((const pfw_test *)context)->children;

    (void)error;
    while (strcmp(read->expression->field.name, name) != 0)
        read++;
    *column = read->column;
    *type = read->expression->field.type;
    return PFW_OK;
}

/* A test that maps one field of texts is then run as that field's other tests are: once a text. */
static pfw_status bind_computed(binder *bind, pfw_test *test, pfw_error *error)
{
    pfw_filter *filter = bind->filter;
    pfw_value *value = pfw_arena_array(&filter->storage, 1, sizeof *value);

    if (!value || !PFW_PUSH(filter->values, value))
        return pfw_fail_memory(error);
    PFW_TRY(pfw_value_bind(value, test->expression->value,
                           &(pfw_column_finder){find_read_field, test}, &filter->storage, error));

    const pfw_value *input = pfw_maps_text(value) ? pfw_call_input(value, 0) : value;

    if (input->expression->op == PFW_OP_COLUMN && input->type == PFW_TYPE_TEXT) {
        *test = (pfw_test){PFW_OP_MAPPED, test->children->expression, .value = value};
        return bind_leaf(bind, test, error);
    }

    test->value = value;
    test->cost = PFW_MAX(test->cost, (unsigned)COST_OF_COMPUTING);
    for (size_t at = 0; at < test->child_count; at++)
        filter->fields |= PFW_FIELD_BIT(test->children[at].field);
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

    bind->depth++;
    bind->filter->depth = PFW_MAX(bind->filter->depth, bind->depth);
    bind->filter->window_rule *= sign;
    for (const pfw_expression *child = expression->children; child; child = child->next, bound++) {
        PFW_TRY(bind_test(bind, bound, child, error));
        test->cost = PFW_MAX(test->cost, bound->cost);
    }
    bind->filter->window_rule *= sign;
    bind->depth--;
    if (test->op == PFW_OP_FIELDS)
        return bind_computed(bind, test, error);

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
    filter->origin_ns = run->index.facts.origin_ns == PFW_MISSING ? 0 : run->index.facts.origin_ns;
    filter->counters = pfw_selection_counters(selection);

    pfw_status status = bind_test(&bind, &filter->root, pfw_selection_expression(selection), error);
    pfw_buffer_free(&bind.scratch);
    return status;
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
