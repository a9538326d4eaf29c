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

const char *pfw_aggregate_name(size_t at, bool *takes_column)
{
    static const char *const percentiles[] = {MEDIAN, "p90", "p99", "p99.9"};
    pfw_aggregate_function function = 0;

    for (; at && pfw_aggregate_definition_of(function); at--)
        function++;

    const pfw_aggregate_definition *definition = pfw_aggregate_definition_of(function);

    *takes_column = !definition || pfw_aggregate_takes_column(function);
    if (definition)
        return definition->name;
    return at < PFW_COUNT_OF(percentiles) ? percentiles[at] : NULL;
}

static bool find_function(pfw_bytes name, pfw_aggregate_function *function)
{
    for (*function = 0; pfw_aggregate_definition_of(*function); ++*function) {
        if (pfw_bytes_is(name, pfw_aggregate_definition_of(*function)->name))
            return true;
    }
    return false;
}

bool pfw_is_aggregate(pfw_bytes name)
{
    pfw_aggregate_function unused;

    return names_percentile(name) || find_function(name, &unused);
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

static pfw_status refuse_name(pfw_bytes name, pfw_error *error)
{
    PFW_ARRAY(const char *) known = {0};
    bool takes_column;
    bool has_room;

    do
        has_room = PFW_PUSH(known, pfw_aggregate_name(known.count, &takes_column));
    while (has_room && known.items[known.count - 1]);

    pfw_status status = has_room ? pfw_choose("aggregate", name, known.items, &(size_t){0}, error)
                                 : pfw_fail_memory(error);

    free((void *)known.items);
    return status == PFW_OK ? PFW_USAGE : status;
}

pfw_status pfw_aggregate_parse(pfw_bytes name, pfw_aggregation *aggregation, pfw_error *error)
{
    *aggregation = (pfw_aggregation){0};
    if (names_percentile(name))
        return parse_percentile(name, aggregation, error);
    return find_function(name, &aggregation->function) ? PFW_OK : refuse_name(name, error);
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
