/* Comparisons. In a filter, that of a field with a constant is one of the plain tests, which the
 * index answers best. Any other is a call. */
#include <inttypes.h>

#include "base/c_locale.h"
#include "base/suggest.h"
#include "expr/call.h"
#include "expr/comparison.h"
#include "expr/kind.h"
#include "expr/parser.h"

#define SIGNS "one of == != < <= > >= ~ in"

static const struct {
    const char *sign;
    unsigned orders;
} COMPARISONS[] = {
    {"==", PFW_EQUAL},  {"!=", PFW_UNEQUAL},
    {"<", PFW_LESS},    {"<=", PFW_LESS | PFW_EQUAL},
    {">", PFW_GREATER}, {">=", PFW_GREATER | PFW_EQUAL},
};

static bool is_number(const pfw_expression *value)
{
    if (value->field.type != PFW_TYPE_ANY)
        return value->field.type != PFW_TYPE_TEXT;
    return value->op == PFW_OP_CALL && value->function->is_arithmetic;
}

static bool takes_plain_tests(const pfw_parser *in, const pfw_expression *value)
{
    return !in->is_in_value && value->op == PFW_OP_COLUMN &&
           (value->field.id != PFW_FIELD_ARGUMENT || value->field.key);
}

/* In a filter, a call becomes a test. */
static pfw_status finish(pfw_parser *in, pfw_operand *result)
{
    if (in->is_in_value)
        return PFW_OK;
    return pfw_parser_locate(in, result->token,
                             pfw_build_test(in->builder, result->node, &result->node, in->error));
}

static pfw_status compare_plainly(pfw_parser *in, const pfw_comparison *comparison, pfw_token token,
                                  pfw_operand *result)
{
    return pfw_parser_locate(
        in, token, pfw_build_comparison(in->builder, comparison, &result->node, in->error));
}

static bool is_typed_time(const pfw_expression *value)
{
    return value->op == PFW_OP_CONSTANT && value->field.type == PFW_TYPE_DURATION;
}

/* A typed unit says what was meant, so it must be of the other side's kind. */
static pfw_status check_unit(pfw_parser *in, const pfw_operand *sides)
{
    pfw_type left = sides[0].node->field.type;
    pfw_type right = sides[1].node->field.type;
    pfw_type unused;

    for (size_t at = 0; at < 2; at++) {
        if (is_typed_time(sides[at].node) && sides[!at].node->field.type == PFW_TYPE_ANY &&
            sides[!at].node->op != PFW_OP_CONSTANT)
            return pfw_parser_locate(in, sides[at].token, pfw_refuse_time(in->error));
    }
    if (sides[1].node->op != PFW_OP_CONSTANT)
        return PFW_OK;
    if (left == PFW_TYPE_TIMESTAMP && right == PFW_TYPE_DURATION)
        pfw_error_format(in->error, "the other side is an absolute timestamp; for time since the "
                                    "run's origin use start, as in start + dur > 10s");
    else if (pfw_common_type(left, right, &unused, in->error) != PFW_OK)
        pfw_error_format(in->error,
                         "%s; write as in dur > 5ms, size > 4KiB or size / dur > 10MiB/s",
                         in->error->message);
    else
        return PFW_OK;
    return pfw_parser_locate(in, sides[1].token, PFW_USAGE);
}

static pfw_status call_comparison(pfw_parser *in, const pfw_operand *sides, unsigned orders,
                                  pfw_operand *result)
{
    const pfw_expression *right = sides[1].node;
    bool is_with_text =
        right->op == PFW_OP_CONSTANT && right->field.type == PFW_TYPE_TEXT && right->text.data;
    pfw_type left = sides[0].node->field.type;
    pfw_decimal unused;

    /* An argument's digits equal no word, so only there can it be compared as a text. */
    is_with_text &= left == PFW_TYPE_TEXT || (left == PFW_TYPE_ANY && !pfw_is_ordering(orders) &&
                                              !pfw_decimal_parse(right->text, &unused));

    pfw_expression call = pfw_call_of(is_with_text ? PFW_TEXT_COMPARISON : PFW_COMPARISON);

    call.orders = orders;
    call.text = is_with_text ? right->text : call.text;
    PFW_TRY(check_unit(in, sides));
    return pfw_parser_call(in, call, sides[1].token, sides, is_with_text ? 1 : 2, result);
}

