/* Names, calls and arithmetic. */
#include "base/suggest.h"
#include "expr/call.h"
#include "expr/parser.h"

enum {
    MOST_DECIMALS = 9,
    MOST_FUNCTIONS = 64
};

/* Names */

pfw_status pfw_parser_column(pfw_parser *in, pfw_bytes name, pfw_expression **node)
{
    const pfw_scope *scope = in->scope;
    pfw_field field;

    PFW_TRY(scope && scope->column
                ? scope->column(scope->context, name, &field, in->error)
                : pfw_field_parse(name, &in->builder->storage, &field, in->error));
    return pfw_build_column(in->builder, field, node, in->error);
}

static bool is_aggregate(const pfw_parser *in, pfw_bytes word)
{
    return in->scope && in->scope->is_aggregate && in->scope->is_aggregate(word);
}

static pfw_status build_aggregate(pfw_parser *in, const pfw_typed_aggregate *aggregate,
                                  pfw_expression **node)
{
    pfw_field column;

    PFW_TRY(in->scope->aggregate(in->scope->context, aggregate, &column, in->error));
    return pfw_build_column(in->builder, column, node, in->error);
}

static pfw_status check_aggregate(pfw_parser *in, pfw_bytes function)
{
    if (in->scope->aggregate)
        return PFW_OK;
    return pfw_fail(in->error, PFW_USAGE,
                    "%.*s is an aggregate, which is taken of groups and not of each row",
                    pfw_quoted_length(function), function.data);
}

static pfw_status name_aggregate(pfw_parser *in, pfw_bytes name, pfw_bytes function,
                                 pfw_expression **node)
{
    const pfw_scope *outer = in->scope;
    int shown = pfw_quoted_length(function);

    PFW_TRY(check_aggregate(in, function));
    if (name.length == function.length + 1)
        return pfw_fail(in->error, PFW_USAGE, "'%.*s' needs a field, as in %.*s:dur", shown,
                        name.data, shown, name.data);
    in->scope = outer->operands;

    pfw_status status = pfw_parser_name(in, pfw_bytes_after(name, function.length + 1), node);

    in->scope = outer;
    PFW_TRY(status);
    return build_aggregate(in, &(pfw_typed_aggregate){function, name, *node}, node);
}

pfw_status pfw_parser_name(pfw_parser *in, pfw_bytes name, pfw_expression **node)
{
    const char *colon = name.length ? memchr(name.data, ':', name.length) : NULL;
    pfw_bytes function = {name.data, colon ? (size_t)(colon - name.data) : 0};
    const char *part = pfw_file_part_named(name);

    if (colon && is_aggregate(in, function))
        return name_aggregate(in, name, function, node);

    pfw_status status = pfw_parser_column(in, name, node);

    if (status == PFW_USAGE && part) {
        const char *file = pfw_file_of_part(name, &in->builder->storage);
        pfw_error of_name = *in->error;

        status =
            file ? pfw_parser_column(in, pfw_bytes_of(file), node) : pfw_fail_memory(in->error);
        if (status == PFW_OK)
            return pfw_build_call(in->builder, pfw_call_of(part), node, 1, node, in->error);
        *in->error = status == PFW_USAGE ? of_name : *in->error;
    }
    if (status == PFW_USAGE && name.length && memchr(name.data, '-', name.length))
        pfw_error_format(in->error, "%s; to subtract, put spaces around the -", in->error->message);
    else if (status == PFW_USAGE && pfw_is_unit(name))
        pfw_error_format(in->error, "%s; a unit follows its number, as in 5ms or 10MiB/s",
                         in->error->message);
    return status;
}

/* Calls */

static pfw_status expected_in_call(pfw_parser *in, const char *wanted, const pfw_function *function)
{
    pfw_parser_describe_unexpected(in, wanted);
    return pfw_fail(in->error, PFW_USAGE, "%s; a right form is %s", in->error->message,
                    function->example);
}

/* For one that is wrong from its first word. */
static void advise_on_operand(pfw_parser *in, const pfw_function *function)
{
    bool may_be_text = in->token.kind == PFW_TOKEN_WORD && !function->is_arithmetic &&
                       !pfw_token_is(pfw_token_after(in->token), "(");

    pfw_error_format(in->error, "%s; %sa right form is %s", in->error->message,
                     may_be_text ? "a text needs quotes here, and " : "", function->example);
}

