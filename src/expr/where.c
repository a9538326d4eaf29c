#include "expr/where.h"

#include "base/suggest.h"
#include "base/units.h"
#include "expr/comparison.h"
#include "expr/where_token.h"

/* A rule that fails leaves token at the bad word. */
typedef struct {
    pfw_builder *builder;
    pfw_token token;
    pfw_buffer value; /* of the token, once read */
    unsigned depth;
    pfw_error *error;
} parser;

typedef pfw_status rule(parser *in, pfw_expression **node);

static const struct {
    const char *sign;
    unsigned orders;
} COMPARISONS[] = {
    {"==", PFW_EQUAL},  {"!=", PFW_UNEQUAL},
    {"<", PFW_LESS},    {"<=", PFW_LESS | PFW_EQUAL},
    {">", PFW_GREATER}, {">=", PFW_GREATER | PFW_EQUAL},
};

/* What other languages have taught people to type. */
static const struct {
    const char *typed;
    const char *advice;
} HABITS[] = {
    {"=", "write =="},   {"===", "write =="}, {"<>", "write !="},
    {"=>", "write >="},  {"=<", "write <="},  {"=~", "write ~"},
    {"like", "write ~"}, {"&&", "write and"}, {"&", "write and"},
    {"||", "write or"},  {"!", "write not"},  {"|", "write or, or put a regex in quotes"},
};

static rule parse_any;
static rule parse_term;

static void advance(parser *in)
{
    in->token = pfw_token_at(in->token.text.data + in->token.text.length);
}

static bool take(parser *in, const char *spelling)
{
    bool is_there = pfw_token_is(in->token, spelling);

    if (is_there)
        advance(in);
    return is_there;
}

static void describe_surprise(parser *in, const char *wanted)
{
    pfw_bytes found = in->token.text;

    if (in->token.kind == PFW_TOKEN_UNCLOSED)
        pfw_error_format(in->error, "this string has no closing %c", found.data[0]);
    else if (in->token.kind == PFW_TOKEN_END)
        pfw_error_format(in->error, "expected %s, but the expression ends", wanted);
    else
        pfw_error_format(in->error, "expected %s, not '%.*s'", wanted, pfw_quoted_length(found),
                         found.data);

    if (pfw_is_unit(found))
        pfw_error_format(in->error, "%s; a unit follows its number with no space, as in 5ms",
                         in->error->message);
    for (size_t i = 0; i < PFW_COUNT_OF(HABITS); i++) {
        if (pfw_token_is(in->token, HABITS[i].typed))
            pfw_error_format(in->error, "%s; %s", in->error->message, HABITS[i].advice);
    }
}

static pfw_status expected(parser *in, const char *wanted)
{
    describe_surprise(in, wanted);
    return PFW_USAGE;
}

/* Valid until the next call. Does not advance, since the value may yet prove to be the bad word. */
static pfw_status read_value(parser *in, const char *wanted, pfw_bytes *value)
{
    if (in->token.kind != PFW_TOKEN_WORD && in->token.kind != PFW_TOKEN_STRING)
        return expected(in, wanted);

    in->value.length = 0;
    pfw_token_unquote(&in->value, in->token);
    if (!pfw_buffer_string(&in->value))
        return pfw_fail_memory(in->error);
    *value = pfw_buffer_bytes(&in->value);
    return PFW_OK;
}

static pfw_status parse_field(parser *in, pfw_field *field)
{
    const char *wanted = "a field on the left, as in dur > 5ms";
    pfw_bytes name;

    PFW_TRY(read_value(in, wanted, &name));
    if (!name.length || strchr("-0123456789", name.data[0]) || pfw_token_is(in->token, "and") ||
        pfw_token_is(in->token, "or"))
        return expected(in, wanted);

    PFW_TRY(pfw_field_parse(name, &in->builder->storage, field, in->error));
    advance(in);
    return PFW_OK;
}

static pfw_status parse_value(parser *in, pfw_field field, unsigned orders, pfw_expression **node)
{
    pfw_comparison comparison = {field, orders, .is_quoted = in->token.kind == PFW_TOKEN_STRING};

    PFW_TRY(read_value(in, "a value", &comparison.value));
    PFW_TRY(pfw_build_comparison(in->builder, &comparison, node, in->error));
    advance(in);
    return PFW_OK;
}

static pfw_status parse_set(parser *in, pfw_field field, unsigned orders, pfw_expression **node)
{
    pfw_terms members = {0};

    if (!take(in, "("))
        return expected(in, "a list, as in name in (read, write)");
    do {
        PFW_TRY(parse_value(in, field, orders, node));
        pfw_terms_add(&members, *node);
    } while (take(in, ","));
    if (!take(in, ")"))
        return expected(in, "a comma or )");

    return pfw_build_join(in->builder, orders == PFW_EQUAL ? PFW_OP_OR : PFW_OP_AND, &members, node,
                          in->error);
}

