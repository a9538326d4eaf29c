#include "expr/comparison.h"

#include "base/suggest.h"
#include "base/units.h"
#include "expr/literal.h"
#include "trace/calls.h"

static const char *const KINDS[] = {"call", "instant", "aggregated", "counter", NULL};

/* Fields are integers, so a bound between two of them is moved to the one that decides alike. */
static pfw_expression test_of_amount(pfw_field field, unsigned orders, pfw_amount amount)
{
    pfw_expression test = {
        .op = PFW_OP_RANGE, .field = field, .least = INT64_MIN, .most = INT64_MAX};
    bool includes_floor = amount.is_whole && (orders & PFW_EQUAL);

    if (!pfw_is_ordering(orders) && !amount.is_whole)
        return (pfw_expression){.op = orders == PFW_EQUAL ? PFW_OP_OR : PFW_OP_HAS, .field = field};

    if (!pfw_is_ordering(orders)) {
        test.op = orders == PFW_EQUAL ? PFW_OP_RANGE : PFW_OP_OUTSIDE;
        test.least = test.most = amount.floor;
    } else if (orders & PFW_GREATER) {
        test.least = amount.floor + !includes_floor;
    } else {
        test.most = amount.floor - (amount.is_whole && !includes_floor);
    }
    return test;
}

static pfw_status compare_number(pfw_builder *builder, const pfw_comparison *comparison,
                                 pfw_expression **node, pfw_error *error)
{
    pfw_field field = comparison->field;
    pfw_bytes value = comparison->value;
    pfw_amount amount;

    PFW_TRY(pfw_field_amount(field, value, &amount, error));
    if (field.type == PFW_TYPE_TIMESTAMP && amount.has_unit)
        return pfw_fail(
            error, PFW_USAGE,
            "%s is an absolute timestamp, a date or bare microseconds; for time since the "
            "run's origin use start, as in start >= %.*s",
            field.name, pfw_quoted_length(value), value.data);

    return pfw_build_node(builder, test_of_amount(field, comparison->orders, amount), node, error);
}

/* Numbers are compared with the number that the word spells. But 0x1f or 7B may well be a recorded
 * text too, so texts are compared with the word itself, unless it orders by a unit. */
static pfw_status compare_with_spelling(pfw_builder *builder, pfw_expression test,
                                        pfw_decimal number, bool has_unit, pfw_expression **node,
                                        pfw_error *error)
{
    pfw_terms terms = {0};
    pfw_buffer digits = {0};

    if (!pfw_is_ordering(test.orders) || !has_unit)
        PFW_TRY(pfw_build_term(builder, test, &terms, error));

    pfw_decimal_write(&digits, number);
    test.text = pfw_buffer_bytes(&digits);

    pfw_status status =
        digits.failed ? pfw_fail_memory(error) : pfw_build_term(builder, test, &terms, error);

    pfw_buffer_free(&digits);
    PFW_TRY(status);
    return pfw_build_join(builder, test.orders == PFW_UNEQUAL ? PFW_OP_AND : PFW_OP_OR, &terms,
                          node, error);
}

pfw_status pfw_refuse_time(pfw_error *error)
{
    return pfw_fail(error, PFW_USAGE,
                    "an argument has no known unit of time; give the number as recorded, or the "
                    "unit as in args.x * 1us > 5ms");
}

/* An argument, and a word that starts like a number. */
static pfw_status compare_argument(pfw_builder *builder, pfw_expression test, pfw_expression **node,
                                   pfw_error *error)
{
    pfw_decimal number;
    pfw_bytes unit;

    if (pfw_decimal_parse(test.text, &number))
        return pfw_build_node(builder, test, node, error);

    bool is_time = pfw_quantity_read(test.text, PFW_QUANTITY_TIME, &number, &unit) && unit.length;

    if (is_time && pfw_is_ordering(test.orders))
        return pfw_refuse_time(error);
    if (!is_time && pfw_quantity_read(test.text, PFW_QUANTITY_SIZE, &number, &unit))
        return compare_with_spelling(builder, test, number, unit.length > 0, node, error);

    test.is_bad_number = true;
    return pfw_build_node(builder, test, node, error);
}

static bool is_numeric(pfw_field field)
{
    return field.type != PFW_TYPE_TEXT && field.type != PFW_TYPE_ANY;
}

pfw_status pfw_build_comparison(pfw_builder *builder, const pfw_comparison *comparison,
                                pfw_expression **node, pfw_error *error)
{
    pfw_field field = comparison->field;
    pfw_expression test = {.op = PFW_OP_COMPARE,
                           .field = field,
                           .orders = comparison->orders,
                           .text = comparison->value};
    size_t kind;

    if (is_numeric(field))
        return compare_number(builder, comparison, node, error);
    if (field.type == PFW_TYPE_ANY && !comparison->is_quoted && pfw_starts_like_number(test.text))
        return compare_argument(builder, test, node, error);

    if (field.id == PFW_FIELD_KIND && !pfw_is_ordering(test.orders))
        PFW_TRY(pfw_choose("kind", test.text, KINDS, &kind, error));
    if (field.id == PFW_FIELD_OP && !pfw_is_ordering(test.orders))
        PFW_TRY(pfw_choose("op", test.text, PFW_OPERATION_NAMES, &kind, error));
    return pfw_build_node(builder, test, node, error);
}
