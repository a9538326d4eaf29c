#include "exec/query_words.h"

#include "base/number.h"
#include "base/suggest.h"
#include "exec/steps.h"
#include "sketch/percentile.h"

#define MEDIAN "median"

static pfw_bytes function_name_in(pfw_bytes word)
{
    size_t length = 0;

    while (length < word.length && word.data[length] != ':' && word.data[length] != '_')
        length++;
    return (pfw_bytes){word.data, length};
}

static bool names_percentile(pfw_bytes name)
{
    return pfw_bytes_is(name, MEDIAN) ||
           (name.length > 1 && name.data[0] == 'p' && pfw_is_digit(name.data[1]));
}

bool pfw_names_aggregate(pfw_bytes word)
{
    pfw_bytes name = function_name_in(word);

    for (size_t at = 0; PFW_AGGREGATE_NAMES[at]; at++) {
        if (pfw_bytes_is(name, PFW_AGGREGATE_NAMES[at]))
            return true;
    }
    return names_percentile(name);
}

static pfw_status parse_percentile(pfw_bytes name, pfw_aggregation *aggregation, pfw_error *error)
{
    pfw_bytes digits = pfw_bytes_is(name, MEDIAN) ? PFW_LITERAL("50") : pfw_bytes_after(name, 1);
    pfw_decimal number;
    pfw_wide percentile = 0;
    bool is_exact = false;

    if (digits.length > 1 && digits.data[0] == '0' && digits.data[1] != '.')
        digits = pfw_bytes_after(digits, 1); /* p05 */
    if (!pfw_decimal_parse(digits, &number) ||
        !pfw_decimal_floor(number, PFW_PERCENT_DECIMALS, &percentile, &is_exact) || !is_exact ||
        percentile > PFW_HUNDRED_PERCENT)
        return pfw_fail(error, PFW_USAGE,
                        "'%.*s' is no percentile; write p0 to p100, with at most %d decimals, as "
                        "in p99.9:dur",
                        pfw_quoted_length(name), name.data, PFW_PERCENT_DECIMALS);

    /* It has at most 15 digits, so pfw_percentile_of gets it back exactly. */
    *aggregation =
        (pfw_aggregation){.function = PFW_AGGREGATE_PERCENTILE,
                          .percent = (double)percentile / ((double)PFW_HUNDRED_PERCENT / 100)};
    return PFW_OK;
}

static pfw_status parse_function(pfw_bytes name, pfw_aggregation *aggregation, pfw_error *error)
{
    size_t chosen = 0;

    if (names_percentile(name))
        return parse_percentile(name, aggregation, error);
    PFW_TRY(pfw_choose("aggregate", name, PFW_AGGREGATE_NAMES, &chosen, error));
    *aggregation = (pfw_aggregation){.function = (pfw_aggregate_function)chosen};
    return PFW_OK;
}

static pfw_status parse_operand(pfw_bytes word, pfw_arena *storage, pfw_aggregation *aggregation,
                                pfw_error *error)
{
    pfw_bytes function = function_name_in(word);
    int shown = pfw_quoted_length(function);
    pfw_field field;

    if (word.length < function.length + 2)
        return pfw_fail(error, PFW_USAGE, "'%.*s' needs a field, as in %.*s:dur", shown, word.data,
                        shown, word.data);
    PFW_TRY(pfw_field_parse(pfw_bytes_after(word, function.length + 1), storage, &field, error));
    if (pfw_aggregate_needs_numbers(aggregation->function) && field.type == PFW_TYPE_TEXT)
        return pfw_fail(
            error, PFW_USAGE, "'%.*s' needs numbers, and %s is text; try %.*s:dur or distinct:%s",
            pfw_quoted_length(word), word.data, field.name, shown, word.data, field.name);

    char *name = pfw_arena_copy(storage, word);

    if (!name)
        return pfw_fail_memory(error);
    name[function.length] = '_';
    aggregation->name = name;
    aggregation->column = field.name;
    return PFW_OK;
}

pfw_status pfw_aggregation_parse(pfw_bytes word, pfw_arena *storage, pfw_aggregation *aggregation,
                                 pfw_error *error)
{
    PFW_TRY(parse_function(function_name_in(word), aggregation, error));
    if (pfw_aggregate_takes_column(aggregation->function))
        return parse_operand(word, storage, aggregation, error);

    aggregation->name = PFW_AGGREGATE_NAMES[aggregation->function];
    if (!pfw_bytes_is(word, aggregation->name))
        return pfw_fail(error, PFW_USAGE,
                        "'%.*s': %s takes no field; write %s, and select where 'has(FIELD)'",
                        pfw_quoted_length(word), word.data, aggregation->name, aggregation->name);
    return PFW_OK;
}
