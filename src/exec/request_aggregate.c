/* From the name of an aggregate to its column, and to what must be kept for it. */
#include "exec/request.h"

#include "base/number.h"
#include "base/suggest.h"
#include "sketch/percentile.h"

#define MEDIAN "median"

static const char *const function_names[] = {
    [PFW_FUNCTION_COUNT] = "count",
    [PFW_FUNCTION_BUSY] = "busy",
    [PFW_FUNCTION_SUM] = "sum",
    [PFW_FUNCTION_MIN] = "min",
    [PFW_FUNCTION_MAX] = "max",
    [PFW_FUNCTION_MEAN] = "mean",
    [PFW_FUNCTION_STDDEV] = "stddev",
    [PFW_FUNCTION_DISTINCT] = "distinct",
    [PFW_FUNCTION_PERCENTILE] = "p50", /* these two are examples for messages */
    "p99.9",
    NULL,
};

static const struct {
    pfw_keeping keeps;
    bool needs_numbers;
    const char *companion_suffix;
} functions[] = {
    [PFW_FUNCTION_COUNT] = {PFW_KEEP_CALLS, false, NULL},
    [PFW_FUNCTION_BUSY] = {PFW_KEEP_INTERVALS, false, NULL},
    [PFW_FUNCTION_SUM] = {PFW_KEEP_SUM, true, "sum"},
    [PFW_FUNCTION_MIN] = {PFW_KEEP_LEAST, false, "min"},
    [PFW_FUNCTION_MAX] = {PFW_KEEP_MOST, false, "max"},
    [PFW_FUNCTION_MEAN] = {PFW_KEEP_SUM, true, "sum"},
    [PFW_FUNCTION_STDDEV] = {PFW_KEEP_SQUARES, true, "sum"},
    [PFW_FUNCTION_DISTINCT] = {PFW_KEEP_VALUES, false, "sum"},
    [PFW_FUNCTION_PERCENTILE] = {PFW_KEEP_VALUES, true, "sum"},
};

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

    for (size_t at = 0; function_names[at]; at++)
        if (pfw_bytes_is(name, function_names[at]))
            return true;
    return names_percentile(name);
}

static pfw_status parse_percentile(pfw_bytes name, pfw_aggregate *aggregate, pfw_error *error)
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
    *aggregate =
        (pfw_aggregate){.function = PFW_FUNCTION_PERCENTILE, .percentile = (uint64_t)percentile};
    return PFW_OK;
}

static pfw_status parse_function(pfw_bytes name, pfw_aggregate *aggregate, pfw_error *error)
{
    size_t chosen = 0;

    if (names_percentile(name))
        return parse_percentile(name, aggregate, error);
    PFW_TRY(pfw_choose("aggregate", name, function_names, &chosen, error));
    *aggregate = (pfw_aggregate){.function = (pfw_function)chosen};
    return PFW_OK;
}

/* "first_second", or NULL if memory is short. */
static const char *joined(pfw_request *request, pfw_bytes first, const char *second)
{
    size_t second_length = strlen(second);
    char *text = pfw_arena_array(&request->storage, first.length + second_length + 2, 1);

    if (text) {
        memcpy(text, first.data, first.length);
        text[first.length] = '_';
        memcpy(text + first.length + 1, second, second_length + 1);
    }
    return text;
}

pfw_status pfw_request_companion(pfw_request *request, pfw_field argument, const char *suffix,
                                 size_t *field, pfw_error *error)
{
    const char *name = joined(request, pfw_bytes_of(argument.name), suffix);

    if (!name)
        return pfw_fail_memory(error);
    return pfw_request_field(request, pfw_bytes_of(name), field, error);
}

/* Fits a measure to its field. */
static pfw_status refine(pfw_request *request, pfw_function function, pfw_measure *measure,
                         pfw_error *error)
{
    pfw_field field = request->fields.items[measure->field];

    if (function == PFW_FUNCTION_PERCENTILE && request->query->approximate &&
        (field.id == PFW_FIELD_DUR || field.id == PFW_FIELD_SIZE))
        measure->keeps = PFW_KEEP_BINS;
    if (field.id != PFW_FIELD_ARGUMENT)
        return PFW_OK;

    if (function == PFW_FUNCTION_STDDEV)
        measure->keeps = PFW_KEEP_VALUES; /* decimals have no common scale until all are seen */
    if (!request->has_aggregated_rows)
        return PFW_OK;
    return pfw_request_companion(request, field, functions[function].companion_suffix,
                                 &measure->companion, error);
}