/* Whether a constant that was computed can be typed as one word for a plain test of the field. */
static bool spell_constant(const pfw_expression *constant, pfw_field field, char *word, size_t size)
{
    pfw_type type = constant->field.type;
    pfw_kind kind = pfw_kind_of(type);

    pfw_snprintf(word, size, "%" PRId64 "%s", constant->least, kind == PFW_KIND_TIME ? "ns" : "");
    return constant->op == PFW_OP_CONSTANT && !constant->text.data && !constant->scale &&
           !pfw_type_is_real(type) && constant->least > -INT64_MAX / PFW_MICROSECOND_NS / 2 &&
           constant->least < INT64_MAX / PFW_MICROSECOND_NS / 2 && field.type != PFW_TYPE_TEXT &&
           field.type != PFW_TYPE_TIMESTAMP &&
           (kind == PFW_KIND_PLAIN || kind == pfw_kind_of(field.type));
}

/* As in comparison.c, 0x1f or 7B is a number beside an argument's numbers, and itself beside its
 * texts, unless it orders by a unit. The ifs are an or and an and that stay missing where the
 * argument is. */
static pfw_status compare_with_spelling(pfw_parser *in, pfw_operand *sides, unsigned orders,
                                        pfw_operand *result)
{
    pfw_operand as_number[2] = {sides[0], {.token = sides[1].token}};
    pfw_operand choice[3];

    PFW_TRY(pfw_operands_resolve(in, as_number, 2, PFW_AS_BOUND, false));
    PFW_TRY(call_comparison(in, as_number, orders, result));
    if (pfw_is_ordering(orders) && pfw_literal_unit_of(sides[1].token.text) != PFW_NO_UNIT)
        return PFW_OK;

    PFW_TRY(call_comparison(in, sides, orders, &choice[0]));
    choice[1] = orders == PFW_UNEQUAL ? *result : choice[0];
    choice[2] = orders == PFW_UNEQUAL ? choice[0] : *result;
    return pfw_parser_call(in, pfw_call_of("if"), sides[1].token, choice, 3, result);
}

/* The word is a text, or for an argument perhaps a number. No plain test has rates. */
static pfw_status compare_with_word(pfw_parser *in, pfw_operand left, unsigned orders,
                                    pfw_token word, pfw_operand *result)
{
    pfw_operand sides[2] = {left, {.token = word}};
    pfw_comparison plain = {left.node->field, orders, .is_quoted = word.kind == PFW_TOKEN_STRING};
    bool is_argument = plain.field.type == PFW_TYPE_ANY;
    bool is_numeral = is_argument && pfw_starts_like_number(word.text);
    pfw_literal_unit unit = is_numeral ? pfw_literal_unit_of(word.text) : PFW_NOT_A_NUMBER;
    pfw_decimal number;

    PFW_TRY(pfw_parser_unquote(in, word, &plain.value));
    if (takes_plain_tests(in, left.node) && unit != PFW_UNIT_OF_RATE)
        return compare_plainly(in, &plain, word, result);

    bool is_decimal = is_argument && pfw_decimal_parse(plain.value, &number);
    bool may_be_equal = unit != PFW_NOT_A_NUMBER && unit != PFW_UNIT_OF_TIME;

    PFW_TRY(is_decimal
                ? pfw_build_number(in->builder, PFW_TYPE_ANY, number, &sides[1].node, in->error)
                : pfw_build_text(in->builder, plain.value, &sides[1].node, in->error));
    if (is_numeral && !is_decimal && (may_be_equal || pfw_is_ordering(orders)))
        PFW_TRY(compare_with_spelling(in, sides, orders, result));
    else
        PFW_TRY(call_comparison(in, sides, orders, result));
    return finish(in, result);
}