/* Like every comparison, !~ is false where the field is missing. */
static pfw_status negate_match(parser *in, pfw_expression **node)
{
    pfw_expression presence = {.op = PFW_OP_HAS, .field = (*node)->field};
    pfw_expression negation = {.op = PFW_OP_NOT, .children = *node};
    pfw_terms terms = {0};

    PFW_TRY(pfw_build_term(in->builder, presence, &terms, in->error));
    PFW_TRY(pfw_build_term(in->builder, negation, &terms, in->error));
    return pfw_build_join(in->builder, PFW_OP_AND, &terms, node, in->error);
}

static pfw_status parse_match(parser *in, pfw_field field, pfw_expression **node)
{
    bool is_negated = pfw_token_is(in->token, "!~");
    pfw_bytes pattern;

    if (field.type != PFW_TYPE_TEXT && field.type != PFW_TYPE_ANY)
        return pfw_fail(in->error, PFW_USAGE,
                        "%s is a number, and a regex is for text; use == != < <= > >= or in",
                        field.name);
    advance(in);
    PFW_TRY(read_value(in, "a regex in quotes", &pattern));
    PFW_TRY(pfw_build_regex(in->builder, field, pattern, node, in->error));
    advance(in);
    return is_negated ? negate_match(in, node) : PFW_OK;
}

static pfw_status parse_comparison(parser *in, pfw_expression **node)
{
    pfw_field field;

    PFW_TRY(parse_field(in, &field));
    for (size_t i = 0; i < PFW_COUNT_OF(COMPARISONS); i++) {
        if (take(in, COMPARISONS[i].sign))
            return parse_value(in, field, COMPARISONS[i].orders, node);
    }
    if (pfw_token_is(in->token, "~") || pfw_token_is(in->token, "!~"))
        return parse_match(in, field, node);
    if (take(in, "in"))
        return parse_set(in, field, PFW_EQUAL, node);
    if (take(in, "not"))
        return take(in, "in") ? parse_set(in, field, PFW_UNEQUAL, node) : expected(in, "in");
    return expected(in, "one of == != < <= > >= ~ in");
}

static pfw_status parse_has(parser *in, pfw_expression **node)
{
    pfw_expression test = {.op = PFW_OP_HAS};

    if (!take(in, "("))
        return expected(in, "(, as in has(args.ret)");
    PFW_TRY(parse_field(in, &test.field));
    if (!take(in, ")"))
        return expected(in, ")");
    return pfw_build_node(in->builder, test, node, in->error);
}

/* Steps over the "(" or "not", and parses what it holds. */
static pfw_status parse_nested(parser *in, rule *parse_inner, pfw_expression **node)
{
    if (++in->depth > PFW_MAX_WHERE_DEPTH)
        return pfw_fail(in->error, PFW_USAGE, "an expression nests at most %d deep",
                        PFW_MAX_WHERE_DEPTH);
    advance(in);
    PFW_TRY(parse_inner(in, node));
    in->depth--;
    return PFW_OK;
}

static pfw_status parse_term(parser *in, pfw_expression **node)
{
    if (pfw_token_is(in->token, "not")) {
        PFW_TRY(parse_nested(in, parse_term, node));
        return pfw_build_node(in->builder, (pfw_expression){.op = PFW_OP_NOT, .children = *node},
                              node, in->error);
    }
    if (pfw_token_is(in->token, "(")) {
        PFW_TRY(parse_nested(in, parse_any, node));
        return take(in, ")") ? PFW_OK : expected(in, "'and', 'or' or )");
    }
    return take(in, "has") ? parse_has(in, node) : parse_comparison(in, node);
}

static pfw_status parse_chain(parser *in, pfw_op op, rule *parse_link, pfw_expression **node)
{
    pfw_terms links = {0};

    do {
        PFW_TRY(parse_link(in, node));
        pfw_terms_add(&links, *node);
    } while (take(in, op == PFW_OP_AND ? "and" : "or"));
    return pfw_build_join(in->builder, op, &links, node, in->error);
}

static pfw_status parse_all(parser *in, pfw_expression **node)
{
    return parse_chain(in, PFW_OP_AND, parse_term, node);
}

static pfw_status parse_any(parser *in, pfw_expression **node)
{
    return parse_chain(in, PFW_OP_OR, parse_all, node);
}

pfw_status pfw_where_parse(pfw_builder *builder, const char *expression, pfw_expression **node,
                           pfw_error *error)
{
    if (strnlen(expression, PFW_MAX_WHERE_BYTES + 1) > PFW_MAX_WHERE_BYTES)
        return pfw_fail(error, PFW_USAGE, "an expression holds at most %d KiB",
                        PFW_MAX_WHERE_BYTES >> 10);

    parser in = {.builder = builder, .token = pfw_token_at(expression), .error = error};
    pfw_status status = parse_any(&in, node);

    if (status == PFW_OK && in.token.kind != PFW_TOKEN_END)
        status = expected(&in, "'and', 'or' or the end");
    if (status == PFW_USAGE)
        pfw_token_mark(error, expression, in.token);
    pfw_buffer_free(&in.value);
    return status;
}
