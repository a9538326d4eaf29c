#include "exec/stage/aggregate_words.h"

#include "base/number.h"
#include "base/suggest.h"
#include "exec/steps.h"
#include "sketch/percentile.h"

#define MEDIAN "median"

pfw_bytes pfw_aggregate_word(pfw_bytes word)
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

bool pfw_is_aggregate(pfw_bytes name)
{
    for (size_t at = 0; PFW_AGGREGATE_NAMES[at]; at++) {
        if (pfw_bytes_is(name, PFW_AGGREGATE_NAMES[at]))
            return true;
    }
    return names_percentile(name);
}

bool pfw_names_aggregate(pfw_bytes text)
{
    for (size_t at = 0; at < text.length; at++) {
        if (strchr(" +*/%()<>=!~", text.data[at]))
            return false;
    }
    return pfw_is_aggregate(pfw_aggregate_word(text));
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

pfw_status pfw_aggregate_parse(pfw_bytes name, pfw_aggregation *aggregation, pfw_error *error)
{
    size_t chosen = 0;

    if (names_percentile(name))
        return parse_percentile(name, aggregation, error);
    PFW_TRY(pfw_choose("aggregate", name, PFW_AGGREGATE_NAMES, &chosen, error));
    *aggregation = (pfw_aggregation){.function = (pfw_aggregate_function)chosen};
    return PFW_OK;
}

const char *pfw_column_heading(pfw_arena *storage, const pfw_list_item *item)
{
    pfw_bytes function = pfw_aggregate_word(pfw_bytes_of(item->name));

    if (item->value->op != PFW_OP_COLUMN || item->name[function.length] != ':' ||
        !pfw_names_aggregate(function))
        return item->name;

    char *name = pfw_arena_copy(storage, pfw_bytes_of(item->name));

    if (name)
        name[function.length] = '_';
    return name;
}