static pfw_status compare_operands(pfw_parser *in, pfw_operand *sides, unsigned orders,
                                   pfw_operand *result)
{
    pfw_comparison plain = {.orders = orders, .value = sides[1].token.text};
    char word[sizeof "-9223372036854775808ns"];

    if (sides[0].node && sides[0].node->field.type == PFW_TYPE_ANY && !is_number(sides[0].node) &&
        !sides[1].node && sides[1].token.kind == PFW_TOKEN_WORD)
        return compare_with_word(in, sides[0], orders, sides[1].token, result);
    if (sides[0].node && takes_plain_tests(in, sides[0].node)) {
        plain.field = sides[0].node->field;
        if (sides[1].node && spell_constant(sides[1].node, plain.field, word, sizeof word))
            plain.value = pfw_bytes_of(word);
        if (plain.value.data == word || (!sides[1].node && sides[1].token.kind == PFW_TOKEN_WORD))
            return compare_plainly(in, &plain, sides[1].token, result);
    }

    PFW_TRY(pfw_operands_resolve(in, sides, 2, PFW_AS_BOUND, false));
    PFW_TRY(call_comparison(in, sides, orders, result));
    return finish(in, result);
}

static bool is_lone(pfw_token word)
{
    pfw_token next = pfw_token_after(word);

    return (word.kind == PFW_TOKEN_WORD || word.kind == PFW_TOKEN_STRING) &&
           !pfw_token_is(next, "(") && !pfw_token_is_arithmetic(pfw_token_narrow(next));
}

/* As args.count, -args.count and 2*args.count do. */
static bool reads_argument(pfw_token word)
{
    pfw_bytes text = word.text;

    return word.kind == PFW_TOKEN_WORD &&
           (pfw_names_argument(text) || ((text.data[0] == '-' || pfw_starts_like_number(text)) &&
                                         memmem(text.data, text.length, "args.", strlen("args."))));
}

/* Beside a number, quotes only keep a word whole: '5 ms' is a time, and 'args.a b' a field. */
static pfw_status parse_quoted_number(pfw_parser *in, pfw_operand *right)
{
    pfw_token inner = {PFW_TOKEN_WORD, {in->token.text.data + 1, in->token.text.length - 2}};

    *right = (pfw_operand){.token = in->token};
    if (!inner.text.length || pfw_starts_like_number(inner.text))
        right->token = inner;
    else
        PFW_TRY(pfw_operand_resolve(in, right, PFW_TYPE_COUNT, PFW_AS_BOUND, true));
    pfw_parser_advance(in);
    return PFW_OK;
}

static unsigned mirrored(unsigned orders)
{
    return (orders & (PFW_EQUAL | PFW_UNORDERED)) | (orders & PFW_LESS ? PFW_GREATER : 0) |
           (orders & PFW_GREATER ? PFW_LESS : 0);
}

static bool is_constant(const pfw_operand *operand)
{
    return !operand->node || operand->node->op == PFW_OP_CONSTANT;
}

static pfw_status parse_right_side(pfw_parser *in, pfw_operand left, unsigned orders,
                                   pfw_operand *result)
{
    pfw_token word = pfw_token_at(in->token.text.data);
    bool wants_number = !left.node || is_number(left.node);
    pfw_operand right;

    if (is_lone(word) && !wants_number && !reads_argument(word)) {
        pfw_parser_move(in, pfw_token_end(word));
        return compare_with_word(in, left, orders, word, result);
    }

    pfw_status status = is_lone(word) && word.kind == PFW_TOKEN_STRING
                            ? parse_quoted_number(in, &right)
                            : pfw_parse_sum(in, &right);

    if (status == PFW_USAGE && wants_number && is_lone(word) && left.node && left.node->field.name)
        return pfw_fail(in->error, status, "%s is compared with a number or a field: %s",
                        left.node->field.name, in->error->message);
    PFW_TRY(status);
    if (is_constant(&left) && !is_constant(&right))
        return compare_operands(in, (pfw_operand[]){right, left}, mirrored(orders), result);
    return compare_operands(in, (pfw_operand[]){left, right}, orders, result);
}