static pfw_status parse_setting(pfw_parser *in, pfw_expression *call)
{
    bool is_count = call->function->setting == PFW_SETTING_COUNT;
    pfw_error ignored;

    if (call->function->setting == PFW_SETTING_REGEX)
        return pfw_parse_regex(in, call);
    if (pfw_whole_parse(in->token.text, PFW_QUANTITY_COUNT, is_count, &call->least, &ignored) !=
            PFW_OK ||
        (!is_count && call->least > MOST_DECIMALS))
        return expected_in_call(in, is_count ? "a whole number, 1 or more" : "0 to 9 decimals",
                                call->function);
    pfw_parser_advance(in);
    return PFW_OK;
}

/* From the opening bracket to the closing one. */
static pfw_status parse_operands(pfw_parser *in, pfw_expression *call, pfw_operand *operands,
                                 size_t *count)
{
    const pfw_function *function = call->function;

    do {
        const char *start = pfw_token_after(in->token).text.data;
        pfw_status status = pfw_parse_nested(in, pfw_parse_any, true, &operands[(*count)++]);

        if (status == PFW_USAGE && in->token.text.data == start)
            advise_on_operand(in, function);
        PFW_TRY(status);
    } while (*count < function->most_operands && pfw_token_is(in->token, ","));

    if (*count < function->least_operands)
        return expected_in_call(in, "a comma", function);
    if (function->setting && pfw_parser_take(in, ","))
        PFW_TRY(parse_setting(in, call));
    else if (function->setting == PFW_SETTING_REGEX)
        return expected_in_call(in, "a comma", function);
    return pfw_parser_take(in, ")") ? PFW_OK : expected_in_call(in, ")", function);
}

static pfw_status parse_function(pfw_parser *in, const pfw_function *function, pfw_operand *result)
{
    pfw_expression call = pfw_call_of(function->name);
    pfw_operand operands[PFW_MOST_OPERANDS];
    pfw_token name = in->token;
    size_t count = 0;

    pfw_parser_advance(in);
    PFW_TRY(parse_operands(in, &call, operands, &count));
    PFW_TRY(pfw_operands_resolve(in, operands, count, PFW_AS_TERM,
                                 function->is_arithmetic || strcmp(function->name, "has") == 0));
    return pfw_parser_call(in, call, name, operands, count, result);
}

/* From the opening bracket up to the closing one. SQL's count(*) has no operand, as count() has. */
static pfw_status parse_aggregated_value(pfw_parser *in, pfw_operand *operand)
{
    pfw_token first = pfw_token_after(in->token);
    pfw_token second = pfw_token_after(first);

    if (pfw_token_is(first, ")") || (pfw_token_is(first, "*") && pfw_token_is(second, ")"))) {
        pfw_parser_move(in, pfw_token_closing(in->token).text.data);
        return PFW_OK;
    }
    if (pfw_token_is(first, "distinct") && pfw_token_narrow(second).kind == PFW_TOKEN_WORD &&
        !pfw_token_compares(second))
        return pfw_parser_locate(
            in, first,
            pfw_fail(in->error, PFW_USAGE, "count distinct values as in distinct(file)"));

    PFW_TRY(pfw_parse_nested(in, pfw_parse_any, true, operand));
    return pfw_operands_resolve(in, operand, 1, PFW_AS_TERM, true);
}

static pfw_status parse_aggregate(pfw_parser *in, pfw_operand *result)
{
    const pfw_scope *outer = in->scope;
    pfw_token name = in->token;
    pfw_operand operand = {0};

    PFW_TRY(check_aggregate(in, name.text));
    pfw_parser_advance(in);
    in->scope = outer->operands;

    pfw_status status = parse_aggregated_value(in, &operand);

    in->scope = outer;
    PFW_TRY(status);
    if (!pfw_parser_take(in, ")"))
        return pfw_parser_expected(in, "), as in sum(size)");

    pfw_typed_aggregate aggregate = {
        name.text, {name.text.data, (size_t)(in->taken_end - name.text.data)}, operand.node};

    return pfw_parser_locate(in, name, build_aggregate(in, &aggregate, &result->node));
}

