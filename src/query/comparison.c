#include "query/comparison.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/suggest.h"
#include "base/units.h"

static const char *const KINDS[] = {"call", "instant", "aggregated", "counter", NULL};

static bool is_ordering(unsigned orders)
{
    return orders != PFW_EQUAL && orders != PFW_UNEQUAL;
}

static pfw_quantity quantity_of(pfw_type type)
{
    if (type == PFW_TYPE_BYTES)
        return PFW_QUANTITY_SIZE;
    return type == PFW_TYPE_ID || type == PFW_TYPE_COUNT ? PFW_QUANTITY_COUNT : PFW_QUANTITY_TIME;
}

/* Fields are integers, so a bound between two of them is moved to the one that decides alike. */
static pfw_expression test_of_amount(pfw_field field, unsigned orders, pfw_amount amount)
{
    pfw_expression test = {
        .op = PFW_OP_RANGE, .field = field, .least = INT64_MIN, .most = INT64_MAX};
    bool includes_floor = amount.is_whole && (orders & PFW_EQUAL);

    if (!is_ordering(orders) && !amount.is_whole)
        return (pfw_expression){.op = orders == PFW_EQUAL ? PFW_OP_OR : PFW_OP_HAS, .field = field};

    if (!is_ordering(orders)) {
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

    PFW_TRY(pfw_amount_parse(value, quantity_of(field.type), &amount, error));
    if (field.type == PFW_TYPE_TIMESTAMP && amount.has_unit)
        return pfw_fail(error, PFW_USAGE,
                        "%s is an absolute timestamp, in bare microseconds; for time since the "
                        "run's origin use start, as in start >= %.*s",
                        field.name, pfw_quoted_length(value), value.data);

    return pfw_build_node(builder, test_of_amount(field, comparison->orders, amount), node, error);
}

static bool has_unit(const pfw_comparison *comparison, pfw_quantity quantity, pfw_amount *amount)
{
    pfw_error ignored;

    return comparison->field.id == PFW_FIELD_ARGUMENT && !comparison->is_quoted &&
           pfw_amount_parse(comparison->value, quantity, amount, &ignored) == PFW_OK &&
           amount->has_unit;
}

/* 4KiB is 4096 bytes. But 7B may well be a recorded text, so equality takes either. */
static pfw_status compare_with_size(pfw_builder *builder, pfw_expression test, int64_t bytes,
                                    pfw_expression **node, pfw_error *error)
{
    pfw_terms terms = {0};
    char digits[24];

    if (!is_ordering(test.orders))
        PFW_TRY(pfw_build_term(builder, test, &terms, error));

    snprintf(digits, sizeof digits, "%" PRId64, bytes);
    test.text = pfw_bytes_of(digits);
    PFW_TRY(pfw_build_term(builder, test, &terms, error));
    return pfw_build_join(builder, test.orders == PFW_EQUAL ? PFW_OP_OR : PFW_OP_AND, &terms, node,
                          error);
}

pfw_status pfw_build_comparison(pfw_builder *builder, const pfw_comparison *comparison,
                                pfw_expression **node, pfw_error *error)
{
    pfw_field field = comparison->field;
    pfw_expression test = {.op = PFW_OP_COMPARE,
                           .field = field,
                           .orders = comparison->orders,
                           .text = comparison->value};
    pfw_amount amount;
    size_t kind;

    if (field.type != PFW_TYPE_TEXT && field.type != PFW_TYPE_ANY)
        return compare_number(builder, comparison, node, error);

    if (has_unit(comparison, PFW_QUANTITY_SIZE, &amount) && amount.is_whole)
        return compare_with_size(builder, test, amount.floor, node, error);
    if (is_ordering(test.orders) && has_unit(comparison, PFW_QUANTITY_TIME, &amount))
        return pfw_fail(error, PFW_USAGE,
                        "an argument has no known unit of time; give the number as recorded");
    if (field.id == PFW_FIELD_KIND && !is_ordering(test.orders))
        PFW_TRY(pfw_choose("kind", test.text, KINDS, &kind, error));
    return pfw_build_node(builder, test, node, error);
}