static pfw_status parse_set(pfw_parser *in, pfw_operand left, unsigned orders, pfw_operand *result)
{
    pfw_joined members = {.op = orders == PFW_EQUAL ? PFW_OP_OR : PFW_OP_AND};

    if (!pfw_parser_take(in, "("))
        return pfw_parser_expected(in, "a list, as in name in (read, write)");
    do {
        PFW_TRY(parse_right_side(in, left, orders, result));
        PFW_TRY(pfw_joined_add(in, &members, result));
    } while (pfw_parser_take(in, ","));
    if (!pfw_parser_take(in, ")"))
        return pfw_parser_expected(in, "a comma or )");
    return pfw_joined_finish(in, &members, result);
}

/* Like every comparison, !~ is false where the field is missing. */
static pfw_status negate_match(pfw_parser *in, pfw_expression **node)
{
    pfw_expression presence = {.op = PFW_OP_HAS, .field = (*node)->field};
    pfw_expression negation = {.op = PFW_OP_NOT, .children = *node};
    pfw_terms terms = {0};

    PFW_TRY(pfw_build_term(in->builder, presence, &terms, in->error));
    PFW_TRY(pfw_build_term(in->builder, negation, &terms, in->error));
    return pfw_build_join(in->builder, PFW_OP_AND, &terms, node, in->error);
}

static pfw_status parse_match(pfw_parser *in, pfw_operand left, pfw_operand *result)
{
    pfw_expression call = pfw_call_of("~");
    pfw_token sign = in->token;

    if (!left.node || is_number(left.node))
        return pfw_fail(in->error, PFW_USAGE,
                        "%s is a number, and a regex is for text; use == != < <= > >= or in",
                        left.node && left.node->field.name ? left.node->field.name : "this");
    call.orders = pfw_token_is(sign, "~") ? PFW_EQUAL : PFW_UNEQUAL;
    pfw_parser_advance(in);
    PFW_TRY(pfw_parse_regex(in, &call));
    if (!takes_plain_tests(in, left.node)) {
        PFW_TRY(pfw_parser_call(in, call, sign, &left, 1, result));
        return finish(in, result);
    }

    pfw_expression test = {PFW_OP_REGEX, .field = left.node->field, .text = call.text,
                           .regex = call.regex};

    PFW_TRY(pfw_build_node(in->builder, test, &result->node, in->error));
    return call.orders == PFW_EQUAL ? PFW_OK : negate_match(in, &result->node);
}

pfw_status pfw_parse_comparison(pfw_parser *in, pfw_operand *result)
{
    PFW_TRY(pfw_parse_sum(in, result));
    if (result->token.kind == PFW_TOKEN_STRING &&
        (!in->is_in_value || pfw_token_compares(in->token)))
        PFW_TRY(pfw_operand_resolve(in, result, PFW_TYPE_COUNT, PFW_AS_BOUND, true));

    for (size_t i = 0; i < PFW_COUNT_OF(COMPARISONS); i++) {
        if (pfw_parser_take(in, COMPARISONS[i].sign))
            return parse_right_side(in, *result, COMPARISONS[i].orders, result);
    }
    if (pfw_token_is(in->token, "~") || pfw_token_is(in->token, "!~"))
        return parse_match(in, *result, result);
    if (pfw_parser_take(in, "in"))
        return parse_set(in, *result, PFW_EQUAL, result);
    if (pfw_parser_take(in, "not"))
        return pfw_parser_take(in, "in") ? parse_set(in, *result, PFW_UNEQUAL, result)
                                         : pfw_parser_expected(in, "in");

    if (!in->is_in_value && !(result->node && result->node->field.type == PFW_TYPE_BOOLEAN))
        return pfw_parser_expected(in, SIGNS);
    return finish(in, result);
}