static pfw_status refuse_function(pfw_parser *in)
{
    const char *names[MOST_FUNCTIONS + 1] = {0};
    size_t unused;

    for (size_t at = 0; at < MOST_FUNCTIONS; at++)
        names[at] = pfw_function_name(at);

    pfw_status status = pfw_choose("function", in->token.text, names, &unused, in->error);

    if (in->scope && in->scope->aggregate)
        pfw_error_format(in->error, "%s, or an aggregate such as sum, mean or p99",
                         in->error->message);
    else if (!in->scope)
        pfw_error_format(in->error, "%s. Aggregates such as sum are of groups, not of each event",
                         in->error->message);
    return status == PFW_OK ? PFW_USAGE : status;
}

static pfw_status parse_call(pfw_parser *in, pfw_operand *result)
{
    const pfw_function *function = pfw_function_find(in->token.text);

    if (is_aggregate(in, in->token.text))
        return parse_aggregate(in, result);
    if (!function || function->is_operator)
        return refuse_function(in);

    /* An earlier step may have made a column that is headed by this very call. */
    if (in->scope) {
        const char *start = in->token.text.data;
        const char *end = pfw_token_end(pfw_token_closing(pfw_token_after(in->token)));
        pfw_status status =
            pfw_parser_column(in, (pfw_bytes){start, (size_t)(end - start)}, &result->node);

        if (status == PFW_OK)
            pfw_parser_move(in, end);
        if (status != PFW_USAGE)
            return status;
    }
    return parse_function(in, function, result);
}

/* Arithmetic */

static pfw_status parse_factor(pfw_parser *in, pfw_operand *result);

static pfw_status parse_negation(pfw_parser *in, pfw_operand *result)
{
    pfw_token sign = in->token;

    PFW_TRY(pfw_parse_nested(in, parse_factor, true, result));
    PFW_TRY(pfw_operands_resolve(in, result, 1, PFW_AS_TERM, true));
    return pfw_parser_call(in, pfw_call_of(PFW_NEGATION), sign, result, 1, result);
}

static pfw_status parse_factor(pfw_parser *in, pfw_operand *result)
{
    in->token = pfw_token_with_sign(in->token);
    *result = (pfw_operand){.token = in->token};

    if (pfw_token_is(in->token, "-"))
        return parse_negation(in, result);
    if (pfw_token_is(in->token, "(")) {
        PFW_TRY(pfw_parse_nested(in, pfw_parse_any, true, result));
        return pfw_parser_take(in, ")") ? PFW_OK : pfw_parser_expected(in, "an operator or )");
    }
    if ((in->token.kind != PFW_TOKEN_WORD && in->token.kind != PFW_TOKEN_STRING) ||
        pfw_token_is(in->token, "and") || pfw_token_is(in->token, "or"))
        return pfw_parser_expected(in, "a field or a value, as in dur > 5ms or size / dur");

    if (in->token.kind == PFW_TOKEN_WORD && !pfw_starts_like_number(in->token.text)) {
        if (pfw_token_is(pfw_token_after(in->token), "("))
            return parse_call(in, result);
        PFW_TRY(pfw_parser_name(in, in->token.text, &result->node));
    }
    pfw_parser_advance(in);
    return PFW_OK;
}

static pfw_status parse_chain(pfw_parser *in, const char *signs, pfw_rule *parse_link,
                              pfw_operand *result)
{
    PFW_TRY(parse_link(in, result));
    while (in->token.kind == PFW_TOKEN_SIGN && strchr(signs, in->token.text.data[0])) {
        pfw_token sign = in->token;
        const char name[] = {sign.text.data[0], '\0'};
        pfw_operand sides[2] = {*result};

        if (*name == '-' && !pfw_token_stands_apart(sign))
            return pfw_fail(in->error, PFW_USAGE,
                            "- subtracts only with spaces around it, as in end - ts");
        pfw_parser_advance(in);
        PFW_TRY(parse_link(in, &sides[1]));
        PFW_TRY(
            pfw_operands_resolve(in, sides, 2, *name == '*' ? PFW_AS_FACTOR : PFW_AS_TERM, true));
        PFW_TRY(pfw_parser_call(in, pfw_call_of(name), sign, sides, 2, result));
    }
    return PFW_OK;
}

static pfw_status parse_product(pfw_parser *in, pfw_operand *result)
{
    return parse_chain(in, "*/%", parse_factor, result);
}

pfw_status pfw_parse_sum(pfw_parser *in, pfw_operand *result)
{
    return parse_chain(in, "+-", parse_product, result);
}
