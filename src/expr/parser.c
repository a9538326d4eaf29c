#include "expr/parser.h"

#include "base/suggest.h"
#include "expr/call.h"
#include "expr/kind.h"

/* What other languages have taught people to type. */
static const struct {
    const char *typed;
    const char *advice;
} FOREIGN_WORDS[] = {
    {"=", "write =="},
    {"===", "write =="},
    {"<>", "write !="},
    {"=>", "write >="},
    {"=<", "write <="},
    {"=~", "write ~"},
    {"like", "write ~"},
    {"&&", "write and"},
    {"&", "write and"},
    {"||", "write or"},
    {"!", "write not"},
    {"|", "write or, or put a regex in quotes"},
    {"is", "test for a missing value as in has(size) or not has(size)"},
    {"between", "write as in dur >= 1ms and dur <= 5ms"},
    {"as", "name a column as in bw=size/dur"},
    {"desc", "put - before the item, as in -dur"},
    {"asc", "items sort upwards unless - stands before them"},
};

pfw_status pfw_parser_start(pfw_parser *in, const char *text)
{
    if (strnlen(text, PFW_MAX_WHERE_BYTES + 1) > PFW_MAX_WHERE_BYTES)
        return pfw_fail(in->error, PFW_USAGE, "an expression holds at most %d KiB",
                        PFW_MAX_WHERE_BYTES >> 10);
    in->text = text;
    pfw_parser_move(in, text);
    return PFW_OK;
}

pfw_status pfw_parser_finish(pfw_parser *in, pfw_status status)
{
    if (status == PFW_USAGE)
        pfw_token_mark(in->error, in->text, in->token);
    pfw_buffer_free(&in->word);
    return status;
}

void pfw_parser_move(pfw_parser *in, const char *place)
{
    in->taken_end = place;
    in->token = pfw_token_narrow(pfw_token_at(place));
}

void pfw_parser_advance(pfw_parser *in)
{
    pfw_parser_move(in, pfw_token_end(in->token));
}

bool pfw_parser_take(pfw_parser *in, const char *spelling)
{
    bool is_there = pfw_token_is(in->token, spelling);

    if (is_there)
        pfw_parser_advance(in);
    return is_there;
}

void pfw_parser_describe_unexpected(pfw_parser *in, const char *wanted)
{
    pfw_bytes found = in->token.text;

    if (in->token.kind == PFW_TOKEN_UNCLOSED)
        pfw_error_format(in->error, "this string has no closing %c", found.data[0]);
    else if (in->token.kind == PFW_TOKEN_END)
        pfw_error_format(in->error, "expected %s, but the expression ends", wanted);
    else
        pfw_error_format(in->error, "expected %s, not '%.*s'", wanted, pfw_quoted_length(found),
                         found.data);

    if (pfw_token_is(in->token, "<") || pfw_token_is(in->token, "<="))
        pfw_error_format(in->error, "%s; join comparisons by and, as in 1ms < dur and dur < 5ms",
                         in->error->message);
    if (pfw_is_unit(found))
        pfw_error_format(in->error, "%s; a unit follows its number with no space, as in 5ms",
                         in->error->message);
    for (size_t i = 0; i < PFW_COUNT_OF(FOREIGN_WORDS); i++) {
        if (pfw_token_is(in->token, FOREIGN_WORDS[i].typed))
            pfw_error_format(in->error, "%s; %s", in->error->message, FOREIGN_WORDS[i].advice);
    }
}

pfw_status pfw_parser_unquote(pfw_parser *in, pfw_token token, pfw_bytes *word)
{
    in->word.length = 0;
    pfw_token_unquote(&in->word, token);
    if (!pfw_buffer_string(&in->word))
        return pfw_fail_memory(in->error);
    *word = pfw_buffer_bytes(&in->word);
    return PFW_OK;
}

pfw_status pfw_parse_nested(pfw_parser *in, pfw_rule *rule, bool is_value, pfw_operand *result)
{
    bool was_in_value = in->is_in_value;

    if (in->depth == PFW_MAX_WHERE_DEPTH)
        return pfw_fail(in->error, PFW_USAGE, "an expression nests at most %d deep",
                        PFW_MAX_WHERE_DEPTH);
    in->depth++;
    in->is_in_value |= is_value;
    pfw_parser_advance(in);

    pfw_status status = rule(in, result);

    in->is_in_value = was_in_value;
    in->depth--;
    return status;
}

pfw_status pfw_parse_regex(pfw_parser *in, pfw_expression *model)
{
    in->token = pfw_token_at(in->token.text.data); /* the whole word, operators and all */
    if (in->token.kind != PFW_TOKEN_WORD && in->token.kind != PFW_TOKEN_STRING)
        return pfw_parser_expected(in, "a regex in quotes");
    PFW_TRY(pfw_parser_unquote(in, in->token, &model->text));
    PFW_TRY(pfw_builder_compile_typed(in->builder, model->text, &model->regex, in->error));
    model->text.data = pfw_arena_copy(&in->builder->storage, model->text);
    if (!model->text.data)
        return pfw_fail_memory(in->error);
    pfw_parser_advance(in);
    return PFW_OK;
}

static pfw_status resolve(pfw_parser *in, pfw_operand *operand, pfw_type beside,
                          pfw_literal_role role, bool wants_name)
{
    pfw_bytes word;

    PFW_TRY(pfw_parser_unquote(in, operand->token, &word));
    if (operand->token.kind != PFW_TOKEN_STRING)
        return pfw_build_literal(in->builder, word, beside, role, &operand->node, in->error);
    if (wants_name || pfw_names_argument(word))
        return pfw_parser_name(in, word, &operand->node);
    return pfw_build_text(in->builder, word, &operand->node, in->error);
}

pfw_status pfw_operand_resolve(pfw_parser *in, pfw_operand *operand, pfw_type beside,
                               pfw_literal_role role, bool wants_name)
{
    if (operand->node)
        return PFW_OK;
    return pfw_parser_locate(in, operand->token, resolve(in, operand, beside, role, wants_name));
}

pfw_status pfw_operands_resolve(pfw_parser *in, pfw_operand *operands, size_t count,
                                pfw_literal_role role, bool wants_names)
{
    pfw_type beside = PFW_TYPE_COUNT;

    for (size_t at = 0; at < count; at++) {
        if (operands[at].token.kind == PFW_TOKEN_STRING)
            PFW_TRY(pfw_operand_resolve(in, &operands[at], beside, role, wants_names));

        pfw_type type = operands[at].node ? operands[at].node->field.type : PFW_TYPE_COUNT;

        if (pfw_kind_of(beside) == PFW_KIND_PLAIN && type != PFW_TYPE_COUNT)
            beside = type == PFW_TYPE_TEXT ? PFW_TYPE_ANY : type;
    }
    for (size_t at = 0; at < count; at++)
        PFW_TRY(pfw_operand_resolve(in, &operands[at], beside, role, wants_names));
    return PFW_OK;
}

pfw_status pfw_parser_call(pfw_parser *in, pfw_expression model, pfw_token token,
                           const pfw_operand *operands, size_t count, pfw_operand *result)
{
    pfw_expression *nodes[PFW_MOST_OPERANDS];

    for (size_t at = 0; at < count; at++)
        nodes[at] = operands[at].node;
    result->token = token;
    return pfw_parser_locate(
        in, token, pfw_build_call(in->builder, model, nodes, count, &result->node, in->error));
}