static pfw_status parse_operand(pfw_request *request, pfw_bytes word, pfw_function function,
                                pfw_measure *measure, pfw_error *error)
{
    int name_length = pfw_quoted_length(function_name_in(word));
    pfw_bytes rest = pfw_bytes_after(word, function_name_in(word).length);

    if (rest.length < 2)
        return pfw_fail(error, PFW_USAGE, "'%.*s' needs a field, as in %.*s:dur", name_length,
                        word.data, name_length, word.data);
    PFW_TRY(pfw_request_field(request, pfw_bytes_after(rest, 1), &measure->field, error));

    const pfw_field *field = &request->fields.items[measure->field];
    if (functions[function].needs_numbers && field->type == PFW_TYPE_TEXT)
        return pfw_fail(
            error, PFW_USAGE, "'%.*s' needs numbers, and %s is text; try %.*s:dur or distinct:%s",
            pfw_quoted_length(word), word.data, field->name, name_length, word.data, field->name);
    return refine(request, function, measure, error);
}

static pfw_status parse_measure(pfw_request *request, pfw_bytes word, pfw_function function,
                                pfw_measure *measure, pfw_error *error)
{
    *measure = (pfw_measure){functions[function].keeps, PFW_NO_FIELD, PFW_NO_FIELD};
    if (function != PFW_FUNCTION_COUNT && function != PFW_FUNCTION_BUSY)
        return parse_operand(request, word, function, measure, error);

    if (!pfw_bytes_is(word, function_names[function]))
        return pfw_fail(error, PFW_USAGE,
                        "'%.*s': %s takes no field; write %s, and select with --where 'has(FIELD)'",
                        pfw_quoted_length(word), word.data, function_names[function],
                        function_names[function]);
    if (function == PFW_FUNCTION_COUNT)
        return PFW_OK;
    PFW_TRY(pfw_request_field(request, PFW_LITERAL("ts"), &measure->field, error));
    return pfw_request_field(request, PFW_LITERAL("dur"), &measure->companion, error);
}

static pfw_type result_type(pfw_function function, pfw_type operand)
{
    pfw_type fraction = operand == PFW_TYPE_BYTES ? PFW_TYPE_REAL_BYTES : PFW_TYPE_REAL;

    switch (function) {
    case PFW_FUNCTION_SUM:
        if (pfw_type_is_time(operand))
            return PFW_TYPE_DURATION;
        return operand == PFW_TYPE_ID ? PFW_TYPE_COUNT : operand;
    case PFW_FUNCTION_MEAN:
        return pfw_type_is_time(operand) ? operand : fraction;
    case PFW_FUNCTION_STDDEV:
        return pfw_type_is_time(operand) ? PFW_TYPE_DURATION : fraction;
    case PFW_FUNCTION_DISTINCT:
        return PFW_TYPE_COUNT;
    default:
        return operand;
    }
}

/* Its name is NULL if memory is short. */
static pfw_column column_of(pfw_request *request, pfw_bytes name, pfw_function function,
                            pfw_measure measure)
{
    if (function == PFW_FUNCTION_COUNT)
        return (pfw_column){.name = "count", .type = PFW_TYPE_COUNT};
    if (function == PFW_FUNCTION_BUSY)
        return (pfw_column){.name = "busy", .type = PFW_TYPE_DURATION};

    const pfw_field *field = &request->fields.items[measure.field];

    return (pfw_column){.name = joined(request, name, field->name),
                        .type = result_type(function, field->type),
                        .approximate = measure.keeps == PFW_KEEP_BINS};
}

static bool share_measure(pfw_request *request, pfw_measure measure, size_t *place)
{
    for (*place = 0; *place < request->measures.count; ++*place) {
        const pfw_measure *known = &request->measures.items[*place];

        if (known->keeps == measure.keeps && known->field == measure.field)
            return true;
    }
    return PFW_PUSH(request->measures, measure);
}

pfw_status pfw_request_aggregate(pfw_request *request, pfw_bytes word, size_t *column,
                                 pfw_error *error)
{
    pfw_bytes name = function_name_in(word);
    pfw_aggregate aggregate = {0};
    pfw_measure measure;

    PFW_TRY(parse_function(name, &aggregate, error));
    PFW_TRY(parse_measure(request, word, aggregate.function, &measure, error));

    pfw_column added = column_of(request, name, aggregate.function, measure);
    if (!added.name)
        return pfw_fail_memory(error);
    *column = pfw_request_find(request, pfw_bytes_of(added.name));
    if (*column < request->columns.count)
        return PFW_OK;

    bool is_added = share_measure(request, measure, &aggregate.measure) &&
                    PFW_PUSH(request->aggregates, aggregate) && PFW_PUSH(request->columns, added);
    return is_added ? PFW_OK : pfw_fail_memory(error);
}
