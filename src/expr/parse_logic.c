/* Tests that are joined by and, or and not. */
#include "expr/call.h"
#include "expr/parser.h"

pfw_status pfw_joined_add(pfw_parser *in, pfw_joined *joined, pfw_operand *test)
{
    if (!in->is_in_value) {
        pfw_terms_add(&joined->tests, test->node);
        return PFW_OK;
    }

    pfw_operand sides[2] = {joined->value, *test};

    PFW_TRY(pfw_operands_resolve(in, &sides[1], 1, PFW_AS_TERM, true));
    joined->value = sides[1];
    if (!sides[0].node)
        return PFW_OK;
    return pfw_parser_call(in, pfw_call_of(joined->op == PFW_OP_AND ? "and" : "or"),
                           sides[sides[0].node->field.type == PFW_TYPE_BOOLEAN].token, sides, 2,
                           &joined->value);
}

pfw_status pfw_joined_finish(pfw_parser *in, const pfw_joined *joined, pfw_operand *result)
{
    if (!in->is_in_value)
        return pfw_build_join(in->builder, joined->op, &joined->tests, &result->node, in->error);
    *result = joined->value;
    return PFW_OK;
}

static pfw_status parse_term(pfw_parser *in, pfw_operand *result);

static pfw_status parse_not(pfw_parser *in, pfw_operand *result)
{
    pfw_token word = in->token;

    PFW_TRY(pfw_parse_nested(in, parse_term, false, result));
    if (!in->is_in_value)
        return pfw_build_node(in->builder, (pfw_expression){PFW_OP_NOT, .children = result->node},
                              &result->node, in->error);
    PFW_TRY(pfw_operands_resolve(in, result, 1, PFW_AS_TERM, true));
    return pfw_parser_call(in, pfw_call_of("not"), word, result, 1, result);
}

/* Brackets in a filter hold a value only if something goes on to compute with it or to compare it.
 */
static bool opens_test(pfw_token bracket)
{
    pfw_token after = pfw_token_narrow(pfw_token_after(pfw_token_closing(bracket)));

    return !pfw_token_is_arithmetic(after) && !pfw_token_compares(after);
}

static pfw_status parse_term(pfw_parser *in, pfw_operand *result)
{
    if (pfw_token_is(in->token, "not"))
        return parse_not(in, result);
    if (in->is_in_value || !pfw_token_is(in->token, "(") || !opens_test(in->token))
        return pfw_parse_comparison(in, result);

    PFW_TRY(pfw_parse_nested(in, pfw_parse_any, false, result));
    return pfw_parser_take(in, ")") ? PFW_OK : pfw_parser_expected(in, "'and', 'or' or )");
}

static pfw_status parse_chain(pfw_parser *in, pfw_op op, pfw_rule *parse_link, pfw_operand *result)
{
    const char *keyword = op == PFW_OP_AND ? "and" : "or";
    pfw_joined links = {.op = op};

    PFW_TRY(parse_link(in, result));
    if (!pfw_token_is(in->token, keyword))
        return PFW_OK;

    PFW_TRY(pfw_joined_add(in, &links, result));
    while (pfw_parser_take(in, keyword)) {
        PFW_TRY(parse_link(in, result));
        PFW_TRY(pfw_joined_add(in, &links, result));
    }
    return pfw_joined_finish(in, &links, result);
}

static pfw_status parse_all(pfw_parser *in, pfw_operand *result)
{
    return parse_chain(in, PFW_OP_AND, parse_term, result);
}

pfw_status pfw_parse_any(pfw_parser *in, pfw_operand *result)
{
    return parse_chain(in, PFW_OP_OR, parse_all, result);
}

pfw_status pfw_parse_test(pfw_builder *builder, const char *text, const pfw_scope *scope,
                          pfw_expression **test, pfw_error *error)
{
    pfw_parser in = {builder, scope, .error = error};
    pfw_operand result = {0};

    PFW_TRY(pfw_parser_start(&in, text));

    pfw_status status = pfw_parse_any(&in, &result);

    if (status == PFW_OK && in.token.kind != PFW_TOKEN_END)
        status = pfw_parser_expected(&in, "'and', 'or' or the end");
    *test = result.node;
    return pfw_parser_finish(&in, status);
}
